"""Packed pixels and pictures as colours for `Compositor.paint`."""

from typing import Any

from sketchbook.canvas.pixels import alpha_of, unpack
from sketchbook.compute.device import in_lockstep
from sketchbook.compute.maths import Array, centre_of, f32, i32, sample, u32


@in_lockstep
def sampled(y: int, x: int, picture: Any, pixel: float) -> Any:
    return sample(picture, centre_of(x, pixel), centre_of(y, pixel))


def premultiplied(y: int, x: int, pixels: Array) -> tuple[float, ...]:
    red, green, blue = unpack(pixels[y, x])
    alpha = f32(i32(u32(pixels[y, x]) >> 24))
    scale = 255.0 / max(alpha, 1.0)
    return red * scale, green * scale, blue * scale, alpha * (1 / 255)


def straight(y: int, x: int, pixels: Array) -> tuple[float, ...]:
    red, green, blue = unpack(pixels[y, x])
    return red, green, blue, alpha_of(pixels[y, x])


def opaque(y: int, x: int, pixels: Array) -> tuple[float, ...]:
    red, green, blue = unpack(pixels[y, x])
    return red, green, blue, 1.0
