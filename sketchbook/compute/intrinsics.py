"""The few things that the CPU does better than numba would write them. LLVM fits each to any chip."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from sketchbook.compute import maths, taps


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
def _pair(typing: Any, values: Any, index: Any) -> Any:
    both = types.UniTuple(values.dtype, 2)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        half, word = ir.IntType(32), ir.IntType(64)
        address = builder.gep(context.make_array(values)(context, builder, args[0]).data, [args[1]])
        loaded = builder.load(builder.bitcast(address, word.as_pointer()), align=4)
        parts = (builder.trunc(part, half) for part in (loaded, builder.lshr(loaded, word(32))))
        kind = context.get_value_type(values.dtype)
        return context.make_tuple(builder, both, [builder.bitcast(part, kind) for part in parts])

    return both(values, types.intp), generate


@intrinsic
def _promise_room(typing: Any, col: Any, room: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        builder.assume(builder.icmp_signed(">=", args[0], args[1]))
        for kind, value in zip(values, cgutils.unpack_tuple(builder, args[2]), strict=True):
            if isinstance(kind, types.Array) and kind.ndim == 2:
                cols = builder.extract_value(
                    context.make_array(kind)(context, builder, value).shape, 1
                )
                builder.assume(
                    builder.icmp_signed("<", builder.add(args[0], args[1], flags=["nsw"]), cols)
                )
        return context.get_dummy_value()

    return types.none(types.intp, types.intp, values), generate


@intrinsic
def _all_lanes(typing: Any, out: Any, old: Any, picks: Any, weights: Any, length: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = ir.IntType(32)
        floats, words = (ir.VectorType(kind, taps.LANES) for kind in (ir.FloatType(), word))

        def address(arg: int, offset: int, kind: Any) -> Any:
            start = context.make_array(signature.args[arg])(context, builder, args[arg]).data
            return builder.bitcast(builder.gep(start, [word(offset)]), kind.as_pointer())

        places, total = builder.load(address(2, 0, words), align=4), floats(None)
        for tap in range(taps.TAPS):
            near, picked = builder.load(address(1, tap, floats), align=4), floats(None)
            for lane in map(word, range(taps.LANES)):
                value = builder.extract_element(near, builder.extract_element(places, lane))
                picked = builder.insert_element(picked, value, lane)
            weight = builder.load(address(3, tap * taps.LANES, floats), align=4)
            total = builder.fadd(total, builder.fmul(picked, weight))
        builder.store(total, address(0, 0, floats), align=4)
        return context.get_dummy_value()

    return types.none(out, old, picks, weights, length), generate


def _prefetching(nearness: int) -> Any:
    def prefetch(typing: Any, values: Any, index: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
            start = context.make_array(values)(context, builder, args[0]).data
            word, pointer = ir.IntType(32), cgutils.voidptr_t
            kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
            hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
            address = builder.bitcast(builder.gep(start, [args[1]]), pointer)
            builder.call(hint, [address, word(0), word(nearness), word(1)])
            return context.get_dummy_value()

        return types.none(values, types.intp), generate

    prefetch.__name__ += str(nearness)
    return intrinsic(prefetch)


needed_now, needed_soon = _prefetching(3), _prefetching(2)
"""Start loading `values[index]` into the first or the second cache. It is harmless past the end."""


@intrinsic
def next_ticket(typing: Any, counter: Any) -> Any:
    """Add one to `counter[0]` atomically, and return what it held."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        address = context.make_array(counter)(context, builder, args[0]).data
        return builder.atomic_rmw("add", address, context.get_constant(types.int64, 1), "monotonic")

    return types.int64(counter), generate


@intrinsic(prefer_literal=True)
def on_stack(typing: Any, count: Any, kind: Any) -> Any:
    """A small array of zeros of the type of `kind`, which lasts until the kernel returns."""
    result = types.Array(kind, 1, "C")

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        element = context.get_data_type(kind)
        memory = cgutils.alloca_once(
            builder, ir.ArrayType(element, count.literal_value), zfill=True
        )
        memory.align = 64
        array = context.make_array(result)(context, builder)
        length, size = (
            context.get_constant(types.intp, n) for n in (count.literal_value, kind.bitwidth // 8)
        )
        start = builder.bitcast(memory, element.as_pointer())
        context.populate_array(
            array, data=start, shape=[length], strides=[size], itemsize=size, meminfo=None
        )
        return array._getvalue()

    return result(count, kind), generate


STAND_INS = {
    maths.saturating_sum: _saturating_sum,
    maths.pair: _pair,
    maths.promise_room: _promise_room,
    taps.all_lanes: _all_lanes,
}
