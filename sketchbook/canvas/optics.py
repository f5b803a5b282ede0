"""Light through a moving surface, seen from straight above."""

from functools import cache
from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.canvas.compositor import Compositor, dither
from sketchbook.canvas.stretch import slopes_at, stretch, value_at
from sketchbook.compute.device import Kernel
from sketchbook.compute.maths import Array, accumulate, clamp, f32, i32, mix, pair, place, sqrt, u32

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
    (rows, cols), light = height.shape, compute.zeros(height.shape)
    east, south = compute.zeros((rows + 1, cols)), compute.zeros((rows + 1, cols))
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
    east[y + 1, x] = (
        _folded(f32(i32(x)) + 1.0 + reach * across, f32(cols)) if x < cols - 1 else -1.0
    )
    south[y + 1, x] = _folded(f32(y) + 1.0 + reach * down, f32(rows)) if y < rows - 1 else f32(rows)


def _ordered(a: float, b: float, size: float) -> tuple[int, int]:
    """In 256ths of a cell, at least one of them apart, and inside the grid."""
    low = min(i32(min(a, b) * 256.0 + 0.5), i32(size * 256.0) - 1)
    return low, min(max(i32(max(a, b) * 256.0 + 0.5), low + 1), low + 16 * 256)


def _patch(i: int, east: Array, south: Array, rows: int, cols: int) -> tuple[float, float, Any]:
    """`east` and `south` start with a row of zeros. Each row's last `east` is -1, for its neighbour."""
    left, right = _ordered(
        max(east[i + cols - 1], 0.0),
        east[i + cols] if east[i + cols] >= 0.0 else f32(cols),
        f32(cols),
    )
    upper, lower = _ordered(south[i], south[i + cols], f32(rows))
    return f32(upper >> 8), f32((lower - 1) >> 8), (left, right, upper, lower)


def _spread(patch: Any, light: Array, window: Any, *args: Any) -> None:
    left, right, upper, lower = patch
    density = LIGHT_UNIT / f32((right - left) * (lower - upper))
    for row in range(max(upper >> 8, window[0]), min((lower + 255) >> 8, window[0] + window[1])):
        strip = density * f32(min(lower, row * 256 + 256) - max(upper, row * 256))
        for col in range(left >> 8, (right + 255) >> 8):
            share = f32(min(right, col * 256 + 256) - max(left, col * 256))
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
    args = (
        surface,
        compute.flat(floor),
        (onto.width, onto.height),
        float(depth * onto.height),
        float(index),
        look,
    )
    stages = compute.Stages(
        _looking(shading > 0), _floor_seen(lit, fringe > 0), (*args, float(fringe), water)
    )
    onto.paint(_finished, blend=blend, opacity=opacity, after=stages)


def _light_floor(
    y: int, x: int, lit: Array, floor: Array, brightness: Any, strength: float
) -> None:
    """The light goes in the alpha byte, 96 for plain, so one look-up fetches it with the colour."""
    gain = sqrt(clamp(mix(1.0, value_at(brightness, y, x), strength), 0.0, 7.0))
    lit[y, x] = (floor[y, x] & 0xFFFFFF) | (u32(i32(gain * 96.0 + dither(y, x))) << 24)


def _between(a: int, b: int, share: int) -> int:
    """Two channels at once, in the even bytes."""
    a, b = a & 0xFF00FF, b & 0xFF00FF
    return ((a << 8) + (b - a) * share + 0x800080) >> 8


def fetch(pixels: Array, size: Any, col: float, row: float) -> tuple[int, int]:
    """A picture between its pixels, mirrored at its borders: red and blue, then alpha and green."""
    width, height = i32(size[0]), i32(size[1])
    across, down = (
        i32(_folded(col, f32(width - 1)) * 256.0 + 0.5),
        i32(_folded(row, f32(height - 1)) * 256.0 + 0.5),
    )
    left, top = min(across >> 8, width - 2), min(down >> 8, height - 2)
    s, t = u32(across - (left << 8)), u32(down - (top << 8))
    a, b = pair(pixels, top * width + left)
    c, d = pair(pixels, top * width + left + width)
    even = _between(_between(a, b, s), _between(c, d, s), t)
    odd = _between(_between(a >> 8, b >> 8, s), _between(c >> 8, d >> 8, s), t)
    return i32(even & 0xFF00FF), i32(odd & 0xFF00FF)


@cache
def _looking(shaded: bool) -> Kernel:
    def look(
        y: int,
        x: int,
        surface: Any,
        floor: Array,
        size: Any,
        depth: float,
        index: float,
        lighting: Any,
        *rest: Any,
    ) -> tuple[float, ...]:
        """How far aside a pixel looks, and how the surface dims it and shines."""
        east, south = slopes_at(surface, y, x)
        steep = east * east + south * south
        reach, facing, shine = depth * bending(steep, index), 1.0, 0.0
        if shaded:
            facing = clamp(1.0 + lighting[0] * (0.6 * east + 0.8 * south), 0.2, 1.8)
            # The sun's glint, and the sky, which a steep surface reflects more of.
            sun = 1.0 / (1.0 + 900.0 * ((east - 0.1) ** 2 + (south - 0.16) ** 2))
            shine = lighting[1] * (1.6 * sun * sun + min(0.35 * steep, 0.25))
        return reach * east, reach * south, facing, shine

    return look


@cache
def _floor_seen(lit: bool, fringed: bool) -> Kernel:
    def level(channel: int, odd: int) -> float:
        return f32(channel) * (f32(odd >> 16) * (1 / 96 / 255) if lit else 1 / 255)

    def seen(
        y: int, x: int, look: Any, surface: Any, floor: Array, size: Any, *rest: Any
    ) -> tuple[float, ...]:
        right, down, facing, shine = look
        col, row, fringe, water = f32(i32(x)), f32(y), rest[3], rest[4]
        even, odd = fetch(floor, size, col + right, row + down)
        red, green, blue = level(even >> 16, odd), level(odd & 255, odd), level(even & 255, odd)
        if fringed:
            # Blue is looked up where it really lands, and red taken to differ as much the other way.
            even, odd = fetch(
                floor, size, col + right * (1.0 + fringe), row + down * (1.0 + fringe)
            )
            red, blue = 2.0 * red - level(even >> 16, odd), level(even & 255, odd)
        return red * facing * water[0], green * facing * water[1], blue * facing * water[2], shine

    return seen


def _finished(y: int, x: int, seen: Any) -> tuple[float, ...]:
    red, green, blue, shine = seen
    # Focused light spills into the other channels, as it does on film.
    shine += 0.5 * max(max(green, max(red, blue)) - 1.0, 0.0)
    return red + shine, green + shine, blue + shine, 1.0
