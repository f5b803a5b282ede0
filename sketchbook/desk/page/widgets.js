// One widget for each kind of parameter. Each takes the declaration and a function that sets the
// value, and gives back its elements and a function that shows a value.

import { clamp, drag, make, press, reconcile, spoken, write } from "./dom.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const LETTERS_IN_A_ROW = 32;

function figure(value, { kind, log, low, high }) {
  if (kind === "int") return String(value);
  const scale = log ? value : high - low;
  return value.toFixed(clamp(2 - Math.floor(Math.log10(scale)), 0, 12));
}

function onArrows(element, nudge) {
  element.onkeydown = (event) => {
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    nudge(...ARROWS[event.key].map((way) => way * (event.shiftKey ? 0.001 : 0.01)));
  };
}

// A typed value goes as text, for the show to read as it reads --set.
function field(label, set) {
  const input = make("input", { ariaLabel: `${label} value`, spellcheck: false, maxLength: 100 });
  input.onfocus = () => input.select();
  input.onchange = () => set(input.value, { typed: true });
  input.onkeydown = ({ key }) => key === "Enter" && input.blur();
  const show = (text) => {
    if (document.activeElement !== input) input.value = text;
  };
  return { input, show };
}

// A row of buttons while the words fit, and a menu beyond that.
function picker(label, words, pick) {
  const row = words.join("   ").length <= LETTERS_IN_A_ROW;
  const element = row
    ? make("div.segments", { role: "group", ariaLabel: label })
    : make("select", { ariaLabel: label, onchange: () => pick(element.value) });
  const option = (word) =>
    row ? make("button", { onclick: () => pick(word) }, word) : new Option(word, word);
  let shown;
  const show = (current) => {
    if (current === shown) return;
    shown = current;
    const listed = words.includes(current) || (row && !current) ? words : [...words, current];
    reconcile(element, listed, String, option);
    [...element.children].forEach((child, place) => {
      child.disabled = place >= words.length;
      if (row) press(child, listed[place] === current);
    });
    if (!row) element.value = current;
  };
  return { element, show };
}

function slider(knob, set) {
  const { name, kind, low, high, log, unit, names } = knob;
  const shareOf = (v) => (log ? Math.log(v / low) / Math.log(high / low) : (v - low) / (high - low));
  const at = (share) => {
    const value = log ? low * (high / low) ** share : low + (high - low) * share;
    return clamp(kind === "int" ? Math.round(value) : value, low, high);
  };
  let current;
  const track = make("div.slider", {
    role: "slider", tabIndex: 0, ariaLabel: name, ariaValueMin: low, ariaValueMax: high,
  });
  const slide = ({ clientX }) => {
    const box = track.getBoundingClientRect();
    set(at(clamp((clientX - box.left) / box.width)));
  };
  drag(track, slide, { sideways: true });
  onArrows(track, (right, down) => {
    const value = at(shareOf(current) + right - down);
    const stuck = kind === "int" && value === current;
    set(stuck ? clamp(current + Math.sign(right - down), low, high) : value);
  });
  const readout = field(name, set);
  const words = Object.keys(names);
  const named = words.length ? picker(`${name} by name`, words, (word) => set(names[word])) : null;
  return {
    parts: [
      track,
      make(
        unit.length > 3 ? "label.readout.stacked" : "label.readout", {},
        readout.input, make("span.unit", { title: unit }, unit),
      ),
      named && make("div.names", {}, named.element),
    ],
    show(value) {
      track.ariaValueNow = current = value;
      track.style.setProperty("--share", clamp(shareOf(value)));
      readout.show(figure(value, knob));
      named?.show(words.find((word) => names[word] === value) ?? "");
    },
  };
}

function toggle({ name }, set) {
  let on;
  const button = make("button.switch", { ariaLabel: name, onclick: () => set(!on) });
  button.append(make("span", {}, spoken(name)));
  return { parts: [button], show: (value) => press(button, (on = Boolean(value))) };
}

function choice({ name, choices }, set) {
  const { element, show } = picker(name, choices, set);
  return { parts: [element], show };
}

function color({ name }, set) {
  let alpha = ""; // which a browser's colour well does not hold
  const well = make("input", { type: "color", ariaLabel: name, oninput: () => set(well.value + alpha) });
  const readout = field(name, set);
  return {
    parts: [well, make("label.readout", {}, readout.input)],
    show(value) {
      alpha = value.slice(7);
      if (well.value !== value.slice(0, 7)) well.value = value.slice(0, 7);
      readout.show(value);
    },
  };
}

function point(knob, set) {
  const { name, low, high } = knob;
  const at = (share) => low + (high - low) * clamp(share);
  let shares;
  const pad = make("div.pad", { role: "application", tabIndex: 0, ariaLabel: name });
  drag(pad, ({ clientX, clientY }) => {
    const box = pad.getBoundingClientRect();
    set([at((clientX - box.left) / box.width), at((clientY - box.top) / box.height)]);
  });
  onArrows(pad, (right, down) => set([at(shares[0] + right), at(shares[1] + down)]));
  const readout = field(name, set);
  return {
    parts: [pad, make("label.readout", {}, readout.input)],
    show(value) {
      shares = value.map((v) => (v - low) / (high - low));
      pad.style.setProperty("--x", shares[0]);
      pad.style.setProperty("--y", shares[1]);
      readout.show(value.map((v) => figure(v, knob)).join(", "));
    },
  };
}

// Enter sends it, so that an audience never sees half a word. Shift+Enter starts a new line.
function text({ name, longest }, set) {
  const box = make("textarea", { ariaLabel: name, rows: 1, spellcheck: false, maxLength: longest, dir: "auto" });
  const grow = () => (box.rows = clamp(box.value.split("\n").length, 1, 6));
  box.oninput = grow;
  box.onchange = () => set(box.value);
  box.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    box.blur();
  };
  return {
    parts: [box],
    show(value) {
      if (document.activeElement === box || box.value === value) return;
      box.value = value;
      grow();
    },
  };
}

function file() {
  const text = make("span.filename");
  return { parts: [text], show: (value) => write(text, value || "none") };
}

export const WIDGETS = { float: slider, int: slider, bool: toggle, choice, color, point, text, file };
