"""The part of a shader's LLVM text that reaches arrays, and the loops round the whole of it."""

from collections.abc import Callable, Sequence
from itertools import zip_longest

from sketchbook.compute.shading import ir
from sketchbook.compute.shading.ir import BOOL, F32, F64, LONG, ArrayArgument, Value
from sketchbook.compute.shading.llvm import Writer

HEADER = 7
"""Words before the parameters: top, bottom, band, left, right, stride and end. See `run` below."""
_STORED = {"f4": "float", "f8": "double"}
_SHARED_LOOP = """
define void @run(ptr %tickets, ptr %given) {
  %usual = call i32 @flush()
  {header}
  br label %take
take:
  %ticket = atomicrmw add ptr %tickets, i64 1 monotonic
  %offset = mul i64 %ticket, %h2
  %start = add i64 %h0, %offset
  %after = add i64 %start, %h2
  %stop = call i64 @llvm.smin.i64(i64 %after, i64 %h1)
  %any = icmp slt i64 %start, %h1
  br i1 %any, label %row, label %done
row:
  %y = phi i64 [%start, %take], [%next, %on]
  %along = mul i64 %y, %h5
  %first = add i64 %h3, %along
  %right = add i64 %h4, %along
  %last = call i64 @llvm.smin.i64(i64 %right, i64 %h6)
  %y32 = trunc i64 %y to i32
  %first32 = trunc i64 %first to i32
  %last32 = trunc i64 %last to i32
  %code = call i32 @span(ptr %given, i32 %y32, i32 %first32, i32 %last32)
  %failed = icmp ne i32 %code, 0
  br i1 %failed, label %fail, label %on
on:
  %next = add i64 %y, 1
  %more = icmp slt i64 %next, %stop
  br i1 %more, label %row, label %take
fail:
  %report = getelementptr i64, ptr %tickets, i64 1
  store i32 %code, ptr %report
  store atomic i64 1099511627776, ptr %tickets monotonic, align 8
  br label %done
done:
  call void @restore(i32 %usual)
  ret void
}
declare i64 @llvm.smin.i64(i64, i64)
!0 = !{!"branch_weights", i32 1, i32 1000}
!1 = !{!"branch_weights", i32 1000, i32 1}
"""
# Denormal numbers cost x86 a hundred times as much, and a pixel that has left a loop may make some.
_ON_X86 = """
declare void @llvm.x86.sse.stmxcsr(ptr)
declare void @llvm.x86.sse.ldmxcsr(ptr)
define internal void @restore(i32 %setting) {
  %room = alloca i32
  store i32 %setting, ptr %room
  call void @llvm.x86.sse.ldmxcsr(ptr %room)
  ret void
}
define internal i32 @flush() {
  %room = alloca i32
  call void @llvm.x86.sse.stmxcsr(ptr %room)
  %usual = load i32, ptr %room
  %flushing = or i32 %usual, 32832
  call void @restore(i32 %flushing)
  ret i32 %usual
}
"""
_ELSEWHERE = """
define internal void @restore(i32 %setting) { ret void }
define internal i32 @flush() { ret i32 0 }
"""


def module_text(builder: ir.Builder, lanes: int, is_x86: bool) -> str:
    """`run(tickets, given)` takes bands of rows until there are none. A failure's code goes in
    `tickets[1]`. Row `y` runs from `left` to `right`, both moved on by `y * stride`, up to `end`.
    """
    writer = _MemoryWriter(lanes)
    body, writer.lines = writer.lines, writer.entry
    writer.block(builder.before_row)
    writer.lines, words = body, writer.vector("i32")
    firsts, lasts = writer.repeated("%x", "i32"), writer.repeated("%last", "i32", writer.entry)
    writer.lines += [
        f"%cols = add {writer.listed(range(lanes))}, {firsts}",
        f"%inside = icmp slt {words} %cols, {lasts}",
        f"%next = add i32 %x, {lanes}",
        "%whole = icmp sle i32 %next, %last",
    ]
    writer.block(builder.body)
    header = (
        f"%p{n} = getelementptr i64, ptr %given, i64 {n}\n%h{n} = load i64, ptr %p{n}"
        for n in range(HEADER)
    )
    return "\n".join(
        [
            "define internal i32 @span(ptr noalias %given, i32 %y, i32 %first, i32 %last) {\nentry:",
            *writer.entry,
            "br label %group\ngroup:\n%x = phi i32 [%first, %entry], [%next, %end]",
            *writer.cleared,
            *writer.lines,
            "br label %end\nend:\n%more = icmp slt i32 %next, %last",
            "br i1 %more, label %group, label %done\ndone:\nret i32 0\n}",
            *writer.declarations,
            _SHARED_LOOP.replace("{header}", "\n".join(header)),
            _ON_X86 if is_x86 else _ELSEWHERE,
        ]
    )


