"""Lays dots and strokes down as ink.

Ink is four whole-number sums in one word a pixel: coverage, and coverage times green, red and blue,
each 255 for one full mark.
"""

import math
from functools import cache
from typing import Any

from sketchbook.canvas.far import is_far, pulled_in
from sketchbook.compute.access import pair
from sketchbook.compute.device import Kernel, wrapping
from sketchbook.compute.maths import (
    Array,
    accumulate_shorts,
    clamp,
    f32,
    floor,
    halves_times,
    i32,
    in_any_lane,
    place,
    sqrt,
    u32,
    u64,
    where,
    within,
)

LOW_BYTES, HALVES = u64(0x00FF_00FF_00FF_00FF), u64(0x0080_0080_0080_0080)


def ink_sums(ink: int) -> tuple[float, float, float, float]:
    low, high = i32(ink & 0xFFFFFFFF), i32(ink >> 32)
    return (
        f32((high >> 16) & 0xFFFF),
        f32(high & 0xFFFF),
        f32((low >> 16) & 0xFFFF),
        f32(low & 0xFFFF),
    )


@wrapping
def by_index(color_of: Kernel) -> Kernel:
    """`color_of(i, starts, ends, size, *coloring)` gives a mark's packed colour."""

    def describe(
        i: int, starts: Array, ends: Array, across: float, size: Any, *coloring: Any
    ) -> tuple[float, float, Any]:
        a, b, margin = pair(starts, 2 * i)[1], pair(ends, 2 * i)[1], 0.5 * across + 0.55
        record = i32(i), i32(color_of(i, starts, ends, size, *coloring)), i32(0), i32(0)
        return min(a, b) * size[1] - margin, max(a, b) * size[1] + margin, record

    return describe


def dimmed(color: int, weight: int) -> int:
    """All four bytes times a weight out of 256."""
    even = halves_times(color & 0xFF00FF, weight) + 0x800080
    odd = halves_times((color >> 8) & 0xFF00FF, weight) + 0x800080
    return ((even >> 8) & 0xFF00FF) | (odd & 0xFF00FF00)


def ink_of(color: int) -> int:
    """0xAARRGGBB spread out as A, G, R, B."""
    word = u64(u32(color))
    return (word | (word << 24)) & LOW_BYTES


def weighted(colors: int, weight: float) -> int:
    """`weight` is 256 for a whole pixel."""
    return ((colors * u64(i32(weight)) + HALVES) >> 8) & LOW_BYTES


@cache
def staining(add: Kernel) -> Kernel:
    """`add` is `accumulate_shorts`, or `accumulate` where the ink is two sums of 32 bits."""

    def stain(ink: Array, col: int, row: int, window: Any, amounts: int) -> None:
        if within(window, row, col):
            add(ink, place(window, row, col), amounts)

    return stain


stain = staining(accumulate_shorts)


def _clipped(
    start: float, change: float, low: float, high: float, span: Any
) -> tuple[float, float]:
    change = where(abs(change) > 1e-6, change, 1e-6)
    rate = 1.0 / change
    enters, leaves = (low - start) * rate, (high - start) * rate
    return max(span[0], min(enters, leaves)), min(span[1], max(enters, leaves))


def segment(i: int, starts: Array, ends: Array, size: Any) -> tuple[float, float, float, float]:
    """Start and change, in pixels, cut to the canvas. One that is lost or outside has no length."""
    width, height = size
    start, end = pair(starts, 2 * i), pair(ends, 2 * i)
    x, y = start[0] * height, start[1] * height
    dx, dy = end[0] * height - x, end[1] * height - y
    across, down = abs(x - 0.5 * width) + abs(dx), abs(y - 0.5 * height) + abs(dy)
    if not in_any_lane(not ((across < 0.5 * width) & (down < 0.5 * height))):
        return x, y, dx, dy
    far = is_far(start[0], start[1], end[0], end[1])
    x0, y0, x1, y1 = pulled_in(start[0], start[1], end[0], end[1])
    x, y = where(far, x0 * height, x), where(far, y0 * height, y)
    dx, dy = where(far, x1 * height - x, dx), where(far, y1 * height - y, dy)
    first, last = _clipped(
        y, dy, -3.0, height + 3.0, _clipped(x, dx, -3.0, width + 3.0, (0.0, 1.0))
    )
    shown, share = (first < last) & (abs(dx) + abs(dy) + abs(x) + abs(y) < 1e8), last - first
    return (
        where(shown, x + first * dx, -9.0), where(shown, y + first * dy, -9.0),
        where(shown, share * dx, 0.0), where(shown, share * dy, 0.0),
    )  # fmt: skip


