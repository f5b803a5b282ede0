"""The disc, exactly: (Jₘ(kr) + c·Iₘ(kr))·cos(mθ) with no moment and no shear at the rim."""

import math

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import NDArray
from scipy.special import iv, jv

from sketchbook.fields.modes.solution import REACH, Floats, Indices


class Disc:
    """Works on radius 1, where λ = k². Of a degenerate pair, the cosine comes first."""

    def __init__(self, count: int, poisson: float) -> None:
        self.extent = np.ones(2)
        self.moments = np.diag([1, 1 / 16, 1 / 16])
        m, k = _roots(2 * math.sqrt(count) + 2, poisson)  # over k²/4 modes lie below k
        ascending = np.argsort(k)
        m, k = m[ascending], k[ascending]
        self._m = m
        self._root = np.repeat(np.arange(len(k)), np.where(m > 0, 2, 1))[:count]
        self.eigenvalues = k[self._root] ** 2

        (slope_j, moment_j, _), (slope_i, moment_i, _) = _rim(m, k, poisson)
        mix = -moment_j / moment_i
        # Bessel functions are slow, so each radial profile is kept as a Legendre series.
        nodes, weights = legendre.leggauss(int(k.max() * 0.6) + 16)
        r = (nodes + 1) / 2
        profiles = jv(m, k * r[:, None]) + mix * iv(m, k * r[:, None])
        norm = np.sqrt((weights * r) @ profiles**2 / np.where(m > 0, 2, 1))
        self._series = np.linalg.solve(legendre.legvander(nodes, len(r) - 1), profiles / norm).T
        self._rim_slope = (slope_j + mix * slope_i) / norm

    def sample(self, x: Floats, y: Floats, out: NDArray[np.float32]) -> None:
        radii, where = np.unique(2 * np.hypot(x, y[:, None]), return_inverse=True)
        terms = legendre.legvander(2 * radii.clip(max=1) - 1, self._series.shape[1] - 1)
        beyond = (radii - 1).clip(0, 2 * REACH * (x[1] - x[0]))
        profiles = (self._series @ terms.T + self._rim_slope[:, None] * beyond).astype(np.float32)
        angle = np.arctan2(y[:, None], x).astype(np.float32)
        for index, root in enumerate(self._root[: len(out)]):
            wave = np.sin if index and self._root[index - 1] == root else np.cos
            out[index] = profiles[root][where] * wave(int(self._m[root]) * angle)

    def distance(self, x: Floats, y: Floats) -> Floats:
        return np.hypot(x, y[:, None]) - 0.5


def _rim(m: Indices, k: Floats, poisson: float) -> list[tuple[Floats, Floats, Floats]]:
    """Slope, bending moment and Kirchhoff shear at the rim, of the J part and of the I part."""
    parts = []
    for bessel, sign in ((jv, -1), (iv, 1)):  # the Laplacian is sign·k² times the function
        value = bessel(m, k)
        slope = m * value + sign * k * bessel(m + 1, k)
        moment = sign * k**2 * value - (1 - poisson) * (slope - m**2 * value)
        shear = sign * k**2 * slope - (1 - poisson) * m**2 * (slope - value)
        parts.append((slope, moment, shear))
    return parts


def _roots(top: float, poisson: float) -> tuple[Indices, Floats]:
    def determinant(m: Indices, k: Floats) -> Floats:
        (_, moment_j, shear_j), (_, moment_i, shear_i) = _rim(m, k, poisson)
        return (moment_j * shear_i - shear_j * moment_i) * np.exp(-k)

    # Roots of one order lie about π apart, and none below 0.9·m.
    orders, steps = np.arange(int(top / 0.9) + 1)[:, None], np.linspace(1, top, int(top) + 1)
    scan = determinant(orders, steps)
    m, step = np.nonzero((scan[:, :-1] * scan[:, 1:] < 0) & (steps[1:] > 0.9 * orders))
    a, b, at_a, at_b = steps[step], steps[step + 1], scan[m, step], scan[m, step + 1]
    for _ in range(10):  # false position with the Illinois rule, on every root at once
        k = (a * at_b - b * at_a) / (at_b - at_a)
        at_k = determinant(m, k)
        crossed = at_k * at_b < 0
        a, at_a = np.where(crossed, b, a), np.where(crossed, at_b, at_a / 2)
        b, at_b = k, at_k
    return m, b
