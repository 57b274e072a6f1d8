"""Questions with many right answers: the verdict on a claim that differs from ours only as they allow."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

import sympy as sp

from symstat.algebra.signs.deciding import decide, is_nonnegative, is_nonzero, is_positive
from symstat.algebra.signs.powers import normal
from symstat.algebra.simplify.tidy import tidy
from symstat.algebra.statistics.sums import expand_sums
from symstat.checking.oracles.cases import Case, parts_of
from symstat.checking.verify.analytic import breaks, hidden_parts, masked, unconfirmed
from symstat.checking.verify.comparison import Comparison, domain_of
from symstat.checking.verify.equations import as_equations
from symstat.checking.verify.orderings import as_test_statistic
from symstat.checking.verify.probes import Probes
from symstat.checking.verify.verdict import Verdict, reason
from symstat.core.claims import general as claims
from symstat.core.claims.bayes import Conjugate, Jeffreys
from symstat.core.claims.inference import MonotoneRatio, Pivotal, Size
from symstat.core.derivation import Derivation
from symstat.core.errors import Undecided
from symstat.core.experiment import Experiment
from symstat.core.nodes.samples import Variable, is_random, nodes
from symstat.inference.pivots import is_pivot
from symstat.numeric.errors import Undefined
from symstat.numeric.evaluate.compiler import varying
from symstat.numeric.evaluate.evaluation import evaluate
from symstat.numeric.evaluate.scope import context

_DIGITS = 60


def _equations(e: Experiment, derivation: Derivation[Any], claimed: Any) -> Verdict | None:
    is_system = derivation.claim == claims.OfLikelihood("equations")
    return as_equations(e, derivation, claimed) if is_system else None


def _test_statistic(e: Experiment, derivation: Derivation[Any], claimed: Any) -> Verdict | None:
    claim, right = derivation.claim, derivation.value
    if not isinstance(right, sp.Expr) or (
        isinstance(claim, Size) and (claim.defined or right == claim.function)
    ):
        return None  # the region, the critical function and a defined statistic have one value

    return as_test_statistic(e, derivation, parts_of(claimed)[0])


def _exponential_part(e: Experiment, derivation: Derivation[Any], claimed: Any) -> Verdict | None:
    judges = {
        "statistic": _natural_statistic,
        "natural parameters": _reordered,
        "log partition": _shifted,
        "carrier": _rescaled,
    }
    judge = judges.get(getattr(derivation.claim, "what", ""))
    return judge and judge(e, derivation, claimed)


def _reordered(e: Experiment, derivation: Derivation[Any], claimed: Any) -> Verdict | None:
    ours, theirs = parts_of(derivation.value), parts_of(claimed)
    points = [*itertools.islice(Probes(e, derivation.conditions, ours + theirs).ordinary(), 1)]
    if len(ours) == 1 or not points:
        return None
    ours, theirs = (sorted(side, key=points[0].number) for side in (ours, theirs))
    text = "It is the answer in another order, which goes with the statistic in that order."
    return _if_same(e, derivation, ours, theirs, text)


def _shifted(e: Experiment, derivation: Derivation[Any], claimed: Any) -> Verdict | None:
    said = normal(parts_of(claimed)[0], domain_of(e, derivation))
    if is_random(said) or _has_new_switch(e, derivation, said):
        return None
    ours, theirs = ([side.diff(theta) for theta in e.theta] for side in (derivation.value, said))
    text = "It is the answer plus a term with no parameter, which the carrier may take."
    return _if_same(e, derivation, ours, theirs, text)


def _rescaled(e: Experiment, derivation: Derivation[Any], claimed: Any) -> Verdict | None:
    domain = domain_of(e, derivation)
    ratio = tidy(expand_sums(parts_of(claimed)[0] / derivation.value, domain), domain)
    if is_random(ratio) or ratio.has(*e.theta) or not is_positive(ratio, domain):
        return None
    text = "It is the answer times {}, which the log-partition function may take."
    return Verdict(True, derivation.value, reason(text, ratio), proved=True)


def _if_same(
    e: Experiment, derivation: Derivation[Any], ours: list[sp.Expr], theirs: list[sp.Expr], text: str
) -> Verdict | None:
    same = Comparison(e, derivation, ours, theirs).verdict()
    return Verdict(True, derivation.value, reason(text), same.proved, digits=same.digits) if same else None


def _has_new_switch(e: Experiment, derivation: Derivation[Any], said: sp.Expr) -> bool:
    """Whether the claim may jump with the parameters where the answer does not. Slopes would miss that."""
    parts = breaks(said, domain_of(e, derivation))
    return any(part.has(*e.theta) and not derivation.value.has(part) for part in parts)


def _natural_statistic(e: Experiment, derivation: Derivation[Any], claimed: Any) -> Verdict | None:
    ours, theirs = parts_of(derivation.value), parts_of(claimed)
    if sp.Tuple(*theirs).has(*e.theta):
        return None
    probes = Probes(e, derivation.conditions, ours + theirs)
    bases = [*itertools.islice(probes.ordinary(), 3)]
    outside = varying(sp.Tuple(*theirs).xreplace(dict.fromkeys(nodes(sp.Tuple(*theirs)), sp.Dummy())))
    swept = probes.sweep(bases) if outside & {r.symbol for r in e.domain.ranges} else ()
    bases += [case for case in swept if any(case.values.get(s) != bases[0].values.get(s) for s in outside)]
    if not bases or not all(_affine(ours, theirs, [*probes.resampled(base)]) for base in bases):
        return None
    domain, both = domain_of(e, derivation), sp.Tuple(sp.Tuple(*ours), sp.Tuple(*theirs))
    plain, claim = masked(both, domain)
    pool = [*probes.resampled(bases[0])]
    doubts = [] if _affine([*plain], [*claim], pool) else breaks(both, domain)
    if doubts := doubts or [*hidden_parts(claim, plain, bases)]:
        raise unconfirmed(doubts[0])
    text = "On the samples tried it is a one-to-one linear function of ours, which serves as well."
    return Verdict(True, derivation.value, reason(text), digits=_DIGITS - 20)


def _affine(ours: list[sp.Expr], theirs: list[sp.Expr], samples: list[Case]) -> bool:
    """Whether each list is a linear function of the other, constants allowed."""
    try:
        rows = [(1, *evaluate((*ours, *theirs), case.values, case.data, _DIGITS)) for case in samples]
    except Undefined:
        return False
    ctx, k = context(), len(ours) + 1

    def rank(columns: list[Any]) -> int:
        scaled = [[ctx.convert(x) / (max(map(abs, column)) or 1) for x in column] for column in columns]
        return sum(
            value > ctx.mpf(10) ** (20 - _DIGITS)
            for value in ctx.svd_r(ctx.matrix(scaled).T, compute_uv=False)
        )

    columns = list(zip(*rows, strict=True))
    with ctx.workdps(_DIGITS):
        return len(rows) > len(columns) and rank(columns[:k]) == rank(columns[:1] + columns[k:]) == rank(
            columns
        )


def _flat(
    e: Experiment, derivation: Derivation[Any], said: sp.Expr, ratio: sp.Expr, text: str
) -> Verdict | None:
    """The verdict if `ratio` is free of the parameters."""
    if _has_new_switch(e, derivation, said):
        return None
    domain = domain_of(e, derivation)
    ratio = tidy(ratio, domain)
    constants = ratio.free_symbols - {*e.theta}
    if constants and not (is_nonzero(ratio, domain) and is_nonzero(1 / ratio, domain)):
        return None
    slopes = [ratio.diff(theta) for theta in e.theta]
    return _if_same(e, derivation, [sp.S.Zero] * len(slopes), slopes, text)


def _stabilizer(e: Experiment, derivation: Derivation[Any], claimed: Any) -> Verdict | None:
    (theta,), said = e.theta, normal(parts_of(claimed)[0], domain_of(e, derivation))
    if said.has(Variable) or said.diff(theta) == 0:
        return None
    text = "It is the answer up to a constant factor and a shift, so it too makes the variance constant."
    return _flat(e, derivation, said, said.diff(theta) / derivation.value.diff(theta), text)


def _prior(e: Experiment, derivation: Derivation[Any], claimed: Any) -> Verdict | None:
    said = normal(parts_of(claimed)[0], domain_of(e, derivation))
    cases = [*Probes(e, derivation.conditions, [said]).ordinary()]
    if said.has(Variable) or not cases or not all(case.number(said) > 0 for case in cases):
        return None
    if said.free_symbols - {*e.theta} and not is_nonnegative(said, domain_of(e, derivation)):
        return None
    text = "It is the answer times a positive constant, which is the same prior."
    return _flat(e, derivation, said, said / derivation.value, text)


def _pivot(e: Experiment, derivation: Derivation[Any], claimed: Any) -> Verdict | None:

    said, right = parts_of(claimed)[0], derivation.value
    if not is_random(said) or said.free_symbols & {*e.theta} != right.free_symbols & {*e.theta}:
        return None
    found, domain = is_pivot(e, said), domain_of(e, derivation)
    for need in (c.relation for c in found.conditions if not decide(c.relation, domain)):
        raise Undecided("Whether it is a pivot was settled only for {}.", need)
    if found.value:
        return Verdict(True, right, reason("It too has one law, whatever the parameters."), proved=True)
    return Verdict(
        False, right, reason("Its law changes with the parameters, so it is no pivot."), proved=True
    )


VARIANTS: dict[type, Callable[[Experiment, Derivation[Any], Any], Verdict | None]] = {
    claims.OfLikelihood: _equations,
    claims.ExponentialPart: _exponential_part,
    claims.Extreme: _test_statistic,
    MonotoneRatio: _test_statistic,
    Size: _test_statistic,
    claims.Stabilizer: _stabilizer,
    Jeffreys: _prior,
    Conjugate: _prior,
    Pivotal: _pivot,
}
