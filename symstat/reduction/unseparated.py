"""Densities that do not separate: which order statistic they reduce to, and why they have no finite rank."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import sympy as sp

from symstat.algebra.conditions import require_nonzero
from symstat.algebra.derivative import JUMPS, KINKS, derivative
from symstat.algebra.elimination import express, labelled
from symstat.algebra.enclosure import holds
from symstat.algebra.independence import are_independent
from symstat.algebra.monotone import beyond, direction, folds
from symstat.algebra.normal_form import log_density, normal_form
from symstat.algebra.points import draw
from symstat.algebra.powers import factors, normal
from symstat.algebra.rational import factor
from symstat.algebra.signs import assuming, decide, is_nonzero, range_of
from symstat.algebra.size import size
from symstat.algebra.special import as_gamma, calls
from symstat.algebra.support import data_domain, possible
from symstat.algebra.terms import ONE, cached, from_terms, holding, order_key, split, symbols, terms
from symstat.algebra.trials import whole
from symstat.algebra.zero import is_zero, witness
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Domain, Range
from symstat.core.experiment import Experiment, Sample
from symstat.core.steps import Named
from symstat.reduction.separation import as_typed
from symstat.reduction.singularities import (
    Feature,
    features,
    is_irreducible,
    polynomial_in,
    profile,
    telling,
    two_terms,
)

_FIRST = 8  # values of a discrete variable whose terms may be special, and are checked by a minor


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
    return log_density(replace(sample, density=as_gamma(sample.density)), e.full_domain)


def _mixed(term: sp.Expr, sample: Sample, e: Experiment) -> dict[sp.Expr, sp.Expr]:
    unknown, random = holding(*e.theta), holding(*sample.variables)
    return {k: c for k, c in terms(term, holding(*sample.columns)).items() if unknown(k) and random(k)}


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
    if len(sample.columns) == 1:
        found = _of_one_column(sample, e)
    else:
        found = _by_covariate(sample, e)
    return found or _by_unique_factors(sample, e)


def _of_one_column(sample: Sample, e: Experiment) -> Derivation[Kept] | None:
    (x,), term, domain = sample.variables, log_term(sample, e), data_domain(e)
    if found := _shown(term, sample.density, x, sample, e, domain):
        return found
    r = range_of(x, domain)
    for fold in folds(sample.density, r, domain, e.theta):
        sums = _odd_terms(term - term.xreplace({x: fold.image}), sample, e)
        half = beyond(fold, r, domain)
        if sums is None or not (found := _shown(normal(term, half), sample.density, x, sample, e, half)):
            continue
        if found.value.body != x:
            continue
        work = Work()
        text = (
            "Replacing {} by {} leaves the part that does not separate as it is, so it may be taken with {}."
        )
        work.note("Symmetry", text, x, fold.image, x >= fold.centre)
        work.use(found)
        return work.done(Kept(fold.distance, found.value.theta, sums))
    return None


def _odd_terms(change: sp.Expr, sample: Sample, e: Experiment) -> tuple[sp.Expr, ...] | None:
    """The statistics of the change in log f under a reflection, if it separates."""
    domain, unknown = e.full_domain, holding(*e.theta)
    change = normal(change, domain)
    if change.has(sp.nan, sp.zoo, sp.I):
        return None
    mixed = _mixed(change, sample, e)
    if not is_zero(from_terms(mixed), domain):
        return None
    rest = {k: c for k, c in terms(change, holding(*sample.columns)).items() if k not in mixed}
    parts = terms(from_terms(rest), unknown)
    parts.pop(ONE, None)
    if is_zero(from_terms(parts), domain):
        return ()
    t, eta = split(factor(from_terms(parts)), unknown)
    if len(e.samples) > 1 or holding(*sample.columns)(eta) or not are_independent([eta], e.params, e.domain):
        return None
    return (split(t, holding(*sample.columns))[1],)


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
                feature = telling(list(moved), x, domain)
                body = feature and _visible(feature, term, x, theta, sample, e, domain)
                if feature is None or body is None:
                    continue
                work = Work()
                _require_general(work, feature.weight, e)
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
    feature: Feature,
    term: sp.Expr,
    x: sp.Symbol,
    theta: sp.Symbol,
    sample: Sample,
    e: Experiment,
    domain: Domain,
) -> sp.Expr | None:
    """The function of x that a feature shows on the parameter's actual range."""
    r, eta = range_of(theta, e.domain), sp.Tuple(*normal_form(e).eta)
    if any(theta in symbols(s) for s in calls(eta, (*KINKS, *JUMPS))):
        return None
    endless = r.lower.is_infinite or r.upper.is_infinite
    if r.discrete and not (feature.rational and endless and not feature.real and theta not in symbols(eta)):
        return None
    if range_of(x, domain).discrete and not _has_no_exceptions(feature, term, x, theta, e, domain):
        return None
    if not feature.real:
        return x
    if possible(e) or holding(*e.theta)(feature.place) or not r.bound_symbols.isdisjoint(e.theta):
        return None
    body = x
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
    first = [term.xreplace({x: r.lower + k}) for k in range(_FIRST)]
    later = assuming(domain, x >= r.lower + _FIRST)
    return all(is_nonzero(risk, later) for risk in risks) and are_independent(
        [value - first[0] for value in first[1:]], e.params, e.domain
    )


