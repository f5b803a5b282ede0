"""Carries a fluid's grids along its flow.

Each cell takes its value from where its fluid was a step ago, which is stable at any speed. Reading
between cells blurs by a known amount, and a second pass takes that blur out again. In an even flow
this is MacCormack's method, without its second set of look-ups.
"""

from typing import Any

from sketchbook.compute.access import square, two_near
from sketchbook.compute.device import in_lanes
from sketchbook.compute.maths import Array, clamp, f32, floor, i32, mix, where

SMALLEST = 1e-12
"""Less counts as nothing, long before arithmetic on it becomes slow."""


def frame_of(grid: Array, shape: tuple[int, int], wraps: bool) -> tuple[float, ...]:
    """Rows and columns; one over each if the grid wraps, or else 0; and a padded row's length."""
    return float(shape[0]), float(shape[1]), wraps / shape[0], wraps / shape[1], grid.shape[1]


def _held(place: float, count: float, per_turn: float) -> tuple[int, float]:
    place = clamp(place - floor((place - 0.5) * per_turn) * count, 0.0, count + 1.0)
    return i32(place), place - floor(place)


def _located(row: float, col: float, frame: Any) -> tuple[int, float, float]:
    (top, lower), (left, right) = _held(row, frame[0], frame[2]), _held(col, frame[1], frame[3])
    return top * i32(frame[4]) + left, right, lower


def _between(corners: Any, place: Any) -> float:
    a, b, c, d = corners
    return mix(mix(a, b, place[1]), mix(c, d, place[1]), place[2])


def _read(values: Array, place: Any, frame: Any) -> float:
    return _between(square(values, place[0], frame[4]), place)


@in_lanes
def trace_back(y: int, x: int, moves: Any, velocity: Any, cells: float, frame: Any) -> None:
    """How many cells each centre has come, by the midpoint rule. `velocity` is flat."""
    at = x + y * frame[4]
    row, col = f32(y) - 0.5 * cells * velocity[1][at], f32(x) - 0.5 * cells * velocity[0][at]
    place = _located(row, col, frame)
    moves[0][y, x] = cells * _read(velocity[0], place, frame)
    moves[1][y, x] = cells * _read(velocity[1], place, frame)


def _face_move(y: int, x: int, moves: Any, up: int, left: int) -> tuple[float, float]:
    across = 0.5 * (moves[0][y, x] + moves[0][y - up, x - left])
    return across, 0.5 * (moves[1][y, x] + moves[1][y - up, x - left])


@in_lanes
def fetch_faces(
    y: int, x: int, out: Any, values: Array, moves: Any, up: int, left: int, frame: Any
) -> None:
    """With the least and the most of the four values that each came from."""
    across, down = _face_move(y, x, moves, up, left)
    place = _located(f32(y) - down, f32(x) - across, frame)
    a, b, c, d = square(values, place[0], frame[4])
    out[0][y, x] = _between((a, b, c, d), place)
    out[1][y, x], out[2][y, x] = min(min(a, b), min(c, d)), max(max(a, b), max(c, d))


def _blur(move: float) -> float:
    part = move - floor(move)
    return 0.5 * part * (1.0 - part)


def _sharpened(y: int, x: int, blurred: Array, across: float, down: float) -> float:
    here = blurred[y, x]
    sideways = (here - blurred[y, x - 1]) + (here - blurred[y, x + 1])
    return (
        here + across * sideways + down * ((here - blurred[y - 1, x]) + (here - blurred[y + 1, x]))
    )


@in_lanes
def sharpen_faces(
    y: int, x: int, values: Array, fetched: Any, moves: Any, up: int, left: int
) -> None:
    """It makes no new extreme, so the flow can never gain speed by being carried."""
    across, down = _face_move(y, x, moves, up, left)
    sharp = _sharpened(y, x, fetched[0], _blur(across), _blur(down))
    values[y, x] = clamp(sharp, fetched[1][y, x], fetched[2][y, x])


def _coarse(fine: int, per_cell: float) -> tuple[int, float]:
    place = (f32(fine) - 0.5) * per_cell + 0.5
    return i32(place), place - floor(place)


@in_lanes
def widen_moves(y: int, x: int, wide: Any, moves: Any, fine: float) -> None:
    """To the dye's columns, and in its cells, of which there are `fine` to one of the flow's."""
    col, share = _coarse(x, 1.0 / fine)
    (a, b), (c, d) = two_near(moves[0], (y, col)), two_near(moves[1], (y, col))
    wide[0][y, x], wide[1][y, x] = fine * mix(a, b, share), fine * mix(c, d, share)


def _dye_move(y: int, x: int, wide: Any, per_cell: float) -> tuple[float, float]:
    row, share = _coarse(y, per_cell)
    across = mix(wide[0][row, x], wide[0][row + 1, x], share)
    return across, mix(wide[1][row, x], wide[1][row + 1, x], share)


def locate_dye(y: int, x: int, wide: Any, per_cell: float, frame: Any) -> Any:
    across, down = _dye_move(y, x, wide, per_cell)
    return _located(f32(y) - down, f32(x) - across, frame)


def fetch_dye(y: int, x: int, place: Any, out: Any, dye: Any, frame: Any) -> None:
    out[0][y, x] = _read(dye[0], place, frame)
    out[1][y, x] = _read(dye[1], place, frame)
    out[2][y, x] = _read(dye[2], place, frame)


def _faded(amount: float, kept: float, most: float) -> float:
    return where(amount > SMALLEST, min(amount * kept, most), 0.0)


@in_lanes
def sharpen_dye(
    y: int, x: int, dye: Any, fetched: Any, wide: Any, per_cell: float, kept: Any, most: float
) -> None:
    across, down = _dye_move(y, x, wide, per_cell)
    across, down = _blur(across), _blur(down)
    dye[0][y, x] = _faded(_sharpened(y, x, fetched[0], across, down), kept[0], most)
    dye[1][y, x] = _faded(_sharpened(y, x, fetched[1], across, down), kept[1], most)
    dye[2][y, x] = _faded(_sharpened(y, x, fetched[2], across, down), kept[2], most)
