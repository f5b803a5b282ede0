"""Fits a live picture's frames to the canvas: across first, so that going down needs no look-ups."""

import numpy as np

from sketchbook import compute
from sketchbook.compute.access import pair
from sketchbook.compute.device import in_lanes
from sketchbook.compute.maths import Array, clamp, f32, halves_times, i32, u32
from sketchbook.compute.texture import EVEN, FINE, opaque_pixel

Size = tuple[int, int]


def centred(inner: Size, outer: Size) -> tuple[int, int, tuple[int, int, int, int]]:
    """Its top and its left, and the part of `outer` that it covers."""
    (cols, rows), (width, height) = inner, outer
    top, left = (height - rows) // 2, (width - cols) // 2
    return top, left, (max(top, 0), min(top + rows, height), max(left, 0), min(left + cols, width))


def as_words(rgba: np.ndarray) -> Array:
    return compute.array(np.ascontiguousarray(rgba).view(np.uint32)[..., 0], np.uint32)


class FrameScaler:
    def __init__(self, size: Size) -> None:
        self._size = size
        self._shapes: object = None

    def clear(self) -> None:
        """It compiles the kernels too, which the first frame should not wait for."""
        self.place(np.zeros((2, 2, 4), np.uint8), (2, 2))
        self.pixels, self._shapes = compute.zeros(self._size[::-1], np.uint32), None

    def place(self, rgba: np.ndarray, fitted: Size) -> None:
        """Opaque, at the size `fitted`, in the middle of `pixels`."""
        if (factor := min(rgba.shape[0] // max(fitted[1], 2), rgba.shape[1] // 2)) > 1:
            from PIL import Image  # Reading between two pixels would skip the rest.

            rgba = np.array(Image.fromarray(rgba[..., :3]).reduce(factor).convert("RGBA"))
        rows, cols = rgba.shape[:2]
        if self._shapes != (rows, fitted):
            self._shapes = rows, fitted
            self._wide = compute.zeros((rows, self._size[0]), np.uint32)
            self.pixels = compute.zeros(self._size[::-1], np.uint32)
        top, left, box = centred(fitted, self._size)
        words = as_words(rgba).reshape(rows * cols)
        compute.grid(_across, (0, rows, *box[2:]), self._wide, words, cols, left, cols / fitted[0])
        compute.grid(_down, box, self.pixels, self._wide, top, rows / fitted[1])


def _between(place: int, step: float, count: int) -> tuple[int, int]:
    """The first of two pixels, and the second's share."""
    fine = i32(clamp((f32(place) + 0.5) * step - 0.5, 0.0, f32(count - 1)) * FINE + 0.5)
    first = min(fine >> 8, count - 2)
    return first, u32(fine - (first << 8))


def _mixed(one: int, other: int, share: int) -> tuple[int, int]:
    rest = u32(FINE - share)
    even = halves_times(one & EVEN, rest) + halves_times(other & EVEN, share)
    return even, halves_times((one >> 8) & EVEN, rest) + halves_times((other >> 8) & EVEN, share)


@in_lanes
def _across(y: int, x: int, wide: Array, words: Array, cols: int, left: int, step: float) -> None:
    first, share = _between(i32(x - left), step, i32(cols))
    one, other = pair(words, i32(y * cols) + first)
    even, odd = _mixed(one, other, share)
    wide[y, x] = opaque_pixel((u32(even << 16) | (even >> 16), odd))  # Red and blue change places.


@in_lanes
def _down(y: int, x: int, pixels: Array, wide: Array, top: int, step: float) -> None:
    first, share = _between(i32(y - top), step, i32(wide.shape[0]))
    pixels[y, x] = opaque_pixel(_mixed(wide[first, x], wide[first + 1, x], share))
