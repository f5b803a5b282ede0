"""Water in perspective: the sky that it reflects, and the floor that shows through it."""

import math
from typing import Any, NamedTuple

import numpy as np

from sketchbook import compute
from sketchbook.canvas import enlarge, floors, sunset, terrain, textures
from sketchbook.canvas.camera import Camera, turned
from sketchbook.canvas.caustics import caustics
from sketchbook.canvas.compositor import Compositor
from sketchbook.canvas.pixels import unpack
from sketchbook.canvas.workspace import store_packed
from sketchbook.compute.access import two_after
from sketchbook.compute.device import Kernel, Precise, in_lockstep
from sketchbook.compute.maths import Array, Bound, f32, i32, mix, sample, smoothstep
from sketchbook.compute.vectors import dot, vec2, vec3, vec4
from sketchbook.fields.obstacles import Obstacles

SKY_RISE = 1.13
"""Heights of the sky's picture in a radian, which fits a wide one four times round the horizon."""
OVERHEAD = 3.5
"""A real sky is far brighter than a floor under water, and than its own picture can be."""
WALL_HEIGHT, BEVEL, FOLD = 0.018, 0.006, 0.012
SUN_FOCUS = 2.5
"""Caustics are cast as if from so many times the depth, as small ripples would be too weak."""
SWELL = ((0.3, 2.1, 0.1), (0.81, 0.3, 0.14), (1.5, -0.9, 0.19), (3.1, 1.1, 0.29))
"""Waves in a canvas height, their direction in radians, and their frequency."""
_SWELL = tuple((k * math.sin(way), k * math.cos(way), k, rate) for k, way, rate in SWELL)
DEEP, STONE = vec3(0.0, 0.022, 0.05), vec3(0.022, 0.02, 0.024)
ROWS = 500
"""Detail fades with distance as so many rows of samples need, so that it looks alike at any size."""
NEAREST_SWELL, FARTHEST_FLOOR, FARTHEST_WAVES = 0.004, 0.025, 0.08
"""Each as the gap between two samples there, in canvas heights."""


class Look(NamedTuple):
    depth: float
    refraction: float
    caustics: float
    swell: float
    repeats: bool


def draw(
    onto: Compositor, height: Array, relief: float, camera: Camera, sky: Bound | None,
    floor: Array, look: Look, things: Obstacles | None, time: float, scale: float, blend: str,
    opacity: float,
) -> None:  # fmt: skip
    size, heights = (onto.width / onto.height, 1.0), terrain.heights_of(onto, height, relief, scale)
    light = onto.scratch("light", heights.shape)
    if look.caustics and not onto.skipping:
        light = caustics(onto, heights, SUN_FOCUS * look.depth, look.refraction)
        if scale * onto.height >= 2 * heights.shape[0]:  # Its cells would show as teeth.
            sharp, light = light, onto.scratch("soft light", heights.shape)
            compute.grid(_softened, heights.shape, light, sharp)
    solid = _solid(onto, things, scale) if things and things.version else None
    ground = terrain.ground_of(onto, heights, (0.0, 0.0, *size), solid, WALL_HEIGHT)
    if floor is None:
        floor = _painted(onto, floors.tiles, size[0], 2 * scale)[0]
    above, below = _sky(onto, sky, camera, scale), (floor, compute.flat(light))
    view = camera.parts(size)[1], size[0]
    # What lies a little outside the picture may sink or rise into it.
    over = 0.04 if camera.tilt > 20 else 0.0
    under = 0.04 if solid is None else 0.09
    span = -over / camera.distance, 1 + under / camera.distance
    options = look.repeats or None, solid is not None or None  # None leaves the code out.
    amounts = look.depth, look.refraction, look.caustics, look.swell
    args = ground, above, below, view, amounts, *options, Precise(time)
    enlarge.draw(onto, terrain.seen(onto, camera, scale, span, _water_at, *args), blend, opacity)


def _sky(onto: Compositor, given: Bound | None, camera: Camera, scale: float) -> tuple[Any, ...]:
    """The picture, the one that was given, the x that lies straight ahead, and x in a radian."""
    width = onto.width / onto.height if given else sunset.WIDTH
    # A whole number of mirrored pairs goes round the horizon.
    per_radian = width * max(round(math.pi * SKY_RISE / width), 1) / math.pi
    picture = given or textures.of_pixels(*_painted(onto, sunset.cloudy_sky, width, scale), False)
    return picture, given, width / 2 + per_radian * math.radians(camera.turn % 360), per_radian


