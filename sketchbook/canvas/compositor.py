"""The trail compositor: a floating-point picture that fades instead of clearing.

Values are sRGB from 0 to 1. Every mark is one pass that fades, blends and packs together, because
the passes over memory are what a frame costs.
"""

import math
from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.compute.device import Box, Kernel, Scatter, Step, wrapping
from sketchbook.compute.maths import Array, clamp, f32, i32, u32
from sketchbook.errors import unknown
from sketchbook.params import BLENDS

Rgb = tuple[float, float, float]
OVER, ADD, SCREEN, LIGHTEN = range(4)
BARE, PIXELS, UNDER, LIGHT = range(4)
"""What a mark is blended with: black, the packed frame, another frame, or the floating-point copy."""
HALF_LIVES_TO_VANISH = 56
"""After so many, the odds are a million to one against a mark moving any pixel of a 4K frame."""
BLACK = 0xFF000000
KNEE = 0.6
"""Added light is exact up to here, and then eases towards white without ever clipping."""


class Compositor:
    def __init__(self, size: tuple[int, int]) -> None:
        self.width, self.height = size
        self.whole: Box = (0, self.height, 0, self.width)
        self.pixels = compute.zeros((self.height, self.width), np.uint32)
        self._light: tuple[Array, ...] = ()
        self._in_light = False
        self._keep = 0.0
        self._background: tuple[float, ...] = (0.0, 0.0, 0.0)
        self._blank = True
        self._shortcuts = 0
        self._scratch: dict[str, Array] = {}
        self._painted: dict[str, object] = {}
        """For scratch pictures that are kept: what each one shows now."""
        self.skipping = False
        """Marks are checked but not painted, as no frame that is wanted would show them."""
        self.doubt = 0.0
        """The most by which the picture may differ from one with no mark skipped, from 0 to 1."""

    def __getstate__(self) -> dict[str, Any]:
        """A snapshot holds only what the next frame depends on."""
        light = self._light if self._in_light else ()
        return vars(self) | {"_scratch": {}, "_painted": {}, "_light": light}

    def fade(self, keep: float, background: Rgb = (0.0, 0.0, 0.0), shortcuts: int = 3) -> None:
        """Keep this share of the picture's difference from the background, as of the next mark.

        With nothing kept, the first `shortcuts` marks skip the floating-point copy.
        """
        self._keep = 0.0 if self._blank else keep
        self._background = tuple(min(max(level, 0.0), 1.0) for level in background)
        self._shortcuts = shortcuts if keep == 0 else 0

    def clear(self) -> None:
        """Forget the picture, so that the next frame starts from its background."""
        self._blank = True

    def paint(
        self, color: Kernel, *args: Any, blend: str = "over", opacity: float = 1.0,
        box: Box | None = None, after: Scatter | Step | None = None,
    ) -> None:  # fmt: skip
        """Blend in `color(y, x, *args) -> (red, green, blue, alpha)`.

        `after` a job, its result for the pixel comes before the arguments.
        """
        if blend not in BLENDS:
            raise unknown("blend", blend, BLENDS)
        if self.skipping:
            return self._skipped()
        if box not in (None, self.whole):
            self.settle()
        keep, route = float(self._keep), self._route(blend)
        if self._shortcuts:
            self._shortcuts -= 1
        elif not self._in_light:
            self._light = self._light or tuple(compute.zeros(self.pixels.shape) for _ in range(3))
            if keep:
                compute.grid(_unpack_into, self.whole, self.pixels, *self._light)
        self._in_light = route == LIGHT
        # The little extra keeps a fade to black clear of denormal numbers, which are slow.
        how = keep, tuple(level * (1 - keep) + 1e-12 for level in self._background), float(opacity)
        painter = _painter(color, route, OVER if route == BARE else BLENDS.index(blend))
        args = self.pixels, self._light if self._in_light else (), how, *args
        if after:
            compute.after(after, _with_result(painter), box or self.whole, *args)
        else:
            compute.grid(painter, box or self.whole, *args)
        self._keep, self._blank, self.doubt = 1.0, False, self.doubt * keep

    def would_replace(self, blend: str, opacity: float) -> bool:
        """Whether an opaque mark over the whole canvas would leave only its own packed pixels."""
        return opacity == 1 and blend in BLENDS and self._route(blend) == BARE

    def replace(self, cell: Kernel, *args: Any, after: Scatter | Step) -> None:
        """Where a mark `would_replace`, `cell(y, x, result, pixels, *args)` may write them itself."""
        compute.after(after, cell, self.whole, self.pixels, *args)
        self._replaced()

    def _replaced(self) -> None:
        self._shortcuts -= 1
        self._keep, self._blank, self._in_light, self.doubt = 1.0, False, False, 0.0

    def _skipped(self) -> None:
        self._keep, self._blank, self._shortcuts, self.doubt = 1.0, False, 0, 1.0

    def _route(self, blend: str) -> int:
        if self.skipping or not self._shortcuts:
            return LIGHT
        return PIXELS if self._keep or any(self._background) or blend == "add" else BARE

    def lay_over(self, under: Array, color: Kernel, *args: Any, blend: str, opacity: float) -> None:
        """Become another frame with a mark on it, in one pass instead of two."""
        painter, how = (
            _painter(color, UNDER, BLENDS.index(blend)),
            (1.0, (0.0, 0.0, 0.0), float(opacity)),
        )
        compute.grid(painter, self.whole, self.pixels, (under,), how, *args)
        self._keep, self._background, self._blank, self._in_light = (
            1.0,
            (0.0, 0.0, 0.0),
            False,
            False,
        )

    def settle(self) -> None:
        """Carry out a fade that no mark has."""
        if self._route("over") == BARE:
            compute.fill(self.pixels, BLACK)
            self._replaced()
        elif self._keep != 1:
            self.paint(_nothing)

    def outdated(self, name: str, showing: object) -> bool:
        """Whether a scratch picture that is kept must be painted again, which the caller then does.

        `showing` stays equal for as long as it need not be, or is None.
        """
        if self.skipping or (showing is not None and self._painted.get(name) == showing):
            return False
        self._painted[name] = showing
        return True

    def scratch(self, name: str, shape: tuple[int, ...], dtype: Any = np.float32) -> Array:
        """Working memory that starts as zeros. It mostly lasts, but a snapshot leaves it out."""
        if name not in self._scratch or self._scratch[name].shape != shape:
            self._scratch[name] = compute.zeros(shape, dtype)
        return self._scratch[name]