class _MemoryWriter(Writer):
    """Neighbouring pixels that read neighbouring values do so with one load."""

    def __init__(self, lanes: int) -> None:
        super().__init__(lanes)
        self._runs: dict[Value, list[str]] = {}
        self._bases: dict[ArrayArgument, str] = {}

    def access(self, value: Value) -> str:
        if value.op == "parameter":
            if value.type in (F32, F64):
                return self.cast(self._given(value.detail, "double"), F64, value.type, False)
            word = self._given(value.detail, "i64")
            if value.type == BOOL:
                return self.emit(f"icmp ne i64 {word}, 0")
            return self.cast(word, LONG, value.type, False)
        if value.op.startswith("run of"):
            count = int(value.op[-1])
            self._runs[value] = (
                self._read_own(value) if value.shift else self._read_run(value, count)
            )
            return ""
        if value.op == "part":
            return self._runs[value.args[0]][value.detail]
        array, scalar = value.detail, _stored(value.detail)
        if value.varying:
            found, stored = self._read_lanes(array, value.args), self.vector(scalar)
        else:
            place = self._address(array, self._offset(array, value.args, False))
            found, stored = self.emit(f"load {scalar}, ptr {place}"), scalar
        own = self.type(value.type, value.varying)
        if value.type == BOOL:
            bits = self.emit(f"icmp ne {stored} {found}, zeroinitializer")
            return self.emit(f"sext {self.vector('i1')} {bits} to {own}") if value.varying else bits
        widen = "sext" if array.dtype[0] == "i" else "zext"
        return found if own == stored else self.emit(f"{widen} {stored} {found} to {own}")

    def store(self, store: ir.Store) -> None:
        array, count, scalar = store.array, len(store.values), _stored(store.array)
        parts = [self._narrowed(value, scalar) for value in store.values]
        offset = self.emit(f"mul i32 %x, {count}")
        if store.row:
            start = self.emit(f"mul i32 {self.name(store.row)}, {self.name(array.shape[1])}")
            offset = self.emit(f"add i32 {start}, {offset}")
        (joined, size), total = self._joined(parts, scalar, self.lanes), count * self.lanes
        picks = (k % count * self.lanes + k // count for k in range(total))
        by_lane = self._shuffled(self.vector(scalar, size), joined, "poison", picks)
        values = f"{self.vector(scalar, total)} {by_lane}"
        place, plain, partial, after = (
            self._address(array, offset),
            *(self.fresh() for _ in range(3)),
        )
        self.lines.append(f"br i1 %whole, label %{plain}, label %{partial}, !prof !1")
        self.lines += [f"{plain}:", f"store {values}, ptr {place}, align 1", f"br label %{after}"]
        self.label(partial)
        room = self.room(self.vector(scalar, total))
        self.lines.append(f"store {values}, ptr {room}")
        self._copy_what_is_left(place, room, count * int(array.dtype[1]))
        self.jump(after, after)

    def _narrowed(self, value: Value, scalar: str) -> str:
        name, own = self.name(value, True), self.type(value.type, True)
        name = self.cast(name, BOOL, ir.I32, True) if value.type == BOOL else name
        return (
            name
            if own == self.vector(scalar)
            else self.emit(f"trunc {own} {name} to {self.vector(scalar)}")
        )

    def _given(self, place: int, type: str) -> str:
        address = self.emit(f"getelementptr i64, ptr %given, i64 {HEADER + place}", self.entry)
        return self.emit(f"load {type}, ptr {address}", self.entry)

    def _base(self, array: ArrayArgument) -> str:
        if array not in self._bases:
            self._bases[array] = self._given(array.place, "ptr")
        return self._bases[array]

    def _address(self, array: ArrayArgument, offset: str, base: str = "") -> str:
        wide = self.emit(f"zext i32 {offset} to i64")
        return self.emit(
            f"getelementptr {_stored(array)}, ptr {base or self._base(array)}, i64 {wide}"
        )

    def _offset(self, array: ArrayArgument, indices: tuple[Value, ...], varying: bool) -> str:
        """Of the clamped indices. Axes that are left out count as 0."""
        own, offset = self.type(ir.INT, varying), "zeroinitializer"
        suffix, one = (f"v{self.lanes}i32", "splat (i32 1)") if varying else ("i32", "1")
        for axis, length in enumerate(array.shape):
            size = self.name(length, varying)
            offset = self.emit(f"mul {own} {offset}, {size}")
            if axis < len(indices):
                index, last = (
                    self.name(indices[axis], varying),
                    self.emit(f"sub {own} {size}, {one}"),
                )
                index = self.intrinsic(
                    f"llvm.smax.{suffix}", own, f"{own} {index}", f"{own} zeroinitializer"
                )
                index = self.intrinsic(
                    f"llvm.smin.{suffix}", own, f"{own} {index}", f"{own} {last}"
                )
                offset = self.emit(f"add {own} {offset}, {index}")
        return offset

    def _read_lanes(self, array: ArrayArgument, indices: tuple[Value, ...]) -> str:
        *leading, last = indices
        own = self.vector(_stored(array))
        if last.shift and not any(index.varying for index in leading):
            running, step, column = last, 1, 0
        elif array.cols and leading[0].shift and last.op == "constant":
            running, step, column = (
                leading[0],
                array.cols,
                min(max(int(last.detail), 0), array.cols - 1),
            )
        else:
            address = self._addresses(array, self._offset(array, indices, True))
            return self._gathered(address, _stored(array), range(self.lanes))
        assert running.shift
        limit = self.name(array.shape[0 if step > 1 else -1])
        if running.modulus:
            limit = self.intrinsic(
                "llvm.smin.i32", "i32", f"i32 {limit}", f"i32 {self.name(running.modulus)}"
            )
        first = self.emit(f"add i32 %x, {self.name(running.shift)}")
        room = self.emit(f"sub i32 {limit}, {self.lanes - 1}")
        room = self.intrinsic("llvm.smax.i32", "i32", f"i32 {room}", "i32 0")
        found, plain, edge, after = self.room(own), *(self.fresh() for _ in range(3))
        fits = self.emit(f"icmp ult i32 {first}, {room}")
        self.lines.append(f"br i1 {fits}, label %{plain}, label %{edge}, !prof !1")
        self.label(plain)
        if step > 1:
            offset = self.emit(f"mul i32 {first}, {step}")
        else:
            offset = self.emit(f"add i32 {self._offset(array, tuple(leading), False)}, {first}")
        wide = self.vector(_stored(array), step * self.lanes)
        values = self.emit(f"load {wide}, ptr {self._address(array, offset)}, align 1")
        picks = self.listed(range(column, step * self.lanes, step))
        values = self.emit(f"shufflevector {wide} {values}, {wide} poison, {picks}")
        self.lines.append(f"store {own} {values}, ptr {found}")
        self.jump(after, edge)
        self.lines.append(f"store {own} {self._read_at_an_edge(array, indices)}, ptr {found}")
        self.jump(after, after)
        return self.emit(f"load {own}, ptr {found}")

    def _read_at_an_edge(self, array: ArrayArgument, indices: tuple[Value, ...]) -> str:
        """In a short loop, which is quick to compile."""
        scalar, words = _stored(array), self.vector("i32")
        places, found, lane = self.room(words), self.room(self.vector(scalar)), self.room("i32")
        self.lines += [
            f"store {words} {self._offset(array, indices, True)}, ptr {places}",
            f"store i32 0, ptr {lane}",
        ]
        top, after = self.fresh(), self.fresh()
        self.jump(top, top)
        now = self.emit(f"load i32, ptr {lane}")
        offset = self.emit(
            f"load i32, ptr {self.emit(f'getelementptr i32, ptr {places}, i32 {now}')}"
        )
        value = self.emit(f"load {scalar}, ptr {self._address(array, offset)}")
        self.lines.append(f"store {scalar} {value}, ptr {self._address(array, now, found)}")
        following = self.emit(f"add i32 {now}, 1")
        self.lines.append(f"store i32 {following}, ptr {lane}")
        self.lines.append(
            f"br i1 {self.emit(f'icmp ult i32 {following}, {self.lanes}')}, label %{top}, label %{after}"
        )
        self.label(after)
        return self.emit(f"load {self.vector(scalar)}, ptr {found}")

    def _addresses(
        self, array: ArrayArgument, offsets: str, base: str = ""
    ) -> Callable[[int], str]:
        """Of each lane, by way of the stack. Plain loads beat gather instructions on most chips."""
        if offsets not in self._nearby:
            self._nearby[offsets] = self.room(words := self.vector("i32"))
            self.lines.append(f"store volatile {words} {offsets}, ptr {self._nearby[offsets]}")

        def address(lane: int) -> str:
            place = self.emit(f"getelementptr i32, ptr {self._nearby[offsets]}, i32 {lane}")
            return self._address(array, self.emit(f"load volatile i32, ptr {place}"), base)

        return address

    def _gathered(self, address: Callable[[int], str], scalar: str, lanes: Sequence[int]) -> str:
        own, values = self.vector(scalar, len(lanes)), "poison"
        for slot, lane in enumerate(lanes):
            found = self.emit(f"load {scalar}, ptr {address(lane)}, align 1")
            values = self.emit(f"insertelement {own} {values}, {scalar} {found}, i32 {slot}")
        return values

    def _read_own(self, run: Value) -> list[str]:
        """Each pixel's own pair of a row, with plain loads. It is the opposite of `store`."""
        array, scalar = run.detail, _stored(run.detail)
        wide = self.vector(scalar, 2 * self.lanes)
        offset = self.emit(f"add i32 {self.name(run.args[1])}, {self.emit('mul i32 %x, 2')}")
        place, room, source = self._address(array, offset), self.room(wide), self.room("ptr")
        partial, after = self.fresh(), self.fresh()
        self.lines.append(f"store ptr {place}, ptr {source}")
        self.lines.append(f"br i1 %whole, label %{after}, label %{partial}, !prof !1")
        self.label(partial)
        self._copy_what_is_left(room, place, 2 * int(array.dtype[1]))
        self.lines.append(f"store ptr {room}, ptr {source}")
        self.jump(after, after)
        both = self.emit(f"load {wide}, ptr {self.emit(f'load ptr, ptr {source}')}, align 1")
        return [self._shuffled(wide, both, "poison", range(k, 2 * self.lanes, 2)) for k in (0, 1)]

    def _copy_what_is_left(self, target: str, source: str, bytes_a_pixel: int) -> None:
        """For the last group of a row."""
        length = self.emit(f"mul i32 {self.emit('sub i32 %last, %x')}, {bytes_a_pixel}")
        self.declarations["declare void @llvm.memcpy.p0.p0.i32(ptr, ptr, i32, i1)"] = None
        self.lines.append(
            f"call void @llvm.memcpy.p0.p0.i32(ptr {target}, ptr {source}, i32 {length}, i1 0)"
        )

    def _read_run(self, run: Value, count: int) -> list[str]:
        """Eight lanes at a time, in an order that lets the parts come apart within each 128 bits."""
        array, (index, further), scalar = run.detail, run.args, _stored(run.detail)
        base, eight = self._address(array, self.name(further)), self.vector(scalar, 8)
        if not run.varying:
            first = self._address(array, self.name(index), base)
            return [
                self.emit(f"load {scalar}, ptr {self._address(array, str(k), first)}")
                for k in range(count)
            ]
        address, groups = self._addresses(array, self.name(index, True), base), []
        for first_lane in range(0, self.lanes, 8):
            rows = []
            for start in range(0, 4, 4 // count):
                lanes = [
                    first_lane + start + half + k for half in (0, 4) for k in range(4 // count)
                ]
                if count == 2:
                    doubles = self._gathered(address, "double", lanes)
                    rows.append(self.emit(f"bitcast <4 x double> {doubles} to {eight}"))
                else:
                    four = self.vector(scalar, 4)
                    halves = [
                        self.emit(f"load {four}, ptr {address(lane)}, align 1") for lane in lanes
                    ]
                    rows.append(self._joined(halves, scalar, 4)[0])
            for _ in range(count // 2):  # Each round sorts the even values from the odd.
                pairs = list(zip(rows[::2], rows[1::2], strict=True))
                rows = [
                    self._shuffled(eight, *pair, (odd + k for k in (0, 2, 8, 10, 4, 6, 12, 14)))
                    for odd in (0, 1)
                    for pair in pairs
                ]
            groups.append(rows)
        return [self._joined(list(parts), scalar, 8)[0] for parts in zip(*groups, strict=True)]

    def _joined(self, parts: list[str], scalar: str, size: int) -> tuple[str, int]:
        """Vectors of that size end to end, and the size of the whole, which is rounded up."""
        while len(parts) > 1:
            pairs = zip_longest(parts[::2], parts[1::2], fillvalue="poison")
            parts = [
                self._shuffled(self.vector(scalar, size), *pair, range(2 * size)) for pair in pairs
            ]
            size *= 2
        return parts[0], size


def _stored(array: ArrayArgument) -> str:
    return _STORED.get(array.dtype, f"i{8 * int(array.dtype[1])}")
