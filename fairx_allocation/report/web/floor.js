// The floor at one moment. It can be zoomed and dragged.

const NAMED_ROBOTS = 30; // in view; more names would hide the floor
const TIMED_TASKS = 6;
const FINISHED_TASKS = 300;
const TAIL = 6; // seconds

class Floor {
  linked = true;
  zoom = 1;
  shift = [0, 0]; // metres
  marks = [];
  glided = new Map();

  constructor(canvas, story, { select, redraw }) {
    Object.assign(this, { canvas, story, redraw });
    if (story.site.map) {
      this.image = Object.assign(new Image(), { onload: redraw, src: story.site.map.image });
    }
    let dragged = 0;
    canvas.onpointerdown = () => (dragged = 0);
    canvas.onpointermove = (event) => {
      canvas.style.cursor = markAt(this.marks, event) ? "pointer" : "";
      if (!event.buttons || this.zoom === 1) return;
      dragged += Math.hypot(event.movementX, event.movementY);
      this.shift = [
        this.shift[0] - event.movementX / this.scale,
        this.shift[1] + event.movementY / this.scale,
      ];
      redraw();
    };
    canvas.onclick = (event) => dragged < 5 && select(markAt(this.marks, event));
  }

  zoomBy(factor) {
    this.zoom = clamp(this.zoom * factor, 1, 64);
    if (this.zoom === 1) this.shift = [0, 0];
    this.canvas.classList.toggle("zoomed", this.zoom > 1);
    this.redraw();
  }

  /** Finds the box around all that is ever drawn. */
  measure() {
    const { site, tasks, robots } = this.story;
    const points = [site.places, site.parking, site.chargers, site.lanes.flat()].flat();
    if (site.map) {
      const [origin, across, up] = site.map.corners;
      points.push(
        origin,
        across,
        up,
        across.map((part, axis) => part + up[axis] - origin[axis]),
      );
    }
    for (const task of tasks.values()) points.push(...task.stops);
    for (const { track } of robots.values()) for (const [, x, y] of track) points.push([x, y]);
    if (!points.length) points.push([0, 0]);
    const ends = (axis, sign) =>
      sign *
      largest(
        points.map((point) => sign * point[axis]),
        -Infinity,
      );
    this.centre = [0, 1].map((axis) => (ends(axis, 1) + ends(axis, -1)) / 2);
    this.size = [0, 1].map((axis) => Math.max(ends(axis, 1) - ends(axis, -1), 4));
  }

  place([x, y]) {
    const { pen, centre, shift, scale } = this;
    return [
      pen.width / 2 + scale * (x - centre[0] - shift[0]),
      pen.height / 2 - scale * (y - centre[1] - shift[1]),
    ];
  }

  /** A live fleet reports once a second, so its robots `glide` to their newest positions. */
  draw(moment, selected, glide) {
    const pen = (this.pen = penFor(this.canvas));
    const margin = (this.image ? 1 : 4) * theme.rem;
    this.scale =
      this.zoom *
      Math.min((pen.width - margin) / this.size[0], (pen.height - margin) / this.size[1]);
    const room = Math.sqrt((this.size[0] * this.size[1]) / (moment.robots.size || 1)) * this.scale;
    this.unit = clamp(room / 13, 0.25 * theme.rem, 0.55 * theme.rem);
    [this.marks, this.labels, this.moving] = [[], [], false];
    const robots = [...moment.robots.values()].filter((robot) => robot.at);
    const spots = new Map(robots.map((robot) => [robot.name, this.spotOf(robot, glide)]));
    this.drawSite();
    this.drawFinished(moment.finished);
    for (const robot of robots) this.drawLinks(robot, spots, selected, glide ? null : moment.time);
    const inView = ([x, y]) => x > 0 && y > 0 && x < pen.width && y < pen.height;
    const named = [...spots.values()].filter(inView).length <= NAMED_ROBOTS;
    for (const robot of robots) this.drawRobot(robot, spots, named, selected);
    this.drawOpen(moment.open, spots);
    this.drawSelected(selected, spots);
    for (const [x, y, name] of this.story.site.places)
      this.label(name, this.place([x, y]), theme.soft, 1);
    this.drawScale();
  }

  spotOf({ name, at }, glide) {
    const before = (glide && this.glided.get(name)) || at;
    const now = before.map((part, axis) => part + 0.08 * (at[axis] - part));
    this.moving ||= this.scale * Math.hypot(at[0] - now[0], at[1] - now[1]) > 0.5;
    this.glided.set(name, now);
    return this.place(now);
  }

