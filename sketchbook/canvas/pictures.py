"""Pictures to draw or to look at through water: files, arrays, shaders and other layers."""

from collections.abc import Callable
from os import PathLike
from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.canvas.compositor import pack, unpack
from sketchbook.compute.device import Kernel, Precise, wrapping
from sketchbook.compute.maths import Array, clamp, counted, f32, i32, u32
from sketchbook.compute.shaders import checked_arguments
from sketchbook.errors import SketchbookError, unknown
from sketchbook.media.clips import Clip

FITS = ("cover", "contain")
Size = tuple[int, int]


class Picture:
    """A still, an animation or a video from a file; an array; or a shader that is painted once.

    `fit` is `cover`, which crops it to fill the canvas, or `contain`, which shows all of it.
    """

    def __init__(
        self, source: str | PathLike[str] | np.ndarray | Callable[..., Any], fit: str = "cover"
    ) -> None:
        if fit not in FITS:
            raise unknown("fit", fit, FITS)
        self._source, self._fit = source, fit
        self._clip = Clip(source) if isinstance(source, str | PathLike) else None
        self._showing: tuple[Size, int] | None = None
        self._pixels: Array = None

    def _identity(self) -> object:
        return self._source, self._fit

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_showing": None, "_pixels": None}

    def pixels(self, size: Size, time: float = 0.0) -> Array:
        """(height, width) of 0xAARRGGBB, with the colours already multiplied by alpha."""
        key, rgba = (
            self._clip.frame(time, self._fitted(self._clip.size, size)) if self._clip else (0, None)
        )
        if self._showing != (size, key):
            if self._showing is None or self._showing[0] != size:
                self._pixels = compute.zeros(size[::-1], np.uint32)
            if callable(self._source):
                shader = checked_arguments(self._source, (), after=3)
                compute.grid(
                    _baker(self._source), size[::-1], self._pixels, 1 / size[1], Precise(0), *shader
                )
            else:
                self._place(self._resized(size) if rgba is None else rgba, size)
            self._showing = size, key
        return self._pixels

    @property
    def showing(self) -> object:
        """Equal for as long as `pixels` gives the same. None if there is no telling."""
        return self._showing and (self, self._showing)

    def _fitted(self, own: Size, size: Size) -> Size:
        scale = (max if self._fit == "cover" else min)(size[0] / own[0], size[1] / own[1])
        return max(round(own[0] * scale), 1), max(round(own[1] * scale), 1)

    def _resized(self, size: Size) -> np.ndarray:
        from PIL import Image

        values = np.asarray(self._source)
        if values.dtype != np.uint8:
            values = (np.nan_to_num(values).clip(0, 1) * 255 + 0.5).astype(np.uint8)
        if not values.size or values.ndim < 2 or values.shape[2:] not in ((), (3,), (4,)):
            raise SketchbookError(
                f"A picture has the shape (rows, cols, 3 or 4), not {values.shape}."
            )
        image = Image.fromarray(values).convert("RGBA")
        return np.asarray(image.resize(self._fitted(image.size, size)))

    def _place(self, rgba: np.ndarray, size: Size) -> None:
        rows, cols = rgba.shape[:2]
        top, left = (size[1] - rows) // 2, (size[0] - cols) // 2
        box = max(top, 0), min(top + rows, size[1]), max(left, 0), min(left + cols, size[0])
        words = compute.array(np.ascontiguousarray(rgba).view(np.uint32)[..., 0], np.uint32)
        compute.grid(_from_rgba, box, self._pixels, words, top, left)


class LivePicture(Picture):
    """Another layer's latest frame."""

    def __init__(self, pixels: Array) -> None:
        self._pixels, self._showing = pixels, None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)

    def pixels(self, size: Size, time: float = 0.0) -> Array:
        return self._pixels


def _from_rgba(y: int, x: int, pixels: Array, words: Array, top: int, left: int) -> None:
    word = words[y - top, x - left]
    blue, green, red = unpack(word)
    alpha = f32(i32(word >> 24)) * (1 / 255)
    pixels[y, x] = pack(red * alpha, green * alpha, blue * alpha, 0.5) & (word | 0xFFFFFF)


@wrapping
def _baker(shader: Kernel) -> Kernel:
    color = shaded(shader)

    def bake(y: int, x: int, pixels: Array, *args: Any) -> None:
        red, green, blue, _ = color(y, x, *args)
        pixels[y, x] = pack(
            clamp(red, 0.0, 1.0), clamp(green, 0.0, 1.0), clamp(blue, 0.0, 1.0), 0.5
        )

    return bake


@wrapping
def shaded(shader: Kernel) -> Kernel:
    """A user's `(x, y, t, *args) -> colour` as a colour for `Compositor.paint`."""

    def color(y: int, x: int, pixel: float, t: float, *args: Any) -> tuple[float, ...]:
        result = counted(
            shader((f32(i32(x)) + 0.5) * pixel, (f32(y) + 0.5) * pixel, t, *args), 3, 4
        )
        alpha = f32(result[len(result) - 1]) if len(result) == 4 else 1.0
        return f32(result[0]), f32(result[1]), f32(result[2]), alpha

    return color


def premultiplied(y: int, x: int, pixels: Array) -> tuple[float, ...]:
    red, green, blue = unpack(pixels[y, x])
    alpha = f32(i32(u32(pixels[y, x]) >> 24))
    scale = 255.0 / max(alpha, 1.0)
    return red * scale, green * scale, blue * scale, alpha * (1 / 255)


def straight(y: int, x: int, pixels: Array) -> tuple[float, ...]:
    red, green, blue = unpack(pixels[y, x])
    return red, green, blue, f32(i32(pixels[y, x] >> 24)) * (1 / 255)


def opaque(y: int, x: int, pixels: Array) -> tuple[float, ...]:
    red, green, blue = unpack(pixels[y, x])
    return red, green, blue, 1.0
