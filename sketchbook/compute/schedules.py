"""The CPU's loops. Each wraps a per-cell or per-item function, and threads share it by tickets.

A thread takes the next piece whenever it is free, so one that the system has set aside holds up
only the piece in its hands. No result depends on which thread took which piece.
"""

from typing import Any

from sketchbook.compute.device import Kernel, in_lanes, wants_lanes, whole, wrapping
from sketchbook.compute.lanes import WIDTH, consecutive, straddling
from sketchbook.compute.intrinsics import copy_record, flush_denormals, restore_denormals, needed_soon, next_ticket, on_stack
from sketchbook.compute.lattice import LEFT, MIRROR, TOP, WRAP, ZERO
from sketchbook.compute.maths import Array, clamp, f32, floor, i32, put, u64, where

CHUNK = 8192
LAST_LANE, WIDTH_BITS = WIDTH - 1, WIDTH.bit_length() - 1
SLOTS = 256 // WIDTH


def _along(cell: Kernel) -> Kernel:
    """Calls `cell(y, x, *args)` for a span of `x`."""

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
    along = _along(cell)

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
    along = _along(_as_cell(item))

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
    before, example = (_step_by_step(*earlier), whole(*earlier)) if follows else (cell, cell)

    @in_lanes
    def keep(y: int, x: Any, first: int, kept: Any, given: Any, args: Any) -> None:
        slot = u64(x.first - first) >> WIDTH_BITS
        kept[slot] = cell(y, x, given[slot], *args) if follows else cell(y, x, *args)

    along = _along(keep)

    def span(y: int, first: int, last: int, kept: Any, args: Any) -> None:
        if follows:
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
                for run in range(left, right, SLOTS * WIDTH):
                    span(y, run, min(run + SLOTS * WIDTH, right), unused, args)

    return rows


def sorting(describe: Kernel) -> Kernel:
    """Makes each item's record, and sorts each chunk of them by the band of rows that they touch.

    Bucket 2b holds those inside band b, and 2b+1 those that run on into the next, so all that a
    band needs lies together. The last two buckets hold longer items, and those off the grid.
    """

    def note(_: int, k: int, first: int, own: Array, keys: Array, bands: Any, args: Any) -> None:
        long, per_row, rows = bands
        top, bottom, record = describe(k + first, *args)
        upper = i32((floor(clamp(top, 0.0, rows - 0.5)) + 0.5) * per_row)
        lower = i32((floor(clamp(bottom, 0.0, rows - 0.5)) + 0.5) * per_row)
        bucket = where(lower - upper < 2, upper + lower, long)
        keys[k] = where((bottom >= 0.0) & (top < rows), bucket, long + 1)
        put(own, 4 * k, record)

    along = _along(in_lanes(note) if wants_lanes(describe) else note)

    def sort(
        tickets: Array, records: Array, starts: Array, buffers: Array, key_buffers: Array,
        count: int, rows: int, band: int,
        *args: Any,
    ) -> None:  # fmt: skip
        bands = i32(starts.shape[1] - 4), 1.0 / f32(band), f32(rows)
        slot = next_ticket(tickets[1:])
        own, keys = buffers[slot], key_buffers[slot]
        while True:
            chunk = next_ticket(tickets)
            if chunk * CHUNK >= count:
                return
            first, ends = chunk * CHUNK, starts[chunk]
            size = min(CHUNK, count - first)
            along(0, 0, size, (first, own, keys, bands, args))
            for k in range(size):
                bucket = keys[k] + 1
                keys[CHUNK + k] = ends[bucket]
                ends[bucket] += 1
            for b in range(1, len(ends)):
                ends[b] += ends[b - 1]
            for k in range(size):
                to = 4 * (first + ends[keys[k]] + keys[CHUNK + k])
                copy_record(records, to, own, 4 * k)

    return sort


def over_bands(item: Kernel, finish: Kernel) -> Kernel:
    """A band's totals are summed and then used at once, so they never leave the thread's cache."""

    def use(y: int, x: int, totals: Array, row_start: int, args: Any) -> None:
        finish(y, x, totals[x + row_start], *args)

    along = _along(in_lanes(use) if wants_lanes(finish) else use)

    def bands(
        tickets: Array, records: Array, starts: Array, buffers: Array, box: tuple[int, ...], cols: int,
        args: Any, *finishing: Any,
    ) -> None:  # fmt: skip
        totals, long = buffers[next_ticket(tickets[1:])], starts.shape[1] - 4
        band = len(totals) // cols
        while True:
            b = box[0] // band + next_ticket(tickets)
            top, bottom = b * band, min((b + 1) * band, box[1])
            if top >= bottom:
                return
            for k in range(len(totals)):
                totals[k] = 0
            window = i32(top), i32(bottom - top), i32(cols)
            for chunk in range(len(starts)):
                following = min(chunk + 1, len(starts) - 1)
                for k in range(0, 256, 16):
                    needed_soon(records, 4 * (following * CHUNK + starts[following, max(2 * b - 1, 0)]) + k)
                for first, last in ((max(2 * b - 1, 0), 2 * b + 2), (long, long + 1)):
                    for k in range(
                        chunk * CHUNK + starts[chunk, first], chunk * CHUNK + starts[chunk, last]
                    ):
                        record = (
                            records[4 * k],
                            records[4 * k + 1],
                            records[4 * k + 2],
                            records[4 * k + 3],
                        )
                        item(record, totals, window, *args)
            for y in range(max(top, box[0]), bottom):
                along(y, box[2], box[3], (totals, (y - top) * cols, finishing))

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
                            needed_soon(even, (TOP + lead + 2) * pitch + x)
                            needed_soon(odd, (TOP + lead + 1) * pitch + x)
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
