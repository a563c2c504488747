// The explanation of one task or robot.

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
  const unreleased = { task, status: "not yet released", reason: "", late: 0 };
  const [state, why] = [story.stateOf(task, time) ?? unreleased, task.why];
  const terms = [
    task.priority && `priority ${task.priority}`,
    task.due !== null && `due at ${story.clock(task.due)}`,
  ].filter(Boolean);
  const waited =
    task.start !== null &&
    task.start <= time &&
    ` after a wait of ${duration(task.start - task.ready)}`;
  const standing = element("span", { class: "state" }, stateInWords(state, time));
  const history = task.events
    .slice(-LISTED)
    .flatMap(([at, status, robot, reason]) => [
      element("span", {}, task.stands_in ? "earlier" : story.clock(at)),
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
    terms.length && element("p", { class: "soft" }, terms.join(" · ")),
    state.reason && element("p", { class: "sentence" }, `${state.reason}.`),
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
