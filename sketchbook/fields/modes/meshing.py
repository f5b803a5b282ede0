"""Triangles for an outline, small where its edge is intricate (Delaunay refinement)."""

import numpy as np
from scipy.spatial import Delaunay, KDTree

from sketchbook.errors import SketchbookError
from sketchbook.fields.modes import curves
from sketchbook.fields.modes.solution import Floats, Indices

MAX_SEGMENTS = 1500

_TOLERANCES = (3e-4, 6e-4, 1.2e-3)  # the finest is used that leaves few enough segments
_FEW_SEGMENTS = 300
_RADIANS = 3.0  # of the shortest wave along a triangle's side, which a quintic follows closely
_SKINNY = 1.7  # circumradius over shortest side
_SMALLEST = 0.003  # circumradius; refinement stops here, or it never would at a sharp corner
_REFINEMENTS = 16
_FRAME = np.array([[-2.0, -2], [2, -2], [2, 2], [-2, 2]])  # keeps straight edges off the hull


def triangulate(loops: list[Floats], count: int) -> tuple[Floats, Indices]:
    """Points and triangles, fine enough for `count` modes."""
    for tolerance in _TOLERANCES:
        edge = curves.segments_of([curves.simplified(loop, tolerance) for loop in loops])
        if len(edge) <= _FEW_SEGMENTS:
            break
    area = curves.inside(_lattice(0.005), edge).mean()
    side = min(_RADIANS / np.sqrt(4 * np.pi * count / area), 0.08)
    edge = curves.divided(edge, side)[0]
    free = _lattice(side)
    free = free[curves.signed_distance(free, edge) < -0.6 * side]

    for attempt in range(2 * _REFINEMENTS):
        if len(edge) > MAX_SEGMENTS:
            break
        # The edge's points come first and in order, so a segment's number is its start's.
        points = np.concatenate([edge[:, 0], free, _FRAME])
        triangles = Delaunay(points).simplices
        split = _missing(edge, triangles)
        fresh = np.empty((0, 2))
        if not split.size:
            triangles = triangles[curves.inside(points[triangles].mean(axis=1), edge)]
            if attempt < _REFINEMENTS:
                fresh, split = _refinements(points[triangles], edge, side)
            if not (fresh.size or split.size):
                used, numbers = np.unique(triangles, return_inverse=True)
                return points[used], numbers.reshape(-1, 3)
        middles = edge[split].mean(axis=1)
        halves = np.stack([middles, edge[split, 1]], axis=1)
        edge[split, 1] = middles
        edge = np.concatenate([edge, halves])
        free = np.concatenate([free, fresh])
    raise SketchbookError(
        f"The plate's outline is too intricate: it needs over {MAX_SEGMENTS} straight pieces.\n"
        "Remove fine detail, small holes and narrow gaps."
    )


def _lattice(side: float) -> Floats:
    """The corners of equilateral triangles over the unit box."""
    rise = side * np.sqrt(3) / 2
    rows, cols = int(0.5 / rise), int(0.5 / side)
    row, col = np.mgrid[-rows : rows + 1, -cols : cols + 1].reshape(2, -1)
    return np.column_stack([(col + row % 2 / 2) * side, row * rise])


def _missing(edge: Floats, triangles: Indices) -> Indices:
    """The segments that are no triangle's side."""
    pairs = np.column_stack([np.arange(len(edge)), KDTree(edge[:, 0]).query(edge[:, 1])[1]])
    sides = triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
    code = [triangles.max() + 1, 1]
    return np.flatnonzero(~np.isin(np.sort(pairs) @ code, np.sort(sides) @ code))


def _refinements(corners: Floats, edge: Floats, side: float) -> tuple[Floats, Indices]:
    """Points to add and segments to halve, to be rid of large and skinny triangles."""
    spokes = corners[:, 1:] - corners[:, :1]
    offset = np.linalg.solve(spokes, (spokes**2).sum(axis=2, keepdims=True) / 2)[..., 0]
    centre, radius = corners[:, 0] + offset, np.linalg.norm(offset, axis=1)
    shortest = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).min(axis=1)
    bad = (radius > 0.8 * side) | (radius > np.maximum(_SKINNY * shortest, _SMALLEST))

    middles, halves = edge.mean(axis=1), curves.lengths(edge) / 2
    fresh, split = np.empty((0, 2)), set()
    within = curves.inside(centre, edge)
    for t in sorted(np.flatnonzero(bad), key=lambda t: -radius[t]):
        # A centre too near the edge, or beyond it, would make a worse triangle than it removes.
        probe = centre[t] if within[t] else corners[t].mean(axis=0)
        crowding = np.hypot(*(middles - probe).T) / halves
        if crowding.min() < 1 or not within[t]:
            if halves[segment := crowding.argmin()] > _SMALLEST / 2:
                split.add(segment)
        elif (np.hypot(*(fresh - probe).T) > radius[t]).all():
            fresh = np.vstack([fresh, probe])
    return fresh, np.array(sorted(split), np.intp)
