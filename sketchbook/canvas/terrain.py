"""Finds the part of a height grid that each pixel of a camera's picture sees.

Each column of the picture looks along one line on the ground. The grid is sampled along that line
from near to far, and each stretch shows only where it rises above all that is nearer. A pixel gets
the mean of what shows in it, so the outline of a crest is smooth.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from sketchbook import compute
from sketchbook.canvas.camera import Camera, ray, screen_down, turned
from sketchbook.canvas.compositor import Compositor
from sketchbook.canvas.pixels import dither, pack, with_alpha
from sketchbook.canvas.raster import HALVES, LOW_BYTES, ink_of
from sketchbook.compute.access import four_after, pair, put
from sketchbook.compute.device import Kernel, in_lanes, in_lockstep, wrapping
from sketchbook.compute.maths import Array, bilinear, clamp, f32, i32, mix, u32, u64, where
from sketchbook.compute.texture import FINE
from sketchbook.compute.vectors import vec4
from sketchbook.errors import SketchbookError

Rectangle = tuple[float, float, float, float]
"""Left, top, width and height."""
MARGIN = 0.5
"""In canvas heights: how far above and below the picture the level is sampled, at most."""
HIGHEST = 0.8
"""Of the camera's own height. Nothing rises further, so the camera is never under the surface."""


class Ground(NamedTuple):
    """Each cell's height, its slopes to the east and to the south, and one more value."""

    cells: Array
    rows: int
    cols: int
    frame: tuple[float, float, float, float]
    """Its left and top, and how many columns and rows lie in a canvas height."""


def checked(grid: Any) -> Array:
    grid = compute.array(grid)
    if len(grid.shape) != 2 or min(grid.shape) < 2:
        raise SketchbookError(f"A surface needs 2 or more rows and columns, not {grid.shape}.")
    return grid


