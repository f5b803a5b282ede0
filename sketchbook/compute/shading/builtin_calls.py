"""The functions that the tracer knows by itself, as they cannot be written as shader code."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from functools import partial, reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from sketchbook.compute import access, maths, neighbours, vectors
from sketchbook.compute.shading import arrays, functions, groups, nearby
from sketchbook.compute.shading.ir import BOOL, F32, F64, FLOATS, I32, INT, LONG, U32, Value
from sketchbook.compute.shading.numbers import Literal, Refusal, is_number, known, type_of, varies
from sketchbook.compute.shading.slots import ArrayView, PictureValue
from sketchbook.compute.shading.statements import Counted
from sketchbook.compute.vectors import Vec

if TYPE_CHECKING:
    from sketchbook.compute.shading.tracer import Tracer

NO_RANDOM = "a shader takes its randomness from sb.random(index, salt)"
_FROM_THE_C_LIBRARY = {
    "erf": (math.erf,), "erfc": (math.erfc,), "tgamma": (math.gamma,), "lgamma": (math.lgamma,),
    "log1p": (math.log1p, np.log1p), "expm1": (math.expm1, np.expm1),
    "sinh": (math.sinh, np.sinh), "cosh": (math.cosh, np.cosh), "asinh": (math.asinh, np.arcsinh),
    "acosh": (math.acosh, np.arccosh), "atanh": (math.atanh, np.arctanh),
}  # fmt: skip
"""These are called for one pixel at a time, so they are slow."""


def handler_for(function: Any) -> Callable[..., Any] | None:
    return (
        _HANDLERS.get(function) if callable(function) and isinstance(function, Hashable) else None
    )


def refusal_for(function: Any) -> str:
    if not callable(function):
        return "this is not a function"
    module = (
        getattr(function, "__module__", None) or type(getattr(function, "__self__", 0)).__module__
    )
    name = getattr(function, "__name__", type(function).__name__)
    if function is print:
        return "a shader cannot print; show the value as a colour"
    if "random" in module:
        return NO_RANDOM
    if name in ("array", "asarray", "zeros", "ones", "empty", "full", "arange", "linspace", "str"):
        return "a shader cannot make an array or text; use numbers, tuples and vectors"
    return f"a shader cannot use {module}.{name}".replace("builtins.", "")


def call_helper(tracer: Tracer, helper: Any, args: tuple[Any, ...], named: dict[str, Any]) -> Any:
    """One of those that `maths.anywhere` made."""
    if helper.takes_a_place:
        args = tuple(part for arg in args for part in (arg if isinstance(arg, Vec) else [arg]))
        return tracer.inline(helper.py_func, args, named)
    if helper is maths.mix:  # of two plain tuples as well
        args = tuple(
            _vector(tracer, a) if type(a) is tuple and 2 <= len(a) <= 4 else a for a in args
        )

    def work(*parts: Any) -> Any:
        keywords = dict(zip(named, parts[len(args) :], strict=True))
        return tracer.inline(helper.py_func, parts[: len(args)], keywords)

    return tracer.partwise(work, *args, *named.values())


def power(tracer: Tracer, x: Any, y: Any) -> Any:
    numbers = tracer.numbers
    if not (is_number(x) and is_number(y)):
        raise Refusal("arithmetic needs single numbers or vectors, not arrays, tuples or text")
    base, exponent = known(x), known(y)
    are_known = base is not None and exponent is not None
    if are_known and base > 0 and abs(exponent * math.log(base)) < 700:
        return Literal(base**exponent) if Literal in (type(x), type(y)) else base**exponent
    if exponent == 0.5:
        return numbers.of_float("sqrt", x)
    if exponent in (1, 2, 3, 4, 5, -1, -2):  # Other exponents can be edited without a compile.
        x = x if type(exponent) is int else numbers.binary("mul", x, 1.0)
        product = reduce(partial(numbers.binary, "mul"), [x] * int(abs(exponent)))
        return product if exponent > 0 else numbers.binary("div", 1.0, product)
    if type_of(x) not in FLOATS and type(exponent) is int and exponent >= 0:
        return tracer.call(functions.whole_power, x, y)
    if not (varies(x) or varies(y)):
        return numbers.of_float("library", x, y, detail="pow")
    return tracer.call(functions.power, numbers.value(x, F32), numbers.value(y, F32))


def _log2(tracer: Tracer, x: Any) -> Any:
    if varies(x):
        return tracer.call(functions.log2, tracer.numbers.value(x, F32))
    return tracer.numbers.of_float("library", x, detail="log2")


def _vector(tracer: Tracer, parts: Any) -> Any:
    parts = tracer.parts(parts, 2)
    if len(parts) not in vectors.SIZES:
        raise Refusal(f"a vector has 2, 3 or 4 parts, not {len(parts)}")
    return _made(vectors.SIZES[len(parts)], tracer, parts)


def _made(cls: type[Vec], tracer: Tracer, *parts: Any) -> Any:
    whole = cls.size if len(parts) == 1 else 2
    flat = [n for part in parts for n in ([part] if is_number(part) else tracer.parts(part, whole))]
    if len(flat) not in (1, cls.size) or not all(map(is_number, flat)):
        raise Refusal(f"a {cls.__name__} takes 1 or {cls.size} numbers, not {len(flat)}")
    floats = [n if type_of(n) in FLOATS else _converted(F32, tracer, n) for n in flat]
    return tuple.__new__(cls, floats * (cls.size // len(flat)))


def _converted(type: str, tracer: Tracer, x: Any) -> Any:
    if type == INT and type_of(x) in (I32, U32, LONG):
        return x
    if type in (INT, F32) and known(x) is not None and math.isfinite(known(x)):
        plain = int(known(x)) if type == INT else float(known(x))
        return Literal(plain) if isinstance(x, Literal) else plain
    return tracer.numbers.checked(x, type)


def _extreme(name: str, tracer: Tracer, first: Any, *others: Any) -> Any:
    return reduce(partial(tracer.binary, name), (first, *others) if others else tracer.parts(first))


def _range(tracer: Tracer, first: Any, stop: Any = None, step: Any = 1) -> Counted:
    binary, (start, stop) = tracer.numbers.binary, (0, first) if stop is None else (first, stop)
    if not all(is_number(n) and type_of(n) not in FLOATS for n in (start, stop, step)):
        raise Refusal("range takes whole numbers; use int(...)")
    if type(start) is type(step) is int and (start, step) == (0, 1):
        return Counted(stop, lambda turn: turn)
    length = tracer.numbers.negated(binary("floordiv", binary("sub", start, stop), step))

    def item(turn: Any) -> Any:
        if known(turn) is not None or LONG in map(type_of, (start, stop, step)):
            return binary("add", start, binary("mul", turn, step))
        begin, end, by = (tracer.numbers.value(n, INT) for n in (start, stop, step))
        b, reach = tracer.numbers.b, max(begin.reach, end.reach)
        return b.op("add", INT, begin, b.op("mul", INT, turn, by), reach=reach)

    return Counted(length, item)


def _zip(tracer: Tracer, first: Any, *others: Any, strict: bool = False) -> Counted:
    each = [tracer.counted(thing) for thing in (first, *others)]
    length = reduce(partial(tracer.binary, "min"), (part.length for part in each))
    return Counted(length, lambda turn: tuple(part.item(turn) for part in each))


def _enumerate(tracer: Tracer, thing: Any, start: Any = 0) -> Counted:
    length, item = tracer.counted(thing)
    return Counted(length, lambda turn: (tracer.binary("add", turn, start), item(turn)))


def _reversed(tracer: Tracer, thing: Any) -> Counted:
    length, item = tracer.counted(thing)
    last = tracer.binary("sub", length, 1)
    return Counted(length, lambda turn: item(tracer.binary("sub", last, turn)))


def _checked_result(tracer: Tracer, result: Any, least: int, most: int) -> Any:
    if result is None:
        raise Refusal("the function can end without a return")
    if isinstance(result, ArrayView) and arrays.known_length(result):
        result = tracer.parts(result)
    parts = result if isinstance(result, tuple) else (result,)
    if not all(map(is_number, parts)):
        raise Refusal("the function must return plain numbers or one vector, as in `return a, b`")
    if not least <= len(parts) <= most or (parts is result and len(parts) == 1):
        wanted = least if least == most else f"{least} or {most}"
        raise Refusal(f"the function must return {wanted} number(s), not {len(parts)}")
    return result


def _sample(tracer: Tracer, grid: Any, x: Any, y: Any = None) -> Any:
    place = tracer.parts(x, 2) if y is None else (x, y)
    if len(place) != 2 or not all(map(is_number, place)):
        raise Refusal("sb.sample takes a place as x and y, or as one vec2")
    if isinstance(grid, PictureValue):
        return tracer.call(functions.color_at, grid.function, grid.args, *place)
    if not isinstance(grid, ArrayView) or len(arrays.shape_of(tracer, grid)) != 2:
        raise Refusal(
            "sb.sample takes a grid with two axes, or a picture, such as sb.Picture(array)"
        )
    return tracer.call(vars(maths.sample)["py_func"], grid, *place)


def _centre_of(tracer: Tracer, cell: Value, pixel: Any) -> Value:
    place = tracer.inline(maths.centre_of, (cell, pixel), {})
    place.centre_of = cell
    return place


def _each_part(work: Callable[..., Any]) -> Callable[..., Any]:
    return lambda tracer, *args: tracer.partwise(partial(work, tracer), *args)


def _one_each(work: Callable[[Tracer, Any], Any]) -> Callable[..., Any]:
    return lambda tracer, x: tracer.partwise(partial(work, tracer), x)


def _of_float(name: str, detail: str | None = None) -> Callable[..., Any]:
    return _one_each(lambda tracer, x: tracer.numbers.of_float(name, x, detail=detail))


def _operator(name: str) -> Callable[..., Any]:
    return lambda tracer, a, b: tracer.binary(name, a, b)


def _calling(function: Any) -> Callable[..., Any]:
    return lambda tracer, *args: tracer.call(function, *args)


def _reinterpreted(before: str, after: str) -> Callable[..., Any]:
    return lambda tracer, x: tracer.numbers.b.op("bits", after, tracer.numbers.checked(x, before))


_TABLE: list[tuple[tuple[Any, ...], Callable[..., Any]]] = [
    *(((function,), _each_part(_calling(own))) for function, own in functions.PARTWISE.items()),
    *(((function,), _calling(own)) for function, own in functions.WHOLE.items()),
    *((each, _of_float("library", name)) for name, each in _FROM_THE_C_LIBRARY.items()),
    *(((cls,), partial(_made, cls)) for cls in vectors.SIZES.values()),
    ((vectors.vec,), _vector),
    ((math.sqrt, np.sqrt), _of_float("sqrt")),
    ((np.trunc, np.fix), _of_float("trunc")),
    ((np.rint, np.round), _one_each(lambda tracer, x: tracer.numbers.rounded("rint", x))),
    ((np.floor,), _one_each(lambda tracer, x: tracer.numbers.rounded("floor", x))),
    ((abs, np.abs, np.fabs, math.fabs), _one_each(lambda tracer, x: tracer.numbers.absolute(x))),
    ((math.log2, np.log2), _one_each(_log2)),
    ((pow, math.pow, np.power), _operator("pow")),
    ((np.mod,), _operator("mod")),
    ((min, np.minimum, np.fmin, np.min), partial(_extreme, "min")),
    ((max, np.maximum, np.fmax, np.max), partial(_extreme, "max")),
    ((float, np.float32), _one_each(partial(_converted, F32))),
    ((int, math.trunc, np.int64), _one_each(partial(_converted, INT))),
    ((np.float64,), partial(_converted, F64)),
    ((np.int32,), partial(_converted, I32)),
    ((np.uint32,), partial(_converted, U32)),
    ((np.uint64,), partial(_converted, LONG)),
    ((bool,), partial(_converted, BOOL)),
    ((functions.float_bits,), _reinterpreted(F32, I32)),
    ((functions.from_bits,), _reinterpreted(I32, F32)),
    (
        (maths.where, np.where),
        lambda tracer, test, a, b: tracer.choose(tracer.numbers.truth(test), a, b),
    ),
    ((len,), lambda tracer, thing: tracer.counted(thing).length),
    ((tuple,), lambda tracer, thing: tuple(tracer.parts(thing))),
    (
        (isinstance,),
        lambda tracer, thing, cls: isinstance(thing, PictureValue if cls is maths.Bound else cls),
    ),
    ((np.isscalar,), lambda tracer, thing: is_number(thing)),
    ((range,), _range),
    ((zip,), _zip),
    ((enumerate,), _enumerate),
    ((reversed,), _reversed),
    ((maths.counted,), _checked_result),
    ((maths.sample,), _sample),
    ((neighbours.near,), nearby.search),
    ((neighbours.index_in,), nearby.as_index),
    ((groups.least_in_group,), partial(groups.across_lanes, "least")),
    ((groups.first_in_group,), partial(groups.across_lanes, "first")),
    ((groups.is_alike_in_group,), partial(groups.across_lanes, "alike")),
    ((maths.mirrored,), groups.traced_mirrored),
    ((maths.centre_of,), _centre_of),
    ((maths.cell_under,), lambda tracer, place: getattr(place, "centre_of", None)),
    ((maths.cell_beside,), lambda tracer, place: getattr(place, "beside", None)),
    ((access.pair,), partial(arrays.read_run, 2)),
    ((access.two_after,), partial(arrays.read_run, 2)),
    ((access.four_after,), partial(arrays.read_run, 4)),
    (
        (access.put,),
        lambda tracer, row, i, parts: arrays.store(tracer.numbers, row, row.indices[0], parts),
    ),
    (
        (access.put_row,),
        lambda tracer, rows, i, parts: arrays.store(tracer.numbers, rows, None, parts),
    ),
]
_HANDLERS = {function: handler for each, handler in _TABLE for function in each}
