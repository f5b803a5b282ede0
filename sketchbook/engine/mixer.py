"""Mixes layers and scenes, and applies the master controls."""

from typing import Any, NamedTuple

from sketchbook import compute
from sketchbook.canvas import bloom
from sketchbook.canvas.colors_of import opaque, premultiplied
from sketchbook.canvas.compositor import Compositor
from sketchbook.canvas.pixels import alpha_of, unpack, with_alpha
from sketchbook.compute.maths import Array, mix
from sketchbook.engine.limiter import FlashLimiter

BLENDS_BY_ALPHA = ("over", "multiply")
"""For the others, where a layer has nothing is the same as where it is black."""


class Part(NamedTuple):
    pixels: Array
    blend: str
    opacity: float
    has_alpha: bool = False


class Mixer:
    """Lays pictures over one another. What it returns is reused by the next mix of that name."""

    def __init__(self, size: tuple[int, int], transparent: bool = False) -> None:
        self._size, self.transparent = size, transparent
        self._compositors: dict[str, Compositor] = {}
        self.limiter = FlashLimiter()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_compositors": {}}

    def mix(self, name: str, parts: list[Part]) -> Array:
        """The parts from the bottom up. One that needs no work is handed back as it is."""
        parts = [part for part in parts if part.opacity > 0]
        solid = parts and parts[0].opacity == 1 and parts[0].blend in ("over", "screen", "lighten")
        if solid and len(parts) == 1 and parts[0].has_alpha == self.transparent:
            return parts[0].pixels
        onto = self._cleared(name, self.transparent)
        if solid and parts[1:]:
            under, above, *parts = parts
            how: dict[str, Any] = {"blend": above.blend, "opacity": above.opacity}
            onto.lay_over(under.pixels, self._color_of(above), above.pixels, **how)
        for part in parts:
            onto.paint(self._color_of(part), part.pixels, blend=part.blend, opacity=part.opacity)
        onto.settle()
        return onto.pixels

    def dissolve(self, first: Array, second: Array, share: float) -> Array:
        onto = self._cleared("dissolve", False)
        onto.lay_over(first, opaque, second, blend="over", opacity=share)
        return self._with_alpha(onto, first, second, share)

    def finish(self, pixels: Array, values: dict[str, Any], time: float) -> Array:
        gain = 0.0 if values["blackout"] else values["brightness"]
        if gain != 1 or values["bloom"]:
            onto = self._cleared("master", False)
            if values["bloom"] and gain:
                bloom.paint(onto, pixels, values["bloom"], gain)
            else:
                onto.paint(_amplified, pixels, float(gain))
            pixels = self._with_alpha(onto, pixels, pixels, 0.0)
        return self.limiter.limit(pixels, time, values["blackout"]) if values["limiter"] else pixels

    def _color_of(self, part: Part) -> Any:
        by_alpha = part.has_alpha and (self.transparent or part.blend in BLENDS_BY_ALPHA)
        return premultiplied if by_alpha else opaque

    def _with_alpha(self, onto: Compositor, first: Array, second: Array, share: float) -> Array:
        if self.transparent:
            compute.grid(_alpha_between, onto.whole, onto.pixels, first, second, float(share))
        return onto.pixels

    def _cleared(self, name: str, shows_alpha: bool) -> Compositor:
        if name not in self._compositors:
            self._compositors[name] = Compositor(self._size)
            self._compositors[name].show_alpha(shows_alpha)
        self._compositors[name].fade(0.0, shortcuts=1000)
        return self._compositors[name]


def _alpha_between(
    y: int, x: int, pixels: Array, first: Array, second: Array, share: float
) -> None:
    """Added light is as solid as it is bright."""
    red, green, blue = unpack(pixels[y, x])
    alpha = mix(alpha_of(first[y, x]), alpha_of(second[y, x]), share)
    pixels[y, x] = with_alpha(pixels[y, x], max(max(alpha, red), max(green, blue)), 0.5)


def _amplified(y: int, x: int, pixels: Array, gain: float) -> tuple[float, ...]:
    red, green, blue = unpack(pixels[y, x])
    return red * gain, green * gain, blue * gain, 1.0
