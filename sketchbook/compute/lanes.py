"""Numbers that hold several neighbouring cells at once, one in each lane of a vector register.

LLVM vectorises plain loops by itself. But on a chip without fast gathers, it computes everything
that leads to a look-up one cell at a time. So a kernel marked `in_lanes` is called with
`Consecutive` indices in place of one, and whatever it derives from them is `Lanes`. This module has
the two types and their arithmetic, and `lane_memory` their reads and writes.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding as llvm
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.registry import cpu_target
from numba.core.typeconv import Conversion
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    make_attribute_wrapper,
    models,
    register_model,
    type_callable,
)

from sketchbook.compute import maths, operators

WORD = ir.IntType(32)


def _register_lanes() -> int:
    """How many floats fill a vector register of the chip that numba compiles for."""
    import os
    if "W" in os.environ: return int(os.environ["W"])
    triple, chip, features = cpu_target.target_context.codegen().magic_tuple()
    machine = llvm.Target.from_triple(triple).create_target_machine(chip, features)
    adding = "define <16 x i32> @f(<16 x i32> %a) {%b = add <16 x i32> %a, %a ret <16 x i32> %b}"
    code = machine.emit_assembly(llvm.parse_assembly(adding))
    return 16 if "zmm" in code else 8 if "ymm" in code else 4


WIDTH = _register_lanes()


class Varying(types.Type):
    """Has a value of `dtype` for each lane."""

    dtype: Any


class Lanes(Varying):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")

    def can_convert_from(self, typing: Any, other: Any) -> Any:
        return Conversion.unsafe if isinstance(other, NUMBERS) else None

    def unify(self, typing: Any, other: Any) -> Any:
        return common_type(None, self, other) if isinstance(other, NUMBERS) else None


class Consecutive(Varying):
    """Indices `step` apart, as the first and a count. Lanes past the count repeat the last."""

    dtype = types.int32

    def __init__(self, step: int = 1) -> None:
        self.step = step
        super().__init__(f"Consecutive({step})")


NUMBERS = (*operators.NUMBERS, Varying)


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        part = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(part, WIDTH))


@register_model(Consecutive)
class _ConsecutiveModel(models.StructModel):
    def __init__(self, manager: Any, kind: Consecutive) -> None:
        super().__init__(manager, kind, [("first", types.intp), ("count", types.intp)])


make_attribute_wrapper(Consecutive, "first", "first")


def varies(*kinds: Any) -> bool:
    return any(isinstance(kind, Varying) for kind in kinds)


def indices(values: Any) -> ir.Constant:
    values = list(values)
    return ir.VectorType(WORD, len(values))(values)


def spread(builder: Any, value: Any, count: int = WIDTH) -> Any:
    one = builder.insert_element(ir.VectorType(value.type, 1)(None), value, WORD(0))
    return builder.shuffle_vector(one, one, indices([0] * count))


def call_llvm(builder: Any, name: str, result: Any, *args: Any) -> Any:
    """`name` has `{}` where LLVM spells out the vector's type."""
    vector = result if isinstance(result, ir.VectorType) else args[0].type
    name = name.format(f"v{vector.count}{vector.element.intrinsic_name}")
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


@lower_cast(types.Number, Lanes)
@lower_cast(types.IntegerLiteral, Lanes)
@lower_cast(types.Boolean, Lanes)
def _from_number(context: Any, builder: Any, old: Any, new: Lanes, value: Any) -> Any:
    return spread(builder, context.cast(builder, value, old, new.dtype))


@lower_cast(Consecutive, Lanes)
def _from_consecutive(context: Any, builder: Any, old: Consecutive, new: Lanes, value: Any) -> Any:
    first, count = (
        spread(builder, builder.trunc(part, WORD))
        for part in cgutils.unpack_tuple(builder, value, 2)
    )
    lanes, last = indices(range(WIDTH)), builder.sub(count, indices([1] * WIDTH))
    lanes = builder.select(builder.icmp_signed("<", lanes, last), lanes, last)
    values = builder.add(first, builder.mul(lanes, indices([old.step] * WIDTH)))
    return context.cast(builder, values, Lanes(old.dtype), new)


@lower_cast(Lanes, Lanes)
def _from_lanes(context: Any, builder: Any, old: Lanes, new: Lanes, value: Any) -> Any:
    kind, (before, after) = context.get_value_type(new), (old.dtype, new.dtype)
    signed, wider = getattr(before, "signed", False), getattr(before, "bitwidth", 1) < after.bitwidth
    if isinstance(before, types.Float) and isinstance(after, types.Float):
        convert = builder.fpext if wider else builder.fptrunc
    elif isinstance(before, types.Float):
        convert = builder.fptosi if after.signed else builder.fptoui
    elif isinstance(after, types.Float):
        convert = builder.sitofp if signed else builder.uitofp
    else:
        convert = (builder.sext if signed else builder.zext) if wider else builder.trunc
    return convert(value, kind)


def common_type(function: Any, a: Any, b: Any) -> Lanes:
    """As for single numbers, but a shared 64-bit whole number does not widen every lane."""
    parts = [kind.dtype if varies(kind) else kind for kind in (a, b)]
    if parts == [types.boolean] * 2:
        return Lanes(types.boolean)
    for shared, other in ((0, 1), (1, 0)):
        if (a, b)[shared] == types.int64 and isinstance(parts[other], types.Integer):
            parts[shared] = parts[other]
    return Lanes(operators.common_type(function, *parts))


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
"""For floats, signed and unsigned whole numbers."""
_COMPARISONS = {operator.lt: "<", operator.le: "<=", operator.gt: ">", operator.ge: ">="}


