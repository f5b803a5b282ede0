"""Ways for a kernel to reach several values at once. These are what a GPU runs.

The CPU has its own, in `lanes.memory`, because look-ups are what cost there.
"""

from typing import Any

from sketchbook.compute.maths import Array

NEAR_COLUMNS = 16 + 3


def pair(values: Array, index: int) -> tuple[Any, Any]:
    """Two neighbouring 32-bit values."""
    return values[index], values[index + 1]


def square(values: Array, index: int, cols: int) -> tuple[Any, ...]:
    """The `pair` at an index into a flat grid, and the pair below it."""
    return values[index], values[index + 1], values[index + cols], values[index + cols + 1]


def put(values: Array, index: int, parts: Any) -> None:
    """Write two or four values of one type. Item `i` writes them at `i` times their count."""
    for k in range(len(parts)):
        values[index + k] = parts[k]


def four_near(grid: Array, place: Any) -> tuple[Any, ...]:
    """Four values from a row and column on. Lanes pick them out of a register, with no look-up.

    For that, the grid has at least `NEAR_COLUMNS`, and the column rises by 0 or 1 from cell to cell.
    """
    row, col = place
    return grid[row, col], grid[row, col + 1], grid[row, col + 2], grid[row, col + 3]


def two_near(grid: Array, place: Any) -> tuple[Any, ...]:
    row, col = place
    return grid[row, col], grid[row, col + 1]


def prefetch(values: Array, index: int) -> None:
    """Start to bring a value into the cache. It is harmless past the end."""
    return


def put_row(rows: Array, index: int, parts: Any) -> None:
    """Write a whole row of an array with two axes."""
    for k in range(len(parts)):
        rows[index, k] = parts[k]


def two_after(values: Array, index: int, further: int) -> tuple[Any, ...]:
    """For shaders: the `pair` so much further on. Reads at one index share the work of finding it."""
    return pair(values, index + further)


def four_after(values: Array, index: int, further: int) -> tuple[Any, ...]:
    return *pair(values, index + further), *pair(values, index + further + 2)
