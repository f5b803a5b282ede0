"""Shows a grid at the canvas's size, by cubic B-splines, whose slopes are smooth too.

Rows are widened first. What is left for each pixel is four neighbouring rows, with no look-ups.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from sketchbook import compute
from sketchbook.canvas.compositor import Compositor
from sketchbook.compute import taps
from sketchbook.compute.maths import clamp, f32, floor, i32
from sketchbook.errors import SketchbookError


class Area(NamedTuple):
    """Where a grid lies, in canvas heights."""

    left: float
    top: float
    cell: float


def stretch(
    onto: Compositor, name: str, grid: Any, area: Area | None = None, slopes: bool = False
) -> tuple[Any, ...]:
    """For `value_at`, and with `slopes` for `slopes_at`. With no area, it spans the canvas."""
    grid = compute.array(grid)
    if len(grid.shape) != 2 or not grid.size:
        raise SketchbookError(f"A field needs rows and columns, not the shape {grid.shape}.")
    rows, cols = grid.shape
    across, down, left, top = cols / onto.width, rows / onto.height, 0.0, 0.0
    if area:
        across = down = 1 / (area.cell * onto.height)
        left, top = area.left / area.cell, area.top / area.cell
    room = rows, (onto.width + 15) // 16 * 16 + taps.LANES
    wide = tuple(onto.scratch(f"{name}{k}", room) for k in range(1 + slopes))
    runs = _runs(cols, onto.width, across, left, slopes, compute.device())
    compute.grid(taps.resample, (rows, len(runs[0])), wide, grid, runs, cost=taps.LANES)
    return wide, down, 0.5 * down - top - 0.5, across * onto.height, down * onto.height


@lru_cache(maxsize=32)
def _runs(
    cols: int, width: int, across: float, left: float, slopes: bool, device: str
) -> tuple[Any, ...]:
    """Each pixel's four cells and their weights. A cell past the border counts as the last."""
    pixels = np.arange(width)
    places = ((pixels + 0.5) * across - left - 0.5).clip(-2, cols + 1)
    whole = np.floor(places).astype(int)
    first, weights = (whole - 1).clip(0, max(cols - 4, 0)), np.zeros((1 + slopes, 4, width))
    for tap, alone in enumerate(np.eye(4)):
        slots = (whole - 1 + tap).clip(0, cols - 1) - first
        for own, spline in zip(weights, (_value, _slope), strict=False):
            own[slots, pixels] += spline(alone[0], alone[1], alone[2], alone[3], places - whole)
    starts, picks, weights, length = taps.in_runs(first, weights, cols)
    return (
        compute.array(starts, np.int32),
        compute.array(picks, np.int32),
        compute.array(weights),
        length,
    )


def _taps(place: float, count: int) -> tuple[int, int, int, int, float]:
    place = clamp(place, -2.0, f32(count) + 1.0)
    whole, last = i32(floor(place)), i32(count - 1)
    return (
        min(max(whole - 1, 0), last), min(max(whole, 0), last), min(max(whole + 1, 0), last),
        min(whole + 2, last), place - f32(whole),
    )  # fmt: skip


def _value(a: float, b: float, c: float, d: float, s: float) -> float:
    r = 1.0 - s
    first, last = r * r * r * (1 / 6), s * s * s * (1 / 6)
    return (
        a * first + b * (2 / 3 - s * s + 3.0 * last) + c * (2 / 3 - r * r + 3.0 * first) + d * last
    )


def _slope(a: float, b: float, c: float, d: float, s: float) -> float:
    r = 1.0 - s
    return (b - a) * (0.5 * r * r) + (c - b) * (0.5 + r * s) + (d - c) * (0.5 * s * s)


def value_at(stretched: Any, y: int, x: int) -> float:
    values = stretched[0][0]
    i, j, k, m, share = _taps(f32(y) * stretched[1] + stretched[2], values.shape[0])
    return _value(values[i, x], values[j, x], values[k, x], values[m, x], share)


def slopes_at(stretched: Any, y: int, x: int) -> tuple[float, float]:
    """The change of the value over one canvas height, to the right and downwards."""
    values, rises = stretched[0]
    i, j, k, m, share = _taps(f32(y) * stretched[1] + stretched[2], values.shape[0])
    return (
        _value(rises[i, x], rises[j, x], rises[k, x], rises[m, x], share) * stretched[3],
        _slope(values[i, x], values[j, x], values[k, x], values[m, x], share) * stretched[4],
    )
