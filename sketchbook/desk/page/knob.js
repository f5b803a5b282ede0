// One parameter's row: its name, its widget, its way back to the default, and what it is tied to.

import { button, make, spoken, write } from "./dom.js";
import { openTie } from "./tie.js";
import { WIDGETS } from "./widgets.js";

// After a move made here, states that were already on their way still hold the old value.
const ECHO_MS = 400;

export function knobRow(layer, knob, { send, notify }) {
  const { name } = knob;
  let touched = -Infinity;
  const set = (value) => send("set", layer, name, value);
  const move = (value) => {
    set(value);
    touched = performance.now();
    widget.show(value);
  };
  const widget = WIDGETS[knob.kind](knob, set, move);
  const label = make("span.name", {}, spoken(name));
  label.onclick = () => knob.help && notify(`${spoken(name)}: ${knob.help}`);
  const goBack = () => {
    touched = -Infinity;
    send("reset", layer, name);
  };
  label.ondblclick = goBack;
  const reset = button("↺", goBack, { ariaLabel: `Reset ${name}`, title: "Back to the default" }, ".reset");
  const edit = () => openTie(layer, knob, send);
  const tie = knob.ties && button("", edit, { ariaLabel: `Tie ${name}`, title: "Tie to the sound, the beat or a controller" }, ".learn");
  const source = button("", edit, { tabIndex: -1 });
  const untie = button("×", () => send("unmap", layer, name), { ariaLabel: `Untie ${name}`, title: "Untie" });
  const tag = make("div.tie", {}, source, untie);

  const row = make(`div.knob.${knob.kind}`, { title: knob.help }, label, ...widget.parts, reset, tie, tag);
  row.dataset.name = name;
  row.update = ({ value, map, changed }) => {
    write(source, map);
    tag.hidden = !map;
    reset.classList.toggle("changed", changed);
    if (row.querySelector(".held")) touched = performance.now();
    else if (performance.now() - touched > ECHO_MS) widget.show(value);
  };
  return row;
}
