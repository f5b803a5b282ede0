"""A violin's top plate and a guitar's, in millimetres from the tail along the centre line."""

import numpy as np

from sketchbook.fields.modes.curves import contours
from sketchbook.fields.modes.solution import Floats

_MIRROR = np.array([1, -1])


def violin() -> list[Floats]:
    side = _path(
        (0, 0),
        [(0, 58), (22, 104), (72, 104)],  # lower bout
        [(100, 104), (113, 91), (127, 87)],
        [(134, 85), (140, 86), (145, 90)],
        [(147, 88.3), (148.6, 86.4), (150, 84)],  # lower corner
        [(144, 72), (156, 55), (192, 54.5)],  # C-bout
        [(214, 54.2), (229, 60), (226, 74)],
        [(227.6, 76), (229.4, 77.6), (231.5, 79)],  # upper corner
        [(236, 74), (243, 73), (251, 75)],
        [(263, 78), (274, 84), (293, 84)],  # upper bout
        [(335, 84), (356, 48), (356, 0)],
    )
    f_hole = _f_hole()
    return [_mirrored(side), f_hole, f_hole * _MIRROR]


def guitar() -> list[Floats]:
    side = _path(
        (0, 0),
        [(0, 105), (32, 184), (128, 184)],  # lower bout
        [(215, 184), (243, 119), (296, 119)],  # waist
        [(330, 119), (352, 141), (394, 141)],  # upper bout
        [(468, 141), (485, 88), (485, 0)],
    )
    angle = np.linspace(0, 2 * np.pi, 256, endpoint=False)
    sound_hole = np.column_stack([334 + 43 * np.cos(angle), 43 * np.sin(angle)])
    return [_mirrored(side), sound_hole]


def _f_hole() -> Floats:
    """What a round cutter of changing radius removes: two eyes, and the stem between them."""
    stem = _path(
        (125, 62),
        [(116, 61), (115, 50), (126, 45.5)],
        [(136, 41.5), (146, 41), (156, 39.5)],
        [(166, 38), (178, 37.5), (187, 34.5)],
        [(197, 31), (197, 22.5), (190, 22)],
    )
    radius = 1.2 + 2.2 * np.exp(-(np.linspace(-2.6, 2.6, len(stem)) ** 2))
    cuts = [*np.column_stack([stem, radius]), (127, 60, 5.2), (188, 23.5, 3.8)]
    step, corner = 0.4, np.array([110, 15])
    y, x = np.ogrid[corner[1] : 70 : step, corner[0] : 202 : step]
    clearance = np.full((y.size, x.size), np.inf)
    for cut_x, cut_y, cut_radius in cuts:
        clearance = np.minimum(clearance, np.hypot(x - cut_x, y - cut_y) - cut_radius)
    return corner + step * max(contours(clearance, 0), key=len)


def _path(start: tuple[float, float], *curves: list[tuple[float, float]]) -> Floats:
    """Points along cubic Béziers, each given by two handles and its end."""
    t = np.linspace(0, 1, 65)[1:, None]
    weights = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    points = np.array([start], float)
    for curve in curves:
        points = np.vstack([points, weights @ np.vstack([points[-1], curve])])
    return points


def _mirrored(side: Floats) -> Floats:
    return np.vstack([side, side[-2:0:-1] * _MIRROR])
