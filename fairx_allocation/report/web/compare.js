// The page of `fairx compare`: for each scenario its table, bars, and waits against fairness.

const TONES = ["assigned", "working", "waiting", "hears", "stranded", "charging", "idle"];
const BARS = [
  ["mean_wait", "Mean wait", duration],
  ["jain", "Jain index", (index) => index.toFixed(3)],
  [
    "distance",
    "Distance",
    (metres) => (metres < 1e4 ? `${Math.round(metres)} m` : `${(metres / 1000).toFixed(0)} km`),
  ],
];

const toneAt = (index) => TONES[index % TONES.length];

function table([titles, ...rows]) {
  const dot = (index) => element("i", { class: `dot ${toneAt(index)}` });
  const line = (cells, index) =>
    element("tr", {}, ...cells.map((cell, n) => element("td", {}, !n && dot(index), cell)));
  const head = element("tr", {}, ...titles.map((title) => element("th", {}, title)));
  return element("div", { class: "figures" }, element("table", {}, head, ...rows.map(line)));
}

function bars(policies) {
  return BARS.flatMap(([key, title, inWords]) => {
    const widest = largest(
      policies.map(({ means }) => means[key] ?? 0),
      1e-9,
    );
    const rows = policies.map(({ name, means: { [key]: value } }, index) =>
      meter({
        label: name,
        value: value === undefined ? "–" : inWords(value),
        to: (value ?? 0) / widest,
        tone: toneAt(index),
      }),
    );
    return [element("h3", {}, title), ...rows];
  });
}

function tradeOff(canvas, policies) {
  const points = policies.flatMap(({ points }) => points);
  const lowest = smallest(
    points.map(([, jain]) => jain),
    1,
  );
  const across = numbers(Math.max(0, Math.floor(20 * lowest - 0.5) / 20), 1);
  const plot = new Plot(
    canvas,
    across,
    secondsAxis(
      1.15 *
        largest(
          points.map(([, , wait]) => wait),
          1,
        ),
    ),
  );
  const taken = [];
  const label = (text, [x, y], colour) => {
    const half = plot.pen.measureText(text).width / 2;
    const spots = [-1, 1, -2, 2].map((side) => [
      clamp(x, plot.left + half, plot.pen.width - half),
      y + side * theme.rem,
    ]);
    const free = ([left, top]) =>
      taken.every(
        (one) =>
          Math.abs(one[0] - left) > one[2] + half + 3 || Math.abs(one[1] - top) > 0.85 * theme.rem,
      );
    const spot = spots.find(free);
    if (spot) write(plot.pen, text, spot, colour);
    if (spot) taken.push([...spot, half]);
  };
  const lines = policies.map(({ points }) => points.map(([, ...at]) => plot.point(at)));
  lines.forEach((line, index) => {
    stroke(plot.pen, line, theme[toneAt(index)], 2);
    for (const at of line) disc(plot.pen, at, line.length > 1 ? 3.5 : 5, theme[toneAt(index)]);
    taken.push(...line.map((at) => [...at, 2]));
  });
  lines.forEach(
    (line, index) =>
      line.length && label(shortened(policies[index].name, 24), line[0], theme[toneAt(index)]),
  );
  lines.forEach(
    (line, index) =>
      line.length > 1 &&
      line.forEach((at, n) => label(`${policies[index].points[n][0]}`, at, theme[toneAt(index)])),
  );
}

byId("title").textContent = embedded.title;
byId("notes").textContent = "In the event simulator. Every policy gets the same tasks.";
const drawings = embedded.scenarios.map(({ name, seeds, rows, policies }) => {
  const canvas = element("canvas", {
    role: "img",
    "aria-label": "Mean wait against the Jain index",
  });
  const caption = "Mean wait against the Jain index reached; numbers are thresholds of fairness";
  byId("scenarios").append(
    element(
      "section",
      { class: "scenario" },
      element(
        "h2",
        {},
        name,
        " ",
        element("small", {}, seeds > 1 ? `mean of ${seeds} seeds` : "one run"),
      ),
      table(rows),
      element("div", {}, ...bars(policies)),
      element("div", {}, element("h3", {}, caption), canvas),
    ),
  );
  return () => tradeOff(canvas, policies);
});
whenRestyled(() => drawings.forEach((draw) => draw()));