def kept(half_life: float, dt: float, time: float) -> float:
    """The share of a trail that is left after `dt`.

    Its last bits vary with the time. Otherwise a steady pixel could stop a rounding error short
    of its level, and where it stopped would depend on frames long gone.
    """
    share = math.exp2(-dt / half_life) if half_life > 0 else 0.0
    return share if share > 0.99999 else share * (1 + 3e-7 * math.sin(1e4 * time))


def unpack(pixel: int) -> tuple[float, float, float]:
    bits = i32(pixel)
    return (
        f32((bits >> 16) & 255) * (1 / 255),
        f32((bits >> 8) & 255) * (1 / 255),
        f32(bits & 255) * (1 / 255),
    )


def pack(red: float, green: float, blue: float, rounding: float) -> int:
    return _packed(red, green, blue, 255.0, rounding)


def _packed(red: float, green: float, blue: float, top: float, rounding: float) -> int:
    r, g, b = i32(red * top + rounding), i32(green * top + rounding), i32(blue * top + rounding)
    return u32((r << 16) | (g << 8) | b) | 0xFF000000


def dither_bits(y: int, x: int) -> int:
    """Evenly spread over any patch of pixels, in its upper bits."""
    return u32(i32(x) * -1052792407 + i32(y) * -1847521882)


def dither(y: int, x: int) -> float:
    """Evenly spread rounding, so gradients do not band. An exact 8-bit level is never moved."""
    return f32(i32(dither_bits(y, x))) * (0.94 / 2**32) + 0.5


def add_softly(below: float, light: float) -> float:
    """Adds on an unbounded scale and maps that back under 1, so the order does not matter."""
    plain = min(below + light, max(below, KNEE))
    room = 1.0 - plain
    return 1.0 - room / (1.0 + (below + light - plain) * room * (1.0 / (1.0 - KNEE) ** 2))


@wrapping
def _painter(color: Kernel, route: int, blend: int) -> Kernel:
    """Compiled for one route and one blend, as most of a pixel's work would be choosing."""
    bare, under, in_light = route == BARE, route == UNDER, route == LIGHT
    adds, screens, lightens = blend == ADD, blend == SCREEN, blend == LIGHTEN

    def blended(below: float, above: float, alpha: float) -> float:
        if adds:
            return add_softly(below, clamp(above * alpha, 0.0, 1e6))
        above, alpha = clamp(above, 0.0, 1.0), clamp(alpha, 0.0, 1.0)
        if bare:
            return above
        if screens:
            above += below - above * below
        if lightens:
            above = max(above, below)
        return below + (above - below) * alpha

    def paint(y: int, x: int, pixels: Array, light: Any, how: Any, *args: Any) -> None:
        keep, ground, opacity = how
        if in_light:
            r, g, b = light[0][y, x], light[1][y, x], light[2][y, x]
        elif under:
            r, g, b = unpack(light[0][y, x])
        else:
            r, g, b = unpack(pixels[y, x])
        red, green, blue, alpha = color(y, x, *args)
        r = blended(r * keep + ground[0], red, alpha * opacity)
        g = blended(g * keep + ground[1], green, alpha * opacity)
        b = blended(b * keep + ground[2], blue, alpha * opacity)
        if in_light:
            light[0][y, x], light[1][y, x], light[2][y, x] = r, g, b
        # Over black, alpha only scales the colour, and packing scales it anyway.
        top = 255.0 * clamp(alpha * opacity, 0.0, 1.0) if bare else 255.0
        pixels[y, x] = _packed(r, g, b, top, dither(y, x))

    return paint


@wrapping
def _with_result(paint: Kernel) -> Kernel:
    def finish(
        y: int, x: int, result: Any, pixels: Array, light: Any, how: Any, *args: Any
    ) -> None:
        paint(y, x, pixels, light, how, result, *args)

    return finish


def _nothing(y: int, x: int) -> tuple[float, ...]:
    return 0.0, 0.0, 0.0, 0.0


def _unpack_into(y: int, x: int, pixels: Array, red: Array, green: Array, blue: Array) -> None:
    red[y, x], green[y, x], blue[y, x] = unpack(pixels[y, x])
