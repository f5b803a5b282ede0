"""Pixels as a shader reads them: at any place in canvas heights, mirrored past the borders."""

from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.canvas.pixels import FINE_TOP, alpha_of, pack_fine, unpack
from sketchbook.compute.access import four_after, pair, put, two_after
from sketchbook.compute.device import in_lockstep
from sketchbook.compute.maths import (
    Array,
    Bound,
    cell_beside,
    cell_under,
    centre_of,
    clamp,
    f32,
    i32,
    mirrored,
    mix,
    sample,
    u32,
    where,
)
from sketchbook.compute.texture import FINE, FULL, channels, two_channels
from sketchbook.compute.vectors import vec4

Size = tuple[int, int]


def of_pixels(pixels: Array, size: Size, has_alpha: bool) -> Bound:
    """Of 0xAARRGGBB, with the colours multiplied by alpha. `size` is the canvas's."""
    return Bound(_packed_at, (*_layout(pixels, pixels.shape[1], size), has_alpha or None))


def of_fine(fine: Array, size: Size) -> Bound:
    """Of two words a pixel, as `pack_fine` makes them."""
    cols = fine.shape[1] // 2
    return Bound(_fine_at, (*_layout(fine, cols, size), fine if cols == size[0] else None))


def steps(rows: int, cols: int, size: Size) -> tuple[Any, ...]:
    """For `words_at`: a pixel's sides, in a picture of any shape, and whether it is the canvas's."""
    return size[0] / size[1] / cols, 1 / rows, (cols, rows) == size or None


def _layout(pixels: Array, cols: int, size: Size) -> tuple[Any, ...]:
    """The array whole, if a pixel of it is one of the canvas's; then flat, and its scales."""
    rows, across = pixels.shape[0], cols * size[1] / size[0]
    whole = pixels if (cols, rows) == size else None
    return whole, compute.flat(pixels), (float(across), cols), (float(rows), rows)


def straightened(light: Any) -> vec4:
    """The opposite of `light_of`."""
    return vec4(light.rgb * (1.0 / max(light.a, 1e-6)), light.a)


def light_of(color: vec4) -> vec4:
    """Held within 0 to 1, and multiplied by its alpha, as pictures are stored and mixed."""
    alpha = clamp(color.a)
    return vec4(clamp(color.rgb) * alpha, alpha)


def _between(place: float, scale: float, count: int) -> tuple[int, int]:
    """The first of two pixels, and the second's share in `FINE`ths. So a pixel's centre is exact."""
    end, fine = f32(count - 1) * FINE, place * (scale * FINE) - 0.5 * FINE
    folded = abs(fine - np.rint(fine * (0.5 / end)) * (2.0 * end))
    steps = i32(clamp(folded + 0.5, 0.0, end))
    first = min(steps & -FINE, i32(count - 2) << 8)
    return first >> 8, steps - first


def _moved(col: int, by: float, scale: float, count: int) -> tuple[int, int, int]:
    """As `_between`, with both pixels, for a place so far from a column's centre."""
    period = 2.0 * f32(count - 1)
    steps = i32(clamp(by * scale % period, 0.0, period) * FINE + 0.5)
    whole = int(f32(steps >> 8) - where(steps > i32(count - 1) * FINE, period, 0.0))
    return mirrored(col + whole, count), mirrored(col + whole + 1, count), steps & (FINE - 1)


def _packed_at(
    x: float, y: float, whole: Any, flat: Any, across: Any, down: Any, alpha: Any
) -> Any:
    col, row = cell_under(x), cell_under(y)
    if whole is not None and col is not None and row is not None:
        color = vec4(unpack(whole[row, col]), alpha_of(whole[row, col]))
    else:
        top, lower = _between(y, *down)
        if whole is not None and cell_beside(x) is not None:  # Plain loads will do.
            left, beyond, right = _moved(*cell_beside(x), *across)
            a, b = whole[top, left], whole[top, beyond]
            c, d = whole[top + 1, left], whole[top + 1, beyond]
        else:
            left, right = _between(x, *across)
            index = top * i32(across[1]) + left
            (a, b), (c, d) = two_after(flat, index, 0), two_after(flat, index, across[1])
        last = (right * lower + 128) >> 8
        weights = u32(FINE - right - lower + last), u32(right - last), u32(lower - last), u32(last)
        odd = two_channels(a >> 8, b >> 8, c >> 8, d >> 8, weights)
        color = vec4(channels((two_channels(a, b, c, d, weights), odd))) * (1 / FULL)
    return vec4(color.rgb, 1.0) if alpha is None else straightened(color)


def _fine_at(x: float, y: float, whole: Any, flat: Any, across: Any, down: Any, wide: Any) -> vec4:
    """`wide` is the array, if it has the canvas's columns."""
    col, row = cell_under(x), cell_under(y)
    if whole is not None and col is not None and row is not None:
        color = _levels(*pair(whole[row], 2 * col))
    elif wide is not None and col is not None and row is not None:
        top, lower = _between(y, *down)
        upper, below = _levels(*pair(wide[top], 2 * col)), _levels(*pair(wide[top + 1], 2 * col))
        color = mix(upper, below, f32(lower) * (1 / FINE))
    else:
        (left, right), (top, lower) = _between(x, *across), _between(y, *down)
        index, share = (top * i32(across[1]) + left) << 1, f32(right) * (1 / FINE)
        upper, below = _along(flat, index, 0, share), _along(flat, index, 2 * across[1], share)
        color = mix(upper, below, f32(lower) * (1 / FINE))
    return vec4(color.rgb * (1.0 / max(color.a, 0.01)), color.a * (1 / FINE_TOP))


def _along(flat: Any, index: int, further: int, share: float) -> Any:
    a, b, c, d = four_after(flat, index, further)
    return mix(_levels(a, b), _levels(c, d), share)


def _levels(first: int, second: int) -> vec4:
    return vec4(i32(first & 0xFFFF), i32(first >> 16), i32(second & 0xFFFF), i32(second >> 16))


def words_at(y: int, x: int, picture: Any, steps: Any) -> tuple[int, int]:
    """A picture's pixel, as `pack_fine` holds it."""
    across, down, exact = steps
    if exact is None:
        color = light_of(sample(picture, (f32(x) + 0.5) * across, (f32(y) + 0.5) * down))
    else:
        color = light_of(sample(picture, centre_of(x, down), centre_of(y, down)))
    return pack_fine(color.r, color.g), pack_fine(color.b, color.a)


@in_lockstep
def store_fine(y: int, x: int, fine: Array, picture: Any, steps: Any) -> None:
    put(fine[y], 2 * x, words_at(y, x, picture, steps))
