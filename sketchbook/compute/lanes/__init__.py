"""Numbers that hold several neighbouring cells at once, one in each lane of a vector register.

LLVM vectorises plain loops by itself. But on a chip without fast gathers, it works out everything
that leads to a look-up one cell at a time. So a kernel marked `in_lanes` is called with
`Consecutive` indices in place of one, and whatever it derives from them is `Lanes`. The kernel's
text is the same as for one cell, which is how a GPU runs it.
"""

from collections.abc import Iterable
from typing import Any

from llvmlite import binding as llvm
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_cast, make_attribute_wrapper, models, register_model

from sketchbook.compute import operators
from sketchbook.compute.numba_private import Conversion, cgutils, processor

WORD, LONG = ir.IntType(32), ir.IntType(64)


def _floats_in_a_register() -> int:
    """On the chip that numba compiles for, which need not be this one."""
    triple, chip, features = processor()
    machine = llvm.Target.from_triple(triple).create_target_machine(chip, features)
    adding = "define <16 x i32> @f(<16 x i32> %a) {%b = add <16 x i32> %a, %a ret <16 x i32> %b}"
    code = machine.emit_assembly(llvm.parse_assembly(adding))
    return 16 if "zmm" in code else 8 if "ymm" in code else 4


WIDTH = _floats_in_a_register()


class Varying(types.Type):
    """Has a value of `dtype` for each lane."""

    dtype: Any


class Lanes(Varying):
    """A vector register. A number that meets one is copied into every lane."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")

    def can_convert_from(self, typing: Any, other: Any) -> Any:
        return Conversion.unsafe if isinstance(other, NUMBERS) else None

    def unify(self, typing: Any, other: Any) -> Any:
        return common_type(None, self, other) if isinstance(other, NUMBERS) else None


class Consecutive(Varying):
    """Indices `step` apart, kept as the first and a count, so that reading them is one load.

    Lanes past the count repeat the last index, read zeros and write nothing.
    """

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


@intrinsic
def consecutive(typing: Any, first: Any, count: Any) -> Any:
    """`count` indices from `first` on, where that is from 1 to `WIDTH`."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return cgutils.make_anonymous_struct(builder, args)

    return Consecutive()(types.intp, types.intp), generate


def varies(*kinds: Any) -> bool:
    return any(isinstance(kind, Varying) for kind in kinds)


def common_type(function: Any, a: Any, b: Any) -> Lanes:
    """As for single numbers, but a shared 64-bit whole number does not widen every lane."""
    left, right = (kind.dtype if varies(kind) else kind for kind in (a, b))
    if left == right == types.boolean:
        return Lanes(types.boolean)
    if a == types.int64 and isinstance(right, types.Integer):
        left = right
    if b == types.int64 and isinstance(left, types.Integer):
        right = left
    return Lanes(operators.common_type(function, left, right))


def constants(values: Iterable[int]) -> ir.Constant:
    values = list(values)
    return ir.VectorType(WORD, len(values))(values)


def repeated(builder: Any, value: Any, count: int = WIDTH) -> Any:
    one = builder.insert_element(ir.VectorType(value.type, 1)(None), value, WORD(0))
    return builder.shuffle_vector(one, one, constants([0] * count))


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
    return repeated(builder, context.cast(builder, value, old, new.dtype))


@lower_cast(Consecutive, Lanes)
def _from_consecutive(context: Any, builder: Any, old: Consecutive, new: Lanes, value: Any) -> Any:
    first, count = (builder.trunc(part, WORD) for part in cgutils.unpack_tuple(builder, value, 2))
    lanes, last = constants(range(WIDTH)), repeated(builder, builder.sub(count, WORD(1)))
    lanes = builder.select(builder.icmp_signed("<", lanes, last), lanes, last)
    offsets = builder.mul(lanes, constants([old.step] * WIDTH))
    values = builder.add(repeated(builder, first), offsets)
    return context.cast(builder, values, Lanes(old.dtype), new)


@lower_cast(Lanes, Lanes)
def _from_lanes(context: Any, builder: Any, old: Lanes, new: Lanes, value: Any) -> Any:
    before, after = old.dtype, new.dtype
    signed = getattr(before, "signed", False)
    wider = getattr(before, "bitwidth", 1) < after.bitwidth
    if isinstance(before, types.Float) and isinstance(after, types.Float):
        convert = builder.fpext if wider else builder.fptrunc
    elif isinstance(before, types.Float):
        convert = builder.fptosi if after.signed else builder.fptoui
    elif isinstance(after, types.Float):
        convert = builder.sitofp if signed else builder.uitofp
    elif wider:
        convert = builder.sext if signed else builder.zext
    else:
        convert = builder.trunc
    return convert(value, context.get_value_type(new))
