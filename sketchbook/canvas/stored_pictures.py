"""The pixels of a picture that comes from a file or an array, or from a shader that is painted once."""

from collections.abc import Callable
from os import PathLike
from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.canvas.pixels import pack, unpack
from sketchbook.canvas.workspace import store_packed
from sketchbook.compute.device import Precise
from sketchbook.compute.maths import Array, Bound, f32, i32
from sketchbook.compute.shaders import checked_arguments
from sketchbook.errors import SketchbookError, unknown
from sketchbook.media.clips import Clip

FITS = ("cover", "contain")
Size = tuple[int, int]
PictureSource = str | PathLike[str] | np.ndarray | Callable[..., Any]


class StoredPicture:
    """Holds the frame that was last asked for, at the canvas's size."""

    def __init__(self, source: PictureSource, fit: str) -> None:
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
                args = Precise(0), *checked_arguments(self._source, (), after=3)
                compute.grid(
                    store_packed, size[::-1], self._pixels, Bound(self._source, args), 1 / size[1]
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


def _from_rgba(y: int, x: int, pixels: Array, words: Array, top: int, left: int) -> None:
    word = words[y - top, x - left]
    blue, green, red = unpack(word)
    alpha = f32(i32(word >> 24)) * (1 / 255)
    pixels[y, x] = pack(red * alpha, green * alpha, blue * alpha, 0.5) & (word | 0xFFFFFF)
