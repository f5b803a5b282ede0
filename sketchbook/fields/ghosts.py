"""A fluid's grids, which have a ring of ghost cells that say what lies beyond each edge."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sketchbook import compute
from sketchbook.compute.access import NEAR_COLUMNS
from sketchbook.compute.maths import Array


class Edge(NamedTuple):
    """A ghost is `factor` times the cell just inside, or the one at the far side, plus `offset`."""

    factor: float = 1.0
    offset: float = 0.0
    wraps: float = 0.0


COPIED, ZERO, WRAPPED = Edge(), Edge(0.0), Edge(wraps=1.0)


def zeros(rows: int, cols: int) -> Array:
    """Its first cell is at (1, 1). Past the last ghost is a margin that kernels may read."""
    return compute.zeros(_padded(rows, cols))


def holding(values: np.ndarray, rows: int, cols: int) -> Array:
    grid = np.zeros(_padded(rows, cols), np.float32)
    grid[1 : 1 + values.shape[0], 1 : 1 + values.shape[1]] = values
    return compute.array(grid)


def inside(rows: int, cols: int) -> tuple[int, int, int, int]:
    return 1, rows + 1, 1, cols + 1


def fill(grid: Array, shape: tuple[int, int], edges: tuple[Edge, ...]) -> None:
    """The edges are the top, bottom, left and right."""
    compute.each(_fill, max(shape) + 2, grid, *shape, _table(edges, compute.device()))


@lru_cache(maxsize=32)
def _table(edges: tuple[Edge, ...], device: str) -> Array:
    """An array is handed to a kernel in a fraction of the time that so many numbers take."""
    return compute.array(edges)


def _padded(rows: int, cols: int) -> tuple[int, int]:
    return rows + 3, (max(cols + 4, NEAR_COLUMNS) + 15) // 16 * 16


def _source(index: int, count: int, edges: Array, first: int) -> tuple[int, float, float]:
    if index == 0:
        return count if edges[first, 2] else 1, edges[first, 0], edges[first, 1]
    if index > count:
        return 1 if edges[first + 1, 2] else count, edges[first + 1, 0], edges[first + 1, 1]
    return index, 1.0, 0.0


def _set(y: int, x: int, grid: Array, rows: int, cols: int, edges: Array) -> None:
    row, outer, outer_offset = _source(y, rows, edges, 0)
    col, inner, inner_offset = _source(x, cols, edges, 2)
    grid[y, x] = (grid[row, col] * inner + inner_offset) * outer + outer_offset


def _fill(i: int, grid: Array, rows: int, cols: int, edges: Array) -> None:
    if i < cols + 2:
        _set(0, i, grid, rows, cols, edges)
        _set(rows + 1, i, grid, rows, cols, edges)
    if 0 < i <= rows:
        _set(i, 0, grid, rows, cols, edges)
        _set(i, cols + 1, grid, rows, cols, edges)
