"""The two time levels of a stencil, padded so that every row starts on a cache line."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sketchbook.compute.maths import Array

ZERO, MIRROR, WRAP = range(3)
"""What lies beyond the border."""

TOP, LEFT = 1, 16
"""Where cell (0, 0) is in a padded array."""


def padded(rows: int, cols: int) -> tuple[int, int]:
    return rows + 2 * TOP, (cols + 15) // 16 * 16 + 2 * LEFT


class Pushes(NamedTuple):
    """Amounts that are added to some cells after each step. They are in main memory."""

    rows: np.ndarray = np.empty(0, np.int64)
    cols: np.ndarray = np.empty(0, np.int64)
    """Padded indices, in the order of memory, with no cell twice."""
    amounts: np.ndarray = np.empty((0, 0), np.float32)
    """By step and cell."""


NO_PUSHES = Pushes()


@dataclass
class Lattice:
    now: Array
    before: Array
    rows: int
    cols: int
    border: int
    rim: int = 0
    """Cells this near the border, a multiple of 16, go through the stencil's outer function."""

    spares: tuple[Array, ...] = ()
    """Two more levels, on a device that cannot step in place."""

    @property
    def layout(self) -> tuple[int, int, int, int]:
        return self.rows, self.cols, self.border, self.rim

    def swap(self) -> None:
        self.now, self.before = self.before, self.now
