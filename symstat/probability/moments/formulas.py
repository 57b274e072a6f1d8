"""Formulas in E, Var, Cov and P."""

from __future__ import annotations

from collections.abc import Callable

import sympy as sp

from symstat.algebra.expressions.special import calls
from symstat.algebra.signs.conditions import concluded, under
from symstat.algebra.simplify.tidy import tidy
from symstat.core.claims.formulas import Computed, Parts
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Domain
from symstat.core.experiment import Experiment
from symstat.core.formulas import Formula
from symstat.core.nodes.functions import Inert
from symstat.core.nodes.samples import is_random
from symstat.core.steps import Chain
from symstat.probability.laws.finishing import simplified

Resolve = Callable[[sp.Expr], Derivation[sp.Basic]]  # works out one mean, by the rules of the kind of sample


def worked_out(formula: Formula, resolve: Resolve, work: Work) -> tuple[Formula, Parts]:
    """The formula without E, Var, Cov and P, and the value of each of them."""
    values: dict[sp.Expr, sp.Expr] = {}

    def value_of(node: sp.Expr) -> sp.Expr:
        if node not in values:
            values[node] = sp.S(work.use(resolve(node)))
        return values[node]

    found = (
        formula.replace(lambda node: isinstance(node, Inert), value_of) if calls(formula, Inert) else formula
    )
    return found, tuple(values.items())


def in_lowest_terms(value: sp.Expr, domain: Domain) -> sp.Expr:
    return tidy(value, domain) if is_random(value) else simplified(value, domain)


def compute(e: Experiment, formula: sp.Basic, resolve: Resolve) -> Derivation[sp.Basic]:
    """A formula in statistics, parameters and means, worked out."""
    work = Work()
    value, parts = worked_out(formula, resolve, work)
    domain = under(e.full_domain, work)
    if value.has(sp.zoo, sp.nan):
        raise work.stuck("{} has no value: it divides by 0.", formula)
    if not parts:
        work.note(
            "Definition", "The formula contains no mean, so there is nothing to work out.", display=value
        )
    elif not isinstance(formula, Inert):
        if isinstance(value, sp.Expr):
            value = in_lowest_terms(value, domain)
        else:
            value = sp.Tuple(*(in_lowest_terms(part, domain) for part in value.args))
        work.note("Substitution", "Put these in, and simplify.", display=Chain(formula, value))
    return concluded(work, value, e.full_domain, Computed(formula, parts))
