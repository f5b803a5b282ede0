"""Pictures: files, arrays, shaders, other layers, and chains of operations on any of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from sketchbook import compute
from sketchbook.canvas import operations as ops
from sketchbook.canvas import textures
from sketchbook.canvas.blur import blurred
from sketchbook.canvas.compositor import Compositor
from sketchbook.canvas.stored_pictures import PictureSource, StoredPicture
from sketchbook.canvas.workspace import Workspace
from sketchbook.colors import rgba
from sketchbook.compute.device import Precise
from sketchbook.compute.maths import Array, Bound
from sketchbook.compute.shaders import checked_arguments
from sketchbook.errors import SketchbookError, unknown
from sketchbook.media.luts import read_lut

Amount: TypeAlias = "float | Picture"
"""A number, or a picture whose brightness gives one at each place."""
LONGEST_CHAIN, MOST_IN_A_PASS, LONGEST_OVER_PASSES = 24, 256, 128


class Picture:
    """A still, an animation or a video from a file; an array; or a shader that is painted once.

    `fit` is `cover`, which crops it to fill the canvas, or `contain`, which shows all of it.
    Each method gives a new picture, and a whole chain is worked out in one pass as it is drawn:

        canvas.image(canvas.previous.zoom(1.02).rotate(0.01).kaleid(6).hue(0.01))
    """

    _depth = _count = _length = 0
    """Operations in a row in its last pass; all of that pass's; and in a row through every pass."""

    def __init__(self, source: PictureSource, fit: str = "cover") -> None:
        self._stored = StoredPicture(source, fit)

    def __repr__(self) -> str:
        return "a picture"

    if not TYPE_CHECKING:  # An editor should still mark a wrong name.

        def __getattr__(self, name: str) -> Any:
            known = [each for each in dir(Picture) if not each.startswith("_")]
            raise AttributeError(str(unknown("operation", name, known)))

    def bound(self) -> Bound:
        """As a shader takes it, for this frame of the layer that is running."""
        pixels, has_alpha = self.packed()
        return textures.of_pixels(pixels, Workspace.current().size, has_alpha)

    def packed(self) -> tuple[Array, bool]:
        """This frame's `pixels`, left on OpenGL if they are there, and whether their alpha counts."""
        return self.pixels(), True

    def pixels(self, size: tuple[int, int] | None = None, time: float = 0.0) -> Array:
        """(height, width) of 0xAARRGGBB, with the colours already multiplied by alpha."""
        if size is None:
            size, time = Workspace.current().size, Workspace.current().time
        return self._stored.pixels(size, time)

    @property
    def showing(self) -> object:
        """Equal for as long as `pixels` gives the same. None if there is no telling."""
        return self._stored.showing if type(self) is Picture else None

    def apply(self, function: Callable[..., Any], *args: Any) -> Picture:
        """Your own operation: a shader `function(x, y, t, picture, *args)`."""
        return shader(function, self, *args)

    def zoom(self, amount: Amount, tall: Amount | None = None) -> Picture:
        """About the centre. With `tall`, `amount` is only across."""
        return with_amounts(ops.zoom, self, CENTRE, amount, amount if tall is None else tall)

    def rotate(self, angle: Amount) -> Picture:
        """Clockwise about the centre, in radians."""
        return with_amounts(ops.turn, self, CENTRE, angle)

    def scroll(self, right: Amount = 0.0, down: Amount = 0.0) -> Picture:
        """In canvas heights. What leaves on one side comes in on the other."""
        return with_amounts(ops.scroll, self, CENTRE, right, down)

    def repeat(
        self, across: Amount = 3.0, down: Amount | None = None, stagger: Amount = 0.0
    ) -> Picture:
        """Tiles. `stagger` moves each row on by a share of a tile."""
        return with_amounts(
            ops.repeat, self, CENTRE, across, across if down is None else down, stagger
        )

    def kaleid(self, sides: Amount = 6.0) -> Picture:
        """Mirrors round the centre. All of it shows the wedge just below the right-hand middle."""
        return with_amounts(ops.kaleid, self, CENTRE, sides)

    def pixelate(self, cells: Amount = 24.0) -> Picture:
        """So many square cells from top to bottom."""
        return with_amounts(ops.pixelate, self, CENTRE, cells)

    def warp(self, by: Picture, amount: Amount = 0.05) -> Picture:
        """Read from up to `amount` away: across by the other's red, down by its green. Grey stays."""
        return with_amounts(ops.warp, self, checked_picture(by), amount)

    def hue(self, turns: Amount) -> Picture:
        """Round the colour wheel, where 1 is a whole turn."""
        return with_amounts(ops.hue, self, turns)

    def saturate(self, amount: Amount = 2.0) -> Picture:
        """0 is grey, and 1 leaves it."""
        return with_amounts(ops.saturate, self, amount)

    def brightness(self, gain: Amount) -> Picture:
        """Multiplies the colours."""
        return with_amounts(ops.brightness, self, gain)

    def contrast(self, gain: Amount = 1.6) -> Picture:
        """About the middle grey."""
        return with_amounts(ops.contrast, self, gain)

    def levels(self, low: Amount = 0.0, high: Amount = 1.0) -> Picture:
        """Black becomes `low` and white `high`: any numbers, for a picture that is an amount."""
        return with_amounts(ops.levels, self, low, high)

    def invert(self, amount: Amount = 1.0) -> Picture:
        """The negative."""
        return with_amounts(ops.invert, self, amount)

    def posterize(self, levels: Amount = 4.0) -> Picture:
        """So many levels in each channel."""
        return with_amounts(ops.posterize, self, levels)

    def threshold(self, level: Amount = 0.5, softness: Amount = 0.02) -> Picture:
        """White where it is brighter than `level`, and else black."""
        return with_amounts(ops.threshold, self, level, softness)

    def luma(self, level: Amount = 0.5, softness: Amount = 0.05) -> Picture:
        """See-through where it is darker than `level`."""
        return with_amounts(ops.luma, self, level, softness)

    def tint(self, color: str | Sequence[float]) -> Picture:
        """Multiplied by a colour, and by its alpha."""
        return self.apply(ops.tint, rgba(color))

    def shift(self, red: float = 0.5, green: float = 0.0, blue: float = 0.0) -> Picture:
        """Adds to each channel, which starts again from 0 past 1."""
        return self.apply(ops.shift, (red, green, blue))

    def colorama(self, amount: Amount = 0.1) -> Picture:
        """Shifts hue, saturation and value together, and wraps round."""
        return with_amounts(ops.colorama, self, amount)

    def channel(self, name: str) -> Picture:
        """One of `r`, `g`, `b` and `a`, as an opaque grey. What is see-through counts as black."""
        if name not in tuple("rgba"):
            raise unknown("channel", name, "rgba")
        return self.apply(ops.channel, [float(name == each) for each in "rgba"])

    def opacity(self, share: Amount) -> Picture:
        """Multiplies its alpha. In feedback, this is what fades."""
        return with_amounts(ops.opacity, self, share)

    def lut(self, path: str | PathLike[str]) -> Picture:
        """Graded by a `.cube` file, such as `world.file` or a `File` parameter gives."""
        return self.apply(ops.lut, *_lut_table(Path(path), compute.device(), _stamp(path)))

    def over(self, under: Picture, amount: Amount = 1.0) -> Picture:
        """Laid on another, by its alpha."""
        return with_amounts(ops.over, self, checked_picture(under), amount)

    def mix(self, other: Picture, amount: Amount = 0.5) -> Picture:
        """Part of the way to another."""
        return with_amounts(ops.between, self, checked_picture(other), amount)

    def add(self, other: Picture, amount: Amount = 1.0) -> Picture:
        """With another's light added."""
        return with_amounts(ops.add, self, checked_picture(other), amount)

    def subtract(self, other: Picture, amount: Amount = 1.0) -> Picture:
        """With another's light taken away."""
        return with_amounts(ops.subtract, self, checked_picture(other), amount)

    def multiply(self, other: Picture, amount: Amount = 1.0) -> Picture:
        """Darkened by another."""
        return with_amounts(ops.multiply, self, checked_picture(other), amount)

    def difference(self, other: Picture, amount: Amount = 1.0) -> Picture:
        """Bright where the two differ."""
        return with_amounts(ops.difference, self, checked_picture(other), amount)

    def screen(self, other: Picture, amount: Amount = 1.0) -> Picture:
        """Lightened by another, without passing white."""
        return with_amounts(ops.screen, self, checked_picture(other), amount)

    def lighten(self, other: Picture, amount: Amount = 1.0) -> Picture:
        """The brighter of the two, in each channel."""
        return with_amounts(ops.lighten, self, checked_picture(other), amount)

    def mask(self, other: Picture, amount: Amount = 1.0) -> Picture:
        """Shown only where another is bright."""
        return with_amounts(ops.mask, self, checked_picture(other), amount)

    def edges(self, width: Amount = 0.003, gain: Amount = 2.0) -> Picture:
        """Lines where it changes."""
        return with_amounts(ops.edges, self.baked(), width, gain)

    def split(self, distance: Amount = 0.006, angle: Amount = 0.0) -> Picture:
        """Red moves one way, and blue the other."""
        return with_amounts(ops.split, self.baked(), distance, angle)

    def blur(self, radius: float = 0.01) -> Picture:
        """Gaussian. The radius is its standard deviation, in canvas heights."""
        return _Made(partial(blurred, radius=_within("radius", radius, 1)), self)

    def bloom(self, amount: Amount = 1.0, radius: float = 0.02, level: Amount = 0.5) -> Picture:
        """A glow round whatever is brighter than `level`."""
        whole = self.baked()
        return whole.screen(with_amounts(ops.glow, whole, level).blur(radius), amount)

    def delay(self, seconds: float = 0.25) -> Picture:
        """As it was so long ago."""
        return _Made(partial(Workspace.delayed, seconds=_within("delay", seconds, 10)), self)

    def baked(self, scale: float = 1.0) -> Picture:
        """Worked out once a frame, at a share of the size. It pays if it is read many times."""
        if _within("scale", scale, 1) == 1 and not isinstance(self, _Shaded):
            return self
        return _Made(partial(_baked, scale=scale), self)


