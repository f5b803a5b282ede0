"""Wind maps: a velocity for every cell of a grid."""

import numpy as np
from numpy.typing import NDArray

from sketchbook.errors import SketchbookError
from sketchbook.media.reading import PathLike, reading

MAX_CELLS = 8192 * 8192


def read_wind(path: PathLike) -> NDArray[np.float32]:
    """The (rows, cols, 2) array of a .npy file."""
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
        if stored.size > 2 * MAX_CELLS:
            raise SketchbookError(
                f"The wind map {file} is past the limit of {MAX_CELLS:,} cells. Thin it out."
            )
        with np.errstate(over="ignore"):
            wind = np.array(stored, np.float32, order="C")
    if not np.isfinite(wind).all():
        raise SketchbookError(
            f"The wind map {file} holds NaN or infinite values. Replace them, for example with 0."
        )
    return wind
