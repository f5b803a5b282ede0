"""Fifth-degree polynomials, each in its own triangle's coordinates."""

import math

import numpy as np

from sketchbook.fields.modes.solution import Floats

_POWERS = [(i, j) for i in range(6) for j in range(6 - i)]


def monomials(corners: Floats, points: Floats, dx: int = 0, dy: int = 0) -> Floats:
    """The 21 monomials, or a derivative, at (n, ..., 2) points of (n, 3, 2) triangles."""
    shape = (len(corners),) + (1,) * (points.ndim - 2)
    size = np.ptp(corners, axis=1).max(axis=1).reshape(shape)
    local = (points - corners.mean(axis=1).reshape(*shape, 2)) / size[..., None]
    x, y = ([local[..., axis] ** power for power in range(6)] for axis in (0, 1))
    terms = [
        math.perm(i, dx) * math.perm(j, dy) * x[max(i - dx, 0)] * y[max(j - dy, 0)]
        for i, j in _POWERS
    ]
    return np.stack(terms, axis=-1) / size[..., None] ** (dx + dy)
