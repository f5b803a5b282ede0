"""Mixes layers and scenes, and applies the master controls."""

from typing import Any

from sketchbook.canvas import bloom
from sketchbook.canvas.compositor import Compositor, unpack
from sketchbook.canvas.pictures import opaque
from sketchbook.compute.maths import Array
from sketchbook.engine.limiter import FlashLimiter
from sketchbook.params import Choice, Knob, Param


class _Declared:
    blackout = Param(False)
    freeze = Param(False, help="Pause every layer")
    brightness = Param(1.0, 0, 2)
    bloom = Param(0.0, 0, 2)
    limiter = Param(True, help="Allow at most three large flashes a second")
    crossfade = Param(2.0, 0, 60, unit="s", help="Between scenes")
    glide = Param(0.0, 0, 60, unit="s", help="Into a preset")
    on_bar = Param(False, help="Edits, presets and scenes wait for the next bar")
    code = Choice("off", ["off", "shown", "recorded"], help="The source, over the picture")
    errors = Param(True, help="Show errors in the window")


KNOBS = {name: knob for name, knob in vars(_Declared).items() if isinstance(knob, Knob)}
ACTIONS: dict[str, tuple[str | None, str]] = {
    "restart": (None, "Start the scene again"),
    "step": (None, "Go on one frame while frozen"),
}
Part = tuple[Array, str, float]
"""Pixels, a blend and an opacity."""


class Mixer:
    def __init__(self, size: tuple[int, int]) -> None:
        self._size = size
        self._desks: dict[str, Compositor] = {}
        self.limiter = FlashLimiter()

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
        if name not in self._desks:
            self._desks[name] = Compositor(self._size)
        self._desks[name].fade(0.0, shortcuts=1000)
        return self._desks[name]


def _amplified(y: int, x: int, pixels: Array, gain: float) -> tuple[float, ...]:
    red, green, blue = unpack(pixels[y, x])
    return red * gain, green * gain, blue * gain, 1.0
