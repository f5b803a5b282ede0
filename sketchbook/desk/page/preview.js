// The pointer, touch and wheel on the preview, in canvas heights.

import { drag } from "./dom.js";

const DELTAS_IN_A_NOTCH = [100, 3, 1]; // by deltaMode: pixels, lines, pages

export function playPreview(canvas, send) {
  const move = ({ clientX, clientY }, down) => {
    // The picture is letterboxed within the element.
    const box = canvas.getBoundingClientRect();
    const aspect = canvas.width / canvas.height;
    const height = Math.min(box.height, box.width / aspect);
    const x = (clientX - box.left - box.width / 2) / height + aspect / 2;
    const y = (clientY - box.top - box.height / 2) / height + 1 / 2;
    send("move", x, y, down);
  };
  drag(canvas, (event) => move(event, true), { release: (event) => move(event, false) });
  canvas.addEventListener("pointermove", (event) => {
    if (!canvas.classList.contains("held")) move(event, false);
  });
  const roll = (event) => {
    event.preventDefault();
    if (event.deltaY) send("wheel", event.deltaY / DELTAS_IN_A_NOTCH[event.deltaMode]);
  };
  canvas.addEventListener("wheel", roll, { passive: false });
}
