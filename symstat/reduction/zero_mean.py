"""Functions of a statistic that are not 0 and have mean 0 for all parameters: proofs that it is not complete."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations_with_replacement

import sympy as sp

from symstat.algebra.conditions import require_nonzero, under
from symstat.algebra.independence import span
from symstat.algebra.rational import factor_list
from symstat.algebra.special import calls
from symstat.algebra.statistic import Statistic
from symstat.algebra.terms import ONE, holding, order_key
from symstat.algebra.tidy import tidy
from symstat.algebra.zero import is_zero
from symstat.core.derivation import Derivation, Work
from symstat.core.functions import Expected, Indicator
from symstat.core.samples import Maximum, Minimum, Observation, Total, is_random
from symstat.core.steps import Chain, Named
from symstat.reduction.ancillarity import by_invariance
from symstat.reduction.invariance import invariance
from symstat.reduction.sufficiency import reduction
from symstat.reduction.variation import closed_mean, generators

Witness = Derivation[sp.Expr]

_MOST_MEANS = 24


def conclude(work: Work, t: Statistic, g: sp.Expr, text: str) -> Witness:
    work.note("Witness", text, Chain(Named("g"), g))
    work.note(
        "Completeness",
        "It is a function of {} and is not 0 almost surely, so that statistic is not complete.",
        t.value,
    )
    return work.done(g)


def _is_random_function(work: Work, w: sp.Expr, t: Statistic) -> bool:
    """Whether w is proved to be a function of T and not constant. If so, the conditions are taken over."""
    statistic = Statistic.of(w, t.experiment)
    recovered = statistic.recovered_from(t)
    varies = recovered and statistic.varies()
    if not recovered or not varies or not varies.value:
        return False
    work.use(recovered, steps=False)
    work.use(varies, steps=False)
    return True


def by_exchange(t: Statistic) -> Witness | None:
    """Two observations have one law, so an odd function of their difference has mean 0."""
    e = t.experiment
    found = sorted(calls(t.value, Observation), key=order_key)
    for node in filter(is_random, found):
        x, sample = node.body, e.sample_of(node.body)
        others = [o for o in found if o.body == x and o != node] + [
            Observation(x, 2 if node.index == 1 else 1)
        ]
        for other in others if not sample.covariates and sample.size != 1 else ():
            work, g = Work(), sp.sign(node - other)
            if _is_random_function(work, node - other, t):
                return conclude(
                    work,
                    t,
                    g,
                    "Exchanging the two observations changes the sign of {} and not their law, so its mean is 0.",
                )
    return None


def _candidates(t: Statistic) -> Iterator[list[sp.Expr]]:
    """Ever more functions of T: its parts, those cut at a threshold of the parameters, and their products."""
    parts = generators(t, atoms=True)
    yield parts
    for clip in sorted(calls(sp.Tuple(*reduction(t.experiment).parts), (sp.Min, sp.Max)), key=order_key):
        for end, part in (
            (end, part) for end in clip.args for part in parts if not is_random(end) and clip.has(part)
        ):
            inner = clip.func(*filter(is_random, clip.args))
            flat = Indicator(inner <= end if isinstance(clip, sp.Max) else inner >= end)
            yield [flat, part * flat]
    for degree in (2, 3, 4):
        yield [sp.Mul(*chosen) for chosen in combinations_with_replacement(parts, degree)]


def by_moments(t: Statistic) -> Witness | None:
    """Look for a linear relation among the means of simple functions of T."""
    e, means, tried = t.experiment, {}, 0
    for batch in _candidates(t):
        if (tried := tried + len(batch)) > _MOST_MEANS:
            break
        before = len(means)
        for w in batch:
            found = closed_mean(e, w)
            if found and not any(holding(*e.theta)(c.relation) for c in found.conditions):
                means[w] = found
        if not means:
            break
        if len(means) > before and (witness := _relation(means, before, t)):
            return witness
    return None


def _relation(means: dict[sp.Expr, Derivation[sp.Expr]], start: int, t: Statistic) -> Witness | None:
    e, functions = t.experiment, list(means)
    domain = under(e.domain, *means.values())
    found = span([m.value for m in means.values()], e.params, domain)
    for i in (i for i in range(start, len(functions)) if i not in found.basis):
        weights = {
            functions[i]: ONE,
            **{functions[j]: -w for j, w in zip(found.basis, found.weights[i], strict=True) if w != 0},
        }
        g = sp.Add(*(w * f for f, w in weights.items()), -found.constants[i])
        work = Work()
        if not is_zero(
            sp.Add(*(w * means[f].value for f, w in weights.items()), -found.constants[i]), domain
        ):
            continue
        if not _is_random_function(work, g, t):
            continue
        for f in weights:
            work.note(
                "Moments", "", display=Chain(Expected(f), tidy(work.use(means[f], steps=False), domain))
            )
        for base, k in factor_list(g)[1]:
            if k.is_negative and not is_random(base):
                require_nonzero(work, base, under(e.domain, work), "we divide by it")
        return conclude(work, t, g, "So {} has mean 0 for all parameters.")
    return None


def _invariants(t: Statistic) -> Iterator[sp.Expr]:
    """Functions of T that a shift or a stretch might leave alone."""
    group = invariance(t.experiment)
    for action in group.actions if group else ():
        n, y = t.experiment.sample_of(action.variable).size, action.chart
        low, high, centre = Minimum(y, n), Maximum(y, n), Total(y, n) / n
        yield from (high - low, Minimum(abs(y), n) / Maximum(abs(y), n), (centre - low) / (high - low))
        yield Total(sp.sign(y), n)
    if group:
        parts = generators(t, atoms=True)
        yield from (Indicator(part > 0) for part in parts)
        yield from (
            w for a, b in combinations_with_replacement(parts, 2) if a != b for w in (a - b, a / b, a * b)
        )
        yield from parts


def by_ancillary(t: Statistic) -> Witness | None:
    """A bounded function of an ancillary statistic has a mean that holds no parameter."""
    for u in _invariants(t):
        work, found = Work(), by_invariance(Statistic.of(u, t.experiment)) if is_random(u) else None
        if found and _is_random_function(work, u, t):
            work.use(found)
            bounded = u if isinstance(u, Indicator) else sp.atan(u)
            return conclude(
                work,
                t,
                bounded - Expected(bounded),
                "So the mean of a bounded function of it is a constant, and {} has mean 0.",
            )
    return None


def by_bahadur(t: Statistic) -> Witness | None:
    """What T holds beyond a sufficient statistic M that it determines, less its mean given M, has mean 0."""
    e = t.experiment
    least = reduction(e)
    m = Statistic(least.parts, e)
    recovered = m.recovered_from(t)
    for part in generators(t, atoms=False) if recovered else ():
        finer = Statistic.of(part, e).function_of(m)
        if recovered and finer and not finer.value:
            work = Work()
            for proof in (least.factorisation, recovered, finer):
                work.use(proof)
            g = sp.atan(part) - Expected(sp.atan(part), m.value)
            return conclude(
                work,
                t,
                g,
                "By sufficiency, a conditional mean given it is a statistic. So {} is one, with mean 0.",
            )
    return None
