"""Whether two statistics are independent at every parameter value."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

import sympy as sp

from symstat.algebra.conditions import under
from symstat.algebra.derivative import JUMPS
from symstat.algebra.normal_form import log_density
from symstat.algebra.special import calls
from symstat.algebra.statistic import Statistic, whole
from symstat.algebra.terms import ZERO, holding, symbols, terms
from symstat.algebra.tidy import tidy
from symstat.algebra.trials import sample_number
from symstat.algebra.zero import is_zero
from symstat.core.claims import Decision
from symstat.core.derivation import Derivation, Work
from symstat.core.experiment import Experiment, Sample
from symstat.core.functions import Covariance, Probability
from symstat.core.samples import Observation, SampleNode, is_random
from symstat.core.steps import Chain, Named, Step
from symstat.reduction.ancillarity import by_invariance
from symstat.reduction.completeness import complete_sufficient
from symstat.reduction.finite import event, masses
from symstat.reduction.submodels import enlarged, subfamilies, used_part
from symstat.reduction.sufficiency import decided
from symstat.reduction.variation import closed_mean, generators, is_not_zero, without_parameter_conditions


def are_independent(e: Experiment, t: sp.Basic, u: sp.Basic) -> Derivation[bool]:
    """Yes by disjoint observations or by Basu's theorem; no by a covariance or a shared function."""
    work, claim = Work(), Decision("are_independent", (t, u))
    one, other = Statistic.of(t, e), Statistic.of(u, e)
    used_part(work, e, sp.Tuple(one.value, other.value))
    for method in (_by_disjointness, _by_enumeration, _by_basu, _by_covariance, _by_function):
        if found := method(one, other):
            return decided(work, e, work.use(found), claim)
    raise work.stuck(
        "Basu's theorem does not apply to {} and {} in any way that we find, and no covariance that we tried is non-zero.",
        t,
        u,
    )


def _by_disjointness(t: Statistic, u: Statistic) -> Derivation[bool] | None:
    e, work = t.experiment, Work()
    used = [[node for node in calls(s.value, SampleNode) if is_random(node)] for s in (t, u)]
    for a, b in product(*used):
        i = sample_number(a, e)
        if i != sample_number(b, e) or (
            isinstance(a, Observation) and isinstance(b, Observation) and a.index != b.index
        ):
            continue
        if not _splits(e.samples[i], symbols(t.value), symbols(u.value), e):
            return None
        text = "The density is a product of a function of {} and one of the other variables, on a product support."
        work.steps = [
            Step(
                "Factorisation", text, (whole([x for x in e.samples[i].variables if x in symbols(t.value)]),)
            )
        ]
    work.note(
        "Independence", "{} and {} are functions of disjoint sets of independent variables.", t.value, u.value
    )
    return work.done(True)


def _splits(sample: Sample, first: frozenset[sp.Symbol], second: frozenset[sp.Symbol], e: Experiment) -> bool:
    """Whether the variables in `first` are independent of the others, which hold those in `second`."""
    mine = [x for x in sample.variables if x in first]
    if not second.isdisjoint(mine) or any(
        not r.bound_symbols.isdisjoint(sample.variables) for r in sample.support
    ):
        return False
    rest = holding(*(x for x in sample.variables if x not in mine))
    log = log_density(sample, e.full_domain)
    shared = any(rest(s) and holding(*mine)(s) for s in calls(sample.density, JUMPS))
    return not shared and not any(
        rest(c) for key, c in terms(log, holding(*mine)).items() if key != 1 for c in (c, key)
    )


