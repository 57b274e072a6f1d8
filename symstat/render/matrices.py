"""Vectors and matrices as a book prints them: (A'A)^-1 A'Y."""

from __future__ import annotations

from typing import Any, ClassVar

import sympy as sp

from symstat.core.domain import Range
from symstat.core.nodes import matrices as m
from symstat.render.layout import HALF, Fraction, Power
from symstat.render.names import latex_name
from symstat.render.textbook import Textbook


class _Bracketed(sp.Expr):
    is_commutative = True


def _is_unit(factor: sp.Basic) -> bool:
    return isinstance(factor.args[0] if isinstance(factor, m.Transposed) else factor, m.Unit)


def ends_in_sum(expr: sp.Basic) -> bool:
    """Whether, typeset, it would swallow a factor that follows it."""
    return isinstance(expr, (m.Summed, m.Scatter))


class _WithMatrices(Textbook):
    TIMES: ClassVar[str]
    STACKS: ClassVar[bool]  # whether a fraction and a sum over the sample are set without brackets

    def _word(self, name: str, *arguments: object) -> str:
        raise NotImplementedError

    def _entry(self, matrix: sp.Expr, places: list[sp.Expr]) -> str:
        raise NotImplementedError

    def _space(self, name: m.MatrixName) -> str:
        raise NotImplementedError

    def _before_mark(self, matrix: sp.Expr) -> str:
        """As it stands before a prime, a power or an entry."""
        tight = isinstance(matrix, (sp.Symbol, m.Averaged, m.Observed, m.SampleCovariance, m.Unit, m.Filled))
        called = isinstance(matrix, (m.Duplication, m.Vec, m.Stacked, m.Kronecker, m.Summit)) or (
            ends_in_sum(matrix) and not self.STACKS
        )
        return self._print(matrix) if tight or called else self.bracketed(self._print(matrix))

    def as_a_fraction(self, expr: sp.Expr) -> Fraction:
        def guarded(power: Power, below: bool) -> Power:
            loose = power.exponent not in (1, HALF) or (below and power.exponent == 1 and not self.STACKS)
            whole = isinstance(power.base, m.MatProduct) and not _is_unit(power.base.args[0])
            return Power(_Bracketed(power.base), power.exponent) if loose and whole else power

        negative, above, below = super().as_a_fraction(expr)
        return Fraction(negative, [guarded(p, False) for p in above], [guarded(p, True) for p in below])

    def _print__Bracketed(self, node: sp.Expr) -> str:
        return self.bracketed(self._print(node.args[0]))

    def _print_MatProduct(self, node: sp.Expr) -> str:
        ends = [f for f in (node.args[0], node.args[-1]) if _is_unit(f)]
        if node.size() == m.SCALAR and ends and (rest := [f for f in node.args if not _is_unit(f)]):
            inner = m.MatProduct(*rest) if rest[1:] else rest[0]
            places = [(f.args[0] if isinstance(f, m.Transposed) else f).args[0] for f in ends]
            if len(rest) + len(ends) == len(node.args):
                return self._entry(m.transposed(inner) if m.shape(inner)[0] == 1 else inner, places)

        def operand(part: sp.Expr) -> str:
            loose = part.is_Add or part.is_Mul or (self.STACKS and ends_in_sum(part))
            return self.bracketed(self._print(part)) if loose else self._print(part)

        return self.TIMES.join(map(operand, node.args))

    def _print_Transposed(self, node: sp.Expr) -> str:
        return self._before_mark(node.args[0]) + "'"

    def _print_Trace(self, node: sp.Expr) -> str:
        return self._word("tr", *node.args)

    def _print_Det(self, node: sp.Expr) -> str:
        return self._word("det", *node.args)

    def _print_Rank(self, node: sp.Expr) -> str:
        return self._word("rank", *node.args)

    def _print_Vec(self, node: sp.Expr) -> str:
        return self._word("vec", *node.args)

    def _print_Identity(self, node: sp.Expr) -> str:
        return "I"

    def _print_SampleCovariance(self, node: sp.Expr) -> str:
        return (
            "S"
            if "S" not in self.names
            else self.bracketed(self._print(m.Scatter(*node.args) / (node.args[1] - 1)))
        )

    def _print_Scatter(self, node: sp.Expr) -> str:
        x, n = node.args
        return self._print(m.Summed(m.outer(x - m.Averaged(x, n)), n))

    def _print_Range(self, r: Range) -> str:
        if isinstance(r, Range) and isinstance(r.symbol, m.MatrixName) and m.shape(r.symbol) != m.SCALAR:
            return f"{self._print(r.symbol)} {self.SIGNS['in']} {self._space(r.symbol)}"
        return super()._print_Range(r)

    def _constraint(self, node: m.Summit) -> list[sp.Basic]:
        if not node.args[5]:
            return []
        blocks, value = node.args[5].args
        sides = (m.product(c, u) for c, u in zip(blocks.args, node.unknowns, strict=True))
        return [sp.Eq(sp.Add(*sides), value, evaluate=False)]


