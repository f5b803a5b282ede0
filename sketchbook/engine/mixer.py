"""Mixes layers and scenes, and applies the master controls."""

from typing import Any

from sketchbook.canvas import bloom
from sketchbook.canvas.compositor import Compositor, unpack
from sketchbook.canvas.pictures import opaque
from sketchbook.compute.maths import Array
from sketchbook.engine.limiter import FlashLimiter

Part = tuple[Array, str, float]
"""Pixels, a blend and an opacity."""


class Mixer:
    """Lays pictures over one another. What it returns is reused by the next mix of that name."""

    def __init__(self, size: tuple[int, int]) -> None:
        self._size = size
        self._compositors: dict[str, Compositor] = {}
        self.limiter = FlashLimiter()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_compositors": {}}

    def mix(self, name: str, parts: list[Part]) -> Array:
        """The parts from the bottom up. One opaque part is handed back as it is."""
        parts = [part for part in parts if part[2] > 0]
        solid = parts and parts[0][2] == 1 and parts[0][1] != "add"
        if solid and len(parts) == 1:
            return parts[0][0]
        onto = self._cleared(name)
        if solid:
            (under, *_), (pixels, blend, opacity), *parts = parts
            onto.lay_over(under, opaque, pixels, blend=blend, opacity=opacity)
        for pixels, blend, opacity in parts:
            onto.paint(opaque, pixels, blend=blend, opacity=opacity)
        onto.settle()
        return onto.pixels

    def finish(self, pixels: Array, values: dict[str, Any], time: float) -> Array:
        gain = 0.0 if values["blackout"] else values["brightness"]
        if gain != 1 or values["bloom"]:
            onto = self._cleared("master")
            if values["bloom"] and gain:
                bloom.paint(onto, pixels, values["bloom"], gain)
            else:
                onto.paint(_amplified, pixels, float(gain))
            pixels = onto.pixels
        return self.limiter.limit(pixels, time) if values["limiter"] else pixels

    def _cleared(self, name: str) -> Compositor:
        if name not in self._compositors:
            self._compositors[name] = Compositor(self._size)
        self._compositors[name].fade(0.0, shortcuts=1000)
        return self._compositors[name]


def _amplified(y: int, x: int, pixels: Array, gain: float) -> tuple[float, ...]:
    red, green, blue = unpack(pixels[y, x])
    return red * gain, green * gain, blue * gain, 1.0
