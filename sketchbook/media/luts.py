"""Reads colour look-up tables in the `.cube` form."""

from typing import NamedTuple

import numpy as np

from sketchbook.errors import SketchbookError
from sketchbook.media.reading import PathLike, reading

LONGEST_SIDE, LONGEST_CURVE = 129, 65_536
CURVES_SIDE = 65
LARGEST_BYTES = 100_000_000


class Lut(NamedTuple):
    colors: np.ndarray
    """(blue, green, red, 3)."""
    low: tuple[float, ...]
    high: tuple[float, ...]


def read_lut(path: PathLike) -> Lut:
    """A table of three curves is spread over a cube."""
    with reading(path, "LUT") as file:
        if file.stat().st_size > LARGEST_BYTES:
            raise SketchbookError(f"The LUT {file} is over the limit of {LARGEST_BYTES:,} bytes.")
        lines = (
            line.partition("#")[0].split()
            for line in file.read_text("utf-8-sig", "replace").splitlines()
        )
        rows, keys = [], {}
        for words in filter(None, lines):
            if words[0][0].isalpha():
                keys[words[0].upper()] = words[1:]
            else:
                rows.append(words)
        is_cube = "LUT_3D_SIZE" in keys
        if is_cube == ("LUT_1D_SIZE" in keys):
            raise SketchbookError(f"The LUT {file} needs one line of LUT_3D_SIZE or LUT_1D_SIZE.")
        kind = "LUT_3D" if is_cube else "LUT_1D"
        side, most = int(keys[f"{kind}_SIZE"][0]), LONGEST_SIDE if is_cube else LONGEST_CURVE
        if not 2 <= side <= most:
            raise SketchbookError(
                f"The LUT {file} has a size of {side}. It runs from 2 to {most:,}."
            )
        colors, count = np.array(rows, float), side**3 if is_cube else side
        if colors.shape != (count, 3) or not np.isfinite(colors).all():
            raise SketchbookError(f"The LUT {file} should have {count:,} lines of three numbers.")
        first, last = keys.get(f"{kind}_INPUT_RANGE", (0, 1))
        low = np.array(keys.get("DOMAIN_MIN", [first] * 3), float).reshape(3)
        high = np.array(keys.get("DOMAIN_MAX", [last] * 3), float).reshape(3)
        if not (low < high).all():
            raise SketchbookError(f"The LUT {file} has a domain that does not rise.")
    if not is_cube:
        places = np.linspace(0, side - 1, CURVES_SIDE)
        red, green, blue = (np.interp(places, np.arange(side), curve) for curve in colors.T)
        colors, side = np.stack(np.meshgrid(blue, green, red, indexing="ij")[::-1], -1), CURVES_SIDE
    return Lut(colors.reshape(side, side, side, 3), tuple(low.tolist()), tuple(high.tolist()))
