"""Densities that do not separate: which order statistic they reduce to."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import sympy as sp

from symstat.algebra.expressions.derivative import JUMPS, KINKS, SWITCHES, derivative
from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.size import size
from symstat.algebra.expressions.special import as_gamma, calls
from symstat.algebra.expressions.terms import ONE, depends_on, from_terms, order_key, split, symbols, terms
from symstat.algebra.signs.deciding import NEGATIVE, POSITIVE, assuming, decide, is_nonzero, range_of, signs
from symstat.algebra.signs.monotone import beyond, direction, folds
from symstat.algebra.signs.points import draw
from symstat.algebra.signs.powers import normal
from symstat.algebra.signs.zero import branches, is_zero
from symstat.algebra.solve.elimination import express, labelled
from symstat.algebra.solve.independence import are_independent
from symstat.algebra.statistics.constants import known_constants, stay_independent, stay_nonzero
from symstat.algebra.statistics.normal_form import log_density, normal_form
from symstat.algebra.statistics.support import data_domain, possible
from symstat.algebra.statistics.trials import whole
from symstat.core.budget import cached
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Domain, Range
from symstat.core.experiment import Experiment, Sample
from symstat.reduction.edges import edges
from symstat.reduction.separation import as_typed
from symstat.reduction.singularities import (
    Feature,
    features,
    is_irreducible,
    outermost_feature,
    polynomial_in,
    profile,
)

FIRST = 8  # values of a discrete variable whose terms may be special, and are checked by a minor
_DEPENDENT = "otherwise the terms may be linearly dependent"


@dataclass(frozen=True)
class Kept:
    """The likelihood determines the sorted values of `body`, through the parameter `theta`.

    `sums` are the terms whose sums are needed besides; None stands for all those of the normal form.
    """

    body: sp.Basic
    theta: sp.Symbol
    sums: tuple[sp.Expr, ...] | None = ()


@cached
def log_term(sample: Sample, e: Experiment) -> sp.Expr:
    """log f, with Gamma for factorials, since its poles may move."""
    return log_density(sample.with_density(as_gamma(sample.density)), e.full_domain)


def _mixed(term: sp.Expr, sample: Sample, e: Experiment) -> dict[sp.Expr, sp.Expr]:
    unknown, random = depends_on(*e.theta), depends_on(*sample.variables)
    return {k: c for k, c in terms(term, depends_on(*sample.columns)).items() if unknown(k) and random(k)}


def unseparated(sample: Sample, e: Experiment) -> sp.Expr:
    """The part of log f that is no sum of products."""
    return from_terms(_mixed(log_term(sample, e), sample, e))


def _parameters(sample: Sample, e: Experiment) -> list[sp.Symbol]:
    """Those that move this sample's unseparated term and no other's."""
    form = normal_form(e)
    others = [p.remainder for p, s in zip(form.parts, e.samples, strict=True) if s != sample]
    mine = symbols(unseparated(sample, e))
    return [theta for theta in e.theta if theta in mine and not any(theta in symbols(r) for r in others)]


def kept(sample: Sample, e: Experiment) -> Derivation[Kept] | None:
    """What the likelihood ratio keeps of a sample whose density does not separate."""
    found = _of_one_column(sample, e) if len(sample.columns) == 1 else _by_covariate(sample, e)
    return found or _by_unique_factors(sample, e) or _by_pieces(sample, e)


def _of_one_column(sample: Sample, e: Experiment) -> Derivation[Kept] | None:
    (x,), term, domain = sample.variables, log_term(sample, e), data_domain(e)
    if found := _shown(term, sample.density, x, sample, e, domain):
        return found
    r = range_of(x, domain)
    for fold in folds(sample.density, r, domain, e.theta):
        work = Work()
        sums = _odd_terms(work, term - term.xreplace({x: fold.image}), sample, e)
        half = beyond(fold, r, domain)
        if sums is None or not (found := _shown(normal(term, half), sample.density, x, sample, e, half)):
            continue
        if found.value.body != x:
            continue
        text = (
            "Replacing {} by {} leaves the part that does not separate as it is, so it may be taken with {}."
        )
        work.note("Symmetry", text, x, fold.image, x >= fold.centre)
        work.use(found)
        return work.done(Kept(fold.distance, found.value.theta, sums))
    return None


def _odd_terms(work: Work, change: sp.Expr, sample: Sample, e: Experiment) -> tuple[sp.Expr, ...] | None:
    """The statistics of the change in log f under a reflection, if it separates."""
    domain, unknown = e.full_domain, depends_on(*e.theta)
    change = normal(change, domain)
    if change.has(sp.nan, sp.zoo, sp.I):
        return None
    mixed = _mixed(change, sample, e)
    if not is_zero(from_terms(mixed), domain):
        return None
    rest = {k: c for k, c in terms(change, depends_on(*sample.columns)).items() if k not in mixed}
    parts = terms(from_terms(rest), unknown)
    parts.pop(ONE, None)
    if is_zero(from_terms(parts), domain):
        return ()
    t, eta = split(factor(from_terms(parts)), unknown)
    if (
        len(e.samples) > 1
        or depends_on(*sample.columns)(eta)
        or not are_independent([eta], e.params, e.domain)
    ):
        return None
    if not (feature_stays(work, [t], e) and stay_independent(work, [ONE, eta], e, e.domain, _DEPENDENT)):
        return None
    return (split(t, depends_on(*sample.columns))[1],)


def _settings(theta: sp.Symbol, e: Experiment) -> Iterator[dict[sp.Symbol, sp.Expr]]:
    """The other parameters as they are, and then at one value, which is enough if the support is fixed."""
    yield {}
    others = [s for s in e.theta if s != theta]
    if others and not possible(e) and not any(r.bound_symbols for r in e.params):
        yield from ({s: point[s] for s in others} for point in draw(e.domain, 1))


def _shown(
    term: sp.Expr, density: sp.Expr, x: sp.Symbol, sample: Sample, e: Experiment, domain: Domain
) -> Derivation[Kept] | None:
    """Find a parameter in which the sum of the terms shows every value of x."""
    for method, source in ((features, term), (profile, density)):
        for theta in _parameters(sample, e):
            found = method(source, x, theta, domain)
            for at in _settings(theta, e) if found else ():
                moved = {
                    replace(f, place=f.place.xreplace(at), weight=f.weight.xreplace(at)): f
                    for f in found or ()
                }
                feature = outermost_feature(list(moved), x, domain)
                body = _visible(feature, term, x, theta, e, domain) if feature else None
                if feature is None or body is None:
                    continue
                work = Work()
                if not feature_stays(work, (feature.weight, *feature.needs), e):
                    continue
                step = feature.step
                work.note(
                    step.rule,
                    step.text,
                    *(as_typed(p, sample) if isinstance(p, sp.Basic) else p for p in step.parts),
                )
                text = "That determines {}. So the likelihood, up to a constant factor, shows each such value"
                work.note("Linear independence", text + " and how often it occurs.", body)
                return work.done(Kept(body, theta))
    return None


def _visible(
    feature: Feature, term: sp.Expr, x: sp.Symbol, theta: sp.Symbol, e: Experiment, domain: Domain
) -> sp.Expr | None:
    """The function of x that a feature shows on the parameter's actual range."""
    r, eta = range_of(theta, e.domain), sp.Tuple(*normal_form(e).eta)
    if any(theta in symbols(s) for s in calls(eta, SWITCHES)):
        return None
    if r.discrete and (
        not feature.rational or feature.real or theta in symbols(eta) or not _is_endless(r, e)
    ):
        return None
    if range_of(x, domain).discrete and not _has_no_exceptions(feature, term, x, theta, e, domain):
        return None
    if not feature.real:
        return x
    if possible(e) or depends_on(*e.theta)(feature.place) or not r.bound_symbols.isdisjoint(e.theta):
        return None
    body: sp.Expr = x
    for end, inside, clip in ((r.lower, sp.Ge, sp.Max), (r.upper, sp.Le, sp.Min)):
        if end.is_infinite or decide(inside(feature.place, end), domain):
            continue
        # Kinks outside the range do not show. Those observations are alike if their terms are.
        outside = assuming(domain, inside(end, feature.place))
        slope = derivative(normal(term, outside), x)
        if feature.place != x or not all(is_zero(derivative(slope, s), outside) for s in e.theta):
            return None
        if calls(term, JUMPS):
            return None
        body = clip(body, end)
    return body


