"""The exact law of a statistic on a small finite sample space."""

from __future__ import annotations

import math
from collections import Counter, defaultdict

import sympy as sp

from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import symbols
from symstat.algebra.signs.powers import normal
from symstat.algebra.statistics.refutation import sample_space
from symstat.algebra.statistics.sums import expand_sums
from symstat.algebra.statistics.trials import flattened, value_on
from symstat.core.experiment import Experiment
from symstat.core.nodes.samples import Observation, Sorted

Masses = dict[tuple[sp.Expr, ...], sp.Expr]


def masses(statistic: sp.Tuple, e: Experiment) -> Masses | None:
    """The probability of each value, if the samples can be listed and the values are rational."""
    ordered = bool(calls(statistic, Observation))
    space = None if calls(statistic, Sorted) else sample_space(e, ordered)
    if space is None:
        return None
    parts = expand_sums(statistic, e.full_domain)
    found: dict[tuple[sp.Expr, ...], list[sp.Expr]] = defaultdict(list)
    for data in space:
        value = tuple(flattened(value_on(parts, data, e, {})))
        if not all(v.is_Rational for v in value):
            return None
        probability = sp.S.One
        for listed, s in zip(data, e.samples, strict=True):
            counts = Counter(tuple(row.items()) for row in listed.rows)
            orders = math.factorial(len(listed.rows)) // math.prod(map(math.factorial, counts.values()))
            probability *= sp.Mul(
                1 if ordered else orders, *(s.density.xreplace(dict(row)) ** k for row, k in counts.items())
            )
        found[value].append(probability)
    return {value: factor(normal(sp.Add(*found[value]), e.domain)) for value in sorted(found)}


def event(parts: tuple[sp.Expr, ...], value: tuple[sp.Expr, ...]) -> sp.Basic:
    """The statement that the parts have this value."""
    return sp.And(
        *(sp.Eq(part, v, evaluate=False) for part, v in zip(parts, value, strict=True) if symbols(part))
    )
