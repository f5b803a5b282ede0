"""What every solver gives.

A plate's bounding box is centred on the origin and its longer side is 1. `x` runs along a grid's
rows and `y` down its columns.
"""

from collections.abc import Hashable
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

REACH = 4  # cells past the edge over which a shape keeps its slope; further out it is level


class Solution(Hashable, Protocol):
    """Elastic modes in ascending order, each with mean square 1 over the plate."""

    eigenvalues: Floats
    extent: Floats  # width and height
    moments: Floats  # the means over the plate of the products of 1, x and y

    def sample(self, x: Floats, y: Floats, out: NDArray[np.float32]) -> None:
        """Fill (modes, len(y), len(x)) with the first modes."""

    def distance(self, x: Floats, y: Floats) -> Floats:
        """To the edge, negative inside."""


def signs(coefficients: Floats) -> Floats:
    """A sign for each row that does not depend on the eigensolver's whim."""
    size = np.abs(coefficients)
    # The first large entry, as symmetry makes the very largest a tie.
    first = (size > 0.6 * size.max(axis=1, keepdims=True)).argmax(axis=1)
    return np.sign(coefficients[np.arange(len(first)), first])
