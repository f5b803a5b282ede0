"""Anti-aliased dots and strokes.

Marks are first summed as whole numbers into `ink`: coverage, and coverage times red, green and
blue, in the four lanes of one word a pixel. Such sums do not depend on order.
"""

import math
from functools import cache
from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.canvas.compositor import Compositor, pack
from sketchbook.compute.device import Box, Kernel
from sketchbook.compute.maths import (
    Array,
    accumulate_lanes,
    clamp,
    exp,
    f32,
    floor,
    i32,
    sqrt,
    u32,
    u64,
)
from sketchbook.errors import SketchbookError
from sketchbook.params import rgb

HAIRLINE = 2.5
"""Up to this many pixels wide, a mark is laid down as a row of points."""
FAINT = 0.05
"""Under this opacity no single mark can be seen, so its points go to the nearest pixel."""
FEW = 4096
LOW_BYTES, HALVES = u64(0x00FF_00FF_00FF_00FF), u64(0x0080_0080_0080_0080)
WHITE = np.array([0xFFFFFFFF], np.uint32)


def draw(
    onto: Compositor, starts: Any, ends: Any, width: float, color: Any, opacity: float, blend: str
) -> None:
    """Strokes from `starts` to `ends`, or dots `width` across where `ends` is None."""
    starts = _places(starts)
    ends = None if ends is None else _places(ends)
    if ends is not None and ends.shape != starts.shape:
        raise SketchbookError(f"There are {len(starts)} starts but {len(ends)} ends.")
    if not 0 <= width <= 8:
        raise SketchbookError(f"A mark is from 0 to 8 canvas heights across, not {width}.")
    colors, tint = _colors(color, len(starts))
    box = _bounds(onto, starts, ends, width)
    if len(starts) and box[0] < box[1] and box[2] < box[3]:
        ink = lay(onto, starts, ends, width, colors, opacity < FAINT)
        thinning = 0.0 if blend == "add" else math.log(max(1 - opacity, 1e-9))
        onto.paint(_dry, ink, tint, float(opacity), thinning, blend=blend, box=box)


def lay(
    onto: Compositor, starts: Array, ends: Array, width: float, colors: Array, faint: bool
) -> Array:
    """Sum marks into the ink, and return it. Whoever reads it must leave it zero."""
    ink = onto.scratch("ink", (onto.height, onto.width), np.uint64)
    across, dots = float(width * onto.height), ends is None
    kernel = _hairline(dots, faint) if across <= HAIRLINE else _wide(dots)
    places = compute.flat(starts), compute.flat(starts if dots else ends)
    size = float(onto.width), float(onto.height)
    compute.scatter(
        _reach, kernel, len(starts), onto.height, *places, across, size, colors, compute.flat(ink)
    )
    return ink


def _places(values: Any) -> Array:
    places = compute.array(values)
    if places.shape in ((2,), (0,)):
        places = places.reshape((-1, 2))
    if len(places.shape) != 2 or places.shape[1] != 2:
        raise SketchbookError(f"Places have the shape (count, 2), not {places.shape}.")
    return places


def _colors(color: Any, count: int) -> tuple[Array, tuple[float, float, float]]:
    """Packed colours, and a tint. One colour goes in the tint, where overlaps cannot bleach it."""
    shape, white = getattr(color, "shape", ()), (1.0, 1.0, 1.0)
    if shape == (count,) and color.dtype == np.uint32:
        return compute.array(color, np.uint32), white
    if len(shape) < 2:
        return compute.array(WHITE, np.uint32), rgb(color)
    if shape not in ((count, 3), (count, 4)):
        raise SketchbookError(
            f"Colours for {count} marks have the shape ({count}, 3 or 4), not {shape}."
        )
    packed = compute.zeros(count, np.uint32)
    compute.each(_pack_color, count, packed, compute.array(color))
    return packed, white


def _pack_color(i: int, packed: Array, colors: Array) -> None:
    alpha = colors[i, 3] if colors.shape[1] == 4 else 1.0
    packed[i] = with_alpha(
        clamp(colors[i, 0], 0.0, 1.0),
        clamp(colors[i, 1], 0.0, 1.0),
        clamp(colors[i, 2], 0.0, 1.0),
        alpha,
    )


