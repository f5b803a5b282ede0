// The pointer, touch and wheel on the preview, in canvas heights.

import { drag } from "./dom.js";

const DELTAS_IN_A_NOTCH = [100, 3, 1]; // by deltaMode: pixels, lines, pages

export function playPreview(canvas, send) {
  const aspect = () => canvas.width / canvas.height;
  const placeOf = ({ clientX, clientY }) => {
    // The picture is letterboxed within the element.
    const box = canvas.getBoundingClientRect();
    const height = Math.min(box.height, box.width / aspect());
    return [
      (clientX - box.left - box.width / 2) / height + aspect() / 2,
      (clientY - box.top - box.height / 2) / height + 1 / 2,
    ];
  };
  const isOnPicture = (event) => {
    const [x, y] = placeOf(event);
    return x >= 0 && x <= aspect() && y >= 0 && y <= 1;
  };
  const move = (event, down) => send("move", ...placeOf(event), down);
  drag(canvas, (event) => move(event, true), { release: (event) => move(event, false), accepts: isOnPicture });
  canvas.addEventListener("pointermove", (event) => {
    if (!canvas.classList.contains("held") && isOnPicture(event)) move(event, false);
  });
  const roll = (event) => {
    event.preventDefault();
    if (event.deltaY) send("wheel", event.deltaY / DELTAS_IN_A_NOTCH[event.deltaMode]);
  };
  canvas.addEventListener("wheel", roll, { passive: false });
}
