"""Conditions as a textbook states them: n > 2, not n/2 - 1 > 0."""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import product as cartesian
from typing import TypeVar

import sympy as sp

from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.size import size
from symstat.algebra.expressions.terms import expanded, linear, product, symbols
from symstat.algebra.signs.deciding import assuming, decide, is_nonnegative, is_positive, range_of
from symstat.algebra.signs.powers import factors, settled
from symstat.algebra.statistics.sums import expand_sums
from symstat.core.claims.general import Claim
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Domain
from symstat.core.experiment import Experiment
from symstat.core.nodes.functions import Indicator
from symstat.core.nodes.samples import Minimum, Total, columns, is_random, nodes
from symstat.core.steps import Condition

V = TypeVar("V")
_MOST_CASES = 24


def plainly(relation: sp.Basic, domain: Domain) -> sp.Basic:
    """An equivalent statement on the domain, without the factors whose sign is known."""
    relation = settled(relation, domain)
    if isinstance(relation, (sp.And, sp.Or)):
        return relation.func(*(plainly(part, domain) for part in relation.args))
    if not relation.is_Relational or relation.has(sp.oo, -sp.oo):
        return relation
    kind, kept = relation.func, []
    for base, exponent in factors(relation.lhs - relation.rhs, domain).items():
        if base == -1 and exponent == 1:
            kind = relation.reversed.func
        elif not is_positive(base, domain):
            kept.append(
                (base, abs(exponent) if exponent.is_Integer and relation.rel_op in "<>" else exponent)
            )
    excess = product(kept)
    if isinstance(excess, sp.log):
        excess = excess.args[0] - 1
    for way in (1, -1):  # a positive power is on the same side of 1 as its base
        power = way * excess + 1
        if power.is_Pow and is_positive(power.base, domain) and is_positive(power.exp, domain):
            excess = way * (power.base - 1)
    if not excess.is_Add:
        stated = kind(0, -excess) if excess.could_extract_minus_sign() else kind(excess, 0)
        return stated.reversed if stated.is_Relational and stated.lhs == 0 else stated
    left = sp.Add(*(term for term in excess.args if not term.could_extract_minus_sign()))
    stated = kind(left, left - excess)
    if stated.is_Relational and not symbols(stated.lhs):
        stated = stated.reversed
    if len(symbols(excess)) == 1 and not nodes(excess):
        (x,) = symbols(excess)
        if (line := linear(excess, x)) and line[0].is_Rational:
            stated = kind(x, -line[1] / line[0]) if line[0] > 0 else kind(-line[1] / line[0], x).reversed
            if range_of(x, domain).integer and stated.is_Relational and stated.rhs.is_Rational:
                rounding = sp.floor if stated.rel_op in (">", "<=") else sp.ceiling
                return stated if stated.rel_op in ("==", "!=") else stated.func(x, rounding(stated.rhs))
    return stated


def require(work: Work, relation: sp.Basic, domain: Domain, reason: str = "") -> Domain:
    """Make a statement a condition of the work, unless it is proved; return the domain where it holds."""
    for part in sp.And.make_args(plainly(relation, domain)):
        work.require(part, reason)
        domain = assuming(domain, part)
    return domain


def require_nonzero(work: Work, divisor: sp.Expr, domain: Domain, reason: str = "") -> None:
    """Make it a condition that each factor of a divisor is non-zero."""
    for base, exponent in factors(factor(divisor), domain).items():
        if symbols(base) and not exponent.is_negative:
            one_sided = is_nonnegative(base, domain)
            require(work, base > 0 if one_sided else sp.Ne(expanded(base), 0), domain, reason)


def require_generic(work: Work, expr: sp.Expr, e: Experiment, domain: Domain, reason: str) -> None:
    """Make it a condition that the known constants do not make an expression 0 throughout."""
    for base, exponent in factors(factor(expr), domain).items():
        if exponent.is_positive and not is_random(base) and symbols(base).isdisjoint(e.theta):
            require_nonzero(work, base, domain, reason)


def for_every_observation(relation: sp.Basic, e: Experiment) -> sp.Basic:
    """A statement on one observation's columns, as one on the whole sample."""
    if not (found := columns(relation)):
        return relation
    n = e.sample_of(min(found, key=str)).size
    if not relation.is_Relational or relation.rel_op in ("==", "!="):
        return sp.Eq(Total(Indicator(sp.Not(relation).to_nnf()), n), 0)
    least = expand_sums(Minimum(relation.gts - relation.lts, n), e.full_domain)
    return plainly(least > 0 if relation.rel_op in "<>" else least >= 0, e.full_domain)


def under(domain: Domain, *sources: Derivation[object] | Work) -> Domain:
    """The part of the domain where the conditions of these derivations hold."""
    return assuming(domain, *(c.relation for source in sources for c in source.conditions))


def concluded(work: Work, value: V, domain: Domain, claim: Claim | None = None) -> Derivation[V]:
    """The finished derivation, with the fewest conditions."""
    return replace(work.done(value, claim), conditions=fewest(work.conditions, domain))


def fewest(conditions: tuple[Condition, ...] | list[Condition], domain: Domain) -> tuple[Condition, ...]:
    """Drop each condition that the others imply, and each alternative that they rule out."""
    kept = list(conditions)
    for condition in [c for c in conditions if isinstance(c.relation, sp.Or)]:
        others = assuming(domain, *(c.relation for c in kept if c is not condition))
        kept[kept.index(condition)] = Condition(settled(condition.relation, others), condition.reason)
    for condition in list(kept):
        rest = [c for c in kept if c is not condition]
        if decide(condition.relation, assuming(domain, *(c.relation for c in rest))):
            kept = rest
    return tuple(_in_cases(kept, domain))


def _in_cases(conditions: list[Condition], domain: Domain) -> list[Condition]:
    """Several lists of alternatives as one, of the combinations that can occur, if that is shorter."""
    lists = [c for c in conditions if isinstance(c.relation, sp.Or)]
    if len(lists) < 2 or math.prod(len(c.relation.args) for c in lists) > _MOST_CASES:
        return conditions
    others = [c for c in conditions if c not in lists]
    domain, cases = assuming(domain, *(c.relation for c in others)), []
    for chosen in cartesian(*(c.relation.args for c in lists)):
        parts = tuple(dict.fromkeys(chosen))
        rests = (assuming(domain, *(other for other in parts if other != part)) for part in parts)
        if not any(decide(part, rest) is False for part, rest in zip(parts, rests, strict=True)):
            cases.append(sp.And(*(c.relation for c in fewest(list(map(Condition, parts)), domain))))
    for case in list(cases):
        rest = list(cases)
        rest.remove(case)
        if decide(sp.Or(*rest), assuming(domain, case)):
            cases = rest
    joined = sp.Or(*cases)
    if not cases or size(joined) >= sum(size(c.relation) for c in lists):
        return conditions
    return others if joined is sp.true else [*others, Condition(joined, lists[0].reason)]