def shader(function: Callable[..., Any], *args: Any) -> Picture:
    """The picture that `function(x, y, t, *args)` paints, to start a chain with or to pass on."""
    return _Shaded(function, args)


def with_amounts(function: Callable[..., Any], *amounts: Any) -> Picture:
    """They are checked now, while the user's line is still there to be named."""
    for amount in amounts:
        is_amount = isinstance(amount, int | float | np.number | np.bool_ | Picture)
        if not is_amount and amount is not CENTRE:
            raise SketchbookError(f"An amount is one number or a picture, not {amount!r:.60}.")
    return _Shaded(function, amounts)


class _Computed(Picture):
    """Has no pixels until somebody asks."""

    def packed(self) -> tuple[Array, bool]:
        return Workspace.current().packed(self.bound()), True

    def pixels(self, size: tuple[int, int] | None = None, time: float = 0.0) -> Array:
        if size is None:
            return compute.in_reach(self.packed()[0])
        with (space := Workspace(Compositor(size))).in_use():
            space.time = time
            return self.pixels()


class _Shaded(_Computed):
    def __init__(self, function: Callable[..., Any], args: tuple[Any, ...]) -> None:
        self._function, self._args = function, args
        read = [arg for arg in args if isinstance(arg, Picture)]
        self._depth = 1 + max((each._depth for each in read), default=0)
        self._count, self._length = 1 + sum(each._count for each in read), _length_after(read)
        if self._count > MOST_IN_A_PASS:
            raise SketchbookError(
                f"A chain has at most {MOST_IN_A_PASS} operations in one pass, and a picture counts"
                " each time that it is used. Put `baked()` after one that is used again."
            )
        if self._depth > LONGEST_CHAIN:
            raise SketchbookError(
                f"A chain has at most {LONGEST_CHAIN} operations in a row. Put `baked()` in between,"
                " or for feedback, start from `canvas.previous`."
            )

    def bound(self) -> Bound:
        space = Workspace.current()
        args = tuple(space.centre if arg is CENTRE else arg for arg in self._args)
        args = checked_arguments(self._function, args, after=3)
        if self._function.__module__.startswith("sketchbook."):  # 6 and 6.5 need no two programs.
            args = tuple(float(arg) if type(arg) is int else arg for arg in args)
        return Bound(self._function, (Precise(space.time), *args))


