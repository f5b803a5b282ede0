"""Wind maps: a velocity for every cell of a grid."""

from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from sketchbook.errors import SketchbookError
from sketchbook.media.images import open_picture
from sketchbook.media.reading import PathLike, partner, reading

MAX_CELLS = 8192 * 8192


def read_wind(path: PathLike) -> NDArray[np.float32]:
    """(rows, cols, 2) of right and down, from a .npy file or either of webgl-wind's pair."""
    file = Path(path)
    if file.suffix.lower() == ".png":
        return _from_pair(file, partner(file, ".json"))
    if file.suffix.lower() == ".json":
        return _from_pair(partner(file, ".png"), file)
    with reading(path, "wind map") as file:
        with file.open("rb") as stream:
            if not stream.read(8).startswith(np.lib.format.MAGIC_PREFIX):
                raise SketchbookError(f"{file} is not a .npy file. Write it with numpy.save.")
        # Mapping reads only the header, and never unpickles.
        stored = np.lib.format.open_memmap(file, mode="r")
        if stored.shape[2:] != (2,) or not stored.size or stored.dtype.kind not in "fiu":
            raise SketchbookError(
                f"The wind map {file} holds {stored.dtype} of shape {stored.shape}.\n"
                "Save real numbers of shape (rows, cols, 2), such as numpy.dstack([u, v])."
            )
        _check_size(file, stored.size // 2)
        with np.errstate(over="ignore"):
            wind = np.array(stored, np.float32, order="C")
    if not np.isfinite(wind).all():
        raise SketchbookError(
            f"The wind map {file} holds NaN or infinite values. Replace them, for example with 0."
        )
    return wind


def _check_size(file: Path, cells: int) -> None:
    if cells > MAX_CELLS:
        raise SketchbookError(
            f"The wind map {file} is past the limit of {MAX_CELLS:,} cells. Thin it out."
        )


class _Ranges(msgspec.Struct, rename="camel"):
    u_min: float
    u_max: float
    v_min: float
    v_max: float


def _from_pair(picture: Path, ranges: Path) -> NDArray[np.float32]:
    """Red is the wind to the east and green to the north, each spread over its range."""
    with reading(ranges, "wind's JSON") as file:
        try:
            ends = msgspec.json.decode(file.read_text("utf-8-sig"), type=_Ranges)
        except msgspec.DecodeError as error:
            raise SketchbookError(
                f"{file} must hold uMin, uMax, vMin and vMax, as webgl-wind writes them: {error}."
            ) from None
    with reading(picture, "wind map") as file, file.open("rb") as stream:
        image = open_picture(stream, file)
        _check_size(file, image.width * image.height)
        shares = np.asarray(image.convert("RGB"))[..., :2] / np.float32(255)  # data, not colours
    with np.errstate(all="ignore"):
        low, high = np.array([(ends.u_min, -ends.v_min), (ends.u_max, -ends.v_max)], np.float32)
        wind = low + shares * (high - low)
    if not np.isfinite(wind).all():
        raise SketchbookError(f"The ranges in {ranges} are too large for a wind.")
    return wind
