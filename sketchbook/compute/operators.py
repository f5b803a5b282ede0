"""The arithmetic and indexing that translated kernels use in place of numba's own.

numba widens `float32 * int` to float64 and `int32 + int32` to int64, which halves the speed of a
vector loop. These keep the narrow type, as numpy does.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import TypingError, types

from sketchbook.compute import maths
from sketchbook.compute.numba_private import cgutils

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
    table = {name: literal(arithmetic(function)) for name, function in OPERATORS.items()}
    plain = {f.__name__.lstrip("_"): intrinsic(f) for f in (unsigned, _clamped, _evened, _mix)}
    return {**table, **plain, "counted": literal(counted)}


def interpreted() -> dict[str, Any]:
    """The operators for the CUDA simulator, which runs kernels as Python."""

    def clamped(array: Any, index: tuple[float, ...]) -> Any:
        if isinstance(array, tuple):
            return int(min(max(0, index[0]), len(array) - 1))
        limits = zip(index, array.shape, strict=False)
        return tuple(int(min(max(0, i), size - 1)) for i, size in limits)

    others = {"evened": lambda value: value, "counted": maths.counted, "mix": maths.mix}
    return {**OPERATORS, **others, "unsigned": int, "clamped": clamped}


def common_type(function: Any, a: Any, b: Any) -> Any:
    plain = types.unliteral(a), types.unliteral(b)
    if types.float64 in plain:
        return types.float64
    if types.float32 in plain or function in (operator.truediv, operator.pow):
        return types.float32
    sized = {t for t in (a, b) if not isinstance(t, types.Literal)}
    if len(sized) == 1 and (only := sized.pop()) in (types.int32, types.uint32, types.uint64):
        return only
    return types.int64


def arithmetic(function: Any) -> Callable[..., Any]:
    def apply(typing: Any, a: Any, b: Any) -> Any:
        if not (isinstance(a, NUMBERS) and isinstance(b, NUMBERS)):
            raise TypingError("Cause: arithmetic needs single numbers, not arrays, tuples or text")
        common = common_type(function, a, b)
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


def unsigned(typing: Any, index: Any) -> Any:
    """An index that numba will not test for being negative, a test that stops vectorising."""
    return types.uintp(types.intp), lambda context, builder, signature, args: args[0]


def _clamped(typing: Any, array: Any, index: Any) -> Any:
    """The nearest index that lies inside an array or a tuple. NaN reads the first element."""
    if not all(isinstance(part, NUMBERS) for part in index):
        raise TypingError("Cause: an index must be one number for each axis")
    is_array = isinstance(array, types.Array)
    if not (is_array or isinstance(array, types.BaseTuple)):
        raise TypingError("Cause: only an array or a tuple can be indexed")
    if len(index) > (axes := array.ndim if is_array else 1):
        raise TypingError(f"Cause: {len(index)} indices for an array with {axes} axes")
    result = types.UniTuple(types.uintp, len(index)) if is_array else types.intp

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        def held(i: Any, last: Any, compare: Any) -> Any:
            i = builder.select(compare(">", i, i.type(0)), i, i.type(0))
            return builder.select(compare("<", i, last), i, last)

        if is_array:
            shape = context.make_array(array)(context, builder, args[0]).shape
            sizes = cgutils.unpack_tuple(builder, shape)
        else:
            sizes = [context.get_constant(types.intp, len(array))]
        inside = []
        for i, kind, size in zip(
            cgutils.unpack_tuple(builder, args[1]), index, sizes, strict=False
        ):
            if isinstance(kind, types.Float):  # Out of range, its conversion would be undefined.
                i = held(i, i.type(2.0**40), builder.fcmp_ordered)
            i = context.cast(builder, i, kind, types.intp)
            inside.append(held(i, builder.sub(size, size.type(1)), builder.icmp_signed))
        return context.make_tuple(builder, result, inside) if is_array else inside[0]

    return result(array, index), generate


def _shared_type(kinds: list[Any]) -> Any:
    """One type for all of these numbers, or of these tuples of numbers; None if there is none."""
    if all(isinstance(kind, NUMBERS) for kind in kinds):
        return next((t for t in (types.float64, types.float32) if t in kinds), types.int64)
    if all(isinstance(kind, types.BaseTuple) and len(kind) == len(kinds[0]) for kind in kinds):
        part = _shared_type([part for kind in kinds for part in kind])
        return None if part is None else types.UniTuple(part, len(kinds[0]))
    return None


def _converted(value: Any, to: Any, *others: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return context.cast(builder, args[0], value, to)

    return to(value, *others), generate


def _evened(typing: Any, value: Any) -> Any:
    """`(1, 0.5, 0)` as three floats, since numba can do little with a mixed tuple."""
    even = _shared_type([value]) if len(value) else None
    return _converted(value, value if even is None else even)


def counted(typing: Any, value: Any, least: Any, most: Any) -> Any:
    if not isinstance(least, types.Literal):
        raise TypingError("the counts must be constants")
    least_n, most_n = least.literal_value, most.literal_value
    if isinstance(value, types.Optional | types.NoneType):
        raise TypingError("Cause: the function can end without a return")
    several, even = isinstance(value, types.BaseTuple), _shared_type([value])
    if not all(isinstance(part, NUMBERS) for part in (value if several else [value])):
        raise TypingError("Cause: the function must return plain numbers, as in `return a, b`")
    count = len(value) if several else 1
    if not least_n <= count <= most_n or (several and count == 1):
        wanted = least_n if least_n == most_n else f"{least_n} or {most_n}"
        raise TypingError(f"Cause: the function must return {wanted} number(s), not {count}")
    return _converted(value, even, least, most)


def _mix(typing: Any, a: Any, b: Any, share: Any) -> Any:
    """`maths.mix`, of two colours too."""
    ends = _shared_type([a, b])
    several = isinstance(ends, types.UniTuple)
    number = _shared_type([ends.dtype if several else ends, share, types.float32])
    if number is None:
        raise TypingError("Cause: mix takes two numbers or two tuples of one length, and a share")
    result = types.UniTuple(number, len(ends)) if several else number

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        starts, stops = (context.cast(builder, args[k], (a, b)[k], result) for k in range(2))
        part = context.cast(builder, args[2], share, number)

        def between(start: Any, stop: Any) -> Any:
            return builder.fadd(start, builder.fmul(builder.fsub(stop, start), part))

        if not several:
            return between(starts, stops)
        pairs = (cgutils.unpack_tuple(builder, end) for end in (starts, stops))
        return context.make_tuple(builder, result, list(map(between, *pairs)))

    return result(a, b, share), generate
