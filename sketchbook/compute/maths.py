"""Small functions for kernels and shaders.

They are plain arithmetic, so they run on vector instructions, where the C library's sine would
not, and give the same answers on every device.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from sketchbook.compute.vectors import Vec, vec, vec2, vec4

# Kernels are typed by numba when they are compiled; to mypy these are just numbers.
f32: Any = np.float32
i32: Any = np.int32
u32: Any = np.uint32
u64: Any = np.uint64
floor: Any = np.floor
Array = Any
"""A numpy array, or under `--device cuda` an array on the card."""


class Bound(NamedTuple):
    """A picture as a shader gets it: `function(x, y, *args)` gives its colour at a place."""

    function: Callable[..., Any]
    args: tuple[Any, ...]

    def color_at(self, *place: Any) -> vec4:
        color = self.function(*vec2(*place), *self.args)
        return vec4(color) if len(color) == 4 else vec4(color, 1.0)


def anywhere(
    function: Callable[..., Any], on_arrays: Any = None, takes_a_place: bool = False
) -> Callable[..., Any]:
    """Lets ordinary Python call it too, with numbers or arrays. Whole numbers wrap, as in kernels.

    It works on each part of a vector, unless it `takes_a_place`, for whose x, y and z one stands.
    """

    @functools.wraps(function)
    def call(*args: Any, **named: Any) -> Any:
        if isinstance(args[0] if args else None, Bound):
            return args[0].color_at(*args[1:])
        if takes_a_place and any(isinstance(arg, Vec) for arg in args):
            args = tuple(part for arg in args for part in (arg if isinstance(arg, Vec) else [arg]))
        with np.errstate(all="ignore"):
            given = (arg.copy_to_host() if hasattr(arg, "copy_to_host") else arg for arg in args)
            result = (on_arrays or function)(
                *map(np.asarray, given), **{name: np.asarray(arg) for name, arg in named.items()}
            )
        if any(isinstance(arg, Vec) and np.shape(result) == (len(arg),) for arg in args):
            return vec(result)
        return result if np.ndim(result) else float(result)

    vars(call).update(py_func=function, takes_a_place=takes_a_place)
    return call


def where(test: bool, a: Any, b: Any) -> Any:
    """`a if test else b`, in a form that also works for each of several lanes."""
    return a if test else b


def in_any_lane(test: bool) -> bool:
    """For an `if` that skips work which is seldom needed. Its body must suit every lane."""
    return test


@functools.partial(anywhere, on_arrays=lambda x, low=0.0, high=1.0: np.fmin(np.fmax(x, low), high))
def clamp(x: float, low: float = 0.0, high: float = 1.0) -> float:
    """`x` held between two limits. NaN becomes `low`, so the result is safe as an index."""
    return min(high, max(low, x))


@anywhere
def mix(a: float, b: float, share: float) -> float:
    return a + (b - a) * share


@anywhere
def fract(x: float) -> float:
    return f32(x - floor(x))


@anywhere
def smoothstep(start: float, end: float, x: float) -> float:
    s = clamp((x - start) * (1.0 / (end - start)), 0.0, 1.0)
    return s * s * (3.0 - 2.0 * s)


def sine_of_turns(turns: float) -> float:
    # Whole turns go first, at the argument's own precision, so a late time stays smooth.
    part = f32(turns - floor(turns + 0.5))
    a = max(min(part, 0.5 - part), -0.5 - part)
    a *= math.tau
    q = a * a
    tail = -1.98412698e-4 + q * (2.75573192e-6 - q * 2.4108e-8)
    return a + a * q * (-0.166666667 + q * (8.33333333e-3 + q * tail))


def sin(x: float) -> float:
    return sine_of_turns(x * 0.15915494309189535)


def cos(x: float) -> float:
    return sine_of_turns(x * 0.15915494309189535 + 0.25)


def exp(x: float) -> float:
    a = f32(clamp(x * 0.0078125, -0.625, 0.6875))
    # Squaring e-1 rather than e keeps the low digits through seven doublings of the exponent.
    e = a + a * a * (0.5 + a * (0.166666667 + a * (0.0416666667 + a * (8.4e-3 + a * 1.39e-3))))
    e *= e + 2.0
    e *= e + 2.0
    e *= e + 2.0
    e += 1.0
    e *= e
    e *= e
    e *= e
    return e * e


def log(x: float, base: float) -> float:
    return np.log(x) / np.log(base)


def tanh(x: float) -> float:
    return 1.0 - 2.0 / (exp(2.0 * x) + 1.0)


def sqrt(x: float) -> float:
    return math.sqrt(x)


def hypot(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


def dist(a: Any, b: Any) -> float:
    total = 0.0
    for k in range(min(len(a), len(b))):
        total += (a[k] - b[k]) ** 2
    return math.sqrt(total)


def atan2(y: float, x: float) -> float:
    wide, tall = f32(abs(x)), f32(abs(y))
    low, high = min(wide, tall), max(max(wide, tall), 1e-30)
    folded = low > 0.41421356 * high
    r = where(folded, low - high, low) / where(folded, low + high, high)
    q = r * r
    angle = r + r * q * (-0.33333333 + q * (0.2 + q * (-0.14285714 + q * (0.1105 - q * 0.0745))))
    angle = where(folded, angle + 0.78539816, angle)
    angle = where(tall > wide, 1.57079633 - angle, angle)
    angle = where(x < 0.0, math.pi - angle, angle)
    return where(y < 0.0, -angle, angle)


def scramble(n: int) -> int:
    """32 well-mixed bits from 32 bits."""
    bits = u32(n)
    bits = (bits ^ (bits >> 16)) * 0x85EBCA6B
    bits = (bits ^ (bits >> 13)) * 0xC2B2AE35
    return bits ^ (bits >> 16)


@anywhere
def random(index: int, salt: int = 0) -> float:
    """From 0 to 1, and always the same for the same two whole numbers."""
    bits = scramble(scramble(i32(salt) + 1) + u32(i32(index)) * 0x9E3779B1)
    return f32(i32(bits >> 8)) * 5.9604645e-8


def counted(values: Any, least: int, most: int) -> Any:
    """What a user's function returned. It fails to compile unless that is so many numbers."""
    return values


