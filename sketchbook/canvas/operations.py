"""The shaders behind pictures' methods. Each is `(x, y, t, picture, ...)`, just as a user's is.

Any amount may itself be a picture, whose brightness at that place then stands for the number.
"""

import math
from typing import Any

from sketchbook.canvas.painter import luminance
from sketchbook.canvas.textures import straightened
from sketchbook.compute.access import pair
from sketchbook.compute.maths import Bound, clamp, f32, floor, fract, i32, mix, sample, smoothstep
from sketchbook.compute.vectors import hsv, rotate, vec2, vec3, vec4


def at(amount: Any, x: float, y: float) -> Any:
    if isinstance(amount, Bound):
        color = sample(amount, x, y)
        return luminance(*color.rgb) * color.a
    return amount


def _light(picture: Any, x: float, y: float) -> Any:
    color = sample(picture, x, y)
    return vec4(color.rgb * color.a, color.a)


def _recolored(color: Any, rgb: Any) -> vec4:
    return vec4(rgb, color.a)


# Geometry: each works out where a place takes its colour from.


def zoom(x: float, y: float, t: float, picture: Any, centre: Any, wide: Any, tall: Any) -> Any:
    across, down = 1.0 / at(wide, x, y), 1.0 / at(tall, x, y)
    return sample(picture, centre[0] + (x - centre[0]) * across, centre[1] + (y - centre[1]) * down)


def turn(x: float, y: float, t: float, picture: Any, centre: Any, angle: Any) -> Any:
    return sample(picture, rotate(vec2(f32(x), f32(y)) - centre, -at(angle, x, y)) + centre)


def scroll(x: float, y: float, t: float, picture: Any, centre: Any, right: Any, down: Any) -> Any:
    return sample(picture, (x - at(right, x, y)) % (2.0 * centre[0]), fract(y - at(down, x, y)))


def repeat(
    x: float, y: float, t: float, picture: Any, centre: Any, across: Any, down: Any, stagger: Any
) -> Any:
    rows, width = y * at(down, x, y), 2.0 * centre[0]
    along = x * at(across, x, y) + floor(rows) * at(stagger, x, y) * width
    return sample(picture, along % width, fract(rows))


def kaleid(x: float, y: float, t: float, picture: Any, centre: Any, sides: Any) -> Any:
    right, down, wedge = x - centre[0], y - centre[1], math.tau / max(at(sides, x, y), 1.0)
    angle = abs(fract(math.atan2(down, right) * (1.0 / wedge) + 0.5) - 0.5) * wedge
    far = math.hypot(right, down)
    return sample(picture, centre[0] + far * math.cos(angle), centre[1] + far * math.sin(angle))


def pixelate(x: float, y: float, t: float, picture: Any, centre: Any, cells: Any) -> Any:
    count = max(at(cells, x, y), 1e-3)
    across = (floor((x - centre[0]) * count) + 0.5) / count
    return sample(picture, centre[0] + across, (floor(y * count) + 0.5) / count)


def warp(x: float, y: float, t: float, picture: Any, by: Any, amount: Any) -> Any:
    color = sample(by, x, y)
    return sample(picture, vec2(x, y) + (color.xy - 0.5) * (2.0 * color.a * at(amount, x, y)))


# Colour


def _hue_saturation_value(rgb: Any) -> tuple[float, float, float]:
    red, green, blue = rgb
    most = max(red, green, blue)
    spread = most - min(red, green, blue)
    rise = green - blue if red == most else blue - red if green == most else red - green
    start = 0.0 if red == most else 1 / 3 if green == most else 2 / 3
    return start + rise / (6.0 * spread + 1e-9), spread / (most + 1e-9), most


def hue(x: float, y: float, t: float, picture: Any, turns: Any) -> Any:
    color = sample(picture, x, y)
    own, saturation, value = _hue_saturation_value(color.rgb)
    return _recolored(color, hsv(own + at(turns, x, y), saturation, value))


