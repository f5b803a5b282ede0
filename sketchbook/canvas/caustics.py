"""Where light lands after a surface has bent it."""

from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.canvas.compositor import Compositor
from sketchbook.compute.device import in_lanes
from sketchbook.compute.maths import (
    Array,
    accumulate,
    f32,
    i32,
    place,
    sqrt,
    where,
    within,
)
from sketchbook.compute.texture import folded

WHOLE = 128
"""A patch of light is shared out in so many parts, across and again down."""
LIGHT_UNIT = WHOLE * WHOLE


def bending(slope_squared: float, index: float) -> float:
    """Snell's law: a ray lands this times the slope times the depth from where it entered."""
    q = sqrt(index * index + (index * index - 1.0) * slope_squared)
    return (q - 1.0) / (q + slope_squared)


def caustics(
    onto: Compositor, height: Array, depth: float, index: float = 1.333, slant: float = 0.0
) -> Array:
    """The brightness of the floor under a surface that spans the canvas. Its mean is 1.

    Heights and depth are in canvas heights. The light through each cell spreads over the rectangle
    where the cell's sides land.
    """
    height = compute.array(height)
    (rows, cols), light = height.shape, onto.scratch("light", height.shape)
    east, south = (onto.scratch(side, (rows + 1, cols)) for side in ("east", "south"))
    shift = min(round(slant * depth * rows), min(rows, cols) - 1)
    compute.grid(_land, height.shape, east, south, height, float(depth * rows), float(index), shift)
    args = compute.flat(east), compute.flat(south), rows, cols
    patches = compute.Scatter(_patch, _spread, height.size, args, height.shape, np.int32)
    compute.after(patches, _brightness, height.shape, light)
    return light


def _mirrored(i: int, count: int) -> int:
    return min(max(i, -1 - i), count - 1)


@in_lanes
def _land(
    y: int, x: int, east: Array, south: Array, height: Array, depth: float, index: float, shift: int
) -> None:
    rows, cols = i32(height.shape[0]), i32(height.shape[1])
    row, col = i32(y - shift), i32(x - shift)
    here = height[_mirrored(row, rows), _mirrored(col, cols)]
    across = (height[_mirrored(row, rows), _mirrored(col + 1, cols)] - here) * f32(rows)
    down = (height[_mirrored(row + 1, rows), _mirrored(col, cols)] - here) * f32(rows)
    reach = depth * bending(across * across + down * down, index)
    # Light that would land outside is reflected back by the pool's side, so none is lost.
    east[y + 1, x] = where(x < cols - 1, folded(f32(x) + 1.0 + reach * across, f32(cols)), -1.0)
    south[y + 1, x] = where(y < rows - 1, folded(f32(y) + 1.0 + reach * down, f32(rows)), f32(rows))


def _ordered(a: float, b: float, size: float) -> tuple[int, int]:
    """In 256ths of a cell, at least one of them apart, and inside the grid."""
    low = min(i32(min(a, b) * 256.0 + 0.5), i32(size * 256.0) - 1)
    return low, min(max(i32(max(a, b) * 256.0 + 0.5), low + 1), low + 16 * 256)


def _shares(low: int, high: int) -> int:
    """How far across its span, out of `WHOLE`, a patch passes the ends of its first two cells."""
    per_step, first_end = WHOLE / f32(high - low), f32(256 - (low & 255))
    first, second = min(first_end * per_step, WHOLE), min((first_end + 256.0) * per_step, WHOLE)
    return i32(first + 0.5) | (i32(second + 0.5) << 16)


@in_lanes
def _patch(i: int, east: Array, south: Array, rows: int, cols: int) -> tuple[float, float, Any]:
    """`east` and `south` start with a row of zeros. Each row's last `east` is -1, for its neighbour.

    Most patches lie within three cells each way. For those the record has the shares ready.
    """
    end = where(east[i + cols] >= 0.0, east[i + cols], f32(cols))
    left, right = _ordered(max(east[i + cols - 1], 0.0), end, f32(cols))
    upper, lower = _ordered(south[i], south[i + cols], f32(rows))
    col, row = left >> 8, upper >> 8
    small = (right <= (col + 3) << 8) & (lower <= (row + 3) << 8) & (col + 3 <= cols)
    record = (
        where(small, -1 - col, left), where(small, _shares(left, right), right),
        where(small, row, upper), where(small, _shares(upper, lower), lower),
    )  # fmt: skip
    return f32(row), f32((lower - 1) >> 8), record


def _spread(patch: Any, light: Array, window: Any) -> None:
    if patch[0] >= 0:
        _spread_widely(patch, light, window)
        return
    col, across, row, down = -1 - patch[0], patch[1], patch[2], patch[3]
    first, second = down & 0xFFFF, down >> 16
    _spread_row(light, window, row, col, across, first)
    _spread_row(light, window, row + 1, col, across, second - first)
    _spread_row(light, window, row + 2, col, across, WHOLE - second)


def _spread_row(light: Array, window: Any, row: int, col: int, across: int, share: int) -> None:
    if within(window, row, col):
        at, first, second = place(window, row, col), across & 0xFFFF, across >> 16
        accumulate(light, at, share * first)
        accumulate(light, at + 1, share * (second - first))
        accumulate(light, at + 2, share * (WHOLE - second))


def _spread_widely(patch: Any, light: Array, window: Any) -> None:
    left, right, upper, lower = patch
    density = LIGHT_UNIT / f32((right - left) * (lower - upper))
    for row in range(max(upper >> 8, window[0]), min((lower + 255) >> 8, window[0] + window[1])):
        strip = density * f32(min(lower, i32(row) * 256 + 256) - max(upper, i32(row) * 256))
        for col in range(left >> 8, (right + 255) >> 8):
            across = min(right, i32(col) * 256 + 256) - max(left, i32(col) * 256)
            accumulate(light, place(window, i32(row), i32(col)), i32(strip * f32(across) + 0.5))


def _brightness(y: int, x: int, light: int, out: Array) -> None:
    out[y, x] = f32(light) * (1.0 / LIGHT_UNIT)
