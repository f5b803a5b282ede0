"""A view of the canvas as if it lay flat, from a camera that looks at its centre."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sketchbook.errors import SketchbookError

FOCAL = 1.2
"""In canvas heights, which makes the view 45° from top to bottom."""


@dataclass(frozen=True)
class Camera:
    """It starts at the bottom edge, and goes clockwise by `turn` degrees, as seen from above.

    `tilt` is how many degrees it looks down, and `distance` is in canvas heights. Upright lines stay
    upright in its pictures, as in an architect's.
    """

    turn: float = 0.0
    tilt: float = 15.0
    distance: float = 1.0

    def __post_init__(self) -> None:
        if not (math.isfinite(self.turn) and 1 <= self.tilt <= 90 and 0.05 <= self.distance <= 100):
            raise SketchbookError(
                "A camera has a finite turn, a tilt from 1 to 90, and a distance from 0.05 to 100."
            )

    def parts(self, size: ArrayLike) -> tuple[tuple[float, ...], ...]:
        """For kernels: the eye's x, y and height, and the cosine and sine of turn and of tilt."""
        (x, y), turn, tilt = np.divide(size, 2), math.radians(self.turn), math.radians(self.tilt)
        back, height = self.distance * math.cos(tilt), self.distance * math.sin(tilt)
        eye = float(x - back * math.sin(turn)), float(y + back * math.cos(turn)), height
        return eye, (math.cos(turn), math.sin(turn)), (math.cos(tilt), math.sin(tilt))

    def ground(self, at: ArrayLike, size: ArrayLike) -> np.ndarray | None:
        """The place on the level that shows at a place on a canvas of this size. None in the sky."""
        (eye, turn, tilt), (right, down) = self.parts(size), np.subtract(at, np.divide(size, 2))
        ahead, fall = ray(float(down), tilt)
        if fall < 1e-3:
            return None
        return np.add(eye[:2], turned(right * eye[2] / fall, ahead * eye[2] / fall, turn))

    def screen(self, places: ArrayLike, size: ArrayLike, height: float = 0.0) -> np.ndarray:
        """Where places, one or (count, 2), show on the canvas. Those behind the camera are NaN."""
        eye, turn, tilt = self.parts(size)
        east, south = np.moveaxis(np.subtract(places, eye[:2]), -1, 0)
        right, ahead = turned(east, south, turn)
        depth, down = ahead * tilt[0] + eye[2] * tilt[1], screen_down(ahead, eye[2] - height, tilt)
        shown = np.stack([FOCAL * right / np.maximum(depth, 1e-3), down], -1) + np.divide(size, 2)
        return np.where(np.expand_dims(depth, -1) > 1e-3, shown, np.nan)


def ray(down: float, tilt: tuple[float, ...]) -> tuple[float, float]:
    """How far ahead, and how far down, the ray goes through a place so far below the centre."""
    return FOCAL * tilt[0] - down * tilt[1], FOCAL * tilt[1] + down * tilt[0]


def turned(right: float, ahead: float, turn: tuple[float, ...]) -> tuple[float, float]:
    """From the camera's right and ahead to the canvas's x and y, or back: it undoes itself."""
    return right * turn[0] + ahead * turn[1], right * turn[1] - ahead * turn[0]


def screen_down(ahead: float, below: float, tilt: tuple[float, ...]) -> float:
    """The opposite of `ray`."""
    depth = np.maximum(ahead * tilt[0] + below * tilt[1], 1e-3)
    return FOCAL * (below * tilt[0] - ahead * tilt[1]) / depth
