"""The CPU's loops. Each wraps a per-cell or per-item function, and threads share it by tickets.

A thread takes the next piece whenever it is free, so one that the system has set aside holds up
only the piece in its hands. No result depends on which thread took which piece.
"""

from typing import Any

from sketchbook.compute.device import Kernel, as_one, in_lanes, wants_lanes, wrapping
from sketchbook.compute.intrinsics import next_ticket, on_stack
from sketchbook.compute.lanes import WIDTH, consecutive
from sketchbook.compute.maths import Array, u64

CHUNK = 8192
WIDTH_BITS = WIDTH.bit_length() - 1
RUN = 256
"""Cells that go through one `Step` before the next. Their results stay in the first cache."""
SLOTS = RUN // WIDTH


def along_row(cell: Kernel) -> Kernel:
    """Calls `cell(y, x, *args)` for a span of `x`, in lanes if it asks for that."""

    def one_by_one(y: int, first: int, last: int, args: Any) -> None:
        for x in range(first, last):
            cell(y, x, *args)

    def together(y: int, first: int, last: int, args: Any) -> None:
        x = first
        while x + WIDTH <= last:
            cell(y, consecutive(x, WIDTH), *args)
            x += WIDTH
        if x < last:
            cell(y, consecutive(x, last - x), *args)

    return together if wants_lanes(cell) else one_by_one


def over_rows(cell: Kernel) -> Kernel:
    along = along_row(cell)

    def rows(tickets: Array, box: tuple[int, ...], band: int, *args: Any) -> None:
        top, bottom, left, right = box
        while True:
            start = top + next_ticket(tickets) * band
            if start >= bottom:
                return
            for y in range(start, min(start + band, bottom)):
                along(y, left, right, args)

    return rows


@wrapping
def _as_cell(item: Kernel) -> Kernel:
    def cell(_: int, i: int, *args: Any) -> None:
        item(i, *args)

    return cell


def over_items(item: Kernel) -> Kernel:
    along = along_row(_as_cell(item))

    def items(tickets: Array, count: int, *args: Any) -> None:
        while True:
            start = next_ticket(tickets) * CHUNK
            if start >= count:
                return
            along(0, start, min(start + CHUNK, count), args)

    return items


def _step_by_step(*cells: Kernel) -> Kernel:
    """Runs each cell function over a span of at most `RUN` cells, and keeps the last one's results."""
    *earlier, cell = cells
    follows = bool(earlier)
    before, example = (_step_by_step(*earlier), as_one(*earlier)) if follows else (cell, cell)

    @in_lanes
    def keep(y: int, x: Any, first: int, kept: Any, given: Any, args: Any) -> None:
        slot = u64(x.first - first) >> WIDTH_BITS
        kept[slot] = cell(y, x, given[slot], *args) if follows else cell(y, x, *args)

    along = along_row(keep)

    def span(y: int, first: int, last: int, kept: Any, args: Any) -> None:
        if follows:  # The example gives only its type, and is never worked out.
            given = on_stack(SLOTS, example(y, consecutive(first, 1), args[0]))
            before(y, first, last, given, args[0])
            along(y, first, last, (first, kept, given, args[1]))
        else:
            along(y, first, last, (first, kept, kept, args[1]))

    return span


def in_steps(*cells: Kernel) -> Kernel:
    span = _step_by_step(*cells)

    def rows(tickets: Array, box: tuple[int, ...], band: int, args: Any) -> None:
        top, bottom, left, right = box
        unused = on_stack(SLOTS, None)
        while True:
            start = top + next_ticket(tickets) * band
            if start >= bottom:
                return
            for y in range(start, min(start + band, bottom)):
                for run in range(left, right, RUN):
                    span(y, run, min(run + RUN, right), unused, args)

    return rows
