// The card of a layer, an effect or the master.

import { askName, openCatalog } from "./dialogs.js";
import { button, make, markAsked, press, reconcile, spoken, write } from "./dom.js";
import { knobRow } from "./knob.js";
import { picker } from "./widgets.js";

const NOTHING = "nothing";

function actionButton(layer, { name, key, help }, send) {
  const element = button(spoken(name), () => send("fire", layer, name), { title: help });
  if (key) element.append(make("kbd", {}, key === " " ? "space" : key));
  return element;
}

function inputRow(layer, { name, help, offers }, send) {
  const pick = (source) => send("connect", layer, name, source === NOTHING ? "" : source);
  const { element, show } = picker(`${name} input`, [NOTHING, ...offers], pick, { asMenu: true });
  const row = make("div.knob", { title: help }, make("span.name", {}, `${spoken(name)} ←`), element);
  row.update = ({ source }) => show(source || NOTHING);
  return row;
}

function tools(name, send) {
  const tool = (sign, title, ...message) =>
    button(sign, (event) => (markAsked(event.currentTarget), send(...message)), { title, ariaLabel: `${title} ${name}` });
  const [mute, solo] = [tool("M", "Mute", "mute", name), tool("S", "Solo", "solo", name)];
  const element = make(
    "div.tools", {}, mute, solo,
    tool("↑", "Draw earlier", "shift", name, -1), tool("↓", "Draw later", "shift", name, 1), tool("×", "Remove", "remove", name),
  );
  element.update = ({ muted, solo: isSolo }) => (press(mute, muted), press(solo, isSolo));
  return element;
}

export function layerCard({ name, on }, desk, { isFolded }) {
  const { send } = desk;
  const isMaster = name === "master";
  const [summary, status] = [make("p"), make("span.status")];
  const [knobs, idle, inputs, actions, presets] = ["knobs", "knobs", "knobs", "actions", "list"].map((part) => make(`div.${part}`));
  const idleLabel = make("summary");
  const idleBox = make("details", {}, idleLabel, idle);
  const save = button("+ Preset", async () => {
    const called = await askName(`A preset of ${name}`);
    if (called !== null) send("save", name, called);
  }, { ariaLabel: `Save a preset of ${name}` }, ".add");
  const addEffect = !on && button("+ Effect", () => openCatalog(name, send), { ariaLabel: `Add an effect to ${name}` }, ".add");
  const body = make(
    "div.body", { hidden: isFolded },
    summary, knobs, inputs, idleBox,
    make("footer", {}, actions, make("div.presets", {}, presets, !isMaster && save, addEffect)),
  );
  const fold = button(name, () => (fold.ariaExpanded = String(!(body.hidden = !body.hidden))), { ariaExpanded: String(!isFolded) });
  const own = !isMaster && tools(name, send);
  const card = make(on ? "section.layer.effect" : "section.layer", { ariaLabel: name }, make("header", {}, make("h2", {}, fold), status, own), body);
  const preset = (word) => button(word, () => send("load", name, word));
  card.update = (layer) => {
    write(summary, layer.summary);
    write(status, layer.status);
    card.classList.toggle("silent", !layer.is_shown);
    own.update?.(layer);
    const [used, unused] = [false, true].map((wanted) => layer.params.filter((p) => p.idle === wanted));
    for (const [list, params] of [[knobs, used], [idle, unused]]) {
      reconcile(list, params, (p) => p.declared, (p) => knobRow(name, p.declared, desk));
    }
    idleBox.hidden = !unused.length;
    write(idleLabel, `${unused.length} with no effect now`);
    reconcile(inputs, layer.inputs, (i) => [i.name, i.offers], (i) => inputRow(name, i, send));
    reconcile(actions, layer.actions, (a) => a, (a) => actionButton(name, a, send));
    reconcile(presets, layer.presets, String, preset);
  };
  return card;
}
