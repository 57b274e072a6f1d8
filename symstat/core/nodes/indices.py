"""Nodes over an index of groups.

A formula about group i is one in the nodes of `samples`, for a sample of its own, and in `Member`s such as
mu_i. While its index is free it stands for a family, with one value for each group. An `Across` binds the
index. These nodes never simplify themselves, so a rule may hide and restore their parts at will.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import sympy as sp

from symstat.core.domain import Range
from symstat.core.formulas import Formula
from symstat.core.nodes.samples import SignedAsBody, Variable, nodes

_SUBSCRIPTED = re.compile(r"(.+)_([a-z]{1,2})(\^2)?")


def name_parts(name: str) -> tuple[str, str, str]:
    """The stem, the letters of the indices, and the mark of a square: sigma, i and ^2 for sigma_i^2."""
    found = _SUBSCRIPTED.fullmatch(name)
    return (found[1], found[2], found[3] or "") if found else (name, "", "")


class Member(sp.Symbol):
    """A parameter or a constant with one value for each group."""

    def name_in(self, group: object) -> str:
        stem, _, square = name_parts(self.name)
        return f"{stem}_{group}{square}"


class GroupIndex(Member):
    """The number of a group."""


class IndexedVariable(Variable):
    """The variable of a group: x_ij, or x_i where each group has one observation."""

    @property
    def letters(self) -> str:
        return name_parts(self.name)[1]


class Across(SignedAsBody):
    """`Across(body, index, size)`: a function of the values of `body` in all the groups."""

    def __new__(cls, *arguments: sp.Basic | int) -> Across:
        return sp.Expr.__new__(cls, *map(sp.S, arguments))

    @property
    def index(self) -> sp.Symbol:
        return self.args[1]

    @property
    def size(self) -> sp.Expr:
        return self.args[2]

    def of(self, body: sp.Expr) -> Across:
        return self.func(body, *self.args[1:])


class SumOver(Across):
    """The sum over the groups."""

    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr | None:
        if isinstance(symbol, Member) or self.size.has(symbol):
            return None
        return self.of(self.body.diff(symbol))


class MeanOver(Across):
    """The sum of `body` over that of a fourth argument, the count in each group: the grand mean."""

    def definition(self) -> sp.Expr:
        return SumOver(*self.args[:3]) / SumOver(self.args[3], self.index, self.size)


class ProductOver(Across):
    """The product over the groups."""


class MinOver(Across):
    """The least value among the groups."""


class MaxOver(Across):
    """The greatest value among the groups."""


class InGroup(Across):
    """`InGroup(mu_i, i, 2)` is mu_2. The body is a member or a statistic of one group."""

    @property
    def place(self) -> sp.Expr:
        return self.args[2]

    def _eval_is_integer(self) -> bool | None:
        return self.body.is_integer or None


class Each(Across):
    """The vector of the values in the first `size` groups."""


class Square(Across):
    """`Square(d, index, size, c, u)` is the matrix diag(d) + c u u'."""


class Peak(sp.Expr):
    """`Peak(objective, ranges, parameter)`: that parameter where the objective is greatest over the ranges.

    The ranges are packed. Where the parameter is a member, so is the node.
    """

    is_commutative = True
    is_real = True

    @property
    def ranges(self) -> tuple[Range, ...]:
        return tuple(map(Range.unpacked, self.args[1]))

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return self.args[0].free_symbols - {r.symbol for r in self.ranges}


@lru_cache(maxsize=65536)
def differs(expr: sp.Basic) -> bool:
    """Whether the index is free in `expr`, so that it differs from group to group."""
    if isinstance(expr, Peak):
        return differs(expr.args[2])
    if isinstance(expr, Across):
        return False
    return isinstance(expr, (Member, IndexedVariable)) or any(map(differs, expr.args))


def across(expr: sp.Basic) -> list[Across]:
    """The outermost nodes that bind the index, in order of appearance."""
    if isinstance(expr, Across):
        return [expr]
    return list(dict.fromkeys(node for arg in expr.args for node in across(arg)))


def inside_group(expr: Formula, rule: Mapping[Any, sp.Expr]) -> Formula:
    """Substitute where the index is free."""
    return expr.xreplace({**{node: node for node in across(expr)}, **rule})


def in_group(expr: Formula, index: sp.Symbol, place: sp.Expr) -> Formula:
    """`expr` in one group: g(mu_i) becomes g(mu_place)."""
    own = [*filter(differs, nodes(expr)), *expr.atoms(Member)]
    return inside_group(expr, {part: InGroup(part, index, place) for part in own} | {index: place})


def all_equal(relation: sp.Basic) -> sp.Expr | None:
    """The family of which `relation` compares the least and the greatest: mu_1 = ... = mu_k is min = max."""
    if not isinstance(relation, (sp.Eq, sp.Ne)) or {*map(type, relation.args)} != {MinOver, MaxOver}:
        return None
    return relation.lhs.args[0] if relation.lhs.args == relation.rhs.args else None
