"""Where text goes on a canvas and how large it is, for drawing it and for masks alike."""

from typing import Any

import numpy as np

from sketchbook.errors import SketchbookError
from sketchbook.media.text import fonts, lettering
from sketchbook.media.text.shaping import TextBlock, typeset

USUAL_SIZE, LARGEST = 0.2, 8.0
FARTHEST = 1e6
MOST_CELLS = 1 << 27


def placed(
    text: object, at: Any, size: float | None, font: fonts.FontName, align: str, fit: float | None,
    width: float,
) -> tuple[TextBlock, float, float, float]:  # fmt: skip
    """The glyphs, their em and their origin, on a canvas `width` heights wide."""
    block = typeset(str(text), fonts.find(font), align)
    if size is not None and not 0 <= size <= LARGEST:
        raise SketchbookError(f"Text's size is from 0 to {LARGEST:g} canvas heights, not {size}.")
    if fit is not None and not 0 <= fit <= FARTHEST:
        raise SketchbookError(f"fit is a width in canvas heights, from 0 to a million, not {fit}.")
    em = size if size is not None else USUAL_SIZE if fit is None else LARGEST
    if fit is not None and block.width:
        em = min(em, fit / block.width)
    try:
        x, y = (width / 2, 0.5) if at is None else map(float, at)
    except (TypeError, ValueError):
        x = y = np.nan
    if not abs(x) + abs(y) <= FARTHEST:
        raise SketchbookError(f"Text's place is x, y in canvas heights, not {str(at)[:60]!r}.")
    return block, float(em), x, y


def text_mask(
    text: str, at: Any = None, size: float | None = None, *, font: fonts.FontName = None,
    align: str = "center", fit: float | None = None, within: Any = None, rows: int = 540,
) -> np.ndarray:  # fmt: skip
    """(rows, cols) bools, true on the letters.

    `within=world.size`, it spans the canvas and the letters are where `canvas.text` puts them.
    Otherwise it is cut to the letters, with a small margin.
    """
    if within is None and not (at is None and size is None and fit is None):
        raise SketchbookError("at, size and fit place a mask on a canvas. Add within=world.size.")
    if not isinstance(rows, int | np.integer) or not 8 <= rows <= 16_384:
        raise SketchbookError(f"A mask has 8 to 16,384 rows, not {rows}.")
    if within is not None and not (
        np.shape(within) == (2,) and all(0 < side <= FARTHEST for side in within)
    ):
        raise SketchbookError(f"within is a width and a height, as world.size is, not {within}.")
    width = 1.0 if within is None else within[0] / within[1]
    block, em, x, y = placed(text, at, size, font, align, fit, width)
    if within is None and block.glyphs:
        left, top, right, bottom = block.bounds
        em = 0.9 / (bottom - top)
        width, x, y = (right - left) * em + 0.1, 0.05 - left * em, 0.05 - top * em
    if rows * rows * width > MOST_CELLS:
        raise SketchbookError(f"This mask would have over {MOST_CELLS:,} cells. Use fewer rows.")
    window = 0, 0, max(round(width * rows), 1), int(rows)
    cover, emoji = lettering.draw(block, em * rows, x * rows, y * rows, window)
    return (np.maximum(cover, np.asarray(emoji.getchannel("A"))) if emoji else cover) > 127
