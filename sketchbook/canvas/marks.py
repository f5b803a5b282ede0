"""Anti-aliased dots and strokes."""

import math
from typing import Any, NamedTuple

import numpy as np

from sketchbook import compute
from sketchbook.canvas import faint, raster
from sketchbook.canvas.compositor import Compositor
from sketchbook.canvas.pixels import pack
from sketchbook.compute.device import Box, Kernel
from sketchbook.compute.maths import (
    Array,
    clamp,
    exp,
    i32,
    u32,
)
from sketchbook.errors import SketchbookError
from sketchbook.params import rgb

HAIRLINE = 2.5
"""Up to this many pixels wide, a mark is laid down as a row of points."""
FAINT = 0.05
"""Under this opacity no single mark can be seen, so its points go to the nearest pixel."""
FEW = 4096


class Coloring(NamedTuple):
    color_of: Kernel
    """`color_of(i, starts, ends, size, *args)` gives a mark's colour, as `with_alpha` packs it."""
    args: tuple[Any, ...]
    tint: tuple[float, float, float] = (1.0, 1.0, 1.0)
    """One colour for all goes here, where overlaps cannot bleach it."""


def draw(
    onto: Compositor, starts: Any, ends: Any, width: float, color: Any, opacity: float, blend: str
) -> None:
    """Strokes from `starts` to `ends`, or dots `width` across where `ends` is None."""
    starts = _places(starts)
    ends = None if ends is None else _places(ends)
    if ends is not None and ends.shape != starts.shape:
        raise SketchbookError(f"There are {len(starts)} starts but {len(ends)} ends.")
    if not 0 <= width <= 8:
        raise SketchbookError(f"A mark is from 0 to 8 canvas heights across, not {width}.")
    color_of, coloring, tint = _coloring(color, len(starts))
    box = _bounds(onto, starts, ends, width)
    if len(starts) and box[0] < box[1] and box[2] < box[3]:
        across, dots, adds = float(width * onto.height), ends is None, blend == "add"
        describe, item = (
            raster.by_index,
            (raster.wide if across > HAIRLINE else raster.hairline)(dots),
        )
        if opacity < FAINT and across <= HAIRLINE and not dots:
            describe, item = faint.describing, faint.lay
            # Its points cannot hold more ink than a pixel does, so width is traded for opacity.
            opacity, across = opacity * across / faint.ACROSS, faint.ACROSS
        places = compute.flat(starts), compute.flat(starts if dots else ends)
        shape = *places, across, (float(onto.width), float(onto.height))
        ink = compute.Scatter(
            describe(color_of),
            item,
            len(starts),
            (*shape, *coloring),
            onto.pixels.shape,
            np.uint64,
            shape,
        )
        opacity = float(max(opacity, 0) if adds else min(max(opacity, 0), 1))
        thinning = math.log(max(1 - opacity, 1e-9))
        onto.paint(
            _added if adds else _covered, tint, opacity, thinning, blend=blend, box=box, after=ink
        )


def _places(values: Any) -> Array:
    places = compute.array(values)
    if places.shape in ((2,), (0,)):
        places = places.reshape((-1, 2))
    if len(places.shape) != 2 or places.shape[1] != 2:
        raise SketchbookError(f"Places have the shape (count, 2), not {places.shape}.")
    return places


def _coloring(color: Any, count: int) -> Coloring:
    if isinstance(color, Coloring):
        return color
    shape = getattr(color, "shape", ())
    if len(shape) < 2:
        return Coloring(_white, (), rgb(color))
    if shape not in ((count, 3), (count, 4)):
        raise SketchbookError(
            f"Colours for {count} marks have the shape ({count}, 3 or 4), not {shape}."
        )
    return Coloring(_listed, (compute.array(color),))


def _white(i: int, starts: Array, ends: Array, size: Any) -> int:
    return u32(0xFFFFFFFF)


def _listed(i: int, starts: Array, ends: Array, size: Any, colors: Array) -> int:
    red, green, blue = colors[i, 0], colors[i, 1], colors[i, 2]
    alpha = colors[i, 3] if colors.shape[1] == 4 else 1.0
    return with_alpha(clamp(red, 0.0, 1.0), clamp(green, 0.0, 1.0), clamp(blue, 0.0, 1.0), alpha)


def with_alpha(red: float, green: float, blue: float, alpha: float) -> int:
    """A mark's colour, with the channels already multiplied by alpha."""
    alpha = clamp(alpha, 0.0, 1.0)
    channels = pack(red * alpha, green * alpha, blue * alpha, 0.5) & 0xFFFFFF
    return channels | (u32(i32(alpha * 255.0 + 0.5)) << 24)


def _bounds(onto: Compositor, starts: Array, ends: Array, width: float) -> Box:
    """A few marks in one corner should not cost a pass over the whole canvas."""
    if not 0 < len(starts) <= FEW:
        return onto.whole
    places = np.concatenate([compute.to_numpy(p) for p in (starts, ends) if p is not None])
    if not np.isfinite(places).all():
        return onto.whole
    margin, size = width * onto.height + 3, (onto.width, onto.height)
    left, top = np.clip(places.min(axis=0).astype(float) * onto.height - margin, 0, size).astype(
        int
    )
    right, bottom = np.clip(
        places.max(axis=0).astype(float) * onto.height + margin, 0, size
    ).astype(int)
    most = (right - left) * (bottom - top) > onto.width * onto.height / 2
    return onto.whole if most else (int(top), int(bottom), int(left), int(right))


def _added(
    y: int, x: int, ink: int, tint: Any, opacity: float, thinning: float
) -> tuple[float, ...]:
    _, green, red, blue = raster.ink_sums(ink)
    return red * tint[0], green * tint[1], blue * tint[2], opacity * (1 / 255)


def _covered(
    y: int, x: int, ink: int, tint: Any, opacity: float, thinning: float
) -> tuple[float, ...]:
    """The marks' mean colour. Each further mark covers its share of what still shows."""
    cover, green, red, blue = raster.ink_sums(ink)
    scale, depth = 1.0 / max(cover, 1.0), cover * (1 / 255)
    shows = (1.0 - opacity * min(depth, 1.0)) * exp(max(depth - 1.0, 0.0) * thinning)
    return red * scale * tint[0], green * scale * tint[1], blue * scale * tint[2], 1.0 - shows
