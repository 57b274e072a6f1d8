"""Claimed likelihood equations, judged by their solutions and not by their form."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import sympy as sp

from symstat.algebra.expressions.rational import factor
from symstat.algebra.signs.deciding import is_nonzero
from symstat.algebra.signs.zero import canonical, is_zero
from symstat.algebra.simplify.tidy import tidy
from symstat.algebra.solve.equations import solutions
from symstat.algebra.statistics.sums import expand_sums
from symstat.checking.oracles.cases import Case, parts_of
from symstat.checking.verify.comparison import domain_of
from symstat.checking.verify.probes import Probes
from symstat.checking.verify.proofs import with_little_work
from symstat.checking.verify.verdict import Verdict, reason
from symstat.core.budget import SECOND
from symstat.core.derivation import Derivation
from symstat.core.domain import Domain, Range
from symstat.core.errors import Undecided
from symstat.core.experiment import Experiment
from symstat.core.nodes.implicit import Root
from symstat.core.nodes.samples import is_random
from symstat.numeric.data.exact import symbolic
from symstat.numeric.errors import Undefined
from symstat.numeric.evaluate.evaluation import evaluate, is_true_at

_DIGITS = 30
_SAMPLES, _WORK_FOR_A_FACTOR = 3, SECOND / 5
_DISTANCES = [sp.Rational(3, 2) ** k for k in range(-8, 36)]
_NUDGE = sp.Rational(1, 1000)


def as_equations(e: Experiment, derivation: Derivation[Any], claimed: Any) -> Verdict:
    """Any system with the same solutions is the likelihood equations."""
    right, domain = derivation.value, domain_of(e, derivation)
    ours, theirs = parts_of(right), parts_of(claimed)
    if _equivalent(ours, theirs, e.theta, domain):
        text = "Taken in turn, each equation has the solutions of one of ours, so the systems agree."
        return Verdict(True, right, reason(text), proved=True)
    spurious = _roots_of_factor(e, ours, theirs, domain)
    for case in itertools.islice(Probes(e, derivation.conditions, ours + theirs).ordinary(), _SAMPLES):
        point = _solution(e.params, ours, case)
        if point and _solves(e, theirs, point) is False:
            return _refuted(right, claimed, point, "At {}, our equations hold, but the claim does not.")
        others = itertools.chain(
            (case.at({e.theta[0]: root.xreplace(case.values)}) for root in spurious),
            filter(None, [_solution(e.params, theirs, case)]),
            _nudged(e, point) if point else (),
            _further_roots(e.params[0], theirs[0], point) if point and len(theirs) == 1 else (),
        )
        for other in (
            other for other in others if all(is_true_at(r.relation(), other.values) for r in e.params)
        ):
            if _solves(e, theirs, other) and _solves(e, ours, other) is False:
                return _refuted(right, claimed, other, "At {}, the claim holds, but our equations do not.")
    raise Undecided("No solution of one system fails the other, but they were not proved to have the same.")


def _equivalent(
    ours: list[sp.Expr], theirs: list[sp.Expr], unknowns: Sequence[sp.Symbol], domain: Domain
) -> bool:
    """Match two equations that have the same solutions, use them to remove an unknown, and go on."""
    for (i, a), (j, b) in itertools.product(enumerate(ours), enumerate(theirs)):
        rests = ours[:i] + ours[i + 1 :], theirs[:j] + theirs[j + 1 :]
        proportional = a != 0 and b != 0 and _never_zero(_ratio(b, a, domain), domain)
        if proportional and (not rests[0] or _equivalent(*rests, unknowns, domain)):
            return True
        for x in (x for x in unknowns if a.has(x) and b.has(x)):
            one, other = (solutions(expand_sums(side, domain), x, domain) or [] for side in (a, b))
            if len(one) == len(other) == 1 and _both_solved(a, b, {x: one[0]}, domain):
                left, right = ([side.xreplace({x: one[0]}) for side in rest] for rest in rests)
                if not left or _equivalent(left, right, unknowns, domain):
                    return True
    return False


def _both_solved(a: sp.Expr, b: sp.Expr, root: dict[sp.Symbol, sp.Expr], domain: Domain) -> bool:
    return all(is_zero(expand_sums(side, domain).xreplace(root), domain) for side in (a, b))


def _ratio(above: sp.Expr, below: sp.Expr, domain: Domain) -> sp.Expr:
    return tidy(factor(canonical(above, domain) / canonical(below, domain)), domain)


def _never_zero(ratio: sp.Expr, domain: Domain) -> bool:
    return with_little_work(
        lambda: all(is_nonzero(f, domain) for f in (ratio, 1 / ratio)), _WORK_FOR_A_FACTOR
    )


def _roots_of_factor(
    e: Experiment, ours: list[sp.Expr], theirs: list[sp.Expr], domain: Domain
) -> list[sp.Expr]:
    """Where one equation is ours times a function of the parameter, the zeros of that."""
    if len(ours) > 1 or is_random(ratio := _ratio(theirs[0], ours[0], domain)):
        return []
    return solutions(ratio, e.theta[0], domain) or []


def _further_roots(r: Range, gap: sp.Expr, root: Case) -> Iterator[Case]:
    """Solutions where the sign changes, at growing distances on each side of a known one."""
    for side in (1, -1):
        places = [sp.Rational(float(root.values[r.symbol])) + side * distance for distance in _DISTANCES]
        heights = [(place, root.at({r.symbol: place}).number(gap)) for place in places]
        for (a, first), (b, second) in itertools.pairwise(heights):
            if first * second < 0 and (found := _solution([Range(r.symbol, *sorted((a, b)))], [gap], root)):
                yield found


def _solution(ranges: Sequence[Range], system: list[sp.Expr], case: Case) -> Case | None:
    try:
        found = evaluate(Root.over(sp.Tuple(*system), ranges), case.values, case.data, _DIGITS)
    except (Undefined, Undecided):  # the sample then counts neither way
        return None
    return case.at({r.symbol: symbolic(value) for r, value in zip(ranges, found, strict=True)})


def _nudged(e: Experiment, point: Case) -> list[Case]:
    return [point.at({t: point.values[t] + _NUDGE * (point.values[t] or 1)}) for t in e.theta]


def _solves(e: Experiment, system: list[sp.Expr], point: Case) -> bool | None:
    """Whether each side is 0, beside its size a small step away. None if it has no value there."""
    try:
        here, *near = (
            evaluate(tuple(system), case.values, case.data, 6) for case in (point, *_nudged(e, point))
        )
    except (Undefined, Undecided):
        return None
    sizes = (max(map(abs, column)) for column in zip(*near, strict=True))
    return all(abs(gap) <= size * 10.0 ** (10 - _DIGITS) for gap, size in zip(here, sizes, strict=True))


def _refuted(right: Any, claimed: Any, point: Case, text: str) -> Verdict:
    """The two values are left minus right, as when an equation is evaluated."""
    where = {**point.values, **{k: tuple(column) for k, column in point.data.items()}}
    sides = (evaluate(tuple(parts_of(side)), point.values, point.data) for side in (claimed, right))
    theirs, ours = (side if len(side) > 1 else side[0] for side in sides)
    return Verdict(False, right, reason(text, str(point)), False, where, theirs, ours)