def _by_enumeration(t: Statistic, u: Statistic) -> Derivation[bool] | None:
    work, k = Work(), len(t.written)
    e, parts = used_part(work, t.experiment, sp.Tuple(*t.written, *u.written))
    joint = masses(parts, e)
    if joint is None:
        return None
    left, right = defaultdict(lambda: ZERO), defaultdict(lambda: ZERO)  # type: ignore[var-annotated]
    for value, mass in joint.items():
        left[value[:k]] += mass
        right[value[k:]] += mass
    for a, b in product(left, right):
        both, apart = joint.get(a + b, ZERO), left[a] * right[b]
        if is_zero(both - apart, e.domain):
            continue
        if not is_not_zero(work, both - apart, e, e.domain):
            return None
        first, second = event(t.written, a), event(u.written, b)
        work.note(
            "Enumeration",
            "Adding over the samples, {}, whereas {}.",
            Chain(Named("P", first, second), both),
            Chain(sp.Mul(Probability(first), Probability(second)), tidy(apart, e.domain)),
        )
        return work.done(False)
    work.note(
        "Enumeration",
        "Adding over the samples, each joint probability is the product of the two marginal ones.",
    )
    return work.done(True)


def _families(e: Experiment) -> Iterator[tuple[Experiment, Step | None]]:
    """Families that between them hold each law of the experiment, and the step that passes to them."""
    for held, family in subfamilies(e):
        text = "Independence is a property of each law, so hold {} fixed at any value."
        yield family, Step("Subfamily", text, (whole(held),)) if held else None
    for shift, stretch in ((True, False), (False, True), (True, True)):
        if larger := enlarged(e, shift, stretch):
            text = "Independence is a property of each law, so hold {} fixed, and embed that law in a family in {}:"
            densities = whole([s.density for s in larger.samples])
            yield larger, Step("Larger family", text, (whole(e.theta), whole(larger.theta)), densities)


def _by_basu(t: Statistic, u: Statistic) -> Derivation[bool] | None:
    """A complete sufficient statistic is independent of every ancillary one."""
    e, parts = used_part(Work(), t.experiment, sp.Tuple(sp.Tuple(*t.written), sp.Tuple(*u.written)))
    for family, passage in _families(e):
        complete = complete_sufficient(family)
        for first, second in (parts, parts[::-1]) if complete else ():
            assert complete is not None
            recovered = Statistic(tuple(first), family).recovered_from(complete.value)
            ancillary = recovered and by_invariance(Statistic(tuple(second), family))
            if not recovered or not ancillary:
                continue
            work = Work()
            if e != t.experiment:
                work.note(
                    "Independence",
                    "Only some of the observations are used, so take those as the sample, numbered from 1.",
                )
            work.steps += filter(None, [passage])
            for proof in (complete, recovered, ancillary):
                work.use(proof)
            if any(holding(*e.theta)(c.relation) for c in work.conditions):
                continue
            text = "A complete sufficient statistic is independent of every ancillary one, so {} and {} are independent."
            work.note("Basu's theorem", text, t.value, u.value)
            return work.done(True)
    return None


def _by_covariance(t: Statistic, u: Statistic) -> Derivation[bool] | None:
    e = t.experiment
    pairs = list(product(generators(t, atoms=False), generators(u, atoms=False)))
    for (j, k), (a, b) in product(((1, 1), (1, 2), (2, 1), (2, 2)), pairs):
        means = []
        for w in (a**j, b**k, a**j * b**k):
            if found := closed_mean(e, w):
                means.append(found)
            else:
                break
        else:
            work, value, domain = (
                Work(),
                means[2].value - means[0].value * means[1].value,
                under(e.domain, *means),
            )
            for found in means:
                work.use(without_parameter_conditions(found, e), steps=False)
            if is_not_zero(work, value, e, domain):
                text = "Functions of independent statistics are uncorrelated, but this covariance is not 0:"
                work.note("Covariance", text, display=Chain(Covariance(a**j, b**k), tidy(value, domain)))
                return work.done(False)
    return None


def _by_function(t: Statistic, u: Statistic) -> Derivation[bool] | None:
    """Only a constant is independent of a statistic that determines it."""
    for first, second in ((t, u), (u, t)):
        for part in first.written:
            statistic, work = Statistic((part,), t.experiment), Work()
            recovered = statistic.recovered_from(second)
            varies = recovered and statistic.varies()
            if recovered and varies and varies.value:
                work.use(recovered)
                work.use(varies, steps=False)
                text = "{} is a function of each statistic and is not constant, so they are not independent."
                work.note("Independence", text, part)
                return work.done(False)
    return None
