"""Whether different parameter values give different laws."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import combinations, product

import sympy as sp

from symstat.algebra.asymptotics import limit
from symstat.algebra.conditions import require, require_nonzero
from symstat.algebra.derivative import JUMPS, KINKS, derivative
from symstat.algebra.elimination import express, labelled
from symstat.algebra.enclosure import enclose
from symstat.algebra.independence import are_independent, finite_points
from symstat.algebra.normal_form import log_density, normal_form
from symstat.algebra.points import draw
from symstat.algebra.powers import normal
from symstat.algebra.rational import factor
from symstat.algebra.signs import decide, is_continuous, is_positive
from symstat.algebra.special import aligned, as_gamma, calls
from symstat.algebra.statistic import whole
from symstat.algebra.terms import ONE, ZERO, holding, symbols, terms
from symstat.algebra.tidy import tidy
from symstat.algebra.trials import Point, plain_values
from symstat.algebra.zero import is_zero
from symstat.core.claims import Decision
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Range, in_dependency_order
from symstat.core.experiment import Experiment
from symstat.core.functions import Expected
from symstat.core.samples import Observation, columns
from symstat.core.steps import Chain, Step
from symstat.estimation.support import interior, possible
from symstat.reduction.exponential import require_enough
from symstat.reduction.invariance import invariance
from symstat.reduction.sufficiency import decided
from symstat.reduction.variation import closed_mean

Facts = tuple[list[sp.Expr], Step]  # functions of the parameters that the law determines, and why

_MOST_POINTS = 700


def is_identifiable(e: Experiment) -> Derivation[bool]:
    """Yes by solving for the parameters from things that the law determines; no by two values with one law."""
    work, known = Work(), []
    sources = (_ends, _natural_parameters, _cells, _location_and_scale, None, _local_values, _moments)
    for source in sources:
        if source is None:  # the search is quicker than what follows
            if pair := _twins(e):
                work = Work()
                text = "The parameter values {} and {} give the same support and the same density, {}."
                values = [whole([point[theta] for theta in e.theta]) for point in pair]
                density = whole([tidy(s.density.xreplace(pair[0]), e.full_domain) for s in e.samples])
                work.note("Witness", text, Chain(whole(e.theta), values[0]), values[1], density)
                witness = sp.Tuple(*(sp.Tuple(*(point[theta] for theta in e.theta)) for point in pair))
                return decided(work, e, False, Decision("is_identifiable", (), witness))
            continue
        for found, step in source(work, e):
            fresh = [f for f in found if holding(*e.theta)(f) and not columns(f) and f not in known]
            if fresh:
                known += fresh
                work.note(step.rule, step.text, *step.parts)
                if _solved(work, known, e):
                    return decided(work, e, True, Decision("is_identifiable"))
    raise work.stuck(
        "We can neither solve for the parameters from the law, nor find two values with one law."
    )


def _solved(work: Work, known: list[sp.Expr], e: Experiment) -> bool:
    constants = {*e.sizes, *(r.symbol for r in e.known)}
    angles = [f for f in known if calls(f, (sp.sin, sp.cos))]
    radii = [factor(a**2 + b**2) for a, b in combinations(angles, 2)]
    labels = labelled(known + radii, e.domain)
    found = express(e.theta, labels, e.theta, e.domain, lambda divisor: symbols(divisor) <= constants)
    if found is None:
        return False
    for divisor in found.divisors:
        require_nonzero(work, divisor, e.domain, "we divide by it")
    work.note(
        "Identifiability",
        "These can be solved for {}, with just one solution. So the law determines the parameters.",
        whole(e.theta),
    )
    return True


def _ends(work: Work, e: Experiment) -> Iterator[Facts]:
    for s in e.samples:
        if is_positive(s.density, e.domain.with_ranges(*map(interior, s.support))):
            ends = [end for end in (s.support[0].lower, s.support[0].upper) if holding(*e.theta)(end)]
            yield ends, Step("Support", "The law determines its support, and so {}.", (whole(ends),))


def _natural_parameters(work: Work, e: Experiment) -> Iterator[Facts]:
    form = normal_form(e)
    if (
        form.separates
        and form.eta
        and form.t_independent()
        and not (possible(e) and calls(sp.Tuple(*form.statistic), (*KINKS, *JUMPS)))
    ):
        require_enough(work, form)
        text = "The terms of {} and 1 are linearly independent, so the density determines their coefficients, {}."
        yield list(form.eta), Step("Natural parameters", text, (whole(form.statistic), whole(form.eta)))


def _cells(work: Work, e: Experiment) -> Iterator[Facts]:
    for s in e.samples:
        points = None if possible(e) else finite_points(s.support)
        found = [factor(normal(s.density.xreplace(point), e.domain)) for point in points or ()]
        yield (
            found,
            Step("Probabilities", "The law determines the probability of each point: {}.", (whole(found),)),
        )


def _location_and_scale(work: Work, e: Experiment) -> Iterator[Facts]:
    """No law that is not degenerate is a shift or a stretch of itself."""
    group = invariance(e)
    if group is None or any(len(s.support) > 1 for s in e.samples):
        return
    group.note(work)
    for action, s in zip(group.actions, e.samples, strict=True):
        found = [action.location, action.scale]
        if s.covariates:  # values in general position give the coefficients of independent functions
            parts = terms(action.location, holding(*s.columns))
            keys = [key for key in parts if key != 1]
            if (
                not holding(*e.theta)(sp.Tuple(*keys))
                and are_independent(keys, s.covariates, e.domain)
                and decide(s.size >= len(parts), e.domain) is not False
            ):
                require(work, s.size >= len(parts), e.domain, "there are enough observations")
                found = [*parts.values(), action.scale]
        text = "No law is a shift or a stretch of itself, so the law determines {}."
        yield found, Step("Invariance", text, (whole([f for f in found if holding(*e.theta)(f)]),))


def _local_values(work: Work, e: Experiment) -> Iterator[Facts]:
    """The density and the slope of its logarithm, at plain points that every support holds."""
    for s in (s for s in e.samples if len(s.columns) == 1):
        (r,), log = s.support, log_density(s, e.full_domain)
        x, inside = r.symbol, e.domain.over(interior(s.support[0]))
        if not r.discrete and (calls(log, (*KINKS, *JUMPS)) or not is_continuous(log, x, inside)):
            continue
        if r.discrete:
            places = [r.lower + k for k in range(4)] if r.lower.is_Integer and r.values is None else []
            places = [v for v in places if decide(v <= r.upper, e.domain)]
            found = [factor(normal(s.density.xreplace({x: v}), e.domain)) for v in places]
            found += [
                factor(aligned(as_gamma(b / a)))
                for a, b in zip(found, found[1:], strict=False)
                if is_positive(a, e.domain)
            ]
            yield (
                found,
                Step(
                    "Probabilities",
                    "The law determines the first probabilities and their ratios: {}.",
                    (whole(found),),
                ),
            )
            continue
        slope = derivative(log, x)
        functions = {
            "the density": s.density,
            "the slope of its logarithm": slope,
            "the second derivative of its logarithm": derivative(slope, x),
        }
        places = [(v, 1) for v in (ZERO, ONE, sp.S.Half) if decide(interior(r).relation(v), e.domain)]
        for v, side in (
            *((end, side) for end, side in ((r.lower, 1), (r.upper, -1)) if not holding(*e.theta)(end)),
            *places,
        ):
            if v in (r.lower, r.upper):  # the power with which the density vanishes or grows there
                functions["the order of the density"] = slope * (x if v.is_infinite else x - v)
            for name, f in functions.items():
                value = limit(f, x, v, side, e.domain)
                if value is not None and not value.has(sp.oo, -sp.oo):
                    yield (
                        [value],
                        Step(
                            "Density",
                            "The law determines the limit of {} at {}, which is {}.",
                            (name, v, value),
                        ),
                    )
            functions.pop("the order of the density", None)


def _moments(work: Work, e: Experiment) -> Iterator[Facts]:
    for k, s in product(range(1, len(e.theta) + 2), e.samples):
        for x in s.variables:
            found = closed_mean(e, w := Observation(x, 1) ** k)
            if found and not found.conditions and not found.value.has(Observation):
                value = tidy(found.value, e.domain)
                yield [value], Step("Moments", "The law determines {}.", (Chain(Expected(w), value),))


def _twins(e: Experiment) -> tuple[Point, Point] | None:
    """Two plain parameter values with one law, for all values of the constants."""
    places = draw(e.full_domain, 5)
    if not places:
        return None
    constants = {
        r.symbol: places[0][r.symbol]
        for r in e.domain.ranges
        if r.symbol not in e.theta and not columns(r.symbol)
    }
    ends = [end for s in e.samples for r in s.support for end in (r.lower, r.upper) if holding(*e.theta)(end)]
    turns = (
        [2 * sp.pi, sp.pi, -sp.pi]
        if any(calls(s.density, (sp.sin, sp.cos, sp.tan)) for s in e.samples)
        else []
    )
    seen: dict[tuple[float, ...], Point] = {}
    for point in _grid(e.params, constants, turns):
        probes = [(s.density, {**place, **point}) for s in e.samples for place in places[:3]] + [
            (end, {**places[0], **point}) for end in ends
        ]
        key = tuple(float(f"{float(enclose(f, at)):.10g}") for f, at in probes)
        mine = {theta: point[theta] for theta in e.theta}
        other = seen.setdefault(tuple(0.0 if math.isnan(v) else v for v in key), mine)
        if other != mine and _same_law(other, mine, e):
            return other, mine
    return None


def _grid(ranges: tuple[Range, ...], constants: Point, turns: list[sp.Expr]) -> list[Point]:
    most = max(2, int(_MOST_POINTS ** (1 / len(ranges))))
    points = [constants]
    for r in in_dependency_order(ranges):
        closed = [
            end
            for end, shut in ((r.lower, r.lower_closed), (r.upper, r.upper_closed))
            if shut and end.is_number
        ]
        points = [
            {**point, r.symbol: v}
            for point in points
            for values in [plain_values(r, point)]
            for v in dict.fromkeys((*values[:3], *plain_values(r, point, [*closed, *turns]))[: most + 3])
        ][: 4 * _MOST_POINTS]
    return points


def _same_law(one: Point, other: Point, e: Experiment) -> bool:
    if not all(decide(r.relation().xreplace(point), e.domain) for r in e.params for point in (one, other)):
        return False
    for s in e.samples:
        ends = [
            end for r in s.support for end in (r.lower, r.upper, *(r.values or ())) if not end.is_infinite
        ]
        domain = e.domain.with_ranges(*(r.xreplace(one) for r in s.support))
        if not all(is_zero(f.xreplace(one) - f.xreplace(other), domain) for f in (*ends, s.density)):
            return False
    return True
