"""Smooth gradient noise."""

from functools import partial

from sketchbook import compute
from sketchbook.compute.device import often_alike
from sketchbook.compute.maths import Array, anywhere, f32, floor, i32, mix, scramble, u32


@partial(anywhere, takes_a_place=True)
def noise(x: float, y: float = 0.0, z: float = 0.0) -> float:
    """About -1 to 1, with hills about one unit apart. Pass the time as `z`."""
    i, j, k = floor(x), floor(y), floor(z)
    u, v, w = f32(x - i), f32(y - j), f32(z - k)
    corner = u32(i32(i)) * 0x8DA6B343 + u32(i32(j)) * 0xD8163841 + u32(i32(k)) * 0xCB1AB31F
    return _cube(corner, u, v, w)


@often_alike
def _cube(corner: int, u: float, v: float, w: float) -> float:
    near, far = _square(corner, u, v, w), _square(corner + 0xCB1AB31F, u, v, w - 1.0)
    return mix(near, far, _eased(w))


def _eased(s: float) -> float:
    return s * s * s * (10.0 + s * (6.0 * s - 15.0))


def _slope(corner: int, u: float, v: float, w: float) -> float:
    bits = i32(scramble(corner) >> 2)
    slope = f32(bits & 1023) * u + f32((bits >> 10) & 1023) * v + f32(bits >> 20) * w
    return slope * 0.003 - 1.5345 * (u + v + w)


def _square(corner: int, u: float, v: float, w: float) -> float:
    below = corner + 0xD8163841
    upper = mix(_slope(corner, u, v, w), _slope(corner + 0x8DA6B343, u - 1.0, v, w), _eased(u))
    lower = mix(
        _slope(below, u, v - 1.0, w), _slope(below + 0x8DA6B343, u - 1.0, v - 1.0, w), _eased(u)
    )
    return mix(upper, lower, _eased(v))


def _noise_cell(y: int, x: int, out: Array, step: float, t: float) -> None:
    out[y, x] = noise((f32(x) + 0.5) * step, (f32(y) + 0.5) * step, t)


def noise_map(shape: tuple[int, int], scale: float = 4.0, time: float = 0.0) -> Array:
    """A grid of noise with about `scale` hills from top to bottom."""
    out = compute.zeros(shape)
    compute.grid(_noise_cell, shape, out, scale / shape[0], compute.Precise(time))
    return out
