"""The operations of a traced shader. Every value is one number for each pixel of a group."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

BOOL, INT, I32, U32, LONG, F32, F64 = "bool", "int", "i32", "u32", "long", "f32", "f64"
"""An INT is a user's whole number that is known to fit in 32 bits. I32 and U32 wrap."""
FLOATS = (F32, F64)
INT_REACH = (1 << 31) - 1


@dataclass(eq=False, slots=True)
class Value:
    op: str
    type: str
    args: tuple[Value, ...] = ()
    detail: Any = None
    varying: bool = False
    """It may differ between the pixels of a group."""
    fixed: bool = False
    """It is the same for a whole row, and is worked out before it."""
    reach: int = 0
    """The most that an INT can be, either side of zero."""
    shift: Value | None = None
    """It is the column plus this, so an array can be read at it with one load."""
    modulus: Value | None = None
    """It is that only while it lies from 0 to below this."""
    lazy: bool = False
    """It is worked out only where it is used, which for such an index is seldom."""
    centre_of: Value | None = None
    """It is the centre of this row or column, in canvas heights."""
    beside: tuple[Value, Value] | None = None
    """It is the centre of this row or column, plus this length that all the group shares."""


@dataclass(eq=False, slots=True)
class Variable:
    """Starts as zero. Its type is the widest of all that is kept in it."""

    type: str = BOOL
    varying: bool = False
    reach: int = 0


@dataclass(eq=False)
class ArrayArgument:
    place: int
    """Among the parameters."""
    dtype: str
    shape: tuple[Value, ...]
    cols: int
    """The length of its rows, if they are so short that the code is made for it; otherwise 0."""


class Keep(NamedTuple):
    variable: Variable
    value: Value
    mask: Value | None


class Store(NamedTuple):
    """At each pixel's own index. Several values fill a row."""

    array: ArrayArgument
    row: Value | None
    values: tuple[Value, ...]


class Fail(NamedTuple):
    mask: Value
    code: int


@dataclass(eq=False)
class Block:
    items: list[Any] = field(default_factory=list)
    known: dict[Any, Value] = field(default_factory=dict)


class When(NamedTuple):
    """The block may be skipped if the mask is false for every pixel."""

    mask: Value | None
    block: Block


class Leave(NamedTuple):
    """Leave the loop, unless the mask is true for some pixel."""

    mask: Value


class Loop(NamedTuple):
    block: Block


class Builder:
    """Collects operations. One that was done before, in this block or round it, is not done again."""

    def __init__(self) -> None:
        self.before_row, self.body = Block(), Block()
        self.parameters: list[str] = []
        """The type of each, or "array"."""
        self.failures: list[str] = []
        self.cost = 0
        self.lazy = False
        self._open = [self.body]

    def op(self, name: str, type: str, *args: Value, detail: Any = None, reach: int = 0) -> Value:
        key, fixed, varying = (name, type, args, detail), True, False
        for arg in args:
            fixed, varying = fixed and arg.fixed, varying or arg.varying
        for block in (self.before_row,) if fixed else self._open:
            if key in block.known:
                return block.known[key]
        value = Value(name, type, args, detail, varying, fixed, reach, lazy=self.lazy and varying)
        block = self.before_row if fixed else self._open[-1]
        block.known[key] = value
        block.items.append(value)
        self.cost += varying
        return value

    def constant(self, number: Any, type: str) -> Value:
        reach = abs(int(number)) if type == INT else 0
        return self.op("constant", type, detail=repr(number), reach=reach)

    def parameter(self, type: str, reach: int = 0) -> Value:
        self.parameters.append(type)
        return self.op("parameter", type, detail=len(self.parameters) - 1, reach=reach)

    def read(self, variable: Variable) -> Value:
        value = Value("read", variable.type, (), variable, variable.varying, False, variable.reach)
        self.add(value)
        return value

    def add(self, item: Any) -> None:
        self._open[-1].items.append(item)

    @contextmanager
    def inside(self, block: Block) -> Iterator[Block]:
        self._open.append(block)
        try:
            yield block
        finally:
            self._open.pop()


def walk(block: Block) -> Iterator[Any]:
    for item in block.items:
        yield item
        if isinstance(item, When | Loop):
            yield from walk(item.block)


def prune(builder: Builder, results: tuple[Value, ...]) -> None:
    """Drop all that no store, failure or result depends on."""
    keeps: dict[Variable, list[Value | None]] = {}
    waiting: list[Value | None] = list(results)
    for item in walk(builder.body):
        if isinstance(item, Keep):
            keeps.setdefault(item.variable, []).extend([item.value, item.mask])
        elif isinstance(item, Store):
            waiting += [item.row, *item.values, *item.array.shape]
        elif isinstance(item, Fail | When | Leave):
            waiting.append(item.mask)
    needed: set[Any] = set()
    while waiting:
        if (value := waiting.pop()) is None or value in needed:
            continue
        needed.add(value)
        waiting += [*value.args, value.shift, value.modulus]
        if isinstance(value.detail, Variable) and value.detail not in needed:
            needed.add(value.detail)
            waiting += keeps.get(value.detail, ())
        elif isinstance(value.detail, ArrayArgument):
            waiting += value.detail.shape

    def is_needed(item: Any) -> bool:
        if isinstance(item, When | Loop):
            item.block.items = list(filter(is_needed, item.block.items))
        if isinstance(item, Value | Keep):
            return (item if isinstance(item, Value) else item.variable) in needed
        return True

    for block in (builder.before_row, builder.body):
        block.items = list(filter(is_needed, block.items))
