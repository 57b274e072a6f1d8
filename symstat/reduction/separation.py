"""The normal form as a textbook has it, and whether the support is fixed."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symstat.algebra.conditions import require_nonzero
from symstat.algebra.independence import span
from symstat.algebra.normal_form import NormalForm, normal_form
from symstat.algebra.powers import factors, normal
from symstat.algebra.rational import factor
from symstat.algebra.signs import assuming, decide
from symstat.algebra.special import calls
from symstat.algebra.sums import varies
from symstat.algebra.support import possible
from symstat.algebra.terms import ONE, ZERO, cached, expanded, holding, order_key, symbols, terms
from symstat.algebra.zero import branches, is_zero
from symstat.core.derivation import Work
from symstat.core.domain import Domain
from symstat.core.experiment import Experiment, Sample
from symstat.core.functions import Indicator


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


def require_independent(work: Work, form: NormalForm, statistics: bool) -> None:
    """Exclude the known constants that make the natural parameters, or the statistics, linearly dependent."""
    e = form.experiment
    constants = {r.symbol for r in e.known}
    groups = [(form.eta, e.params)]
    if statistics and len(e.samples) == 1:
        groups.append((form.parts[0].t, e.samples[0].covariates + e.samples[0].support))
    for functions, ranges in groups:
        if constants & symbols(sp.Tuple(*functions)):
            for pivot in span(functions, ranges, e.full_domain).pivots:
                if symbols(pivot) <= constants:
                    require_nonzero(work, pivot, e.domain, "otherwise the terms are linearly dependent")


@cached
def has_hidden_edge(sample: Sample, e: Experiment) -> bool:
    """Whether a sum of indicators may vanish on a set that moves, inside the declared support."""
    if not calls(sample.density, Indicator):
        return False
    moves = holding(*e.theta)
    sums = [
        b for b in factors(sample.density, e.full_domain) if b.is_Add and any(map(moves, calls(b, Indicator)))
    ]
    return any(_vanishes_somewhere(base, e.full_domain) for base in sums)


def _vanishes_somewhere(expr: sp.Expr, domain: Domain) -> bool:
    expr = normal(expr, domain)
    for switch in sorted(calls(expr, Indicator), key=order_key)[:1]:
        cases = [(case, value) for case, value in branches(switch) if decide(case, domain) is not False]
        opposite = Indicator(sp.Not(switch.condition).to_nnf())
        return any(
            _vanishes_somewhere(expr.xreplace({switch: value, opposite: ONE - value}), assuming(domain, case))
            for case, value in cases
        )
    return expr == ZERO or is_zero(expr, domain)


def has_fixed_support(e: Experiment) -> bool:
    return not possible(e) and not any(has_hidden_edge(s, e) for s in e.samples)


def as_typed(expr: sp.Basic, sample: Sample) -> sp.Basic:
    """With each sum that was multiplied out written as the density has it."""
    typed = {expanded(part): part for part in sorted(calls(sample.density, sp.Add), key=order_key)}
    return expr.xreplace({part: typed[part] for part in calls(expr, sp.Add) if part in typed})
