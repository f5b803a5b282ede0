"""The trail compositor: a floating-point picture that fades instead of clearing.

Values are sRGB from 0 to 1. Every mark is one pass that fades, blends and packs together, because
the passes over memory are what a frame costs.
"""

import math
from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.canvas.painter import (
    BARE,
    FINE,
    FINE_BARE,
    LIGHT,
    PIXELS,
    UNDER,
    painter,
    where_inked,
    with_result,
)
from sketchbook.canvas.pixels import alpha_of, pack_fine, unpack, with_alpha
from sketchbook.compute.device import Box, Kernel, Scatter, Step
from sketchbook.compute.gl import dual
from sketchbook.compute.maths import Array
from sketchbook.errors import unknown
from sketchbook.params import BLENDS

Rgba = tuple[float, ...]
NOTHING = 0.0, 0.0, 0.0, 0.0
_STARTS_FROM_NOTHING = ("over", "screen", "lighten", "difference")
HALF_LIVES_TO_VANISH = 56
"""After so many, the odds are a million to one against a mark moving any pixel of a 4K frame."""
BLACK = 0xFF000000


class Compositor:
    """One picture that marks are painted on. `pixels` is up to date after each mark and `settle`."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.width, self.height = size
        self.whole: Box = (0, self.height, 0, self.width)
        self.pixels = compute.picture_zeros((self.height, self.width), dual.PACKED)
        self._light: tuple[Array, ...] = ()
        self._in_light = False
        self._keep = 0.0
        self._background: Rgba = NOTHING
        self.shows_alpha = False
        """Otherwise `pixels` is opaque, as if over black, which costs less."""
        self._fine: Array = None
        self._previous: Array = None
        self._is_page_empty = False
        self.is_remembered = False
        """Later frames depend on its pixels in ways that do not fade, so nothing is skipped."""
        self.is_tainted = False
        """It was remembered while in doubt."""
        self._blank = True
        self._shortcuts = 0
        self._scratch: dict[str, Array] = {}
        self._painted: dict[str, object] = {}
        """For scratch pictures that are kept: what each one shows now."""
        self.skipping = False
        """Marks are checked but not painted, as no frame that is wanted would show them."""
        self.doubt = 0.0
        """The most by which the picture may differ from one with no mark skipped, from 0 to 1."""

    def __getstate__(self) -> dict[str, Any]:
        """A snapshot holds only what the next frame depends on."""
        light = self._light if self._in_light else ()
        return vars(self) | {"_scratch": {}, "_painted": {}, "_light": light, "_previous": None}

    def fade(self, keep: float, background: Rgba = NOTHING, shortcuts: int = 3) -> None:
        """Keep this share of the picture's difference from the background, as of the next mark.

        With nothing kept, the first `shortcuts` marks skip the floating-point copy.
        """
        self._keep = 0.0 if self._blank else keep
        *color, alpha = (min(max(level, 0.0), 1.0) for level in background)
        has_alpha = self.shows_alpha or self._fine is not None
        self._background = *(level * alpha for level in color), alpha if has_alpha else 0.0
        self._shortcuts = shortcuts if keep == 0 else 0

    @property
    def has_trail(self) -> bool:
        """Before a frame's first mark: whether anything is kept of the frame before."""
        return self._keep > 0

    def show_alpha(self, shown: bool) -> None:
        """Between frames. What is on it already counts as solid as it is bright."""
        if shown != self.shows_alpha:
            self.shows_alpha, self._light, self._in_light = shown, (), False
            if shown and not self._blank:
                compute.grid(_alpha_from_brightness, self.whole, self.pixels)

    def remember(self) -> None:
        self.is_tainted |= self.doubt > 2.0**-HALF_LIVES_TO_VANISH
        self.is_remembered, self.skipping = True, False

    def previous(self) -> Array:
        """The frame before, in two words a pixel from `pack_fine`. From now on each is kept so."""
        if self._fine is None:
            self.remember()
            self._fine = compute.picture_zeros((self.height, 2 * self.width), dual.FINE)
            self._light, self._in_light = (), False
            compute.grid(_refined, self.whole, self.pixels, self._fine)
            self.turn_page()
        return self._fine if self._previous is None else self._previous

    def turn_page(self) -> None:
        """Start a frame. If feedback reads the last one, the marks go on another array."""
        if self._fine is not None:
            spare = self._previous
            spare = compute.picture_zeros(self._fine.shape, dual.FINE) if spare is None else spare
            self._previous, self._fine, self._is_page_empty = self._fine, spare, True
            if self._blank:
                compute.fill(self._previous)

    def clear(self) -> None:
        """Forget the picture, so that the next frame starts from its background."""
        self._blank = True

    def paint(
        self, color: Kernel, *args: Any, blend: str = "over", opacity: float = 1.0,
        box: Box | None = None, after: Scatter | Step | None = None, is_ink: bool = False,
    ) -> None:  # fmt: skip
        """Blend in `color(y, x, *args) -> (red, green, blue, alpha)`.

        `after` a job, its result for the pixel comes before the arguments. If that `is_ink`, a
        result of 0 paints nothing.
        """
        if blend not in BLENDS:
            raise unknown("blend", blend, BLENDS)
        if self.skipping:
            return self._skipped()
        if blend == "mask":  # It hides all that lies outside the mark too.
            box = None
        if box not in (None, self.whole):
            self.settle()
        keep, route = float(self._keep), self._route(blend)
        planes = self._planes_for(route, keep)
        # The little extra keeps a fade to black clear of denormal numbers, which are slow.
        how = keep, tuple(level * (1 - keep) + 1e-12 for level in self._background), float(opacity)
        paint = painter(
            color, route, "over" if route in (BARE, FINE_BARE) else blend, self.shows_alpha
        )
        args = self.pixels, planes, how, *args
        if after and is_ink and route == PIXELS and keep == 1 and blend != "mask":
            compute.after(after, where_inked(paint), box or self.whole, *args)
        elif after:
            compute.after(after, with_result(paint), box or self.whole, *args)
        else:
            compute.grid(paint, box or self.whole, *args)
        self._keep, self._blank, self.doubt = 1.0, False, self.doubt * keep

    def _planes_for(self, route: int, keep: float) -> tuple[Array, ...]:
        if self._fine is not None:
            if self._is_page_empty and keep:
                compute.copy(self._fine, self._previous)
            self._is_page_empty = False
            return (self._fine,)
        if self._shortcuts:
            self._shortcuts -= 1
        elif not self._in_light:
            count = 4 if self.shows_alpha else 3
            self._light = self._light or tuple(
                compute.picture_zeros(self.pixels.shape, dual.PLANE) for _ in range(count)
            )
            if keep:
                compute.grid(_unpack_into, self.whole, self.pixels, self._light)
        self._in_light = route == LIGHT
        return self._light if self._in_light else ()

    def would_replace(self, blend: str, opacity: float) -> bool:
        """Whether an opaque mark over the whole canvas would leave only its own packed pixels."""
        return opacity == 1 and blend in BLENDS and self._route(blend) == BARE

    def replace(self, cell: Kernel, *args: Any, after: Scatter | Step) -> None:
        """Where a mark `would_replace`, `cell(y, x, result, pixels, *args)` may write them itself."""
        compute.after(after, cell, self.whole, self.pixels, *args)
        self._replaced()

    def replace_on_opengl(self) -> dual.DualArray:
        """Where a mark `would_replace`, the caller may draw all of these pixels itself."""
        if not isinstance(self.pixels, dual.DualArray):
            self.pixels = dual.DualArray(self.pixels, dual.PACKED)
        self._replaced()
        return self.pixels

    def _replaced(self) -> None:
        self._shortcuts -= 1
        self._keep, self._blank, self._in_light, self.doubt = 1.0, False, False, 0.0

    def _skipped(self) -> None:
        self._keep, self._blank, self._shortcuts, self.doubt = 1.0, False, 0, 1.0

    def _route(self, blend: str) -> int:
        is_bare = not self._keep and not any(self._background) and blend in _STARTS_FROM_NOTHING
        if self._fine is not None:
            return FINE_BARE if is_bare else FINE
        if self.skipping or not self._shortcuts:
            return LIGHT
        return BARE if is_bare else PIXELS

    def lay_over(self, under: Array, color: Kernel, *args: Any, blend: str, opacity: float) -> None:
        """Become another frame with a mark on it, in one pass instead of two."""
        paint, how = painter(color, UNDER, blend, self.shows_alpha), (1.0, NOTHING, float(opacity))
        compute.grid(paint, self.whole, self.pixels, (under,), how, *args)
        self._keep, self._background, self._blank, self._in_light = 1.0, NOTHING, False, False

    def settle(self) -> None:
        """Carry out a fade that no mark has."""
        if self._route("over") == BARE:
            compute.fill(self.pixels, 0 if self.shows_alpha else BLACK)
            self._replaced()
        elif self._keep != 1 or self._is_page_empty:
            self.paint(_nothing)

    def outdated(self, name: str, showing: object) -> bool:
        """Whether a scratch picture that is kept must be painted again, which the caller then does.

        `showing` stays equal for as long as it need not be, or is None.
        """
        if self.skipping or (showing is not None and self._painted.get(name) == showing):
            return False
        self._painted[name] = showing
        return True

    def scratch(self, name: str, shape: tuple[int, ...], dtype: Any = np.float32) -> Array:
        """Working memory that starts as zeros. It mostly lasts, but a snapshot leaves it out."""
        held = self._scratch.get(name)
        if held is None or held.shape != shape or held.dtype != dtype:
            self._scratch[name] = compute.zeros(shape, dtype)
        return self._scratch[name]

    def scratch_picture(self, name: str, shape: tuple[int, ...], layout: str) -> Array:
        name = f"{name} {layout}"
        if name not in self._scratch or self._scratch[name].shape != shape:
            self._scratch[name] = compute.picture_zeros(shape, layout)
        return self._scratch[name]


