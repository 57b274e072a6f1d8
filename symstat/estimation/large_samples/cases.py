"""Expanding a statistic as far as a question needs, apart at the parameter values where that changes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Generic, TypeVar

import sympy as sp

from symstat.algebra.expressions.terms import depends_on, substituted, symbols
from symstat.algebra.signs.conditions import plainly
from symstat.algebra.signs.deciding import assuming, decide, latest_first
from symstat.algebra.signs.zero import is_zero
from symstat.algebra.simplify.tidy import tidy
from symstat.algebra.solve.equations import solutions
from symstat.algebra.statistics.sums import expand_sums
from symstat.algebra.statistics.trials import specialised
from symstat.core.claims.limits import (
    EventuallyConstant,
    NoRootNLimit,
    UnboundedInProbability,
)
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Domain, Range
from symstat.core.errors import InputError, NotApplicable, Undecided
from symstat.core.experiment import Experiment, Sample
from symstat.core.law import Law
from symstat.core.nodes.functions import Indicator
from symstat.core.nodes.growth import growth_conditions
from symstat.core.nodes.implicit import Implicit
from symstat.core.nodes.samples import (
    Maximum,
    Mean,
    Median,
    Minimum,
    Observation,
    OrderStatistic,
    Product,
    SampleVariance,
    Total,
    is_random,
    nodes,
    written_out,
)
from symstat.core.outcomes import answer_or_refusal
from symstat.core.steps import Condition
from symstat.estimation.large_samples.expansion import Expansion
from symstat.estimation.large_samples.means import of_mean
from symstat.estimation.large_samples.pieces import Submodel, Terms
from symstat.estimation.large_samples.ranks import of_ranked
from symstat.estimation.large_samples.roots import of_implicit
from symstat.estimation.large_samples.series import CaseSplit, NeedsMoreTerms, Series
from symstat.probability.laws.coordinates import one_observation

T = TypeVar("T")
Goal = Callable[[Expansion, sp.Basic], T]
REFUSALS = (UnboundedInProbability, EventuallyConstant, NoRootNLimit)
_DEEPEST, _MOST_SPLITS = 4, 4  # Taylor terms, and splits of the parameter set one within another


@dataclass(frozen=True)
class Case(Generic[T]):
    """What was found where `relation` holds, or why nothing was."""

    relation: sp.Basic
    found: Derivation[T] | NotApplicable | Undecided


def expanded_cases(e: Experiment, w: sp.Basic, goal: Goal[T], depth: int) -> list[Case[T]]:
    """Cases that cover the parameter values, with `goal` of the expansion of w in each."""
    if not e.sizes:
        raise InputError("A limit needs a sample size that can grow. Ask it of the model with iid('n').")
    if any(
        depends_on(*e.sizes)(sp.Tuple(s.law.density, *(r.packed() for r in s.support))) for s in e.samples
    ):
        raise Undecided("The density changes with the sample size, so the usual limit theorems do not apply.")
    return list(_cases(Submodel(e, e, e.domain), w, goal, depth, sp.true, _MOST_SPLITS))


def combine_cases(cases: Sequence[Case[T]], work: Work) -> list[tuple[sp.Basic, T]]:
    """Each case that has an answer, with it. The other cases are excluded by a condition."""
    good = [(c.relation, c.found) for c in cases if isinstance(c.found, Derivation)]
    if not good:
        raise _in_every_case(cases)
    shared = set.intersection(*(set(found.steps) for _, found in good)) if len(good) > 1 else set()
    work.steps += takewhile(shared.__contains__, good[0][1].steps)
    before = list(work.steps)
    for relation, found in good:
        if len(cases) > 1:
            work.note("Cases", "Suppose that {}.", relation)
        work.steps += [step for step in found.steps if step not in before]
        for needed in found.conditions:
            always = all(needed in other.conditions for _, other in good)
            work.require(needed.relation if always else sp.Or(~relation, needed.relation), needed.reason)
    for case in cases:
        if not isinstance(case.found, Derivation):
            proved = isinstance(case.found, NotApplicable) and set(case.found.provisos) <= set(
                work.conditions
            )
            reason = "otherwise there is no such limit" if proved else "otherwise we cannot find the limit"
            work.require(sp.Not(case.relation).to_nnf(), reason)
    return [(relation, found.value) for relation, found in good]


def _in_every_case(cases: Sequence[Case[T]]) -> NotApplicable | Undecided:
    """Why no case has an answer. A refusal holds beyond its own case only if the others prove as much."""
    errors = [c.found for c in cases if not isinstance(c.found, Derivation)]
    refusals = [error for error in errors if isinstance(error, NotApplicable)]
    if len(refusals) < len(errors):
        return next(error for error in errors if isinstance(error, Undecided))
    first = refusals[0]
    if any(
        type(r.claim) is not type(first.claim) or not set(r.provisos) <= set(first.provisos) for r in refusals
    ):
        first.provisos += (Condition(cases[0].relation, "the case that is worked here"),)
    return first


def either(*cases: sp.Basic) -> sp.Basic:
    """That one of the cases holds, with the two sides of a point as one."""
    if len(cases) == 2 and all(isinstance(case, (sp.Gt, sp.Lt)) for case in cases):
        a, b = cases
        return sp.Ne(*a.args) if (a.gts, a.lts) == (b.lts, b.gts) else a | b
    return sp.Or(*cases)


def by_indicators(values: Sequence[tuple[sp.Basic, sp.Expr]], domain: Domain) -> sp.Expr:
    """One formula for all the cases: the first, with a correction for each case where that fails."""
    (_, general), *others = values
    found = general
    for relation, value in others:
        at = {q.lhs: q.rhs for q in sp.And.make_args(relation) if isinstance(q, sp.Eq)}
        there = substituted(general, at)
        if there.has(sp.nan, sp.zoo):
            return sp.Add(*(Indicator(case) * v for case, v in values))
        if not is_zero(value - there, domain if at else assuming(domain, relation)):
            found += Indicator(relation) * tidy(value - there, domain)
    return found


def _cases(
    submodel: Submodel, w: sp.Basic, goal: Goal[T], depth: int, where: sp.Basic, splits: int
) -> Iterator[Case[T]]:
    try:
        yield Case(where, answer_or_refusal(lambda: _expanded_as_needed(submodel, w, goal, depth), *REFUSALS))
    except Undecided as error:
        yield Case(where, error)
    except CaseSplit as split:
        on, domain = split.on, submodel.domain
        unknown = Undecided("The limit depends on the sign of {}, which we cannot tell.", on)
        if not splits or nodes(on) or not symbols(on) or not symbols(on) <= {r.symbol for r in domain.ranges}:
            yield Case(where, unknown)
            return
        for side in (on > 0, on < 0) if split.signed else (sp.Ne(on, 0),):
            if decide(side := plainly(side, domain), domain) is not False:
                part = replace(submodel, domain=assuming(domain, side))
                yield from _cases(part, w, goal, depth, where & side, splits - 1)
        if decide(sp.Ne(on, 0), domain):
            return
        zeros = _zeros(on, domain)
        if zeros is None:
            yield Case(where & sp.Eq(on, 0), unknown)
        for p, value in zeros or ():
            there = where.xreplace({p: value}) & sp.Eq(p, value)
            yield from _cases(
                _fixing(submodel, p, value), w.xreplace({p: value}), goal, depth, there, splits - 1
            )


def _zeros(on: sp.Expr, domain: Domain) -> list[tuple[sp.Symbol, sp.Expr]] | None:
    for p in latest_first(symbols(on), domain):
        if (roots := solutions(on, p, domain)) is not None:
            span = domain.range_of(p) or Range(p)
            inside = [c for c in roots if decide(span.relation(c), domain) is not False]
            if all(c.is_real and is_zero(on.xreplace({p: c}), domain) for c in inside):
                return [(p, c) for c in inside if c.is_integer is not False or not span.integer]
    return None


def _fixing(submodel: Submodel, p: sp.Symbol, value: sp.Expr) -> Submodel:
    rule = {p: value}
    ranges = tuple(r.xreplace(rule) for r in submodel.domain.ranges if r.symbol != p)
    facts = [(submodel.domain.range_of(p) or Range(p)).relation(value), *submodel.domain.facts]
    domain = assuming(Domain(ranges), *(fact.xreplace(rule) for fact in facts))
    fixed = {q: v.xreplace(rule) for q, v in submodel.fixed.items()} | rule
    return Submodel(submodel.origin, specialised(submodel.e, rule), domain, fixed)


def _expanded_as_needed(submodel: Submodel, w: sp.Basic, goal: Goal[T], least: int) -> Derivation[T]:
    def attempt(depth: int, without_clt: frozenset[Terms]) -> tuple[Expansion, Derivation[T] | None]:
        x = Expansion(submodel, depth, without_clt, _of_statistic)
        x.work.conditions += growth_conditions(submodel.e)
        try:
            found = x.work.done(goal(x, w))
        except NeedsMoreTerms:
            return x, None
        needs = (replace(c, relation=x.in_sizes(c.relation)) for c in found.conditions)
        return x, replace(found, conditions=tuple(needs))

    for depth in range(least, _DEEPEST + 1):
        x, found = attempt(depth, frozenset())
        if found is not None:  # a variance that the limit does not involve need not be finite
            idle = frozenset(x.sums[z] for z in x.conditional - x.variances_used)
            return (attempt(depth, idle)[1] if idle else None) or found
    raise x.work.stuck("The terms of the expansion that we can find do not settle the limit.")


def _of_statistic(x: Expansion, node: sp.Expr) -> Series:
    if isinstance(node, Implicit):
        return of_implicit(x, node)
    sample = x.sample_of(node)
    if isinstance(node, Observation):
        return _of_observation(x, node, sample)
    if not node.size.is_Symbol:
        if (written := written_out(node)) == node:
            raise x.work.stuck("The limit law of {} is not known.", node)
        return x.of(written)
    if isinstance(node, Total):
        return x.multiply(x.of(node.size), x.of(Mean(*node.args)))
    if not isinstance(node, Mean) or x.varies_with_n(node.body):
        plain = expand_sums(node, x.e.full_domain)
        if plain != node and not any(x.varies_with_n(inner.body) for inner in nodes(plain)):
            if isinstance(node, (SampleVariance, Product)):
                x.work.note("Sums", "Write {} in sums.", node, display=plain)
            return x.of(plain)
    if isinstance(node, SampleVariance):
        return x.of(node.definition())
    if isinstance(node, Mean):
        return of_mean(x, node.body, sample)
    if isinstance(node, (Minimum, Maximum, Median, OrderStatistic)) and is_random(node):
        return of_ranked(x, node, sample)
    raise x.work.stuck("The limit law of {} is not known.", node)


def _of_observation(x: Expansion, node: sp.Expr, sample: Sample) -> Series:
    if sample.covariates and x.varies_with_n(node.index):
        raise x.work.stuck("The law of {} changes with the covariates.", node)
    if (key := (sample, node.index)) not in x.others:
        for other in x.others:
            if isinstance(other, tuple) and other[0] == sample:
                _, gap, _ = x.first(x.of(node.index - other[1]))
                x.require_nonzero(gap, "so that the observations are different ones")
        rule: dict[sp.Symbol, sp.Expr] = {v: x.new("V", **v.assumptions0) for v in sample.variables}
        rule |= {r.symbol: Observation(r.symbol, node.index) for r in sample.covariates}
        x.others[key] = tuple(Law(c.ranges, c.density).xreplace(rule) for c in one_observation(sample))
    v = x.others[key][sample.variables.index(node.body)].variable
    x.work.note("One observation", "The law of {} does not change as the sample grows; call it {}.", node, v)
    return Series.of(v)
