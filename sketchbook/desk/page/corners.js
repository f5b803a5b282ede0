// The projector's four corners, in a box that stands for the window.

import { openSheet } from "./dialogs.js";
import { button, drag, make } from "./dom.js";
import { onArrows } from "./widgets.js";

const NAMES = ["top left", "top right", "bottom right", "bottom left"];

export function openCorners(send) {
  let quad = [];
  const shape = make("div.shape");
  const wall = make("div.wall", {}, shape);
  const handles = NAMES.map((name, number) => {
    const handle = make("div.corner", { role: "application", tabIndex: 0, ariaLabel: `${name} corner` });
    const put = (place, isDone) => send("corners", quad.with(number, place), isDone);
    const under = ({ clientX, clientY }) => {
      const box = wall.getBoundingClientRect();
      return [(clientX - box.left) / box.width, (clientY - box.top) / box.height];
    };
    drag(handle, (event) => put(under(event), false), { release: (event) => put(under(event), true) });
    onArrows(handle, (right, down) => put([quad[number][0] + right / 2, quad[number][1] + down / 2], true));
    return handle;
  });
  wall.append(...handles);
  const update = ({ wall: { corners, window } }) => {
    quad = corners;
    wall.style.aspectRatio = window.join(" / ");
    const shares = quad.map((place) => place.map((share) => `${100 * share}%`));
    shape.style.clipPath = `polygon(${shares.map((place) => place.join(" ")).join(", ")})`;
    handles.forEach((handle, n) => ([handle.style.left, handle.style.top] = shares[n]));
  };
  const straighten = button("Straighten", () => send("corners", null, true));
  openSheet("The projector's corners", [wall, make("div.row", {}, straighten)], { update });
}
