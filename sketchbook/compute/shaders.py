"""Runs users' own per-cell and per-particle functions.

Each reads the old values and returns the new, so the result never depends on who ran first.
"""

import threading
from collections.abc import Callable
from functools import lru_cache
from types import FunctionType
from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.colors import rgb
from sketchbook.compute import neighbours
from sketchbook.compute.access import put_row
from sketchbook.compute.device import Kernel, Precise, in_lockstep, wrapping
from sketchbook.compute.maths import (
    Array,
    Bound,
    accumulate,
    clamp,
    counted,
    f32,
    floor,
    hypot,
    i32,
    place,
    within,
)
from sketchbook.compute.translate import ShaderError
from sketchbook.compute.vectors import Vec
from sketchbook.errors import SketchbookError


def checked_arguments(function: Any, args: tuple[Any, ...], after: int) -> tuple[Any, ...]:
    """`args` as a kernel takes them, where they follow so many that the caller supplies."""
    if not isinstance(function, FunctionType):
        raise SketchbookError(
            f"A shader is a plain function outside the class, not a {type(function).__name__}."
            " Pass its name, and then what it needs, such as self.speed."
        )
    code = function.__code__
    names, given = code.co_varnames[: code.co_argcount], after + len(args)
    defaults, left_out = function.__defaults__ or (), len(names) - given
    if not 0 <= left_out <= len(defaults):
        raise ShaderError(
            f"{code.co_filename}:{code.co_firstlineno}: {code.co_name}({', '.join(names)}) takes"
            f" {len(names)} arguments, but would get {after} from sketchbook and {len(args)} of yours"
        )
    args += defaults[len(defaults) - left_out :]
    return tuple(_argument(name, arg) for name, arg in zip(names[after:], args, strict=True))


def _argument(name: str, value: Any) -> Any:
    if name in ("t", "time") and isinstance(value, int | float):
        return Precise(value)
    if isinstance(value, Vec | Bound) or value is None:
        return value
    if hasattr(type(value), "bound"):  # a picture
        return value.bound()
    if isinstance(value, str):
        return rgb(value)
    if isinstance(value, tuple | list):
        return tuple(
            float(part) if isinstance(part, int) else _argument(name, part) for part in value
        )
    if isinstance(value, np.ndarray) or compute.on_card(value):
        if not value.size:
            raise SketchbookError(f"The array passed as {name} is empty.")
        return compute.array(value, value.dtype)
    if isinstance(value, int | float | np.number | np.bool_):
        return value
    raise SketchbookError(
        f"{name} is a {type(value).__name__}; a shader takes numbers, vectors, arrays and pictures."
    )


@lru_cache(maxsize=16)
def _spare(shape: tuple[int, ...], dtype: Any, slot: object, device: str) -> Array:
    return compute.zeros(shape, dtype)


def _borrow(like: Array, slot: int) -> Array:
    return _spare(like.shape, like.dtype, (slot, threading.get_ident()), compute.device())


@wrapping
def _per_cell(function: Kernel, count: int) -> Kernel:
    def one(y: int, x: int, new: Any, *args: Any) -> None:
        new[0][y, x] = counted(function(y, x, *args), 1, 1)

    def several(y: int, x: int, new: Any, *args: Any) -> None:
        values = counted(function(y, x, *args), count, count)
        for k in range(count):
            new[k][y, x] = values[k]

    return in_lockstep(one if count == 1 else several)


def each_cell(function: Callable[..., Any], grids: Any, *args: Any, steps: int = 1) -> None:
    """Replace every cell with `function(row, col, grid, *args)`, `steps` times over.

    With a tuple of grids, the function gets each of them, and returns a value for each.
    """
    grids = tuple(grids) if isinstance(grids, tuple | list) else (grids,)
    kinds = {(getattr(grid, "shape", ()), getattr(grid, "dtype", None)) for grid in grids}
    if len(kinds) != 1 or len(kinds.pop()[0]) != 2:
        raise SketchbookError("each_cell takes arrays with two axes, all of one shape and type.")
    given = checked_arguments(function, (*grids, *args), after=2)
    old, args = given[: len(grids)], given[len(grids) :]
    if steps > 1 and any(arg is grid for arg in args for grid in old):
        raise SketchbookError(
            "With several steps, a grid cannot also be one of the other arguments."
        )
    new = tuple(_borrow(grid, slot) for slot, grid in enumerate(grids))
    for _ in range(steps):
        compute.grid(_per_cell(function, len(grids)), grids[0].shape, new, *old, *args)
        old, new = new, old
    for grid, result in zip(grids, old, strict=True):
        compute.copy(grid, result)


