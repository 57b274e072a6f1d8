"""Proofs that log-densities have unbounded rank, so that they form no exponential family."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symstat.algebra.expressions.derivative import SWITCHES, derivative
from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import depends_on, from_terms, order_key, symbols, terms
from symstat.algebra.signs.deciding import assuming, decide, is_nonzero, range_of
from symstat.algebra.signs.enclosure import is_true_at
from symstat.algebra.signs.monotone import direction
from symstat.algebra.signs.points import draw
from symstat.algebra.signs.zero import witness
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Domain, Range
from symstat.core.experiment import Experiment, Sample
from symstat.core.steps import Named
from symstat.reduction.singularities import (
    features,
    outermost_feature,
    profile,
    two_terms,
)
from symstat.reduction.unseparated import FIRST, feature_stays, log_term


def unbounded_rank(sample: Sample, e: Experiment) -> Derivation[bool] | None:
    """A proof that no finite set of functions of the parameters spans the log f(x, .)."""
    for theta in (r.symbol for r in e.params if not r.discrete):
        for r in sample.support:
            x = r.symbol
            if r.discrete and not (r.lower.is_infinite or r.upper.is_infinite):
                continue
            work = Work()
            if _has_moving_feature(work, sample, r, theta, e):
                text = (
                    "That changes with {}. The combinations of finitely many functions of {} show only a "
                    "fixed"
                    " discrete set of such features, so no finite set spans the logarithms of {}."
                )
                work.note("Unbounded rank", text, x, theta, Named("f", x, theta))
                return work.done(True)
    return None


def _has_moving_feature(work: Work, sample: Sample, r: Range, theta: sp.Symbol, e: Experiment) -> bool:
    x, term, density, domain = r.symbol, log_term(sample, e), sample.density, e.full_domain

    def moves(place: sp.Expr) -> bool:
        return bool(
            any(direction(p, x, _tail(r, domain)) for p in (place, factor(1 / place)))
            if r.discrete
            else witness(derivative(place, x), domain)
        )

    # Distinct irreducible bases vanish at distinct places, so any one logarithm will do.
    mixed = {k: c for k, c in terms(term, depends_on(x)).items() if {x, theta} <= symbols(k)}
    logs = [c for c in sorted(calls(sp.Tuple(*mixed), sp.log), key=order_key) if {x, theta} <= symbols(c)]
    plain = not calls(sp.Tuple(*logs), sp.gamma) and not any(
        theta in symbols(s) for s in calls(term, SWITCHES)
    )
    options = [from_terms({k: c for k, c in mixed.items() if k.has(call)}) for call in logs if plain]
    for source in (*options, term, None):
        found = (
            features(source, x, theta, domain) if source is not None else profile(density, x, theta, domain)
        )
        if found and len(found) > 1:
            found = list(filter(None, [outermost_feature(found, x, domain)]))
        for f in found or ():
            nonzero = is_nonzero(f.weight, _tail(r, domain)) if r.discrete else witness(f.weight, domain)
            if nonzero and moves(f.place) and (not f.real or _is_reached(f.place, r, theta, domain)):
                work.note(f.step.rule, f.step.text, *f.step.parts)
                return feature_stays(work, (f.weight, derivative(f.place, x), *f.needs), e)
    for call, source in zip(logs, options, strict=False):
        z = two_terms(call.args[0], x, theta, domain)
        if z is None or not z.is_rational_function(theta) or r.discrete:
            continue
        needed = (source, derivative(z, x), derivative(z, theta))
        if all(witness(f, domain) for f in needed):
            text = (
                "As a function of {}, the factor {} vanishes at complex points, where {} is a multiple of {}."
            )
            work.note("Zeros", text, theta, call.args[0], z, sp.I * sp.pi)
            return feature_stays(work, needed, e)
    return False


def _tail(r: Range, domain: Domain) -> Domain:
    start = r.lower if r.lower.is_finite else 0
    return assuming(domain, r.symbol >= start + FIRST) if r.upper == sp.oo else domain


def _is_reached(place: sp.Expr, r: Range, theta: sp.Symbol, domain: Domain) -> bool:
    """Whether the kink is inside the parameter's range for infinitely many x."""
    inside = replace(range_of(theta, domain), lower_closed=False, upper_closed=False).relation(place)
    if r.discrete:
        return bool(decide(inside, _tail(r, domain)))
    return any(is_true_at(inside, point) for point in draw(domain, 24))
