"""Arithmetic on single numbers while a shader is traced: which type a result has, and how it is made."""

import math
import operator
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sketchbook.compute.shading.ir import (
    BOOL,
    F32,
    F64,
    FLOATS,
    I32,
    INT,
    INT_REACH,
    LONG,
    U32,
    Builder,
    Value,
)

SMALL, USUAL = 64, 1 << 29
"""Reaches. Whole numbers are sorted into a few, so that most edits leave the code the same."""
_PYTHON: dict[str, Any] = {
    "add": operator.add, "sub": operator.sub, "mul": operator.mul, "div": operator.truediv,
    "floordiv": operator.floordiv, "mod": operator.mod, "and": operator.and_,
    "or": operator.or_, "xor": operator.xor, "shl": operator.lshift, "shr": operator.rshift,
    "min": min, "max": max, "lt": operator.lt, "le": operator.le, "eq": operator.eq,
    "ne": operator.ne,
}  # fmt: skip
_NO_CHANGE = {"add": 0, "sub": 0, "mul": 1, "div": 1}
BITWISE, COMPARISONS = ("and", "or", "xor", "shl", "shr"), ("lt", "le", "eq", "ne")


class Refusal(Exception):
    """The tracer adds the file and line."""


@dataclass(eq=False)
class Literal:
    """A number that a user wrote. It becomes an argument, so that changing it compiles nothing."""

    number: float
    uses: dict[str, Value] = field(default_factory=dict)


@dataclass(eq=False)
class Timed:
    """A small number for each pixel, plus a large, precise one that they share, such as the time.

    A sine or a remainder takes whole turns off the shared part first. So a late show stays smooth,
    though no pixel's own arithmetic is in double precision.
    """

    own: Value
    shared: Value


def is_number(thing: Any) -> bool:
    return isinstance(thing, Value | Literal | Timed | int | float)


def known(thing: Any) -> Any:
    """Its value, if that is known while tracing, or else None."""
    if isinstance(thing, Literal):
        return thing.number
    return thing if isinstance(thing, int | float) else None


def type_of(number: Any) -> str:
    if isinstance(number, Value):
        return number.type
    plain = known(number)
    if plain is None or isinstance(plain, float):
        return F32
    return BOOL if isinstance(plain, bool) else INT if abs(plain) <= USUAL else LONG


def varies(number: Any) -> bool:
    own = number.own if isinstance(number, Timed) else number
    return isinstance(own, Value) and own.varying


def wider(a: str, b: str) -> str:
    if a == b or BOOL in (a, b):
        return b if a == BOOL else a
    return F64 if F64 in (a, b) else F32 if F32 in (a, b) else LONG


