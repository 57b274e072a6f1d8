"""Sufficiency by the factorisation theorem, and minimality by the likelihood-ratio condition."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import islice
from typing import TypeVar

import sympy as sp

from symstat.algebra.expressions.derivative import SWITCHES
from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import ZERO, depends_on, symbols
from symstat.algebra.signs.conditions import fewest
from symstat.algebra.signs.points import plain_points
from symstat.algebra.signs.powers import normal
from symstat.algebra.solve.independence import finite_points
from symstat.algebra.statistics.normal_form import NormalForm
from symstat.algebra.statistics.statistic import Statistic
from symstat.algebra.statistics.sums import total
from symstat.algebra.statistics.support import possible
from symstat.algebra.statistics.trials import Point, whole
from symstat.core.budget import cached
from symstat.core.claims.general import Decision, Sufficient
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import in_dependency_order
from symstat.core.errors import Undecided
from symstat.core.experiment import Experiment, Sample
from symstat.core.fresh import fresh_name
from symstat.core.nodes.growth import general_position
from symstat.core.nodes.samples import (
    Maximum,
    Minimum,
    Product,
    Sorted,
    Total,
    is_random,
    map_nodes,
    observed,
)
from symstat.core.steps import Chain, Label, Named
from symstat.reduction.edges import Edges, edges
from symstat.reduction.factorisation import factorised, smooth_remainder, summed
from symstat.reduction.separation import (
    has_fixed_support,
    has_hidden_edge,
    is_always_positive,
    require_independent,
    separated,
)
from symstat.reduction.unseparated import columns_of, kept, log_term

V = TypeVar("V")

_MOST_RATIOS = 8
# The answers that rest on a minor or a witness, which special values of the covariates may make 0.
_NEED_GENERAL_DESIGN = {
    "is_sufficient": (False,),
    "is_minimal_sufficient": (True, False),
    "is_complete": (False,),
    "is_ancillary": (False,),
    "are_independent": (False,),
    "is_identifiable": (True,),
    "is_exponential_family": (False,),
    "is_full_rank": (False,),
}


@dataclass(frozen=True)
class Reduction:
    """A sufficient statistic. It is minimal unless there is a `doubt`, which says what is not proved.

    `separates` says that it holds no more than the edges of the support and the sums of the normal form.
    It `factorises` if it was read from the factors of the density, and not from finitely many likelihoods.
    """

    parts: tuple[sp.Expr, ...]
    factorisation: Derivation[None]
    minimality: Derivation[None]
    doubt: str | None
    separates: bool
    factorises: bool = True


def sufficient(e: Experiment) -> Derivation[sp.Basic]:
    """A sufficient statistic, as small as we can find, by the Neyman-Fisher factorisation."""
    found, work = reduction(e), Work()
    work.use(found.factorisation)
    return work.done(whole(found.parts), Sufficient(minimal=False))


def minimal_sufficient(e: Experiment) -> Derivation[sp.Basic]:
    """A statistic on which two samples agree just when their likelihoods are proportional."""
    found, work = reduction(e), Work()
    work.use(found.factorisation)
    if found.doubt:
        raise work.stuck(
            "{} is sufficient, but we cannot show it minimal: {}.", whole(found.parts), found.doubt
        )
    work.use(found.minimality)
    return work.done(whole(found.parts), Sufficient(minimal=True))


def minimality_aside(work: Work, e: Experiment) -> None:
    """Make the proof of minimality routine, where the argument needs only a sufficient statistic."""
    proof = reduction(e).minimality.steps
    work.steps[:] = [replace(step, routine=True) if step in proof else step for step in work.steps]


def is_sufficient(e: Experiment, t: sp.Basic) -> Derivation[bool]:
    """T is sufficient just when the minimal sufficient statistic is a function of it."""
    work = Work()
    return decided(work, e, _is_sufficient(work, e, t), Decision("is_sufficient", (t,)))


def is_minimal_sufficient(e: Experiment, t: sp.Basic) -> Derivation[bool]:
    """Whether T and the minimal sufficient statistic are functions of each other."""
    work, claim = Work(), Decision("is_minimal_sufficient", (t,))
    found = reduction(e)
    mine, least = Statistic.of(t, e), Statistic.of(whole(found.parts), e)
    coarser = mine.recovered_from(least)
    doubt: Undecided | None = None
    try:
        if not _is_sufficient(work, e, t):
            return decided(work, e, False, claim)
    except Undecided as error:
        doubt = error
    coarser = coarser or mine.function_of(least)
    if coarser is not None and not coarser.value:
        work.use(coarser)
        text = (
            "A minimal sufficient statistic is a function of every sufficient one, and {} is not one of {}."
        )
        work.note("Minimality", text, t, least.value)
        return decided(work, e, False, claim)
    if doubt:
        raise doubt
    work.use(minimal_sufficient(e))
    if coarser is None:
        raise work.stuck(
            "{} is sufficient, but we cannot tell whether it is a function of {}.", t, least.value
        )
    work.use(coarser)
    if mine.parts != least.parts:
        work.note(
            "Minimality",
            "{} and {} are functions of each other, so both are minimal sufficient.",
            t,
            least.value,
        )
    return decided(work, e, True, claim)


def decided(work: Work, e: Experiment, answer: bool, claim: Decision) -> Derivation[bool]:
    """The answer to a yes-or-no question, with no condition that the others imply."""
    found = Derivation(answer, fewest(work.conditions, e.domain), tuple(work.steps), claim)
    return for_general_design(found, e) if answer in _NEED_GENERAL_DESIGN.get(claim.question, ()) else found


def minimal_for_any_design(e: Experiment) -> Derivation[sp.Basic]:
    return for_general_design(minimal_sufficient(e), e)


def for_general_design(found: Derivation[V], e: Experiment) -> Derivation[V]:
    """With the condition that the covariates, if there are any, are in general position."""
    return replace(found, conditions=tuple(dict.fromkeys((*found.conditions, *general_position(e)))))


def _is_sufficient(work: Work, e: Experiment, t: sp.Basic) -> bool:
    mine = Statistic.of(t, e)
    least = Statistic.of(work.use(sufficient(e)), e)
    found = least.recovered_from(mine)
    if not found and reduction(e).doubt and _loses_a_ratio(work, e, mine):
        return False
    found = found or least.function_of(mine)
    if found is None:
        raise work.stuck("We cannot tell whether {} is a function of {}.", least.value, t)
    if found.value:
        work.use(found)
        if found.steps:
            work.note(
                "Sufficiency", "A sufficient statistic is a function of {}, which is therefore sufficient.", t
            )
        return True
    work.use(minimal_sufficient(e))
    work.use(found)
    text = "The minimal sufficient statistic is a function of every sufficient one, so {} is not sufficient."
    work.note("Sufficiency", text, t)
    return False


def _loses_a_ratio(work: Work, e: Experiment, t: Statistic) -> bool:
    """Whether one likelihood ratio is proved not to be a function of T. This needs no minimal statistic."""
    if not has_fixed_support(e) or any(r.bound_symbols.difference(e.theta) for r in e.params):
        return False
    points = list(islice(plain_points(in_dependency_order(e.params), {}, 3), 64))
    for point in points[:0:-1][:2]:
        ratio = _log_ratio(point, points[0], e)
        found = Statistic.of(ratio, e).function_of(t) if ratio is not None else None
        if found and not found.value:
            values = [whole([p[theta] for theta in e.theta]) for p in (point, points[0])]
            text = "The log-likelihood ratio of {} to {} is a function of every sufficient statistic. It is"
            work.note("Likelihood ratio", text, *values, display=ratio)
            work.use(found)
            work.note("Sufficiency", "So {} is not sufficient.", t.value)
            return True
    return False


def _log_ratio(top: Point, bottom: Point, e: Experiment) -> sp.Expr | None:
    gaps = (log_term(s, e).xreplace(top) - log_term(s, e).xreplace(bottom) for s in e.samples)
    ratio = sp.Add(*(Total(normal(g, e.full_domain), s.size) for g, s in zip(gaps, e.samples, strict=True)))
    return None if ratio.has(sp.zoo, sp.nan, sp.oo, -sp.oo) else ratio


@cached
def reduction(e: Experiment) -> Reduction:
    """Read the statistic from the support, the terms that separate, and those that do not."""
    form, ends, work = separated(e), edges(e), Work()
    doubt = None if ends and ends.exact else "we cannot tell which extremes the moving support reveals"
    data = [Named(s.variables[0].name) for s in e.samples]
    others = [Named(s.variables[0].name + "'") for s in e.samples]
    text = "A minimal sufficient statistic joins two samples if and only if {} over {} is free of {}."
    work.note("Likelihood ratio", text, Named("L", *data), Named("L", *others), whole(e.theta))
    if ends and ends.edges and ends.exact:
        text = (
            "Both must then be positive for the same parameters, which is so if and only if the"
            " samples agree in {}."
        )
        work.note("Support", text, whole(ends.statistic))
    rough = [
        s for s, part in zip(e.samples, form.parts, strict=True) if smooth_remainder(part.remainder) != 1
    ]
    points = finite_points(e.params)
    if points and len(points) <= _MOST_RATIOS and not possible(e) and (rough or ends is None):
        return _of_finitely_many(work, points, e)
    lists, rows = [], [list(part.t) for part in form.parts]
    for i, s in enumerate(e.samples):
        unbounded = ends is None and _moves(s, e)
        found = kept(s, e) if s in rough and not unbounded else None
        if found is None and (s in rough or unbounded):
            doubt = doubt or "no theorem of ours covers the part of the density that does not separate"
            lists.append(Sorted(columns_of(s), s.size))
            rows[i] = [ZERO] * len(form.eta)
        elif found:
            value = work.use(found)
            lists += [Sorted(value.body, s.size), *(total(t, s.size) for t in value.sums or ())]
            rows[i] = rows[i] if value.sums is None else [ZERO] * len(form.eta)
    sums = [
        sp.Add(*(summed(row[j], s.size) for row, s in zip(rows, e.samples, strict=True)))
        for j in range(len(form.eta))
    ]
    if any(map(is_random, sums)):
        doubt = doubt or _read_sums(work, form, sums, ends)
    parts = tuple(dict.fromkeys(filter(is_random, (*lists, *(ends.statistic if ends else ()), *sums))))
    if lists or any(s.size == 1 for s in e.samples):
        parts = Statistic.of(sp.Tuple(*map(_plain, parts)), e).lean().written
    if (
        doubt
        and ends
        and ends.exact
        and ends.edges
        and Statistic(parts, e).recovered_from(Statistic(ends.statistic, e))
    ):
        doubt = None
    if not parts:
        work.note(
            "Likelihood ratio",
            "The likelihood is the same for all samples, so a constant is minimal sufficient.",
        )
    else:
        work.note("Lehmann-Scheffe criterion", "So {} is minimal sufficient.", whole(parts))
    return Reduction(parts, factorised(form, parts), work.done(None), doubt, not lists)


def _plain(part: sp.Expr) -> sp.Basic:
    """The one observation of a sample is its own order statistic, and its own extreme."""
    ranked = (Sorted, Minimum, Maximum)
    return map_nodes(part, lambda k: observed(k.body, 1) if isinstance(k, ranked) and k.size == 1 else k)


def _moves(sample: Sample, e: Experiment) -> bool:
    return has_hidden_edge(sample, e) or any(map(depends_on(*sample.variables), possible(e)))


def _read_sums(work: Work, form: NormalForm, sums: list[sp.Expr], ends: Edges | None) -> str | None:
    """The step for the terms that separate, or what prevents it."""
    e = form.experiment
    if not form.eta_independent() or not require_independent(work, form, statistics=False):
        return "the natural parameters are not proved linearly independent"
    eta = sp.Tuple(*form.eta)
    if ends and ends.edges:
        # The ratio is seen only where both likelihoods are positive: an open set, on which analytic functions
        # stay independent.
        stepping = {r.symbol for r in e.params if r.discrete} & symbols(
            sp.Tuple(*(g.bound for g in ends.edges))
        )
        if calls(eta, SWITCHES) or stepping & symbols(eta):
            return "the natural parameters may be dependent where the likelihood is positive"
    used = [(a, t) for a, t in zip(form.eta, sums, strict=True) if is_random(t)]
    a, t = zip(*used, strict=True)
    stem, constant = fresh_name("TVZ", e.full_domain), Label(fresh_name("ck", e.full_domain))
    names = [f"{stem}_{j + 1}" if len(a) > 1 else stem for j in range(len(a))]
    first, second = ([Label(name + prime) for name in names] for prime in ("", "'"))
    gaps = (sp.Mul(eta, u - v, evaluate=eta == 1) for eta, u, v in zip(a, first, second, strict=True))
    ratio = sp.Mul(constant, sp.exp(sp.Add(*gaps), evaluate=False), evaluate=False)
    text = "Let {} and {} be the values of {} in the two. With {} free of the parameters, the ratio is"
    work.note("Likelihood ratio", text, whole(first), whole(second), whole(t), constant, display=ratio)
    text = "As {} is not constant," if len(a) == 1 else "The parts of {} and 1 are linearly independent, so"
    text += " the ratio is free of the parameters if and only if {}."
    work.note("Linear independence", text, whole(a), Chain(whole(first), whole(second)))
    return None


def _of_finitely_many(work: Work, points: list[Point], e: Experiment) -> Reduction:
    """The likelihood at each parameter value, over the first of them or, if that may be 0, their sum."""
    proof, theta = Work(), whole(e.theta)
    found = [sp.Mul(*(Product(s.height.xreplace(p), s.size) for s in e.samples)) for p in points]
    ratios: list[sp.Expr | None]
    ratios = [_log_ratio(p, points[0], e) for p in points[1:]] if is_always_positive(e) else [None]
    h, name = found[0], "log-ratios"
    if None in ratios:
        h, name = sp.Add(*found), "shares"
        ratios = [likelihood / h for likelihood in found[1:]]
    parts = tuple(r for r in ratios if r is not None and is_random(r))
    text = "As {} has finitely many values, divide the likelihood at each of them by"
    proof.note("Factorisation", text, theta, display=Chain(Named("h"), h))
    text = f"The quotient g depends on the data only through the {name} {{}}, which are therefore sufficient."
    proof.note("Neyman-Fisher factorisation theorem", text, whole(parts))
    work.note("Lehmann-Scheffe criterion", f"That is so if and only if they agree in the {name}.")
    return Reduction(parts, proof.done(None), work.done(None), None, False, factorises=False)
