// A layer's card: its parameters, actions and presets. The master is one too, styled apart.

import { make, reconcile, spoken, write } from "./dom.js";
import { WIDGETS } from "./widgets.js";

// After a change made here, states that were already on their way still hold the old value.
const ECHO_MS = 400;
const LEARNING_MS = 10000;

function knobRow(layer, knob, { send, notify }) {
  let touched = -Infinity, mapped = "";
  const set = (value, { typed = false } = {}) => {
    send("set", layer, knob.name, value);
    if (typed) return;
    touched = performance.now();
    widget.show(value);
  };
  const widget = WIDGETS[knob.kind](knob, set);
  const label = make("span.name", {}, spoken(knob.name));
  label.onclick = () => knob.help && notify(`${spoken(knob.name)}: ${knob.help}`);
  if ("default" in knob) label.ondblclick = () => set(knob.default);

  const learn = make("button.learn", {
    ariaLabel: `Learn ${knob.name}`, title: "Tie to the next MIDI control that moves",
  });
  learn.onclick = () => {
    send("learn", layer, knob.name);
    document.querySelector(".learning")?.classList.remove("learning");
    learn.classList.add("learning");
    setTimeout(() => learn.classList.remove("learning"), LEARNING_MS);
    notify(`Move a MIDI control for ${spoken(knob.name)}.`);
  };
  const source = make("span");
  const untie = make("button", { ariaLabel: `Untie ${knob.name}`, title: "Untie" }, "×");
  untie.onclick = () => send("unmap", layer, knob.name);
  const tie = make("div.tie", {}, source, untie);

  const row = make(
    `div.knob.${knob.kind}`, { title: knob.help }, label, ...widget.parts, knob.learns && learn, tie,
  );
  row.dataset.name = knob.name;
  row.update = ({ value, map }) => {
    if (map !== mapped) learn.classList.remove("learning");
    write(source, (mapped = map));
    tie.hidden = !map;
    if (row.querySelector(".held")) touched = performance.now();
    else if (performance.now() - touched > ECHO_MS) widget.show(value);
  };
  return row;
}

function actionButton(layer, { name, key, help }, send) {
  const cap = key === " " ? "space" : key;
  const button = make("button", { title: help }, spoken(name), cap && make("kbd", {}, cap));
  button.onclick = () => send("fire", layer, name);
  if (cap) button.dataset.key = cap;
  return button;
}

export function layerCard({ name }, desk) {
  const summary = make("p");
  const [knobs, actions, presets] = ["knobs", "actions", "list"].map((part) => make(`div.${part}`));
  const save = make("button.save", { onclick: () => desk.send("save", name) }, "+ Save preset");
  const card = make(
    "section.layer", { ariaLabel: name },
    make("header", {}, make("h2", {}, name), summary),
    knobs,
    make("footer", {}, actions, name !== "master" && make("div.presets", {}, presets, save)),
  );
  const preset = (word) => make("button", { onclick: () => desk.send("load", name, word) }, word);
  card.update = (layer) => {
    write(summary, (summary.title = layer.summary));
    reconcile(knobs, layer.params, (p) => p.declared, (p) => knobRow(name, p.declared, desk));
    reconcile(actions, layer.actions, (a) => a, (a) => actionButton(name, a, desk.send));
    reconcile(presets, layer.presets, String, preset);
  };
  return card;
}
