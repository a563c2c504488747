// Drawing on a canvas, and axes.

const MAX_CANVAS_SIDE = 16000; // pixels; browsers draw nothing on a larger one

/** Clears a canvas, and returns a context that counts in CSS pixels. */
function penFor(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const density = Math.min(devicePixelRatio, MAX_CANVAS_SIDE / height);
  [canvas.width, canvas.height] = [width * density, height * density];
  const pen = canvas.getContext("2d");
  pen.scale(density, density);
  return Object.assign(pen, {
    width,
    height,
    font: theme.font,
    textBaseline: "middle",
    lineJoin: "round",
  });
}

function trace(pen, points) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
}

function stroke(pen, points, colour, width = 1, dashes = []) {
  trace(pen, points);
  Object.assign(pen, { strokeStyle: colour, lineWidth: width }).setLineDash(dashes);
  pen.stroke();
  pen.setLineDash([]);
}

function disc(pen, [x, y], radius, colour, outline = 0) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(pen, { fillStyle: colour, strokeStyle: colour, lineWidth: outline });
  outline ? pen.stroke() : pen.fill();
}

function write(pen, text, [x, y], colour, align = "center") {
  Object.assign(pen, { fillStyle: colour, textAlign: align }).fillText(text, x, y);
}

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least);
}

function multiples(step, low, high) {
  const first = Math.ceil(low / step - 1e-9);
  return Array.from(
    { length: Math.floor(high / step + 1e-9) - first + 1 },
    (_, n) => (first + n) * step,
  );
}

/** An axis of plain numbers. */
function numbers(low, high, unit = "") {
  const ticks = (most) => multiples(roundStep((high - low) / most), low, high);
  return { low, high, ticks, label: (value) => `${+value.toPrecision(6)}${unit}` };
}

function secondsAxis(high) {
  const [size, unit] = high > 18000 ? [3600, " h"] : high > 300 ? [60, " min"] : [1, " s"];
  const scaled = numbers(0, high / size, unit);
  const ticks = (most) => scaled.ticks(most).map((tick) => tick * size);
  return { low: 0, high, ticks, label: (value) => scaled.label(value / size) };
}

/** Draws the grid of two axes, each with `low`, `high`, `ticks(most)` and `label(value)`. */
class Plot {
  constructor(canvas, across, up, left = 3.4 * theme.rem) {
    const pen = (this.pen = penFor(canvas));
    const [top, right, bottom] = [
      0.6 * theme.rem,
      pen.width - 0.8 * theme.rem,
      pen.height - 1.5 * theme.rem,
    ];
    Object.assign(this, { across, up, left, top, right, bottom });
    for (const tick of up.ticks((bottom - top) / (2 * theme.rem))) {
      stroke(
        pen,
        [
          [left, this.y(tick)],
          [right, this.y(tick)],
        ],
        theme.line,
      );
      write(pen, up.label(tick), [left - 6, this.y(tick)], theme.soft, "right");
    }
    for (const tick of across.ticks((right - left) / (5 * theme.rem))) {
      const [x, label] = [this.x(tick), across.label(tick)];
      const inside = Math.min(x, pen.width - pen.measureText(label).width / 2);
      stroke(
        pen,
        [
          [x, bottom],
          [x, bottom + 4],
        ],
        theme.soft,
      );
      write(pen, label, [inside, bottom + theme.rem], theme.soft);
    }
  }

  x(value) {
    const { low, high } = this.across;
    return this.left + (this.right - this.left) * clamp((value - low) / (high - low), 0, 1);
  }

  y(value) {
    const { low, high } = this.up;
    return this.bottom - (this.bottom - this.top) * clamp((value - low) / (high - low), 0, 1);
  }

  point([across, up]) {
    return [this.x(across), this.y(up)];
  }

  valueAt(x) {
    const { low, high } = this.across;
    return low + (high - low) * clamp((x - this.left) / (this.right - this.left), 0, 1);
  }
}

/** Returns what belongs to the mark, of [x, y, thing], that is nearest to a click and in its reach. */
function markAt(marks, { offsetX, offsetY }) {
  let [reach, found] = [1.2 * theme.rem, null];
  for (const [x, y, thing] of marks) {
    const gap = Math.hypot(x - offsetX, y - offsetY);
    if (gap <= reach) [reach, found] = [gap, thing];
  }
  return found;
}
