"""Operators and functions on lanes. Given single numbers, each does what it would otherwise."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, type_callable

from sketchbook.compute import maths, operators
from sketchbook.compute.lanes import (
    NUMBERS,
    WIDTH,
    Consecutive,
    Lanes,
    Varying,
    call_llvm,
    common_type,
    constants,
    varies,
)

_INSTRUCTIONS: dict[Any, tuple[str, str, str]] = {
    operator.add: ("fadd", "add", "add"),
    operator.sub: ("fsub", "sub", "sub"),
    operator.mul: ("fmul", "mul", "mul"),
    operator.truediv: ("fdiv", "", ""),
    operator.and_: ("", "and_", "and_"),
    operator.or_: ("", "or_", "or_"),
    operator.xor: ("", "xor", "xor"),
    operator.lshift: ("", "shl", "shl"),
    operator.rshift: ("", "ashr", "lshr"),
}
"""For floats, and for signed and unsigned whole numbers."""
_COMPARISONS: dict[Any, str] = {
    operator.lt: "<",
    operator.le: "<=",
    operator.gt: ">",
    operator.ge: ">=",
}


def _for_kind(kind: Lanes, on_floats: Any, on_signed: Any, on_unsigned: Any) -> Any:
    if isinstance(kind.dtype, types.Float):
        return on_floats
    return on_signed if getattr(kind.dtype, "signed", False) else on_unsigned


def _compare(builder: Any, kind: Lanes, sign: str, a: Any, b: Any) -> Any:
    compare = _for_kind(kind, builder.fcmp_ordered, builder.icmp_signed, builder.icmp_unsigned)
    return compare(sign, a, b)


def _first_argument(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """numba has converted it to the signature's type already."""
    return args[0]


def _still_consecutive(function: Any, a: Any, b: Any) -> Any:
    """Indices stay so when a shared number is added, or when they are scaled by a constant."""
    own, shared = (a, b) if isinstance(a, Consecutive) else (b, a)
    if not (isinstance(own, Consecutive) and isinstance(shared, types.Integer)):
        return None
    if function is operator.mul and isinstance(shared, types.IntegerLiteral):
        result = Consecutive(own.step * shared.literal_value)
    elif function is operator.add or (function is operator.sub and own is a):
        result = own
    else:
        return None

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        indices, by = args if own is a else args[::-1]
        change = getattr(builder, _INSTRUCTIONS[function][1])
        by = context.cast(builder, by, shared, types.intp)
        return builder.insert_value(indices, change(builder.extract_value(indices, 0), by), 0)

    return result(a, b), generate


def _arithmetic(function: Any) -> Callable[..., Any]:
    on_numbers = operators.arithmetic(function)

    def apply(typing: Any, a: Any, b: Any) -> Any:
        if not varies(a, b):
            return on_numbers(typing, a, b)
        common = common_type(function, a, b)

        def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
            if function in (min, max):
                beats = _compare(builder, common, "<" if function is min else ">", *args[::-1])
                return builder.select(beats, args[1], args[0])
            return getattr(builder, _for_kind(common, *_INSTRUCTIONS[function]))(*args)

        return _still_consecutive(function, a, b) or (common(common, common), generate)

    apply.__name__ = function.__name__
    return apply


def _register_comparison(function: Any, sign: str) -> None:
    @type_callable(function)
    def typed(typing: Any) -> Any:
        return lambda a, b: Lanes(types.boolean) if varies(a, b) else None

    @lower_builtin(function, Varying, Varying)
    @lower_builtin(function, Varying, types.Any)
    @lower_builtin(function, types.Any, Varying)
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        common = common_type(function, *signature.args)
        a, b = (context.cast(builder, args[k], signature.args[k], common) for k in range(2))
        return _compare(builder, common, sign, a, b)


