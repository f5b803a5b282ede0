"""Traces a kernel once for each kind of arguments that it is given."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sketchbook.compute.device import Precise
from sketchbook.compute.maths import Bound
from sketchbook.compute.shading import ir
from sketchbook.compute.shading.arrays import LONGEST_AXIS
from sketchbook.compute.shading.numbers import USUAL, Refusal
from sketchbook.compute.shading.slots import PictureValue
from sketchbook.compute.shading.tracer import Tracer
from sketchbook.compute.translate import ShaderError
from sketchbook.compute.vectors import Vec

CELL, ITEM, PLACE = "cell", "item", "place"
"""What a kernel takes first: a row and a column, an index, or x and y."""
LONGEST_SHORT_ROW = 16
MOST_KEPT = 96
_traced: dict[Any, "Traced"] = {}
_lock = threading.Lock()


@dataclass(eq=False)
class Traced:
    """Its parameters are the flattened arguments, and then the `literals`."""

    builder: ir.Builder
    leading: str
    literals: list[Any]
    results: tuple[ir.Value, ...]
    compiled: dict[str, Any] = field(default_factory=dict)
    """By device."""


def traced(
    kernel: Any, leading: str, args: tuple[Any, ...], device: str
) -> tuple[Traced, list[Any]]:
    """And the values of all its parameters."""
    values: list[Any] = []
    key = kernel, leading, _kind(args, values), device
    with _lock:
        found = _traced.pop(key, None)
    found = found or _trace(*key[:3])
    with _lock:
        _traced[key] = found
        if len(_traced) > MOST_KEPT:  # An edited sketch's functions go in time.
            del _traced[next(iter(_traced))]
    return found, values + found.literals


def _kind(arg: Any, values: list[Any]) -> Any:
    if isinstance(arg, tuple):
        if type(arg) is Bound:
            return Bound, arg.function, _kind(arg.args, values)
        return type(arg) if isinstance(arg, Vec) else tuple, *[_kind(part, values) for part in arg]
    if arg is None:
        return None
    values.append(arg)
    if isinstance(arg, float | np.floating):
        return ir.F64 if type(arg) is Precise else ir.F32
    if isinstance(arg, bool | np.bool_):
        return ir.BOOL
    if isinstance(arg, int | np.integer):
        return ir.INT if -USUAL <= arg <= USUAL else ir.LONG
    values += arg.shape
    is_short = len(arg.shape) == 2 and arg.shape[1] <= LONGEST_SHORT_ROW
    return np.ndarray, arg.dtype.str, len(arg.shape), arg.shape[1] if is_short else 0


def _trace(kernel: Any, leading: str, kinds: Any) -> Traced:
    code = vars(kernel).get("origin", kernel.__code__)
    tracer = Tracer(f"{code.co_filename}:{code.co_firstlineno}")
    numbers = tracer.numbers
    try:
        result = tracer.call(kernel, *_leading(numbers.b, leading), *_stand_in(tracer, kinds))
        results = (
            tuple(numbers.checked(part, ir.F32) for part in result) if leading == PLACE else ()
        )
    except Refusal as refusal:
        raise ShaderError(f"{tracer.place}: {refusal}") from None
    ir.prune(numbers.b, results)
    return Traced(numbers.b, leading, numbers.literals, results)


def _leading(b: ir.Builder, leading: str) -> Iterator[ir.Value]:
    if leading == PLACE:
        yield from (ir.Value(name, ir.F32, varying=True) for name in "xy")
        return
    if leading == CELL:
        yield ir.Value("y", ir.INT, fixed=True, reach=LONGEST_AXIS)
    yield ir.Value("x", ir.INT, varying=True, reach=LONGEST_AXIS, shift=b.constant(0, ir.INT))


def _stand_in(tracer: Tracer, kind: Any) -> Any:
    if not isinstance(kind, tuple):
        return kind and tracer.numbers.b.parameter(kind, USUAL)
    cls, *parts = kind
    if cls is np.ndarray:
        return tracer.array(*parts)
    if cls is Bound:
        return PictureValue(parts[0], _stand_in(tracer, parts[1]))
    return tuple.__new__(cls, [_stand_in(tracer, part) for part in parts])
