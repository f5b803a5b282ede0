"""Light through a moving surface, seen from straight above."""

import math
from functools import cache
from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.canvas.compositor import Compositor, dither
from sketchbook.canvas.stretch import slopes_at, stretch, scaled_at
from sketchbook.compute.device import Kernel, in_lanes
from sketchbook.compute.maths import Array, accumulate, clamp, f32, i32, mix, place, sqrt, u32, where, within
from sketchbook.compute.texture import FULL, FINE, channels, folded, sampled

WHOLE = 128
"""A patch of light is shared out in so many parts, across and again down."""
LIGHT_UNIT, PLAIN_LIGHT = WHOLE * WHOLE, 96.0
SUN_SLANT = 0.11
"""How far sunlight travels sideways for each unit of depth. Light and eye on one line would
magnify every bright thread into a blot."""
ABSORPTION = (2.6, 0.55, 0.12)
"""Per canvas height of depth, at a tint of 1: water takes the red first."""


def bending(slope_squared: float, index: float) -> float:
    """Snell's law: a ray lands this times the slope times the depth from where it entered."""
    q = sqrt(index * index + (index * index - 1.0) * slope_squared)
    return (q - 1.0) / (q + slope_squared)


def caustics(
    onto: Compositor, height: Array, depth: float, index: float = 1.333, slant: float = 0.0
) -> Array:
    """The brightness of the floor under a surface that spans the canvas. Its mean is 1.

    Heights and depth are in canvas heights. The light through each cell spreads over the rectangle
    where the cell's sides land.
    """
    height = compute.array(height)
    (rows, cols), light = height.shape, onto.scratch("light", height.shape)
    east, south = (onto.scratch(side, (rows + 1, cols)) for side in ("east", "south"))
    shift = min(round(slant * depth * rows), min(rows, cols) - 1)
    compute.grid(_land, height.shape, east, south, height, float(depth * rows), float(index), shift)
    args = compute.flat(east), compute.flat(south), rows, cols
    compute.after(
        compute.Scatter(_patch, _spread, height.size, args, height.shape, np.int32),
        _brightness,
        height.shape,
        light,
    )
    return light


def _mirrored(i: int, count: int) -> int:
    return min(max(i, -1 - i), count - 1)


@in_lanes
def _land(
    y: int, x: int, east: Array, south: Array, height: Array, depth: float, index: float, shift: int
) -> None:
    rows, cols = i32(height.shape[0]), i32(height.shape[1])
    row, col = i32(y - shift), i32(x - shift)
    here = height[_mirrored(row, rows), _mirrored(col, cols)]
    across = (height[_mirrored(row, rows), _mirrored(col + 1, cols)] - here) * f32(rows)
    down = (height[_mirrored(row + 1, rows), _mirrored(col, cols)] - here) * f32(rows)
    reach = depth * bending(across * across + down * down, index)
    # Light that would land outside is reflected back by the pool's side, so none is lost.
    east[y + 1, x] = where(x < cols - 1, folded(f32(x) + 1.0 + reach * across, f32(cols)), -1.0)
    south[y + 1, x] = where(y < rows - 1, folded(f32(y) + 1.0 + reach * down, f32(rows)), f32(rows))


def _ordered(a: float, b: float, size: float) -> tuple[int, int]:
    """In 256ths of a cell, at least one of them apart, and inside the grid."""
    low = min(i32(min(a, b) * 256.0 + 0.5), i32(size * 256.0) - 1)
    return low, min(max(i32(max(a, b) * 256.0 + 0.5), low + 1), low + 16 * 256)


def _shares(low: int, high: int) -> int:
    """How far across its span, out of `WHOLE`, a patch passes the ends of its first two cells."""
    per_step, first_end = WHOLE / f32(high - low), f32(256 - (low & 255))
    first, second = min(first_end * per_step, WHOLE), min((first_end + 256.0) * per_step, WHOLE)
    return i32(first + 0.5) | (i32(second + 0.5) << 16)


