"""A Gaussian blur, worked out at a size that suits its radius, so that a wide one costs less."""

import math

import numpy as np

from sketchbook import compute
from sketchbook.canvas import operations
from sketchbook.canvas.workspace import Workspace
from sketchbook.compute.device import Precise
from sketchbook.compute.maths import Bound

WIDEST_PIXELS = 2.2
"""The standard deviation, in the pixels that are blurred, above which they are halved once more."""


def blurred(space: Workspace, picture: Bound, radius: float) -> Bound:
    scale, variance = 1.0, (radius * space.size[1]) ** 2
    picture = (
        picture if variance > WIDEST_PIXELS**2 and _is_stored(picture) else space.baked(picture)
    )
    while variance * scale**2 > WIDEST_PIXELS**2 and space.size[1] * scale > 4:
        scale /= 2
        picture = space.baked(picture, scale)
    # Halving and the stretch back blur it by themselves.
    variance = max(variance * scale**2 - (0.25 if scale < 1 else 0), 1e-4)
    reach = math.ceil(2.7 * math.sqrt(variance))
    weights = np.exp(-0.5 * np.arange(-reach, reach + 1) ** 2 / variance)
    taps, pixel = compute.array(weights / weights.sum()), 1 / math.ceil(space.size[1] * scale)
    for step in ((pixel, 0.0), (0.0, pixel)):
        picture = space.baked(Bound(operations.smoothed, (Precise(0), picture, step, taps)), scale)
    return picture


def _is_stored(picture: Bound) -> bool:
    """Read between four pixels, it gives their mean. A shader would give only that one place."""
    return picture.function.__module__.endswith("textures")
