"""Lets a sketch's `paint` draw with py5, in the window or in a render."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from sketchbook.errors import SketchbookError
from sketchbook.window.java import NoDisplay, image_of, java, offscreen, raster, shared_with_java


@lru_cache(maxsize=2)
def _surface(size: tuple[int, int]) -> tuple[Any, np.ndarray, Any]:
    try:
        graphics = offscreen(size)
    except NoDisplay as error:
        raise SketchbookError(
            f"This sketch paints with py5, which needs a display. {error} Put xvfb-run before the command."
        ) from None
    pixels = np.zeros(size[::-1], np.uint32)
    return graphics, pixels, shared_with_java(pixels)


def pen(paint: Callable[[Any], None], size: tuple[int, int]) -> np.ndarray:
    """What `paint` drew on a clear surface, as 0xAARRGGBB."""
    graphics, pixels, buffer = _surface(size)
    graphics.begin_draw()
    try:
        java("java.util.Arrays").fill(raster(image_of(graphics._instance)), 0)
        graphics.push_style()
        paint(graphics)
        graphics.pop_style()
        buffer.put(0, raster(image_of(graphics._instance)))
    except BaseException:
        _surface.cache_clear()  # Its stacks and shapes are in an unknown state.
        raise
    finally:
        graphics.end_draw()
    return pixels
