"""Light through a moving surface, seen from straight above."""

from functools import cache
from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.canvas.compositor import Compositor, dither
from sketchbook.canvas.stretch import slopes_at, stretch, value_at
from sketchbook.compute.device import Kernel
from sketchbook.compute.maths import Array, accumulate, clamp, f32, i32, mix, place, sqrt, u32

LIGHT_UNIT = 16384
SUN_SLANT = 0.11
"""How far sunlight travels sideways for each unit of depth. Light and eye on one line would
magnify every bright thread into a blot."""
ABSORPTION = (2.6, 0.55, 0.12)
"""Per canvas height of depth, at a tint of 1: water takes the red first."""


def bending(slope_squared: float, index: float) -> float:
    """Snell's law: a ray lands this times the slope times the depth from where it entered."""
    q = sqrt(index * index + (index * index - 1.0) * slope_squared)
    return (q - 1.0) / (q + slope_squared)


def caustics(height: Array, depth: float, index: float = 1.333, slant: float = 0.0) -> Array:
    """The brightness of the floor under a surface that spans the canvas. Its mean is 1.

    Heights and depth are in canvas heights. The light through each cell spreads over the rectangle
    where the cell's sides land.
    """
    height = compute.array(height)
    (rows, cols), (east, south, light) = (
        height.shape,
        (compute.zeros(height.shape) for _ in range(3)),
    )
    shift = min(round(slant * depth * rows), min(rows, cols) - 1)
    compute.grid(_land, height.shape, east, south, height, float(depth * rows), float(index), shift)
    args = compute.flat(east), compute.flat(south), rows, cols
    compute.scatter(
        compute.Scatter(_spread, _rows_lit, height.size, args, height.shape, np.int32),
        _brightness,
        light,
    )
    return light


def _mirrored(i: int, count: int) -> int:
    return -1 - i if i < 0 else min(i, count - 1)


def _folded(place: float, size: float) -> float:
    """Light that would land outside is reflected back by the pool's side, so none is lost."""
    return clamp(size - abs(size - abs(place)), 0.0, size)


def _land(
    y: int, x: int, east: Array, south: Array, height: Array, depth: float, index: float, shift: int
) -> None:
    rows, cols = i32(height.shape[0]), i32(height.shape[1])
    row, col = i32(y - shift), i32(x - shift)
    here = height[_mirrored(row, rows), _mirrored(col, cols)]
    across = (height[_mirrored(row, rows), _mirrored(col + 1, cols)] - here) * f32(rows)
    down = (height[_mirrored(row + 1, rows), _mirrored(col, cols)] - here) * f32(rows)
    reach = depth * bending(across * across + down * down, index)
    east[y, x] = _folded(f32(i32(x)) + 1.0 + reach * across, f32(cols))
    south[y, x] = _folded(f32(y) + 1.0 + reach * down, f32(rows))


def _ordered(a: float, b: float, size: float) -> tuple[float, float]:
    low = min(min(a, b), size - 0.01)
    return low, min(max(max(a, b), low + 0.005), min(low + 16.0, size - 0.001))


def _rows_lit(i: int, east: Array, south: Array, rows: int, cols: int) -> tuple[float, float]:
    return _ordered(south[i - cols] if i >= cols else 0.0, south[i], f32(rows))


def _spread(
    i: int, light: Array, window: Any, east: Array, south: Array, rows: int, cols: int
) -> None:
    left, right = _ordered(east[i - 1] if u32(i) % u32(cols) else 0.0, east[i], f32(cols))
    upper, lower = _rows_lit(i, east, south, rows, cols)
    density = LIGHT_UNIT / ((right - left) * (lower - upper))
    for row in range(max(i32(upper), window[0]), min(i32(lower) + 1, window[0] + window[1])):
        strip = density * (min(lower, f32(row) + 1.0) - max(upper, f32(row)))
        for col in range(i32(left), i32(right) + 1):
            share = min(right, f32(col) + 1.0) - max(left, f32(col))
            accumulate(light, place(window, row, col), i32(strip * share + 0.5))


def _brightness(y: int, x: int, light: int, out: Array) -> None:
    out[y, x] = f32(light) * (1.0 / LIGHT_UNIT)


