"""Anti-aliased dots and strokes."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sketchbook import compute
from sketchbook.canvas import crowds, faint, far, raster
from sketchbook.canvas.compositor import Compositor
from sketchbook.canvas.pixels import pack, with_alpha
from sketchbook.colors import BRIGHTEST, SCALES, rgba
from sketchbook.compute.device import Box, Kernel, wrapping
from sketchbook.compute.maths import (
    Array,
    accumulate,
    accumulate_shorts,
    clamp,
    exp,
    u32,
)
from sketchbook.errors import SketchbookError

HAIRLINE = 2.5
"""Up to this many pixels wide, a mark is laid down as a row of points."""
FAINT = 0.05
"""Under this opacity no single mark can be seen, so its points go to the nearest pixel."""
FEW = 4096


class Coloring(NamedTuple):
    color_of: Kernel
    """`color_of(i, starts, ends, size, *args)` gives 0xAARRGGBB, with the colours multiplied by alpha."""
    args: tuple[Any, ...]
    tint: tuple[float, float, float, float] = (1.0, 1.0, 1.0, 1.0)
    """One colour for all goes here, where overlaps cannot bleach it."""


def draw(
    onto: Compositor, starts: Any, ends: Any, width: float, color: Any, opacity: float, blend: str
) -> None:
    """Strokes from `starts` to `ends`, or dots `width` across where `ends` is None."""
    starts, ends = (_places(starts), None) if ends is None else _stroke_ends(starts, ends)
    if not 0 <= width <= 8:
        raise SketchbookError(f"A mark is from 0 to 8 canvas heights across, not {width}.")
    color_of, coloring, tint = _coloring(color, len(starts))
    box = _bounds(onto, starts, ends, width)
    if not (len(starts) and box[0] < box[1] and box[2] < box[3]):
        return
    across, dots, adds = float(width * onto.height), ends is None, blend == "add"
    opacity *= tint[3]
    describe, by_width = raster.by_index, raster.wide if across > HAIRLINE else raster.hairline
    laying: Callable[[Kernel], Kernel] = partial(by_width, dots)
    if opacity < FAINT and across <= HAIRLINE and not dots:
        describe, laying = faint.describing, faint.laying
        # Its points cannot hold more ink than a pixel does, so width is traded for opacity.
        opacity, across = opacity * across / faint.ACROSS, faint.ACROSS
    places = compute.flat(starts), compute.flat(starts if dots else ends)
    shape, area = (*places, across, (float(onto.width), float(onto.height))), onto.pixels.shape

    def ink(color_of: Kernel, add: Kernel = accumulate_shorts) -> compute.Scatter:
        args = *shape, *coloring
        return compute.Scatter(
            describe(color_of), laying(add), len(starts), args, area, np.uint64, shape
        )

    opacity = float(max(opacity, 0) if adds else min(max(opacity, 0), 1))
    look = tint[:3], opacity, math.log(max(1 - opacity, 1e-9))
    shade = _added if adds else _covered
    paint = partial(onto.paint, blend=blend, box=box)
    if color_of is not _listed or len(starts) < crowds.FEWEST or onto.skipping:
        return paint(_plainly(shade), look, after=ink(color_of), is_ink=True)
    crowded = onto.scratch("crowded", area, np.uint8)
    paint(crowds.unless_crowded(shade), look, crowded, after=ink(color_of))
    if compute.to_numpy(crowded)[box[0] : box[1], box[2] : box[3]].view(bool).any():
        kept = onto.scratch("crowds' green and blue", area, np.uint64)
        lower, upper = (ink(crowds.half_of(color_of, shift), accumulate) for shift in (0, 16))
        compute.after(lower, crowds.keep, box, kept)
        paint(crowds.where_crowded(shade), look, crowded, kept, after=upper)


def _stroke_ends(starts: Any, ends: Any) -> tuple[Array, Array]:
    given = [each if compute.on_card(each) else np.asarray(each) for each in (starts, ends)]
    starts, ends = map(_places, given)
    if ends.shape != starts.shape:
        raise SketchbookError(f"There are {len(starts)} starts but {len(ends)} ends.")
    # With one end near, or none with digits to lose, the kernels' own 32 bits are enough.
    precise = [each for each in given if each.dtype != np.float32 and not compute.on_card(each)]
    if precise and len(starts) and not -far.FAR <= precise[0].min() <= precise[0].max() <= far.FAR:
        starts, ends = map(_places, far.pulled_in_exactly(*map(compute.to_numpy, given)))
    return starts, ends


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
        return Coloring(_white, (), rgba(color))
    if shape not in ((count, 3), (count, 4)):
        raise SketchbookError(
            f"Colours for {count} marks have the shape ({count}, 3 or 4), not {shape}."
        )
    return Coloring(_listed, (compute.array(_from_0_to_1(color)),))


def _from_0_to_1(colors: Array) -> Array:
    """Bytes and other whole numbers are out of 255. Floats are judged by a few, which is quick."""
    if colors.dtype == np.uint8:
        return compute.to_numpy(colors) * np.float32(1 / 255)
    if not len(colors):
        return colors
    if compute.on_card(colors):
        some = colors[:FEW].copy_to_host()
    else:
        some = colors[:: len(colors) // FEW + 1] if colors.dtype.kind == "f" else colors
    if not some.max() > BRIGHTEST:
        return colors
    if some.max() <= 255 and not (some[:, :3] % 1).any():
        levels = compute.to_numpy(colors).astype(np.float32)
        levels[:, : 4 if some[:, -1].max() > 1 else 3] /= 255
        return levels
    peaks = some.max(axis=1)
    if np.median(peaks[peaks > 0]) > BRIGHTEST:  # A few wild values are only clamped.
        raise SketchbookError(f"These colours reach {some.max():g}. {SCALES}")
    return colors


def _white(i: int, starts: Array, ends: Array, size: Any) -> int:
    return u32(0xFFFFFFFF)


def _listed(i: int, starts: Array, ends: Array, size: Any, colors: Array) -> int:
    alpha = clamp(colors[i, 3] if colors.shape[1] == 4 else 1.0, 0.0, 1.0)
    red, green = clamp(colors[i, 0], 0.0, 1.0), clamp(colors[i, 1], 0.0, 1.0)
    blue = clamp(colors[i, 2], 0.0, 1.0)
    return with_alpha(pack(red * alpha, green * alpha, blue * alpha, 0.5), alpha, 0.5)


def _bounds(onto: Compositor, starts: Array, ends: Array, width: float) -> Box:
    """A few marks in one corner should not cost a pass over the whole canvas."""
    if not 0 < len(starts) <= FEW:
        return onto.whole
    places = np.concatenate([compute.to_numpy(p) for p in (starts, ends) if p is not None])
    if not np.isfinite(places).all():
        return onto.whole
    margin, size = width * onto.height + 3, (onto.width, onto.height)
    low, high = places.min(axis=0).astype(float), places.max(axis=0).astype(float)
    left, top = np.clip(low * onto.height - margin, 0, size).astype(int)
    right, bottom = np.clip(high * onto.height + margin, 0, size).astype(int)
    most = (right - left) * (bottom - top) > onto.width * onto.height / 2
    return onto.whole if most else (int(top), int(bottom), int(left), int(right))


@wrapping
def _plainly(shade: Kernel) -> Kernel:
    def color(y: int, x: int, ink: int, look: Any) -> tuple[float, ...]:
        return shade(raster.ink_sums(ink), look)

    return color


def _added(sums: Any, look: Any) -> tuple[float, ...]:
    (_, green, red, blue), (tint, opacity, _thinning) = sums, look
    return red * tint[0], green * tint[1], blue * tint[2], opacity * (1 / 255)


def _covered(sums: Any, look: Any) -> tuple[float, ...]:
    """The marks' mean colour. Each further mark covers its share of what still shows."""
    (cover, green, red, blue), (tint, opacity, thinning) = sums, look
    scale, depth = 1.0 / max(cover, 1.0), cover * (1 / 255)
    shows = (1.0 - opacity * min(depth, 1.0)) * exp(max(depth - 1.0, 0.0) * thinning)
    return red * scale * tint[0], green * scale * tint[1], blue * scale * tint[2], 1.0 - shows