def _is_endless(r: Range, e: Experiment) -> bool:
    """Whether every sample is possible under infinitely many values of a whole parameter."""
    ends = edges(e)
    if ends is None:
        return False
    ways = {
        direction(edge.bound, r.symbol, e.domain) for edge in ends.edges if r.symbol in symbols(edge.bound)
    }
    return (r.upper == sp.oo and ways <= {1}) or (r.lower == -sp.oo and ways <= {-1})


def _has_no_exceptions(
    feature: Feature, term: sp.Expr, x: sp.Symbol, theta: sp.Symbol, e: Experiment, domain: Domain
) -> bool:
    """Single values of a discrete x have probability: none may lose its feature or share it with an eta."""
    if not feature.rational:
        return False
    eta = sp.Tuple(*normal_form(e).eta)
    bases = [call.args[0] for call in calls(eta, sp.log) if theta in symbols(call) and not feature.real]
    if any(theta in symbols(call) for call in calls(eta, sp.gamma)):
        return False
    others = {s: v for point in draw(e.domain, 1) for s, v in point.items() if s in e.theta and s != theta}
    risks = [feature.weight, *(base.xreplace({theta: feature.place}) for base in bases)]
    risks = [risk.xreplace(others) for risk in risks]
    if not bases and is_nonzero(risks[0], domain):
        return True
    r = range_of(x, domain)
    if not r.lower.is_Integer or r.upper != sp.oo or possible(e):
        return False
    if depends_on(*known_constants(e))(term):  # the minor below would hold only for general ones
        return False
    first = [term.xreplace({x: r.lower + k}) for k in range(FIRST)]
    later = assuming(domain, x >= r.lower + FIRST)
    return all(is_nonzero(risk, later) for risk in risks) and are_independent(
        [value - first[0] for value in first[1:]], e.params, e.domain
    )


