"""Reads and writes arrays at the indices of all lanes at once."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin

from sketchbook.compute import access
from sketchbook.compute.lanes import (
    LONG,
    WIDTH,
    WORD,
    Consecutive,
    Lanes,
    call_llvm,
    constants,
    repeated,
    varies,
)
from sketchbook.compute.numba_private import AbstractTemplate, cgutils, infer_global


class _LastAxis:
    """The last axis of a C array, and an index along it. The other axes' indices do not vary."""

    def __init__(self, context: Any, builder: Any, kinds: Any, values: Any) -> None:
        self._context, self._builder = context, builder
        array, parts = kinds[0], [(values[1], kinds[1])]
        if isinstance(kinds[1], types.BaseTuple):
            parts = list(zip(cgutils.unpack_tuple(builder, values[1]), kinds[1], strict=True))
        *leading, (self.index, self._kind) = parts
        held = context.make_array(array)(context, builder, values[0])
        place = [context.cast(builder, value, kind, types.intp) for value, kind in leading]
        self.start = cgutils.get_item_pointer(context, builder, array, held, [*place, LONG(0)])
        self.length = cgutils.unpack_tuple(builder, held.shape)[-1]
        self._element, self._size = context.get_data_type(array.dtype), array.dtype.bitwidth // 8

    def address(self, offset: Any, kind: Any) -> Any:
        return self._builder.bitcast(self._builder.gep(self.start, [offset]), kind.as_pointer())

    def load(self, offset: Any, kind: Any) -> Any:
        return self._builder.load(self.address(offset, kind), align=self._size)

    def offset(self, lane: int) -> Any:
        if not varies(self._kind):
            return self.index
        places = self._context.cast(self._builder, self.index, self._kind, Lanes(types.int32))
        return self._builder.zext(self._builder.extract_element(places, WORD(lane)), LONG)

    def read(self, count: int) -> list[Any]:
        """One value, or two neighbours of 32 bits each, from each lane's index on."""
        builder, vector = self._builder, ir.VectorType(self._element, count * WIDTH)
        if not varies(self._kind):
            return [
                self.load(builder.add(self.index, LONG(k)), self._element) for k in range(count)
            ]
        order = list(range(WIDTH))
        if self._kind == Consecutive(count):
            place = self._masked(vector)
            values = call_llvm(builder, "llvm.masked.load.{}.p0", vector, *place, vector(None))
        else:
            # Plain loads. Gather instructions are slower on AMD's chips, and on patched Intel ones.
            part = self._element if count == 1 else ir.DoubleType()
            if count == 2:  # So that the pairs come apart within each 128 bits.
                order.sort(key=lambda lane: lane & 2)
            values = ir.VectorType(part, WIDTH)(None)
            for slot, lane in enumerate(order):
                found = self.load(self.offset(lane), part)
                values = builder.insert_element(values, found, WORD(slot))
            values = builder.bitcast(values, vector)
        slots = [count * order.index(lane) for lane in range(WIDTH)]
        return [
            builder.shuffle_vector(values, values, constants(slot + k for slot in slots))
            for k in range(count)
        ]

    def write(self, parts: list[Any]) -> None:
        """One, two or four values from each lane's index on."""
        builder, count = self._builder, len(parts)
        if not varies(self._kind):
            for k, part in enumerate(parts):
                builder.store(part, self.address(builder.add(self.index, LONG(k)), self._element))
            return
        while len(parts) > 1:
            both = constants(range(2 * parts[0].type.count))
            pairs = zip(parts[::2], parts[1::2], strict=True)
            parts = [builder.shuffle_vector(a, b, both) for a, b in pairs]
        by_lane = constants(k % count * WIDTH + k // count for k in range(count * WIDTH))
        values = builder.shuffle_vector(parts[0], parts[0], by_lane)
        place = self._masked(values.type)
        call_llvm(builder, "llvm.masked.store.{}.p0", ir.VoidType(), values, *place)

    def _masked(self, vector: Any) -> tuple[Any, Any, Any]:
        """The address, its alignment, and which values belong to a lane that is in use.

        In all but a row's last call the count is a constant, and LLVM drops the mask.
        """
        builder = self._builder
        first, count = cgutils.unpack_tuple(builder, self.index, 2)
        owners = constants(k * WIDTH // vector.count for k in range(vector.count))
        counts = repeated(builder, builder.trunc(count, WORD), vector.count)
        used = builder.icmp_signed("<", owners, counts)
        return self.address(first, vector), WORD(self._size), used


def _varying_part(array: Any, index: Any) -> Any:
    """The last part of an index, if that alone varies."""
    *leading, last = index if isinstance(index, types.BaseTuple) and len(index) else [index]
    fits = isinstance(array, types.Array) and array.layout == "C" and array.ndim == len(leading) + 1
    return last if fits and varies(last) and not varies(*leading) else None


def _get_item(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _LastAxis(context, builder, signature.args, args).read(1)[0]


def _set_item(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    _LastAxis(context, builder, signature.args, args).write([args[2]])
    return context.get_dummy_value()


# Under keys of their own, as numba's indexing already claims every tuple.
lower_builtin(_get_item, types.Array, types.Any)(_get_item)
lower_builtin(_set_item, types.Array, types.Any, Lanes)(_set_item)


@infer_global(operator.getitem)
class _GetItem(AbstractTemplate):
    def get_impl_key(self, signature: Any) -> Any:
        return _get_item

    def generic(self, args: Any, named: Any) -> Any:
        return Lanes(args[0].dtype)(*args) if _varying_part(*args) else None


@infer_global(operator.setitem)
class _SetItem(AbstractTemplate):
    def get_impl_key(self, signature: Any) -> Any:
        return _set_item

    def generic(self, args: Any, named: Any) -> Any:
        array, index, _ = args
        fits = _varying_part(array, index) == Consecutive()
        return types.none(array, index, Lanes(array.dtype)) if fits else None


def _kinds(values: Any, index: Any) -> tuple[Any, Any]:
    """The types of what lies at an index, and of the index."""
    return (Lanes(values.dtype), index) if varies(index) else (values.dtype, types.intp)


@intrinsic
def _pair(typing: Any, values: Any, index: Any) -> Any:
    value, index = _kinds(values, index)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        row = _LastAxis(context, builder, signature.args, args)
        return context.make_tuple(builder, signature.return_type, row.read(2))

    return types.UniTuple(value, 2)(values, index), generate


@intrinsic
def _square(typing: Any, values: Any, index: Any, cols: Any) -> Any:
    """Both pairs go by one index, so each lane's is taken out of its register only once."""
    value, index = _kinds(values, index)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        row = _LastAxis(context, builder, signature.args, args)
        upper = row.read(2)
        row.start = builder.gep(row.start, [args[2]])
        return context.make_tuple(builder, signature.return_type, upper + row.read(2))

    return types.UniTuple(value, 4)(values, index, types.intp), generate


@intrinsic
def _put(typing: Any, values: Any, index: Any, parts: Any) -> Any:
    if varies(index) and index != Consecutive(len(parts)):
        return None
    value, index = _kinds(values, index)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        given = zip(cgutils.unpack_tuple(builder, args[2]), parts, strict=True)
        row = _LastAxis(context, builder, signature.args, args)
        row.write([context.cast(builder, part, kind, value) for part, kind in given])
        return context.get_dummy_value()

    return types.none(values, index, parts), generate


def _near(taps: int, grid: Any, place: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        row = _LastAxis(context, builder, signature.args, args)
        first, last = row.offset(0), builder.sub(row.length, LONG(WIDTH + taps - 1))
        first = builder.select(builder.icmp_signed("<", first, last), first, last)
        picks = builder.sub(row.index, repeated(builder, builder.trunc(first, WORD)))
        vector, found = context.get_value_type(Lanes(grid.dtype)), []
        for tap in range(taps):
            near, picked = row.load(builder.add(first, LONG(tap)), vector), vector(None)
            for lane in map(WORD, range(WIDTH)):  # LLVM makes one instruction of this.
                value = builder.extract_element(near, builder.extract_element(picks, lane))
                picked = builder.insert_element(picked, value, lane)
            found.append(picked)
        return context.make_tuple(builder, signature.return_type, found)

    return types.UniTuple(Lanes(grid.dtype), taps)(grid, place), generate


@intrinsic
def _four_near(typing: Any, grid: Any, place: Any) -> Any:
    return _near(4, grid, place)


@intrinsic
def _two_near(typing: Any, grid: Any, place: Any) -> Any:
    return _near(2, grid, place)


@intrinsic
def _prefetch(typing: Any, values: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        row, byte = _LastAxis(context, builder, signature.args, args), ir.IntType(8)
        kind = ir.FunctionType(ir.VoidType(), [byte.as_pointer(), WORD, WORD, WORD])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # To be read, into the second cache, as data.
        builder.call(hint, [row.address(row.offset(0), byte), WORD(0), WORD(2), WORD(1)])
        return context.get_dummy_value()

    return types.none(values, _kinds(values, index)[1]), generate


STAND_INS = {
    access.pair: _pair,
    access.square: _square,
    access.put: _put,
    access.four_near: _four_near,
    access.two_near: _two_near,
    access.prefetch: _prefetch,
}
