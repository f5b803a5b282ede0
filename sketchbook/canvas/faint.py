"""Lays down strokes that are too faint to be seen singly, as points on the nearest pixels.

There may be millions, so nearly all the work is done where it runs in lanes: in `describing`.
"""

from functools import cache
from typing import Any

from sketchbook.canvas.raster import dimmed, ink_of, near_window, segment, staining
from sketchbook.compute.device import Kernel, wrapping
from sketchbook.compute.maths import Array, f32, floor, i32, sqrt, u32, where

ACROSS = 2 / 3
"""The width at which the points, up to a pixel and a half apart, each fill a pixel."""
LONG_FORM = -4096
"""A long stroke's record starts with this less its first column, which is always negative."""
WIDEST_CANVAS = 16_000
"""For the short form, in which two rows' worth of pixels must fit 16 bits."""


@wrapping
def describing(color_of: Kernel) -> Kernel:
    """A stroke is fours of points, placed in 256ths of a pixel. Its record ends with their ink.

    One four that lies on the canvas has a short form: the indices of its first and last pixel, and
    how far from those the other two are. The rest have their first point, their step and count.
    """

    def describe(
        i: int, starts: Array, ends: Array, across: float, size: Any, *coloring: Any
    ) -> tuple[float, float, Any]:
        x, y, dx, dy = segment(i, starts, ends, size)
        fours = floor(max(abs(dx), abs(dy)) * (1 / 6)) + 1.0
        step, color = 0.25 / fours, u32(color_of(i, starts, ends, size, *coloring))
        weight = u32(i32(min(256.0 * sqrt(dx * dx + dy * dy) * step * across + 0.5, 256.0)))
        right, down = i32(dx * step * 256.0), i32(dy * step * 256.0)
        col, row = i32(x * 256.0) + (right >> 1), i32(y * 256.0) + (down >> 1)
        steps, cols = 4 * i32(fours) - 1, i32(size[0])
        last_col, last_row = col + steps * right, row + steps * down
        first, last = _index(col, row, cols), _index(last_col, last_row, cols)
        second = _index(col + right, row + down, cols) - first
        third = _index(last_col - right, last_row - down, cols) - last
        short = (fours < 2.0) & (u32(col) < u32(cols << 8)) & (u32(last_col) < u32(cols << 8))
        short &= (row >= 0) & (cols <= WIDEST_CANVAS)
        stride = (right << 22) | ((down & 1023) << 12) | i32(fours)
        record = (
            where(short, first, LONG_FORM - col),
            where(short, last, row),
            where(short, (second << 16) | (third & 0xFFFF), stride),
            i32(dimmed(color, weight)),
        )
        return f32(min(row, last_row) >> 8), f32(max(row, last_row) >> 8), record

    return describe


def _index(col: int, row: int, cols: int) -> int:
    return (row >> 8) * cols + (col >> 8)


@cache
def laying(add: Kernel) -> Kernel:
    lay_long = _laying_long(staining(add))

    def lay(record: Any, ink: Array, window: Any, *args: Any) -> None:
        first, last, between, color = record
        if first < 0:
            lay_long(LONG_FORM - first, last, between, ink_of(color), ink, window)
            return
        start, size, amounts = window[0] * window[2], u32(window[1] * window[2]), ink_of(color)
        first, last = first - start, last - start
        # Neighbours often share a pixel, and in this order each has less of a wait for the other's sum.
        for at in (first, last + ((between << 16) >> 16), first + (between >> 16), last):
            if u32(at) < size:
                add(ink, u32(at), amounts)

    return lay


def _laying_long(stain: Kernel) -> Kernel:
    def lay_long(col: int, row: int, stride: int, amounts: int, ink: Array, window: Any) -> None:
        right, down, fours = stride >> 22, (stride << 10) >> 22, stride & 4095
        if fours >= 16:
            first, last = near_window(f32(row + 2 * down) / 256, f32(down) / 64, fours, window)
            first = max(first - 1, 0)
            col, row = col + 4 * first * right, row + 4 * first * down
            fours = min(last + 1, fours) - first
        for _ in range(fours):
            stain(ink, col >> 8, row >> 8, window, amounts)
            stain(ink, (col + right) >> 8, (row + down) >> 8, window, amounts)
            stain(ink, (col + 2 * right) >> 8, (row + 2 * down) >> 8, window, amounts)
            stain(ink, (col + 3 * right) >> 8, (row + 3 * down) >> 8, window, amounts)
            col, row = col + 4 * right, row + 4 * down

    return lay_long
