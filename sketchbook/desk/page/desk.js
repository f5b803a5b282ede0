// The desk: shows each state that arrives, and wires up what is not part of a layer.

import { openCorners } from "./corners.js";
import { askName, openCatalog, openKeys } from "./dialogs.js";
import { button, byId, make, markAsked, press, reconcile, write } from "./dom.js";
import { allowSeveralFingers, listenToKeys } from "./input.js";
import { layerCard } from "./layer.js";
import { connect } from "./link.js";
import { playPreview } from "./preview.js";
import { notify, showFiles, showProblems, showRemarks } from "./status.js";
import { field } from "./widgets.js";

const PHONE = matchMedia("(max-width: 820px), (max-height: 480px)");
const state = {}; // The show sends only the parts that have changed.

const send = connect(byId("preview"), {
  onMessage: ({ state: changed, refused }) => (refused ? notify(refused) : changed && show(changed)),
  onLink: (link) => {
    document.body.dataset.link = link;
    for (const part of document.querySelectorAll("[data-needs-link]")) part.inert = link !== "up";
  },
});
const tempo = field("tempo", (text) => send("tempo", text));
const masterValue = (name) => state.master[0].params.find((p) => p.declared.name === name)?.value;

function clock(seconds) {
  const parts = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  return parts.slice(parts[0] ? 0 : 1).map((part) => String(part).padStart(2, "0")).join(":");
}

function showScenes({ scenes, scene, cued, is_fading }, isNew) {
  const list = byId("scene-list");
  const isHeld = is_fading && masterValue("freeze");
  write(byId("playing"), [scenes.length && scene, isHeld && "(held by Freeze)", cued && `→ ${cued}`].filter(Boolean).join(" "));
  byId("scenes").classList.toggle("single", !scenes.length);
  reconcile(list, scenes, String, (name) => button(make("span", {}, name), () => send("cue", name), { title: name }));
  scenes.forEach((name, place) => {
    press(list.children[place], name === scene);
    list.children[place].classList.toggle("waiting", name === cued || (name === scene && Boolean(isHeld)));
  });
  const playing = list.children[scenes.indexOf(scene)];
  if (playing && isNew) {
    list.scrollTo(
      playing.offsetLeft - (list.clientWidth - playing.offsetWidth) / 2,
      playing.offsetTop - (list.clientHeight - playing.offsetHeight) / 2,
    );
  }
}

function showLevels({ meters, beat }) {
  const levels = ["bass", "mid", "treble"].map((name) => meters[name] ?? 0);
  [...byId("levels").children].forEach((bar, n) => bar.style.setProperty("--level", levels[n]));
  [...byId("bar").children].forEach((dot, n) => dot.classList.toggle("now", Math.floor(beat) % 4 === n));
}

function show(changed) {
  Object.assign(state, changed);
  if ("title" in changed) document.title = `${state.title} · sketchbook`;
  if (changed.notice) notify(state.notice);
  write(byId("title"), state.title);
  write(byId("fps"), state.fps.toFixed(0));
  write(byId("frame-ms"), state.frame_ms.toFixed(1));
  write(byId("elapsed"), clock(state.seconds));
  write(byId("activity"), state.is_replay ? "A replay. Only Freeze works." : state.activity);
  write(byId("undo-what"), state.undo || "Nothing to undo");
  tempo.show(state.bpm.toFixed(1));
  byId("undo").disabled = !state.undo;
  byId("corners").hidden = !state.wall;
  for (const part of document.querySelectorAll("[data-live-only]")) part.disabled = state.is_replay;
  document.body.classList.toggle("replay", state.is_replay);
  press(byId("record"), Boolean(state.recording));
  for (const name of ["blackout", "freeze"]) press(byId(name), Boolean(masterValue(name)));
  for (const part of ["layers", "master"]) {
    const card = (layer) => layerCard(layer, { send, notify }, { isFolded: PHONE.matches && (part === "master" || state.layers.length > 1) });
    const before = [...byId(part).children];
    reconcile(byId(part), state[part], (layer) => [layer.name, layer.on], card);
    const added = [...byId(part).children].filter((each) => !before.includes(each));
    if (before.length && !("scene" in changed)) added[0]?.scrollIntoView({ block: "nearest" });
  }
  showScenes(state, "scene" in changed);
  showLevels(state);
  showProblems(state.problems, send);
  if (changed.remarks) showRemarks(state.remarks);
  showFiles(state.files);
  byId("sheet").update?.(state);
}

function flip(name) {
  markAsked(byId(name));
  send("set", "master", name, !masterValue(name));
}

// Blackout does not wait for the finger to lift.
byId("blackout").onpointerdown = (event) => event.button || byId("blackout").disabled || flip("blackout");
byId("blackout").onkeydown = (event) => {
  if (event.key === "Enter" && !event.repeat) flip("blackout");
};
byId("freeze").onclick = () => flip("freeze");
byId("record").onclick = () => (markAsked(byId("record")), send("record", !state.recording));
byId("tempo").prepend(tempo.input);
byId("tempo-reset").onclick = () => send("tempo", null);
byId("add-layer").onclick = () => openCatalog("", send);
byId("corners").onclick = () => openCorners(send);
byId("help").onclick = () => openKeys(state.keys);
byId("save-scene").onclick = async () => {
  const name = await askName("Save what is playing as a scene");
  if (name !== null) send("scene", name);
};
for (const each of document.querySelectorAll("[data-command]")) {
  each.onclick = () => send("command", each.dataset.command);
}
playPreview(byId("preview"), send);
allowSeveralFingers();
listenToKeys(
  (key) => (key === "?" ? openKeys(state.keys) : send("key", key)),
  (key) => state.keys?.some(([own]) => own === key),
);
