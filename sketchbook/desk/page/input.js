// Keys and fingers, for the whole page.

const NAMES = { " ": "space", ArrowLeft: "left", ArrowRight: "right", ArrowUp: "up", ArrowDown: "down" };
const isTyping = (target) => target.matches("input:not([type=color]), textarea");

// As the window calls it. A letter of another script stands for the US key in its place.
function nameOf({ key, code }, isTaken) {
  const name = NAMES[key] ?? key.toLowerCase();
  if (key.length > 1 && !NAMES[key]) return "";
  return /^[ -~]+$/.test(name) || isTaken(name) ? name : (code.match(/^Key(.)$/)?.[1].toLowerCase() ?? name);
}

// Letters and the space bar always play the show, whatever has the focus. Enter presses a button.
export function listenToKeys(onKey, isTaken) {
  addEventListener("keydown", (event) => {
    const { target } = event;
    const isShortcut = (event.ctrlKey && !event.altKey) || event.metaKey;
    if (event.defaultPrevented || isShortcut || isTyping(target)) return;
    const name = nameOf(event, isTaken);
    if (!name || (target.matches("select") && ["up", "down"].includes(name))) return;
    if (["up", "down"].includes(name) && !isTaken(name)) return; // They scroll.
    event.preventDefault();
    if (!event.repeat) onKey(name);
  });
  // Firefox presses the focused button when the space bar comes up.
  addEventListener("keyup", (event) => {
    if (event.key === " " && !isTyping(event.target)) event.preventDefault();
  });
}

// A browser makes no click of a tap while another finger is down, so this does.
export function allowSeveralFingers() {
  const down = new Map();
  let clicked = null;
  addEventListener("pointerdown", (event) => {
    clicked = null;
    if (event.pointerType !== "touch") return;
    if (event.isPrimary) down.clear();
    down.set(event.pointerId, { target: event.target.closest("button") });
    if (down.size > 1) down.forEach((finger) => (finger.isShared = true));
  }, true);
  addEventListener("pointercancel", (event) => down.delete(event.pointerId), true);
  addEventListener("pointerup", (event) => {
    const { target, isShared } = down.get(event.pointerId) ?? {};
    down.delete(event.pointerId);
    if (!isShared || !target?.contains(document.elementFromPoint(event.clientX, event.clientY))) return;
    target.click();
    clicked = target;
  }, true);
  addEventListener("click", (event) => {
    if (event.detail && clicked?.contains(event.target)) event.stopPropagation();
  }, true);
}
