// The parts of the page that are text and bars. Each returns its elements.

const LISTED = 40;
const RANKED = 7;
const SHARES_IN_VIEW = 10;
const TERMS = new Map(
  Object.entries({
    wait: "time until the start",
    travel: "driving",
    workload: "tying up a busy fleet",
    age: "the task's age",
    lateness: "deadlines",
    hysteresis: "not turning robots round",
    served: "serving one more task",
    age_limit: "the age limit",
    route: "the planned route",
  }),
);

const nothing = (text) => [element("p", { class: "soft" }, text)];

function featureInWords(story, name) {
  return (name.startsWith("parking.") ? "parking: " : "") + (story.topics[name] ?? name);
}

function reasonInWords(story, name) {
  const feature = name.replace(/^learned\./, "");
  return feature === name
    ? (TERMS.get(name) ?? name)
    : `learned: ${featureInWords(story, feature)}`;
}

function tiles(story, { open, finished, jain }) {
  const having = (status) => open.filter((one) => one.status === status && one.waited >= 0).length;
  const done = finished.filter(({ status }) => status === "done");
  const waits = Float64Array.from(done, ({ waited }) => waited).sort();
  const figure = (seconds) => (waits.length ? duration(seconds) : "–");
  return [
    ["Done", count(done.length)],
    ["Waiting", count(having("waiting")), having("waiting") && "waiting"],
    ["Stranded", count(having("stranded")), having("stranded") && "stranded"],
    ["Mean wait", figure(waits.reduce((sum, wait) => sum + wait, 0) / waits.length)],
    ["p95 wait", figure(waits[Math.ceil(0.95 * waits.length) - 1])],
    ["Jain index", jain?.toFixed(3) ?? "–", jain < story.threshold && "waiting"],
  ].map(([name, value, tone]) =>
    element("div", { class: tone || "" }, element("dt", {}, name), element("dd", {}, value)),
  );
}

function item(kind, name, tone, state, reason) {
  return element(
    "button",
    { class: `item ${tone}`, [`data-${kind}`]: name },
    element("b", {}, name),
    element("span", { class: "state" }, state),
    reason && element("small", {}, reason),
  );
}

function stateInWords({ status, waited, since }, time) {
  if (status === "stranded") return `stranded for ${duration(time - since)}`;
  if (status !== "waiting") return status;
  return waited < 0 ? `may start in ${duration(-waited)}` : `waiting for ${duration(waited)}`;
}

/** Returns the arguments of `item` for all that an operator should see, the gravest first. */
function concerns({ time, open, finished, robots }) {
  const tasks = (states, holds, tone) =>
    states
      .filter(holds)
      .sort((one, other) => other.waited - one.waited)
      .map((one) => ["task", one.task.id, tone, stateInWords(one, time), one.reason]);
  const troubled = [...robots.values()].filter(({ trouble }) => trouble);
  return [
    tasks(open, ({ status }) => status === "stranded", "stranded"),
    troubled.map(({ name, trouble }) => ["robot", name, "stranded", "robot", trouble]),
    tasks(
      open,
      ({ status, reason }) => status === "cancelling" || (status === "working" && reason),
      "waiting",
    ),
    tasks(open, ({ status, waited }) => status === "waiting" && waited >= 0, "waiting"),
    tasks(finished, ({ status }) => status === "failed", "failed"),
  ].flat();
}

function attention(found) {
  const more = found.length > LISTED ? nothing(`and ${count(found.length - LISTED)} more`) : [];
  if (!found.length) return nothing("Nothing: no task is stranded, or waits for a robot.");
  return [...found.slice(0, LISTED).map((one) => item(...one)), ...more];
}

function matches(story, moment, words) {
  const fits = (name) => name.toLowerCase().includes(words.toLowerCase());
  const shortest = (names) =>
    [...names]
      .filter(fits)
      .sort((one, other) => one.length - other.length)
      .slice(0, LISTED);
  const robots = shortest(moment.robots.keys()).map((name) =>
    item("robot", name, moment.robots.get(name).tone, "robot"),
  );
  const tasks = shortest(story.tasks.keys()).map((id) => {
    const [, status] = story.tasks.get(id).events.at(-1);
    return item("task", id, status, status);
  });
  return robots.length || tasks.length
    ? [...robots, ...tasks]
    : nothing("No task or robot has such a name.");
}

function signedBars(story, { reasons, margin }) {
  const rest = margin - reasons.reduce((sum, [, part]) => sum + part, 0);
  const rows = reasons
    .filter(([, part]) => part)
    .map(([name, part]) => [reasonInWords(story, name), part]);
  rows.push(...(Math.abs(rest) >= 0.05 ? [["all else", rest]] : []), [
    "margin over the next best",
    margin,
  ]);
  const [against, favour] = [-1, 1].map((sign) =>
    largest(
      rows.map(([, part]) => sign * part),
      1e-9,
    ),
  );
  const place = (part) => (part + against) / (against + favour);
  const signed = new Intl.NumberFormat("en", {
    signDisplay: "exceptZero",
    maximumSignificantDigits: 3,
    notation: "compact",
  });
  return rows.map(([label, part], index) => {
    const tone =
      index === rows.length - 1 ? "assigned total" : part < 0 ? "waiting against" : "working for";
    return meter({
      label,
      value: signed.format(+part.toFixed(2)),
      from: place(0),
      to: place(part),
      mark: place(0),
      tone,
    });
  });
}

