"""Traces what is quicker for a group of pixels as a whole than for each. On a GPU, a group is one pixel."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from sketchbook.compute import maths
from sketchbook.compute.shading.ir import BOOL, INT, Value
from sketchbook.compute.shading.numbers import varies

if TYPE_CHECKING:
    from sketchbook.compute.shading.tracer import Tracer


def least_in_group(number: int) -> int:
    return number


def first_in_group(number: int) -> int:
    return number


def is_alike_in_group(number: int) -> bool:
    return False


def across_lanes(op: str, tracer: Tracer, number: Value) -> Any:
    if not number.varying:
        return op == "alike" or number
    tracer.numbers.b.add(result := Value(op, BOOL if op == "alike" else number.type, (number,)))
    return result


def once_if_alike(function: Any, key: int, others: Any) -> Any:
    """For `device.often_alike`. Only with an `if` and an `else` is the other branch skipped."""
    if is_alike_in_group(key):  # noqa: SIM108
        result = function(first_in_group(key), *others)
    else:
        result = function(key, *others)
    return result


def traced_mirrored(tracer: Tracer, index: Any, count: Any) -> Any:
    """A run of columns that meets no border is still read with one load."""
    b = tracer.numbers.b
    b.lazy = runs = bool(getattr(index, "shift", None) and not index.modulus and not varies(count))
    made = tracer.inline(maths.mirrored, (index, count), {})
    b.lazy = False
    if runs:
        made.shift, made.modulus = index.shift, tracer.numbers.value(count, INT)
    return made
