"""Consistency where the law or the estimator uses the observation's number, so that no average settles."""

from __future__ import annotations

from functools import partial

import sympy as sp

from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.terms import components
from symstat.algebra.limits.asymptotics import limit
from symstat.algebra.signs.conditions import concluded
from symstat.algebra.signs.deciding import decide, is_positive
from symstat.algebra.signs.points import draw
from symstat.core.claims.limits import Consistency
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Domain
from symstat.core.experiment import Experiment
from symstat.core.nodes.samples import nodes
from symstat.core.outcomes import answer_or_none
from symstat.probability.moments.means import mse
from symstat.probability.sampling.distribution import distribution


def by_squared_error(e: Experiment, w: sp.Basic, target: sp.Basic) -> Derivation[bool]:
    """It is enough that the mean squared error tends to 0, and for a normal estimator that is needed too."""
    work = Work()
    if len(e.sizes) != 1:
        raise work.stuck("With the index i, consistency is decided for one sample of symbolic size.")
    for part, aim in zip(components(w), components(target), strict=True):
        error = answer_or_none(partial(mse, e, part, aim))
        end = None if error is None else _limit(error.value, e.sizes[0], e.domain)
        if error is None or end is None:
            raise work.stuck("The limit of the mean squared error of {} was not found.", part)
        large = {e.sizes[0]: sp.Integer(10**6)}
        if not all(decide(c.relation.xreplace(large), e.domain) for c in error.conditions):
            raise work.stuck("The mean squared error of {} was not found for every parameter value.", part)
        work.steps += error.steps
        if end == 0:
            work.note(
                "Chebyshev's inequality", "This tends to 0, so {} tends in probability to {}.", part, aim
            )
            continue
        law = answer_or_none(partial(distribution, e, part))
        if not (law and law.value.name and law.value.name.name == "Normal" and is_positive(end, e.domain)):
            raise work.stuck("The mean squared error of {} tends to {}, which decides nothing.", part, end)
        text = "{} is normal, and its mean squared error tends to {} and not to 0. So it is not consistent."
        work.note("Normal law", text, part, end)
        (point,) = draw(e.domain, 1)
        failure = tuple((r.symbol, point[r.symbol]) for r in e.known + e.params)
        return concluded(work, False, e.domain, Consistency(w, target, failure))
    return concluded(work, True, e.domain, Consistency(w, target))


def _limit(value: sp.Expr, n: sp.Symbol, domain: Domain) -> sp.Expr | None:
    """Term by term, with each harmonic number that is a factor replaced by its leading term."""
    ends = []
    for term in sp.Add.make_args(sp.expand_mul(value) if value.has(sp.harmonic) else value):
        bases = (part.as_base_exp() for part in sp.Mul.make_args(factor(term)))
        leading = sp.Mul(*(_leading(base, n) ** k for base, k in bases))
        end = None if leading.has(sp.harmonic) or nodes(leading) else limit(leading, n, sp.oo, -1, domain)
        if end is None:
            return None
        ends.append(end)
    return None if (whole := sp.Add(*ends)).has(sp.nan) else whole


def _leading(base: sp.Expr, n: sp.Symbol) -> sp.Expr:
    if not isinstance(base, sp.harmonic) or base.args[0] != n:
        return base
    order = base.args[1] if base.args[1:] else sp.S.One
    return sp.log(n) if order == 1 else sp.zeta(order) if order.is_Integer and order > 1 else base
