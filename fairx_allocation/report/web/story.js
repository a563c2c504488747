// The fleet's story, as report/story.py writes it, and its state at any moment.

const FINAL = ["done", "failed", "cancelled"];
const CHARGING = ["charging", "driving to charge", "waiting for a charger"];

/** Returns the index of a series' last row that is not after the time, or -1. */
function indexAt(series, time) {
  let [low, high] = [0, series.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (series[middle][0] <= time) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

const valuesAt = (series, time) => series[indexAt(series, time)]?.slice(1) ?? [];

function positionAt(track, time) {
  const index = indexAt(track, time);
  if (index < 0) return null;
  const [[began, x, y], next] = [track[index], track[index + 1]];
  const part = next ? (time - began) / (next[0] - began) : 0;
  return part ? [x + part * (next[1] - x), y + part * (next[2] - y)] : [x, y];
}

function toneOf(activity, trouble) {
  if (trouble) return "stranded";
  return CHARGING.includes(activity) ? "charging" : "idle";
}

class Story {
  robots = new Map();
  tasks = new Map();
  jain = [];

  /** Takes the whole story, or its newest part. */
  add({ robots, tasks, jain, site, ...about }) {
    Object.assign(this, about, site && { site });
    const joined = (old = [], fresh) => {
      const overlap = fresh.length ? fresh[0][0] : Infinity;
      const kept = old.slice(Math.max(0, indexAt(old, this.start)));
      return kept.filter(([time]) => time < overlap).concat(fresh);
    };
    this.jain = joined(this.jain, jain);
    for (const [name, own] of Object.entries(robots)) {
      const robot = this.robots.get(name) ?? { name };
      for (const key in own) robot[key] = joined(robot[key], own[key]);
      this.robots.set(name, robot);
    }
    for (const task of tasks) this.tasks.set(task.id, task);
    for (const task of this.tasks.values()) {
      if (task.end !== null && task.end < this.start) this.tasks.delete(task.id);
    }
  }

  at(time) {
    const [open, finished, held] = [[], [], new Map()];
    for (const task of this.tasks.values()) {
      const state = this.stateOf(task, time);
      if (!state) continue;
      (FINAL.includes(state.status) ? finished : open).push(state);
      if (state.robot && !FINAL.includes(state.status)) held.set(state.robot, state);
    }
    const robots = new Map();
    for (const { name, track, doing, hears, share, charge } of this.robots.values()) {
      const [[said = "idle", trouble = ""], holds] = [valuesAt(doing, time), held.get(name)];
      const [on, off] = (Object.hasOwn(this.shifts, name) && this.shifts[name]) || [0, null];
      const activity = said === "idle" && (time < on || time > (off ?? time)) ? "off duty" : said;
      const busy = holds && (holds.status === "cancelling" ? "working" : holds.status);
      robots.set(name, {
        name,
        activity,
        trouble,
        holds,
        group: Object.hasOwn(this.groups, name) ? this.groups[name] : "",
        tone: (!trouble && busy) || toneOf(activity, trouble),
        at: positionAt(track, time),
        hears: valuesAt(hears, time),
        share: valuesAt(share, time)[0],
        charge: valuesAt(charge, time)[0],
      });
    }
    return { time, open, finished, robots, jain: valuesAt(this.jain, time)[0] };
  }

  stateOf(task, time) {
    const event = task.events[indexAt(task.events, time)];
    if (!event) return null;
    const [since, status, robot, reason] = event;
    const waited = Math.min(time, task.start ?? task.end ?? time) - task.ready;
    const late = task.due === null ? 0 : Math.min(time, task.end ?? time) - task.due;
    return { task, since, status, robot, reason, waited, late };
  }

  /** Seconds to add to a time of the story so that it reads as on this machine's clock. */
  get offset() {
    return this.began ? Math.round(this.began) - 60 * new Date().getTimezoneOffset() : 0;
  }

  clock(time) {
    const whole = Math.floor(time + this.offset + 1e-6);
    const [hours, minutes, seconds] = [whole / 3600, (whole / 60) % 60, whole % 60].map(Math.floor);
    const parts =
      this.began || this.end >= 3600 ? [this.began ? hours % 24 : hours, minutes] : [minutes];
    return [...parts, seconds]
      .map((part, index) => `${part}`.padStart(index ? 2 : 1, "0"))
      .join(":");
  }
}