def shape_for(grid: Array, samples: float) -> tuple[int, int]:
    """Halved, if a picture with so many rows of samples could not show all of it."""
    rows, cols = grid.shape
    return (rows // 2, cols // 2) if rows > max(0.9 * samples, 3) and cols > 3 else (rows, cols)


def heights_of(
    onto: Compositor, grid: Any, relief: float, scale: float, name: str = "heights"
) -> Array:
    """Finite, and in canvas heights, for a picture at that `scale`."""
    grid = checked(grid)
    out = onto.scratch(name, shape_for(grid, scale * onto.height))
    compute.grid(
        _scaled if out.shape == grid.shape else _halved, out.shape, out, grid, float(relief)
    )
    return out


def _finite(height: float) -> float:
    return where(abs(height) < 1e6, height, 0.0)


def _scaled(y: int, x: int, out: Array, grid: Array, relief: float) -> None:
    out[y, x] = _finite(relief * grid[y, x])


@in_lanes
def _halved(y: int, x: int, out: Array, grid: Array, relief: float) -> None:
    (a, b), (c, d) = pair(grid[2 * y], 2 * x), pair(grid[2 * y + 1], 2 * x)
    out[y, x] = _finite(0.25 * relief * ((a + b) + (c + d)))


def ground_of(
    onto: Compositor, heights: Array, area: Rectangle, extra: Array | None, rise: float = 0.0
) -> Ground:
    """`extra` spans the same area. Where it is 1, the ground rises to the level `rise`."""
    (rows, cols), (left, top, width, height) = heights.shape, area
    cells, across, down = onto.scratch("ground", (rows, 4 * cols)), cols / width, rows / height
    if extra is not None:
        extra, given = onto.scratch("ground's extra", heights.shape), extra
        scales = given.shape[0] / rows, given.shape[1] / cols
        raised = onto.scratch("raised ground", heights.shape)
        compute.grid(_resample, heights.shape, extra, raised, given, heights, scales, rise)
        heights = raised if rise else heights
    compute.grid(_cell, heights.shape, cells, heights, extra, 0.5 * across, 0.5 * down)
    return Ground(compute.flat(cells), rows, cols, (left, top, across, down))


@in_lockstep
def _resample(
    y: int, x: int, extra: Array, raised: Array, given: Array, heights: Array, scales: Any, rise: float
) -> None:  # fmt: skip
    value = bilinear(given, (x + 0.5) * scales[1] - 0.5, (y + 0.5) * scales[0] - 0.5)
    extra[y, x] = value
    raised[y, x] = mix(heights[y, x], rise, clamp(value))


@in_lockstep
def _cell(
    y: int, x: int, cells: Array, heights: Array, extra: Any, across: float, down: float
) -> None:
    east, south = heights[y, x + 1] - heights[y, x - 1], heights[y + 1, x] - heights[y - 1, x]
    more = 0.0 if extra is None else extra[y, x]
    put(cells[y], 4 * x, (heights[y, x], east * across, south * down, more))


def located(ground: Any, x: float, y: float) -> tuple[int, float, float]:
    """The first of the four cells round a place, held at the borders, and how far on it lies."""
    _, rows, cols, frame = ground
    col = clamp((x - frame[0]) * frame[2] - 0.5, 0.0, f32(cols) - 1.0)
    row = clamp((y - frame[1]) * frame[3] - 0.5, 0.0, f32(rows) - 1.0)
    left, top = min(i32(col), i32(cols - 2)), min(i32(row), i32(rows - 2))
    return top * i32(cols) + left, col - f32(left), row - f32(top)


def ground_at(ground: Any, x: float, y: float, is_curved: bool = False) -> Any:
    """If it `is_curved`, the height bends between cells as their slopes do, so no facets show."""
    (index, right, lower), below = located(ground, x, y), i32(ground[2]) << 2
    a, b = _two_cells(ground[0], index << 2, 0)
    c, d = _two_cells(ground[0], index << 2, below)
    top, bottom = mix(a, b, right), mix(c, d, right)
    found = mix(top, bottom, lower)
    if is_curved:
        across = mix(a.y - b.y, c.y - d.y, lower) * right * (1.0 - right) * (0.5 / ground[3][2])
        down = (top.z - bottom.z) * lower * (1.0 - lower) * (0.5 / ground[3][3])
        found = vec4(found.x + across + down, found.yzw)
    return found


def _two_cells(cells: Array, index: int, further: int) -> tuple[Any, Any]:
    return vec4(four_after(cells, index, further)), vec4(four_after(cells, index, further + 4))


def seen(
    onto: Compositor, camera: Camera, scale: float, span: tuple[float, float], look: Kernel,
    *args: Any,
) -> Array:  # fmt: skip
    """The camera's picture as packed pixels, at a `scale` of the canvas's size.

    `look(x, y, sight, *args)` gives a place's height and its colour, multiplied by alpha. `sight` is
    the ray to it, as right, ahead and down, and how many times that long the way is. The level is
    sampled where it shows between the two heights of `span`; above the horizon, only the ray counts.
    """
    rows, cols = (max(math.ceil(side * scale), 2) for side in (onto.height, onto.width))
    size, margin = (onto.width / onto.height, 1.0), math.ceil(MARGIN * rows)
    top, bottom = (round(min(max(end * rows, -margin), rows + margin)) for end in span)
    room = rows + 2 * margin + 1, cols
    tops, colors = onto.scratch("tops", room, np.int32), onto.scratch("colors", room, np.uint32)
    out = onto.scratch("seen", (rows, cols), np.uint32)
    if not onto.skipping:
        layout = size[0] / cols, size[0] / 2, (bottom - 0.5) / rows - 0.5, float(rows)
        args = tops, colors, layout, camera.parts(size), *args
        compute.grid(_sampling(look), (bottom - top, cols), *args)
        compute.grid(_resolve, (cols, 1), out, tops, colors, bottom - top, cost=rows)
    return out


@wrapping
def _sampling(look: Kernel) -> Kernel:
    def sample(
        k: int, col: int, tops: Array, colors: Array, layout: Any, camera: Any, *args: Any
    ) -> None:
        """Its colour, and how far up the picture it reaches, in `FINE`ths of a row."""
        (pixel, middle, nearest, rows), (eye, turn, tilt) = layout, camera
        right, down = (col + 0.5) * pixel - middle, nearest - k / rows
        ahead, fall = ray(down, tilt)
        reach = eye[2] / max(fall, 1e-4)
        east, south = turned(right * reach, ahead * reach, turn)
        height, color = look(eye[0] + east, eye[1] + south, (right, ahead, fall, reach), *args)
        if fall > 1e-4:
            down = screen_down(ahead * reach, eye[2] - min(height, HIGHEST * eye[2]), tilt)
        tops[k, col] = i32(clamp(((down + 0.5) * rows - 0.5) * FINE + 0.5, 0.0, 1e9))
        red, green, blue, alpha = clamp(color)
        rounding = dither(k, col)
        colors[k, col] = with_alpha(pack(red, green, blue, rounding), alpha, rounding)

    return in_lockstep(sample)


def _rounded(total: int) -> int:
    """From a sum of `ink_of`s whose weights add up to `FINE`."""
    return ((total + HALVES) >> 8) & LOW_BYTES


def _pixel(total: int) -> int:
    return u32(_rounded(total) | (_rounded(total) >> 24))


def _resolve(col: int, _: int, out: Array, tops: Array, colors: Array, length: int) -> None:
    """One column, from the bottom up. All below `ceiling` is done, and `total` is its last part."""
    row, total = out.shape[0] - 1, u64(0)
    ceiling = (row + 1) * FINE
    for k in range(length):
        top, pixel = tops[k, col], colors[k, col]
        # Where there is nothing, nothing is hidden, but what follows starts from there.
        if top < ceiling and (pixel or colors[k + 1, col]):
            color = ink_of(pixel)
            while top + FINE <= row * FINE:  # A steep side shades from one sample to the next.
                near = max(k - 1, 0) if pixel else k
                left = u64(FINE * (row * FINE - top) // max(tops[near, col] - top, ceiling - top))
                between = _rounded(ink_of(colors[near, col]) * left + color * (u64(FINE) - left))
                out[row, col] = _pixel(total + between * u64(ceiling - row * FINE))
                row, ceiling, total = row - 1, row * FINE, u64(0)
            if top <= row * FINE:
                out[row, col] = _pixel(total + color * u64(ceiling - row * FINE))
                row, ceiling, total = row - 1, row * FINE, u64(0)
            ceiling, total = top, total + color * u64(ceiling - top)
    while row >= 0:
        out[row, col] = _pixel(total)
        row, total = row - 1, u64(0)
