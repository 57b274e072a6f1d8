"""Proofs that a statistic is not complete: functions of it that are not 0 and always have mean 0."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, combinations_with_replacement

import sympy as sp

from symstat.algebra.expressions.rational import factor_list
from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import ONE, depends_on, order_key
from symstat.algebra.signs.conditions import require_nonzero, under
from symstat.algebra.signs.deciding import is_nonnegative
from symstat.algebra.signs.zero import is_zero
from symstat.algebra.simplify.tidy import tidy
from symstat.algebra.solve.independence import span
from symstat.algebra.statistics.statistic import Statistic
from symstat.core.derivation import Derivation, Work
from symstat.core.nodes.functions import Expected, Indicator
from symstat.core.nodes.samples import Maximum, Mean, Minimum, Observation, Sorted, Total, is_random
from symstat.core.steps import Chain, Named
from symstat.reduction.ancillarity import by_invariance
from symstat.reduction.invariance import invariance
from symstat.reduction.sufficiency import reduction
from symstat.reduction.variation import closed_mean, generators, restricts_parameters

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
    if not recovered or not (varies := statistic.proved_to_vary()):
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
                text = "Exchanging the two observations changes the sign of {} and not their law,"
                return conclude(work, t, g, text + " so its mean is 0.")
    return None


def _candidates(t: Statistic, degree: int) -> Iterator[list[sp.Expr]]:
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
    for s in t.experiment.samples:  # a wave as long as a support of constant width
        width = s.support[0].upper - s.support[0].lower
        slides = s.support[0].bound_symbols and width.is_finite and not depends_on(*t.experiment.theta)(width)
        if len(parts) == 1 and slides:
            yield [sp.cos(2 * sp.pi * parts[0] / (width + int(s.support[0].discrete)))]
    if len(parts) == 1 and any(r.integer for r in t.experiment.params):  # and one as long as a step
        yield [sp.sin(2 * sp.pi * parts[0])]
    for k in range(2, degree + 1):
        yield [sp.Mul(*chosen) for chosen in combinations_with_replacement(parts, k)]


def by_moments(t: Statistic, degree: int = 4) -> Witness | None:
    """Look for a linear relation among the means of simple functions of T."""
    e, tried = t.experiment, 0
    means: dict[sp.Expr, Derivation[sp.Expr]] = {}
    for batch in _candidates(t, degree):
        if (tried := tried + len(batch)) > _MOST_MEANS:
            break
        before = len(means)
        for w in batch:
            found = closed_mean(e, w)
            if found and not restricts_parameters(found, e):
                means[w] = found
            elif before and (w.is_Mul or w.is_Pow) and not calls(w, Indicator):
                tried = _MOST_MEANS  # higher products would be harder still
                break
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
        work, mean = Work(), sp.Add(*(w * means[f].value for f, w in weights.items()), -found.constants[i])
        if not is_zero(mean, domain) or not _is_random_function(work, g, t):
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
    if group is None:
        return
    parts = generators(t, atoms=True)
    if not calls(t.value, Sorted):
        yield from parts if len(parts) == 1 else ()
        for a, b in combinations(parts, 2):
            a, b = (w / w.size if isinstance(w, Total) else w for w in (a, b))
            yield from (b - a, a / b, a * b)
    bodies = [(node.body, node.size) for node in t.written if isinstance(node, Sorted)]
    bodies += [(a.chart, t.experiment.sample_of(a.variable).size) for a in group.actions]
    for y, n in dict.fromkeys(pair for pair in bodies if isinstance(pair[0], sp.Expr)):
        low, high = Minimum(y, n), Maximum(y, n)
        yield from (high - low, low / high, (Mean(y, n) - low) / (high - low))
    for y, n in bodies[-len(group.actions) :]:
        yield Total(sp.sign(y), n)
    yield from (Indicator(part > 0) for part in parts if not is_nonnegative(part, t.experiment.full_domain))


def by_ancillary(t: Statistic) -> Witness | None:
    """An ancillary statistic less its mean; if that may not exist, a bounded function of it."""
    e = t.experiment
    for u in _invariants(t):
        work, found = Work(), by_invariance(Statistic.of(u, e)) if is_random(u) else None
        if not found or not _is_random_function(work, u, t):
            continue
        work.use(found)
        # Only extremes on a bounded support are sure to have a mean, and one that is quick to find.
        bounded = all(end.is_finite for s in e.samples for r in s.support for end in (r.lower, r.upper))
        centre = closed_mean(e, u) if bounded and u.is_Add and not calls(t.value, Sorted) else None
        if centre and not restricts_parameters(centre, e):
            value = tidy(work.use(centre, steps=False), e.domain)
            work.note("Moments", "", display=Chain(Expected(u), value))
            return conclude(work, t, u - value, "So {} has mean 0 for all parameters.")
        w = u if isinstance(u, Indicator) else sp.atan(u)
        text = (
            "A bounded function of it has a mean, which is a constant. So {} has mean 0 for all parameters."
        )
        return conclude(work, t, w - Expected(w), text)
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
            text = "By sufficiency, a conditional mean given it is a statistic. So {} is one, with mean 0."
            return conclude(work, t, g, text)
    return None
