// Building blocks. Strings only ever become text nodes, so a sketch's words cannot be markup.

export function make(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  element.append(...children.filter(Boolean));
  return element;
}

export const byId = (id) => document.getElementById(id);

export function button(label, onclick, properties = {}, kind = "") {
  return make(`button${kind}`, { type: "button", onclick, ...properties }, label);
}

export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function press(element, on) {
  if (element.getAttribute("aria-pressed") === String(on)) return;
  element.setAttribute("aria-pressed", on);
  element.classList.remove("asked");
}

// A press shows as asked for until the show's own state says that it is done.
export function markAsked(element) {
  element.classList.add("asked");
  setTimeout(() => element.classList.remove("asked"), 2000);
}

// Make `parent` show one child for each item. A child whose key is unchanged stays where it is,
// so the finger, focus or open menu on it survives. A child's `update` is handed its item.
export function reconcile(parent, items, keyOf, build) {
  const keys = items.map((item) => JSON.stringify(keyOf(item)));
  const kept = new Map();
  for (const child of [...parent.children]) {
    if (keys.includes(child.key)) kept.set(child.key, child);
    else child.remove();
  }
  items.forEach((item, place) => {
    const child = kept.get(keys[place]) ?? Object.assign(build(item), { key: keys[place] });
    kept.delete(keys[place]);
    if (parent.children[place] !== child) {
      const focused = document.activeElement;
      parent.insertBefore(child, parent.children[place]);
      if (focused !== document.activeElement) focused.focus();
    }
    child.update?.(item);
  });
}

// Follow one finger or the mouse from press to release. With `sideways`, a touch counts only once
// it has moved across or lifted, so that scrolling past a slider leaves it alone.
export function drag(element, move, { sideways = false, release, accepts = () => true } = {}) {
  let first = null, last = null;
  const follow = (event) => move((last = event));
  element.addEventListener("pointerdown", (event) => {
    if (first || event.button || !accepts(event)) return;
    first = event;
    element.setPointerCapture(event.pointerId);
    element.classList.add("held");
    if (!sideways || event.pointerType !== "touch") follow(event);
  });
  const onOwn = (type, act) =>
    element.addEventListener(type, (event) => event.pointerId === first?.pointerId && act(event));
  const finish = () => {
    if (last) release?.(last);
    element.classList.remove("held");
    first = last = null;
  };
  onOwn("pointermove", (event) => {
    const [across, down] = [event.clientX - first.clientX, event.clientY - first.clientY];
    if (last || Math.abs(across) > Math.max(6, Math.abs(down))) follow(event);
  });
  onOwn("pointerup", (event) => {
    if (!last) follow(event);
    finish();
  });
  onOwn("pointercancel", finish);
  onOwn("lostpointercapture", finish);
}

export const clamp = (number, low = 0, high = 1) => Math.min(Math.max(number, low), high);

export const spoken = (name) => name.replaceAll("_", " ");
