"""The square, by Rayleigh-Ritz on products of Legendre polynomials."""

import math

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import NDArray

from sketchbook.fields.modes.solution import Floats, signs


class Square:
    """Each symmetry class is solved alone, which is quick and gives every mode a pure symmetry."""

    def __init__(self, count: int, poisson: float) -> None:
        self.extent = np.ones(2)
        self.moments = np.diag([1, 1 / 12, 1 / 12])
        # The highest mode has √(π·count) radians to half a side; a few more terms settle it.
        terms = max(32, math.ceil(1.1 * math.sqrt(math.pi * count)) + 5)
        self._norms = np.sqrt(2 * np.arange(terms) + 1)
        # Differentiates a series along a side of length 1.
        self._slope = np.zeros((terms, terms))
        self._slope[:-1] = 2 * legendre.legder(np.diag(self._norms)) / self._norms[:-1, None]

        even, odd = slice(0, None, 2), slice(1, None, 2)
        classes = [  # parity down, parity across, sign on transposing, rigid modes
            (even, even, 1, 1),
            (even, even, -1, 0),
            (odd, odd, 1, 0),
            (odd, odd, -1, 0),
            (even, odd, 0, 1),
        ]
        found = []
        for down, across, mirror, rigid in classes:
            values, blocks = self._solve(down, across, mirror, poisson)
            kept = slice(rigid, rigid + count // 3 + 4)  # no class holds more than about a quarter
            series = np.zeros((len(values[kept]), terms, terms))
            series[:, down, across] = blocks[kept]
            series *= signs(series.reshape(len(series), -1))[:, None, None]
            found.append((values[kept], series))
        found.append((found[-1][0], found[-1][1].transpose(0, 2, 1)))

        values, series = (np.concatenate(part) for part in zip(*found, strict=True))
        order = np.argsort(values, kind="stable")[:count]
        self.eigenvalues = np.sqrt(values[order])
        self._series = series[order]

    def _solve(
        self, down: slice, across: slice, mirror: int, poisson: float
    ) -> tuple[Floats, Floats]:
        curve = self._slope @ self._slope
        same, twist, bend = np.eye(len(curve)), self._slope.T @ self._slope, curve.T @ curve
        energy = [
            (bend, same),
            (same, bend),
            (poisson * curve, curve.T),
            (poisson * curve.T, curve),
            (2 * (1 - poisson) * twist, twist),
        ]
        stiffness = np.sum([np.kron(a[down, down], b[across, across]) for a, b in energy], axis=0)
        rows = len(same[down])
        basis = np.eye(len(stiffness))
        if mirror:
            i, j = np.triu_indices(rows, int(mirror < 0))
            basis = basis[i * rows + j] + mirror * basis[j * rows + i]
            basis /= np.linalg.norm(basis, axis=1, keepdims=True)
            stiffness = basis @ stiffness @ basis.T
        # Inverted, the low modes are the large ones, and rounding in the highest cannot swamp them.
        shift = 1000
        inverse = np.linalg.inv(stiffness + shift * np.eye(len(basis)))
        values, vectors = np.linalg.eigh(inverse)
        return 1 / values[::-1] - shift, (vectors.T @ basis)[::-1].reshape(len(basis), rows, -1)

    def sample(self, x: Floats, y: Floats, out: NDArray[np.float32]) -> None:
        edge = x.clip(-0.5, 0.5)
        values = legendre.legvander(2 * edge, len(self._norms) - 1) * self._norms
        values += (x - edge)[:, None] * (values @ self._slope)  # the polynomials soar outside
        across = (self._series[: len(out)] @ values.T).astype(np.float32)
        np.matmul(values.astype(np.float32), across, out=out)

    def distance(self, x: Floats, y: Floats) -> Floats:
        dx, dy = np.abs(x) - 0.5, np.abs(y)[:, None] - 0.5
        return np.hypot(dx.clip(0), dy.clip(0)) + np.maximum(dx, dy).clip(max=0)
