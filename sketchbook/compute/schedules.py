"""The CPU's loops. Each wraps a per-cell or per-item function, and threads share it by tickets.

A thread takes the next piece whenever it is free, so one that the system has set aside holds up
only the piece in its hands. No result depends on which thread took which piece.
"""

from collections.abc import Callable
from typing import Any

from sketchbook.compute.intrinsics import needed_now, needed_soon, next_ticket, on_stack
from sketchbook.compute.lattice import LEFT, MIRROR, TOP, WRAP, ZERO
from sketchbook.compute.maths import Array, clamp, f32, floor, i32, pair, u32
from sketchbook.compute.texture import blend, locate

Kernel = Callable[..., Any]
CHUNK = 8192
RUN = 128
WORDS = 8 * RUN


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


def sampling(aim: Kernel, finish: Kernel, twice: bool) -> Kernel:
    """Three short loops over each run of pixels: aim, fetch and finish.

    In one long loop, every fetch that missed the cache would hold up all the rest.
    """

    def fetch(
        texels: Array, start: int, places: Array, first: int, size: int, picture: Array, width: int
    ) -> None:
        for k in range(0, size, 8):
            # What the next run will want, and a row a little further down.
            needed_now(picture, places[first + k] + RUN)
            needed_now(picture, places[first + k] + RUN + width)
            needed_soon(picture, places[first + k] + 4 * width)
            for j in range(8):  # Plain loads overlap, and a vector's gathers do not.
                index, to = places[first + k + j], start + 2 * (k + j)
                texels[to], texels[to + 1] = pair(picture, index)
                texels[to + 2 * RUN], texels[to + 2 * RUN + 1] = pair(picture, index + width)

    def blended(texels: Array, at: int, shares: int) -> Any:
        return blend(
            texels[at], texels[at + 1], texels[at + 2 * RUN], texels[at + 2 * RUN + 1], shares
        )

    def sample(
        tickets: Array, box: tuple[int, ...], band: int, picture: Array, size: Any, args: Any,
        *finishing: Any,
    ) -> None:  # fmt: skip
        top, bottom, left, right = box
        places, carried = on_stack(WORDS, i32(0)), on_stack(WORDS, 0.0)
        texels = on_stack(WORDS, u32(0))
        while True:
            start = top + next_ticket(tickets) * band
            if start >= bottom:
                return
            for y in range(start, min(start + band, bottom)):
                for run in range(left, right, RUN):
                    count = min(RUN, right - run)
                    for x in range(run, run + count):
                        k = x - run
                        one, other, (carried[k], carried[RUN + k]) = aim(y, x, *args)
                        places[k], places[RUN + k] = locate(size, one[0], one[1])
                        if twice:
                            places[2 * RUN + k], places[3 * RUN + k] = locate(
                                size, other[0], other[1]
                            )
                    fetch(texels, 0, places, 0, count, picture, size[0])
                    if twice:
                        fetch(texels, 4 * RUN, places, 2 * RUN, count, picture, size[0])
                    for x in range(run, run + count):
                        k = x - run
                        pixel = second = blended(texels, 2 * k, places[RUN + k])
                        if twice:
                            second = blended(texels, 4 * RUN + 2 * k, places[3 * RUN + k])
                        finish(y, x, (pixel, second, carried[k], carried[RUN + k]), *finishing)

    return sample


def sorting(describe: Kernel) -> Kernel:
    """Makes each item's record, and sorts each chunk of them by the band of rows that they touch.

    Bucket 2b holds those inside band b, and 2b+1 those that run on into the next, so all that a
    band needs lies together. The last two buckets hold longer items, and those off the grid.
    """

    def sort(
        tickets: Array, records: Array, starts: Array, buffers: Array, key_buffers: Array,
        count: int, rows: int, band: int,
        *args: Any,
    ) -> None:  # fmt: skip
        long, per_row, limit = i32(starts.shape[1] - 4), 1.0 / f32(band), f32(rows) - 0.5
        slot = next_ticket(tickets[1:])
        own, keys = buffers[slot], key_buffers[slot]
        while True:
            chunk = next_ticket(tickets)
            if chunk * CHUNK >= count:
                return
            first, ends = chunk * CHUNK, starts[chunk]
            size = min(CHUNK, count - first)
            for k in range(size):
                top, bottom, record = describe(first + k, *args)
                upper = i32((floor(clamp(top, 0.0, limit)) + 0.5) * per_row)
                lower = i32((floor(clamp(bottom, 0.0, limit)) + 0.5) * per_row)
                bucket = upper + lower if lower - upper < 2 else long
                keys[k] = bucket if (bottom >= 0.0) & (top < f32(rows)) else long + 1
                own[4 * k], own[4 * k + 1], own[4 * k + 2], own[4 * k + 3] = record
            for k in range(size):
                bucket = keys[k] + 1
                keys[CHUNK + k] = ends[bucket]
                ends[bucket] += 1
            for b in range(1, len(ends)):
                ends[b] += ends[b - 1]
            for k in range(size):
                to = 4 * (first + ends[keys[k]] + keys[CHUNK + k])
                records[to], records[to + 1] = pair(own, 4 * k)
                records[to + 2], records[to + 3] = pair(own, 4 * k + 2)

    return sort


def over_bands(item: Kernel, finish: Kernel) -> Kernel:
    """A band's totals are summed and then used at once, so they never leave the thread's cache."""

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
                for x in range(box[2], box[3]):
                    finish(y, x, totals[(y - top) * cols + x], *finishing)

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
        while True:
            part = next_ticket(tickets)
            if part >= parts:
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
        # Handing `west` on saves a load that would straddle two cache lines.
        west = now[y, LEFT + first - 1]
        for x in range(LEFT + first, LEFT + last):
            here, north, south, east = now[y, x], now[up, x], now[down, x], now[y, x + 1]
            old[y, x] = cell(y, x, here, old[y, x], north, south, west, east, *args)
            west = here

    return span
