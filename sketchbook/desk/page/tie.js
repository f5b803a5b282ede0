// Ties a parameter to a source, as `--map` does: SOURCE[/BEATS][:LOW..HIGH][~SECONDS].

import { openSheet } from "./dialogs.js";
import { button, make, press, reconcile, write } from "./dom.js";
import { field } from "./widgets.js";

const FORM = /^(\/[^:~]*|[^/:~]*)(?:\/([^:~]+))?(?::(.+?)\.\.([^~]+))?(?:~(.+))?$/;
const WAVES = ["sine", "triangle", "saw", "square"];

function parsed(text) {
  const [, source = "", beats = "", low = "", high = "", smoothing = ""] = text.match(FORM) ?? [];
  return { source, beats, low, high, smoothing };
}

export function openTie(layer, knob, send) {
  const [lowest, highest] = knob.ends;
  let now = parsed("");
  function change(parts) {
    const { source, beats, low, high, smoothing } = (now = { ...now, ...parts });
    if (!source) return;
    const hasEnds = low || high || !knob.learns;
    const text = [
      source, beats && WAVES.includes(source) && `/${beats}`,
      hasEnds && `:${low || lowest}..${high || highest}`, smoothing && `~${smoothing}`,
    ];
    send("tie", layer, knob.name, text.filter(Boolean).join(""));
  }
  const boxes = Object.entries({
    low: ["from", lowest], high: ["to", highest], smoothing: ["smoothing, s", "0.04"], beats: ["beats a cycle", "4"],
  }).map(([part, [label, usual]]) => {
    const { input, show } = field(label, (text) => change({ [part]: text.trim() }));
    input.placeholder = usual;
    return { part, show, element: make("label", {}, make("span.name", {}, label), input) };
  });
  const sources = make("div.sources");
  const meter = ([name]) => {
    const element = button(name, () => change({ source: name }));
    element.update = ([, level]) => {
      element.style.setProperty("--level", level);
      press(element, name === now.source);
    };
    return element;
  };
  const learn = button("", () => send("learn", layer, knob.name), { hidden: !knob.learns });
  const untie = button("Untie", () => send("unmap", layer, knob.name));
  let mapped;
  const update = (state) => {
    const own = [...state.layers, ...state.master].find((each) => each.name === layer);
    const map = own?.params.find((each) => each.declared.name === knob.name)?.map ?? "";
    if (map !== mapped) now = parsed((mapped = map));
    reconcile(sources, Object.entries(state.meters), ([name]) => name, meter);
    for (const { part, show, element } of boxes) {
      show(now[part]);
      element.hidden = part === "beats" && !WAVES.includes(now.source);
    }
    write(learn, state.learning ? "Move a control…" : "Learn a controller");
    press(learn, state.learning);
    untie.disabled = !map;
  };
  const parts = [sources, make("div.row.boxes", {}, ...boxes.map((box) => box.element)), make("div.row", {}, learn, untie)];
  openSheet(`Tie ${layer} ${knob.name}`, parts, { update });
}
