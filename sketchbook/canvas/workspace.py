"""What a picture needs of the canvas that it is drawn on: its size, its time, and working memory."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.canvas import textures
from sketchbook.canvas.compositor import Compositor
from sketchbook.canvas.pixels import pack, with_alpha
from sketchbook.compute.device import Kernel, in_lockstep
from sketchbook.compute.gl.dual import FINE, PACKED
from sketchbook.compute.maths import Array, Bound, centre_of, sample
from sketchbook.errors import SketchbookError

MOST_PASSES = 256
DELAY_BYTES = 1 << 30
"""For each delay. One that would need more keeps only some of the frames."""
_current = threading.local()


class Workspace:
    """Passes and delays are told apart by their order within a frame."""

    def __init__(self, compositor: Compositor) -> None:
        self.compositor, self.size = compositor, (compositor.width, compositor.height)
        self.centre = 0.5 * self.size[0] / self.size[1], 0.5
        self.time, self.is_drawing = 0.0, False
        self.delays: dict[int, list[tuple[float, Array]]] = {}
        self.made: dict[object, Bound] = {}
        """The results of this frame's passes, by picture."""
        self._passes = self._delays_used = 0

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"delays": {}, "made": {}}

    @staticmethod
    def current() -> "Workspace":
        """That of the layer which this thread is running; outside any, a 720p one."""
        if not getattr(_current, "workspace", None):
            return Workspace(Compositor((1280, 720)))
        return _current.workspace

    @contextmanager
    def in_use(self) -> Iterator[None]:
        before, _current.workspace = getattr(_current, "workspace", None), self
        try:
            yield
        finally:
            _current.workspace = before

    def begin(self, time: float, is_drawing: bool) -> None:
        self.time, self.is_drawing, self._passes, self.made = time, is_drawing, 0, {}
        if is_drawing:
            self.delays = {n: frames for n, frames in self.delays.items() if n < self._delays_used}
            self._delays_used = 0

    def baked(self, picture: Bound, scale: float = 1.0) -> Bound:
        """Worked out once, at a share of the canvas's size."""
        return self._stored(picture, *self.shape_at(scale))

    def widened(self, small: Bound, scale: float) -> Bound:
        """With the canvas's columns, if that pays: then drawing it takes no look-ups."""
        return small if scale > 0.25 else self._stored(small, self.shape_at(scale)[0], self.size[0])

    def _stored(self, picture: Bound, rows: int, cols: int) -> Bound:
        fine = self.scratch((rows, 2 * cols), FINE)
        self.run(
            textures.store_fine, (rows, cols), fine, picture, textures.steps(rows, cols, self.size)
        )
        return textures.of_fine(fine, self.size)

    def shape_at(self, scale: float) -> tuple[int, int]:
        return max(math.ceil(self.size[1] * scale), 2), max(math.ceil(self.size[0] * scale), 2)

    def run(self, kernel: Kernel, shape: tuple[int, int], *args: Any) -> None:
        """A pass, unless nobody wants the frame and it cannot fail."""
        if not (self.is_drawing and self.compositor.skipping) or compute.can_fail(kernel, *args):
            compute.grid(kernel, shape, *args)

    def packed(self, picture: Bound, pixels: Array = None) -> Array:
        """As 0xAARRGGBB, with the colours multiplied by alpha."""
        pixels = self.scratch(self.size[::-1], PACKED) if pixels is None else pixels
        compute.grid(store_packed, pixels.shape, pixels, picture, 1 / self.size[1])
        return pixels

    def delayed(self, picture: Bound, seconds: float) -> Bound:
        self.compositor.remember()
        frames = self.delays.setdefault(self._delays_used, [])
        self._delays_used += 1
        if frames and frames[-1][0] > self.time:  # The layer was restarted.
            frames.clear()
        spare = None
        while len(frames) > 1 and frames[1][0] <= self.time - seconds + 1e-6:
            spare = frames.pop(0)[1]
        apart = seconds / max(DELAY_BYTES // (4 * self.size[0] * self.size[1]), 1)
        if not frames or self.time - frames[-1][0] >= apart:
            pixels = compute.zeros(self.size[::-1], np.uint32) if spare is None else spare
            frames.append((self.time, self.packed(picture, pixels)))
        return textures.of_pixels(frames[0 if seconds else -1][1], self.size, True)

    def scratch(self, shape: tuple[int, ...], layout: str) -> Array:
        self._passes += 1
        if self._passes > MOST_PASSES:
            raise SketchbookError(
                f"A frame has room for {MOST_PASSES} passes; a blur takes up to 12."
            )
        return self.compositor.scratch_picture(
            f"pass {self.is_drawing} {self._passes}", shape, layout
        )


@in_lockstep
def store_packed(y: int, x: int, pixels: Array, picture: Any, pixel: float) -> None:
    red, green, blue, alpha = textures.light_of(
        sample(picture, centre_of(x, pixel), centre_of(y, pixel))
    )
    pixels[y, x] = with_alpha(pack(red, green, blue, 0.5), alpha, 0.5)
