"""`replay --crop`: the part of a show that has another shape."""

import re
from typing import NamedTuple

import numpy as np

from sketchbook.errors import SketchbookError
from sketchbook.ports import Frame

Size = tuple[int, int]
_NUMBER = r"(\d{1,5}(?:\.\d{1,6})?)"
_FORM = re.compile(rf"(?:square|{_NUMBER}[:x]{_NUMBER})(?:@(\d*\.?\d+))?")
SHAPE_SLACK = 2
"""Pixels by which a size may miss its shape."""


class Crop(NamedTuple):
    left: int
    top: int
    size: Size

    def of(self, frame: Frame) -> Frame:
        return np.ascontiguousarray(frame[self.top :, self.left :][: self.size[1], : self.size[0]])


def has_shape(size: Size, width: float, height: float) -> bool:
    return abs(size[0] * height / width - size[1]) <= SHAPE_SLACK * max(height / width, 1)


def cropping(text: str, played: Size, asked: Size) -> tuple[Size, Crop]:
    """The size to draw at, and the part to keep. `asked` has the shape of the show or of the crop."""
    form = _FORM.fullmatch(text.strip().lower())
    across, down, place = (
        float(n or usual)
        for n, usual in zip(form.groups() if form else "000", (1, 1, 0.5), strict=True)
    )
    if not (across and down and 1 / 16 <= across / down <= 16 and place <= 1):
        raise SketchbookError(
            f"{text[:40]!r} is not a crop. Write it like 9:16, square, or 4:5@0.25, where 0 keeps"
            " the left or the top, and 1 the right or the bottom."
        )
    if has_shape(asked, *played):
        whole, scale = asked, min(asked[0] / across, asked[1] / down)
        # Video needs even sides.
        sides = zip((across * scale, down * scale), whole, strict=True)
        width, height = (max(min(2 * round(side / 2), most - most % 2), 2) for side, most in sides)
    elif has_shape(asked, across, down):
        (width, height), scale = asked, max(asked[0] / played[0], asked[1] / played[1])
        whole = max(round(played[0] * scale), width), max(round(played[1] * scale), height)
    else:
        raise SketchbookError(f"--size must have the shape of the crop, {across:g}:{down:g}.")
    left, top = round((whole[0] - width) * place), round((whole[1] - height) * place)
    return whole, Crop(left, top, (width, height))
