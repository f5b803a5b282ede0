"""Fits a frame to the window. It needs numba, so it is imported only when it is wanted."""

from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.compute.maths import Array, clamp, f32, i32, u32
from sketchbook.compute.texture import EVEN, FINE, opaque_pixel, sampled
from sketchbook.ports import Frame
from sketchbook.storage.corner_files import Quad
from sketchbook.window.projection import to_picture
from sketchbook.window.screen import Fit


def scale_into(window: np.ndarray, frame: Frame) -> None:
    size = frame.shape[1], frame.shape[0]
    fit = Fit.of(size, (window.shape[1], window.shape[0]))
    box = fit.top, fit.top + fit.height, fit.left, fit.left + fit.width
    out, places = compute.array(window, np.uint32), (fit.left, fit.top, size[1] / fit.height)
    colors = sampled(compute.array(frame, np.uint32), compute.Step(_place, places))
    compute.after(colors, _store, box, out)
    compute.copy(window, out)


def project_into(window: np.ndarray, frame: Frame, quad: Quad) -> None:
    rows, cols = frame.shape
    matrix = to_picture(quad, (window.shape[1], window.shape[0])) * [[cols], [rows], [1]]
    matrix[:, 2] += (matrix[:, 0] + matrix[:, 1]) / 2  # from the centres of pixels
    args = *(tuple(map(float, row)) for row in matrix), float(cols), float(rows)
    out = compute.array(window, np.uint32)
    colors = sampled(compute.array(frame, np.uint32), compute.Step(_project, args))
    compute.after(colors, _store_covered, (0, window.shape[0], 0, window.shape[1]), out)
    compute.copy(window, out)


def compile_scaler() -> None:
    """So that a resize does not stall the show, nor the first drag of a corner."""
    project_into(
        np.zeros((9, 9), np.uint32), np.zeros((8, 8), np.uint32), ((0, 0), (1, 0), (1, 1), (0, 1))
    )
    scale_into(np.zeros((9, 9), np.uint32), np.zeros((8, 8), np.uint32))


def _place(y: int, x: int, left: int, top: int, step: float) -> Any:
    col, row = (f32(i32(x - left)) + 0.5) * step - 0.5, (f32(y - top) + 0.5) * step - 0.5
    return col * FINE, row * FINE, ()


def _store(y: int, x: int, found: Any, out: Array) -> None:
    out[y, x] = opaque_pixel(found[0])


def _project(y: int, x: int, across: Any, down: Any, depth: Any, cols: float, rows: float) -> Any:
    """Also how much of the pixel the picture covers, out of 256, which smooths its edges."""
    left, top = f32(i32(x)), f32(y)
    scale = 1.0 / max(depth[0] * left + (depth[1] * top + depth[2]), 1e-9)
    col = clamp((across[0] * left + (across[1] * top + across[2])) * scale, -1.0, cols + 1.0)
    row = clamp((down[0] * left + (down[1] * top + down[2])) * scale, -1.0, rows + 1.0)
    inside = min(min(col, cols - col), min(row, rows - row))
    return (col - 0.5) * FINE, (row - 0.5) * FINE, u32(i32(clamp(inside + 0.502, 0.0, 1.0) * 256.0))


def _store_covered(y: int, x: int, found: Any, out: Array) -> None:
    pixel, share = opaque_pixel(found[0]), found[1]
    even, green = ((pixel & EVEN) * share >> 8) & EVEN, ((pixel & 0xFF00) * share >> 8) & 0xFF00
    out[y, x] = even | green | 0xFF000000
