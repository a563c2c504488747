// Elements, colours and numbers as text. Strings only ever become text nodes.

const byId = (id) => document.getElementById(id);
const embedded = JSON.parse(byId("data").textContent);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const largest = (values, least = 0) => values.reduce((most, one) => Math.max(most, one), least);
const smallest = (values, most) => values.reduce((least, one) => Math.min(least, one), most);
const count = (number) => number.toLocaleString("en");
const percent = (part) => `${Math.round(100 * part)}%`;

/** Cuts the middle, as names often differ only at their end. */
function shortened(text, most) {
  const letters = [...text];
  return letters.length > most
    ? [...letters.slice(0, most - 5), "…", ...letters.slice(-4)].join("")
    : text;
}

function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children.filter(Boolean));
  return made;
}

/** Keeps the elements that are there, so that a click or the focus survives an update. */
function fill(container, fresh) {
  fresh.forEach((node, index) => {
    const old = container.children[index];
    if (!old) return container.append(node);
    if (old.isEqualNode(node)) return;
    if (old.tagName !== node.tagName) return old.replaceWith(node);
    for (const name of old.getAttributeNames()) old.removeAttribute(name);
    for (const { name, value } of node.attributes) old.setAttribute(name, value);
    old.replaceChildren(...node.childNodes);
  });
  while (container.children.length > fresh.length) container.lastElementChild.remove();
}

/** A labelled bar from `from` to `to`, with a tick at `mark`; all three run from 0 to 1. */
function meter({ label, value, from = 0, to, mark, tone, tag = "div", attributes = {} }) {
  const [left, right] = [Math.min(from, to), Math.max(from, to)].map(
    (end) => 100 * clamp(end, 0, 1),
  );
  const bar = element("i", { style: `left:${left}%;width:${right - left}%` });
  const tick = mark !== undefined && element("b", { style: `left:${100 * mark}%` });
  return element(
    tag,
    { class: `meter ${tone}`, title: label, ...attributes },
    element("span", {}, label),
    element("span", { class: "groove" }, bar, tick),
    element("span", {}, value),
  );
}

function duration(seconds) {
  if (seconds < 99.95) return `${seconds.toFixed(1)} s`;
  return seconds < 5997 ? `${(seconds / 60).toFixed(1)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

const theme = {};

function readTheme() {
  const style = getComputedStyle(document.documentElement);
  const names = "card ground line ink soft working assigned charging idle hears waiting stranded";
  for (const name of names.split(" ")) theme[name] = style.getPropertyValue(`--${name}`);
  theme.rem = parseFloat(style.fontSize);
  theme.font = `${0.82 * theme.rem}px ${style.fontFamily}`;
}

/** Calls `draw` now, and whenever the size or the colours change. */
function whenRestyled(draw) {
  const restyle = () => {
    readTheme();
    draw();
  };
  addEventListener("resize", restyle);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", restyle);
  restyle();
}
