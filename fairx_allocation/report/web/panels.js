// The parts of the page that are text and bars. Each returns its elements.

const LISTED = 40;
const FRESH = 300; // seconds for which a failure goes ahead of waiting tasks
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

function stateInWords({ task, status, waited, since, late }, time) {
  const [age, overdue] = [duration(time - since), late > 0 ? `, ${duration(late)} late` : ""];
  if (status === "stranded") return task.stands_in ? status : `stranded for ${age}`;
  if (status !== "waiting") return status + overdue;
  return (
    (waited < 0 ? `may start in ${duration(-waited)}` : `waiting for ${duration(waited)}`) + overdue
  );
}

/** Returns how soon an operator should see a task, from 0, or null if it needs no look. */
function gravity({ status, reason, waited, since, late }, time) {
  if (status === "stranded") return 0;
  if (status === "failed") return time - since < FRESH ? 2 : 6;
  if (FINAL.includes(status)) return null;
  if (status === "cancelling" || (status === "working" && reason)) return 3;
  if (status === "waiting" && reason.startsWith("no robot")) return 3;
  if (late > 0) return 4;
  return status === "waiting" && waited >= 0 ? 5 : null;
}

function concerns({ time, open, finished, robots }) {
  const found = [...robots.values()]
    .filter(({ trouble }) => trouble)
    .map((robot) => ({ rank: 1, robot }));
  for (const state of [...open, ...finished]) {
    const rank = gravity(state, time);
    if (rank !== null) found.push({ rank, state });
  }
  return found.sort(
    (one, other) => one.rank - other.rank || other.state?.waited - one.state?.waited || 0,
  );
}

function attention(found, time) {
  if (!found.length) return nothing("Nothing: no task is stranded, late, or waits for a robot.");
  const items = found.slice(0, LISTED).map(({ robot, state }) => {
    if (robot) return item("robot", robot.name, "stranded", "robot", robot.trouble);
    const tone = ["stranded", "failed"].includes(state.status) ? state.status : "waiting";
    return item("task", state.task.id, tone, stateInWords(state, time), state.reason);
  });
  return found.length > LISTED
    ? [...items, ...nothing(`and ${count(found.length - LISTED)} more`)]
    : items;
}

function matches(story, moment, words) {
  const found = [
    ...[...moment.robots.values()].map(({ name, tone }) => ["robot", name, tone, "robot"]),
    ...[...story.tasks.values()].map(({ id, events }) => [
      "task",
      id,
      events.at(-1)[1],
      events.at(-1)[1],
    ]),
  ].filter(([, name]) => name.toLowerCase().includes(words.toLowerCase()));
  const distance = ([, name]) => (name === words ? 0 : name.length);
  if (!found.length) return nothing("No task or robot has such a name.");
  return found
    .sort((one, other) => distance(one) - distance(other))
    .slice(0, LISTED)
    .map((one) => item(...one));
}

function shares(story, { robots }) {
  const rated = [...robots.values()]
    .filter(({ share }) => share !== undefined)
    .sort((one, other) => one.share - other.share);
  if (!rated.length)
    return nothing(
      story.live && story.jain.length
        ? `Not recorded before ${story.clock(story.jain[0][0])}.`
        : "No work has been shared yet.",
    );
  const widest = Math.max(rated.at(-1).share, 1.5);
  const toneFor = (share) => (Math.abs(share - 1) > 0.25 ? "waiting" : "working");
  const rows = rated.map(({ name, share, group }) =>
    meter({
      label: shortened(name, 14) + (group && ` · ${group}`),
      value: percent(share),
      to: share / widest,
      mark: 1 / widest,
      tone: toneFor(share),
      tag: "button",
      attributes: { "data-robot": name, title: `${name} ${group}` },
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