class _Made(_Computed):
    """Takes passes of its own, which are made once a frame however often it is used."""

    def __init__(self, make: Callable[[Workspace, Bound], Bound], source: Picture) -> None:
        self._make, self._source, self._length = make, source, _length_after([source])

    def bound(self) -> Bound:
        space = Workspace.current()
        if self not in space.made:
            space.made[self] = self._make(space, self._source.bound())
        return space.made[self]


class Previous(_Computed):
    """A canvas's last frame."""

    def __init__(self, compositor: Compositor) -> None:
        self._compositor = compositor

    def bound(self) -> Bound:
        onto = self._compositor
        return textures.of_fine(onto.previous(), (onto.width, onto.height))


class LivePicture(Picture):
    """Another layer's latest frame."""

    def __init__(self, pixels: Array, has_alpha: bool, owner: Compositor | None = None) -> None:
        self._pixels, self._has_alpha, self._owner = pixels, has_alpha, owner

    def packed(self) -> tuple[Array, bool]:
        if self._owner and not Workspace.current().is_drawing:
            # Read in `step`, it becomes part of a sketch's state, so no frame of it may be skipped.
            self._owner.remember()
        return self._pixels, self._has_alpha

    def pixels(self, size: tuple[int, int] | None = None, time: float = 0.0) -> Array:
        return compute.in_reach(self.packed()[0])


