"""Solving with an information matrix, which may be singular."""

from __future__ import annotations

import sympy as sp

from symstat.algebra.rational import factor
from symstat.algebra.terms import ZERO
from symstat.algebra.zero import is_zero
from symstat.core.domain import Domain

Vector = list[sp.Expr]


def eliminated(matrix: sp.MatrixBase, vectors: list[Vector], domain: Domain) -> tuple[Vector, list[Vector]]:
    """Write a symmetric matrix as L D L'; return the diagonal of D, and each vector multiplied by L^-1.

    Then u' M^-1 v is the sum of u_k v_k / D_k. The matrix is a variance, so a zero pivot has a zero row.
    """
    size = matrix.rows
    rows = [[*matrix[i, :], *(v[i] for v in vectors)] for i in range(size)]
    pivots = []
    for k in range(size):
        pivots.append(ZERO if is_zero(rows[k][k], domain) else rows[k][k])
        for row in rows[k + 1 :]:
            if pivots[k] != 0 and (ratio := row[k] / pivots[k]) != 0:
                row[k:] = [factor(a - ratio * b) for a, b in zip(row[k:], rows[k][k:], strict=True)]
    return pivots, [[row[size + j] for row in rows] for j in range(len(vectors))]


def inner(pivots: Vector, u: Vector, v: Vector) -> sp.Expr:
    return sp.Add(*(a * b / d for a, b, d in zip(u, v, pivots, strict=True) if d != 0))
