"""Lays dots and strokes down as ink.

Ink is four whole-number sums in one word a pixel: coverage, and coverage times green, red and blue,
each 255 for one full mark.
"""

import math
from functools import cache
from typing import Any

from sketchbook.compute.device import Kernel, wrapping
from sketchbook.compute.maths import (
    Array,
    accumulate_lanes,
    clamp,
    f32,
    floor,
    halves_times,
    i32,
    in_any_lane,
    pair,
    place,
    where,
    sqrt,
    u32,
    u64,
    within,
)

LOW_BYTES, HALVES = u64(0x00FF_00FF_00FF_00FF), u64(0x0080_0080_0080_0080)
BEFORE_CANVAS = 4096
FAINT_ACROSS = 2 / 3
"""The width at which `faint`'s points, up to a pixel and a half apart, each fill a pixel."""


def lanes_of(ink: int) -> tuple[float, float, float, float]:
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


def _lanes(color: int) -> int:
    """0xAARRGGBB spread out as A, G, R, B."""
    word = u64(u32(color))
    return (word | (word << 24)) & LOW_BYTES


def weighted(lanes: int, weight: float) -> int:
    """`weight` is 256 for a whole pixel."""
    return ((lanes * u64(i32(weight)) + HALVES) >> 8) & LOW_BYTES


def stain(ink: Array, col: int, row: int, window: Any, amounts: int) -> None:
    if within(window, row, col):
        accumulate_lanes(ink, place(window, row, col), amounts)


def _clipped(
    start: float, change: float, low: float, high: float, span: Any
) -> tuple[float, float]:
    change = where(abs(change) > 1e-6, change, 1e-6)
    rate = 1.0 / change
    enters, leaves = (low - start) * rate, (high - start) * rate
    return max(span[0], min(enters, leaves)), min(span[1], max(enters, leaves))


def _segment(i: int, starts: Array, ends: Array, size: Any) -> tuple[float, float, float, float]:
    """Start and change, in pixels, cut to the canvas. One that is lost or outside has no length."""
    width, height = size
    start, end = pair(starts, 2 * i), pair(ends, 2 * i)
    x, y = start[0] * height, start[1] * height
    dx, dy = end[0] * height - x, end[1] * height - y
    across, down = abs(x - 0.5 * width) + abs(dx), abs(y - 0.5 * height) + abs(dy)
    if not in_any_lane(not ((across < 0.5 * width) & (down < 0.5 * height))):
        return x, y, dx, dy
    first, last = _clipped(
        y, dy, -3.0, height + 3.0, _clipped(x, dx, -3.0, width + 3.0, (0.0, 1.0))
    )
    shown, share = (first < last) & (abs(dx) + abs(dy) + abs(x) + abs(y) < 1e8), last - first
    return (
        where(shown, x + first * dx, -9.0), where(shown, y + first * dy, -9.0),
        where(shown, share * dx, 0.0), where(shown, share * dy, 0.0),
    )  # fmt: skip


@wrapping
def in_fixed_point(color_of: Kernel) -> Kernel:
    """For `faint`: its first point, its step, how many fours of points, and the ink of each."""

    def describe(
        i: int, starts: Array, ends: Array, across: float, size: Any, *coloring: Any
    ) -> tuple[float, float, Any]:
        x, y, dx, dy = _segment(i, starts, ends, size)
        fours = floor(max(abs(dx), abs(dy)) * (1 / 6)) + 1.0
        step, color = 0.25 / fours, u32(color_of(i, starts, ends, size, *coloring))
        weight = u32(i32(min(256.0 * sqrt(dx * dx + dy * dy) * step * across + 0.5, 256.0)))
        right, down = i32(dx * step * 256.0), i32(dy * step * 256.0)
        col, row = i32(x * 256.0) + (right >> 1), i32(y * 256.0) + (down >> 1)
        steps, ink = 4 * i32(fours) - 1, i32(dimmed(color, weight))
        last_col, last_row, cols = col + steps * right, row + steps * down, i32(size[0])
        first, last = _pixel(col, row, cols), _pixel(last_col, last_row, cols)
        second = _pixel(col + right, row + down, cols) - first
        third = _pixel(last_col - right, last_row - down, cols) - last
        short = (fours < 2.0) & (u32(col) < u32(cols << 8)) & (u32(last_col) < u32(cols << 8))
        short &= (row >= 0) & (cols < 16_000)
        record = (
            where(short, first, -BEFORE_CANVAS - col),
            where(short, last, row),
            where(short, (second << 16) | (third & 0xFFFF), (right << 22) | ((down & 1023) << 12) | i32(fours)),
            ink,
        )
        return f32(min(row, last_row) >> 8), f32(max(row, last_row) >> 8), record

    return describe


def _pixel(col: int, row: int, cols: int) -> int:
    return (row >> 8) * cols + (col >> 8)


