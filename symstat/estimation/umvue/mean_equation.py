"""One step of solving E g(T) = target: one coordinate of T, and the parameter that only it carries."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import sympy as sp

from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import depends_on, split
from symstat.algebra.signs.conditions import require_nonzero
from symstat.algebra.signs.deciding import is_continuous
from symstat.algebra.signs.powers import normal
from symstat.algebra.solve.equations import solutions
from symstat.calculus.pieces import SWITCHES
from symstat.core.claims.estimation import NoUnbiased
from symstat.core.derivation import Work
from symstat.core.domain import Domain, Range
from symstat.core.errors import NotApplicable
from symstat.core.law import Law

FINITE_MEAN = "so that the estimator exists and has a mean"


@dataclass(frozen=True)
class MeanEquation:
    """Find a function of `coordinate` whose mean is `target` for every value of `parameter`.

    The other parameters and coordinates are constants. `alone` says that there are none and that the
    parameter ranges over an interval, so that a failure here can prove that no unbiased estimator exists.
    """

    target: sp.Expr
    coordinate: Law
    parameter: Range
    domain: Domain
    alone: bool
    work: Work

    def in_terms_of(self, natural: sp.Expr, new: Range) -> Callable[[sp.Expr], sp.Expr] | None:
        """The rewriting of functions of the parameter in `new.symbol = natural`, if that can be undone."""
        theta, domain = self.parameter.symbol, self.domain.over(new)
        found = solutions(natural - new.symbol, theta, domain) or []
        found = [root for root in found if len(found) == 1 or self.parameter.relation(root) is sp.true]
        if len(found) != 1:
            return None
        return lambda expr: normal(expr.xreplace({theta: found[0]}), domain)

    def no_solution(self) -> NotApplicable:
        constant = split(factor(self.target), depends_on(self.parameter.symbol))[0]
        require_nonzero(self.work, sp.numer(constant), self.domain, "otherwise the target is 0")
        return self.work.refuse(NoUnbiased(self.target), "No unbiased estimator of {} exists.", self.target)

    def is_analytic(self, expr: sp.Expr, r: Range) -> bool:
        """Whether an identity on part of the range must hold on all of it."""
        return not any(map(depends_on(r.symbol), calls(expr, SWITCHES))) and is_continuous(
            expr, r.symbol, self.domain.over(r)
        )
