"""Convergence in probability to a target."""

from __future__ import annotations

import sympy as sp

from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import (
    ONE,
    base_and_exponent,
    components,
    depends_on,
    substituted,
    symbols,
    terms,
)
from symstat.algebra.limits.asymptotics import limit
from symstat.algebra.signs.conditions import concluded, plainly
from symstat.algebra.signs.deciding import assuming, is_nonnegative, is_nonzero
from symstat.algebra.signs.enclosure import is_true_at, sign_at
from symstat.algebra.signs.points import on_three_observations
from symstat.algebra.signs.zero import is_zero, witness
from symstat.algebra.statistics.sums import expand_sums
from symstat.core.claims.limits import Consistency
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Domain
from symstat.core.errors import InputError
from symstat.core.experiment import Experiment
from symstat.core.nodes.growth import ConsistentRoot, SettledDesign
from symstat.core.nodes.implicit import Root
from symstat.core.nodes.samples import is_random, nodes
from symstat.core.steps import Chain, Condition
from symstat.estimation.large_samples.cases import combine_cases, expanded_cases
from symstat.estimation.large_samples.expansion import Expansion
from symstat.estimation.large_samples.means import NoMean
from symstat.estimation.large_samples.numbered import by_squared_error
from symstat.estimation.large_samples.series import CONSTANT, up_to_vanishing

Point = tuple[tuple[sp.Symbol, sp.Expr], ...]


def is_consistent(e: Experiment, w: sp.Basic, target: sp.Basic) -> Derivation[bool]:
    """Whether W tends in probability to the target at every parameter value."""
    if len(components(w)) != len(components(target)):
        raise InputError(
            f"The estimator has length {len(components(w))} and the target {len(components(target))}. "
            "Say what is estimated with target=."
        )
    if any(s.numbering is not None for s in e.samples):
        return by_squared_error(e, w, target)
    work, cases = Work(), expanded_cases(e, sp.Tuple(w, target), _failure, 0)
    needs = (c for case in cases if isinstance(case.found, Derivation) for c in case.found.conditions)
    if any(isinstance(needed.relation, ConsistentRoot) for needed in needs):
        raise work.stuck("We cannot prove that the MLE is consistent, but only that one root is.")
    for case in cases:
        if isinstance(case.found, Derivation) and case.found.value is not None:
            if len(cases) > 1:
                work.note("Cases", "Suppose that {}.", case.relation)
            work.steps += case.found.steps
            # A no needs one parameter value and one design, but the constants are not ours to choose.
            own = (Condition(part, "as in this case") for part in sp.And.make_args(case.relation))
            for needed in (*own, *case.found.conditions):
                one_design = isinstance(needed.relation, SettledDesign)
                if symbols(needed.relation) <= {r.symbol for r in e.known} and not one_design:
                    work.require(needed.relation, needed.reason)
            return concluded(work, False, e.domain, Consistency(w, target, case.found.value))
    for case in cases:
        if not isinstance(case.found, Derivation):
            raise (
                work.stuck("We cannot find the limit of {} where {}.", w, case.relation)
                if len(cases) > 1
                else case.found
            )
    combine_cases(cases, work)
    return concluded(work, True, e.domain, Consistency(w, target))


def _failure(x: Expansion, pair: sp.Basic) -> Point | None:
    """Parameter values at which the estimator misses the target; None if it tends to it at all of them."""
    for w, target in zip(*map(components, pair.args), strict=True):
        try:
            gap = x.lead(x.of(w - target), CONSTANT)
        except NoMean as error:
            return _without_a_mean(x, w, target, error)
        if x.grows(gap):
            x.work.note(
                "Divergence", "The error grows with the sample.", display=Chain(w - target, x.written(gap))
            )
            return _witness(x, x.first(gap)[1])
        error_left, _ = x.about_limit(gap)
        shown = Chain(w, up_to_vanishing(x.tidied(target + error_left)))
        if error_left == 0:
            x.work.note(
                "Continuous mapping theorem", "So {} tends in probability to the target.", w, display=shown
            )
            continue
        text = (
            "The limit of {} is random." if x.is_random(error_left) else "The limit of {} is not the target."
        )
        x.work.note("Continuous mapping theorem", text, w, display=shown)
        return _witness(x, error_left)
    return None


