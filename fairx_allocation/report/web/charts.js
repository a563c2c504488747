// The charts over time. Each draws the whole story, and returns its plot and what a click picks.

const TIME_STEPS = [
  1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200,
];
const MEAN_POINTS = 40;

function timeAxis(story) {
  const [low, high, offset] = [story.start, Math.max(story.end, story.start + 1), story.offset];
  const ticks = (most) => {
    const least = (high - low) / most;
    const step = TIME_STEPS.find((one) => one >= least) ?? 86400 * Math.ceil(least / 86400);
    return multiples(step, low + offset, high + offset).map((tick) => tick - offset);
  };
  return { low, high, ticks, label: (time) => story.clock(time) };
}

function jainChart(canvas, story) {
  const { jain, threshold, start, end } = story;
  // The first few tasks cannot be shared evenly, and would squeeze all else into a line.
  const settled = start ? jain : jain.slice(Math.max(0, indexAt(jain, 0.15 * end)));
  const lowest = smallest(
    settled.map(([, index]) => index),
    threshold || 1,
  );
  const plot = new Plot(
    canvas,
    timeAxis(story),
    numbers(Math.max(0, Math.floor(10 * lowest - 0.5) / 10), 1),
  );
  const steps = jain.flatMap(([time, index], n) => [
    [time, index],
    [jain[n + 1]?.[0] ?? end, index],
  ]);
  const [pen, line] = [plot.pen, steps.map((row) => plot.point(row))];
  const y = threshold ? plot.y(threshold) : plot.bottom - 2;
  for (const [top, bottom, colour] of [
    [0, y, theme.working],
    [y, plot.bottom - 2, theme.waiting],
  ]) {
    pen.save();
    pen.beginPath();
    pen.rect(0, top, pen.width, Math.max(0, bottom - top));
    pen.clip();
    stroke(pen, line, colour, 2);
    pen.restore();
  }
  if (threshold) {
    stroke(
      pen,
      [
        [plot.left, y],
        [plot.right, y],
      ],
      theme.ink,
      1,
      [5, 4],
    );
    const last = line.at(-1)?.[1] ?? 0;
    const side = last > y && last < y + 1.6 * theme.rem && y > 1.3 * theme.rem ? -1 : 1; // clear of the line
    write(
      pen,
      `threshold ${threshold}`,
      [plot.right - 6, y + 0.8 * side * theme.rem],
      theme.ink,
      "right",
    );
  }
  return { plot, pick: () => null };
}

function waitsChart(canvas, story) {
  const states = [...story.tasks.values()].map((task) => story.stateOf(task, Infinity));
  const dots = states
    .filter(({ task }) => task.start !== null || (task.end === null && task.ready <= story.end))
    .map(({ task, status }) => {
      const time = task.start ?? story.end;
      const tone = status === "stranded" || status === "waiting" ? status : "assigned";
      return { task, time, tone, wait: Math.max(0, time - task.ready) };
    });
  // A task that nobody can do would flatten all others, so it becomes an arrow at the top edge.
  const begun = dots.filter(({ task }) => task.start !== null);
  const longest = largest(
    (begun.length ? begun : dots).map(({ wait }) => wait),
    1,
  );
  const plot = new Plot(canvas, timeAxis(story), secondsAxis(1.08 * longest));
  const marks = dots.map(({ task, time, wait, tone }) => {
    const [at, faint] = [plot.point([time, wait]), tone === "assigned" && dots.length > 500];
    Object.assign(plot.pen, { globalAlpha: faint ? 0.3 : 0.85, fillStyle: theme[tone] });
    if (wait > plot.up.high) write(plot.pen, "↑", at, theme[tone]);
    else if (faint) plot.pen.fillRect(at[0] - 1, at[1] - 1, 2, 2);
    else disc(plot.pen, at, 2.6, theme[tone]);
    return [...at, { task: task.id }];
  });
  plot.pen.globalAlpha = 1;
  begun.sort((one, other) => one.time - other.time);
  const [size, means] = [Math.max(8, Math.ceil(begun.length / MEAN_POINTS)), []];
  for (let first = 0; first < begun.length; first += size) {
    const part = begun.slice(first, first + size);
    means.push(
      ["time", "wait"].map((key) => part.reduce((sum, dot) => sum + dot[key], 0) / part.length),
    );
  }
  stroke(
    plot.pen,
    means.map((mean) => plot.point(mean)),
    theme.ink,
    1.5,
  );
  return { plot, pick: (event) => markAt(marks, event) };
}

/** Returns each robot's stretches, as [from, to, tone, task]; those of tasks come last. */
function stretchesOf(story) {
  const stretches = new Map();
  const untilNext = (series) =>
    series.map((row, n) => [row[0], series[n + 1]?.[0] ?? story.end, ...row.slice(1)]);
  for (const { name, doing } of story.robots.values()) {
    const notable = ([, , activity, trouble]) =>
      toneOf(activity, trouble) !== "idle" || /^driving (to park|home)$/.test(activity);
    const rows = untilNext(doing).filter(notable);
    stretches.set(
      name,
      rows.map(([from, to, activity, trouble]) => [from, to, toneOf(activity, trouble)]),
    );
  }
  for (const task of story.tasks.values()) {
    for (const [from, to, status, robot] of untilNext(task.events)) {
      if (FINAL.includes(status)) continue;
      stretches.get(robot)?.push([from, to, status === "cancelling" ? "working" : status, task.id]);
    }
  }
  return stretches;
}

function timelineChart(canvas, story) {
  const stretches = stretchesOf(story);
  const names = [...stretches.keys()].sort(new Intl.Collator("en", { numeric: true }).compare);
  const row = theme.rem * clamp(22 / names.length, names.length > 200 ? 0.25 : 0.95, 2.2);
  canvas.style.height = `${row * names.length + 2.1 * theme.rem}px`;
  const most = canvas.clientWidth > 500 ? 14 : 8;
  const left =
    theme.rem *
    (1 +
      0.5 *
        Math.min(
          largest(
            names.map((name) => name.length),
            3,
          ),
          most,
        ));
  const plot = new Plot(canvas, timeAxis(story), { ticks: () => [] }, left);
  const [pen, every] = [plot.pen, Math.ceil((0.84 * theme.rem) / row)];
  names.forEach((name, index) => {
    const top = plot.top + index * row;
    const paint = (from, width, colour) =>
      Object.assign(pen, { fillStyle: colour }).fillRect(from, top + 0.12 * row, width, 0.76 * row);
    if (index % every === 0)
      write(pen, shortened(name, most), [left - 6, top + row / 2], theme.soft, "right");
    paint(left, plot.right - left, theme.ground);
    for (const [from, to, tone] of stretches.get(name)) {
      pen.globalAlpha = tone === "idle" || tone === "charging" ? 0.45 : 1;
      paint(plot.x(from), plot.x(to) - plot.x(from), theme[tone]);
    }
    pen.globalAlpha = 1;
  });
  const pick = ({ offsetX, offsetY }) => {
    const name = names[Math.floor((offsetY - plot.top) / row)];
    const under = ([from, to]) => plot.x(from) - 1 <= offsetX && offsetX <= plot.x(to) + 1;
    const task = stretches.get(name)?.findLast(under)?.[3];
    return task === undefined ? name && { robot: name } : { task };
  };
  return { plot, pick };
}
