"""The few things that the CPU does better than numba would write them. LLVM fits each to any chip."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from sketchbook.compute import maths
from sketchbook.compute.numba_private import cgutils

DENORMALS_ARE_ZERO = 0x8040


@intrinsic
def _saturating_sum(typing: Any, a: Any, b: Any) -> Any:
    """Every CPU has one instruction for this."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        lanes = ir.VectorType(ir.IntType(16), 4)
        add = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(lanes, [lanes, lanes]), "llvm.uadd.sat.v4i16"
        )
        return builder.bitcast(
            builder.call(add, [builder.bitcast(arg, lanes) for arg in args]), args[0].type
        )

    return types.uint64(types.uint64, types.uint64), generate


@intrinsic
def copy_record(typing: Any, target: Any, to: Any, source: Any, start: Any) -> Any:
    """Four 32-bit values, in one load and one store."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def address(arg: int) -> Any:
            data = context.make_array(signature.args[arg])(context, builder, args[arg]).data
            record = ir.VectorType(ir.IntType(32), 4)
            return builder.bitcast(builder.gep(data, [args[arg + 1]]), record.as_pointer())

        builder.store(builder.load(address(2), align=4), address(0), align=4)
        return context.get_dummy_value()

    return types.none(target, types.intp, source, types.intp), generate


def _control_register(builder: Any, verb: str, value: Any) -> Any:
    """Loads or stores x86's floating-point settings. Other chips lose no time over denormals."""
    if not builder.module.triple.startswith("x86"):
        return value
    slot = cgutils.alloca_once_value(builder, value)
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t])
    access = cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.sse.{verb}mxcsr")
    builder.call(access, [builder.bitcast(slot, cgutils.voidptr_t)])
    return builder.load(slot)


@intrinsic
def flush_denormals(typing: Any) -> Any:
    """From now on, this thread takes floats under 1e-38 as zero. Gives what to restore."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        usual = _control_register(builder, "st", ir.IntType(32)(0))
        _control_register(builder, "ld", builder.or_(usual, usual.type(DENORMALS_ARE_ZERO)))
        return usual

    return types.int32(), generate


@intrinsic
def restore_denormals(typing: Any, usual: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        _control_register(builder, "ld", args[0])
        return context.get_dummy_value()

    return types.none(types.int32), generate


@intrinsic
def next_ticket(typing: Any, counter: Any) -> Any:
    """Add one to `counter[0]` atomically, and return what it held."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        address = context.make_array(counter)(context, builder, args[0]).data
        return builder.atomic_rmw("add", address, context.get_constant(types.int64, 1), "monotonic")

    return types.int64(counter), generate


@intrinsic(prefer_literal=True)
def on_stack(typing: Any, count: Any, example: Any) -> Any:
    """Room for so many values of the example's type, which lasts until the kernel returns."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_data_type(example), count.literal_value)

    return types.CPointer(example)(count, example), generate


STAND_INS = {
    maths.saturating_sum: _saturating_sum,
}
