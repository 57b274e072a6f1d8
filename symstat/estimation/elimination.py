"""Solving with an information matrix, which may be singular."""

from __future__ import annotations

import sympy as sp

from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.terms import ZERO
from symstat.algebra.signs.zero import is_zero
from symstat.algebra.solve.gauss import reduced_rows
from symstat.core.domain import Domain

Vector = list[sp.Expr]


def eliminated(matrix: sp.MatrixBase, vectors: list[Vector], domain: Domain) -> tuple[Vector, list[Vector]]:
    """Write a symmetric matrix as L D L'; return the diagonal of D, and each vector multiplied by L^-1.

    Then u' M^-1 v is the sum of u_k v_k / D_k. The matrix is a variance, so a zero pivot has a zero row.
    """
    rows = ([*matrix[i, :], *(v[i] for v in vectors)] for i in range(matrix.rows))
    reduced = list(reduced_rows(rows, lambda k, row: None if is_zero(row[k], domain) else k, factor))
    pivots = [ZERO if k is None else row[k] for row, k in reduced]
    return pivots, [[row[matrix.rows + j] for row, _ in reduced] for j in range(len(vectors))]


def inner(pivots: Vector, u: Vector, v: Vector) -> sp.Expr:
    return sp.Add(*(a * b / d for a, b, d in zip(u, v, pivots, strict=True) if d != 0))
