"""Walls and lenses, kept with soft edges so that they can be drawn sharp at any size."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sketchbook import compute
from sketchbook.errors import SketchbookError

Place = Sequence[float] | np.ndarray
FASTEST = 1.4
"""With the pool's Courant number of 0.5, this keeps the fastest cell under 1/√2."""
EDGE_CELLS = 3.0
FARTHEST = 1e9
"""In canvas heights. Its square in cells still fits in 32 bits."""


def check_finite(what: str, at: Any, to: Any, *others: float) -> None:
    if not all(map(math.isfinite, (*at, *(at if to is None else to), *others))):
        raise SketchbookError(f"{what} was given NaN or infinity.")


def checked_grid(values: ArrayLike, shape: tuple[int, ...], what: str) -> np.ndarray:
    checked = np.asarray(compute.to_numpy(values), np.float32)
    if checked.shape != shape:
        raise SketchbookError(f"The {what} have shape {checked.shape}, not {shape}.")
    if not np.isfinite(checked).all():
        raise SketchbookError(f"The {what} hold NaN or infinity.")
    return checked


def distance_to_stroke(x: Any, y: Any, start: Any, end: Any) -> Any:
    dx, dy = end[0] - start[0], end[1] - start[1]
    projected = (x - start[0]) * dx + (y - start[1]) * dy
    along = np.clip(projected / max(dx * dx + dy * dy, 1e-12), 0, 1)
    return np.hypot(x - start[0] - along * dx, y - start[1] - along * dy)


class Obstacles:
    def __init__(self, rows: int, cols: int) -> None:
        self.solid = np.zeros((rows, cols), np.float32)
        """Above one half inside a wall."""
        self.slowness = np.zeros((rows, cols), np.float32)
        """One less the relative speed."""
        self.version = 0
        """Zero while the pool is plain, and higher after every change."""

    @property
    def has_walls(self) -> bool:
        return bool(self.version and (self.solid.max() > 0.5 or self.slowness.max() == 1))

    def medium(self, cells: Any = ...) -> np.ndarray:
        """The relative speed, which is zero in a wall."""
        return (1 - self.slowness[cells]) * (self.solid[cells] <= 0.5)

    def paint(
        self,
        at: Any,
        to: Any,
        radius: float,
        solid: float | None = None,
        speed: float | None = None,
    ) -> None:
        check_finite("A wall, lens or eraser", at, to, radius)
        rows, cols = self.solid.shape
        places = np.clip([at, at if to is None else to], -FARTHEST, FARTHEST)
        ends = places.astype(np.float32) * rows - 0.5
        # Any thinner, and a slanting wall would leak between its cells.
        radius = max(min(radius, FARTHEST) * rows, 0.75)
        margin = math.ceil(radius + EDGE_CELLS)
        left, top = np.clip(ends.min(axis=0) - margin, 0, (cols, rows)).astype(int)
        right, bottom = np.clip(ends.max(axis=0) + margin + 1, 0, (cols, rows)).astype(int)
        y, x = np.arange(top, bottom, dtype="f4")[:, None], np.arange(left, right, dtype="f4")
        cover = np.clip(0.5 + (radius - distance_to_stroke(x, y, *ends)) / EDGE_CELLS, 0, 1)
        if solid is not None:
            walls = self.solid[top:bottom, left:right]
            walls[:] = np.maximum(walls, cover) if solid else np.minimum(walls, 1 - cover)
        if speed is not None:
            slow = self.slowness[top:bottom, left:right]
            slow += (_slowness(np.float32(speed)) - slow) * cover
        self.version += 1

    def set_speed(self, speed: np.ndarray) -> None:
        self.slowness[:] = _slowness(speed)
        self.version += 1

    def set_walls(self, mask: np.ndarray) -> None:
        from PIL import Image, ImageFilter, ImageOps

        if mask.ndim != 2 or not mask.size:
            raise SketchbookError(f"A wall mask needs two axes, not the shape {mask.shape}.")
        if mask.shape == self.solid.shape and mask.dtype.kind == "f":
            self.solid[:] = np.nan_to_num(mask).clip(0, 1)
            self.version += 1
            return
        picture = Image.fromarray(mask.astype(bool).astype(np.uint8) * 255)
        picture = ImageOps.pad(picture, self.solid.shape[::-1], Image.Resampling.BICUBIC)
        exact, soft = np.asarray(picture) > 110, picture.filter(ImageFilter.GaussianBlur(1))
        # The blur rounds off the cells' corners, but may not move any across the threshold.
        level = np.asarray(soft) / 255
        self.solid[:] = np.where(exact, np.maximum(level, 0.51), np.minimum(level, 0.49))
        self.version += 1


class Walled:
    """A field in which walls can be drawn."""

    obstacles: Obstacles

    def wall(self, at: Place, to: Place | None = None, radius: float = 0.006) -> None:
        self.obstacles.paint(at, to, radius, solid=1.0)

    def erase(self, at: Place, to: Place | None = None, radius: float = 0.03) -> None:
        self.obstacles.paint(at, to, radius, solid=0.0, speed=1.0)

    def set_walls(self, mask: ArrayLike) -> None:
        """Build walls where a mask of any size is true. It is centred and scaled to fit.

        Floats in the obstacles' own shape make a wall where they pass 0.5, with a smoother edge.
        """
        self.obstacles.set_walls(np.asarray(mask))


def _slowness(speed: Any) -> Any:
    if not 0 <= speed.min() <= speed.max() <= np.float32(FASTEST):
        raise SketchbookError(f"Relative speeds run from 0 to {FASTEST}.")
    return 1 - speed
