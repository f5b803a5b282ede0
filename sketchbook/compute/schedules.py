"""The CPU's loops. Each wraps a per-cell or per-item function, and threads share it by tickets.

A thread takes the next piece whenever it is free, so one that the system has set aside holds up
only the piece in its hands. No result depends on which thread took which piece.
"""

from collections.abc import Callable
from typing import Any

from sketchbook.compute.jit import next_ticket
from sketchbook.compute.lattice import LEFT, MIRROR, TOP, WRAP, ZERO
from sketchbook.compute.maths import Array

Kernel = Callable[..., Any]
CHUNK = 8192
SIFT = 1024


def over_rows(cell: Kernel) -> Kernel:
    def rows(tickets: Array, box: tuple[int, ...], band: int, *args: Any) -> None:
        top, bottom, left, right = box
        while True:
            start = top + next_ticket(tickets) * band
            if start >= bottom:
                return
            for y in range(start, min(start + band, bottom)):
                for x in range(left, right):
                    cell(y, x, *args)

    return rows


def over_items(item: Kernel) -> Kernel:
    def items(tickets: Array, count: int, *args: Any) -> None:
        while True:
            start = next_ticket(tickets) * CHUNK
            if start >= count:
                return
            for i in range(start, min(start + CHUNK, count)):
                item(i, *args)

    return items


def over_bands(reach: Kernel, item: Kernel) -> Kernel:
    """Each band of rows belongs to one thread, which picks out the items that reach into it."""

    def bands(tickets: Array, picked: Array, count: int, rows: int, *args: Any) -> None:
        parts = picked.shape[0]
        while True:
            part = next_ticket(tickets)
            if part >= parts:
                return
            top, bottom = rows * part // parts, rows * (part + 1) // parts
            for start in range(0, count, SIFT):
                size = min(SIFT, count - start)
                # Sifting without a branch: one here would be mispredicted half the time.
                for k in range(size):
                    first, last = reach(start + k, *args)
                    picked[part, SIFT + k] = (first < bottom) & (last >= top)
                found = 0
                for k in range(size):
                    picked[part, found] = k
                    found += picked[part, SIFT + k]
                for k in range(found):
                    item(start + picked[part, k], top, bottom, *args)

    return bands


def in_sweeps(inner: Kernel, outer: Kernel | None) -> Kernel:
    """Several steps of a five-point stencil in one pass over memory.

    Step `s` trails `s` rows behind the first, so its input is still in the cache. Each band leaves
    a wedge at either end undone, as that needs its neighbour's rows; a second call fills the seams.
    """

    plain = _span(inner)
    rimmed = _span(outer or inner)
    has_rim = outer is not None

    def row(r: int, now: Array, old: Array, layout: tuple[int, ...], args: Any) -> None:
        rows, cols, border, rim = layout
        y = TOP + r
        up, down = y - 1, y + 1
        if border != ZERO and r == 0:
            up = y if border == MIRROR else TOP + rows - 1
        if border != ZERO and r == rows - 1:
            down = y if border == MIRROR else TOP
        west, east = now[y, LEFT], now[y, LEFT + cols - 1]
        now[y, LEFT - 1] = east if border == WRAP else (west if border == MIRROR else 0.0)
        now[y, LEFT + cols] = west if border == WRAP else (east if border == MIRROR else 0.0)
        # Running on into the padding saves a scalar loop over the last few cells.
        first, last = 0, (cols + 15) & -16
        if has_rim:
            end = last
            first, last = (rim, (cols - rim) & -16) if rim <= r < rows - rim else (0, 0)
            for side in range(2):
                rimmed(y, up, down, last * side, end if side else first, now, old, args)
        plain(y, up, down, first, last, now, old, args)

    def sweep(
        tickets: Array, parts: int, seams: bool, steps: int, even: Array, odd: Array,
        layout: tuple[int, ...], *args: Any,
    ) -> None:  # fmt: skip
        rows, wraps = layout[0], layout[2] == WRAP
        while True:
            part = next_ticket(tickets)
            if part >= parts:
                return
            top, bottom = rows * part // parts, rows * (part + 1) // parts
            upper, lower = int(wraps or part > 0), int(wraps or part < parts - 1)
            if seams:
                bottom, upper, lower = top, -upper, -upper
            for lead in range(top, bottom + 2 * steps):
                for s in range(steps):
                    r = lead - s
                    if top + upper * s <= r < bottom - lower * s:
                        now, old = (odd, even) if s & 1 else (even, odd)
                        row(r + rows if r < 0 else r, now, old, layout, args)

    return sweep


def _span(cell: Kernel) -> Kernel:
    def span(
        y: int, up: int, down: int, first: int, last: int, now: Array, old: Array, args: Any
    ) -> None:
        for x in range(LEFT + first, LEFT + last):
            north, south, west, east = now[up, x], now[down, x], now[y, x - 1], now[y, x + 1]
            old[y, x] = cell(y, x, now[y, x], old[y, x], north, south, west, east, *args)

    return span