def _solid(onto: Compositor, things: Obstacles, scale: float) -> Array:
    shape = terrain.shape_for(things.solid, scale * onto.height)
    solid = onto.scratch("solid ground", shape)
    if onto.outdated("solid ground", (things, things.version, shape)):
        sharp = terrain.heights_of(onto, things.solid, 1.0, scale, "sharp walls")
        compute.grid(_rounded, shape, solid, sharp, max(round(BEVEL * shape[0]), 1))
    return solid


@in_lockstep
def _rounded(y: int, x: int, out: Array, solid: Array, reach: int) -> None:
    """An upright side would fall between the samples, and show as steps."""
    total = 0.0
    for row in range(y - reach, y + reach + 1):
        for right in range(-reach, reach + 1):
            total += solid[row, x + right]
    out[y, x] = smoothstep(0.0, f32((2 * reach + 1) ** 2), total)


@in_lockstep
def _softened(y: int, x: int, out: Array, light: Array) -> None:
    total = 0.0
    for down in range(-1, 2):
        row = light[y + down, x - 1] + 2.0 * light[y + down, x] + light[y + down, x + 1]
        total += row * (2 - abs(down))
    out[y, x] = total / 16.0


def _painted(onto: Compositor, shader: Kernel, width: float, scale: float) -> tuple[Array, Any]:
    """The pixels and their size."""
    rows = max(round(scale * onto.height), 2)
    size = max(round(rows * width), 2), rows
    pixels = onto.scratch(shader.__name__, size[::-1], np.uint32)
    if onto.outdated(shader.__name__, size):
        compute.grid(store_packed, pixels.shape, pixels, Bound(shader, (Precise(0),)), 1 / rows)
    return pixels, size


def _mirrored(place: float, length: float) -> tuple[float, float]:
    """Within 0 to the length, and a slope's factor: -1 where reversed, and 0 on a fold, or it shows."""
    folded = place - np.rint(place * (0.5 / length)) * (2.0 * length)
    eased = min(min(abs(folded), length - abs(folded)) * (1.0 / FOLD), 1.0)
    return abs(folded), eased if folded > 0.0 else -eased


def _water_at(
    x: float, y: float, sight: Any, ground: Any, sky: Any, floor: Any, view: Any, look: Any,
    repeats: Any, walled: Any, t: float,
) -> Any:  # fmt: skip
    """Directions are to the right, ahead and up. Light is the square of a colour, so near linear."""
    (right, ahead, fall, reach), (turn, width) = sight, view
    length = math.sqrt(right * right + (ahead * ahead + fall * fall))
    way = vec3(right, ahead, -fall) * (1.0 / length)
    if fall <= 1e-4:
        return 0.0, vec4(_sky_color(way, sky), 1.0)
    depth, index, caustic, swell = look
    gap, height, east, south, wall = reach / (ROWS * fall), 0.0, 0.0, 0.0, 0.0
    if gap < FARTHEST_WAVES or walled is not None:
        height, east, south, wall = _waves(ground, x, y, width, gap, repeats, walled)
    if gap > NEAREST_SWELL:
        east, south = vec2(east, south) + _swell(x, y, gap, swell, t) * (1.0 - wall)
    across, along = turned(east, south, turn)
    (share, under, way), light = _crossing(way, across, along, index), DEEP
    if gap < FARTHEST_FLOOR:
        sunk = max(depth + height, 0.0) / max(-under.z, 0.02)
        bed = vec2(x, y) + turned(under.x * sunk, under.y * sunk, turn)
        # Far off, its pattern is finer than the samples, and is lost in the water's colour.
        clear = (0.5 * (1.0 - gap / FARTHEST_FLOOR) ** 2) / (1.0 + 2.0 * sunk)
        focus = caustic * _amid(bed.x, bed.y, width, repeats)
        light = mix(DEEP, _floor_light(floor, ground, bed, width, focus), clear)
    if walled is not None:  # Wet slate, which reflects less than water does.
        light, share = mix(light, STONE, wall), share * (1.0 - 0.7 * wall)
    reflected = _reflected(way, sky) * (1.0 + OVERHEAD * abs(way.z))
    return height, vec4(math.sqrt(mix(light, reflected, share)), 1.0)