@cache
def hairline(dots: bool, add: Kernel) -> Kernel:
    """Points at most a pixel apart, in strands at most a pixel apart, share the mark's area."""
    point = _pointing(add)

    def thin(
        record: Any, ink: Array, window: Any, starts: Array, ends: Array, across: float, size: Any
    ) -> None:
        x, y, dx, dy = segment(record[0], starts, ends, size)
        length = 0.25 * math.pi * across if dots else sqrt(dx * dx + dy * dy)
        strands = i32(across + 0.999)
        points = strands if dots else i32(length + 0.999)
        if points < 1 or strands < 1:
            return
        step, gap = 1.0 / f32(points), across / f32(strands)
        if dots:
            dx = 0.85 * across
            x -= 0.5 * dx
        side_x, side_y = (0.0, 0.85 * gap) if dots else (-dy * gap / length, dx * gap / length)
        dx, dy = dx * step, dy * step
        weight, colors = 256.0 * length * step * gap, ink_of(record[1])
        for strand in range(strands):
            aside = f32(strand) - 0.5 * f32(strands - 1)
            px, py = x + 0.5 * dx + aside * side_x - 0.5, y + 0.5 * dy + aside * side_y - 0.5
            first, last = near_window(py, dy, points, window)
            for k in range(first, last):
                point(ink, px + f32(k) * dx, py + f32(k) * dy, window, colors, weight)

    return thin


def near_window(top: float, down: float, count: int, window: Any) -> tuple[int, int]:
    """Which of a long row of points come near the window. Every window is shown a long mark."""
    if count < 16:
        return i32(0), i32(count)
    low, high = f32(window[0] - 2), f32(window[0] + window[1] + 1)
    first, last = _clipped(top, down, low, high, (0.0, f32(count)))
    return i32(min(first, f32(count))), min(i32(max(last, 0.0)) + 1, i32(count))


@cache
def _pointing(add: Kernel) -> Kernel:
    stain = staining(add)

    def point(ink: Array, x: float, y: float, window: Any, colors: int, weight: float) -> None:
        left, top = floor(x), floor(y)
        col, row, right, lower = i32(left), i32(top), x - left, (y - top) * weight
        upper = weight - lower
        a, b = weighted(colors, upper - upper * right + 0.5), weighted(colors, upper * right + 0.5)
        c, d = weighted(colors, lower - lower * right + 0.5), weighted(colors, lower * right + 0.5)
        if within(window, row, col) & within(window, row + 1, col + 1):
            at = place(window, row, col)
            add(ink, at, a)
            add(ink, at + 1, b)
            add(ink, at + window[2], c)
            add(ink, at + window[2] + 1, d)
        else:
            stain(ink, col, row, window, a)
            stain(ink, col + 1, row, window, b)
            stain(ink, col, row + 1, window, c)
            stain(ink, col + 1, row + 1, window, d)

    return point


@cache
def wide(dots: bool, add: Kernel) -> Kernel:
    """Each pixel's coverage, from its distance to the mark."""
    stain = staining(add)

    def thick(
        record: Any, ink: Array, window: Any, starts: Array, ends: Array, across: float, size: Any
    ) -> None:
        (width, height), i = size, record[0]
        x0, y0, x1, y1 = starts[2 * i], starts[2 * i + 1], ends[2 * i], ends[2 * i + 1]
        if not dots and is_far(x0, y0, x1, y1):
            x0, y0, x1, y1 = pulled_in(x0, y0, x1, y1)
        x, y = (x0 + x1) * 0.5 * height, (y0 + y1) * 0.5 * height
        dx, dy = x1 * height - x, y1 * height - y
        half, radius = sqrt(dx * dx + dy * dy), 0.5 * across
        if not half + abs(x) + abs(y) < 1e8 or (half == 0.0 and not dots):
            return
        ux, uy = (1.0, 0.0) if dots else (dx / half, dy / half)
        margin, colors = radius + 0.5, ink_of(record[1])
        top, bottom = i32(y - abs(dy) - margin), i32(y + abs(dy) + margin) + 1
        for row in range(max(top, window[0]), min(bottom, window[0] + window[1])):
            down = f32(row) + 0.5 - y
            first, last = _clipped(
                down * ux, -uy, -margin, margin, (-abs(dx) - margin, abs(dx) + margin)
            )
            for col in range(
                i32(clamp(x + first + 0.5, 0.0, width)), i32(clamp(x + last + 0.5, 0.0, width))
            ):
                right = f32(col) + 0.5 - x
                if dots:
                    cover = clamp(margin - sqrt(right * right + down * down), 0.0, 1.0)
                else:
                    # Square ends, so that a path's strokes meet without overlapping.
                    along = right * ux + down * uy
                    cover = clamp(min(along + 0.5, half) - max(along - 0.5, -half), 0.0, 1.0)
                    cover *= clamp(margin - abs(down * ux - right * uy), 0.0, 1.0)
                stain(ink, i32(col), i32(row), window, weighted(colors, 256.0 * cover + 0.5))

    return thick
