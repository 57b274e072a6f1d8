"""Moments as evidence: which functions of a statistic to try, and whether a value changes."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import sympy as sp

from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import depends_on, symbols
from symstat.algebra.signs.conditions import require, under
from symstat.algebra.signs.deciding import decide
from symstat.algebra.signs.enclosure import sign_at
from symstat.algebra.signs.points import draw, plain_candidates, range_of
from symstat.algebra.simplify.tidy import tidy
from symstat.algebra.statistics.constants import stay_nonzero
from symstat.algebra.statistics.statistic import Statistic
from symstat.algebra.statistics.trials import flattened
from symstat.core.budget import SECOND, limited
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Domain
from symstat.core.experiment import Experiment
from symstat.core.nodes.implicit import is_closed_form
from symstat.core.nodes.samples import Sorted, Total, is_random, nodes
from symstat.core.outcomes import answer_or_none
from symstat.probability.moments.means import mean

V = TypeVar("V")

_MOST_CANDIDATES = 60  # plain parameter values, which may be formulas in the constants
_WORK_FOR_ONE = 10 * SECOND  # for one candidate, so that a hard one leaves time for the next


def attempted(derive: Callable[..., Derivation[V]], *arguments: Any) -> Derivation[V] | None:
    """A derivation, or None if a little work finds none: a search then goes on to its next candidate."""
    return answer_or_none(lambda: limited(_WORK_FOR_ONE, lambda: derive(*arguments)))


def closed_mean(e: Experiment, w: sp.Expr) -> Derivation[sp.Expr] | None:
    found = attempted(mean, e, w)
    return found if found and is_closed_form(found.value) else None


def restricts_parameters(found: Derivation[Any] | Work, e: Experiment) -> bool:
    return any(depends_on(*e.theta)(c.relation) for c in found.conditions)


def for_some_parameter(found: Derivation[V], e: Experiment) -> Derivation[V] | None:
    """A counterexample needs only some parameter value that meets the conditions. None if none is found.

    What that value needs of the sizes and the known constants remains a condition.
    """
    on_parameters = [c for c in found.conditions if depends_on(*e.theta)(c.relation)]
    if not on_parameters:
        return found
    work = Work()
    work.conditions += [c for c in found.conditions if c not in on_parameters]
    outer, inner = under(e.domain, work), under(e.domain, found)
    wanted = sp.And(*(c.relation for c in on_parameters), *(r.relation() for r in e.params))
    ranges = [range_of(theta, inner) for theta in e.theta]
    plain = itertools.islice(itertools.product(*map(plain_candidates, ranges)), _MOST_CANDIDATES)
    if not any(decide(wanted.xreplace(dict(zip(e.theta, values, strict=True))), outer) for values in plain):
        if not (points := draw(inner, 1)):
            return None
        value = {theta: points[0][theta] for theta in e.theta}
        require(work, wanted.xreplace(value), outer, "so that the witness exists")
    return replace(found, conditions=tuple(work.conditions))


def generators(t: Statistic, atoms: bool) -> list[sp.Expr]:
    """Simple scalar functions of a statistic: its parts or, with `atoms`, its nodes if it determines them."""
    found = []
    for part in t.written:
        if isinstance(part, Sorted):
            bodies = [b for b in flattened(part.body) if is_random(b)]
            mixed = [sp.Mul(*flattened(part.body))] if len(flattened(part.body)) > 1 else []
            found += [Total(b, part.size) for b in (*bodies, *mixed, *(b**2 for b in bodies))]
        else:
            found.append(part)
    inner = tuple(
        node for part in replace(t, written=tuple(found)).parts for node in nodes(part) if is_random(node)
    )
    simple = replace(t, written=tuple(dict.fromkeys(inner)))
    recovered = atoms and len(simple.written) <= len(found) and simple.recovered_from(t)
    return list(simple.written) if recovered and not recovered.conditions else found


def is_not_zero(work: Work, value: sp.Expr, e: Experiment, domain: Domain) -> bool:
    """Whether `value` is proved non-zero for some parameters. Sizes and constants get conditions."""
    value = tidy(value, domain) if calls(value, sp.gamma) else value
    # Sums of covariates stand for themselves: they are in general position.
    masks = {node: sp.Dummy(positive=True) for node in nodes(value)}
    plain = value.xreplace(masks)
    if not any(sign_at(plain, point) for point in draw(domain, 8, also=symbols(plain))):
        return False
    moving = {
        node: mask for node, mask in masks.items() if depends_on(*e.theta)(node) or node.atoms(sp.Dummy)
    }
    trial = Work()
    trial.conditions += work.conditions
    if not stay_nonzero(trial, value.xreplace(moving), e, domain, "otherwise the witness may be 0"):
        return False
    work.use(trial.done(None))
    return True


def changes(work: Work, value: sp.Expr, e: Experiment, domain: Domain) -> bool:
    """Whether `value` is proved to differ between two parameter values."""
    if not depends_on(*e.theta)(value):
        return False
    copies = {theta: sp.Dummy(theta.name, **theta.assumptions0) for theta in e.theta}
    twice = Domain(
        domain.ranges + tuple(r.xreplace(copies) for r in domain.ranges if r.symbol in copies),
        domain.facts + tuple(fact.xreplace(copies) for fact in domain.facts),
    )
    return is_not_zero(work, value - value.xreplace(copies), e, twice)