def kept(half_life: float, dt: float, time: float) -> float:
    """The share of a trail that is left after `dt`.

    Its last bits vary with the time. Otherwise a steady pixel could stop a rounding error short
    of its level, and where it stopped would depend on frames long gone.
    """
    share = math.exp2(-dt / half_life) if half_life > 0 else 0.0
    return share if share > 0.99999 else share * (1 + 3e-7 * math.sin(1e4 * time))


def _nothing(y: int, x: int) -> tuple[float, ...]:
    return 0.0, 0.0, 0.0, 0.0


def _unpack_into(y: int, x: int, pixels: Array, light: Any) -> None:
    light[len(light) - 1][y, x] = alpha_of(pixels[y, x])  # With three planes, blue replaces it.
    light[0][y, x], light[1][y, x], light[2][y, x] = unpack(pixels[y, x])


def _alpha_from_brightness(y: int, x: int, pixels: Array) -> None:
    red, green, blue = unpack(pixels[y, x])
    pixels[y, x] = with_alpha(pixels[y, x], max(red, max(green, blue)), 0.5)


def _refined(y: int, x: int, pixels: Array, fine: Array) -> None:
    red, green, blue = unpack(pixels[y, x])
    fine[y, 2 * x] = pack_fine(red, green)
    fine[y, 2 * x + 1] = pack_fine(blue, alpha_of(pixels[y, x]))
