"""What `math` and numpy's functions become in a shader: arithmetic that runs in lanes on any chip."""

import math
from typing import Any

import numpy as np

from sketchbook.compute import maths
from sketchbook.compute.maths import atan2, f32, floor, i32, where
from sketchbook.compute.vectors import cross, dot, length, vec4


def float_bits(x: float) -> int:
    return f32(x).view(i32)


def from_bits(bits: int) -> float:
    return i32(bits).view(f32)


def _sine_of_turns(turns: float) -> float:
    s = f32(turns - np.rint(turns))
    q = s * s
    tail = -76.5800993 + q * (41.2053893 + q * -12.2712535)
    return s * (6.28318282 + q * (-41.3414214 + q * (81.5961837 + q * tail)))


def sin(x: float) -> float:
    return _sine_of_turns(x * 0.15915494309189535)


def cos(x: float) -> float:
    return _sine_of_turns(x * 0.15915494309189535 + 0.25)


def log2(x: float) -> float:
    bits = float_bits(x)
    exponent = (bits - 0x3F3504F3) >> 23  # This leaves the rest between the roots of 1/2 and 2.
    rest = from_bits(bits - (exponent << 23))
    s = (rest - 1.0) / (rest + 1.0)
    q = s * s
    series = 2.88539008 + q * (0.961796694 + q * (0.577078016 + q * (0.4122 + q * 0.332)))
    usual = where(x < math.inf, f32(exponent) + s * series, f32(x))
    return where(x > 0.0, usual, where(x == 0.0, -math.inf, math.nan))


def exp2(x: float) -> float:
    held = min(max(f32(x), -127.0), 127.49)
    whole = np.rint(held)
    s = held - whole
    tail = 0.00961812911 + s * (0.00133335581 + s * 0.000154035304)
    series = 1.0 + s * (0.693147181 + s * (0.240226507 + s * (0.0555041087 + s * tail)))
    return series * from_bits((i32(whole) + 127) << 23)


def exp(x: float) -> float:
    return exp2(x * 1.4426950408889634)


def power(x: float, y: float) -> float:
    size = where(y == 0.0, 1.0, exp2(y * log2(abs(x))))
    sign = where(y == floor(y), 1.0 - 2.0 * (y % 2.0), math.nan)
    return where(x < 0.0, size * sign, size)


def whole_power(x: int, y: int) -> int:
    result = 1
    for _ in range(min(y, 64)):
        result *= x
    return result


def log(x: float, base: float | None = None) -> float:
    return math.log2(x) * 0.6931471805599453 if base is None else math.log2(x) / math.log2(base)


def log10(x: float) -> float:
    return math.log2(x) * 0.30102999566398120


def tan(x: float) -> float:
    return sin(x) / cos(x)


def tanh(x: float) -> float:
    return 1.0 - 2.0 / (exp(2.0 * x) + 1.0)


def atan(x: float) -> float:
    return atan2(x, 1.0)


def asin(x: float) -> float:
    return atan2(x, math.sqrt((1.0 - x) * (1.0 + x)))


def acos(x: float) -> float:
    return atan2(math.sqrt((1.0 - x) * (1.0 + x)), x)


def cbrt(x: float) -> float:
    return math.copysign(abs(x) ** (1 / 3), x)


def hypot(*parts: float) -> float:
    total = parts[0] * parts[0]
    for k in range(1, len(parts)):
        total += parts[k] * parts[k]
    return math.sqrt(total)


def ceil(x: float) -> float:
    return -floor(-x)


def whole_floor(x: float) -> int:
    return int(floor(x))


def whole_ceil(x: float) -> int:
    return int(ceil(x))


def rounded(x: float, digits: int | None = None) -> float:
    return int(np.rint(x)) if digits is None else np.rint(x * 10.0**digits) / 10.0**digits


def fmod(x: float, y: float) -> float:
    return x - np.trunc(x / y) * y


def copysign(x: float, y: float) -> float:
    return where(float_bits(y) < 0, -abs(f32(x)), abs(f32(x)))


def sign(x: float) -> float:
    return where(x > 0, 1, where(x < 0, -1, x))


def square(x: float) -> float:
    return x * x


def radians(x: float) -> float:
    return x * (math.pi / 180)


def degrees(x: float) -> float:
    return x * (180 / math.pi)


def is_nan(x: float) -> bool:
    return x != x


def is_infinite(x: float) -> bool:
    return abs(x) == math.inf


def is_finite(x: float) -> bool:
    return abs(x) < math.inf


def divided(x: float, y: float) -> tuple[float, float]:
    return x // y, x % y


def total(parts: Any, start: float = 0) -> float:
    for part in parts:
        start += part
    return start


def any_of(parts: Any) -> bool:
    found = False
    for part in parts:
        found |= bool(part)
    return found


def all_of(parts: Any) -> bool:
    found = True
    for part in parts:
        found &= bool(part)
    return found


def color_at(function: Any, args: Any, x: float, y: float) -> Any:
    color = maths.counted(function(x, y, *args), 3, 4)
    return vec4(color) if len(color) == 4 else vec4(color, 1.0)


PARTWISE: dict[Any, Any] = {
    function: own
    for own, functions in {
        sin: (math.sin, np.sin),
        cos: (math.cos, np.cos),
        atan2: (math.atan2, np.arctan2),
        exp: (math.exp, np.exp),
        exp2: (math.exp2, np.exp2),
        log: (math.log, np.log),
        log10: (math.log10, np.log10),
        tan: (math.tan, np.tan),
        tanh: (math.tanh, np.tanh),
        atan: (math.atan, np.arctan),
        asin: (math.asin, np.arcsin),
        acos: (math.acos, np.arccos),
        cbrt: (math.cbrt, np.cbrt),
        hypot: (math.hypot, np.hypot),
        ceil: (np.ceil,),
        whole_floor: (math.floor,),
        whole_ceil: (math.ceil,),
        rounded: (round,),
        fmod: (math.fmod, np.fmod),
        copysign: (math.copysign, np.copysign),
        sign: (np.sign,),
        square: (np.square,),
        radians: (math.radians, np.radians, np.deg2rad),
        degrees: (math.degrees, np.degrees, np.rad2deg),
        is_nan: (math.isnan, np.isnan),
        is_infinite: (math.isinf, np.isinf),
        is_finite: (math.isfinite, np.isfinite),
    }.items()
    for function in functions
}
"""What a shader gets when it calls the function on the left, for each part of a vector."""
WHOLE: dict[Any, Any] = {
    math.dist: maths.dist,
    np.clip: maths.clamp,
    np.dot: dot,
    np.cross: cross,
    np.linalg.norm: length,
    divmod: divided,
    sum: total,
    np.sum: total,
    any: any_of,
    all: all_of,
}