class Numbers:
    """Takes and gives Python numbers, `Literal`s, `Timed`s and `Value`s."""

    def __init__(self, builder: Builder) -> None:
        self.b = builder
        self.literals: list[Any] = []
        """The values of the parameters that follow the arguments."""

    def value(self, number: Any, type: str | None = None) -> Value:
        """As a plain value, of that type or of its own."""
        b = self.b
        if isinstance(number, Timed):
            common = F32 if number.own.varying and type != F64 else F64
            number = b.op(
                "add", common, *(self.value(p, common) for p in (number.own, number.shared))
            )
        type = type or type_of(number)
        if isinstance(number, Value):
            return self._converted(number, type)
        plain = _as(known(number), type)
        if not isinstance(number, Literal) or type == BOOL:
            return b.constant(plain, type)
        if type not in number.uses:
            reach = next((r for r in (SMALL, 1 << 15, USUAL) if abs(plain) <= r), INT_REACH)
            number.uses[type] = b.parameter(type, reach if type == INT else 0)
            self.literals.append(plain)
        return number.uses[type]

    def _converted(self, value: Value, type: str) -> Value:
        b = self.b
        if value.type == type:
            return value
        if type == BOOL:
            return b.op("ne", BOOL, value, b.constant(_as(0, value.type), value.type))
        if value.type in FLOATS and type not in FLOATS:
            if type in (INT, LONG):  # Out of range, a conversion is undefined.
                ends = [b.constant(end, value.type) for end in (-(2.0**30), 2.0**30)]
                value = b.op("min", value.type, ends[1], b.op("max", value.type, ends[0], value))
                return self._converted(b.op("cast", INT, value, reach=1 << 30), type)
        elif type == INT and value.type == LONG:
            ends = [b.constant(end, LONG) for end in (-(1 << 30), 1 << 30)]
            value = b.op("min", LONG, ends[1], b.op("max", LONG, ends[0], value))
        made = b.op("cast", type, value, reach=1 if value.type == BOOL else INT_REACH)
        if {type, value.type} == {INT, I32}:
            made.shift, made.modulus = value.shift, value.modulus
        return made

    def binary(self, name: str, a: Any, b: Any) -> Any:
        if not (is_number(a) and is_number(b)):
            raise Refusal("arithmetic needs single numbers or vectors, not arrays, tuples or text")
        if name in BITWISE and (type_of(a) in FLOATS or type_of(b) in FLOATS):
            raise Refusal("&, |, ^, << and >> take whole numbers")
        if known(a) is not None and known(b) is not None:
            with suppress(ArithmeticError, ValueError):
                result = _PYTHON[name](known(a), known(b))
                result = _as(result, LONG) if type(result) is int else result
                is_users = isinstance(a, Literal) or isinstance(b, Literal)
                return Literal(result) if is_users and not isinstance(result, bool) else result
        if type_of(a) in FLOATS and type(b) in (int, float) and b == _NO_CHANGE.get(name):
            return a
        if (timed := self._timed(name, a, b)) is not None:
            return timed
        common = self.common_type(a, b)
        if name == "div" and common not in FLOATS:
            common = F32
        elif common == BOOL and name not in ("and", "or", "xor"):
            common = INT
        x, y = self.value(a, common), self.value(b, common)
        if name in COMPARISONS:
            return self.b.op(name, BOOL, x, y)
        if name in ("mod", "floordiv"):
            return self._divided(name, x, y)
        if common == INT:
            return self._whole(name, x, y)
        made = self.b.op(name, common, x, y)
        if name in ("add", "sub") and common == F32 and x.centre_of and not y.varying:
            made.beside = x.centre_of, y if name == "add" else self.b.op("neg", F32, y)
        return made

    def common_type(self, a: Any, b: Any) -> str:
        for own, other in ((a, b), (b, a)):
            if (
                type_of(own) in (I32, U32)
                and type_of(other) in (INT, LONG)
                and known(other) is not None
            ):
                return type_of(own)
        common = wider(type_of(a), type_of(b))
        is_shared = not any(varies(n) for n in (a, b) if type_of(n) == F64)
        return F32 if common == F64 and is_shared and (varies(a) or varies(b)) else common

    def _whole(self, name: str, x: Value, y: Value) -> Value:
        """It moves to 64 bits only if the result might not fit in 32."""
        larger = max(x.reach, y.reach)
        reach = {
            "add": x.reach + y.reach,
            "sub": x.reach + y.reach,
            "mul": x.reach * y.reach,
            "min": larger,
            "max": larger,
            "and": 2 * larger,
            "or": 2 * larger,
            "xor": 2 * larger,
        }.get(name, math.inf)
        if reach > INT_REACH:
            return self.b.op(name, LONG, self.value(x, LONG), self.value(y, LONG))
        own, other = (y, x) if name == "add" and y.shift else (x, y)
        made = self.b.op(name, INT, x, y, reach=int(reach))
        if name in ("add", "sub") and own.shift and not own.modulus and not other.varying:
            made.shift, made.lazy = self.b.op(name, INT, own.shift, other), True
        return made

    def _divided(self, name: str, x: Value, y: Value) -> Value:
        """Rounding down, as in Python. A whole number divided by zero gives zero."""
        b, type = self.b, x.type
        if type in FLOATS:
            whole = b.op("floor", type, b.op("div", type, x, y))
            return (
                whole if name == "floordiv" else b.op("sub", type, x, b.op("mul", type, whole, y))
            )
        if type == LONG:
            return b.op(name, LONG, x, y)
        wraps = name == "mod" and x.shift and not x.modulus and not y.varying
        b.lazy = bool(wraps)  # Chips cannot divide whole numbers in lanes, and doubles are exact.
        exact = self._divided(name, self.value(x, F64), self.value(y, F64))
        exact = b.op("select", F64, self.value(y, BOOL), exact, b.constant(0.0, F64))
        made = b.op("cast", type, exact, reach=y.reach if name == "mod" else x.reach)
        b.lazy = False
        if wraps:
            made.shift, made.modulus = x.shift, y
        return made

    def _timed(self, name: str, a: Any, b: Any) -> Any:
        is_timed = isinstance(a, Timed) or isinstance(b, Timed)
        if not is_timed and F64 not in (type_of(a), type_of(b)):
            return None
        if any(varies(n) and type_of(n) == F64 for n in (a, b)):
            return None
        if name in ("add", "sub") and (is_timed or varies(a) or varies(b)):
            (own_a, shared_a), (own_b, shared_b) = self.split(a), self.split(b)
            return Timed(self._joined(name, own_a, own_b), self._joined(name, shared_a, shared_b))
        if name == "mul" and isinstance(b, Timed):
            a, b = b, a
        if not isinstance(a, Timed) or isinstance(b, Timed) or varies(b):
            return None
        near, far = self.value(b, F32), self.value(b, F64)
        if name in ("mul", "div"):
            return Timed(self.b.op(name, F32, a.own, near), self.b.op(name, F64, a.shared, far))
        if name == "mod":
            rest = self.value(self._divided("mod", a.shared, far), F32)
            return self._divided("mod", self.b.op("add", F32, a.own, rest), near)
        return self.rounded("floor", self.binary("div", a, b)) if name == "floordiv" else None

    def split(self, number: Any) -> tuple[Value | None, Value | None]:
        if isinstance(number, Timed):
            return number.own, number.shared
        if varies(number):
            return self.value(number, F32), None
        return None, self.value(number, F64)

    def _joined(self, name: str, a: Value | None, b: Value | None) -> Value:
        if a and b:
            return self.b.op(name, a.type, a, b)
        if b and name == "sub":
            return self.b.op("neg", b.type, b)
        return a or b  # type: ignore[return-value]

    def rounded(self, how: str, number: Any) -> Any:
        """By `floor` or `rint`."""
        if not isinstance(number, Timed):
            return self.of_float(how, number)
        b, whole = self.b, self.b.op("floor", F64, number.shared)
        rest = self.value(b.op("sub", F64, number.shared, whole), F32)
        return Timed(b.op(how, F32, b.op("add", F32, number.own, rest)), whole)

    def of_float(self, name: str, *numbers: Any, detail: str | None = None) -> Value:
        """`floor`, `trunc`, `rint`, `sqrt`, or a function of the C library's."""
        values = [self.checked(number) for number in numbers]
        type = F64 if any(value.type == F64 for value in values) else F32
        return self.b.op(name, type, *(self.value(value, type) for value in values), detail=detail)

    def checked(self, number: Any, type: str | None = None) -> Value:
        if not is_number(number):
            raise Refusal("this needs a single number")
        return self.value(number, type)

    def negated(self, number: Any) -> Any:
        if known(number) is not None:
            return Literal(-number.number) if isinstance(number, Literal) else -number
        if isinstance(number, Value) and number.type in FLOATS:
            return self.b.op("neg", number.type, number)
        return self.binary("sub", 0, number)

    def absolute(self, number: Any) -> Any:
        if known(number) is None and type_of(number) in FLOATS:
            return self.of_float("abs", number)
        return self.binary("max", number, self.negated(number))

    def truth(self, thing: Any) -> Value | bool:
        if isinstance(thing, Value | Timed):
            return self.value(thing, BOOL)
        return bool(thing.number if isinstance(thing, Literal) else thing)

    def both(self, a: Value | bool, b: Value | bool) -> Value | bool:
        if isinstance(a, bool) or isinstance(b, bool):
            return False if a is False or b is False else b if a is True else a
        return self.b.op("and", BOOL, a, b)

    def all(self, tests: Iterable[Value | bool]) -> Value | bool:
        result: Value | bool = True
        for test in tests:
            result = self.both(result, test)
        return result

    def opposite(self, test: Value | bool) -> Value | bool:
        return (
            not test if isinstance(test, bool) else self.b.op("xor", BOOL, test, self.value(True))
        )

    def select(self, test: Value | bool, a: Any, b: Any) -> Any:
        if isinstance(test, bool):
            return a if test else b
        type = self.common_type(a, b)
        type = F32 if type == F64 and test.varying and not (varies(a) or varies(b)) else type
        x, y = self.value(a, type), self.value(b, type)
        return self.b.op("select", type, test, x, y, reach=max(x.reach, y.reach))


def _as(number: Any, type: str) -> Any:
    if type in FLOATS or type == BOOL:
        with np.errstate(over="ignore"):
            return {F32: lambda n: float(np.float32(n)), F64: float, BOOL: bool}[type](number)
    if isinstance(number, float):
        number = int(min(max(-(2.0**30), number), 2.0**30))
    if type == INT:
        return min(max(int(number), -INT_REACH), INT_REACH)
    bits = 64 if type == LONG else 32
    half = 0 if type == U32 else 1 << (bits - 1)
    return (int(number) + half) % (1 << bits) - half