def _register_unary(function: Any, dtype: Any, build: Callable[[Any, Any], Any]) -> None:
    @type_callable(function)
    def typed(typing: Any) -> Any:
        return lambda x: x if isinstance(x, Lanes) and isinstance(x.dtype, dtype) else None

    @lower_builtin(function, Lanes)
    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return build(builder, args[0])


def _llvm_function(name: str) -> Callable[[Any, Any], Any]:
    return lambda builder, x: call_llvm(builder, f"llvm.{name}.{{}}", x.type, x)


for _function, _sign in _COMPARISONS.items():
    _register_comparison(_function, _sign)
_register_unary(abs, types.Float, _llvm_function("fabs"))
_register_unary(math.sqrt, types.Float, _llvm_function("sqrt"))
_register_unary(np.floor, types.Float, _llvm_function("floor"))
_register_unary(operator.neg, types.Float, lambda builder, x: builder.fneg(x))
_register_unary(operator.not_, types.Boolean, lambda builder, x: builder.not_(x))


def _conversion(dtype: Any) -> Any:
    def convert(typing: Any, value: Any) -> Any:
        result = Lanes(dtype) if varies(value) else dtype
        if isinstance(value, Consecutive) and dtype == value.dtype:
            result = value
        return (result(result), _first_argument) if isinstance(value, NUMBERS) else None

    convert.__name__ = dtype.name
    return intrinsic(convert)


@intrinsic(prefer_literal=True)
def _where(typing: Any, test: Any, a: Any, b: Any) -> Any:
    if varies(test, a, b):
        result = common_type(None, a, b)
    else:
        result = typing.unify_pairs(types.unliteral(a), types.unliteral(b))
    return result(test, result, result), lambda context, builder, _, args: builder.select(*args)


@intrinsic
def _in_any_lane(typing: Any, test: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return call_llvm(builder, "llvm.vector.reduce.or.{}", ir.IntType(1), args[0])

    return types.boolean(test), generate if varies(test) else _first_argument


@intrinsic
def _halves_times(typing: Any, halves: Any, factor: Any) -> Any:
    if not varies(halves, factor):
        return operators.arithmetic(operator.mul)(typing, halves, factor)
    kind = Lanes(types.uint32)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        shorts = ir.VectorType(ir.IntType(16), 2 * WIDTH)
        values, factors = (builder.bitcast(arg, shorts) for arg in args)
        low_halves = constants(k & -2 for k in range(2 * WIDTH))
        factors = builder.shuffle_vector(factors, factors, low_halves)
        return builder.bitcast(builder.mul(values, factors), args[0].type)

    return kind(kind, kind), generate


@intrinsic(prefer_literal=True)
def straddling(typing: Any, left: Any, right: Any, start: Any) -> Any:
    """Of two stretches of a row side by side, the one that begins at lane `start` of the left."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        first = start.literal_value
        return builder.shuffle_vector(*args[:2], constants(range(first, first + WIDTH)))

    return left(left, right, start), generate


@intrinsic
def _unsigned(typing: Any, index: Any) -> Any:
    return (index(index), _first_argument) if varies(index) else operators.unsigned(typing, index)


@intrinsic(prefer_literal=True)
def _counted(typing: Any, values: Any, least: Any, most: Any) -> Any:
    """Only our own functions run in lanes, and what they return needs no check."""
    if isinstance(values, types.BaseTuple) and varies(*values):
        return values(values, least, most), _first_argument
    return operators.counted(typing, values, least, most)


OPERATORS = {
    **{
        name: intrinsic(prefer_literal=True)(_arithmetic(function))
        for name, function in operators.OPERATORS.items()
    },
    "unsigned": _unsigned,
    "counted": _counted,
}
STAND_INS = {
    maths.where: _where,
    maths.in_any_lane: _in_any_lane,
    maths.halves_times: _halves_times,
    np.float32: _conversion(types.float32),
    np.int32: _conversion(types.int32),
    np.uint32: _conversion(types.uint32),
}