  drawSite() {
    const { pen, unit, image } = this;
    const { map, lanes, places, parking, chargers } = this.story.site;
    if (image?.complete) {
      const [origin, across, up] = map.corners.map((corner) => this.place(corner));
      const side = (end) => [end[0] - origin[0], end[1] - origin[1]];
      pen.save();
      pen.transform(...side(across), ...side(up), ...origin);
      pen.imageSmoothingEnabled = Math.hypot(...side(across)) < image.width;
      pen.drawImage(image, 0, 0, 1, 1);
      pen.restore();
    }
    pen.globalAlpha = 0.3;
    for (const lane of lanes) this.drawLane(...lane.map((end) => this.place(end)));
    pen.globalAlpha = 0.55;
    for (const [spots, colour] of [
      [parking, theme.idle],
      [chargers, theme.charging],
    ]) {
      Object.assign(pen, { strokeStyle: colour, lineWidth: 1 });
      for (const [x, y] of spots.map((spot) => this.place(spot))) {
        pen.strokeRect(x - 1.3 * unit, y - 1.3 * unit, 2.6 * unit, 2.6 * unit);
        if (unit > 5) write(pen, spots === parking ? "P" : "C", [x, y + 1], colour);
      }
    }
    for (const spot of places) disc(pen, this.place(spot), 0.7 * unit, theme.idle, 1);
    pen.globalAlpha = 1;
  }

  drawLane(from, to) {
    const heading = Math.atan2(to[1] - from[1], to[0] - from[0]);
    const tip = from.map((part, axis) => part + 0.65 * (to[axis] - part));
    const barb = (turn) => [
      tip[0] - 6 * Math.cos(heading + turn),
      tip[1] - 6 * Math.sin(heading + turn),
    ];
    stroke(this.pen, [from, to], theme.idle, 1.5);
    stroke(this.pen, [barb(0.6), tip, barb(-0.6)], theme.idle, 1.5);
  }

  drawFinished(finished) {
    const oldest =
      Float64Array.from(finished, ({ since }) => since)
        .sort()
        .at(-FINISHED_TASKS) ?? 0;
    const last = finished.filter(({ since }) => since >= oldest);
    this.pen.globalAlpha = 0.35;
    for (const { task, status } of last) {
      const at = this.place(task.stops[0]);
      disc(this.pen, at, 0.3 * this.unit + 0.5, status === "failed" ? theme.stranded : theme.idle);
      this.marks.push([...at, { task: task.id }]);
    }
    this.pen.globalAlpha = 1;
  }

  drawLinks({ name, hears, holds, tone }, spots, selected, time) {
    const [pen, from] = [this.pen, spots.get(name)];
    pen.globalAlpha = selected?.robot === name ? 1 : spots.size > NAMED_ROBOTS ? 0.25 : 0.4;
    for (const other of this.linked || selected?.robot === name ? hears : []) {
      if (spots.has(other)) stroke(pen, [from, spots.get(other)], theme.hears, 1, [3, 4]);
    }
    pen.globalAlpha = 0.35;
    if (time !== null) {
      const { track } = this.story.robots.get(name);
      const corners = track.slice(indexAt(track, time - TAIL) + 1, indexAt(track, time) + 1);
      const tail = [positionAt(track, time - TAIL), ...corners.map((row) => row.slice(1))];
      stroke(
        pen,
        [...tail.filter(Boolean).map((point) => this.place(point)), from],
        theme[tone],
        0.7 * this.unit,
      );
    }
    pen.globalAlpha = selected?.robot === name ? 1 : spots.size > NAMED_ROBOTS ? 0.3 : 0.7;
    if (holds && holds.status !== "stranded") {
      const to = this.place(holds.task.stops.at(holds.status === "assigned" ? 0 : -1));
      stroke(pen, [from, to], theme[tone]);
      if (holds.status !== "assigned") disc(pen, to, 0.45 * this.unit, theme[tone], 1.5);
      this.marks.push([...to, { task: holds.task.id }]);
    }
    pen.globalAlpha = 1;
  }

