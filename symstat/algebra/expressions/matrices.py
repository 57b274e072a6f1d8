"""Small symbolic matrices."""

from __future__ import annotations

import sympy as sp

from symstat.algebra.expressions.rational import factor


def _masked(matrix: sp.MatrixBase) -> tuple[sp.Matrix, dict[sp.Expr, sp.Expr]]:
    """With a symbol for each entry, as SymPy would multiply them out; and the way back."""
    masks = {entry: sp.Dummy() for entry in matrix if entry != 0}
    masked = sp.Matrix(matrix.rows, matrix.cols, [masks.get(entry, entry) for entry in matrix])
    return masked, {mask: entry for entry, mask in masks.items()}


def determinant(matrix: sp.MatrixBase) -> sp.Expr:
    masked, back = _masked(matrix)
    return factor(masked.det(method="laplace").xreplace(back))


def adjugate(matrix: sp.MatrixBase) -> tuple[sp.Expr, sp.Matrix]:
    """The determinant and the adjugate."""
    masked, back = _masked(matrix)
    cofactors = masked.adjugate(method="laplace") if matrix.rows > 1 else sp.ones(1)
    return determinant(matrix), cofactors.xreplace(back)


def inverse(matrix: sp.MatrixBase) -> sp.Matrix:
    """The inverse of a matrix that is known not to be singular."""
    value, cofactors = adjugate(matrix)
    return (cofactors / value).applyfunc(factor)


def scalar_if_single(matrix: sp.MatrixBase) -> sp.Basic:
    """The one entry of a 1 by 1 matrix, and any other matrix whole."""
    return matrix[0] if matrix.shape == (1, 1) else sp.ImmutableMatrix(matrix)
