"""Traces `sb.near`.

All the pixels of a group sweep the sorted particles together, from first to last, and skip the
stretches that none of them can reach. So each particle is read once for the group, and what a pixel
sees, and in which order, does not depend on the others.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from sketchbook.compute.maths import i32, where
from sketchbook.compute.neighbours import (
    COLUMNS_A_RADIUS,
    Neighbours,
    cell_of,
    index_in,
)
from sketchbook.compute.shading.arrays import LONGEST_AXIS
from sketchbook.compute.shading.groups import least_in_group
from sketchbook.compute.shading.ir import F32, I32, INT, Value
from sketchbook.compute.shading.numbers import Refusal, is_number
from sketchbook.compute.shading.slots import ArrayView, Slot
from sketchbook.compute.shading.statements import Search

if TYPE_CHECKING:
    from sketchbook.compute.shading.tracer import Tracer

NONE_LEFT = LONGEST_AXIS


def search(tracer: Tracer, found: Any, x: Any, y: Any = None) -> Search:
    is_sorted = isinstance(found, tuple) and len(found) == len(Neighbours._fields)
    if not is_sorted or not all(isinstance(part, ArrayView) for part in found[:3]):
        raise Refusal("sb.near takes what sb.neighbours(particles, radius) gave, and then a place")
    place = tracer.parts(x, 2) if y is None else (x, y)
    if len(place) != 2 or not all(map(is_number, place)):
        raise Refusal("sb.near takes a place as x and y, or as one vec2")
    places, order, starts, frame, radius = found
    x, y = (tracer.numbers.value(part, F32) for part in place)

    def start() -> Any:
        spans, sweep = tracer.call(_spans, starts, frame, x, y, tracer.mask), Slot(tracer.numbers)
        sweep.keep((tracer.numbers.b.constant(0, I32),) * 2)

        def advance() -> Any:
            mask, tracer.mask = tracer.mask, True  # The sweep is the same for every pixel.
            slot, end = tracer.call(_next_slot, spans, *sweep.read())
            sweep.keep((tracer.binary("add", slot, 1), end))
            is_near = tracer.call(_is_near, places, slot, x, y, radius)
            index, tracer.mask = tracer.call(index_in, order, slot), mask
            return tracer.binary("lt", slot, NONE_LEFT), is_near, index

        return advance

    return Search(start)


def as_index(tracer: Tracer, order: ArrayView, slot: Any) -> Value:
    return tracer.numbers.b.op("cast", INT, tracer.index(order, (slot,)), reach=LONGEST_AXIS)


def _spans(starts: Any, frame: Any, x: float, y: float, wanted: bool) -> tuple[Any, ...]:
    """The slots that a place can reach in its own row of cells, and in those above and below."""
    rows, cols = starts.shape[0], starts.shape[1] - 1
    row, col = cell_of(x, y, frame, rows, cols)
    first, last = col - COLUMNS_A_RADIUS, col + (COLUMNS_A_RADIUS + 1)
    return (
        _span(starts, row + 1, first, last, wanted),
        _span(starts, row, first, last, wanted),
        _span(starts, row - 1, first, last, wanted),
    )


def _span(starts: Any, row: int, first: int, last: int, wanted: bool) -> tuple[int, int]:
    """An empty one ends at 0, so that the sweep has always passed it."""
    start, end = starts[row, first], starts[row, last]
    return start, where(wanted and start < end, end, i32(0))


def _next_slot(spans: Any, slot: int, end: int) -> tuple[int, int]:
    """And the end of the stretch that it lies in. The spans run from the last to the first."""
    if slot >= end:
        first, last = i32(NONE_LEFT), i32(NONE_LEFT)
        for start, stop in spans:
            first, last = where(stop > slot, start, first), where(stop > slot, stop, last)
        slot = max(slot, least_in_group(first))
        end = -least_in_group(where(first <= slot, -last, i32(0)))
    return slot, end


def _is_near(places: Any, slot: int, x: float, y: float, radius: float) -> bool:
    across, down = places[slot, 0] - x, places[slot, 1] - y
    return across * across + down * down <= radius * radius