def colorama(x: float, y: float, t: float, picture: Any, amount: Any) -> Any:
    color, by = sample(picture, x, y), at(amount, x, y)
    own, saturation, value = _hue_saturation_value(color.rgb)
    return _recolored(color, fract(hsv(own + by, saturation + by, value + by) * 0.9999))


def saturate(x: float, y: float, t: float, picture: Any, amount: Any) -> Any:
    color = sample(picture, x, y)
    return _recolored(color, mix(luminance(*color.rgb), color.rgb, at(amount, x, y)))


def levels(x: float, y: float, t: float, picture: Any, low: Any, high: Any) -> Any:
    color = sample(picture, x, y)
    return _recolored(color, mix(at(low, x, y), at(high, x, y), color.rgb))


def brightness(x: float, y: float, t: float, picture: Any, gain: Any) -> Any:
    color = sample(picture, x, y)
    return _recolored(color, color.rgb * at(gain, x, y))


def contrast(x: float, y: float, t: float, picture: Any, gain: Any) -> Any:
    color = sample(picture, x, y)
    return _recolored(color, (color.rgb - 0.5) * at(gain, x, y) + 0.5)


def invert(x: float, y: float, t: float, picture: Any, amount: Any) -> Any:
    color = sample(picture, x, y)
    return _recolored(color, mix(color.rgb, 1.0 - color.rgb, at(amount, x, y)))


def posterize(x: float, y: float, t: float, picture: Any, count: Any) -> Any:
    color, steps = sample(picture, x, y), max(at(count, x, y) - 1.0, 1.0)
    return _recolored(color, floor(color.rgb * steps + 0.5) / steps)


def _passes(color: Any, level: float, softness: float) -> float:
    return smoothstep(level - softness - 1e-6, level + softness + 1e-6, luminance(*color.rgb))


def threshold(x: float, y: float, t: float, picture: Any, level: Any, softness: Any) -> Any:
    color = sample(picture, x, y)
    return _recolored(color, vec3(_passes(color, at(level, x, y), at(softness, x, y))))


def luma(x: float, y: float, t: float, picture: Any, level: Any, softness: Any) -> Any:
    color = sample(picture, x, y)
    return vec4(color.rgb, color.a * _passes(color, at(level, x, y), at(softness, x, y)))


def tint(x: float, y: float, t: float, picture: Any, by: Any) -> Any:
    return sample(picture, x, y) * by


def shift(x: float, y: float, t: float, picture: Any, by: Any) -> Any:
    color = sample(picture, x, y)
    return _recolored(color, fract(color.rgb * 0.9999 + by))


def channel(x: float, y: float, t: float, picture: Any, weights: Any) -> Any:
    return vec3(sum(_light(picture, x, y) * weights))


def opacity(x: float, y: float, t: float, picture: Any, share: Any) -> Any:
    color = sample(picture, x, y)
    return vec4(color.rgb, color.a * at(share, x, y))


def lut(
    x: float, y: float, t: float, picture: Any, table: Any, side: int, low: Any, high: Any
) -> Any:
    """The table has ten bits a channel, and red runs fastest."""
    color = sample(picture, x, y)
    place: Any = clamp((color.rgb - low) / (vec3(high) - low)) * (side - 1.0001)
    share, count = fract(place), i32(side)
    index = (i32(place.b) * count + i32(place.g)) * count + i32(place.r)
    near = _square_of(table, index, count, share)
    return _recolored(
        color, mix(near, _square_of(table, index + count * count, count, share), share.b) / 1023
    )


def _square_of(table: Any, index: int, count: int, share: Any) -> Any:
    (a, b), (c, d) = pair(table, index), pair(table, index + count)
    return mix(mix(_entry(a), _entry(b), share.r), mix(_entry(c), _entry(d), share.r), share.g)


def _entry(bits: int) -> Any:
    return vec3(bits >> 20, (bits >> 10) & 1023, bits & 1023)


# Two pictures. They are mixed as light, which is each colour times its alpha.


