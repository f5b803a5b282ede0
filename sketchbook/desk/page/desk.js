// The desk: shows each state that arrives, and wires up what is not part of a layer.

import { make, press, reconcile, write } from "./dom.js";
import { layerCard } from "./layer.js";
import { connect } from "./link.js";
import { playPreview } from "./preview.js";

const NOTICE_MS = 8000;
const byId = (id) => document.getElementById(id);
let shown = {}, noticeTimer;

const send = connect(byId("preview"), {
  onMessage: ({ state, refused }) => (state ? show(state) : notify(refused)),
  onLink: (up) => document.body.classList.toggle("lost", !up),
});

function notify(text) {
  write(byId("notice"), text);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => write(byId("notice"), ""), NOTICE_MS);
}

function clock(seconds) {
  const parts = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  return parts.slice(parts[0] ? 0 : 1).map((part) => String(part).padStart(2, "0")).join(":");
}

function showScenes({ scenes, scene }) {
  const list = byId("scene-list");
  byId("scenes").hidden = scenes.length < 2;
  reconcile(list, scenes, String, (name) => {
    const button = make("button", { title: name, onclick: () => send("cue", name) });
    button.append(make("span", {}, name));
    return button;
  });
  scenes.forEach((name, place) => press(list.children[place], name === scene));
  const playing = list.children[scenes.indexOf(scene)];
  if (playing && scene !== shown.scene) {
    list.scrollTo(
      playing.offsetLeft - (list.clientWidth - playing.offsetWidth) / 2,
      playing.offsetTop - (list.clientHeight - playing.offsetHeight) / 2,
    );
  }
}

function showError(error) {
  const [, place = "", cause = error] = error.match(/^(.*?:\d+): (.*)$/s) ?? [];
  byId("error").hidden = !error;
  write(byId("error-place"), place);
  write(byId("error-cause"), cause);
}

function show(state) {
  if (state.title !== shown.title) document.title = `${state.title} · sketchbook`;
  write(byId("title"), state.title);
  write(byId("size"), state.size.join(" × "));
  write(byId("fps"), state.fps.toFixed(0));
  write(byId("frame-ms"), state.frame_ms.toFixed(1));
  write(byId("bpm"), state.bpm.toFixed(1));
  write(byId("elapsed"), clock(state.seconds));
  write(byId("recording"), state.recording);
  press(byId("record"), Boolean(state.recording));
  if (state.notice && state.notice !== shown.notice) notify(state.notice);
  showError(state.error);
  for (const part of ["layers", "master"]) {
    reconcile(byId(part), state[part], (l) => l.name, (l) => layerCard(l, { send, notify }));
  }
  showScenes(state);
  shown = state;
}

playPreview(byId("preview"), send);
byId("record").onclick = () => send("record", !shown.recording);
for (const button of document.querySelectorAll("[data-command]")) {
  button.onclick = () => send("command", button.dataset.command);
}

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.matches("input, select, textarea")) return;
  for (const button of document.querySelectorAll("[data-key]")) {
    if (button.dataset.key !== (key === " " ? "space" : key)) continue;
    event.preventDefault();
    button.click();
  }
});