@functools.partial(anywhere, takes_a_place=True)
def sample(grid: Array, x: float, y: float) -> float:
    """A grid's value or a picture's `vec4` at a place in canvas heights, which may be one `vec2`."""
    rows = grid.shape[0]
    return bilinear(grid, f32(x) * rows - 0.5, f32(y) * rows - 0.5)


def bilinear(grid: Array, col: float, row: float) -> float:
    """A grid's value at a fractional cell, held at the border beyond it."""
    last_row, last_col = i32(grid.shape[0] - 1), i32(grid.shape[1] - 1)
    col, row = clamp(col, 0.0, f32(last_col)), clamp(row, 0.0, f32(last_row))
    left, top = i32(col), i32(row)
    right, bottom = np.minimum(left + 1, last_col), np.minimum(top + 1, last_row)
    across = col - f32(left)
    upper = mix(f32(grid[top, left]), f32(grid[top, right]), across)
    lower = mix(f32(grid[bottom, left]), f32(grid[bottom, right]), across)
    return mix(upper, lower, row - f32(top))


def cell_under(place: float) -> int | None:
    """The row or column, if a shader's `place` is still the very centre of its own pixel."""
    return None


def cell_beside(place: float) -> Any:
    """The same and the distance from it, if `place` has only been moved as its neighbours' have."""
    return None


def centre_of(cell: int, pixel: float) -> float:
    """The place that `cell_under` knows again."""
    return (f32(i32(cell)) + 0.5) * pixel


def mirrored(index: int, count: int) -> int:
    """An index past either end, folded back about the first and the last of two or more."""
    period = 2.0 * f32(count - 1)
    return int(abs(f32(index) - np.rint(f32(index) / period) * period))


def halves_times(halves: int, factor: int) -> int:
    """Both 16-bit halves of a word times one factor, which is quicker than a whole product.

    Neither half may overflow.
    """
    return halves * factor


def within(window: Any, row: int, col: int) -> bool:
    """Whether a scattered item may add to this cell now. A window is top row, rows and columns."""
    return (u32(row - window[0]) < u32(window[1])) & (u32(col) < u32(window[2]))


def place(window: Any, row: int, col: int) -> int:
    return (row - window[0]) * window[2] + col


def accumulate(totals: Array, index: int, amount: int) -> None:
    """Add to a whole-number total. Such sums do not depend on order, so a GPU repeats itself."""
    totals[index] += amount


SHORT_TOPS = u64(0x8000_8000_8000_8000)


def saturating_sum(a: int, b: int) -> int:
    """Four 16-bit sums in one word, each of which stops at its largest. `b`'s are under 2**15."""
    low = (a & ~SHORT_TOPS) + b
    full = a & low & SHORT_TOPS
    return low | (a & SHORT_TOPS) | (full - (full >> 15))


def accumulate_shorts(totals: Array, index: int, amounts: int) -> None:
    totals[index] = saturating_sum(totals[index], amounts)


STAND_INS: dict[Any, Any] = {
    **{getattr(math, f.__name__): f for f in (sin, cos, exp, tanh, hypot, dist, atan2)},
    **{getattr(np, f.__name__): f for f in (sin, cos, exp, tanh, hypot, sqrt)},
    math.fmod: np.fmod,
    math.cbrt: np.cbrt,
    np.arctan2: atan2,
    np.clip: clamp,
    np.abs: abs,
    np.minimum: min,
    np.maximum: max,
    float: f32,
}
"""What a kernel gets when it calls the function on the left."""