def over(x: float, y: float, t: float, picture: Any, under: Any, amount: Any) -> Any:
    above = _light(picture, x, y) * at(amount, x, y)
    return straightened(above + _light(under, x, y) * (1.0 - above.a))


def _part_way(own: Any, rgb: Any, alpha: float, share: float) -> Any:
    return straightened(mix(own, vec4(rgb, alpha), share))


def _either(own: Any, other: Any) -> float:
    return own.a + other.a - own.a * other.a


def between(x: float, y: float, t: float, picture: Any, other: Any, amount: Any) -> Any:
    return straightened(mix(_light(picture, x, y), _light(other, x, y), at(amount, x, y)))


def add(x: float, y: float, t: float, picture: Any, other: Any, amount: Any) -> Any:
    light = _light(picture, x, y) + _light(other, x, y) * at(amount, x, y)
    return straightened(vec4(light.rgb, clamp(light.a)))


def subtract(x: float, y: float, t: float, picture: Any, other: Any, amount: Any) -> Any:
    own = _light(picture, x, y)
    return straightened(vec4(max(own.rgb - _light(other, x, y).rgb * at(amount, x, y), 0.0), own.a))


def multiply(x: float, y: float, t: float, picture: Any, other: Any, amount: Any) -> Any:
    own, by = sample(picture, x, y), sample(other, x, y)
    return _recolored(own, own.rgb * mix(1.0, by.rgb, by.a * at(amount, x, y)))


def difference(x: float, y: float, t: float, picture: Any, other: Any, amount: Any) -> Any:
    own, light = _light(picture, x, y), _light(other, x, y)
    return _part_way(own, abs(own.rgb - light.rgb), _either(own, light), at(amount, x, y))


def screen(x: float, y: float, t: float, picture: Any, other: Any, amount: Any) -> Any:
    own, light = _light(picture, x, y), _light(other, x, y) * at(amount, x, y)
    return straightened(own + clamp(light) * (1.0 - own))


def lighten(x: float, y: float, t: float, picture: Any, other: Any, amount: Any) -> Any:
    return straightened(max(_light(picture, x, y), _light(other, x, y) * at(amount, x, y)))


def mask(x: float, y: float, t: float, picture: Any, other: Any, amount: Any) -> Any:
    color = sample(picture, x, y)
    return vec4(color.rgb, color.a * mix(1.0, clamp(at(other, x, y)), at(amount, x, y)))


# These read their picture several times, so it is worked out first.


def edges(x: float, y: float, t: float, picture: Any, width: Any, gain: Any) -> Any:
    step = 0.5 * at(width, x, y)
    falling = _light(picture, x + step, y + step) - _light(picture, x - step, y - step)
    rising = _light(picture, x + step, y - step) - _light(picture, x - step, y + step)
    light = clamp(math.hypot(falling.rgb, rising.rgb) * (0.7071 * at(gain, x, y)))
    return straightened(vec4(light, max(sample(picture, x, y).a, max(light))))


def split(x: float, y: float, t: float, picture: Any, distance: Any, angle: Any) -> Any:
    right, down = rotate(vec2(at(distance, x, y), 0.0), at(angle, x, y))
    red, blue = _light(picture, x - right, y - down), _light(picture, x + right, y + down)
    green = _light(picture, x, y)
    return straightened(vec4(red.r, green.g, blue.b, max(red.a, green.a, blue.a)))


def glow(x: float, y: float, t: float, picture: Any, level: Any) -> Any:
    """The light that a bloom spreads."""
    light = _light(picture, x, y).rgb
    light *= smoothstep(at(level, x, y) - 0.25, at(level, x, y) + 0.25, max(light))
    return straightened(vec4(light, max(light)))


def supersampled(x: float, y: float, t: float, picture: Any, offsets: Any) -> Any:
    total = vec4(0.0)
    for right, down in offsets:
        color = clamp(sample(picture, x + right, y + down))
        total += vec4(color.rgb * color.a, color.a)
    return straightened(total * (1.0 / len(offsets)))
