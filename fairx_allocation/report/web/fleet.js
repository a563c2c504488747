// The fleet's page: what is shown, and what the controls do.

const SPEEDS = [1, 2, 5, 10, 30, 100, 300, 1000];
const POLL = 1000; // milliseconds
const LEFT_ALONE = 60000; // milliseconds, after which a wall screen must not stay in the past
const TEXT_EVERY = 200; // milliseconds, while it plays

const story = new Story();
story.add(embedded);
const view = {
  time: story.end,
  playing: false,
  following: story.live,
  selected: null,
  touchedAt: 0,
};
const floor = new Floor(byId("floor"), story, { select, redraw });
const charts = new Map();
let [moment, frame, playedAt, writtenAt] = [null, 0, 0, 0];

function redraw() {
  frame ||= requestAnimationFrame(animate);
}

function animate(now) {
  frame = 0;
  if (view.playing) {
    const seconds = clamp(now - playedAt, 0, 500) / 1000;
    view.time = Math.min(view.time + seconds * byId("speed").value, story.end);
    playedAt = now;
    if (view.time === story.end) Object.assign(view, { playing: false, following: story.live });
    showTime(!view.playing || now > writtenAt + TEXT_EVERY);
  } else {
    floor.draw(moment, view.selected, view.following);
  }
  if (view.playing || floor.moving) redraw();
}

function showTime(withText = true) {
  moment = story.at(view.time);
  floor.draw(moment, view.selected, view.following);
  for (const [canvas, { plot }] of charts)
    canvas.nextElementSibling.style.left = `${plot.x(view.time)}px`;
  byId("scrub").value = view.time;
  byId("clock").value = story.clock(view.time);
  if (withText) showText();
  if (floor.moving) redraw();
}

function showText() {
  writtenAt = performance.now();
  const found = concerns(moment);
  fill(byId("tiles"), tiles(story, moment));
  fill(byId("attention"), attention(found, view.time));
  fill(byId("shares"), shares(story, moment));
  fill(byId("detail"), detail());
  byId("attention-count").textContent = found.length ? count(found.length) : "";
  byId("play").textContent = view.playing || view.following ? "Pause" : "Play";
  byId("follow").classList.toggle("on", Boolean(view.following && !story.fault));
  byId("past").hidden = !story.live || view.following;
  byId("past").textContent =
    `Not live: this is ${story.clock(view.time)}. It returns by itself when left alone for a minute.`;
}

function detail() {
  const words = byId("search").value.trim();
  if (words) return matches(story, moment, words);
  const robot = moment.robots.get(view.selected?.robot);
  if (robot) return robotDetail(story, robot, view.time);
  const task = story.tasks.get(view.selected?.task);
  if (task) return taskDetail(story, task, view.time);
  let latest = null;
  for (const one of story.tasks.values()) {
    if (one.why?.time <= view.time && !(latest?.why.time > one.why.time)) latest = one;
  }
  const hint = `${latest ? "The latest assignment. " : ""}Click any task or robot.`;
  return [...nothing(hint), ...(latest ? taskDetail(story, latest, view.time) : [])];
}

function showStory() {
  const whole = !story.start && !story.live ? [] : [`since ${story.clock(story.start)}`];
  const plural = (size, noun) => `${count(size)} ${noun}${size === 1 ? "" : "s"}`;
  const sizes = [plural(story.robots.size, "robot"), plural(story.tasks.size, "task")];
  const among = Object.keys(story.groups).length ? ", in the least even group" : "";
  byId("link-key").hidden = ![...story.robots.values()].some(({ hears }) =>
    hears.some((row) => row.length > 1),
  );
  byId("title").textContent = story.title;
  byId("notes").textContent = [...(story.notes ?? []), ...sizes, ...whole].join(" · ");
  byId("measure").textContent = `Jain index of ${story.measure.replace("_", " ")}${among}`;
  Object.assign(byId("fault"), { textContent: story.fault ?? "", hidden: !story.fault });
  Object.assign(byId("scrub"), { min: story.start, max: story.end });
  fill(byId("relevance"), relevance(story));
  fill(byId("importance"), importance(story));
  for (const [id, chart] of Object.entries({
    timeline: timelineChart,
    jain: jainChart,
    waits: waitsChart,
  })) {
    charts.set(byId(id), chart(byId(id), story));
  }
  floor.measure();
  view.time = view.following ? story.end : Math.max(view.time, story.start);
  showTime();
}

function select(selected) {
  view.selected = selected;
  byId("search").value = "";
  byId("detail").scrollTop = 0;
  showTime();
  if (selected)
    byId("detail").firstElementChild.scrollIntoView({ block: "nearest", behavior: "smooth" });
}

function seek(time) {
  // A slider rounds its value, which would leave the very last events out.
  Object.assign(view, { time: time > story.end - 1e-6 ? story.end : time, following: false });
  showTime();
}

function playOrPause() {
  view.playing = !view.playing && !view.following;
  playedAt = performance.now();
  seek(view.playing && view.time >= story.end && !story.live ? story.start : view.time);
  redraw();
}

async function poll() {
  let news;
  try {
    const answer = await fetch(`changes?since=${story.end}`, {
      signal: AbortSignal.timeout(10 * POLL),
    });
    news = await answer.json();
  } catch {
    story.fault = "`fairx watch` does not answer, so this is no longer live.";
  }
  setTimeout(poll, POLL);
  if (news && news.id !== story.id) return location.reload();
  if (news) story.add(news);
  if (!view.playing && Date.now() > view.touchedAt + LEFT_ALONE) view.following = true;
  showStory();
}

const speed = SPEEDS.findLast(
  (one) => one <= clamp((story.end - story.start) / 90, story.live ? 10 : 1, 30),
);
byId("speed").append(...SPEEDS.map((one) => new Option(`${one}×`, one, false, one === speed)));
byId("play").onclick = playOrPause;
byId("scrub").oninput = ({ target }) => seek(target.valueAsNumber);
byId("search").oninput = showText;
byId("search").onkeydown = ({ key }) =>
  key === "Enter" && byId("detail").querySelector("button")?.click();
byId("closer").onclick = () => floor.zoomBy(2);
byId("further").onclick = () => floor.zoomBy(0.5);
byId("links").onchange = ({ target }) => {
  floor.linked = target.checked;
  redraw();
};
byId("follow").hidden = !story.live;
byId("follow").onclick = () => {
  Object.assign(view, { following: true, playing: false, time: story.end });
  showTime();
};
addEventListener(
  "click",
  ({ target }) => target.matches("[data-task], [data-robot]") && select({ ...target.dataset }),
);
for (const kind of ["pointermove", "pointerdown", "keydown", "input"]) {
  addEventListener(kind, () => (view.touchedAt = Date.now()));
}
whenRestyled(showStory);
for (const canvas of charts.keys()) {
  const scrubTo = (event) => seek(charts.get(canvas).plot.valueAt(event.offsetX));
  let pressedAt = 0;
  canvas.onpointerdown = (event) => (pressedAt = event.offsetX);
  canvas.onpointermove = (event) =>
    event.buttons && Math.abs(event.offsetX - pressedAt) > 4 && scrubTo(event);
  canvas.onclick = (event) => {
    const picked = Math.abs(event.offsetX - pressedAt) <= 4 && charts.get(canvas).pick(event);
    scrubTo(event);
    if (picked) select(picked);
  };
}
if (story.live) setTimeout(poll, POLL);
