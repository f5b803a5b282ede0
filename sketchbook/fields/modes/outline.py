"""A plate of any outline: solved once, kept on disk, sampled from its triangles."""

import hashlib
import tempfile
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sketchbook import folders
from sketchbook.fields.modes import curves
from sketchbook.fields.modes.meshing import triangulate
from sketchbook.fields.modes.quintics import monomials
from sketchbook.fields.modes.solution import REACH, Floats, Indices, signs

_VERSION = 1  # raise it when the mesh, the solver or the stored arrays change
_KEPT_ON_DISK = 32
_MIXED = 3e-3  # an uneven mesh can mix two modes whose eigenvalues are within this share


@dataclass(eq=False)
class MeshedPlate:
    edge: Floats  # the true, smooth edge; the mesh follows it to a fraction of a cell
    extent: Floats
    points: Floats
    triangles: Indices
    eigenvalues: Floats
    quintics: NDArray[np.float32]
    moments: Floats

    def distance(self, x: Floats, y: Floats) -> Floats:
        return curves.signed_distance(_cells(x, y), self.edge).reshape(len(y), len(x))

    def sample(self, x: Floats, y: Floats, out: NDArray[np.float32]) -> None:
        cells, owner = _cells(x, y), self._owners(x, y).ravel()
        # A cell off the mesh follows the tangent plane at the nearest point on it.
        off = np.flatnonzero(owner < 0)
        rim, rim_owner = self._rim()
        feet, segment = curves.nearest(cells[off], rim)
        away, reach = cells[off] - feet, REACH * (x[1] - x[0])
        away *= reach / np.linalg.norm(away, axis=1, keepdims=True).clip(reach)
        cells[off], owner[off] = feet, rim_owner[segment]

        corners = self.points[self.triangles[owner]]
        terms = monomials(corners, cells)
        terms[off] += away[:, :1] * monomials(corners[off], feet, dx=1)
        terms[off] += away[:, 1:] * monomials(corners[off], feet, dy=1)

        flat, order = out.reshape(len(out), -1), np.argsort(owner, kind="stable")
        for group in np.split(order, np.flatnonzero(np.diff(owner[order])) + 1):
            flat[:, group] = (terms[group] @ self.quintics[owner[group[0]], :, : len(out)]).T

    def _owners(self, x: Floats, y: Floats) -> Indices:
        """The triangle that holds each cell, or -1."""
        owner = np.full((len(y), len(x)), -1, np.intp)
        corners = self.points[self.triangles]
        barycentric = np.linalg.inv(np.dstack([corners, np.ones((len(corners), 3))]))
        low, high = corners.min(axis=1) - 1e-9, corners.max(axis=1) + 1e-9
        left, right = np.searchsorted(x, [low[:, 0], high[:, 0]])
        top, bottom = np.searchsorted(y, [low[:, 1], high[:, 1]])
        for t, (by_x, by_y, level) in enumerate(barycentric):
            rows, cols = slice(top[t], bottom[t]), slice(left[t], right[t])
            weights = x[cols, None] * by_x + y[rows, None, None] * by_y + level
            owner[rows, cols][weights.min(axis=2) > -1e-9] = t
        return owner

    def _rim(self) -> tuple[Floats, Indices]:
        """The sides that belong to one triangle only, and that triangle."""
        sides = np.sort(self.triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2))
        _, first, uses = np.unique(sides, axis=0, return_index=True, return_counts=True)
        return self.points[sides[first[uses == 1]]], first[uses == 1] // 3


def solved(loops: list[Floats], count: int, poisson: float) -> MeshedPlate:
    """The plate inside the loops, which may have any scale and position."""
    corners = np.concatenate(loops)
    low, extent = corners.min(axis=0), np.ptp(corners, axis=0)
    loops = [(loop - low - extent / 2) / extent.max() for loop in loops]
    edge = curves.segments_of(loops)
    key = hashlib.sha256(edge.tobytes() + repr((_VERSION, count, poisson)).encode())
    name = f"{key.hexdigest()[:32]}.npz"
    with (
        suppress(OSError, EOFError, ValueError, zipfile.BadZipFile),  # absent or damaged
        (folders.cache("plates") / name).open("rb") as file,
    ):
        return MeshedPlate(**np.load(file, allow_pickle=False))

    from sketchbook.fields.modes.argyris import solve

    points, triangles = triangulate(loops, count)
    eigenvalues, quintics, moments = solve(points, triangles, count, poisson)
    compact = quintics.astype(np.float32)
    plate = MeshedPlate(
        edge, extent / extent.max(), points, triangles, eigenvalues, compact, moments
    )
    _align(plate)
    with suppress(OSError):  # a full or read-only disk costs only another solve
        _store(plate, folders.cache("plates") / name)
    return plate


def _cells(x: Floats, y: Floats) -> Floats:
    return np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)


def _align(plate: MeshedPlate) -> None:
    """Turn each degenerate pair into an even and an odd mode about a mirror line, and fix signs."""
    axis = (np.arange(96) - 47.5) / 96
    shapes = np.empty((len(plate.eigenvalues), 96, 96), np.float32)
    plate.sample(axis, axis, shapes)
    shapes *= plate.distance(axis, axis) < 0
    gaps = np.diff(plate.eigenvalues) / plate.eigenvalues[1:]
    for first in np.argsort(gaps)[: np.count_nonzero(gaps < _MIXED)]:
        both = slice(first, first + 2)
        pair = shapes[both]
        for mirrored in (pair[:, ::-1], pair[:, :, ::-1]):
            overlap = np.tensordot(pair, mirrored, ((1, 2), (1, 2))) / (pair**2).sum() * 2
            (odd, even), turn = np.linalg.eigh(overlap)
            if odd < -0.9 and even > 0.9:
                # A true pair has its even mode first; any other keeps its order.
                if gaps[first] < 1e-4 or abs(turn[0, 1]) > abs(turn[0, 0]):
                    turn = turn[:, ::-1]
                plate.quintics[..., both] = plate.quintics[..., both] @ turn
                shapes[both] = np.tensordot(turn.T, pair, 1)
                break
    plate.quintics *= signs(shapes.reshape(len(shapes), -1).astype(float))


def _store(plate: MeshedPlate, path: Path) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        whole = Path(folder, path.name)
        np.savez(whole, **vars(plate))
        whole.replace(path)
    by_age = sorted(path.parent.glob("*.npz"), key=lambda file: file.stat().st_mtime)
    for old in by_age[:-_KEPT_ON_DISK]:
        old.unlink()