def _amid(x: float, y: float, width: float, repeats: Any) -> float:
    """1 on the grid, and 0 beyond it, unless it repeats."""
    if repeats is not None:
        return 1.0
    return smoothstep(0.0, 0.04, min(min(x, width - x), min(y, 1.0 - y)))


def _waves(
    ground: Any, x: float, y: float, width: float, gap: float, repeats: Any, walled: Any
) -> Any:
    """The height, its slopes, and how much of it is wall, where samples lie `gap` apart."""
    # Waves that are shorter than the gap would only flicker.
    shown = max(1.0 - gap / FARTHEST_WAVES, 0.0) / (1.0 + gap * 50.0) * _amid(x, y, width, repeats)
    east_sign = south_sign = 1.0
    if repeats is not None:
        (x, east_sign), (y, south_sign) = _mirrored(x, width), _mirrored(y, 1.0)
    (height, east, south, solid), wall = terrain.ground_at(ground, x, y), 0.0
    if walled is not None:
        wall = smoothstep(0.0, 0.4, solid)
        shown = mix(shown, 1.0, wall)
    return height * shown, east * (east_sign * shown), south * (south_sign * shown), wall


def _swell(x: float, y: float, gap: float, size: float, t: float) -> Any:
    """The slopes of long, low waves. Each bends the next, so that they never line up."""
    slopes, wave, size = vec2(0.0), 0.0, size * (1.0 - NEAREST_SWELL / gap)
    for across, down, number, rate in _SWELL:
        turns = across * x + down * y + 0.2 * wave - f32(rate * t % 1.0)
        turns -= np.rint(turns)
        wave = turns * (8.0 - 16.0 * abs(turns))
        slopes += vec2(across, down) * (0.032 * size / number / (1.0 + 3.0 * gap * number)) * wave
    return slopes


def _floor_light(floor: Any, ground: Any, place: Any, width: float, focus: float) -> Any:
    """The picture is finer than the samples, so its nearest pixel will do. The caustics are not."""
    (pixels, light), x, y = floor, _mirrored(place.x, width)[0], _mirrored(place.y, 1.0)[0]
    color = vec3(unpack(pixels[i32(y * pixels.shape[0]), i32(x * (pixels.shape[1] / width))]))
    index, right, lower = terrain.located(ground, x, y)
    upper, below = two_after(light, index, 0), two_after(light, index, ground[2])
    lit = min(mix(mix(*upper, right), mix(*below, right), lower), 5.0)
    return color * color * mix(1.0, lit, focus)


def _fresnel(outer: float, inner: float, index: float) -> float:
    """The share of light that is reflected, from the cosines of its angles outside and inside."""
    a, b = outer - index * inner, outer + index * inner
    c, d = inner - index * outer, inner + index * outer
    return 0.5 * ((a * d) ** 2 + (c * b) ** 2) / max((b * d) ** 2, 1e-20)


def _crossing(way: Any, across: float, along: float, index: float) -> Any:
    """Where a ray meets these slopes: the share that is reflected, the way in, and the way off."""
    normal = vec3(-across, -along, 1.0) * (1.0 / math.sqrt(1.0 + across * across + along * along))
    outer, ratio = max(-dot(way, normal), 0.0), 1.0 / index
    inner = math.sqrt(1.0 - ratio * ratio + (ratio * ratio) * outer * outer)
    under = way * ratio + normal * (ratio * outer - inner)
    return _fresnel(outer, inner, index), under, way + normal * (2.0 * outer)


def _place_in_sky(way: Any, sky: Any) -> tuple[float, float]:
    """In its picture: from the left, and up from the bottom edge, which is the horizon."""
    _, _, bearing, per_radian = sky
    angle = 3.0 * way.x / (2.0 + way.y)  # Close to the angle for rays ahead, and smooth overhead.
    return bearing + per_radian * angle, SKY_RISE * abs(way.z)


def _sky_color(way: Any, sky: Any) -> Any:
    x, up = _place_in_sky(way, sky)
    color = sample(sky[0], x, 1.0 - up)
    return color.rgb * color.a


def _reflected(way: Any, sky: Any) -> Any:
    if sky[1] is None:
        return sunset.clear_sky(*_place_in_sky(way, sky))
    return _sky_color(way, sky) ** 2
