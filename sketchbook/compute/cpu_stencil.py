"""The CPU's loop for a five-point stencil."""

from typing import Any

from sketchbook.compute.access import prefetch
from sketchbook.compute.device import Kernel
from sketchbook.compute.intrinsics import flush_denormals, next_ticket, restore_denormals
from sketchbook.compute.lanes import WIDTH, consecutive
from sketchbook.compute.lanes.arithmetic import straddling
from sketchbook.compute.lattice import LEFT, MIRROR, TOP, WRAP, ZERO
from sketchbook.compute.maths import Array

LAST_LANE = WIDTH - 1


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
        tickets: Array, seams: bool, parts: int, extra: int, steps: int, even: Array, odd: Array,
        layout: tuple[int, ...], row_starts: Array, cols: Array, amounts: Array, *args: Any,
    ) -> None:  # fmt: skip
        rows, wraps, pitch = layout[0], layout[2] == WRAP, even.shape[1]
        share = (pitch // steps + 15) & -16
        usual = flush_denormals()
        while True:
            part = next_ticket(tickets)
            if part >= parts:
                restore_denormals(usual)
                return
            top = extra + (rows - extra) * part // parts if part else 0
            bottom = extra + (rows - extra) * (part + 1) // parts
            upper, lower = int(wraps or part > 0), int(wraps or part < parts - 1)
            if seams:
                bottom, upper, lower = top, -upper, -upper
            for lead in range(top, bottom + 2 * steps):
                for s in range(steps):
                    r = lead - s
                    if top + upper * s <= r < bottom - lower * s:
                        # Each step asks for its share of the rows that the next lead will need.
                        for x in range(s * share, (s + 1) * share, 16):
                            prefetch(even, (TOP + lead + 2) * pitch + x)
                            prefetch(odd, (TOP + lead + 1) * pitch + x)
                        now, old = (odd, even) if s & 1 else (even, odd)
                        r = r + rows if r < 0 else r
                        row(r, now, old, layout, args)
                        if len(cols):
                            for k in range(row_starts[r], row_starts[r + 1]):
                                old[TOP + r, cols[k]] += amounts[s, k]

    return sweep


def _span(cell: Kernel) -> Kernel:
    def span(
        y: int, up: int, down: int, first: int, last: int, now: Array, old: Array, args: Any
    ) -> None:
        # A load of neighbours may span two cache lines, and with 16 lanes it always would.
        x = consecutive(LEFT + first, WIDTH)
        behind, here = now[y, x - WIDTH], now[y, x]
        for start in range(LEFT + first, LEFT + last, WIDTH):
            x = consecutive(start, WIDTH)
            ahead = now[y, x + WIDTH]
            west = straddling(behind, here, LAST_LANE)
            east = straddling(here, ahead, 1) if WIDTH == 16 else now[y, x + 1]
            old[y, x] = cell(y, x, here, old[y, x], now[up, x], now[down, x], west, east, *args)
            behind, here = here, ahead

    return span
