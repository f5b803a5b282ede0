"""Closed polylines. A loop is (points, 2); segments are (segments, 2 ends, 2)."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from sketchbook.fields.modes.solution import Floats, Indices


def contours(field: Floats, level: float) -> list[Floats]:
    """The loops at a level, as (column, row). The field's border must lie to one side of it."""
    from contourpy import contour_generator

    return [np.asarray(line)[:-1] for line in contour_generator(z=field).lines(level)]


def segments_of(loops: list[Floats]) -> Floats:
    return np.concatenate([np.stack([loop, np.roll(loop, -1, axis=0)], 1) for loop in loops])


def lengths(segments: Floats) -> Floats:
    return np.linalg.norm(segments[:, 1] - segments[:, 0], axis=1)


def cross(a: Floats, b: Floats) -> Floats:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def divided(segments: Floats, longest: float) -> tuple[Floats, Indices]:
    """Equal pieces no longer than `longest`, and the segment that each came from."""
    pieces = np.ceil(lengths(segments) / longest).astype(np.intp)
    parent, rank = _ranges(pieces)
    share = (rank[:, None] + [0, 1]) / pieces[parent, None]
    start, end = segments[parent, :1], segments[parent, 1:]
    return start + share[..., None] * (end - start), parent


def projected(points: Floats, segments: Floats) -> Floats:
    """Each point's nearest on the segment paired with it."""
    start, along = segments[..., 0, :], segments[..., 1, :] - segments[..., 0, :]
    share = ((points - start) * along).sum(-1) / (along**2).sum(-1).clip(1e-30)
    return start + share.clip(0, 1)[..., None] * along


def nearest(points: Floats, segments: Floats) -> tuple[Floats, Indices]:
    """Each point's nearest on any segment, and which segment that is."""
    pieces, parent = divided(segments, 1 / 500)
    # The default, compact tree is several times slower for points far from a curve.
    tree = KDTree(pieces.mean(axis=1), compact_nodes=False, balanced_tree=False)
    candidates = parent[tree.query(points, 3)[1]]
    feet = projected(points[:, None], segments[candidates])
    best = np.arange(len(points)), ((feet - points[:, None]) ** 2).sum(-1).argmin(axis=1)
    return feet[best], candidates[best]


def inside(points: Floats, segments: Floats) -> NDArray[np.bool_]:
    """Whether a ray to the left of each point crosses an odd number of segments."""
    order = np.argsort(points[:, 1])
    first, last = np.searchsorted(points[order, 1], np.sort(segments[..., 1], axis=1)).T
    segment, rank = _ranges(last - first)
    point = order[first[segment] + rank]
    (x0, y0), (x1, y1) = segments[segment].transpose(1, 2, 0)
    crossed = x0 + (points[point, 1] - y0) / (y1 - y0) * (x1 - x0) < points[point, 0]
    return np.bincount(point[crossed], minlength=len(points)) % 2 == 1


def signed_distance(points: Floats, segments: Floats) -> Floats:
    distance = np.linalg.norm(points - nearest(points, segments)[0], axis=1)
    return np.where(inside(points, segments), -distance, distance)


def simplified(loop: Floats, tolerance: float) -> Floats:
    """Fewer points, within `tolerance` of the loop (Douglas-Peucker)."""
    loop = np.roll(loop, -int((loop**2).sum(axis=1).argmax()), axis=0)  # start on a corner
    closed = np.concatenate([loop, loop[:1]])
    kept, spans = [0], [(0, len(loop))]
    while spans:
        first, last = spans.pop()
        arc = closed[first : last + 1]
        error = np.linalg.norm(arc - projected(arc, arc[[0, -1]]), axis=1)
        if error.max() > tolerance:
            kept.append(worst := first + int(error.argmax()))
            spans += [(first, worst), (worst, last)]
    return loop[sorted(kept)]


def _ranges(counts: Indices) -> tuple[Indices, Indices]:
    """Every pair (i, j) with j < counts[i]."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]
