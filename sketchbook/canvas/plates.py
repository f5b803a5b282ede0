"""Pictures of a vibrating plate: sand on dark metal, its amplitude, and its bending."""

from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.canvas import palettes, raster, surface_plot
from sketchbook.canvas.camera import Camera
from sketchbook.canvas.colors_of import opaque
from sketchbook.canvas.compositor import Compositor
from sketchbook.canvas.pixels import alpha_of, dither, pack, unpack, with_alpha
from sketchbook.canvas.stretch import Area, slopes_at, stretch, value_at
from sketchbook.colors import Rgba
from sketchbook.compute.access import pair
from sketchbook.compute.device import Box, in_lanes
from sketchbook.compute.maths import (
    Array,
    clamp,
    exp,
    f32,
    hypot,
    i32,
    in_any_lane,
    mix,
    scramble,
    smoothstep,
    sqrt,
    u64,
)
from sketchbook.fields import Sand
from sketchbook.fields.noise import noise
from sketchbook.fields.plate import Vibrating

OPAQUE = u64(0xFF << 48)


def _stretched(
    onto: Compositor, name: str, plate: Vibrating, grid: Array, slopes: bool = False
) -> Any:
    return stretch(onto, name, grid, Area(*plate.corner, plate.cell), slopes)


def _metal(onto: Compositor, plate: Vibrating) -> Array:
    """The bare plate on its table, painted once. Its alpha is how much of each pixel is plate."""
    pixels = onto.scratch("metal", onto.pixels.shape, np.uint32)
    if onto.outdated("metal", plate):
        edge = _stretched(onto, "edge", plate, plate.distance, slopes=True)
        compute.grid(
            _steel, onto.whole, pixels, edge, plate.cell, 1 / onto.height, plate.size[0] / 2
        )
    return pixels


def _steel(y: int, x: int, out: Array, edge: Any, cell: float, pixel: float, centre: float) -> None:
    u, v = f32(i32(x)) * pixel - centre, f32(y) * pixel - 0.5
    outside = value_at(edge, y, x) * cell
    east, south = slopes_at(edge, y, x, 1.0)
    cover = clamp(0.5 - outside / pixel, 0.0, 1.0)
    brushing = noise(u * 5.0, v * 520.0, 0.5) + 0.6 * noise(u * 3.0, v * 7.0, 4.5)
    sheen = exp(-5.0 * (0.8 * u + 0.6 * v + 0.22) ** 2)
    bevel = smoothstep(-0.004, -0.001, outside) * (0.05 + max(-0.2 * cell * (east + south), 0.0))
    steel = (0.075 + 0.115 * sheen) * (1.0 + 0.16 * brushing) + bevel
    table = 0.035 / (1.0 + 2.5 * (u * u + v * v))
    tone = clamp(mix(table, steel, cover), 0.0, 0.9)
    out[y, x] = with_alpha(pack(tone * 0.92, tone * 0.99, tone * 1.1, 0.5), cover, 0.0)


