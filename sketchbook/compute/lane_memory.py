"""Reads and writes arrays at the indices of all lanes at once."""

import operator
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin

from sketchbook.compute import maths
from sketchbook.compute.lanes import (
    WIDTH,
    WORD,
    Consecutive,
    Lanes,
    Varying,
    call_llvm,
    indices,
    spread,
    varies,
)

LONG = ir.IntType(64)


class _Row:
    """A C array at an index whose last part alone varies."""

    def __init__(self, context: Any, builder: Any, kinds: Any, values: Any) -> None:
        self.context, self.builder = context, builder
        array, index = kinds[:2]
        several = isinstance(index, types.BaseTuple)
        *leading, self.index = cgutils.unpack_tuple(builder, values[1]) if several else values[1:2]
        *leading_kinds, self.index_kind = index if several else [index]
        place = [context.cast(builder, *each, types.intp) for each in zip(leading, leading_kinds, strict=True)]
        held = context.make_array(array)(context, builder, values[0])
        self.start = cgutils.get_item_pointer(context, builder, array, held, [*place, LONG(0)])
        self.length = cgutils.unpack_tuple(builder, held.shape)[-1]
        self.element = context.get_data_type(array.dtype)
        self.alignment = array.dtype.bitwidth // 8

    def places(self) -> Any:
        return self.context.cast(self.builder, self.index, self.index_kind, Lanes(types.int32))

    def _stretch(self, count: int) -> tuple[Any, Any, Any]:
        """Where `count` values for each lane lie, and which of them belong to a lane in use."""
        builder = self.builder
        first, lanes = cgutils.unpack_tuple(builder, self.index, 2)
        owners = indices(k // count for k in range(count * WIDTH))
        used = builder.icmp_signed("<", owners, spread(builder, builder.trunc(lanes, WORD), count * WIDTH))
        vector = ir.VectorType(self.element, count * WIDTH)
        return builder.bitcast(builder.gep(self.start, [first]), vector.as_pointer()), WORD(self.alignment), used

    def read(self, count: int) -> list[Any]:
        """`count` neighbouring values from each lane's index on."""
        builder, vector = self.builder, ir.VectorType(self.element, count * WIDTH)
        if not varies(self.index_kind):  # Two values in one load.
            address = builder.bitcast(builder.gep(self.start, [self.index]), LONG.as_pointer())
            loaded = builder.load(address, align=self.alignment)
            parts = (builder.trunc(part, WORD) for part in (loaded, builder.lshr(loaded, LONG(32))))
            return [builder.bitcast(part, self.element) for part in parts]
        order = list(range(WIDTH))
        if self.index_kind == Consecutive(count):
            values = call_llvm(builder, "llvm.masked.load.{}.p0", vector, *self._stretch(count), vector(None))
        else:
            # Plain loads. Gather instructions are slower on AMD's chips, and on patched Intel ones.
            part = self.element if count == 1 else ir.DoubleType()
            if count == 2:  # So that the pairs come apart without crossing a 128-bit boundary.
                order.sort(key=lambda lane: lane & 2)
            values, places = ir.VectorType(part, WIDTH)(None), self.places()
            for slot, lane in enumerate(order):
                at = builder.zext(builder.extract_element(places, WORD(lane)), LONG)
                address = builder.bitcast(builder.gep(self.start, [at]), part.as_pointer())
                values = builder.insert_element(values, builder.load(address, align=self.alignment), WORD(slot))
            values = builder.bitcast(values, vector)
        slots = [count * order.index(lane) for lane in range(WIDTH)]
        return [builder.shuffle_vector(values, values, indices(slot + k for slot in slots)) for k in range(count)]

    def write(self, parts: list[Any]) -> None:
        builder, count = self.builder, len(parts)
        while len(parts) > 1:
            both = indices(range(2 * parts[0].type.count))
            parts = [builder.shuffle_vector(a, b, both) for a, b in zip(parts[::2], parts[1::2], strict=True)]
        order = indices(k % count * WIDTH + k // count for k in range(count * WIDTH))
        values = builder.shuffle_vector(parts[0], parts[0], order)
        call_llvm(builder, "llvm.masked.store.{}.p0", ir.VoidType(), values, *self._stretch(count))


def _last_part(array: Any, index: Any) -> Any:
    """The part of an index that varies, if it is one that `_Row` takes."""
    *leading, last = index if isinstance(index, types.BaseTuple) and len(index) else [index]
    fits = isinstance(array, types.Array) and array.layout == "C" and array.ndim == len(leading) + 1
    return last if fits and varies(last) and not varies(*leading) else None


def _read(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _Row(context, builder, signature.args, args).read(1)[0]


def _write(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    _Row(context, builder, signature.args, args).write([args[2]])
    return context.get_dummy_value()


lower_builtin(_read, types.Array, types.Any)(_read)
lower_builtin(_write, types.Array, types.Any, Lanes)(_write)


@infer_global(operator.getitem)
class _Reading(AbstractTemplate):
    def get_impl_key(self, signature: Any) -> Any:
        return _read

    def generic(self, args: Any, named: Any) -> Any:
        return Lanes(args[0].dtype)(*args) if _last_part(*args) else None


@infer_global(operator.setitem)
class _Writing(AbstractTemplate):
    def get_impl_key(self, signature: Any) -> Any:
        return _write

    def generic(self, args: Any, named: Any) -> Any:
        array, index, _ = args
        fits = _last_part(array, index) == Consecutive()
        return types.none(array, index, Lanes(array.dtype)) if fits else None


@intrinsic
def _pair(typing: Any, values: Any, index: Any) -> Any:
    both = types.UniTuple(Lanes(values.dtype) if varies(index) else values.dtype, 2)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.make_tuple(builder, both, _Row(context, builder, signature.args, args).read(2))

    return both(values, index if varies(index) else types.intp), generate


@intrinsic
def _square(typing: Any, values: Any, index: Any, cols: Any) -> Any:
    """Both pairs go by one index, so each lane's is taken out of its register only once."""
    four = types.UniTuple(Lanes(values.dtype) if varies(index) else values.dtype, 4)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        row = _Row(context, builder, signature.args, args)
        upper = row.read(2)
        row.start = builder.gep(row.start, [args[2]])
        return context.make_tuple(builder, four, upper + row.read(2))

    return four(values, index if varies(index) else types.intp, types.intp), generate


@intrinsic
def _put(typing: Any, values: Any, index: Any, parts: Any) -> Any:
    if varies(index) and index != Consecutive(len(parts)):
        return None
    kind = Lanes(values.dtype) if varies(index) else values.dtype

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        row, given = _Row(context, builder, signature.args, args), cgutils.unpack_tuple(builder, args[2])
        given = [context.cast(builder, *each, kind) for each in zip(given, parts, strict=True)]
        if varies(index):
            row.write(given)
        else:
            for k, part in enumerate(given):
                builder.store(part, builder.gep(row.start, [builder.add(args[1], LONG(k))]))
        return context.get_dummy_value()

    return types.none(values, index if varies(index) else types.intp, parts), generate


@intrinsic
def _four_near(typing: Any, grid: Any, row: Any, col: Any) -> Any:
    result = types.UniTuple(col, 4)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        place = types.UniTuple(types.intp, 2)
        line = _Row(context, builder, (grid, place), (args[0], context.make_tuple(builder, place, [args[1], LONG(0)])))
        first, last = builder.extract_element(args[2], WORD(0)), builder.sub(builder.trunc(line.length, WORD), WORD(WIDTH + 3))
        first = builder.select(builder.icmp_signed("<", first, last), first, last)
        picks, vector, found = builder.sub(args[2], spread(builder, first)), ir.VectorType(line.element, WIDTH), []
        for tap in range(4):
            address = builder.gep(line.start, [builder.add(builder.zext(first, LONG), LONG(tap))])
            near, picked = builder.load(builder.bitcast(address, vector.as_pointer()), align=4), vector(None)
            for lane in map(WORD, range(WIDTH)):
                value = builder.extract_element(near, builder.extract_element(picks, lane))
                picked = builder.insert_element(picked, value, lane)
            found.append(picked)
        return context.make_tuple(builder, result, found)

    result = types.UniTuple(Lanes(grid.dtype), 4)
    return result(grid, types.intp, Lanes(types.int32)), generate


@intrinsic
def _expect(typing: Any, values: Any, index: Any, ahead: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        row = _Row(context, builder, signature.args, args)
        first = builder.sext(builder.extract_element(row.places(), WORD(0)), LONG) if varies(row.index_kind) else row.index
        if isinstance(row.index_kind, Consecutive):
            first = builder.extract_value(row.index, 0)
        pointer = cgutils.voidptr_t
        kind = ir.FunctionType(ir.VoidType(), [pointer, WORD, WORD, WORD])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        address = builder.gep(row.start, [builder.add(first, args[2])])
        if varies(row.index_kind):
            builder.call(hint, [builder.bitcast(address, pointer), WORD(0), WORD(3), WORD(1)])
        return context.get_dummy_value()

    return types.none(values, index, types.intp), generate


STAND_INS = {maths.expect: _expect, maths.pair: _pair, maths.square: _square, maths.put: _put, maths.four_near: _four_near}