CENTRE = Ellipsis
"""Stands for the canvas's centre among a shader's arguments, until it is drawn."""


def _baked(space: Workspace, picture: Bound, scale: float) -> Bound:
    return space.widened(space.baked(picture, scale), scale)


def checked_picture(picture: Any) -> Picture:
    if not isinstance(picture, Picture):
        raise SketchbookError(
            f"Expected a picture, not {type(picture).__name__}. A file or an array is"
            " sb.Picture(source), and a colour is sb.solid(color)."
        )
    return picture


def _length_after(pictures: list[Picture]) -> int:
    if (length := 1 + max((each._length for each in pictures), default=0)) > LONGEST_OVER_PASSES:
        raise SketchbookError(
            f"Even with `baked()`, a chain has at most {LONGEST_OVER_PASSES} operations in a row."
            " For feedback, start from `canvas.previous`."
        )
    return length


def _within(name: str, value: Any, most: float) -> float:
    if not isinstance(value, int | float | np.number) or not 0 <= value <= most:
        raise SketchbookError(f"A picture's {name} is a number from 0 to {most}, not {value}.")
    return float(value)


def _stamp(path: str | PathLike[str]) -> int:
    return Path(path).stat().st_mtime_ns if Path(path).is_file() else 0


@lru_cache(maxsize=8)
def _lut_table(path: Path, device: str, stamp: int) -> tuple[Any, ...]:
    colors, low, high = read_lut(path)
    bits = np.round(colors.clip(0, 1) * 1023).astype(np.int64) @ (1 << 20, 1 << 10, 1)
    return compute.array(bits.ravel(), np.int32), len(colors), low, high