class MatricesInText(_WithMatrices):
    TIMES, STACKS = "*", False

    def _word(self, name: str, *arguments: object) -> str:
        return f"{name}({self.listed(arguments)})"

    def _entry(self, matrix: sp.Expr, places: list[sp.Expr]) -> str:
        if (
            isinstance(matrix, m.MatrixName)
            and not m.varies(matrix)
            and not places[1:]
            and places[0].is_Integer
        ):
            return f"{matrix.name}_{places[0]}"
        shown = self._before_mark(matrix)
        if isinstance(matrix, m.MatrixName) and matrix.role == "variable":
            shown = self.bracketed(shown)  # X[1] is an observation
        return f"{shown}[{self.listed(places)}]"

    def _space(self, name: m.MatrixName) -> str:
        if name.kind == "definite":
            return f"PD({name.rows})"
        return f"R^{name.rows}" if name.cols == 1 else f"R^({name.rows} x {name.cols})"

    def _print_Inverse(self, node: sp.Expr) -> str:
        return self._before_mark(node.args[0]) + "^-1"

    def _print_Filled(self, node: sp.Expr) -> str:
        return "0" if node.args[0] == 0 else self._word("ones", node.args[1])

    def _print_Unit(self, node: sp.Expr) -> str:
        return self._word("unit", *node.args)

    def _print_Kronecker(self, node: sp.Expr) -> str:
        return self._word("kron", *node.args)

    def _print_Stacked(self, node: sp.Expr) -> str:
        return self._word("stack", *node.args)

    def _print_Duplication(self, node: sp.Expr) -> str:
        return self._word("dup", *node.args)

    def _print_Summed(self, node: sp.Expr) -> str:
        return self._word("sum", node.args[0])

    def _print_Averaged(self, node: sp.Expr) -> str:
        return f"{node.args[0]}bar"

    def _print_Observed(self, node: sp.Expr) -> str:
        return f"{node.args[0]}{node.args[1]}"

    def _print_Summit(self, node: m.Summit) -> str:
        unknowns = node.unknowns if node.unknowns[1:] else node.unknowns[0]
        whole = self._word("argmax", node.args[2], unknowns, *self._constraint(node))
        return f"{whole}[{node.args[0]}]" if node.unknowns[1:] else whole


class MatricesInLatex(_WithMatrices):
    TIMES, STACKS = " ", True

    def _word(self, name: str, *arguments: object) -> str:
        return rf"\operatorname{{{name}}}" + self.bracketed(self.listed(arguments))

    def _entry(self, matrix: sp.Expr, places: list[sp.Expr]) -> str:
        if isinstance(matrix, m.MatrixName) and not m.varies(matrix):
            return latex_name(matrix.name, self.listed(places))
        return f"{self.bracketed(self._print(matrix))}_{{{self.listed(places)}}}"

    def _space(self, name: m.MatrixName) -> str:
        if name.kind == "definite":
            return self._word("PD", name.rows)
        lengths = (self._print(length) for length in (name.rows, name.cols) if length != 1)
        return r"\mathbb{R}^{" + r" \times ".join(lengths) + "}"

    def _print_MatrixName(self, name: m.MatrixName) -> str:
        return latex_name(name.name, "i" if m.varies(name) and self.inside else "")

    def _print_Inverse(self, node: sp.Expr) -> str:
        return self._before_mark(node.args[0]) + "^{-1}"

    def _print_Filled(self, node: sp.Expr) -> str:
        return "0" if node.args[0] == 0 else r"\mathbf{1}"

    def _print_Unit(self, node: sp.Expr) -> str:
        return f"e_{{{self._print(node.args[0])}}}"

    def _print_Kronecker(self, node: sp.Expr) -> str:
        return self.bracketed(r" \otimes ".join(map(self.factor, node.args)))

    def _print_Stacked(self, node: sp.Expr) -> str:
        return r"\begin{pmatrix} " + r" \\ ".join(map(self._print, node.args)) + r" \end{pmatrix}"

    def _print_Duplication(self, node: sp.Expr) -> str:
        return f"D_{{{self._print(node.args[0])}}}"

    def _print_Summed(self, node: Any) -> str:
        with self.running("i"):
            return rf"\sum_{{i=1}}^{{{self._print(node.args[1])}}} {self.factor(node.args[0])}"

    def _print_Averaged(self, node: sp.Expr) -> str:
        return latex_name(f"{node.args[0]}_bar")

    def _print_Observed(self, node: sp.Expr) -> str:
        return latex_name(str(node.args[0]), str(node.args[1]))

    def _print_Summit(self, node: m.Summit) -> str:
        under = self.listed([*node.unknowns, *self._constraint(node)])
        whole = rf"\operatorname*{{arg\,max}}_{{{under}}} {self.factor(node.args[2])}"
        part = f"_{{{self._print(node.unknowns[int(node.args[0])])}}}" if node.unknowns[1:] else ""
        return self.bracketed(whole) + part
