"""Writes a traced shader out as LLVM text, with a vector lane for each pixel of a group.

A mask is a vector of whole words, as the chips hold it. LLVM would pack and unpack a vector of bits
wherever it crossed from one block to the next.
"""

import struct
from collections.abc import Iterable
from typing import Any

from sketchbook.compute.lanes import WIDTH
from sketchbook.compute.shading import ir
from sketchbook.compute.shading.ir import BOOL, F32, F64, FLOATS, LONG, U32, Value

SCALARS = {
    BOOL: "i1", ir.INT: "i32", ir.I32: "i32", U32: "i32", LONG: "i64", F32: "float", F64: "double",
}  # fmt: skip
_SUFFIXES = {"float": "f32", "double": "f64"}
_COMPARISONS = ("lt", "le", "eq", "ne")


class Writer:
    """Writes the arithmetic and the control of one function. `llvm_memory` adds the arrays."""

    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        self.declarations: dict[str, None] = {}
        self.entry: list[str] = []
        """What is done once for a row."""
        self.cleared: list[str] = []
        """What is done at the start of each group."""
        self.lines: list[str] = []
        self._names: dict[Any, str] = {}
        self._nearby: dict[Any, str] = {}
        """Those that hold only until the next label."""
        self._count, self._exits = 0, list[str]()

    def emit(self, text: str, lines: list[str] | None = None) -> str:
        self._count += 1
        (self.lines if lines is None else lines).append(f"%v{self._count} = {text}")
        return f"%v{self._count}"

    def fresh(self) -> str:
        self._count += 1
        return f"b{self._count}"

    def label(self, name: str) -> None:
        self.lines.append(f"{name}:")
        self._nearby = {}

    def vector(self, scalar: str, count: int = 0) -> str:
        return f"<{count or self.lanes} x {scalar}>"

    def type(self, type: str, varying: bool) -> str:
        return self.vector("i32" if type == BOOL else SCALARS[type]) if varying else SCALARS[type]

    def listed(self, numbers: Any) -> str:
        numbers = list(numbers)
        return f"<{len(numbers)} x i32> <{', '.join(f'i32 {n}' for n in numbers)}>"

    def intrinsic(self, name: str, result: str, *args: str) -> str:
        """Each argument is a type and a name."""
        types = ", ".join(arg[: arg.find(">") + 1] or arg.split()[0] for arg in args)
        self.declarations[f"declare {result} @{name}({types})"] = None
        return self.emit(f"call {result} @{name}({', '.join(args)})")

    def repeated(self, name: str, scalar: str, lines: list[str] | None = None) -> str:
        whole = self.vector(scalar)
        one = self.emit(f"insertelement {whole} poison, {scalar} {name}, i32 0", lines)
        mask = f"{self.vector('i32')} zeroinitializer"
        return self.emit(f"shufflevector {whole} {one}, {whole} poison, {mask}", lines)

    def name(self, value: Value, varying: bool = False) -> str:
        """With `varying`, a shared value is copied into every lane."""
        if varying and value.op == "constant":
            if value.type == BOOL:
                return f"splat (i32 {-(value.detail == 'True')})"
            return f"splat ({SCALARS[value.type]} {self.name(value)})"
        if varying and not value.varying:
            names, lines = (self._names, self.entry) if value.fixed else (self._nearby, None)
            if (value, True) not in names:
                own, scalar = self.name(value), SCALARS[value.type]
                if value.type == BOOL:
                    own, scalar = self.emit(f"sext i1 {own} to i32", lines), "i32"
                names[value, True] = self.repeated(own, scalar, lines)
            return names[value, True]
        if value.op in ("x", "y"):
            return "%cols" if value.op == "x" else "%y"
        if value.lazy and value not in self._nearby:
            self._nearby[value] = self.expression(value)
        return self._nearby[value] if value.lazy else self._names[value]

    def bits(self, mask: Value, varying: bool) -> str:
        """A mask with its type, as `select` takes it."""
        if not varying:
            return f"i1 {self.name(mask)}"
        signs = self.emit(f"icmp slt {self.vector('i32')} {self.name(mask, True)}, zeroinitializer")
        return f"{self.vector('i1')} {signs}"

    def any(self, mask: Value, among: str = "") -> str:
        if not mask.varying:
            return self.name(mask)
        words, whole = self.name(mask, True), self.vector("i32")
        if among:
            words = self.emit(
                f"select {self.vector('i1')} {among}, {whole} {words}, {whole} zeroinitializer"
            )
        return self._any_sign(words, self.lanes)

    def _any_sign(self, words: str, count: int) -> str:
        """Registers are joined first, which costs less than packing all their lanes."""
        whole = self.vector("i32", count)
        if count <= WIDTH:
            signs = self.emit(f"icmp slt {whole} {words}, zeroinitializer")
            signs = self.emit(f"bitcast {self.vector('i1', count)} {signs} to i{count}")
            return self.emit(f"icmp ne i{count} {signs}, 0")
        half = count // 2
        a, b = (self._shuffled(whole, words, "poison", range(k, k + half)) for k in (0, half))
        return self._any_sign(self.emit(f"or {self.vector('i32', half)} {a}, {b}"), half)

    def _shuffled(self, type: str, a: str, b: str, picks: Iterable[int]) -> str:
        return self.emit(f"shufflevector {type} {a}, {type} {b}, {self.listed(picks)}")

    def block(self, block: ir.Block) -> None:
        for item in block.items:
            match item:
                case Value():
                    if not item.lazy:
                        self._names[item] = self.expression(item)
                case ir.Keep():
                    self._keep(*item)
                case ir.When(None, inner):
                    self.block(inner)
                case ir.When(mask, inner) if mask:
                    inside, after = self.fresh(), self.fresh()
                    self.lines.append(f"br i1 {self.any(mask)}, label %{inside}, label %{after}")
                    self.label(inside)
                    self.block(inner)
                    self.jump(after, after)
                case ir.Loop(inner):
                    top, after = self.fresh(), self.fresh()
                    self._exits.append(after)
                    self.jump(top, top)
                    self.block(inner)
                    self.jump(top, self._exits.pop())
                case ir.Leave(mask):
                    test, on = self.any(mask), self.fresh()
                    self.lines.append(f"br i1 {test}, label %{on}, label %{self._exits[-1]}")
                    self.label(on)
                case ir.Fail(mask, code):
                    test, failed, on = self.any(mask, "%inside"), self.fresh(), self.fresh()
                    self.lines.append(f"br i1 {test}, label %{failed}, label %{on}, !prof !0")
                    self.lines += [f"{failed}:", f"ret i32 {code}"]
                    self.label(on)
                case _:
                    self.store(item)

    def jump(self, target: str, then: str) -> None:
        self.lines.append(f"br label %{target}")
        self.label(then)

    def store(self, store: ir.Store) -> None:
        raise NotImplementedError

    def access(self, value: Value) -> str:
        raise NotImplementedError

    def expression(self, value: Value) -> str:
        op, varying, detail = value.op, value.varying, value.detail
        own = self.type(value.type, varying)
        if op == "constant":
            return _constant(detail, value.type)
        if op in ("parameter", "load", "part") or op.startswith("run of"):
            return self.access(value)
        if op == "read":
            kept = self.emit(f"load {self._kept_type(detail)}, ptr {self._variable(detail)}")
            if detail.varying and not varying:  # It was only later that it came to vary.
                kept = self.emit(f"extractelement {self._kept_type(detail)} {kept}, i32 0")
                kept = self.emit(f"icmp ne i32 {kept}, 0") if detail.type == BOOL else kept
            return self.cast(kept, detail.type, value.type, varying)
        if op == "select":
            test, (a, b) = self.bits(value.args[0], varying), value.args[1:]
            return self.emit(
                f"select {test}, {own} {self.name(a, varying)}, {own} {self.name(b, varying)}"
            )
        given = value.args[0].type
        if op == "least":
            lanes = f"{self.vector(own)} {self.name(value.args[0], True)}"
            return self.intrinsic(f"llvm.vector.reduce.smin.v{self.lanes}i32", own, lanes)
        if op in ("first", "alike"):
            words, lanes = self.vector("i32"), self.name(value.args[0], True)
            first = self.emit(f"extractelement {words} {lanes}, i32 0")
            if op == "first":
                return first
            unlike = self._compare("ne", given, True, lanes, self.repeated(first, "i32"))
            unlike = self.emit(f"bitcast {unlike} to i{self.lanes}")
            return self.emit(f"icmp eq i{self.lanes} {unlike}, 0")
        args = [self.name(arg, varying) for arg in value.args]
        if op == "cast":
            return self.cast(args[0], given, value.type, varying)
        if op == "bits":
            return self.emit(f"bitcast {self.type(given, varying)} {args[0]} to {own}")
        if op in _COMPARISONS:
            bits = self._compare(op, given, varying, *args)
            return self.emit(f"sext {bits} to {own}") if varying else bits.rpartition(" ")[2]
        if op in ("min", "max"):
            beats = self._compare("lt", given, varying, *(args[::-1] if op == "min" else args))
            return self.emit(f"select {beats}, {own} {args[1]}, {own} {args[0]}")
        if op == "library":
            return self._library(detail, given, varying, args)
        if given in FLOATS:
            return self._on_floats(op, given, varying, args)
        return self._on_whole_numbers(op, given, varying, *args)

    def cast(self, name: str, before: str, after: str, varying: bool) -> str:
        old, new = self.type(before, varying), self.type(after, varying)
        if before == BOOL and after != BOOL:
            to_word = f"lshr {old} {name}, splat (i32 31)" if varying else f"zext i1 {name} to i32"
            return self.cast(self.emit(to_word), ir.I32, after, varying)
        if old == new:
            return name
        if before in FLOATS and after in FLOATS:
            how = "fpext" if after == F64 else "fptrunc"
        elif before in FLOATS:  # Out of range, it must give some number, and not "anything at all".
            how = "fptoui" if after == U32 else "fptosi"
            return self.emit(f"freeze {new} {self.emit(f'{how} {old} {name} to {new}')}")
        elif after in FLOATS:
            how = "uitofp" if before == U32 else "sitofp"
        else:
            how = "trunc" if before == LONG else "zext" if before == U32 else "sext"
        return self.emit(f"{how} {old} {name} to {new}")

    def _compare(self, op: str, type: str, varying: bool, a: str, b: str) -> str:
        if type in FLOATS:
            how = f"fcmp {'u' if op == 'ne' else 'o'}{op}"
        else:
            how = f"icmp {'' if op in ('eq', 'ne') else 'u' if type == U32 else 's'}{op}"
        result = self.emit(f"{how} {self.type(type, varying)} {a}, {b}")
        return f"{self.vector('i1') if varying else 'i1'} {result}"

    def _on_floats(self, op: str, type: str, varying: bool, args: list[str]) -> str:
        own = self.type(type, varying)
        if op in ("add", "sub", "mul", "div", "neg"):
            return self.emit(f"f{op} contract {own} {', '.join(args)}")
        suffix = (f"v{self.lanes}" if varying else "") + _SUFFIXES[SCALARS[type]]
        return self.intrinsic(
            f"llvm.{'fabs' if op == 'abs' else op}.{suffix}", own, f"{own} {args[0]}"
        )

    def _on_whole_numbers(self, op: str, type: str, varying: bool, a: str, b: str) -> str:
        own = self.type(type, varying)

        def number(n: int) -> str:
            return f"splat ({SCALARS[type]} {n})" if varying else str(n)

        def where(test: str, yes: str, no: str) -> str:
            return self.emit(f"select {test}, {own} {yes}, {own} {no}")

        if op in ("shl", "shr"):
            by = self.emit(f"and {own} {b}, {number(63 if type == LONG else 31)}")
            return self.emit(
                f"{op if op == 'shl' else 'lshr' if type == U32 else 'ashr'} {own} {a}, {by}"
            )
        if op not in ("mod", "floordiv"):
            return self.emit(f"{op} {own} {a}, {b}")
        # Division by 0 or -1 could trap, so those are answered without it.
        is_trivial = self.emit(
            f"icmp ult {own} {self.emit(f'add {own} {b}, {number(1)}')}, {number(2)}"
        )
        is_trivial = f"{self.vector('i1') if varying else 'i1'} {is_trivial}"
        safe = where(is_trivial, number(1), b)
        rest = self.emit(f"srem {own} {a}, {safe}")
        unlike = self._compare(
            "lt", type, varying, self.emit(f"xor {own} {rest}, {safe}"), number(0)
        )
        is_exact = self._compare("eq", type, varying, rest, number(0))
        rest = where(is_exact, rest, where(unlike, self.emit(f"add {own} {rest}, {safe}"), rest))
        if op == "mod":
            return rest
        whole = self.emit(f"sdiv {own} {self.emit(f'sub {own} {a}, {rest}')}, {safe}")
        return where(is_trivial, self.emit(f"mul {own} {a}, {b}"), whole)

    def _library(self, name: str, type: str, varying: bool, args: list[str]) -> str:
        scalar, function = SCALARS[type], name + ("f" if type == F32 else "")
        if not varying:
            return self.intrinsic(function, scalar, *(f"{scalar} {arg}" for arg in args))
        own, result = self.vector(scalar), "poison"
        for lane in range(self.lanes):
            given = [self.emit(f"extractelement {own} {arg}, i32 {lane}") for arg in args]
            part = self._library(name, type, False, given)
            result = self.emit(f"insertelement {own} {result}, {scalar} {part}, i32 {lane}")
        return result

    def _kept_type(self, variable: ir.Variable) -> str:
        return self.type(variable.type, variable.varying)

    def _variable(self, variable: ir.Variable) -> str:
        if variable not in self._names:
            self._names[variable] = self.room(self._kept_type(variable))
            self.cleared.append(
                f"store {self._kept_type(variable)} zeroinitializer, ptr {self._names[variable]}"
            )
        return self._names[variable]

    def room(self, type: str) -> str:
        return self.emit(f"alloca {type}", self.entry)

    def _keep(self, variable: ir.Variable, value: Value, mask: Value | None) -> None:
        own, place, varying = self._kept_type(variable), self._variable(variable), variable.varying
        new = self.cast(self.name(value, varying), value.type, variable.type, varying)
        if mask:
            old = self.emit(f"load {own}, ptr {place}")
            new = self.emit(f"select {self.bits(mask, varying)}, {own} {new}, {own} {old}")
        self.lines.append(f"store {own} {new}, ptr {place}")


def _constant(text: str, type: str) -> str:
    if type == BOOL:
        return text.lower()
    return "0x" + struct.pack(">d", float(text)).hex() if type in FLOATS else text
