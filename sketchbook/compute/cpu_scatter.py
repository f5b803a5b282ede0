"""The CPU's two loops for a `Scatter`: sort the items by band of rows, then sum each band."""

from typing import Any

from sketchbook.compute.access import prefetch, put
from sketchbook.compute.cpu_loops import CHUNK, along_row
from sketchbook.compute.device import Kernel, in_lanes, wants_lanes
from sketchbook.compute.intrinsics import copy_record, next_ticket
from sketchbook.compute.maths import Array, clamp, f32, floor, i32, where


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

    along = along_row(in_lanes(note) if wants_lanes(describe) else note)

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

    along = along_row(in_lanes(use) if wants_lanes(finish) else use)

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
                # The next chunk's records for this band lie far off, so they are asked for early.
                following = min(chunk + 1, len(starts) - 1)
                ahead = 4 * (following * CHUNK + starts[following, max(2 * b - 1, 0)])
                for k in range(0, 256, 16):
                    prefetch(records, ahead + k)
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