def with_alpha(red: float, green: float, blue: float, alpha: float) -> int:
    """A mark's colour, with the channels already multiplied by alpha."""
    alpha = clamp(alpha, 0.0, 1.0)
    channels = pack(red * alpha, green * alpha, blue * alpha, 0.5) & 0xFFFFFF
    return channels | (u32(i32(alpha * 255.0 + 0.5)) << 24)


def _bounds(onto: Compositor, starts: Array, ends: Array, width: float) -> Box:
    """A few marks in one corner should not cost a pass over the whole canvas."""
    if not 0 < len(starts) <= FEW:
        return onto.whole
    places = np.concatenate([compute.to_numpy(p) for p in (starts, ends) if p is not None])
    if not np.isfinite(places).all():
        return onto.whole
    margin, size = width * onto.height + 3, (onto.width, onto.height)
    left, top = np.clip(places.min(axis=0).astype(float) * onto.height - margin, 0, size).astype(
        int
    )
    right, bottom = np.clip(
        places.max(axis=0).astype(float) * onto.height + margin, 0, size
    ).astype(int)
    most = (right - left) * (bottom - top) > onto.width * onto.height / 2
    return onto.whole if most else (int(top), int(bottom), int(left), int(right))


def _reach(
    i: int, starts: Array, ends: Array, across: float, size: Any, *rest: Any
) -> tuple[float, float]:
    a, b, margin = starts[2 * i + 1], ends[2 * i + 1], 0.5 * across + 2.0
    return min(a, b) * size[1] - margin, max(a, b) * size[1] + margin


def _lanes(colors: Array, i: int) -> int:
    """0xAARRGGBB spread out as A, G, R, B."""
    color = u64(colors[min(i, colors.shape[0] - 1)])
    return (color | (color << 24)) & LOW_BYTES


def _stain(ink: Array, col: int, row: int, window: Any, lanes: int, weight: float) -> None:
    top, rows, cols = window
    if (u32(row - top) < u32(rows)) & (u32(col) < u32(cols)):
        accumulate_lanes(
            ink, row * cols + col, ((lanes * u64(i32(weight)) + HALVES) >> 8) & LOW_BYTES
        )


def _clipped(
    start: float, change: float, low: float, high: float, span: Any
) -> tuple[float, float]:
    change = change if abs(change) > 1e-6 else 1e-6
    enters, leaves = (low - start) / change, (high - start) / change
    return max(span[0], min(enters, leaves)), min(span[1], max(enters, leaves))


@cache
def _hairline(dots: bool, faint: bool) -> Kernel:
    def hairline(
        i: int, top: int, bottom: int, starts: Array, ends: Array, across: float, size: Any,
        colors: Array, ink: Array,
    ) -> None:  # fmt: skip
        width, height = size
        x, y = starts[2 * i] * height, starts[2 * i + 1] * height
        dx, dy = (0.0, 0.0) if dots else (ends[2 * i] * height - x, ends[2 * i + 1] * height - y)
        length = 0.25 * math.pi * across if dots else sqrt(dx * dx + dy * dy)
        if not length + abs(x) + abs(y) < 1e8:
            return
        if length > 32.0:
            span = _clipped(x, dx, -3.0, width + 3.0, (0.0, 1.0))
            first, last = _clipped(y, dy, -3.0, height + 3.0, span)
            share = max(last - first, 0.0)
            x, y, dx, dy, length = (
                x + first * dx,
                y + first * dy,
                share * dx,
                share * dy,
                share * length,
            )
        # Points at most a pixel apart, in rows at most a pixel apart, share the mark's area.
        strands = i32(across + 0.999)
        points = strands if dots else i32(length + 0.999)
        if points < 1 or strands < 1:
            return
        step = 1.0 / f32(points)
        side_x, side_y, weight = 0.0, 0.0, 256.0 * length * step * across
        if dots:
            dx = 0.85 * across
            x -= 0.5 * dx
        if strands > 1:
            gap = across / f32(strands)
            side_x, side_y = (0.0, 0.85 * gap) if dots else (-dy * gap / length, dx * gap / length)
            weight /= f32(strands)
            x, y = x - side_x * 0.5 * f32(strands - 1), y - side_y * 0.5 * f32(strands - 1)
        lanes, window = _lanes(colors, i), (i32(top), i32(bottom - top), i32(width))
        dx, dy = dx * step, dy * step
        for _ in range(strands):
            px, py = x + 0.5 * dx, y + 0.5 * dy
            for _ in range(points):
                if faint:
                    _stain(ink, i32(px + 8.0) - 8, i32(py + 8.0) - 8, window, lanes, weight + 0.5)
                else:
                    _point(ink, px - 0.5, py - 0.5, window, lanes, weight)
                px, py = px + dx, py + dy
            x, y = x + side_x, y + side_y

    return hairline


