"""A Gaussian blur, worked out at a size that suits its radius, so that a wide one costs less.

A pixel's two words lie in two planes meanwhile, so that each tap is a plain load.
"""

import math
from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.canvas import textures
from sketchbook.canvas.workspace import Workspace
from sketchbook.compute.access import put
from sketchbook.compute.device import in_lockstep
from sketchbook.compute.gl.dual import FINE, PACKED
from sketchbook.compute.maths import Array, Bound, f32, i32, mirrored, u32

WIDEST_PIXELS = 2.2
"""The standard deviation, in the pixels that are blurred, above which they are halved once more."""


def blurred(space: Workspace, picture: Bound, radius: float) -> Bound:
    scale, variance = 1.0, (radius * space.size[1]) ** 2
    while variance * scale**2 > WIDEST_PIXELS**2 and space.size[1] * scale > 4:
        if scale < 1 or not _is_stored(picture):
            picture = space.baked(picture, scale)
        scale /= 2
    # Halving and the stretch back blur it by themselves.
    variance = max(variance * scale**2 - (0.25 if scale < 1 else 0), 1e-4)
    weights = np.exp(-0.5 * np.arange(math.ceil(2.7 * math.sqrt(variance)) + 1) ** 2 / variance)
    taps = compute.array(weights / (2 * weights.sum() - weights[0]))
    shape = rows, cols = space.shape_at(scale)
    sharp, wide = ((space.scratch(shape, PACKED), space.scratch(shape, PACKED)) for _ in range(2))
    fine = space.scratch((rows, 2 * cols), FINE)
    space.run(_parted, shape, sharp, picture, textures.steps(rows, cols, space.size))
    space.run(_across, shape, wide, sharp, taps)
    order = np.pad(np.arange(rows), len(weights), "reflect")
    space.run(_down, shape, fine, wide, taps, compute.array(order, np.int32))
    return space.widened(textures.of_fine(fine, space.size), scale)


def _is_stored(picture: Bound) -> bool:
    """Read between four pixels, it gives their mean. A shader would give only that one place."""
    return picture.function.__module__.endswith("textures")


@in_lockstep
def _parted(y: int, x: int, planes: Any, picture: Any, steps: Any) -> None:
    planes[0][y, x], planes[1][y, x] = textures.words_at(y, x, picture, steps)


@in_lockstep
def _across(y: int, x: int, out: Any, planes: Any, taps: Array) -> None:
    out[0][y, x] = _summed(planes[0], y, x, taps, None)
    out[1][y, x] = _summed(planes[1], y, x, taps, None)


@in_lockstep
def _down(y: int, x: int, fine: Array, planes: Any, taps: Array, order: Array) -> None:
    words = _summed(planes[0], y, x, taps, order), _summed(planes[1], y, x, taps, order)
    put(fine[y], 2 * x, words)


def _summed(plane: Array, y: int, x: int, taps: Array, order: Array) -> int:
    """Both halves of a word, rounded as `pack_fine` does. The taps run from the middle outwards.

    They go down the rows in a mirrored `order`, or without one, along the row.
    """
    cols, middle, word = plane.shape[1], y + len(taps), plane[y, x]
    low, high = f32(i32(word & 0xFFFF)) * taps[0] + 0.03, f32(i32(word >> 16)) * taps[0] + 0.03
    for far in range(1, len(taps)):
        if order is not None:
            a, b = plane[order[middle - far], x], plane[order[middle + far], x]
        else:
            a, b = plane[y, mirrored(x - far, cols)], plane[y, mirrored(x + far, cols)]
        low += f32(i32((a & 0xFFFF) + (b & 0xFFFF))) * taps[far]
        high += f32(i32((a >> 16) + (b >> 16))) * taps[far]
    return u32(i32(low)) | (u32(i32(high)) << 16)
