"""The perspective that takes a place in the window to one in a picture with four free corners."""

import numpy as np

from sketchbook.storage.corner_files import Quad


def to_picture(quad: Quad, window: tuple[int, int]) -> np.ndarray:
    """The 3 by 3 matrix from (x, y, 1) in pixels to shares of the picture, times a positive number."""
    a, b, c, d = (np.array([x * window[0], y * window[1], 1.0]) for x, y in quad)
    # The far corner is a sum of the other three. Their weights in it are their relative depths.
    first, across, down = np.linalg.solve(np.column_stack([-a, b, d]), c)
    return np.linalg.inv(np.column_stack([across * b - first * a, down * d - first * a, first * a]))
