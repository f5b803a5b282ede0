"""The arithmetic and indexing that translated kernels use in place of numba's own.

numba widens `float32 * int` to float64 and `int32 + int32` to int64, which halves the speed of a
vector loop. These keep the narrow type, as numpy does.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.errors import TypingError

OPERATORS: dict[str, Any] = {
    "Add": operator.add,
    "Sub": operator.sub,
    "Mult": operator.mul,
    "Div": operator.truediv,
    "Mod": operator.mod,
    "Pow": operator.pow,
    "BitAnd": operator.and_,
    "BitOr": operator.or_,
    "BitXor": operator.xor,
    "LShift": operator.lshift,
    "RShift": operator.rshift,
    "min": min,
    "max": max,
}
NUMBERS = (types.Integer, types.Float, types.Boolean)


def compiled(intrinsic: Callable[..., Any]) -> dict[str, Any]:
    """The operators, for a compiler with this `intrinsic` decorator."""
    literal = intrinsic(prefer_literal=True)
    table = {name: literal(_arithmetic(function)) for name, function in OPERATORS.items()}
    return {**table, "unsigned": intrinsic(_unsigned), "clamped": intrinsic(_clamped)}


def interpreted() -> dict[str, Any]:
    """The operators for the CUDA simulator, which runs kernels as Python."""

    def clamped(array: Any, index: tuple[float, ...]) -> Any:
        if isinstance(array, tuple):
            return int(index[0])
        limits = zip(index, array.shape, strict=False)
        return tuple(int(min(max(0, i), size - 1)) for i, size in limits)

    return {**OPERATORS, "unsigned": int, "clamped": clamped}


def _common_type(function: Any, a: Any, b: Any) -> Any:
    plain = types.unliteral(a), types.unliteral(b)
    if types.float64 in plain:
        return types.float64
    if types.float32 in plain or function in (operator.truediv, operator.pow):
        return types.float32
    sized = {t for t in (a, b) if not isinstance(t, types.Literal)}
    if len(sized) == 1 and (only := sized.pop()) in (types.int32, types.uint32, types.uint64):
        return only
    return types.int64


def _arithmetic(function: Any) -> Callable[..., Any]:
    def apply(typing: Any, a: Any, b: Any) -> Any:
        if not (isinstance(a, NUMBERS) and isinstance(b, NUMBERS)):
            raise TypingError("Cause: arithmetic needs single numbers, not arrays, tuples or text")
        common = _common_type(function, a, b)
        if a == b == types.boolean and function in (operator.and_, operator.or_, operator.xor):
            common = types.boolean
        signature = common(common, common)

        def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
            if function in (min, max):
                beats = operator.lt if function is min else operator.gt
                test = context.get_function(beats, types.boolean(common, common))
                return builder.select(test(builder, args[::-1]), args[1], args[0])
            if function is operator.mod and isinstance(common, types.Float):
                kind = args[0].type
                floor = builder.module.declare_intrinsic(
                    "llvm.floor", [kind], ir.FunctionType(kind, [kind])
                )
                whole = builder.call(floor, [builder.fdiv(*args)])
                return builder.fsub(args[0], builder.fmul(whole, args[1]))
            return context.get_function(function, signature)(builder, args)

        return signature, generate

    apply.__name__ = function.__name__
    return apply


def _unsigned(typing: Any, index: Any) -> Any:
    """An index that numba will not test for being negative, a test that stops vectorising."""
    return types.uintp(types.intp), lambda context, builder, signature, args: args[0]


def _clamped(typing: Any, array: Any, index: Any) -> Any:
    """The nearest index that lies inside `array`."""
    if not all(isinstance(part, NUMBERS) for part in index):
        raise TypingError("Cause: an index must be one number for each axis")
    whole = types.UniTuple(types.intp, len(index))
    if not isinstance(array, types.Array):
        # A tuple checks its own bounds.
        return types.intp(array, whole), lambda c, builder, s, args: builder.extract_value(
            args[1], 0
        )
    if len(index) > array.ndim:
        raise TypingError(f"Cause: {len(index)} indices for an array with {array.ndim} axes")
    result = types.UniTuple(types.uintp, len(index))

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        shape = cgutils.unpack_tuple(
            builder, context.make_array(array)(context, builder, args[0]).shape
        )
        inside = []
        for i, size in zip(cgutils.unpack_tuple(builder, args[1]), shape, strict=False):
            last = builder.sub(size, i.type(1))
            i = builder.select(builder.icmp_signed("<", i, i.type(0)), i.type(0), i)
            inside.append(builder.select(builder.icmp_signed(">", i, last), last, i))
        return context.make_tuple(builder, result, inside)

    return result(array, whole), generate
