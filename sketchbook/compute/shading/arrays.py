"""Traces reads and writes of arrays. A read is clamped to the array; a write is to the own cell."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from sketchbook.compute.shading.ir import (
    BOOL,
    F32,
    F64,
    I32,
    INT,
    LONG,
    U32,
    ArrayArgument,
    Store,
    Value,
)
from sketchbook.compute.shading.numbers import Literal, Numbers, Refusal, known
from sketchbook.compute.shading.slots import ArrayView

if TYPE_CHECKING:
    from sketchbook.compute.shading.tracer import Tracer

LONGEST_AXIS = 1 << 28
TYPES = {
    "f4": F32, "f8": F64, "i4": I32, "u4": U32, "i8": LONG, "u8": LONG, "b1": BOOL,
    "i1": INT, "u1": INT, "i2": INT, "u2": INT,
}  # fmt: skip


def known_length(view: ArrayView) -> int:
    """Of a short row, or else 0."""
    return view.options[0].cols if len(view.indices) == 1 and len(view.options) == 1 else 0


def shape_of(tracer: Tracer, view: ArrayView) -> tuple[Any, ...]:
    def shape(array: ArrayArgument) -> tuple[Any, ...]:
        whole = (array.shape[0], array.cols) if array.cols else array.shape
        return whole[len(view.indices) :]

    return _of_the_right_one(tracer, view, shape)


def read(tracer: Tracer, view: ArrayView, indices: tuple[Any, ...]) -> Any:
    indices, axes = view.indices + indices, len(view.options[0].shape)
    if len(indices) > axes:
        raise Refusal(f"{len(indices)} indices for an array with {axes} axes")
    if len(indices) < axes:
        return ArrayView(view.options, view.which, indices)
    numbers = tracer.numbers
    # A written column is part of the code, so that a short row can be read with plain loads.
    places = [numbers.value(known(i) if isinstance(i, Literal) else i, INT) for i in indices]

    def load(array: ArrayArgument) -> Value:
        if len(array.shape) != axes:
            raise Refusal("arrays that take each other's place must have as many axes")
        return numbers.b.op("load", TYPES[array.dtype], *places, detail=array, reach=1 << 16)

    return _of_the_right_one(tracer, view, load)


def read_run(
    count: int, tracer: Tracer, view: ArrayView, index: Any, further: Any = 0
) -> tuple[Value, ...]:
    """Neighbours of 32 bits each, from `index + further` on. All pixels share `further`.

    In a flat array, the caller keeps them inside it.
    """
    numbers, (array,) = tracer.numbers, view.options
    b, place, further = numbers.b, numbers.value(index, INT), numbers.value(further, INT)
    is_own = (
        count == 2 and place.op == "mul" and place.args[0].detail == "2" and place.args[1].op == "x"
    )
    if view.indices:  # The last group of a row may reach past its end.
        place = b.op("min", INT, place, b.op("sub", INT, array.shape[1], b.constant(count, INT)))
        further = b.op("mul", INT, numbers.value(view.indices[0], INT), array.shape[1])
    run = b.op(f"run of {count}", TYPES[array.dtype], place, further, detail=array)
    if is_own and view.indices:
        run.shift = b.constant(0, INT)
    return tuple(b.op("part", run.type, run, detail=k) for k in range(count))


def store(numbers: Numbers, view: ArrayView, row: Any, values: tuple[Any, ...]) -> None:
    (array,) = view.options
    parts = tuple(numbers.checked(value, TYPES[array.dtype]) for value in values)
    numbers.b.add(Store(array, None if row is None else numbers.value(row, INT), parts))


def _of_the_right_one(tracer: Tracer, view: ArrayView, work: Any) -> Any:
    found = work(view.options[0])
    for array in view.options[1:]:
        found = tracer.choose(
            tracer.numbers.binary("eq", view.which, array.place), work(array), found
        )
    return found