def _family(kind: Lanes) -> int:
    return 0 if isinstance(kind.dtype, types.Float) else 2 - getattr(kind.dtype, "signed", 0)


def _compare(builder: Any, kind: Lanes, sign: str, a: Any, b: Any) -> Any:
    compare = (builder.fcmp_ordered, builder.icmp_signed, builder.icmp_unsigned)[_family(kind)]
    return compare(sign, a, b)


def _moved(function: Any, a: Any, b: Any) -> Any:
    """Indices stay consecutive when a shared number is added, or they are scaled by a constant."""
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
        run, by = args if own is a else args[::-1]
        change = getattr(builder, _INSTRUCTIONS[function][1])
        first = change(builder.extract_value(run, 0), context.cast(builder, by, shared, types.intp))
        return builder.insert_value(run, first, 0)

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
            return getattr(builder, _INSTRUCTIONS[function][_family(common)])(*args)

        return _moved(function, a, b) or (common(common, common), generate)

    apply.__name__ = function.__name__
    return apply


def _teach_comparison(function: Any, sign: str) -> None:
    @type_callable(function)
    def typed(typing: Any) -> Any:
        return lambda a, b: Lanes(types.boolean) if varies(a, b) else None

    @lower_builtin(function, Varying, Varying)
    @lower_builtin(function, Varying, types.Any)
    @lower_builtin(function, types.Any, Varying)
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        common = common_type(function, *signature.args)
        both = (context.cast(builder, *each, common) for each in zip(args, signature.args, strict=True))
        return _compare(builder, common, sign, *both)


def _teach_float_function(function: Any, name: str) -> None:
    @type_callable(function)
    def typed(typing: Any) -> Any:
        return lambda x: x if isinstance(x, Lanes) and isinstance(x.dtype, types.Float) else None

    @lower_builtin(function, Lanes)
    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        if function is operator.neg:
            return builder.fneg(args[0])
        return call_llvm(builder, f"llvm.{name}.{{}}", args[0].type, args[0])


for _function, _sign in _COMPARISONS.items():
    _teach_comparison(_function, _sign)
for _function, _name in {abs: "fabs", math.sqrt: "sqrt", np.floor: "floor", operator.neg: ""}.items():
    _teach_float_function(_function, _name)


@type_callable(operator.not_)
def _typed_not(typing: Any) -> Any:
    return lambda test: test if test == Lanes(types.boolean) else None


@lower_builtin(operator.not_, Lanes)
def _not(context: Any, builder: Any, _: Any, args: Any) -> Any:
    return builder.not_(args[0])


def _conversion(dtype: Any) -> Any:
    def convert(typing: Any, value: Any) -> Any:
        result = Lanes(dtype) if varies(value) else dtype
        if isinstance(value, Consecutive) and dtype == value.dtype:
            result = value
        if isinstance(value, NUMBERS):
            return result(result), lambda context, builder, signature, args: args[0]
        return None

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
def _halves_times(typing: Any, halves: Any, factor: Any) -> Any:
    """Multiplying 16 bits at a time takes half as long as multiplying 32."""
    if not varies(halves, factor):
        return operators.arithmetic(operator.mul)(typing, halves, factor)
    kind = Lanes(types.uint32)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        short = ir.VectorType(ir.IntType(16), 2 * WIDTH)
        values, factors = (builder.bitcast(arg, short) for arg in args)
        factors = builder.shuffle_vector(factors, factors, indices(k & -2 for k in range(2 * WIDTH)))
        return builder.bitcast(builder.mul(values, factors), args[0].type)

    return kind(kind, kind), generate


@intrinsic
def _in_any_lane(typing: Any, test: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        if not varies(test):
            return args[0]
        return call_llvm(builder, "llvm.vector.reduce.or.{}", ir.IntType(1), args[0])

    return types.boolean(test), generate


@intrinsic(prefer_literal=True)
def straddling(typing: Any, left: Any, right: Any, start: Any) -> Any:
    """Of two stretches of a row side by side, the one that begins at lane `start` of the left."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        first = start.literal_value
        return builder.shuffle_vector(*args[:2], indices(range(first, first + WIDTH)))

    return left(left, right, start), generate


@intrinsic
def consecutive(typing: Any, first: Any, count: Any) -> Any:
    """`count` indices from `first` on, where that is from 1 to `WIDTH`."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return cgutils.make_anonymous_struct(builder, args)

    return Consecutive()(types.intp, types.intp), generate


@intrinsic
def _unsigned(typing: Any, index: Any) -> Any:
    result = index if varies(index) else types.uintp
    given = index if varies(index) else types.intp
    return result(given), lambda context, builder, signature, args: args[0]


@intrinsic(prefer_literal=True)
def _counted(typing: Any, values: Any, least: Any, most: Any) -> Any:
    """Only our own functions run in lanes, and what they return needs no check."""
    if isinstance(values, types.BaseTuple) and varies(*values):
        return values(values, least, most), lambda context, builder, signature, args: args[0]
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
    **{getattr(np, t.name): _conversion(t) for t in (types.float32, types.int32, types.uint32, types.uint64)},
}
