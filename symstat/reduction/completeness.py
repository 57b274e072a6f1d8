"""Completeness: yes by a uniqueness theorem, no by a function of the statistic whose mean is always 0."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import sympy as sp

from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import depends_on, symbols
from symstat.algebra.signs.deciding import decide, is_positive
from symstat.algebra.solve.independence import are_independent, span
from symstat.algebra.statistics.constants import stay_independent
from symstat.algebra.statistics.statistic import Statistic
from symstat.algebra.statistics.support import possible
from symstat.algebra.statistics.trials import whole
from symstat.core.budget import cached
from symstat.core.claims.formulas import CompleteSufficient, NoCompleteSufficient
from symstat.core.claims.general import Decision
from symstat.core.derivation import Derivation, Work
from symstat.core.experiment import Experiment, Independent
from symstat.core.fresh import fresh_name
from symstat.core.nodes.functions import Indicator
from symstat.core.nodes.implicit import is_closed_form
from symstat.core.nodes.samples import (
    Maximum,
    Observation,
    Sorted,
    Total,
    Variable,
    is_random,
    nodes,
    written_out,
)
from symstat.probability.sampling.distribution import distribution
from symstat.reduction.edges import edges
from symstat.reduction.exponential import fills_open_set
from symstat.reduction.finite import event, masses
from symstat.reduction.separation import separated
from symstat.reduction.submodels import subfamilies, used_part
from symstat.reduction.sufficiency import decided, minimal_sufficient, reduction
from symstat.reduction.variation import attempted, restricts_parameters
from symstat.reduction.zero_mean import by_ancillary, by_bahadur, by_exchange, by_moments, conclude

Method = Callable[[Statistic], Derivation[sp.Expr | None] | None]

_MOST_VALUES = 48  # of a statistic whose probabilities are searched for a linear relation


def is_complete(e: Experiment, t: sp.Basic | None = None) -> Derivation[bool]:
    """Whether T, by default the minimal sufficient statistic, is complete. It need not be sufficient."""
    work = Work()
    statistic = Statistic.of(work.use(minimal_sufficient(e)) if t is None else t, e)
    subjects = (statistic.value,)
    found = _settled(statistic, by_law=True)
    if found is None:
        text = "No theorem of ours shows {} complete, and we find no function of it with mean 0."
        raise work.stuck(text, statistic.value)
    witness = work.use(found)
    return decided(work, e, witness is None, Decision("is_complete", subjects, witness))


def complete_or_none(least: Derivation[sp.Basic], complete: Derivation[bool]) -> Derivation[sp.Basic]:
    """A complete sufficient statistic, from the minimal one and the answer to whether that is complete."""
    work = Work()
    statistic = work.use(least)
    if work.use(complete):
        work.note("Result", "So this statistic is complete and sufficient.", display=statistic)
        return work.done(statistic, CompleteSufficient(minimal=True))
    witness = complete.claim.witness if isinstance(complete.claim, Decision) else None
    text = (
        "By Bahadur's theorem a complete sufficient statistic would be equivalent to the minimal one, {}, "
        "which is not complete. So there is none."
    )
    raise work.refuse(NoCompleteSufficient(statistic, witness), text, statistic)


def _settled(t: Statistic, by_law: bool) -> Derivation[sp.Expr | None] | None:
    """A proof either way. Its value is the function with mean 0, or None if T is complete."""
    # The means of polynomials in sums are quick to find, and give the plainest witness.
    quick = all(isinstance(node, (Total, Observation)) for node in nodes(sp.Tuple(*t.parts)))
    searches: list[Method] = [by_moments, by_ancillary] if quick else [by_ancillary, by_moments]
    if by_law and len(t.written) == 1 and not isinstance(t.value, Sorted):
        searches = [partial(by_moments, degree=1), by_ancillary, _by_law, by_moments]
    methods: list[Method] = [_by_theorem, _by_triangle, _by_enumeration, by_exchange, *searches, by_bahadur]
    return next(filter(None, (method(t) for method in methods)), None)


@cached
def complete_sufficient(e: Experiment) -> Derivation[Statistic] | None:
    """The sufficient statistic, if it is complete by the theorem for exponential or truncation families."""
    form, ends, work = separated(e), edges(e), Work()
    if ends is None or not ends.exact or len(form.eta) > len(e.theta):
        return None
    least = reduction(e)
    if not least.separates:
        return None
    stepping = {r.symbol for r in e.params if r.discrete}
    bounds = [edge.bound for edge in ends.edges if is_random(edge.reach)]
    smooth = tuple(b for b in bounds if symbols(b).isdisjoint(stepping))
    steps = [symbols(b) for b in bounds if b not in smooth]
    if len(set(steps)) < len(steps) or not fills_open_set(work, smooth + form.eta, e):
        return None
    work.use(least.factorisation)

    statistic, sums = Statistic(least.parts, e), whole(form.statistic)
    if form.eta and not bounds:
        text = "The model is an exponential family. Its natural parameter {} has {}, so it fills an open set."
        slope = "a non-zero derivative" if len(e.theta) == 1 else "a Jacobian of full rank"
        work.note("Full rank", text, whole(form.eta), slope)
    elif form.eta:
        text = "The Jacobian of {} has full rank, so the natural parameters {} fill an open set"
        text += " for almost every value of the bounds."
        work.note(
            "Full rank", text, whole(tuple(b.as_coeff_Mul()[1] for b in smooth) + form.eta), whole(form.eta)
        )
    if bounds:
        text = (
            "If a function of {} has mean 0, then its total over the samples with {} is 0 for every "
            "value of the bounds."
        )
        within = sp.And(*possible(e))
        work.note("Truncation family", text, statistic.value, within)
    if form.eta:
        text = "That total is" if bounds else "If a function of the statistic has mean 0, that mean is"
        text += (
            " a multiple of a Laplace transform in {}. A transform that vanishes on an open set is that of 0"
        )
        work.note(
            "Uniqueness of the Laplace transform", text + ("." if bounds else ", so the function is 0."), sums
        )
    if bounds:
        text = "The bounds sweep out every value of {}, so {} in each of them shows that the function is 0."
        work.note(
            "Truncation family", text, whole(ends.statistic), "differencing" if steps else "differentiating"
        )
    work.note("Completeness", "So {} is complete.", statistic.value)
    return work.done(statistic)


def _by_theorem(t: Statistic) -> Derivation[None] | None:
    """A function of a complete statistic is complete, also in a subsample or a subfamily."""
    whole_work = Work()
    smaller, parts = used_part(whole_work, t.experiment, sp.Tuple(*t.written))
    for e, mine in dict.fromkeys(((t.experiment, t.written), (smaller, tuple(parts)))):
        for held, family in subfamilies(e):
            switches = calls(sp.Tuple(*(s.height for s in e.samples)), Indicator)
            if any(map(depends_on(*held), (*possible(e), *switches))):
                continue
            found = complete_sufficient(family)
            recovered = found and Statistic(mine, family).recovered_from(found.value)
            if (
                not found
                or not recovered
                or any(depends_on(*held)(c.relation) for c in found.conditions + recovered.conditions)
            ):
                continue
            work = Work()
            work.use(whole_work.done(None))
            if e != t.experiment:
                text = "{} uses only some of the observations, so take those as the sample, numbered from 1."
                work.note("Completeness", text, t.value)
            if held:
                text = (
                    "Hold {} fixed. The support does not depend on it, so what is complete then is complete."
                )
                work.note("Subfamily", text, whole(held))
            work.use(found)
            work.use(recovered)
            if t.written != found.value.written:
                work.note(
                    "Completeness", "A function of a complete statistic is complete, and {} is one.", t.value
                )
            return work.done(None)
    return None


def _by_enumeration(t: Statistic) -> Derivation[sp.Expr | None] | None:
    """On finitely many values, T is complete just when their probabilities are linearly independent."""
    work = Work()
    e, parts = used_part(work, t.experiment, sp.Tuple(*t.written))
    law = masses(parts, e)
    if law is None or len(law) > _MOST_VALUES:
        return None
    text = "{} takes the values {}, with the probabilities {}."
    work.note("Enumeration", text, t.value, sp.Tuple(*map(whole, law)), sp.Tuple(*law.values()))
    probabilities = list(law.values())[:-1]  # the last is 1 minus the others
    found = span(probabilities, e.params, e.domain)
    cells = [Indicator(event(t.written, value)) for value in law]
    for i in (i for i in range(len(probabilities)) if i not in found.basis):
        g = (
            cells[i]
            - found.constants[i]
            - sp.Add(*(w * cells[j] for w, j in zip(found.weights[i], found.basis, strict=True)))
        )
        return conclude(work, t, g, "They obey a linear relation, so {} has mean 0 for all parameters.")
    if not are_independent(probabilities, e.params, e.domain):
        return None
    reason = "otherwise the probabilities may be linearly dependent"
    if not stay_independent(work, [sp.S.One, *probabilities], e, e.domain, reason):
        return None
    text = (
        "These are linearly independent functions of the parameters, so only 0 has mean 0, and"
        " {} is complete."
    )
    work.note("Rank", text, t.value)
    return work.done(None)


def _by_law(t: Statistic) -> Derivation[sp.Expr | None] | None:
    """Ask the question of one observation from the law of T."""
    e = t.experiment
    found = attempted(distribution, e, t.value)
    if found is None or found.value.atoms or restricts_parameters(found, e):
        return None
    law, work = found.value, Work()
    if law.off_integers or not is_closed_form(law.density) or nodes(law.density):
        return None
    v = Variable(fresh_name("vwu", e.full_domain), **law.variable.assumptions0)
    sample = Independent.of(
        law.density.xreplace({law.variable: v}), (law.support.xreplace({law.variable: v}),), sp.S.One
    )
    constants = tuple(r for r in law.domain.ranges if r.symbol in e.sizes or r in e.known)
    inner = _settled(
        Statistic((Observation(v, 1),), Experiment((sample,), e.params, constants)), by_law=False
    )
    if inner is None:
        return None
    work.use(found)
    work.note(
        "Law",
        "Completeness depends on the law alone, so take {} as one observation {}.",
        t.value,
        Observation(v, 1),
    )
    witness = work.use(inner)
    return work.done(None if witness is None else written_out(witness).xreplace({Observation(v, 1): t.value}))


def _by_triangle(t: Statistic) -> Derivation[None] | None:
    """One count that a whole parameter bounds, and may equal: the probabilities form a triangular system."""
    work = Work()
    e, _ = used_part(work, t.experiment, sp.Tuple(*t.written))
    sample = e.samples[0]
    if len(e.samples) > 1 or sample.size != 1 or len(sample.columns) > 1 or not sample.support[0].integer:
        return None
    (r,), bounded = sample.support, [q for q in possible(e) if q.is_Relational and q.rel_op in ("<=", ">=")]
    x = r.symbol
    for p in e.params:
        if (
            not p.integer
            or not r.lower.is_Integer
            or not any(q.gts == p.symbol and q.lts == Maximum(x, 1) for q in bounded)
        ):
            continue
        top = r.upper.xreplace({p.symbol: p.upper})
        domain = e.domain.over(replace(r, upper=top, upper_closed=top.is_finite))
        diagonal = sample.density.xreplace({p.symbol: x})
        if decide(p.relation(x), domain) and is_positive(diagonal, domain):
            text = (
                "{} is at most {}, and equals it with probability {}. So if a function of it has mean 0,"
                " taking {} = {}, and then each next value, shows in turn that the function is 0 at each."
            )
            work.note(
                "Triangular system",
                text,
                Observation(x, 1),
                p.symbol,
                diagonal.xreplace({x: p.symbol}),
                p.symbol,
                r.lower,
            )
            work.note(
                "Completeness", "So the observation is complete, and so is {}, a function of it.", t.value
            )
            return work.done(None)
    return None
