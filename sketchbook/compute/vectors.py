"""Vectors for shaders. They are tuples with arithmetic, and work the same in plain Python."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from sketchbook.errors import SketchbookError

Operand = float | Sequence[float]
V = TypeVar("V", bound="Vec")


def swizzle_places(name: str, size: int) -> list[int] | None:
    """Which parts `.xy` or `.bgr` picks, if it is such a name."""
    for letters in ("xyzw"[:size], "rgba"[:size]):
        if 1 <= len(name) <= 4 and set(name) <= set(letters):
            return [letters.index(letter) for letter in name]
    return None


def _partwise(function: Any, swapped: bool = False) -> Callable[[V, Operand], V]:
    def method(self: V, other: Any) -> V:
        others = other if np.ndim(other) else (other,) * len(self)
        if len(others) != len(self):
            raise SketchbookError(
                f"A vec{len(self)} cannot be combined with {len(others)} numbers."
            )
        pairs = zip(others, self, strict=True) if swapped else zip(self, others, strict=True)
        return type(self)(*(function(a, b) for a, b in pairs))

    return method


class Vec(tuple[float, ...]):
    """Made of numbers and shorter vectors, or of one number for all its parts. It never changes."""

    __slots__ = ()
    size: ClassVar[int]
    x: float
    y: float
    xy: vec2
    yx: vec2

    def __new__(cls, *parts: Operand) -> Self:
        flat = [float(n) for part in parts for n in (part if np.ndim(part) else [part])]  # type: ignore[union-attr, arg-type]
        if len(flat) not in (1, cls.size):
            raise SketchbookError(
                f"A {cls.__name__} takes 1 or {cls.size} numbers, not {len(flat)}."
            )
        return tuple.__new__(cls, flat * (cls.size // len(flat)))

    def __getattr__(self, name: str) -> Any:
        if (places := swizzle_places(name, len(self))) is None:
            raise AttributeError(f"a {type(self).__name__} has no {name!r}")
        return vec([self[place] for place in places]) if len(places) > 1 else self[places[0]]

    def __repr__(self) -> str:
        return f"{type(self).__name__}{tuple(self)}"

    def __array_ufunc__(self, function: Any, method: str, *given: Any, **options: Any) -> Any:
        """So that `np.sin` of a vector is a vector."""
        result = getattr(function, method)(*map(np.asarray, given), **options)
        return type(self)(result) if np.shape(result) == (len(self),) and not options else result

    def __neg__(self) -> Self:
        return type(self)(*(-part for part in self))

    def __abs__(self) -> Self:
        return type(self)(*map(abs, self))

    __add__ = _partwise(operator.add)  # type: ignore[assignment]
    __radd__ = _partwise(operator.add, True)
    __sub__ = _partwise(operator.sub)
    __rsub__ = _partwise(operator.sub, True)
    __mul__ = _partwise(operator.mul)  # type: ignore[assignment]
    __rmul__ = _partwise(operator.mul, True)  # type: ignore[assignment]
    __truediv__ = _partwise(operator.truediv)
    __rtruediv__ = _partwise(operator.truediv, True)
    __floordiv__ = _partwise(operator.floordiv)
    __rfloordiv__ = _partwise(operator.floordiv, True)
    __mod__ = _partwise(operator.mod)
    __rmod__ = _partwise(operator.mod, True)
    __pow__ = _partwise(operator.pow)
    __rpow__ = _partwise(operator.pow, True)


class vec2(Vec):
    """A place or a direction: `sb.vec2(x, y)`."""

    __slots__ = ()
    size = 2


class _Solid(Vec):
    """The names that editors should offer for three parts or more. Any other order works too."""

    __slots__ = ()
    z: float
    r: float
    g: float
    b: float
    xz: vec2
    yz: vec2
    xyz: vec3
    rgb: vec3
    bgr: vec3


class vec3(_Solid):
    """A place in space, or a colour: `sb.vec3(p.xy, 1)`."""

    __slots__ = ()
    size = 3


class vec4(_Solid):
    """A colour with its alpha: `sb.vec4(c.rgb, 0.5)`."""

    __slots__ = ()
    size = 4
    w: float
    a: float
    zw: vec2


SIZES: dict[int, type[Vec]] = {2: vec2, 3: vec3, 4: vec4}


def vec(parts: Sequence[float]) -> Any:
    """The vector of that length."""
    return SIZES[len(parts)](*parts)


def _is_number(thing: Any) -> bool:
    return np.isscalar(thing)


def dot(a: Any, b: Any) -> float:
    if _is_number(a):
        return a * b
    products = vec(a) * b
    total = products[0]
    for k in range(1, len(products)):
        total += products[k]
    return total


def length(v: Any) -> float:
    return abs(v) if _is_number(v) else math.sqrt(dot(v, v))


def distance(a: Any, b: Any) -> float:
    return length((a if _is_number(a) else vec(a)) - b)


def normalize(v: V) -> V:
    """The same direction at a length of 1. A vector of zeros stays so."""
    return (v if _is_number(v) else vec(v)) * (1.0 / max(length(v), 1e-30))


def cross(a: Sequence[float], b: Sequence[float]) -> vec3:
    return vec3(a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


def reflect(direction: V, normal: Sequence[float]) -> V:
    """A direction after it bounces off a surface, whose `normal` has a length of 1."""
    return vec(direction) - vec(normal) * (2.0 * dot(direction, normal))


def rotate(v: V, angle: float, axis: Sequence[float] = (0.0, 0.0, 1.0)) -> V:
    """By radians, from x towards y, which on the canvas is clockwise. A vec3 turns about `axis`."""
    c, s = math.cos(angle), math.sin(angle)
    if len(v) == 2:
        return vec((c * v[0] - s * v[1], s * v[0] + c * v[1]))
    unit = normalize(vec(axis))
    return vec(v) * c + cross(unit, v) * s + unit * (dot(unit, v) * (1.0 - c))


def hsv(hue: float, saturation: float = 1.0, value: float = 1.0) -> vec3:
    """A colour. The hue goes round from red once in every 1."""
    sixths = (vec3(1.0, 2 / 3, 1 / 3) + hue) % 1.0 * 6.0
    pure = np.minimum(np.maximum(abs(sixths - 3.0) - 1.0, 0.0), 1.0)
    return value * (1.0 + saturation * (pure - 1.0))  # type: ignore[return-value]
