"""Choose a solver, and lay its modes out on a grid."""

import math
from dataclasses import dataclass
from functools import lru_cache
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sketchbook.errors import SketchbookError, unknown
from sketchbook.fields.modes.solution import Floats, Solution
from sketchbook.fields.modes.square import Square

SHAPES = ("square", "disc", "violin", "guitar")
MAX_COUNT = 500
MIN_CELLS, MAX_CELLS = 16, 1024
MAX_VALUES = 2**28  # a gigabyte of shapes
MARGIN = 3  # cells between the plate and the grid's border

_SPARE = 6  # modes solved past the count, to see where a degenerate pair ends
_SAME = 1e-3  # a mesh splits a degenerate pair by less than this share

_Mask = tuple[tuple[int, ...], bytes]  # shape and packed bits, which can be hashed


@dataclass(frozen=True, eq=False)
class ModeGrid:
    """Modes at cell centres. The arrays are shared between callers, and so read-only.

    `shapes` is (modes, rows, cols): the three rigid modes, then the elastic ones, orthogonal and
    each with mean square 1 over the plate. They continue smoothly a few cells past the edge.
    `distance` is (rows, cols): cells to the edge, negative inside.
    """

    shapes: NDArray[np.float32]
    eigenvalues: Floats
    distance: NDArray[np.float32]


class Modes:
    """`eigenvalues` ascend, without the rigid modes: λ = ω·a²·√(ρh/D).

    `a` is the disc's radius, and for any other plate the longer side of its bounding box.
    """

    def __init__(self, solution: Solution, count: int) -> None:
        self._solution = solution
        self.eigenvalues = solution.eigenvalues[:count]
        self.eigenvalues.flags.writeable = False

    def sampled(self, cells: int) -> ModeGrid:
        """On a grid `cells` long, with extra modes where the count would cut a degenerate pair."""
        _check_whole("cells", cells, MIN_CELLS, MAX_CELLS)
        return _sampled(self._solution, len(self.eigenvalues), int(cells))


def plate_modes(shape: str | ArrayLike, count: int = 20, poisson: float = 0.3) -> Modes:
    """The lowest `count` modes of one of SHAPES, or of the largest piece of a 2-D boolean mask."""
    _check_whole("count", count, 1, MAX_COUNT)
    if not (isinstance(poisson, Real) and 0 <= poisson <= 0.5):
        raise SketchbookError(f"poisson must be from 0 to 0.5, not {poisson!r}. Steel has 0.3.")
    if isinstance(shape, str):
        if shape not in SHAPES:
            raise unknown("plate", shape, SHAPES)
        figure: str | _Mask = shape
    else:
        mask = np.asarray(shape)
        if mask.ndim != 2 or mask.dtype != bool:
            raise SketchbookError(
                f"A plate's mask must be a 2-D array of booleans, not {mask.ndim}-D of "
                f"{mask.dtype}. Make one with a comparison, such as grey > 127."
            )
        figure = (mask.shape, np.packbits(mask).tobytes())
    return Modes(_solved(figure, int(count) + _SPARE, float(poisson)), int(count))


def _check_whole(name: str, value: int, least: int, most: int) -> None:
    if not (isinstance(value, Integral) and least <= value <= most):
        raise SketchbookError(
            f"A plate's {name} must be a whole number from {least} to {most}, not {value!r}."
        )


@lru_cache(8)
def _solved(figure: str | _Mask, count: int, poisson: float) -> Solution:
    # All but the square import SciPy, which takes longer than solving the square.
    if figure == "square":
        return Square(count, poisson)
    if figure == "disc":
        from sketchbook.fields.modes.disc import Disc

        return Disc(count, poisson)
    from sketchbook.fields.modes import bodies, outline, tracing

    if isinstance(figure, str):
        loops = {"violin": bodies.violin, "guitar": bodies.guitar}[figure]()
    else:
        shape, bits = figure
        flat = np.unpackbits(np.frombuffer(bits, np.uint8), count=math.prod(shape))
        loops = tracing.trace(flat.view(bool).reshape(shape))
    return outline.solved(loops, count, poisson)


@lru_cache(4)
def _sampled(solution: Solution, count: int, cells: int) -> ModeGrid:
    spare = solution.eigenvalues[count - 1 :]
    gaps = np.diff(spare) / spare[1:]
    count += int(np.argmax(gaps >= min(_SAME, gaps.max())))

    span = cells - 2 * MARGIN
    # An even grid stays even both ways, and an odd one odd, so the centre is alike on both axes.
    cols, rows = (cells - 2 * int((1 - side) * span / 2 + 0.01) for side in solution.extent)
    if count * rows * cols > MAX_VALUES:
        raise SketchbookError(
            f"{count} modes on {cols}x{rows} cells are past the limit of {MAX_VALUES:,} values. "
            "Ask for fewer of either."
        )
    x, y = ((np.arange(n) - (n - 1) / 2) / span for n in (cols, rows))

    shapes = np.empty((3 + count, rows, cols), np.float32)
    for shape, (level, by_x, by_y) in zip(
        shapes[:3], np.linalg.inv(np.linalg.cholesky(solution.moments)), strict=True
    ):
        shape[:] = level + by_x * x + by_y * y[:, None]
    solution.sample(x, y, shapes[3:])
    eigenvalues = np.concatenate([np.zeros(3), solution.eigenvalues[:count]])
    distance = (solution.distance(x, y) * span).astype(np.float32)
    for array in (shapes, eigenvalues, distance):
        array.flags.writeable = False
    return ModeGrid(shapes, eigenvalues, distance)