def _by_covariate(sample: Sample, e: Experiment) -> Derivation[Kept] | None:
    """A term s(y) K(t, theta), where the K of covariates in general position are independent."""
    term, random = unseparated(sample, e), holding(*sample.variables)
    parts = terms(term, random)
    parts.pop(ONE, None)
    if (
        len(parts) != 1
        or holding(*e.theta)(s := next(iter(parts)))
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
            text = "For covariates in general position these functions are independent, so each value of {} shows."
            work.note("Linear independence", text, s)
            return work.done(Kept(_columns(sample), found.value.theta))
    return None


def _columns(sample: Sample) -> sp.Basic:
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
    parts = terms(base, holding(*e.theta))
    if calls(base, JUMPS) or any(map(holding(*sample.columns), parts)):
        return None
    first = min(
        parts, key=lambda key: (holding(*sample.columns)(parts[key]), size(parts[key]), order_key(key))
    )
    if not are_independent([key / first for key in parts if key != first], e.params, e.domain):
        return None
    for theta in _parameters(sample, e):
        polynomial = polynomial_in(base, theta, sample.columns)
        if not polynomial or not is_irreducible(polynomial[1], domain):
            continue
        ratios = [split(factor(c / parts[first]), holding(*sample.columns))[1] for c in parts.values()]
        ratios = sorted(dict.fromkeys(c for c in ratios if c != 1), key=size)
        work = Work()
        text = (
            "The factor {} is an irreducible polynomial in the parameters. By unique factorisation, the product over"
            " the sample determines each such factor up to a constant, and with it {}."
        )
        work.note("Zeros", text, base, whole(ratios))
        if express(sample.columns, labelled(ratios, domain), sample.columns, domain, lambda divisor: True):
            return work.done(Kept(_columns(sample), theta))
        for c in reversed(list(ratios)):
            others = [o for o in ratios if o != c]
            if express([c], labelled(others, domain), sample.columns, domain):
                ratios = others
        return work.done(Kept(whole(ratios), theta, None))
    return None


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
                    "That changes with {}. The combinations of finitely many functions of {} show only a fixed"
                    " discrete set of such features, so no finite set spans the logarithms of {}."
                )
                work.note("Unbounded rank", text, x, theta, Named("f", x, theta))
                return work.done(True)
    return None


def _has_moving_feature(work: Work, sample: Sample, r: Range, theta: sp.Symbol, e: Experiment) -> bool:
    x, term, density, domain = r.symbol, log_term(sample, e), sample.density, e.full_domain

    def moves(place: sp.Expr) -> bool:
        return bool(
            direction(place, x, _tail(r, domain)) if r.discrete else witness(derivative(place, x), domain)
        )

    # Distinct irreducible bases vanish at distinct places, so any one logarithm will do.
    mixed = {k: c for k, c in terms(term, holding(x)).items() if {x, theta} <= symbols(k)}
    logs = [c for c in sorted(calls(sp.Tuple(*mixed), sp.log), key=order_key) if {x, theta} <= symbols(c)]
    plain = not calls(sp.Tuple(*logs), sp.gamma) and not any(
        theta in symbols(s) for s in calls(term, (*KINKS, *JUMPS))
    )
    options = [from_terms({k: c for k, c in mixed.items() if k.has(call)}) for call in logs if plain]
    for source in (*options, term, None):
        found = (
            features(source, x, theta, domain) if source is not None else profile(density, x, theta, domain)
        )
        if found and len(found) > 1:
            found = list(filter(None, [telling(found, x, domain)]))
        for f in found or ():
            nonzero = is_nonzero(f.weight, _tail(r, domain)) if r.discrete else witness(f.weight, domain)
            if nonzero and moves(f.place) and (not f.real or _is_reached(f.place, r, theta, domain)):
                work.note(f.step.rule, f.step.text, *f.step.parts)
                _require_general(work, f.weight * derivative(f.place, x), e)
                return True
    for call, source in zip(logs, options, strict=False):
        z = two_terms(call.args[0], x, theta, domain)
        if z is not None and z.is_rational_function(theta) and not r.discrete and witness(source, domain):
            if witness(derivative(z, x), domain) and witness(derivative(z, theta), domain):
                text = "As a function of {}, the factor {} vanishes at complex points, where {} is a multiple of {}."
                work.note("Zeros", text, theta, call.args[0], z, sp.I * sp.pi)
                return True
    return False


def _require_general(work: Work, needed: sp.Expr, e: Experiment) -> None:
    """Exclude the known constants that would take a feature away."""
    for base, k in factors(needed, e.full_domain).items():
        if symbols(base) <= {r.symbol for r in e.known} and k.is_positive:
            require_nonzero(work, base, e.domain, "otherwise the density separates")


def _tail(r: Range, domain: Domain) -> Domain:
    start = r.lower if r.lower.is_finite else 0
    return assuming(domain, r.symbol >= start + _FIRST) if r.upper == sp.oo else domain


def _is_reached(place: sp.Expr, r: Range, theta: sp.Symbol, domain: Domain) -> bool:
    """Whether the kink is inside the parameter's range for infinitely many x."""
    inside = replace(range_of(theta, domain), lower_closed=False, upper_closed=False).relation(place)
    if r.discrete:
        return bool(decide(inside, _tail(r, domain)))
    return any(holds(inside, point) for point in draw(domain, 24))
