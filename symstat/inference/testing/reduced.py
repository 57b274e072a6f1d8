"""The reduction of a likelihood ratio to a statistic whose null law is known."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import sympy as sp

from symstat.algebra.expressions.derivative import JUMPS, KINKS, derivative
from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import depends_on
from symstat.algebra.signs.conditions import under
from symstat.algebra.signs.deciding import NEGATIVE, POSITIVE, is_continuous, is_positive, signs
from symstat.algebra.signs.monotone import direction
from symstat.algebra.signs.powers import normal
from symstat.algebra.simplify.tidy import tidy
from symstat.algebra.solve.equations import solutions, the_one_inside
from symstat.algebra.statistics.support import is_inequality
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Range
from symstat.core.experiment import Experiment
from symstat.core.law import Law
from symstat.core.nodes.implicit import is_closed_form
from symstat.core.outcomes import answer_or_none
from symstat.core.steps import Chain, Named
from symstat.inference.restriction import Restriction
from symstat.inference.testing.likelihood_ratio import Reduced, gate_of
from symstat.inference.testing.nuisance import pivot_at_null
from symstat.inference.testing.plugging import plugged
from symstat.inference.testing.ratio import one_dimensional
from symstat.probability.laws.coordinates import over
from symstat.probability.laws.tails import from_cdf
from symstat.probability.sampling.cdfs import law_with_cdf
from symstat.probability.sampling.quadratic_forms import constructions
from symstat.probability.sampling.representation import represent


def as_function_of(e: Experiment, value: sp.Expr, statistic: sp.Expr, span: Range) -> sp.Expr | None:
    """One statistic as a formula in another, for which the symbol of `span` stands."""
    work = Work()
    state = represent(e, sp.Tuple(value, statistic), work)
    whole, part = state.expr
    domain = under(e.domain, work)
    here, random = over(domain, state.coordinates), depends_on(*(c.variable for c in state.coordinates))
    there, part = here.over(span), factor(normal(part, here))
    for c in state.coordinates:
        found = solutions(part - span.symbol, c.variable, there) if part.has(c.variable) else None
        if found and len(found) == 1:
            formula = normal(whole.xreplace({c.variable: found[0]}), there)
            if not random(formula := factor(formula)):
                return tidy(formula, domain.over(span))
    return None


def _candidates(
    e: Experiment, gaps: tuple[sp.Expr, ...], null: Restriction, value: sp.Expr
) -> Iterator[Derivation[Law]]:
    """A pivot at the null, the sufficient statistic, and an F statistic."""
    work, sub = Work(), null.experiment
    if len(gaps) == 1 and (found := answer_or_none(lambda: pivot_at_null(e, gaps[0], work))):
        pivot, at = found
        if pivot.law.name or len(e.theta) > 1:
            yield work.done(replace(pivot.law, statistic=tidy(pivot.at(at), under(e.full_domain, work))))
    w = one_dimensional(e) if len(e.theta) == 1 else None
    if w is not None and (law := answer_or_none(partial(law_with_cdf, sub, w))):
        yield law
    work = Work()
    state = represent(sub, value, work)
    data: dict[sp.Symbol, sp.Expr] = {}
    for c in state.coordinates:
        if c.statistic is None:
            return
        data[c.variable] = c.statistic.xreplace(data)
    domain = under(sub.domain, work)
    for built in constructions(state.expr, state.coordinates, over(domain, state.coordinates)):
        w = plugged(factor(built.standard).xreplace(data), {}, e, work)
        if not depends_on(*e.theta)(w):
            work.note("Normal theory", "Under the null,", display=Chain(w, built.name, relation="~"))
            t = built.support.symbol
            below = built.below.xreplace({t: t * factor(built.variable / built.standard)})
            yield work.done(from_cdf(built.support, below, domain, statistic=w, name=built.name))


def shape(function: sp.Expr, law: Law) -> Reduced | None:
    """If the function is monotone, or has one valley."""
    r, t = replace(law.support, integer=False, values=None), law.variable
    here = law.domain.over(r)
    if calls(function, JUMPS + KINKS):
        return None
    if way := direction(function, t, here):
        return Reduced(law, function, way)
    x = sp.Dummy(**{"positive" if r.lower.is_nonnegative else "real": True})
    curve, r = function.xreplace({t: x}), Range(x, r.lower, r.upper)
    slope = factor(derivative(curve, x))
    turn = the_one_inside(solutions(slope, x, law.domain.over(r)) or [], r, law.domain)
    if turn is None or not is_continuous(curve, x, law.domain.over(r)):
        return None
    rate = factor(normal(slope / (x - turn), law.domain.over(r)))
    sides = (replace(r, upper=turn), replace(r, lower=turn))
    if is_positive(rate, law.domain.over(r)) or [direction(curve, x, law.domain.over(s)) for s in sides] == [
        -1,
        1,
    ]:
        return Reduced(law, function, 0, turn)
    return None


def _side(e: Experiment, event: sp.Basic, found: Reduced) -> int:
    """1 or -1, if the event is that the statistic is above or below the turn."""
    if found.turn is None or not is_inequality(event):
        return 0
    work = Work()
    state = represent(e, sp.Tuple(event.gts - event.lts, found.law.statistic - found.turn), work)
    here = over(under(e.domain, work), state.coordinates)
    return {POSITIVE: 1, NEGATIVE: -1}.get(
        signs(factor(normal(state.expr[0] / state.expr[1], here)), here), 0
    )


def reduced(
    e: Experiment, gaps: tuple[sp.Expr, ...], null: Restriction, statistic: sp.Expr
) -> Derivation[Reduced]:
    """`statistic` is minus twice the log-ratio, on the data that the null allows."""
    work, (value, event) = Work(), gate_of(statistic)
    for candidate in _candidates(e, gaps, null, value) if is_closed_form(value) else ():
        law = replace(candidate.value, domain=under(null.experiment.domain, candidate))
        function = as_function_of(null.experiment, value, law.statistic, law.support)
        if function is None or depends_on(*e.theta)(function) or law.depends_on(e.theta):
            continue
        found = shape(function, law)
        if found and event is not sp.true:
            way = _side(null.experiment, event, found)
            found = replace(found, way=way) if way else None
        if found:
            work.use(candidate)
            shown = Chain(Named("Lambda"), function)
            work.note("Reduction", "In terms of {},", Chain(law.variable, law.statistic), display=shown)
            return work.done(found)
    raise work.stuck("We cannot write the likelihood ratio in one statistic whose null law is known.")
