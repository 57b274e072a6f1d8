"""Forms that a book prefers for a final answer, and that are too dear to try at every step."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp

from symstat.algebra.expressions.partial_fractions import apart
from symstat.algebra.expressions.rational import factor, factor_list
from symstat.algebra.expressions.size import shortest, size
from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import depends_on, linear, order_key, split
from symstat.algebra.statistics.refutation import sample_space
from symstat.algebra.statistics.trials import value_on
from symstat.core.experiment import Experiment
from symstat.core.nodes.samples import Observation, Total, is_random, nodes

_LONGEST_SPLIT = 60
_MOST_SAMPLES = 16


def final_form(value: sp.Expr, e: Experiment) -> sp.Expr:
    """The shortest of an answer and its trigonometric, partial-fraction and tabulated forms."""
    return shortest(
        [value, *_by_pythagoras(value), *_in_partial_fractions(value, e), *_on_few_samples(value, e)]
    )


def _by_pythagoras(value: sp.Expr) -> Iterator[sp.Expr]:
    """With sin^2 + cos^2 = 1, also in sums over the sample."""
    if not (value.has(sp.sin) and value.has(sp.cos)):
        return
    for old, new in ((sp.cos, sp.sin), (sp.sin, sp.cos)):
        squares = {
            p: 1 - new(p.base.args[0]) ** 2
            for p in calls(value, sp.Pow)
            if isinstance(p.base, old) and p.exp == 2
        }
        sums = {
            k: k.size - Total(1 - squares[k.body], k.size) for k in calls(value, Total) if k.body in squares
        }
        kept = {k: k for k in nodes(value)}
        if (changed := value.xreplace(squares | kept | sums)) != value:
            yield changed
            yield factor(changed)


def _in_partial_fractions(value: sp.Expr, e: Experiment) -> Iterator[sp.Expr]:
    for n in e.sizes if size(value) <= _LONGEST_SPLIT and not nodes(value) and value.has(sp.Add) else ():
        constant, rest = split(factor(value), depends_on(n))
        if rest.free_symbols == {n} and rest.is_rational_function(n):
            poles = [base for base, k in factor_list(rest)[1] if k < 0]
            if len(poles) > 1 and all(linear(base, n) for base in poles):
                yield sp.Mul(constant, apart(rest, n), evaluate=constant == 1 or not constant.is_Number)


def _on_few_samples(value: sp.Expr, e: Experiment) -> Iterator[sp.Expr]:
    """A function of the data that is, on each possible sample, a line in one of its own parts."""
    if e.sizes or not calls(value, sp.binomial) or depends_on(*e.theta)(value) or not is_random(value):
        return
    space = sample_space(e, bool(calls(value, Observation)))
    if space is None or len(space) > _MOST_SAMPLES:
        return
    wanted = [value_on(value, data, e, {}) for data in space]
    parts = {p for p in sp.preorder_traversal(value) if isinstance(p, sp.Expr) and nodes(p) and p != value}
    for part in sorted(parts, key=order_key):
        points = sorted(
            {(value_on(part, data, e, {}), y) for data, y in zip(space, wanted, strict=True)}, key=str
        )
        if (
            len(points) > 1
            and all(z.is_Rational for point in points for z in point)
            and points[0][0] != points[1][0]
        ):
            (x0, y0), (x1, y1) = points[:2]
            slope = (y1 - y0) / (x1 - x0)
            if all(y == y0 + slope * (x - x0) for x, y in points):
                yield y0 + slope * (part - x0)
