// What lies over the lists for a moment. None covers Blackout, or stops the keys from playing.

import { button, byId, make, write } from "./dom.js";

let opener, onClose;

export function closeSheet() {
  if (byId("sheet").hidden) return;
  byId("sheet").hidden = true;
  byId("sheet").update = null;
  byId("sheet-body").replaceChildren();
  opener?.focus();
  onClose?.();
}

// `update` is given each state for as long as it is open.
export function openSheet(title, parts, { update, closed } = {}) {
  closeSheet();
  [opener, onClose] = [document.activeElement, closed];
  write(byId("sheet-title"), title);
  byId("sheet-body").replaceChildren(...parts);
  Object.assign(byId("sheet"), { hidden: false, update });
  // A box for a number would raise a phone's keyboard over the sheet.
  (byId("sheet-body").querySelector(".name-box, button, a, [tabindex]") ?? byId("sheet-close")).focus();
}

byId("sheet-close").onclick = closeSheet;
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.defaultPrevented) closeSheet();
});

// Gives null if it is closed. An empty name lets the show pick one.
export function askName(title) {
  return new Promise((resolve) => {
    const input = make("input.name-box", { ariaLabel: "Name", placeholder: "Name", maxLength: 60 });
    const done = () => (resolve(input.value.trim()), closeSheet());
    input.onkeydown = (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault();
      done();
    };
    openSheet(title, [make("div.row", {}, input, button("Save", done))], { closed: () => resolve(null) });
  });
}

// For a layer if `on` is empty, and otherwise for an effect on that one.
export async function openCatalog(on, send) {
  const offers = await (await fetch("catalog")).json();
  const card = ({ name, summary }) => {
    const picture = make("img", { src: `thumbnail/${encodeURIComponent(name)}`, alt: "", loading: "lazy" });
    picture.onerror = () => picture.removeAttribute("src");
    const element = button(picture, () => (send("add", name, on), closeSheet()), { title: summary, ariaLabel: name });
    element.append(make("span", {}, name));
    return element;
  };
  const cards = offers.filter((offer) => offer.is_effect === Boolean(on)).map(card);
  openSheet(on ? `An effect on ${on}` : "A layer on top", [make("div.catalog", {}, ...cards)]);
}

export function openKeys(keys) {
  const rows = keys.flatMap(([key, text]) => [make("kbd", {}, key), make("span", {}, text)]);
  openSheet("Keys", [make("div.keys", {}, ...rows)]);
}
