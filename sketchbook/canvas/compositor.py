"""The trail compositor: a floating-point picture that fades instead of clearing.

Values are sRGB from 0 to 1. Every mark is one pass that fades, blends and packs together, because
the passes over memory are what a frame costs.
"""

import math
from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.compute.device import Box, Kernel, wrapping
from sketchbook.compute.maths import Array, clamp, f32, i32, u32
from sketchbook.errors import unknown
from sketchbook.params import BLENDS

Rgb = tuple[float, float, float]
OVER, ADD, SCREEN, LIGHTEN = range(4)
KNEE = 0.6
"""Added light is exact up to here, and then eases towards white without ever clipping."""


class Compositor:
    def __init__(self, size: tuple[int, int]) -> None:
        self.width, self.height = size
        self.whole: Box = (0, self.height, 0, self.width)
        self.pixels = compute.zeros((self.height, self.width), np.uint32)
        self._light: tuple[Array, ...] = ()
        self._in_light = False
        self._keep, self._background = 0.0, (0.0, 0.0, 0.0)
        self._blank = True
        self._shortcuts = 0
        self._scratch: dict[str, Array] = {}

    def fade(self, keep: float, background: Rgb = (0.0, 0.0, 0.0), shortcuts: int = 2) -> None:
        """Keep this share of the picture's difference from the background, as of the next mark.

        With nothing kept, the first `shortcuts` marks skip the floating-point copy.
        """
        self._keep, self._background = 0.0 if self._blank else keep, background
        self._shortcuts = shortcuts if keep == 0 else 0

    def clear(self) -> None:
        """Forget the picture, so that the next frame starts from its background."""
        self._blank = True

    def paint(
        self, color: Kernel, *args: Any, blend: str = "over", opacity: float = 1.0,
        box: Box | None = None,
    ) -> None:  # fmt: skip
        """Blend in `color(y, x, *args) -> (red, green, blue, alpha)`."""
        if blend not in BLENDS:
            raise unknown("blend", blend, BLENDS)
        if box not in (None, self.whole):
            self.settle()
        direct = self._shortcuts > 0
        self._shortcuts -= direct
        if not direct and not self._in_light:
            self._light = self._light or tuple(compute.zeros(self.pixels.shape) for _ in range(3))
            if self._keep:
                compute.grid(_unpack_into, self.whole, self.pixels, *self._light)
        self._in_light = not direct
        how = float(self._keep), self._background, BLENDS.index(blend), float(opacity)
        planes = () if direct else self._light
        compute.grid(_painter(color, direct), box or self.whole, self.pixels, planes, how, *args)
        self._keep, self._blank = 1.0, False

    def settle(self) -> None:
        """Carry out a fade that no mark has."""
        if self._keep != 1:
            self.paint(_nothing)

    def scratch(self, name: str, shape: tuple[int, ...], dtype: Any = np.float32) -> Array:
        """Working memory that lasts from frame to frame. It starts as zeros."""
        if name not in self._scratch or self._scratch[name].shape != shape:
            self._scratch[name] = compute.zeros(shape, dtype)
        return self._scratch[name]


def kept(half_life: float, dt: float) -> float:
    return math.exp2(-dt / half_life) if half_life > 0 else 0.0


def unpack(pixel: int) -> tuple[float, float, float]:
    bits = i32(pixel)
    return (
        f32((bits >> 16) & 255) * (1 / 255),
        f32((bits >> 8) & 255) * (1 / 255),
        f32(bits & 255) * (1 / 255),
    )


def pack(red: float, green: float, blue: float, rounding: float) -> int:
    r, g, b = (
        i32(red * 255.0 + rounding),
        i32(green * 255.0 + rounding),
        i32(blue * 255.0 + rounding),
    )
    return u32((r << 16) | (g << 8) | b) | 0xFF000000


def dither(y: int, x: int) -> float:
    """Evenly spread rounding, so gradients do not band. An exact 8-bit level is never moved."""
    return f32(i32((u32(x) * 3242174889 + u32(y) * 2447445414) >> 8)) * (0.94 / 2**24) + 0.03


def add_softly(below: float, light: float) -> float:
    """Adds on an unbounded scale and maps that back under 1, so the order does not matter."""
    room = min(1.0 - below, 1.0 - KNEE)
    excess = max(light - max(KNEE - below, 0.0), 0.0)
    eased = 1.0 - room / (1.0 + excess * room * (1.0 / (1.0 - KNEE) ** 2))
    return eased if excess > 0.0 else below + light


def _blended(below: float, above: float, alpha: float, blend: int) -> float:
    light = max(0.0, above * alpha)
    if blend == ADD:
        return clamp(add_softly(below, min(light, 1e6)), 0.0, 1.0)
    above = clamp(above, 0.0, 1.0)
    if blend == SCREEN:
        above += below - above * below
    elif blend == LIGHTEN:
        above = max(above, below)
    return below + (above - below) * clamp(alpha, 0.0, 1.0)


def _faded(level: float, keep: float, background: float) -> float:
    left = (level - background) * keep
    return background + (left if abs(left) > 1e-6 else 0.0)


@wrapping
def _painter(color: Kernel, direct: bool) -> Kernel:
    def paint(y: int, x: int, pixels: Array, light: Any, how: Any, *args: Any) -> None:
        keep, background, blend, opacity = how
        if direct:
            r, g, b = unpack(pixels[y, x])
        else:
            r, g, b = light[0][y, x], light[1][y, x], light[2][y, x]
        red, green, blue, alpha = color(y, x, *args)
        r = _blended(_faded(r, keep, background[0]), red, alpha * opacity, blend)
        g = _blended(_faded(g, keep, background[1]), green, alpha * opacity, blend)
        b = _blended(_faded(b, keep, background[2]), blue, alpha * opacity, blend)
        if not direct:
            light[0][y, x], light[1][y, x], light[2][y, x] = r, g, b
        pixels[y, x] = pack(r, g, b, dither(y, x))

    return paint


def _nothing(y: int, x: int) -> tuple[float, ...]:
    return 0.0, 0.0, 0.0, 0.0


def _unpack_into(y: int, x: int, pixels: Array, red: Array, green: Array, blue: Array) -> None:
    red[y, x], green[y, x], blue[y, x] = unpack(pixels[y, x])