def refract(
    onto: Compositor, height: Array, floor: Array, *, depth: float, index: float, shading: float,
    light: float, glints: float, tint: float, fringe: float, blend: str, opacity: float,
) -> None:  # fmt: skip
    surface = stretch(onto, "surface", height, slopes=True)
    lit = bool(light and depth and index != 1)
    if lit:
        brightness = stretch(onto, "caustics", caustics(height, depth, index, SUN_SLANT))
        floor, plain = onto.scratch("lit floor", floor.shape, np.uint32), floor
        compute.grid(_light_floor, floor.shape, floor, plain, brightness, float(light))
    water = tuple(float(np.exp(-rate * depth * tint)) for rate in ABSORPTION)
    look = float(shading), float(shading * glints * 8 * (index - 1) / (index + 1))
    onto.paint(
        _seen(lit, fringe > 0, shading > 0), surface, compute.flat(floor), (onto.width, onto.height),
        float(depth * onto.height), float(index), float(fringe), water, look, blend=blend, opacity=opacity,
    )  # fmt: skip


def _light_floor(
    y: int, x: int, lit: Array, floor: Array, brightness: Any, strength: float
) -> None:
    """The light goes in the alpha byte, 96 for plain, so one look-up fetches it with the colour."""
    gain = sqrt(clamp(mix(1.0, value_at(brightness, y, x), strength), 0.0, 7.0))
    lit[y, x] = (floor[y, x] & 0xFFFFFF) | (u32(i32(gain * 96.0 + dither(y, x))) << 24)


def _between(a: int, b: int, share: int) -> int:
    """Two channels at once, in the even bytes."""
    return ((a & 0xFF00FF) * (256 - share) + (b & 0xFF00FF) * share + 0x800080) >> 8


def fetch(pixels: Array, size: Any, col: float, row: float) -> tuple[int, int]:
    """A picture between its pixels, mirrored at its borders: red and blue, then alpha and green."""
    width, last_col, last_row = i32(size[0]), f32(size[0] - 1), f32(size[1] - 1)
    across, down = (
        i32(_folded(col, last_col) * 256.0 + 0.5),
        i32(_folded(row, last_row) * 256.0 + 0.5),
    )
    left, top = across >> 8, down >> 8
    upper, lower = top * width, min(top + 1, i32(size[1] - 1)) * width
    right, s, t = min(left + 1, width - 1), u32(across & 255), u32(down & 255)
    a, b, c, d = (
        pixels[upper + left],
        pixels[upper + right],
        pixels[lower + left],
        pixels[lower + right],
    )
    even = _between(_between(a, b, s), _between(c, d, s), t)
    odd = _between(_between(a >> 8, b >> 8, s), _between(c >> 8, d >> 8, s), t)
    return i32(even & 0xFF00FF), i32(odd & 0xFF00FF)


@cache
def _seen(lit: bool, fringed: bool, shaded: bool) -> Kernel:
    def level(channel: int, odd: int) -> float:
        return f32(channel) * (f32(odd >> 16) * (1 / 96 / 255) if lit else 1 / 255)

    def seen(
        y: int, x: int, surface: Any, floor: Array, size: Any, depth: float, index: float,
        fringe: float, water: Any, look: Any,
    ) -> tuple[float, ...]:  # fmt: skip
        east, south = slopes_at(surface, y, x)
        steep = east * east + south * south
        reach, col, row = depth * bending(steep, index), f32(i32(x)), f32(y)
        even, odd = fetch(floor, size, col + reach * east, row + reach * south)
        red, green, blue = level(even >> 16, odd), level(odd & 255, odd), level(even & 255, odd)
        if fringed:
            less, more = reach * (1.0 - fringe), reach * (1.0 + fringe)
            even, odd = fetch(floor, size, col + less * east, row + less * south)
            red = level(even >> 16, odd)
            even, odd = fetch(floor, size, col + more * east, row + more * south)
            blue = level(even & 255, odd)
        red, green, blue = red * water[0], green * water[1], blue * water[2]
        if lit:
            # Focused light spills into the other channels, as it does on film.
            spill = 0.5 * max(max(green, max(red, blue)) - 0.9, 0.0)
            red, green, blue = red + spill, green + spill, blue + spill
        if shaded:
            facing = clamp(1.0 + look[0] * (0.6 * east + 0.8 * south), 0.2, 1.8)
            # The sun's glint, and the sky, which a steep surface reflects more of.
            far = (east - 0.1) ** 2 + (south - 0.16) ** 2
            sun = 1.0 / (1.0 + 900.0 * far)
            shine = look[1] * (1.6 * sun * sun + min(0.35 * steep, 0.25))
            red, green, blue = red * facing + shine, green * facing + shine, blue * facing + shine
        return red, green, blue, 1.0

    return seen