def _box(onto: Compositor, plate: Vibrating) -> Box:
    left, top = (int(edge * onto.height) for edge in plate.corner)
    right = min((onto.width - left + 15) // 16 * 16, onto.width)
    return top, onto.height - top, left // 16 * 16, right


def sand(
    onto: Compositor, plate: Vibrating, grains: Sand, radius: float, color: Any, blend: str
) -> None:
    metal = _metal(onto, plate)
    radius *= onto.height
    grain = float(radius), max(round(2.4 * radius), 1)
    args = compute.flat(grains.xy), float(onto.height), *grain
    kernel = _speck if radius < 0.6 else _four_specks if radius < 1.13 else _grain
    heap = compute.Scatter(
        _grain_at, kernel, grains.count, args, onto.pixels.shape, np.uint64, grain
    )
    if onto.would_replace(blend, 1.0):
        onto.replace(_sand_on_metal, metal, color, after=heap)
    else:
        onto.paint(opaque, metal, blend=blend)
        onto.paint(_sand, color, box=_box(onto, plate), after=heap)


@in_lanes
def _grain_at(
    i: int, xy: Array, height: float, radius: float, fall: int
) -> tuple[float, float, Any]:
    """Its place in 256ths of a pixel, and its own darkness and amber."""
    x, y = pair(xy, 2 * i)
    x, y = x * height, y * height
    looks = i32(scramble(i) & 0xFF00FF)
    record = i32(x * 256.0), i32(y * 256.0), looks, i32(0)
    return y - radius - 0.5, y + radius + 0.5 + f32(fall), record


def _lay(ink: Array, col: int, row: int, window: Any, looks: int, cover: float, fall: int) -> None:
    """The four sums hold cover, shadow, darkness and amber. The shadow falls below the grain."""
    amounts = raster.weighted(u64(looks) | OPAQUE, 256.0 * cover + 0.5)
    raster.stain(ink, col, row, window, amounts)
    raster.stain(ink, col + (fall >> 1), row + fall, window, (amounts >> 48) << 32)


def _speck(grain: Any, ink: Array, window: Any, radius: float, fall: int) -> None:
    cover = min(3.14 * radius * radius, 1.0)
    _lay(ink, grain[0] >> 8, grain[1] >> 8, window, grain[2], cover, i32(fall))


def _four_specks(grain: Any, ink: Array, window: Any, radius: float, fall: int) -> None:
    col, row, cover = (grain[0] - 128) >> 8, (grain[1] - 128) >> 8, 0.78 * radius * radius
    for down in range(2):
        _lay(ink, col, row + i32(down), window, grain[2], cover, i32(fall))
        _lay(ink, col + 1, row + i32(down), window, grain[2], cover, i32(fall))


def _grain(grain: Any, ink: Array, window: Any, radius: float, fall: int) -> None:
    x, y = f32(grain[0]) * (1 / 256) - 0.5, f32(grain[1]) * (1 / 256) - 0.5
    for row in range(i32(y - radius + 0.5), i32(y + radius + 1.5)):
        for col in range(i32(x - radius + 0.5), i32(x + radius + 1.5)):
            cover = clamp(radius + 0.5 - hypot(f32(col) - x, f32(row) - y), 0.0, 1.0)
            _lay(ink, i32(col), i32(row), window, grain[2], cover, i32(fall))


def _sand(y: int, x: int, ink: int, color: Any) -> Rgba:
    depth, sunward, dark, amber = raster.ink_sums(ink)
    each = 1.0 / max(depth, 1.0)
    dark, amber, depth, sunward = dark * each, amber * each, depth * (1 / 255), sunward * (1 / 255)
    cover, shadow = min(depth * 1.25, 1.0), 0.7 * min(sunward, 1.0)
    alpha = mix(shadow, 1.0, cover)
    relief = (depth - sunward) / (1.0 + 0.25 * (depth + sunward))
    lit = 0.8 + 0.2 * clamp(relief, -1.2, 1.2) + 0.045 * min(depth, 5.0)
    lit *= 1.0 - 0.45 * dark * dark
    lit *= cover / max(alpha, 1e-3)
    amber *= amber * amber
    return (
        color[0] * lit,
        color[1] * lit * (1.0 - 0.15 * amber),
        color[2] * lit * (1.0 - 0.4 * amber),
        alpha,
    )


@in_lanes
def _sand_on_metal(y: int, x: int, ink: int, pixels: Array, metal: Array, color: Any) -> None:
    pixel = metal[y, x] | 0xFF000000
    if in_any_lane(ink > 0):
        (red, green, blue, alpha), below = _sand(y, x, ink, color), unpack(pixel)
        red, green = mix(below[0], min(red, 1.0), alpha), mix(below[1], min(green, 1.0), alpha)
        pixel = pack(red, green, mix(below[2], min(blue, 1.0), alpha), dither(y, x))
    pixels[y, x] = pixel


def amplitude(onto: Compositor, plate: Vibrating, palette: str, blend: str) -> None:
    motion = _stretched(onto, "bend", plate, plate.bend), _stretched(onto, "lag", plate, plate.lag)
    onto.paint(_amplitude, _metal(onto, plate), *motion, palettes.table(palette), blend=blend)


def _on_plate(pixel: int, red: float, green: float, blue: float) -> Rgba:
    cover, below = alpha_of(pixel), unpack(pixel)
    return mix(below[0], red, cover), mix(below[1], green, cover), mix(below[2], blue, cover), 1.0


@in_lanes
def _amplitude(y: int, x: int, metal: Array, bend: Any, lag: Any, ramp: Array) -> Rgba:
    motion = hypot(value_at(bend, y, x), value_at(lag, y, x))
    red, green, blue = palettes.look_up(ramp, 1.0 / (1.0 + 3.2 * motion))
    return _on_plate(metal[y, x], red, green, blue)


def bending(onto: Compositor, plate: Vibrating, swing: float, palette: str, blend: str) -> None:
    surface = _stretched(onto, "bend", plate, plate.bend, slopes=True)
    onto.paint(
        _bending, _metal(onto, plate), surface, float(swing), palettes.table(palette), blend=blend
    )


@in_lanes
def _bending(y: int, x: int, metal: Array, surface: Any, swing: float, ramp: Array) -> Rgba:
    level = value_at(surface, y, x) * swing
    east, south = slopes_at(surface, y, x, 0.022 * swing)
    facing = (0.8 + 0.42 * (east + south)) / sqrt(1.0 + east * east + south * south)
    u, v = east - 0.3, south - 0.3
    gloss = 0.5 / (1.0 + 26.0 * (u * u + v * v)) + 0.06 * facing
    red, green, blue = palettes.look_up(ramp, 0.5 + 0.5 * level / sqrt(2.5 + level * level))
    light = 0.25 + facing
    return _on_plate(metal[y, x], red * light + gloss, green * light + gloss, blue * light + gloss)


def surface(
    onto: Compositor, plate: Vibrating, swing: float, camera: Camera, palette: str, blend: str
) -> None:
    rows, cols = plate.bend.shape
    height, mask = (onto.scratch(name, (rows, cols)) for name in ("swung", "body"))
    compute.grid(_swung, (rows, cols), height, mask, plate.bend, plate.distance, float(swing))
    area = *plate.corner, cols * plate.cell, rows * plate.cell
    ends, scale = (-2.4, 2.4), surface_plot.SCALE
    surface_plot.draw(onto, height, area, 0.016, camera, palette, ends, mask, scale, blend, 1.0)


def _swung(
    y: int, x: int, height: Array, mask: Array, bend: Array, distance: Array, swing: float
) -> None:
    height[y, x], mask[y, x] = bend[y, x] * swing, 0.5 - 0.5 * distance[y, x]
