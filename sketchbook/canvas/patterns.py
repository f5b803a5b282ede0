"""Pictures out of nothing, to start a chain with. They move with the time."""

import math
from typing import Any

from sketchbook.canvas.operations import at
from sketchbook.canvas.pictures import CENTRE, Amount, Picture, shader, with_amounts
from sketchbook.colors import rgba
from sketchbook.compute.device import often_alike
from sketchbook.compute.maths import f32, floor, fract, i32, scramble, smoothstep, u32
from sketchbook.compute.vectors import vec3, vec4
from sketchbook.fields.noise import noise


def osc(stripes: Amount = 6.0, speed: float = 0.1, color: Amount = 0.0) -> Picture:
    """Upright stripes, so many to a canvas height. `color` moves red and blue apart, in stripes."""
    return with_amounts(_osc, stripes, speed, color)


def clouds(scale: Amount = 4.0, speed: float = 0.2) -> Picture:
    """Smooth noise with about `scale` hills to a canvas height. Red and green differ, for `warp`."""
    return with_amounts(_clouds, scale, speed)


def voronoi(cells: Amount = 6.0, speed: float = 0.1, shading: Amount = 0.6) -> Picture:
    """Cells round wandering points, each in a grey of its own, and darker towards its border."""
    return with_amounts(_voronoi, cells, speed, shading)


def shape(
    sides: Amount = 3.0, radius: Amount = 0.2, softness: Amount = 0.002, line: float = 0.0
) -> Picture:
    """A white polygon on nothing, or with `line`, its outline. `radius` reaches the middle of a side."""
    return with_amounts(_shape, CENTRE, sides, radius, softness, line or 1e3)


def gradient(speed: float = 0.0) -> Picture:
    """Red rises to the right and green downwards. Blue swings, `speed` times a second."""
    return with_amounts(_gradient, CENTRE, speed)


def solid(color: Any = "#ffffff") -> Picture:
    return shader(_solid, rgba(color))


def _osc(x: float, y: float, t: float, stripes: Any, speed: float, color: Any) -> Any:
    turns, apart = fract((x - speed * t) * at(stripes, x, y)), at(color, x, y)
    return 0.5 + 0.5 * math.sin(math.tau * vec3(turns - apart, turns, turns + apart))


def _clouds(x: float, y: float, t: float, scale: Any, speed: float) -> Any:
    u, v = x * at(scale, x, y), y * at(scale, x, y)
    red, green = noise(u, v, speed * t), noise(u + 31.7, v - 12.3, speed * t + 7.5)
    return 0.5 + 0.5 * vec3(red, green, 0.5 * (red + green))


def _voronoi(x: float, y: float, t: float, cells: Any, speed: float, shading: Any) -> Any:
    u, v = f32(x * at(cells, x, y)), f32(y * at(cells, x, y))
    cell = u32(i32(floor(u))) * 0x8DA6B343 + u32(i32(floor(v))) * 0xD8163841
    nearest, tone = _nearest_point(cell, fract(u), fract(v), fract(speed * t))
    return vec3((0.25 + 0.75 * tone) * (1.0 - at(shading, x, y) * math.sqrt(nearest)))


@often_alike
def _nearest_point(cell: int, u: float, v: float, phase: float) -> tuple[float, float]:
    """The square of its distance from a place in a cell, and its tone."""
    nearest, tone = 9.0, 0.0
    for row in (-1, 0, 1):
        for col in (-1, 0, 1):
            bits = scramble(cell + col * 0x8DA6B343 + row * 0xD8163841)
            own: Any = vec3(i32(bits & 1023), i32((bits >> 10) & 1023), i32(bits >> 22)) * 0.5**10
            right = col + 0.5 + 0.45 * math.sin(math.tau * (own.x + phase)) - u
            down = row + 0.5 + 0.45 * math.sin(math.tau * (own.y + phase)) - v
            far = right * right + down * down
            tone, nearest = own.z if far < nearest else tone, min(far, nearest)
    return nearest, tone


def _shape(
    x: float, y: float, t: float, centre: Any, sides: Any, radius: Any, softness: Any, line: float
) -> Any:
    right, down, wedge = x - centre[0], y - centre[1], math.tau / max(at(sides, x, y), 2.0)
    reach, edge, alpha = at(radius, x, y), 0.5 * at(softness, x, y) + 1e-6, 0.0
    if (right * right + down * down) * math.cos(0.5 * wedge) ** 2 < (reach + edge) ** 2:
        angle = (fract(math.atan2(right, down) * (1.0 / wedge) + 0.5) - 0.5) * wedge
        outside = math.hypot(right, down) * math.cos(angle) - reach
        alpha = smoothstep(edge, -edge, max(outside, -outside - line))
    return vec4(1.0, 1.0, 1.0, alpha)


def _gradient(x: float, y: float, t: float, centre: Any, speed: float) -> Any:
    return vec3(0.5 * x / centre[0], y, 0.5 + 0.5 * math.sin(math.tau * speed * t))


def _solid(x: float, y: float, t: float, color: Any) -> Any:
    return color