@wrapping
def _per_particle(function: Kernel, count: int) -> Kernel:
    def particle(i: int, new: Array, *args: Any) -> None:
        put_row(new, i, counted(function(i, *args), count, count))

    return in_lockstep(particle)


def each_particle(function: Callable[..., Any], particles: Array, *args: Any) -> None:
    """Replace every row of a (count, n) array with the n values of `function(i, particles, *args)`."""
    if len(getattr(particles, "shape", ())) != 2 or particles.shape[1] < 2:
        raise SketchbookError("each_particle takes an array of (count, 2 or more) values.")
    if len(particles):
        new, given = _borrow(particles, 0), checked_arguments(function, (particles, *args), after=1)
        if (order := neighbours.order_among(args, len(new))) is None:
            compute.each(_per_particle(function, new.shape[1]), len(new), new, *given)
            compute.copy(particles, new)
        else:
            kernel = _per_particle(neighbours.in_order(function), new.shape[1])
            compute.each(kernel, len(new), new, order, *given)
            neighbours.put_back(particles, new, order)


def _describe_place(i: int, xy: Array, rows: float) -> tuple[float, float, Any]:
    col = floor(clamp(f32(xy[i, 0]) * rows, -1.0, 1e9))
    row = floor(clamp(f32(xy[i, 1]) * rows, -1.0, 1e9))
    return row, row, (i32(row), i32(col), i32(0), i32(0))


def _deposit(cell: Any, counts: Array, window: Any) -> None:
    if within(window, cell[0], cell[1]):
        accumulate(counts, place(window, cell[0], cell[1]), 1)


def _settle(y: int, x: int, count: int, grid: Array, amount: float) -> None:
    grid[y, x] += f32(count) * amount


def deposit(grid: Array, xy: Array, amount: float = 1.0) -> None:
    """Add `amount` to a grid that spans the canvas, under each row of `xy` (x and y come first)."""
    if len(grid.shape) != 2 or len(xy.shape) != 2 or xy.shape[1] < 2 or not grid.size:
        raise SketchbookError("deposit takes a grid with two axes, and places of shape (count, 2).")
    args, result = (compute.array(xy, xy.dtype), float(len(grid))), compute.array(grid, grid.dtype)
    job = compute.Scatter(_describe_place, _deposit, len(xy), args, grid.shape, np.int32)
    compute.after(job, _settle, grid.shape, result, float(amount))
    compute.copy(grid, result)


def _stamp(
    y: int, x: int, grid: Array, start: Any, change: Any, radius: float, value: float
) -> None:
    right, down = f32(x) + 0.5 - start[0], f32(y) + 0.5 - start[1]
    along = clamp(
        (right * change[0] + down * change[1]) / (change[0] ** 2 + change[1] ** 2 + 1e-9), 0.0, 1.0
    )
    if hypot(right - along * change[0], down - along * change[1]) < radius:
        grid[y, x] = value


def stamp(grid: Array, at: Any, radius: float, value: float = 1.0, to: Any = None) -> None:
    """Set a disc of a grid that spans the canvas to `value`; or with `to`, a stroke."""
    if len(getattr(grid, "shape", ())) != 2:
        raise SketchbookError("stamp takes a grid with two axes.")
    start, end = np.array([at, at if to is None else to], float) * len(grid)
    result = compute.array(grid, grid.dtype)
    stroke = tuple(start), tuple(end - start), float(radius * len(grid))
    compute.grid(_stamp, grid.shape, result, *stroke, float(value))
    compute.copy(grid, result)
