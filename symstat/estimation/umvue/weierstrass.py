"""A normal variable with known variance v: averaging with variance -v undoes averaging with v."""

from __future__ import annotations

import sympy as sp

from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import ZERO, depends_on
from symstat.algebra.signs.conditions import require, under
from symstat.algebra.signs.deciding import decide
from symstat.algebra.signs.powers import normal
from symstat.algebra.signs.zero import is_zero
from symstat.algebra.simplify.tidy import tidy
from symstat.calculus.integration import total
from symstat.core.domain import Range
from symstat.core.nodes.functions import Expected, NormalPDF
from symstat.core.nodes.implicit import is_closed_form
from symstat.core.outcomes import answer_or_none
from symstat.core.steps import Chain
from symstat.estimation.umvue.mean_equation import FINITE_MEAN, MeanEquation
from symstat.probability.families.additive import Normal

MEAN = Range(sp.Dummy("m", real=True))
_Z, _SPREAD = Range(sp.Dummy("z", real=True)), Range(sp.Dummy("w", positive=True), ZERO)


def invert_weierstrass(p: MeanEquation) -> sp.Expr | None:
    law, t, m = p.coordinate.family, p.coordinate.variable, MEAN.symbol
    if not isinstance(law, Normal) or depends_on(p.parameter.symbol)(law.variance):
        return None
    rewrite = p.in_terms_of(law.mean, MEAN)
    if rewrite is None:
        return None
    target = rewrite(p.target)
    if not p.is_analytic(target, MEAN):
        return None
    w, z, domain = _SPREAD.symbol, _Z.symbol, p.domain.over(_SPREAD)
    shifted = target.xreplace({m: t + sp.sqrt(w) * z})
    smoothed = answer_or_none(lambda: total(shifted, [_Z], domain, [NormalPDF(z).definition()]))
    if smoothed is None:
        return None
    guess = normal(factor(normal(smoothed.value, under(domain, smoothed))), domain)
    if not is_closed_form(guess):
        return None
    for power in calls(guess, sp.Pow):
        if depends_on(w)(power.base) and not power.exp.is_Integer:
            needed = factor(power.base.xreplace({w: -law.variance})) > 0
            if decide(needed, p.domain) is False:
                return None
            require(p.work, needed, p.domain, FINITE_MEAN)
    domain = under(p.domain, p.work)
    guess = tidy(guess.xreplace({w: -law.variance}), domain)
    back = answer_or_none(
        lambda: total(guess, [p.coordinate.support], domain, [Normal(m, law.variance).density(t)])
    )
    if back is None or not is_zero(back.value - target, under(domain, back)):
        return None
    p.work.use(back, steps=False)
    text = (
        "With {}, the target is {}. Averaging it about {} with variance {} gives a candidate, and "
        "integration confirms it."
    )
    p.work.note(
        "Normal means",
        text,
        Chain(m, law.mean),
        target,
        t,
        -law.variance,
        display=Chain(Expected(guess), target),
    )
    return guess
