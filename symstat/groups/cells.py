"""Moments of multinomial counts and of Dirichlet shares, from those of independent cells."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import sympy as sp

from symstat.algebra.expressions.terms import ONE, ZERO, coefficients, terms
from symstat.algebra.statistics.layout import Layout
from symstat.core.derivation import Work
from symstat.core.groups import Cells
from symstat.core.nodes.functions import Expected
from symstat.core.nodes.indices import (
    InGroup,
    Member,
    SumOver,
    across,
)
from symstat.core.nodes.samples import Observation, is_random
from symstat.core.outcomes import answer_or_none
from symstat.core.steps import Chain
from symstat.groups.asking import of_named_groups
from symstat.groups.cumulants import of_independent
from symstat.probability.moments import means

_SCALE = sp.Dummy("s", positive=True)


def by_degree(layout: Layout, expr: sp.Expr, scaled: sp.Expr) -> list[sp.Expr] | None:
    """The parts of a polynomial that are of degree 0, 1, ... in a member, or in the observation of a cell."""
    return coefficients(layout.expanded(expr.xreplace({scaled: _SCALE * scaled})), _SCALE)


def falling(top: sp.Expr, order: int) -> sp.Expr:
    return sp.Mul(*(top - r for r in range(order)))


def mean(layout: Layout, groups: Cells, w: sp.Expr, work: Work) -> sp.Expr | None:
    rule = _of_counts if groups.probabilities else _of_shares
    found = answer_or_none(lambda: rule(layout, groups, w, work)) if layout.size == 1 else None
    return _cell_by_cell(layout, w, work) if found is None else found


def _of_counts(layout: Layout, groups: Cells, w: sp.Expr, work: Work) -> sp.Expr | None:
    """A Poisson mean that is a polynomial in the scale s has the term s^r where the multinomial has N^(r)."""
    (r,), free = layout.e.params, layout.unconstrained
    held = Member(
        f"held_{layout.index.name}", positive=True
    )  # the probabilities that W itself holds do not scale
    free, trial = Layout(replace(free.e, known=(*free.e.known, replace(r, symbol=held)))), Work()
    poisson = of_independent(free, w.xreplace({r.symbol: held}), trial)
    parts = None if poisson is None or trial.conditions else by_degree(free, poisson, r.symbol)
    if parts is None:
        return None
    text = (
        "Write it in falling factorials of the counts. A product of total order r has as its mean the "
        "same product of powers of the probabilities, times the falling factorial of order r of {}."
    )
    work.note("Factorial moments", text, groups.total)
    return sp.Add(*(falling(groups.total, k) * part for k, part in enumerate(parts))).xreplace(
        {held: r.symbol}
    )


def _of_shares(layout: Layout, groups: Cells, w: sp.Expr, work: Work) -> sp.Expr | None:
    free, trial = layout.unconstrained, Work()
    parts = by_degree(free, layout.expanded(w), Observation(groups.variables[0], 1))
    found = [of_independent(free, part, trial) for part in parts or ()]
    if not found or None in found or trial.conditions:
        return None
    whole = layout.sum(layout.own[0])
    text = (
        "The shares are independent gamma variables over their sum, and are independent of that sum. So a"
        " moment of order r is the gamma one over the r-th moment of the sum, whose shape is {}."
    )
    work.note("Gamma variables", text, whole)
    return sp.Add(*(part / falling(whole + r - 1, r) for r, part in enumerate(found) if part is not None))


def _cell_by_cell(layout: Layout, w: sp.Expr, work: Work) -> sp.Expr | None:
    """Where each term keeps to one cell, whose law is binomial or beta."""
    parts = terms(layout.expanded(w), is_random)
    value = parts.pop(ONE, ZERO)
    bodies = {key: key.body if isinstance(key, SumOver) else key for key in parts}
    if any(across(body) or body.has(layout.index) for body in bodies.values()):
        return None
    for key, body in bodies.items():
        first = of_named_groups(means.expectation, layout, layout.at(body, ONE))

        def general(formula: Any) -> Any:
            return formula.xreplace({node: node.body for node in formula.atoms(InGroup)})

        for condition in first.conditions:
            work.require(general(condition.relation), condition.reason)
        one = general(first.value)
        work.note("Marginal law", "Taking the other cells together,", display=Chain(Expected(body), one))
        value += parts[key] * (one if key == body else layout.sum(one))
    return value