@in_lanes
def _patch(i: int, east: Array, south: Array, rows: int, cols: int) -> tuple[float, float, Any]:
    """`east` and `south` start with a row of zeros. Each row's last `east` is -1, for its neighbour.

    Most patches lie within three cells each way. For those the record has the shares ready.
    """
    end = where(east[i + cols] >= 0.0, east[i + cols], f32(cols))
    left, right = _ordered(max(east[i + cols - 1], 0.0), end, f32(cols))
    upper, lower = _ordered(south[i], south[i + cols], f32(rows))
    col, row = left >> 8, upper >> 8
    small = (right <= (col + 3) << 8) & (lower <= (row + 3) << 8) & (col + 3 <= cols)
    record = (
        where(small, -1 - col, left), where(small, _shares(left, right), right),
        where(small, row, upper), where(small, _shares(upper, lower), lower),
    )  # fmt: skip
    return f32(row), f32((lower - 1) >> 8), record


def _spread(patch: Any, light: Array, window: Any) -> None:
    if patch[0] >= 0:
        _spread_widely(patch, light, window)
        return
    col, across, row, down = -1 - patch[0], patch[1], patch[2], patch[3]
    first, second = across & 0xFFFF, across >> 16
    ends = i32(0), down & 0xFFFF, down >> 16, i32(WHOLE)
    for k in range(3):
        if within(window, row + i32(k), col):
            at, strip = place(window, row + i32(k), col), ends[k + 1] - ends[k]
            accumulate(light, at, strip * first)
            accumulate(light, at + 1, strip * (second - first))
            accumulate(light, at + 2, strip * (WHOLE - second))


def _spread_widely(patch: Any, light: Array, window: Any) -> None:
    left, right, upper, lower = patch
    density = LIGHT_UNIT / f32((right - left) * (lower - upper))
    for row in range(max(upper >> 8, window[0]), min((lower + 255) >> 8, window[0] + window[1])):
        strip = density * f32(min(lower, i32(row) * 256 + 256) - max(upper, i32(row) * 256))
        for col in range(left >> 8, (right + 255) >> 8):
            across = min(right, i32(col) * 256 + 256) - max(left, i32(col) * 256)
            accumulate(light, place(window, i32(row), i32(col)), i32(strip * f32(across) + 0.5))


def _brightness(y: int, x: int, light: int, out: Array) -> None:
    out[y, x] = f32(light) * (1.0 / LIGHT_UNIT)


def refract(
    onto: Compositor, height: Array, floor: Array, showing: object, *, depth: float, index: float,
    shading: float, light: float, glints: float, tint: float, fringe: float, blend: str,
    opacity: float,
) -> None:  # fmt: skip
    """`showing` stays equal for as long as the floor does, or is None."""
    surface = stretch(onto, "surface", height, slopes=True)
    lit = bool(light and depth and index != 1)
    if lit:
        brightness = stretch(onto, "caustics", caustics(onto, height, depth, index, SUN_SLANT))
        floor, plain = onto.scratch("lit floor", floor.shape, np.uint32), floor
        if showing is None or onto.painted.get("lit floor") != showing:
            onto.painted["lit floor"] = showing
            compute.copy(floor, plain)
        compute.grid(_light_floor, floor.shape, floor, brightness, float(light))
    unit = FULL * (256 * PLAIN_LIGHT if lit else 1)
    water = tuple(math.exp(-rate * depth * tint) / unit for rate in ABSORPTION)
    look = float(shading), float(shading * glints * 8 * (index - 1) / (index + 1))
    bent = compute.Step(_bend, (surface, float(depth * onto.height * FINE), float(index)))
    green = sampled(floor, compute.Step(_looking(shading > 0, fringe > 0), (1.0 + fringe, look), bent))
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
            sun, sky = (1 / 900) / (1 / 900 + u * u + v * v), min(east * east + south * south, 0.25 / 0.35)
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
