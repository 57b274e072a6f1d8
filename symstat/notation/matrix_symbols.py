"""SymPy's `MatrixSymbol` and its expressions, in our own nodes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from symstat.algebra.matrices.calculus import marker, smoothed
from symstat.algebra.matrices.words import normal
from symstat.core.errors import InputError
from symstat.core.nodes import matrices as m
from symstat.core.nodes.matrices import SCALAR, product, shape, transposed
from symstat.notation.matrices import MatrixScope, determinant, raised
from symstat.notation.scope import Scope


def from_sympy(source: Any, scope: Scope) -> Any:
    """SymPy's matrix expressions in ours, by the names of their symbols."""
    if not isinstance(source, sp.Basic) or not source.has(sp.MatrixSymbol):
        return source

    def size(length: sp.Expr) -> sp.Expr:
        return length.xreplace({s: scope.declared(s.name) or s for s in length.free_symbols})

    indices: dict[sp.Basic, sp.Expr] = {}  # a marker for the unit vector at each index of a sum

    def added(total: Any) -> sp.Expr:
        """SymPy writes an entry of a product as a sum. One over a pair of equal indices is a trace."""
        for j, first, last in total.limits:
            if first != 0:
                raise InputError("A sum over the entries of a matrix must run over all of them.")
            indices[j] = marker(f"index{len(indices)}", size(last + 1))
        found = ours(total.function)
        for u in (indices[j] for j in total.variables):
            if normal(found.xreplace({u: 2 * u}) - 4 * found) != 0:
                raise InputError("Write this sum of entries as a product of matrices, or a trace.")
            found = smoothed(found, u, m.identity(shape(u)[0])).xreplace({u: sp.S.Zero})
        return found

    def side(j: Any, length: sp.Expr) -> sp.Expr:
        if length == 1 or j in indices:
            return sp.S.One if length == 1 else indices[j]
        if not isinstance(j, sp.Integer) or j < 0:
            raise InputError(f"An entry is named by its number, and not by {j}.")
        return m.Unit(j + 1, length)

    def ours(part: Any) -> Any:
        if isinstance(part, sp.Sum) and part.has(MatrixElement):
            return added(part)
        if isinstance(part, sp.KroneckerDelta) and all(j in indices for j in part.args[:2]):
            return product(transposed(indices[part.args[0]]), indices[part.args[1]])
        if isinstance(part, sp.MatrixSymbol):
            found = scope.declared(part.name) if isinstance(scope, MatrixScope) else None
            if found is None or shape(found) != tuple(map(size, part.shape)):
                rows, cols = part.shape
                space = f"R^{rows}" if cols == 1 else f"R^({rows} x {cols})"
                raise InputError(f"Declare the matrix symbol {part.name}, as in '{part.name} in {space}'.")
            return found
        if isinstance(part, (sp.Identity, sp.ZeroMatrix)):
            return m.identity(size(part.rows)) if isinstance(part, sp.Identity) else sp.S.Zero
        parts = [ours(argument) for argument in part.args]
        if isinstance(part, MatrixElement):
            row, column = (side(j, length) for j, length in zip(part.args[1:], shape(parts[0]), strict=True))
            return product(transposed(row), parts[0], column)
        if isinstance(part, sp.MatPow):
            return parts[0] ** parts[1] if shape(parts[0]) == SCALAR else raised(*parts)
        for kind, function in _SYMPY.items():
            if isinstance(part, kind):
                return function(*parts)
        if isinstance(part, sp.MatrixExpr):
            raise InputError(f"{type(part).__name__} is not among the matrix operations that are read.")
        return part.func(*parts) if parts else part

    return ours(source)


_SYMPY: dict[type, Callable[..., sp.Expr]] = {
    sp.MatMul: product,
    sp.MatAdd: sp.Add,
    sp.Transpose: transposed,
    sp.Trace: m.trace,
    sp.Determinant: determinant,
}
