// One widget for each kind of parameter. Each takes the declaration and a function that sets the
// value, and gives back its elements and a function that shows a value. Only what is dragged or
// nudged shows a value before the show has it.

import { button, clamp, drag, make, markAsked, press, reconcile, write } from "./dom.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const LETTERS_IN_A_ROW = 32;

export function figure(value, { kind, log, low, high }) {
  if (kind === "int") return String(value);
  const placesFor = (size) => clamp(2 - Math.floor(Math.log10(size)), 0, 8);
  const usual = value.toFixed(placesFor(log ? value : high - low));
  // A small value keeps three figures, and a typed one all of its own.
  const isTyped = Number(value.toPrecision(5)) === value;
  const finer = isTyped ? String(value) : value.toFixed(placesFor(Math.abs(value)));
  return finer.length > usual.length && Number(finer) !== Number(usual) ? finer : usual;
}

export function onArrows(element, nudge) {
  element.onkeydown = (event) => {
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    nudge(...ARROWS[event.key].map((way) => way * (event.shiftKey ? 0.001 : 0.01)));
  };
}

// A box that follows the show, even with the focus, until something is typed in it. Enter or
// leaving it sends that, and Escape drops it.
export function typedInto(box, set, changed = () => {}) {
  let shown = "", isEdited = false;
  const show = (text) => {
    shown = text;
    if (isEdited || box.value === text) return;
    const isSelected = document.activeElement === box && box.selectionEnd - box.selectionStart === box.value.length;
    box.value = text;
    if (isSelected) box.select();
    changed();
  };
  box.addEventListener("input", () => {
    isEdited = true;
    changed();
  });
  const commit = () => {
    if (isEdited) set(box.value);
    isEdited = false;
  };
  box.addEventListener("blur", commit);
  box.addEventListener("keydown", (event) => {
    if (event.isComposing || event.shiftKey || !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    if (event.key === "Escape") isEdited = false;
    commit();
    box.blur();
    if (event.key === "Escape") show(shown);
  });
  return show;
}

// A typed value goes as text, for the show to read as it reads --set.
export function field(label, set) {
  const input = make("input", { ariaLabel: `${label} value`, spellcheck: false, maxLength: 100 });
  input.addEventListener("focus", () => input.select());
  // Or the click that gave it the focus would drop the selection again.
  input.addEventListener("mousedown", (event) => {
    if (document.activeElement === input) return;
    event.preventDefault();
    input.focus();
    input.select();
  });
  return { input, show: typedInto(input, set) };
}

// A row of buttons while the words fit, and a menu beyond that.
export function picker(label, words, pick, { asMenu = false } = {}) {
  const row = !asMenu && words.join("   ").length <= LETTERS_IN_A_ROW;
  const element = row ? make("div.segments", { role: "group", ariaLabel: label }) : make("select", { ariaLabel: label });
  let shown, pickedAt = -Infinity;
  const choose = (word, control) => {
    markAsked(control);
    pickedAt = performance.now();
    pick(word);
  };
  element.onchange = () => choose(element.value, element);
  const option = (word) => (row ? button(word, (event) => choose(word, event.currentTarget)) : new Option(word, word));
  const show = (current) => {
    const isRefused = !row && element.value !== current && pickedAt > 0 && performance.now() - pickedAt > 1000;
    if (current === shown && !isRefused) return;
    [shown, pickedAt] = [current, -Infinity];
    element.classList.remove("asked");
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

function slider(knob, set, move) {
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
    move(at(clamp((clientX - box.left) / box.width)));
  };
  drag(track, slide, { sideways: true });
  onArrows(track, (right, down) => {
    const value = at(shareOf(current) + right - down);
    const stuck = kind === "int" && value === current;
    move(stuck ? clamp(current + Math.sign(right - down), low, high) : value);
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
  const element = button("", () => (markAsked(element), set(!on)), { ariaLabel: name }, ".switch");
  return { parts: [element], show: (value) => press(element, (on = Boolean(value))) };
}

function choice({ name, choices }, set) {
  const { element, show } = picker(name, choices, set);
  return { parts: [element], show };
}

function color({ name }, set, move) {
  let alpha = ""; // which a browser's colour well does not hold
  const well = make("input", { type: "color", ariaLabel: name, oninput: () => move(well.value + alpha) });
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

function point(knob, set, move) {
  const { name, low, high } = knob;
  const at = (share) => low + (high - low) * clamp(share);
  let shares;
  const pad = make("div.pad", { role: "application", tabIndex: 0, ariaLabel: name });
  drag(pad, ({ clientX, clientY }) => {
    const box = pad.getBoundingClientRect();
    move([at((clientX - box.left) / box.width), at((clientY - box.top) / box.height)]);
  });
  onArrows(pad, (right, down) => move([at(shares[0] + right), at(shares[1] + down)]));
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
  return { parts: [box], show: typedInto(box, set, grow) };
}

function file() {
  const text = make("span.filename");
  return { parts: [text], show: (value) => write(text, value || "none") };
}

export const WIDGETS = { float: slider, int: slider, bool: toggle, choice, color, point, text, file };