  drawRobot({ name, tone, activity }, spots, named, selected) {
    const [at, hollow] = [spots.get(name), tone === "idle" && activity === "off duty"];
    disc(this.pen, at, this.unit + 1.5, theme.ground);
    disc(this.pen, at, this.unit, theme[tone], hollow ? 1.5 : 0);
    if (named || tone === "stranded" || selected?.robot === name) {
      const near = ([x, y]) => Math.hypot(x - at[0], y - at[1]) < this.unit;
      const hidden = [...spots.values()].filter(near).length - 1;
      this.label(shortened(name, 16) + (hidden ? ` +${hidden}` : ""), at, theme.ink, -1, 32);
    }
    this.marks.push([...at, { robot: name }]);
  }

  /** The most pressing are drawn last, and labelled first. */
  drawOpen(open, spots) {
    const { pen, unit } = this;
    const rank = ({ status, waited }) =>
      (({ stranded: 2e12, waiting: 1e12 })[status] ?? 0) + waited;
    const shown = open.filter(({ status }) => ["waiting", "assigned", "stranded"].includes(status));
    // A stranded load is wherever its robot is.
    const spotOf = ({ task, status, robot }) =>
      (status === "stranded" && spots.get(robot)) || this.place(task.stops[0]);
    for (const state of shown.sort((one, other) => rank(one) - rank(other))) {
      const { task, status, waited } = state;
      const [[x, y], colour] = [spotOf(state), waited < 0 ? theme.idle : theme[status]];
      const pressing = status !== "assigned" && waited >= 0;
      const r = unit * (status === "stranded" ? 1.7 : pressing && shown.length < 200 ? 1 : 0.7);
      if (status === "stranded" || (pressing && shown.length < 200)) {
        pen.globalAlpha = 0.2;
        disc(pen, [x, y], r * (1.3 + Math.min(Math.sqrt(Math.max(waited, 0)) / 8, 1.2)), colour);
        pen.globalAlpha = 1;
      }
      const triangle = [
        [x, y - r],
        [x + r, y + 0.8 * r],
        [x - r, y + 0.8 * r],
      ];
      trace(
        pen,
        status === "stranded"
          ? triangle
          : [
              [x, y - r],
              [x + r, y],
              [x, y + r],
              [x - r, y],
            ],
      );
      Object.assign(pen, { fillStyle: colour }).fill();
      this.marks.push([x, y, { task: task.id }]);
    }
    for (const state of shown.slice(-TIMED_TASKS).reverse()) {
      const { task, status, waited } = state;
      if (status === "assigned" || waited < 0) continue;
      const text = `${shortened(task.id, 16)} · ${status === "stranded" ? status : duration(waited)}`;
      this.label(text, spotOf(state), theme[status], 1.3, 32);
    }
  }

  drawSelected(selected, spots) {
    const stops = this.story.tasks.get(selected?.task)?.stops.map((stop) => this.place(stop));
    const at = stops?.[0] ?? spots.get(selected?.robot);
    if (stops) stroke(this.pen, stops, theme.ink, 1, [2, 3]);
    if (at) disc(this.pen, at, 1.8 * this.unit, theme.ink, 1.5);
  }

  /** Writes above (-1) or below (1) a point, unless an earlier label is in the way. */
  label(name, [x, y], colour, side, most = 16) {
    const [pen, text] = [this.pen, shortened(name, most)];
    const half = pen.measureText(text).width / 2 + 2;
    if (x < 0 || x > pen.width) return;
    const at = [clamp(x, half, pen.width - half), y + side * (this.unit + 0.6 * theme.rem)];
    const meets = ([left, top, width]) =>
      Math.abs(left - at[0]) < width + half && Math.abs(top - at[1]) < 0.85 * theme.rem;
    if (
      this.labels.some(meets) ||
      (colour === theme.soft && pen.width * this.zoom < 40 * theme.rem)
    )
      return;
    this.labels.push([...at, half]);
    Object.assign(pen, { strokeStyle: theme.ground, lineWidth: 3, textAlign: "center" }).strokeText(
      text,
      ...at,
    );
    write(pen, text, at, colour);
  }

  drawScale() {
    const metres = roundStep((2.5 * theme.rem) / this.scale);
    const [left, y] = [0.7 * theme.rem, this.pen.height - 0.6 * theme.rem];
    stroke(
      this.pen,
      [
        [left, y],
        [left + metres * this.scale, y],
      ],
      theme.soft,
      2,
    );
    write(this.pen, `${+metres.toPrecision(3)} m`, [left, y - 0.7 * theme.rem], theme.soft, "left");
  }
}