def _witness(x: Expansion, miss: sp.Expr) -> Point:
    """A point at which the limit of the error is not 0 with probability 1."""
    whole = [root for root in calls(miss, Root) if root.ranges[0].integer]
    if whole and not calls(miss - whole[0], Root):  # however ties fall, the quantile is a multiple of 1/2
        x.domain, miss = x.submodel.domain, sp.sin(2 * sp.pi * (miss - whole[0]))
    if not x.is_atomless(miss) and len(x.normals(miss)) > 1:
        raise x.work.stuck("We cannot tell whether the limit of the error, {}, is 0.", miss)
    gap, domain = (x.independent(miss)[0] if x.tails else miss), x.here
    gap *= x.degeneracy(miss) if x.is_random(miss) else ONE
    if nodes(gap):  # a design that repeats three rows is as good a witness as any
        both = expand_sums(sp.Tuple(gap, *domain.facts), x.e.full_domain)
        (gap, *facts), domain = on_three_observations(both, Domain(domain.ranges))
        domain = assuming(domain, *facts)
    if (point := witness(gap, domain)) is None:
        raise x.work.stuck("We cannot tell whether the limit of the error, {}, is 0.", miss)

    def allowed(q: dict[sp.Symbol, sp.Expr]) -> bool:
        # The ends are put to the values, since a symbol's own assumptions settle p > 0 before it has one.
        inside = (r.relation(q[r.symbol]) for r in domain.ranges if r.symbol in q)
        return bool(is_true_at(sp.And(*inside, *domain.facts), q) and sign_at(gap, q))

    for r in (r for r in x.e.known + x.e.params if r.symbol in point):  # round numbers read better
        values = (1, 2, 3, -1) if r.integer else (1, 2, 3, -1, sp.S.Half)
        rounder = [point | {r.symbol: sp.S(v)} for v in values]
        point = next(filter(allowed, rounder), point)
    _exclude_curing_constants(x, gap, point)
    own = {r.symbol: point[r.symbol] for r in x.e.known + x.e.params if r.symbol in point}
    found = tuple(({p: v.xreplace(own) for p, v in x.submodel.fixed.items()} | own).items())
    if found:
        x.work.note(
            "Counterexample",
            "So it is not consistent: it fails at {}.",
            tuple(Chain(*pair) for pair in found),
        )
    return found


def _exclude_curing_constants(x: Expansion, gap: sp.Expr, point: dict[sp.Symbol, sp.Expr]) -> None:
    """Leave out the values of the known constants at which the error may vanish for every parameter value."""
    known, reason = {r.symbol for r in x.e.known}, "otherwise it may be consistent"
    for part, k in map(base_and_exponent, sp.Mul.make_args(factor(gap))):
        free = symbols(part) - known
        if free == symbols(part) or is_nonzero(part, x.here) or k.is_negative:
            continue
        weights = terms(part, depends_on(*free))
        if any(map(depends_on(*known), weights)):
            weights = {ONE: substituted(part, {s: point[s] for s in free})}
        if any(is_nonzero(c, x.domain) for c in weights.values()):
            continue
        x.work.require(sp.Or(*(plainly(sp.Ne(c, 0), x.domain) for c in weights.values())), reason)


def _without_a_mean(x: Expansion, w: sp.Expr, target: sp.Expr, error: NoMean) -> Point:
    """Non-negative terms with no mean have an average that tends to infinity."""
    g, u = error.node.body, sp.Dummy("u", positive=True)
    plain = sp.factor_terms(error.masked(w, u, x.e.full_domain))
    if not is_nonnegative(g, x.e.full_domain) or is_random(plain) or depends_on(*x.e.sizes)(plain):
        raise error
    end = limit(plain, u, sp.oo, -1, x.domain)
    if end is None or (end.is_finite and is_zero(end - target, x.domain)):
        raise error
    text = "The terms of {} are non-negative with no finite mean, so it tends to infinity, and {} to {}."
    x.work.note("Law of large numbers", text, error.node, w, end)
    return _witness(x, sp.S.One if end.is_infinite else end - target)
