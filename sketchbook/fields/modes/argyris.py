"""Kirchhoff's plate by finite elements. Free edges need no boundary condition."""

from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh, splu
from skfem import Basis, BilinearForm, DiscreteField, ElementTriArgyris, MeshTri
from skfem.helpers import dd, ddot, trace

from sketchbook.fields.modes.quintics import monomials
from sketchbook.fields.modes.solution import Floats, Indices

_DERIVATIVES = [(0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2)]  # in the element's own order


class _LocalArgyris(ElementTriArgyris):
    """The same element, with each triangle's polynomials centred on that triangle.

    scikit-fem expands them about the origin, which loses every digit on the small triangles of an
    f-hole.
    """

    def __init__(self, corners: Floats) -> None:
        self._corners = corners
        self._tables: list[Floats] = []
        at_corners = np.stack([monomials(corners, corners, *d) for d in _DERIVATIVES], axis=2)
        # Sides run from the lower-numbered point, so two neighbours agree on their normal.
        start, end = corners[:, [0, 1, 0]], corners[:, [1, 2, 2]]
        along = (end - start) / np.linalg.norm(end - start, axis=2, keepdims=True)
        by_x, by_y = (monomials(corners, (start + end) / 2, *d) for d in _DERIVATIVES[1:3])
        at_sides = along[..., 1:] * by_x - along[..., :1] * by_y
        self.expansions = np.linalg.inv(np.hstack([at_corners.reshape(-1, 18, 21), at_sides]))

    def gbasis(self, mapping: Any, X: Floats, i: int, tind: Any = None) -> tuple[DiscreteField]:
        if not self._tables:
            points = mapping.F(X).transpose(1, 2, 0)
            self._tables = [
                monomials(self._corners, points, *d) @ self.expansions for d in _DERIVATIVES
            ]
        w, x, y, xx, xy, yy = (table[..., i].copy() for table in self._tables)
        return (DiscreteField(w, np.array([x, y]), hess=np.array([[xx, xy], [xy, yy]])),)


def solve(
    points: Floats, triangles: Indices, count: int, poisson: float
) -> tuple[Floats, Floats, Floats]:
    """Eigenvalues, each mode's quintics as (triangles, 21, count), and the plate's moments."""
    triangles = np.sort(triangles)  # as scikit-fem does
    element = _LocalArgyris(points[triangles])
    basis = Basis(MeshTri(points.T.copy(), triangles.T.copy()), element, intorder=10)

    def bending(u: Any, v: Any, _: Any) -> Floats:
        return (1 - poisson) * ddot(dd(u), dd(v)) + poisson * trace(dd(u)) * trace(dd(v))

    stiffness = BilinearForm(bending).assemble(basis)
    mass = BilinearForm(lambda u, v, _: u * v).assemble(basis)

    shift = 1000  # makes the matrix positive definite, so it needs no pivoting
    factors = splu(
        (stiffness + shift * mass).tocsc(),
        permc_spec="MMD_AT_PLUS_A",
        diag_pivot_thresh=0,
        options={"SymmetricMode": True},
    )
    values, vectors = eigsh(
        stiffness,
        count + 3,
        mass,
        sigma=-shift,
        OPinv=LinearOperator(mass.shape, factors.solve, dtype=float),
        v0=factors.solve(mass @ np.random.default_rng(0).normal(size=basis.N)),
        tol=1e-9,
    )
    elastic = np.argsort(values)[3:]
    area = basis.dx.sum()
    quintics = element.expansions @ (np.sqrt(area) * vectors[:, elastic])[basis.element_dofs.T]
    rigid = np.array([np.ones_like(basis.dx), *basis.mapping.F(basis.X)])
    moments = np.einsum("itq,jtq,tq->ij", rigid, rigid, basis.dx / area)
    return np.sqrt(values[elastic]), quintics, moments