def faint(record: Any, ink: Array, window: Any, *args: Any) -> None:
    """Points on the nearest pixel."""
    first, last, between, color = record
    if first < 0:
        _faint_points(-BEFORE_CANVAS - first, last, between, _lanes(color), ink, window)
        return
    start, size, amounts = window[0] * window[2], u32(window[1] * window[2]), _lanes(color)
    first, last = first - start, last - start
    second, third = first + (between >> 16), last + ((between << 16) >> 16)
    if u32(first) < size:
        accumulate_lanes(ink, u32(first), amounts)
    if u32(third) < size:
        accumulate_lanes(ink, u32(third), amounts)
    if u32(second) < size:
        accumulate_lanes(ink, u32(second), amounts)
    if u32(last) < size:
        accumulate_lanes(ink, u32(last), amounts)


def _faint_points(col: int, row: int, stride: int, amounts: int, ink: Array, window: Any) -> None:
    right, down, fours = stride >> 22, (stride << 10) >> 22, stride & 4095
    if fours >= 16:
        first, last = _in_window(f32(row + 2 * down) / 256, f32(down) / 64, fours, window)
        first = max(first - 1, 0)
        col, row, fours = (
            col + 4 * first * right,
            row + 4 * first * down,
            min(last + 1, fours) - first,
        )
    for _ in range(fours):
        stain(ink, col >> 8, row >> 8, window, amounts)
        stain(ink, (col + right) >> 8, (row + down) >> 8, window, amounts)
        stain(ink, (col + 2 * right) >> 8, (row + 2 * down) >> 8, window, amounts)
        stain(ink, (col + 3 * right) >> 8, (row + 3 * down) >> 8, window, amounts)
        col, row = col + 4 * right, row + 4 * down


@cache
def hairline(dots: bool) -> Kernel:
    """Points at most a pixel apart, in strands at most a pixel apart, share the mark's area."""

    def thin(
        record: Any, ink: Array, window: Any, starts: Array, ends: Array, across: float, size: Any
    ) -> None:
        x, y, dx, dy = _segment(record[0], starts, ends, size)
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
        dx, dy, weight, lanes = dx * step, dy * step, 256.0 * length * step * gap, _lanes(record[1])
        for strand in range(strands):
            aside = f32(strand) - 0.5 * f32(strands - 1)
            px, py = x + 0.5 * dx + aside * side_x - 0.5, y + 0.5 * dy + aside * side_y - 0.5
            first, last = _in_window(py, dy, points, window)
            for k in range(first, last):
                _point(ink, px + f32(k) * dx, py + f32(k) * dy, window, lanes, weight)

    return thin


def _in_window(top: float, down: float, count: int, window: Any) -> tuple[int, int]:
    """Which of a long row of points come near the window. Every window is shown a long mark."""
    if count < 16:
        return i32(0), i32(count)
    low, high = f32(window[0] - 2), f32(window[0] + window[1] + 1)
    first, last = _clipped(top, down, low, high, (0.0, f32(count)))
    return i32(min(first, f32(count))), min(i32(max(last, 0.0)) + 1, i32(count))


def _point(ink: Array, x: float, y: float, window: Any, lanes: int, weight: float) -> None:
    left, top = floor(x), floor(y)
    col, row, right, lower = i32(left), i32(top), x - left, (y - top) * weight
    upper = weight - lower
    a, b = weighted(lanes, upper - upper * right + 0.5), weighted(lanes, upper * right + 0.5)
    c, d = weighted(lanes, lower - lower * right + 0.5), weighted(lanes, lower * right + 0.5)
    if within(window, row, col) & within(window, row + 1, col + 1):
        at = place(window, row, col)
        accumulate_lanes(ink, at, a)
        accumulate_lanes(ink, at + 1, b)
        accumulate_lanes(ink, at + window[2], c)
        accumulate_lanes(ink, at + window[2] + 1, d)
    else:
        stain(ink, col, row, window, a)
        stain(ink, col + 1, row, window, b)
        stain(ink, col, row + 1, window, c)
        stain(ink, col + 1, row + 1, window, d)


@cache
def wide(dots: bool) -> Kernel:
    """Each pixel's coverage, from its distance to the mark."""

    def thick(
        record: Any, ink: Array, window: Any, starts: Array, ends: Array, across: float, size: Any
    ) -> None:
        (width, height), i = size, record[0]
        x, y = (
            (starts[2 * i] + ends[2 * i]) * 0.5 * height,
            (starts[2 * i + 1] + ends[2 * i + 1]) * 0.5 * height,
        )
        dx, dy = ends[2 * i] * height - x, ends[2 * i + 1] * height - y
        half, radius = sqrt(dx * dx + dy * dy), 0.5 * across
        if not half + abs(x) + abs(y) < 1e8 or (half == 0.0 and not dots):
            return
        ux, uy = (1.0, 0.0) if dots else (dx / half, dy / half)
        margin, lanes = radius + 0.5, _lanes(record[1])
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
                stain(ink, i32(col), i32(row), window, weighted(lanes, 256.0 * cover + 0.5))

    return thick
