"""Scales a frame to the window. Only this needs numba in the host, so it is imported when wanted."""

from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.compute.maths import Array, f32, i32
from sketchbook.compute.texture import FINE, opaque_pixel, sampled
from sketchbook.ports import Frame
from sketchbook.window.screen import Fit


def scale_into(window: np.ndarray, frame: Frame) -> None:
    size = frame.shape[1], frame.shape[0]
    fit = Fit.of(size, (window.shape[1], window.shape[0]))
    box = fit.top, fit.top + fit.height, fit.left, fit.left + fit.width
    out, places = compute.array(window, np.uint32), (fit.left, fit.top, size[1] / fit.height)
    colors = sampled(compute.array(frame, np.uint32), compute.Step(_place, places))
    compute.after(colors, _store, box, out)
    compute.copy(window, out)


def compile_scaler() -> None:
    """So that a resize does not stall the show."""
    scale_into(np.zeros((9, 9), np.uint32), np.zeros((8, 8), np.uint32))


def _place(y: int, x: int, left: int, top: int, step: float) -> Any:
    col, row = (f32(i32(x - left)) + 0.5) * step - 0.5, (f32(y - top) + 0.5) * step - 0.5
    return col * FINE, row * FINE, ()


def _store(y: int, x: int, found: Any, out: Array) -> None:
    out[y, x] = opaque_pixel(found[0])
