"""Shows a whole frame that something else drew, such as py5 or OpenGL."""

import math
from typing import Any

from sketchbook.canvas import MOST_SAMPLES, Canvas, colors_of
from sketchbook.canvas.pictures import LivePicture
from sketchbook.compute.maths import Array, sample
from sketchbook.compute.vectors import vec4


def show_whole(canvas: Canvas, pixels: Array, has_alpha: bool = False) -> None:
    """As large as fits. A frame would hide its own trail, so with one, the brighter of the two shows."""
    blend = "lighten" if canvas.compositor.has_trail else "over"
    (rows, cols), (height, width) = pixels.shape, canvas.shape
    if (rows, cols) == (height, width):
        color = colors_of.premultiplied if has_alpha else colors_of.opaque
        return canvas.kernel(color, pixels, blend=blend)
    scale = min(width / cols, height / rows)
    samples = 1 if scale > 0.5 else min(math.ceil(scale**-2), MOST_SAMPLES)
    picture, shares = LivePicture(pixels, has_alpha), (cols * scale / width, rows * scale / height)
    canvas.shade(_within, picture, canvas.workspace.centre, shares, samples=samples, blend=blend)


def _within(x: float, y: float, t: float, picture: Any, centre: Any, shares: Any) -> vec4:
    """`picture` is stretched over the whole canvas, and is to take up only such shares of it."""
    across, down = (x - centre[0]) / shares[0], (y - centre[1]) / shares[1]
    color = vec4(sample(picture, centre[0] + across, centre[1] + down))
    return vec4(color.rgb, color.a if abs(across) <= centre[0] and abs(down) <= centre[1] else 0.0)
