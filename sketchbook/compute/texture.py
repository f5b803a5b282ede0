"""Reads a packed picture between its pixels."""

from typing import Any

from sketchbook.compute.access import prefetch, square
from sketchbook.compute.device import Step
from sketchbook.compute.maths import Array, clamp, f32, halves_times, i32, u32

FINE = 256
EVEN, FULL = 0xFF00FF, 255.0 * FINE


def folded(place: float, size: float) -> float:
    """Mirrored back into 0 to `size`."""
    return clamp(size - abs(size - abs(place)), 0.0, size)


def _along(place: float, count: int) -> tuple[int, int]:
    """The first of two pixels, and the second's share."""
    end, fine = f32(count - 1) * FINE + 0.5, abs(place)
    fine = i32(max(0.0, min(fine, 2.0 * end - fine)))
    first = min(fine & -FINE, (count - 2) << 8)
    return first >> 8, u32(fine - first)


def sampled(picture: Array, places: Step) -> Step:
    """Reads a picture of at least 2 by 2 pixels, which is mirrored past its borders.

    `places` gives a column, a row, and anything to pass on. They are in `FINE`ths of a pixel, from
    the first pixel's centre. The result is a colour for `channels`, and what was passed on.
    """
    rows, cols = picture.shape
    return Step(_read, (picture.reshape(rows * cols), cols), Step(_locate, (rows, cols), places))


def _locate(y: int, x: int, place: Any, rows: int, cols: int) -> Any:
    """The first of four pixels, and the weights of all four."""
    (left, across), (top, down) = _along(place[0], i32(cols)), _along(place[1], i32(rows))
    return top * i32(cols) + left, corner_weights(across, down), place[2]


def corner_weights(across: int, down: int) -> tuple[int, ...]:
    last = (across * down + 128) >> 8
    right, lower = across - last, down - last
    return FINE - across - lower, right, lower, last


def _read(y: int, x: int, located: Any, picture: Array, cols: int) -> Any:
    index, weights, passed = located
    a, b, c, d = square(picture, index, cols)
    # What the next run of pixels will want, and a row a little further down.
    prefetch(picture, index + (cols + 256))
    prefetch(picture, index + 4 * cols)
    even = two_channels(a, b, c, d, weights)
    return (even, two_channels(a >> 8, b >> 8, c >> 8, d >> 8, weights)), passed


def two_channels(a: int, b: int, c: int, d: int, weights: Any) -> int:
    upper = halves_times(a & EVEN, weights[0]) + halves_times(b & EVEN, weights[1])
    return upper + halves_times(c & EVEN, weights[2]) + halves_times(d & EVEN, weights[3])


def channels(color: Any) -> tuple[float, float, float, float]:
    """Red, green, blue and alpha, out of `FULL`."""
    even, odd = color
    return (
        f32(i32(even >> 16)),
        f32(i32(odd & 0xFFFF)),
        f32(i32(even & 0xFFFF)),
        f32(i32(odd >> 16)),
    )


def opaque_pixel(color: Any) -> int:
    even, odd = color
    return (((even + 0x800080) >> 8) & EVEN) | ((odd + 0x80) & 0xFF00) | 0xFF000000