function taskDetail(story, task, time) {
  // Before it was released, it is shown as it ended.
  const [state, why] = [story.stateOf(task, time) ?? story.stateOf(task, story.end), task.why];
  const waited =
    task.start !== null &&
    task.start <= time &&
    ` after a wait of ${duration(task.start - task.ready)}`;
  const standing = element("span", { class: "state" }, stateInWords(state, time));
  const history = task.events
    .slice(-LISTED)
    .flatMap(([at, status, robot, reason]) => [
      element("span", {}, story.clock(at)),
      element("span", {}, status, robot && ` (${robot})`, reason && `: ${reason}`),
    ]);
  const barred = (why?.barred ?? []).map(([reason, number, ...names]) => {
    const others = number > names.length ? ` and ${count(number - names.length)} more` : "";
    return element("p", { class: "soft" }, `${names.join(", ")}${others}: ${reason}`);
  });
  return [
    element(
      "p",
      { class: state.status },
      element("b", {}, task.id),
      " · ",
      standing,
      state.status === "done" && waited,
    ),
    state.reason &&
      element(
        "p",
        { class: "sentence" },
        `${state.reason[0].toUpperCase()}${state.reason.slice(1)}.`,
      ),
    story.live &&
      state.status === "stranded" &&
      element("p", { class: "soft" }, "Look at the robot, then decide with `fairx resolve`."),
    why?.time > time && element("h3", {}, `Later, at ${story.clock(why.time)}`),
    why && element("p", { class: "sentence" }, why.text),
    why?.reasons.length && element("h3", {}, "Against and for that choice, in seconds of waiting"),
    ...(why?.reasons.length ? signedBars(story, why) : []),
    barred.length && element("h3", {}, "Could not do it"),
    ...barred,
    element("h3", {}, "History"),
    element("div", { class: "history soft" }, ...history),
  ].filter(Boolean);
}

function robotDetail(story, { name, tone, activity, trouble, holds, hears, share, charge }, time) {
  const facts = [
    share !== undefined && `${percent(share)} of its fair share`,
    charge !== undefined && `${percent(charge)} charge`,
    hears.length && `hears ${hears.join(", ")}`,
  ];
  const doing = trouble || (holds ? `has ${holds.task.id}` : activity);
  return [
    element(
      "p",
      { class: tone },
      element("b", {}, name),
      " · ",
      element("span", { class: "state" }, doing),
    ),
    element(
      "p",
      { class: "soft", style: "margin-bottom:0.6rem" },
      facts.filter(Boolean).join(" · "),
    ),
    ...(holds ? taskDetail(story, holds.task, time) : []),
  ];
}

function shares({ robots }) {
  const rated = [...robots.values()]
    .filter(({ share }) => share !== undefined)
    .sort((one, other) => one.share - other.share);
  if (!rated.length) return nothing("No work has been shared yet.");
  const widest = Math.max(rated.at(-1).share, 1.5);
  const toneFor = (share) => (Math.abs(share - 1) > 0.25 ? "waiting" : "working");
  const rows = rated.map(({ name, share }) =>
    meter({
      label: name,
      value: percent(share),
      to: share / widest,
      mark: 1 / widest,
      tone: toneFor(share),
      tag: "button",
      attributes: { "data-robot": name },
    }),
  );
  if (rows.length <= SHARES_IN_VIEW) return rows;
  const columns = rated.map(({ name, share }) =>
    element("i", {
      class: toneFor(share),
      "data-robot": name,
      title: name,
      style: `height:${percent(share / widest)}`,
    }),
  );
  const fair = element("b", { style: `bottom:${percent(1 / widest)}` });
  return [
    element(
      "div",
      { class: "skyline", style: `--gap:${+(rows.length <= 120)}px` },
      ...columns,
      fair,
    ),
    ...rows,
  ];
}

function ranking(values, tone, inWords, otherwise) {
  const top = [...values]
    .filter(([, value]) => value > 0.005)
    .sort((one, other) => other[1] - one[1])
    .slice(0, RANKED);
  if (!top.length) return nothing(otherwise);
  return top.map(([label, value]) =>
    meter({ label, value: inWords(value), to: value / top[0][1], tone }),
  );
}

/** Each decision counts the same, however large its margin. */
function relevance(story) {
  const explained = [...story.tasks.values()].filter(({ why }) =>
    why?.reasons.some(([, part]) => part),
  );
  const parts = new Map();
  for (const { why } of explained) {
    const whole = explained.length * why.reasons.reduce((sum, [, part]) => sum + Math.abs(part), 0);
    for (const [name, part] of why.reasons)
      parts.set(name, (parts.get(name) ?? 0) + Math.abs(part) / whole);
  }
  const labelled = new Map();
  for (const [name, part] of parts) {
    const label = reasonInWords(story, name);
    labelled.set(label, (labelled.get(label) ?? 0) + part);
  }
  return ranking(labelled, "assigned", percent, "No assignment has been made by scores.");
}

/** An input comes once for each setting, and counts here where it matters most. */
function importance(story) {
  const values = new Map();
  for (const [name, value] of Object.entries(story.importance)) {
    const label = featureInWords(story, name);
    values.set(label, Math.max(values.get(label) ?? 0, value));
  }
  return ranking(
    values,
    "hears",
    (value) => value.toFixed(2),
    "No network's choices have been measured.",
  );
}