def _by_covariate(sample: Sample, e: Experiment) -> Derivation[Kept] | None:
    """A term s(y) K(t, theta), where the K of covariates in general position are independent."""
    term, random = unseparated(sample, e), depends_on(*sample.variables)
    parts = terms(term, random)
    parts.pop(ONE, None)
    if (
        len(parts) != 1
        or depends_on(*e.theta)(s := next(iter(parts)))
        or not symbols(s) <= set(sample.variables)
    ):
        return None
    kernel, domain = parts[s], data_domain(e)
    if not express(sample.variables, labelled([s], domain), sample.variables, domain):
        return None
    for r in sample.covariates:
        found = (
            None
            if r.discrete
            else _shown(kernel, sp.exp(kernel, evaluate=False), r.symbol, sample, e, domain)
        )
        if found and found.value.body == r.symbol:
            work = Work()
            work.note(
                "Covariates",
                "Each observation adds {} times a function of its own covariates, {}.",
                s,
                kernel,
            )
            work.use(replace(found, steps=found.steps[:1]))
            text = (
                "For covariates in general position these functions are independent, so each value of {} "
                "shows."
            )
            work.note("Linear independence", text, s)
            return work.done(Kept(columns_of(sample), found.value.theta))
    return None


def columns_of(sample: Sample) -> sp.Basic:
    """What an order statistic must keep of each observation, to lose nothing."""
    return whole([r.symbol for r in sample.covariates + sample.support])


