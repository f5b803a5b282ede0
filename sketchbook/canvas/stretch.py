"""Shows a grid at the canvas's size, by cubic B-splines, whose slopes are smooth too.

Rows are widened first. What is left for each pixel is four neighbouring rows, with no look-ups.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from sketchbook import compute
from sketchbook.canvas.compositor import Compositor
from sketchbook.compute.access import NEAR_COLUMNS, four_near
from sketchbook.compute.device import in_lanes
from sketchbook.compute.maths import Array, clamp, f32, floor, i32
from sketchbook.errors import SketchbookError

NO_OFFSET = -0.0
"""Adding it changes no float, so the compiler leaves the addition out."""


class Area(NamedTuple):
    """Where a grid lies, in canvas heights."""

    left: float
    top: float
    cell: float


def stretch(
    onto: Compositor, name: str, grid: Any, area: Area | None = None, slopes: bool = False,
    size: tuple[int, int] | None = None,
) -> tuple[Any, ...]:  # fmt: skip
    """For `value_at`, and with `slopes` for `slopes_at`. With no area, it spans the canvas.

    It is read at the canvas's pixels, or at those of a picture of another `size`.
    """
    width, height = size or (onto.width, onto.height)
    grid = compute.array(grid)
    if len(grid.shape) != 2 or not grid.size:
        raise SketchbookError(f"A field needs rows and columns, not the shape {grid.shape}.")
    rows, cols = grid.shape
    across, down, left, top = cols / width, rows / height, 0.0, 0.0
    if area:
        across = down = 1 / (area.cell * height)
        left, top = area.left / area.cell, area.top / area.cell
    wide = tuple(onto.scratch(f"{name}{k}", (rows, width + -width % 16)) for k in range(1 + slopes))
    firsts, weights = _columns(cols, width, across, left, slopes, compute.device())
    widen = _widen_near if across <= 1 and cols >= NEAR_COLUMNS else _widen
    if not onto.skipping:
        compute.grid(widen, (rows, width), wide, grid, firsts, weights)
    return wide, down, 0.5 * down - top - 0.5, across * height, down * height


@lru_cache(maxsize=32)
def _columns(
    cols: int, width: int, across: float, left: float, slopes: bool, device: str
) -> tuple[Array, Array]:
    """Each pixel's first of four cells, and their weights. A cell past the border counts as the last."""
    pixels = np.arange(width)
    places = ((pixels + 0.5) * across - left - 0.5).clip(-2, cols + 1)
    whole = np.floor(places).astype(int)
    first, weights = (whole - 1).clip(0, max(cols - 4, 0)), np.zeros((1 + slopes, 4, width))
    for own, spline in zip(weights, (_value_weights, _slope_weights), strict=False):
        for tap, weight in enumerate(spline(places - whole)):
            own[(whole - 1 + tap).clip(0, cols - 1) - first, pixels] += weight
    return compute.array(first, np.int32), compute.array(weights)


def _weigh(y: int, x: int, wide: Any, cells: Any, weights: Array) -> None:
    a, b, c, d = cells
    for k in range(len(wide)):
        wide[k][y, x] = (
            a * weights[k, 0, x]
            + b * weights[k, 1, x]
            + c * weights[k, 2, x]
            + d * weights[k, 3, x]
        )


@in_lanes
def _widen(y: int, x: int, wide: Any, grid: Array, firsts: Array, weights: Array) -> None:
    first, last = firsts[x], grid.shape[1] - 1
    cells = (
        grid[y, first], grid[y, min(first + 1, last)], grid[y, min(first + 2, last)],
        grid[y, min(first + 3, last)],
    )  # fmt: skip
    _weigh(y, x, wide, cells, weights)


@in_lanes
def _widen_near(y: int, x: int, wide: Any, grid: Array, firsts: Array, weights: Array) -> None:
    _weigh(y, x, wide, four_near(grid, (y, firsts[x])), weights)


def _taps(place: float, count: int) -> tuple[int, int, int, int, float]:
    place = clamp(place, -2.0, f32(count) + 1.0)
    whole, last = i32(floor(place)), i32(count - 1)
    return (
        min(max(whole - 1, 0), last), min(max(whole, 0), last), min(max(whole + 1, 0), last),
        min(whole + 2, last), place - f32(whole),
    )  # fmt: skip


def _value_weights(s: float) -> tuple[float, ...]:
    r = 1.0 - s
    first, last = r * r * r * (1 / 6), s * s * s * (1 / 6)
    return first, 2 / 3 - s * s + 3.0 * last, 2 / 3 - r * r + 3.0 * first, last


def _slope_weights(s: float) -> tuple[float, ...]:
    r = 1.0 - s
    first, middle, last = 0.5 * r * r, 0.5 + r * s, 0.5 * s * s
    return -first, first - middle, middle - last, last


def value_at(stretched: Any, y: int, x: int) -> float:
    return scaled_at(stretched, y, x, 1.0, NO_OFFSET)


def scaled_at(stretched: Any, y: int, x: int, scale: float, offset: float) -> float:
    """Scaling here costs nothing, as it goes into weights that a whole row shares."""
    return _between_rows(stretched[0][0], stretched, y, x, scale, offset)


def _between_rows(
    wide: Array, stretched: Any, y: int, x: int, scale: float, offset: float
) -> float:
    i, j, k, m, share = _taps(f32(y) * stretched[1] + stretched[2], wide.shape[0])
    a, b, c, d = _value_weights(share)
    upper = offset + wide[i, x] * (a * scale) + wide[j, x] * (b * scale)
    return upper + wide[k, x] * (c * scale) + wide[m, x] * (d * scale)


def slopes_at(stretched: Any, y: int, x: int, scale: float) -> tuple[float, float]:
    """The change over one canvas height, to the right and downwards, times `scale`."""
    values, rises = stretched[0]
    i, j, k, m, share = _taps(f32(y) * stretched[1] + stretched[2], values.shape[0])
    (a, b, c, d), down = _slope_weights(share), scale * stretched[4]
    upper = values[i, x] * (a * down) + values[j, x] * (b * down)
    south = upper + values[k, x] * (c * down) + values[m, x] * (d * down)
    return _between_rows(rises, stretched, y, x, scale * stretched[3], NO_OFFSET), south
