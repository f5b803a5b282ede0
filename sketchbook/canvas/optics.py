"""Light through a moving surface, seen from straight above."""

import math
from functools import cache
from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.canvas.caustics import bending, caustics
from sketchbook.canvas.compositor import Compositor
from sketchbook.canvas.pixels import dither
from sketchbook.canvas.stretch import scaled_at, slopes_at, stretch
from sketchbook.compute.device import Kernel, in_lanes
from sketchbook.compute.maths import Array, clamp, f32, i32, sqrt, u32
from sketchbook.compute.texture import FINE, FULL, channels, sampled

PLAIN_LIGHT = 96.0
SUN_SLANT = 0.11
"""How far sunlight travels sideways for each unit of depth. Light and eye on one line would
magnify every bright thread into a blot."""
ABSORPTION = (2.6, 0.55, 0.12)
"""Per canvas height of depth, at a tint of 1: water takes the red first."""


def refract(
    onto: Compositor, height: Array, floor: Array, showing: object, *, depth: float, index: float,
    shading: float, light: float, glints: float, tint: float, fringe: float, blend: str,
    opacity: float,
) -> None:  # fmt: skip
    """`showing` stays equal for as long as the floor does, or is None."""
    surface = stretch(onto, "surface", height, slopes=True)
    lit = bool(light and depth and index != 1) and not onto.skipping
    if lit:
        brightness = stretch(onto, "caustics", caustics(onto, height, depth, index, SUN_SLANT))
        floor, plain = onto.scratch("lit floor", floor.shape, np.uint32), floor
        if onto.outdated("lit floor", showing):
            compute.copy(floor, plain)
        compute.grid(_light_floor, floor.shape, floor, brightness, float(light))
    unit = FULL * (256 * PLAIN_LIGHT if lit else 1)
    water = tuple(math.exp(-rate * depth * tint) / unit for rate in ABSORPTION)
    look = float(shading), float(shading * glints * 8 * (index - 1) / (index + 1))
    bent = compute.Step(_bend, (surface, float(depth * onto.height * FINE), float(index)))
    green = sampled(
        floor, compute.Step(_looking(shading > 0, fringe > 0), (1.0 + fringe, look), bent)
    )
    colors = sampled(floor, compute.Step(_look_again, (), green)) if fringe > 0 else green
    onto.paint(_seen(lit, fringe > 0), water, blend=blend, opacity=opacity, after=colors)


@in_lanes
def _light_floor(y: int, x: int, floor: Array, brightness: Any, strength: float) -> None:
    """The light goes in the alpha byte, so one look-up fetches it with the colour."""
    gain = sqrt(clamp(scaled_at(brightness, y, x, strength, 1.0 - strength), 0.0, 7.0))
    floor[y, x] = (floor[y, x] & 0xFFFFFF) | (u32(i32(gain * PLAIN_LIGHT + dither(y, x))) << 24)


def _bend(y: int, x: int, surface: Any, depth: float, index: float) -> tuple[float, ...]:
    east, south = slopes_at(surface, y, x, 1.0)
    return east, south, depth * bending(east * east + south * south, index)


@cache
def _looking(shaded: bool, fringed: bool) -> Kernel:
    def look(y: int, x: int, bent: Any, blue: float, lighting: Any) -> Any:
        """Where on the floor a pixel looks; how the surface dims it and shines; where blue looks."""
        east, south, reach = bent
        facing, shine = 1.0, 0.0
        if shaded:
            facing = clamp(1.0 + east * (0.6 * lighting[0]) + south * (0.8 * lighting[0]), 0.2, 1.8)
            # The sun's glint, and the sky, which a steep surface reflects more of.
            u, v = east - 0.1, south - 0.16
            sun = (1 / 900) / (1 / 900 + u * u + v * v)
            sky = min(east * east + south * south, 0.25 / 0.35)
            shine = (1.6 * lighting[1]) * sun * sun + (0.35 * lighting[1]) * sky
        col, row = f32(i32(x * FINE)), f32(y * FINE)
        if fringed:
            further = col + blue * reach * east, row + blue * reach * south
            return col + reach * east, row + reach * south, (facing, shine, further)
        return col + reach * east, row + reach * south, (facing, shine)

    return look


def _look_again(y: int, x: int, found: Any) -> Any:
    color, (facing, shine, (col, row)) = found
    return col, row, (facing, shine, color)


@cache
def _seen(lit: bool, fringed: bool) -> Kernel:
    def seen(y: int, x: int, found: Any, water: Any) -> tuple[float, ...]:
        color, passed = found
        red, green, blue, light = channels(passed[2] if fringed else color)
        gain, shine = passed[0] * light if lit else passed[0], passed[1]
        if fringed:
            # Blue is looked up where it really lands, and red taken to differ as much the other way.
            other = channels(color)
            ratio = other[3] / max(light, 1.0) if lit else 1.0
            red, blue = red + red - other[0] * ratio, other[2] * ratio
        red, green, blue = red * water[0], green * water[1], blue * water[2]
        if lit:  # Focused light spills into the other channels, as it does on film.
            shine += 0.5 * max(max(green, max(red, blue)) * gain - 1.0, 0.0)
        return red * gain + shine, green * gain + shine, blue * gain + shine, 1.0

    return seen
