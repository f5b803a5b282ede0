"""From a mask of pixels to the smooth edges of one piece."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from sketchbook.errors import SketchbookError
from sketchbook.fields.modes.curves import contours, cross, lengths, segments_of
from sketchbook.fields.modes.solution import Floats

Mask = NDArray[np.bool_]

_WORKING = 512  # a figure is traced at one to two times this many pixels
_SPECK = 0.012  # of its length: smaller holes are filled
_THINNEST = 0.025  # of its length, at its widest


def trace(mask: Mask) -> list[Floats]:
    """The outer edge and the holes of the largest piece, at any scale."""
    if not mask.any():
        raise SketchbookError("The plate's outline is empty. Draw a filled shape.")
    figure = _largest(_reduced(_cropped(mask), 4 * _WORKING))
    pixel = math.ceil(_WORKING / max(figure.shape))
    figure = _reduced(figure, _WORKING).repeat(pixel, axis=0).repeat(pixel, axis=1)
    length = max(figure.shape)

    # Hairs and cracks are finer than any mesh that can be solved in time.
    brush = np.ones((3, 3), bool)
    figure = ndimage.binary_closing(np.pad(figure, 4), brush)
    solid = np.pad(_largest(ndimage.binary_opening(figure, brush)), 1)
    width = 2 * ndimage.distance_transform_edt(solid).max()
    if width < _THINNEST * length or solid.sum() < 0.7 * figure.sum():
        raise SketchbookError(
            "The plate's outline is too thin to solve. Fill the shape in, or thicken its lines."
        )
    return [
        _smoothed(loop, pixel)
        for loop in contours(solid.astype(float), 0.5)
        if abs(cross(loop, np.roll(loop, 1, axis=0)).sum()) / 2 > (_SPECK * length) ** 2
    ]


def _cropped(mask: Mask) -> Mask:
    if not mask.any():
        return mask
    rows, cols = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return mask[rows[0] : rows[-1] + 1, cols[0] : cols[-1] + 1]


def _largest(mask: Mask) -> Mask:
    labels, count = ndimage.label(mask)
    if not count:
        return mask
    return _cropped(labels == 1 + np.bincount(labels.ravel())[1:].argmax())


def _reduced(mask: Mask, length: int) -> Mask:
    """Every nth pixel, leaving at least `length`."""
    step = max(max(mask.shape) // length, 1)
    top, left = ((side - 1) % step // 2 for side in mask.shape)
    return mask[top::step, left::step]


def _smoothed(loop: Floats, pixel: int) -> Floats:
    """Smooth each stretch as widely as keeps it within the pixels' own error.

    So stairs become slopes and arcs, while corners stay corners.
    """
    along = np.concatenate([[0], np.cumsum(lengths(segments_of([loop])))])
    even = np.linspace(0, along[-1], math.ceil(along[-1]), endpoint=False)
    stairs = np.column_stack([np.interp(even, along[:-1], c, period=along[-1]) for c in loop.T])

    def blurred(values: Floats, width: float) -> Floats:
        return ndimage.gaussian_filter1d(values, width, axis=0, mode="wrap")

    result = blurred(stairs, 1)
    for width in pixel * np.array([0.75, 1.5, 3, 6, 12]):
        if width > min(len(stairs) / 16, _WORKING / 8):
            break
        curve = blurred(stairs, width)
        curve += blurred(stairs - curve, width)  # puts back what blurring shrinks off an arc
        tangent = np.roll(curve, -1, axis=0) - np.roll(curve, 1, axis=0)
        strays = np.abs(cross(tangent, stairs - curve)) > 0.8 * pixel * np.hypot(*tangent.T)
        near = ndimage.maximum_filter1d(strays.astype(float), int(6 * width) + 1, mode="wrap")
        result += (1 - blurred(near, width))[:, None] * (curve - result)
    return result
