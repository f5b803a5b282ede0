"""Shows packed pixels that were worked out at another size than the canvas's."""

from functools import cache, lru_cache
from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.canvas.compositor import Compositor
from sketchbook.compute.access import NEAR_COLUMNS, two_near
from sketchbook.compute.device import Kernel
from sketchbook.compute.maths import Array, u32
from sketchbook.compute.texture import EVEN, FINE, FULL, channels, corner_weights, two_channels

LARGEST_STEP = 2.5
"""Enlarged by more at once, a picture would show the corners of its pixels."""


def draw(onto: Compositor, pixels: Array, blend: str, opacity: float) -> None:
    """Of 0xAARRGGBB, with the colours multiplied by alpha, and at least 2 by 2."""
    while onto.height > LARGEST_STEP * pixels.shape[0] and not onto.skipping:
        shape = 2 * pixels.shape[0], 2 * pixels.shape[1]
        larger = onto.scratch(f"enlarged to {shape[0]}", shape, np.uint32)
        compute.after(_resized(pixels, shape), _store, shape, larger, 0)
        pixels = larger
    resized = _resized(pixels, onto.pixels.shape)
    if onto.would_replace(blend, opacity):
        onto.replace(_store, 0 if onto.shows_alpha else 255, after=resized)
    else:
        onto.paint(_color, blend=blend, opacity=opacity, after=resized)


def _resized(pixels: Array, shape: tuple[int, ...]) -> compute.Step:
    down, across = (
        _taps(*sides, compute.device()) for sides in zip(pixels.shape, shape, strict=True)
    )
    is_near = NEAR_COLUMNS <= pixels.shape[1] <= shape[1]
    return compute.Step(_reading(is_near), (pixels, *down, *across))


@lru_cache(maxsize=32)
def _taps(count: int, wanted: int, device: str) -> tuple[Array, Array]:
    """For each wanted pixel, the first of two, and the second's share in `FINE`ths."""
    places = ((np.arange(wanted) + 0.5) * (count / wanted) - 0.5).clip(0, count - 1)
    firsts = np.minimum(places.astype(int), count - 2)
    shares = np.round((places - firsts) * FINE)
    return compute.array(firsts, np.int32), compute.array(shares, np.uint32)


@cache
def _reading(is_near: bool) -> Kernel:
    read = two_near if is_near else _two

    def between(
        y: int, x: int, pixels: Array, tops: Array, downs: Array, lefts: Array, rights: Array
    ) -> tuple[int, int]:
        (a, b), (c, d) = read(pixels, (tops[y], lefts[x])), read(pixels, (tops[y] + 1, lefts[x]))
        weights = corner_weights(rights[x], downs[y])
        even = two_channels(a, b, c, d, weights)
        return even, two_channels(a >> 8, b >> 8, c >> 8, d >> 8, weights)

    return between


def _two(pixels: Array, place: Any) -> tuple[int, int]:
    return pixels[place[0], place[1]], pixels[place[0], place[1] + 1]


def _store(y: int, x: int, color: Any, pixels: Array, least_alpha: int) -> None:
    even, odd = color[0] + 0x800080, color[1] + 0x800080
    pixels[y, x] = ((even >> 8) & EVEN) | (odd & 0xFF00FF00) | (u32(least_alpha) << 24)


def _color(y: int, x: int, color: Any) -> tuple[float, ...]:
    red, green, blue, alpha = channels(color)
    scale = 1.0 / max(alpha, 1.0)
    return red * scale, green * scale, blue * scale, alpha * (1 / FULL)