def _by_unique_factors(sample: Sample, e: Experiment) -> Derivation[Kept] | None:
    """A power of one irreducible polynomial in the parameters: the product shows each one's coefficients."""
    mixed, domain = _mixed(log_term(sample, e), sample, e), data_domain(e)
    if (
        len(mixed) != 1
        or not isinstance(call := next(iter(mixed)), sp.log)
        or any(r.discrete for r in sample.support + e.params)
    ):
        return None
    base = call.args[0]
    parts = terms(base, depends_on(*e.theta))
    if calls(base, JUMPS) or any(map(depends_on(*sample.columns), parts)):
        return None
    first = min(
        parts, key=lambda key: (depends_on(*sample.columns)(parts[key]), size(parts[key]), order_key(key))
    )
    if not are_independent([key / first for key in parts if key != first], e.params, e.domain):
        return None
    for theta in _parameters(sample, e):
        polynomial = polynomial_in(base, theta, sample.columns)
        if not polynomial or not is_irreducible(polynomial[1], domain):
            continue
        pairs = [split(factor(c / parts[first]), depends_on(*sample.columns)) for c in parts.values()]
        ratios = sorted(dict.fromkeys(c for _, c in pairs if c != 1), key=size)
        work = Work()
        if not feature_stays(work, (mixed[call], *(weight for weight, _ in pairs)), e):
            return None
        if not stay_independent(work, [key / first for key in parts], e, e.domain, _DEPENDENT):
            return None
        text = (
            "The factor {} is an irreducible polynomial in the parameters. By unique factorisation, the "
            "product over"
            " the sample determines each such factor up to a constant, and with it {}."
        )
        work.note("Zeros", text, as_typed(base, sample), whole(ratios))
        labels = labelled(ratios, domain)
        if solved := express(sample.columns, labels, sample.columns, domain, lambda divisor: True):
            stays = feature_stays(work, solved.divisors, e)
            return work.done(Kept(columns_of(sample), theta)) if stays else None
        for c in reversed(list(ratios)):
            others = [o for o in ratios if o != c]
            if express([c], labelled(others, domain), sample.columns, domain):
                ratios = others
        return work.done(Kept(whole(ratios), theta, None))
    return None


def feature_stays(work: Work, needed: Iterable[sp.Expr], e: Experiment) -> bool:
    """Exclude the known constants at which one of these is 0 throughout; False if we cannot list them."""
    known, reason = depends_on(*known_constants(e)), "otherwise the density may separate"
    return all(stay_nonzero(work, f, e, e.full_domain, reason) for f in needed if known(f))


def _by_pieces(sample: Sample, e: Experiment) -> Derivation[Kept] | None:
    """Two pieces with one real zero each, always above the parameter for one and below for the other."""
    term, domain = log_term(sample, e), e.full_domain
    switches = [s for s in calls(term, SWITCHES) if depends_on(*e.theta)(s)]
    if len(switches) != 1 or len(sample.columns) > 1 or sample.discrete or not isinstance(switches[0], KINKS):
        return None
    (x,) = sample.variables
    for theta in _parameters(sample, e):
        work, sides = Work(), set()
        for case, value in branches(switches[0]):
            here = assuming(domain, case)
            found = features(normal(term.xreplace({switches[0]: value}), here), x, theta, here)
            feature = found and len(found) == 1 and outermost_feature(found, x, data_domain(e))
            if feature and feature.rational and not range_of(theta, domain).discrete:
                if not feature_stays(work, [feature.weight], e):
                    return None
                sides.add(signs(feature.place - theta, here) - {0})
                work.note(feature.step.rule, "Take {}. " + feature.step.text, case, *feature.step.parts)
        if sides == {POSITIVE, NEGATIVE}:
            text = (
                "Near any value of {}, the zeros of one piece lie above it and those of the other below. "
                "So the"
                " likelihood, up to a constant factor, shows each {} and how often it occurs."
            )
            work.note("Linear independence", text, theta, x)
            return work.done(Kept(x, theta))
    return None
