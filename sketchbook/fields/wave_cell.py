"""The wave equation for one cell. Every device and every edge runs these lines."""

from functools import cache
from typing import Any

from sketchbook.compute.device import Kernel
from sketchbook.compute.maths import Array


@cache
def cells(mapped: bool, absorbing: bool) -> tuple[Kernel, Kernel | None]:
    """The update inside the pool, and inside its matched layer if it has one.

    `keep` is the share of the velocity that survives, and `push` is C²/(1+g). `medium` is the
    squared relative speed: a wall is a cell where it, and the height, are zero.
    """

    def inner(
        y: int, x: int, now: float, before: float, north: float, south: float, west: float,
        east: float, keep: float, push: float, medium: Array, *layer: Any,
    ) -> float:  # fmt: skip
        curvature = (north + south) + (west + east) - 4.0 * now
        if mapped:
            push *= medium[y, x]
        return now + keep * (now - before) + push * curvature

    def outer(
        y: int, x: int, now: float, before: float, north: float, south: float, west: float,
        east: float, keep: float, push: float, medium: Array, down: Array, across: Array,
        faces: tuple[Array, ...], courant: float,
    ) -> float:  # fmt: skip
        # Absorption at the node, and half a cell before and after it.
        sx, sy = courant * across[0, x], courant * down[0, y]
        west -= _face(faces[0], y, x, now - west, courant * across[1, x], sy)
        east += _face(faces[1], y, x, east - now, courant * across[2, x], sy)
        north -= _face(faces[2], y, x, now - north, courant * down[1, y], sx)
        south += _face(faces[3], y, x, south - now, courant * down[2, y], sx)
        g, q = 0.5 * (sx + sy), 0.5 * sx * sy
        free = inner(y, x, now, before, north, south, west, east, keep, push, medium)
        return (free + (g - q) * before) / (1.0 + g + q)

    return inner, outer if absorbing else None


def _face(memory: Array, y: int, x: int, slope: float, own: float, other: float) -> float:
    """The matched layer's extra flux through one face of a cell.

    Each cell keeps its own copy of all four, with this step's half of the next update already
    folded in, so it needs nothing of its neighbours but their heights.
    """
    scale = 1.0 / (1.0 + 0.5 * own)
    half = 0.5 * (other - own) * scale * slope
    flux = memory[y, x] + half
    memory[y, x] = (1.0 - 0.5 * own) * scale * flux + half
    return flux
