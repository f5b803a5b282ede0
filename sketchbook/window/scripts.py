"""Lines for the window in scripts that py5's one font lacks."""

import re
from functools import lru_cache
from typing import Any

import numpy as np

_BEYOND_PY5 = re.compile(r"[^ -~\xa0-\xff…›]")
LONGEST = 400


def beyond_py5(text: str) -> bool:
    return bool(_BEYOND_PY5.search(text))


def width(text: str, size: float) -> float:
    return _block(text).width * size


def show(g: Any, text: str, x: float, middle: float, size: float, color: str) -> None:
    zoom = max(g.height / 1080, 1)  # as the window scales what is drawn
    image, window = _image(g, text, size * zoom, color)
    left, top, right, bottom = (side / zoom for side in window)
    g.image(image, x + left, middle + top, right - left, bottom - top)


def _block(text: str) -> Any:
    from sketchbook.media.text import fonts, shaping

    return shaping.typeset(" ".join(text[:LONGEST].splitlines()), fonts.find())


@lru_cache(maxsize=128)
def _image(g: Any, text: str, em: float, color: str) -> tuple[Any, tuple[int, ...]]:
    from sketchbook.media.text import lettering

    window = lettering.extent(_block(text), em)
    picture = lettering.draw(_block(text), em, 0, 0, window).image(color)
    return g.create_image_from_numpy(np.array(picture), "RGBA"), window
