"""The one pass that fades what is there, blends a mark into it, and packs the result."""

from typing import Any

from sketchbook.canvas.pixels import (
    alpha_of,
    dither,
    pack_fine,
    scaled_and_packed,
    unpack,
    unpack_fine,
    with_alpha,
)
from sketchbook.compute.access import pair, put
from sketchbook.compute.device import Kernel, in_lanes, wrapping
from sketchbook.compute.maths import Array, clamp, in_any_lane

BARE, PIXELS, UNDER, LIGHT, FINE, FINE_BARE = range(6)
"""What a mark is blended with: nothing, the packed frame, another frame, the floating-point copy, or
the 16-bit copy that feedback reads; the last writes that copy without reading it."""
KNEE = 0.6
"""Added light is exact up to here, and then eases towards white without ever clipping."""


def add_softly(below: float, light: float) -> float:
    """Adds on an unbounded scale and maps that back under 1, so the order does not matter."""
    plain = min(below + light, max(below, KNEE))
    room = 1.0 - plain
    return 1.0 - room / (1.0 + (below + light - plain) * room * (1.0 / (1.0 - KNEE) ** 2))


def luminance(red: float, green: float, blue: float) -> float:
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


@wrapping
def painter(color: Kernel, route: int, blend: str, shows_alpha: bool) -> Kernel:
    """Compiled for one route and one blend, as most of a pixel's work would be choosing.

    Colours are held multiplied by alpha, so they are the same whether or not alpha is kept.
    """
    bare, under, in_light = route in (BARE, FINE_BARE), route == UNDER, route == LIGHT
    reads_fine, fine = route == FINE, route in (FINE, FINE_BARE)
    has_alpha, scales_late = shows_alpha or fine, route == BARE
    adds, screens, lightens = blend == "add", blend == "screen", blend == "lighten"
    multiplies, masks, subtracts = blend == "multiply", blend == "mask", blend == "subtract"
    differs, covers = blend == "difference", blend not in ("add", "multiply", "subtract", "mask")

    def blended(below: float, above: float, alpha: float) -> float:
        if adds:
            return add_softly(below, clamp(above * alpha, 0.0, 1e6))
        above, alpha = clamp(above, 0.0, 1.0), clamp(alpha, 0.0, 1.0)
        if scales_late:
            return above
        if bare:
            return above * alpha
        if screens:
            above += below - above * below
        if lightens:
            above = max(above, below)
        if multiplies or masks:
            above *= below
        if differs:
            above = abs(below - above)
        if subtracts:
            above = max(below - above, 0.0)
        return below + (above - below) * alpha

    def paint(y: int, x: int, pixels: Array, light: Any, how: Any, *args: Any) -> None:
        keep, ground, opacity = how
        if in_light:
            r, g, b = light[0][y, x], light[1][y, x], light[2][y, x]
            a = light[len(light) - 1][y, x]
        elif reads_fine:
            first, second = pair(light[0][y], 2 * x)
            (r, g), (b, a) = unpack_fine(first), unpack_fine(second)
        elif under:
            (r, g, b), a = unpack(light[0][y, x]), alpha_of(light[0][y, x])
        else:
            (r, g, b), a = unpack(pixels[y, x]), alpha_of(pixels[y, x])
        red, green, blue, alpha = color(y, x, *args)
        share = alpha * opacity
        if masks:
            red = green = blue = clamp(luminance(red, green, blue) * alpha, 0.0, 1.0)
            share = opacity
        r = blended(r * keep + ground[0], red, share)
        g = blended(g * keep + ground[1], green, share)
        b = blended(b * keep + ground[2], blue, share)
        share = clamp(share, 0.0, 1.0)
        a = share if bare else a * keep + ground[3]
        if covers and not bare:
            a += share * (1.0 - a)
        if masks:
            a += a * (red - 1.0) * share
        if adds:
            a = max(a, max(r, max(g, b)))
        if in_light:
            light[0][y, x], light[1][y, x], light[2][y, x] = r, g, b
            if has_alpha:
                light[len(light) - 1][y, x] = a
        if fine:
            put(light[0][y], 2 * x, (pack_fine(r, g), pack_fine(b, a)))
        # Over nothing, alpha only scales the colour, and packing scales it anyway.
        pixel = scaled_and_packed(r, g, b, 255.0 * share if scales_late else 255.0, dither(y, x))
        pixels[y, x] = with_alpha(pixel, a, dither(y, x)) if shows_alpha else pixel

    return paint


@wrapping
def with_result(paint: Kernel) -> Kernel:
    def finish(
        y: int, x: int, result: Any, pixels: Array, light: Any, how: Any, *args: Any
    ) -> None:
        paint(y, x, pixels, light, how, result, *args)

    return finish


@wrapping
def where_inked(paint: Kernel) -> Kernel:
    """As `with_result`, where a result of 0 would leave the pixel as it is."""

    def finish(y: int, x: int, ink: int, pixels: Array, light: Any, how: Any, *args: Any) -> None:
        if in_any_lane(ink > 0):
            paint(y, x, pixels, light, how, ink, *args)

    return in_lanes(finish)
