"""The pixels of a picture that comes from a file, an array, a live source or a shader painted once."""

from collections.abc import Callable
from os import PathLike
from typing import Any, cast

import numpy as np

from sketchbook import compute
from sketchbook.addresses import is_live, without_login
from sketchbook.canvas.frame_scaler import FrameScaler, Size, as_words, centred
from sketchbook.canvas.pixels import alpha_of, pack, unpack
from sketchbook.canvas.workspace import store_packed
from sketchbook.compute.device import Precise
from sketchbook.compute.maths import Array, Bound
from sketchbook.compute.shaders import checked_arguments
from sketchbook.errors import SketchbookError, unknown
from sketchbook.media import live_pictures
from sketchbook.media.clips import Clip
from sketchbook.media.images import MAX_PIXELS

FITS = ("cover", "contain")
PictureSource = str | PathLike[str] | np.ndarray | Callable[..., Any]


class StoredPicture:
    """Holds the frame that was last asked for, at the canvas's size."""

    def __init__(self, source: PictureSource, fit: str) -> None:
        if fit not in FITS:
            raise unknown("fit", fit, FITS)
        self._address = without_login(str(source)) if is_live(source) else ""
        self._source, self._fit = self._address or source, fit
        is_file = isinstance(source, str | PathLike) and not self._address
        self._clip = Clip(cast(str, source)) if is_file else None
        self._scaler: Any = None
        self._showing: tuple[Size, int] | None = None
        self._pixels: Array = None

    def _identity(self) -> object:
        return self._source, self._fit

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_showing": None, "_pixels": None, "_scaler": None}

    def pixels(self, size: Size, time: float = 0.0) -> Array:
        """(height, width) of 0xAARRGGBB, with the colours already multiplied by alpha."""
        if self._address:
            return self._live_pixels(size)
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

    def _live_pixels(self, size: Size) -> Array:
        """See-through until there is a frame."""
        frame = live_pictures.newest(self._address)
        showing = size, frame.number if frame else -1
        if self._showing == showing:
            return self._scaler.pixels
        if not self._showing or self._showing[0] != size:
            self._scaler = FrameScaler(size)
        if frame:
            rgba = frame.pixels()
            self._scaler.place(rgba, self._fitted(rgba.shape[1::-1], size))
        else:
            self._scaler.clear()
        self._showing = showing
        return self._scaler.pixels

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
        width, height = self._fitted((values.shape[1], values.shape[0]), size)
        if width * height > MAX_PIXELS:
            raise SketchbookError(
                f"To {self._fit} the canvas, an array of {values.shape} would be {width}x{height},"
                f" over {MAX_PIXELS // 10**6} megapixels. Give it more of the canvas's shape."
            )
        return np.asarray(Image.fromarray(values).convert("RGBA").resize((width, height)))

    def _place(self, rgba: np.ndarray, size: Size) -> None:
        top, left, box = centred(rgba.shape[1::-1], size)
        compute.grid(_from_rgba, box, self._pixels, as_words(rgba), top, left)


def _from_rgba(y: int, x: int, pixels: Array, words: Array, top: int, left: int) -> None:
    word = words[y - top, x - left]
    blue, green, red = unpack(word)
    alpha = alpha_of(word)
    pixels[y, x] = pack(red * alpha, green * alpha, blue * alpha, 0.5) & (word | 0xFFFFFF)
