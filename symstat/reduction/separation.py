"""The normal form as a textbook has it, and whether the support is fixed."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symstat.algebra.expressions.derivative import KINKS, derivative
from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.special import calls, outer_calls
from symstat.algebra.expressions.terms import ONE, ZERO, depends_on, expanded, order_key, symbols, terms
from symstat.algebra.signs.conditions import require_nonzero
from symstat.algebra.signs.deciding import assuming, decide, is_positive
from symstat.algebra.signs.powers import factors, normal
from symstat.algebra.signs.zero import branches, is_zero
from symstat.algebra.statistics.constants import stay_independent
from symstat.algebra.statistics.normal_form import NormalForm, normal_form
from symstat.algebra.statistics.sums import varies
from symstat.algebra.statistics.support import inside_supports, possible
from symstat.core.budget import cached
from symstat.core.derivation import Work
from symstat.core.domain import Domain, Range
from symstat.core.experiment import Experiment, Sample
from symstat.core.nodes.functions import Indicator

_SWITCHES = (Indicator, *KINKS)


@cached
def separated(e: Experiment) -> NormalForm:
    """The normal form, with each square about a known constant completed: (x - c)^2, not 2 c x - x^2."""
    form = normal_form(e)
    if len(form.parts) > 1:
        return form
    eta, (part,) = list(form.eta), form.parts
    t, constant = list(part.t), part.constant
    for j, term in enumerate(t):
        found = terms(term, varies)
        for g, b in found.items() if len(found) == 2 else ():
            if g**2 != g and (a := found.get(g**2)):  # an indicator is its own square
                centre = factor(-b / (2 * a))
                t[j], constant = (g - centre) ** 2, constant - eta[j] * a * centre**2
                eta[j] = factor(eta[j] * a)
    return replace(form, eta=tuple(eta), parts=(replace(part, t=tuple(t), constant=constant),))


def require_independent(work: Work, form: NormalForm, statistics: bool) -> bool:
    """Exclude the known constants that make eta, or also T, linearly dependent; False if we cannot."""
    e, reason = form.experiment, "otherwise the terms are linearly dependent"
    for pivot in form.pivots:
        if symbols(pivot) <= {r.symbol for r in e.known}:
            require_nonzero(work, pivot, e.domain, reason)
    if not stay_independent(work, [ONE, *form.eta], e, e.domain, reason):
        return False
    joined = [sp.Add(*(part.t[j] for part in form.parts)) for j in range(len(form.eta))]
    return not statistics or stay_independent(work, [ONE, *joined], e, e.full_domain, reason)


@cached
def has_hidden_edge(sample: Sample, e: Experiment) -> bool:
    """Whether a factor with cases may vanish on a set that moves, inside the declared support."""
    if not calls(sample.height, (*_SWITCHES, sp.sign)):
        return False
    moves = depends_on(*e.theta)
    density = sample.height.replace(sp.sign, lambda arg: 2 * Indicator(arg > 0) - 1)
    bases = (b for b in factors(density, e.full_domain) if not isinstance(b, Indicator))
    return any(
        _vanishes_somewhere(base, e.full_domain) for base in bases if any(map(moves, calls(base, _SWITCHES)))
    )


def _vanishes_somewhere(expr: sp.Expr, domain: Domain) -> bool:
    expr = normal(expr, domain)
    for switch in sorted(outer_calls(expr, _SWITCHES), key=order_key)[:1]:
        for case, value in branches(switch):
            rule = {switch: value}
            if isinstance(switch, Indicator):
                rule[Indicator(sp.Not(switch.condition).to_nnf())] = ONE - value
            if decide(case, domain) is not False and _vanishes_somewhere(
                expr.xreplace(rule), assuming(domain, case)
            ):
                return True
        return False
    return expr == ZERO or is_zero(expr, domain)


def has_fixed_support(e: Experiment) -> bool:
    return not possible(e) and not any(has_hidden_edge(s, e) for s in e.samples)


def is_always_positive(e: Experiment) -> bool:
    """Whether each density is proved positive on one fixed support."""
    domain = inside_supports(e)
    return has_fixed_support(e) and all(is_positive(s.height, domain) for s in e.samples)


def is_free(expr: sp.Expr, e: Experiment, domain: Domain) -> bool:
    """Whether an expression without jumps is proved the same for all parameters."""

    def change(r: Range) -> sp.Expr:
        if not r.discrete:
            return derivative(expr, r.symbol)
        start = next((end for end in (r.lower, r.upper) if end.is_finite), ZERO)
        return expr - expr.xreplace({r.symbol: start})  # a slope of 0 at separate points proves nothing

    return all(is_zero(change(r), domain) for r in e.params)


def as_typed(expr: sp.Basic, sample: Sample) -> sp.Basic:
    """With each sum that was multiplied out written as the density has it."""
    typed = {expanded(part): part for part in sorted(calls(sample.height, sp.Add), key=order_key)}
    return expr.xreplace({part: typed[part] for part in calls(expr, sp.Add) if part in typed})