def _point(ink: Array, x: float, y: float, window: Any, lanes: int, weight: float) -> None:
    left, top = floor(x), floor(y)
    col, row, right, lower = i32(left), i32(top), x - left, (y - top) * weight
    upper = weight - lower
    _stain(ink, col, row, window, lanes, upper - upper * right + 0.5)
    _stain(ink, col + 1, row, window, lanes, upper * right + 0.5)
    _stain(ink, col, row + 1, window, lanes, lower - lower * right + 0.5)
    _stain(ink, col + 1, row + 1, window, lanes, lower * right + 0.5)


@cache
def _wide(dots: bool) -> Kernel:
    def wide(
        i: int, top: int, bottom: int, starts: Array, ends: Array, across: float, size: Any,
        colors: Array, ink: Array,
    ) -> None:  # fmt: skip
        width, height = size
        x, y = (
            (starts[2 * i] + ends[2 * i]) * 0.5 * height,
            (starts[2 * i + 1] + ends[2 * i + 1]) * 0.5 * height,
        )
        dx, dy = ends[2 * i] * height - x, ends[2 * i + 1] * height - y
        half, radius = sqrt(dx * dx + dy * dy), 0.5 * across
        if not half + abs(x) + abs(y) < 1e8 or (half == 0.0 and not dots):
            return
        ux, uy = (1.0, 0.0) if dots else (dx / half, dy / half)
        reach = radius + 1.0
        lanes, window = _lanes(colors, i), (i32(top), i32(bottom - top), i32(width))
        for row in range(
            max(i32(y - abs(dy) - reach), top), min(i32(y + abs(dy) + reach) + 1, bottom)
        ):
            down = f32(row) + 0.5 - y
            span = (-abs(dx) - reach, abs(dx) + reach)
            first, last = _clipped(down * ux, -uy, -reach, reach, span)
            for col in range(
                i32(clamp(x + first, 0.0, width)), i32(clamp(x + last + 1.0, 0.0, width))
            ):
                right = f32(col) + 0.5 - x
                if dots:
                    cover = clamp(radius + 0.5 - sqrt(right * right + down * down), 0.0, 1.0)
                else:
                    # Square ends, so that a path's strokes meet without overlapping.
                    along = right * ux + down * uy
                    cover = clamp(min(along + 0.5, half) - max(along - 0.5, -half), 0.0, 1.0)
                    cover *= clamp(radius + 0.5 - abs(down * ux - right * uy), 0.0, 1.0)
                _stain(ink, i32(col), i32(row), window, lanes, 256.0 * cover + 0.5)

    return wide


def ink_at(ink: Array, y: int, x: int) -> tuple[float, float, float, float]:
    """The mean colour of the marks on a pixel, and how many deep they lie."""
    word = ink[y, x]
    low, high = i32(word & 0xFFFFFFFF), i32(word >> 32)
    cover = f32(high >> 16)
    scale = 1.0 / max(cover, 1.0)
    return (
        f32(low >> 16) * scale,
        f32(high & 0xFFFF) * scale,
        f32(low & 0xFFFF) * scale,
        cover * (1 / 255),
    )


def _dry(
    y: int, x: int, ink: Array, tint: Any, opacity: float, thinning: float
) -> tuple[float, ...]:
    red, green, blue, depth = ink_at(ink, y, x)
    ink[y, x] = 0
    # Added light just sums. Otherwise each further mark covers its share of what still shows.
    shows = (1.0 - opacity * min(depth, 1.0)) * exp(max(depth - 1.0, 0.0) * thinning)
    return (
        red * tint[0],
        green * tint[1],
        blue * tint[2],
        opacity * depth if thinning == 0.0 else 1.0 - shows,
    )
