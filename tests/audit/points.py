"""Points of a domain, edges and large samples included, and values there in ball arithmetic.

Only the table of functions is shared with the engine. What has no value is nan, and refutes nothing.
"""

import math
import random
from functools import lru_cache, reduce

import sympy as sp
from flint import arb

from symstat.algebra.signs.enclosure import BALL_CONSTANTS, BALL_FUNCTIONS
from symstat.core.domain import Range
from symstat.core.nodes import samples
from symstat.core.nodes.functions import Indicator

NAN = arb.nan()
ROWS = 4  # a sample is three observations, and then copies of a fourth
SIGNS = {">": {1}, ">=": {0, 1}, "<": {-1}, "<=": {-1, 0}, "==": {0}, "!=": {-1, 1}}
STYLES = ("moderate", "awkward", "large", "awkward")
SPECIAL = (0, 1, -1, 2, 0.5, 3, 4, -2)
GAPS = (2.0**-20, 2.0**-6, 40.0, 1024.0)


def sign(ball):
    return 1 if ball > 0 else -1 if ball < 0 else 0 if ball.is_zero() else None


def value(expr, point, row=0):
    """The value at a point, which holds a list of balls for each column."""
    if expr.is_Rational:
        return arb(expr.p) / expr.q
    if expr.is_Symbol:
        found = point.get(expr, NAN)
        return found[row] if isinstance(found, list) else found
    if expr in BALL_CONSTANTS:
        return BALL_CONSTANTS[expr]()
    if isinstance(expr, Indicator):
        verdict = truth(expr.condition, point, row)
        return NAN if verdict is None else arb(int(verdict))
    if isinstance(expr, samples.SampleNode):
        return _statistic(expr, point)
    if type(expr) not in BALL_FUNCTIONS:
        return NAN
    args = [value(arg, point, row) for arg in expr.args]
    found = BALL_FUNCTIONS[type(expr)](*args) if all(arg.is_finite() for arg in args) else NAN
    return found if found.is_finite() else NAN


def _statistic(node, point):
    counts = [value(arg, point).unique_fmpz() for arg in node.args[1:]]
    if isinstance(node, samples.Sorted) or any(count is None or count < 1 for count in counts):
        return NAN
    n = int(counts[-1])
    if isinstance(node, samples.Observation):
        return value(node.body, point, min(n, ROWS) - 1)
    copies = [1] * min(n, ROWS - 1) + [n - ROWS + 1] * (n >= ROWS)
    terms = [(value(node.body, point, row), k) for row, k in enumerate(copies)]
    if not all(term.is_finite() for term, _ in terms):
        return NAN
    total = sum(term * k for term, k in terms)
    if isinstance(node, (samples.Total, samples.Mean)):
        return total if isinstance(node, samples.Total) else total / n
    if isinstance(node, samples.SampleVariance):
        return sum((term - total / n) * (term - total / n) * k for term, k in terms) / (n - 1)
    if isinstance(node, samples.Product):
        return math.prod(term**k for term, k in terms)
    if isinstance(node, (samples.Minimum, samples.Maximum)):
        return reduce(arb.min if isinstance(node, samples.Minimum) else arb.max, (term for term, _ in terms))

    def ranked(rank):
        for term, k in sorted(terms, key=lambda pair: pair[0].mid()):
            if (rank := rank - k) <= 0:
                return term
        return NAN

    return (
        (ranked((n + 1) // 2) + ranked(n // 2 + 1)) / 2
        if isinstance(node, samples.Median)
        else ranked(counts[0])
    )


def truth(statement, point, row=0):
    if statement in (sp.true, sp.false):
        return bool(statement)
    if not isinstance(statement, (sp.Rel, sp.And, sp.Or, sp.Not)):
        return None
    if statement.is_Relational:
        found = sign(value(statement.lhs, point, row) - value(statement.rhs, point, row))
        return None if found is None else found in SIGNS[statement.rel_op]
    parts = [truth(part, point, row) for part in statement.args]
    if isinstance(statement, sp.Not):
        return sp.core.logic.fuzzy_not(parts[0])
    return (sp.core.logic.fuzzy_and if isinstance(statement, sp.And) else sp.core.logic.fuzzy_or)(parts)


@lru_cache(maxsize=4096)
def _assumed(symbol):
    """The range that SymPy's assumptions give."""
    lower = sp.S.Zero if symbol.is_nonnegative else -sp.oo
    upper = sp.S.Zero if symbol.is_nonpositive else sp.oo
    if symbol.is_integer:
        lower, upper = sp.S.One if symbol.is_positive else lower, -sp.S.One if symbol.is_negative else upper
    return Range(
        symbol, lower, upper, not symbol.is_positive, not symbol.is_negative, bool(symbol.is_integer)
    )


def within(r, ball, point, row=0):
    """Whether the ball is in the range; None if that cannot be told."""
    if r.values is not None:
        gaps = [sign(ball - value(v, point, row)) for v in r.values]
        return True if 0 in gaps else None if None in gaps else False
    verdicts = [ball.is_integer() or (None if ball.contains_integer() else False)] if r.integer else []
    for end, closed, way in ((r.lower, r.lower_closed, 1), (r.upper, r.upper_closed, -1)):
        if end not in (sp.oo, -sp.oo):
            side = sign(way * (ball - value(end, point, row)))
            verdicts.append(None if side is None else side > 0 or (side == 0 and closed))
    return sp.core.logic.fuzzy_and(verdicts)


def _candidate(r, point, row, source, style):
    if r.values is not None:
        return value(source.choice(r.values), point, row)
    ends = [
        (value(end, point, row), way)
        for end, way in ((r.lower, 1), (r.upper, -1))
        if end not in (sp.oo, -sp.oo)
    ]
    start, way = source.choice(ends or [(arb(0), 1), (arb(0), -1)])
    share = source.randrange(64, 960) / 1024
    if style == "large" and r.integer and len(ends) < 2:
        found = start + way * source.choice(GAPS[2:])
    elif style == "awkward" and source.random() < 0.6:
        found = source.choice((arb(source.choice(SPECIAL)), start, start + way * source.choice(GAPS)))
    elif len(ends) == 2:
        found = ends[0][0] + share * (ends[1][0] - ends[0][0])
    else:
        found = start + way * share * (8 if r.integer else 3)
    return found.mid().floor() if r.integer or r.symbol.is_integer else found


def _draw(r, point, row, source, style):
    for _ in range(4):
        ball = _candidate(r, point, row, source, style)
        if ball.is_finite() and within(r, ball, point, row) and within(_assumed(r.symbol), ball, point):
            return ball
    return None


def points(domain, *exprs, count=16, awkward=True):
    """Points that are proved to be in the domain. With `awkward`, most have edges and special values."""
    loose = set().union(*(e.free_symbols for e in exprs)) - {r.symbol for r in domain.ranges}
    return _points(domain, frozenset(loose), count, awkward)


@lru_cache(maxsize=4096)
def _points(domain, loose, count, awkward):
    others = loose.union(*(r.bound_symbols for r in domain.ranges), *(f.free_symbols for f in domain.facts))
    others -= {r.symbol for r in domain.ranges}
    ranges = (*map(_assumed, sorted(others, key=sp.default_sort_key)), *domain.ranges)
    source, found = random.Random(0), []
    for attempt in range(3 * count):
        point = {}
        for r in ranges:
            rows = range(ROWS if isinstance(r.symbol, samples.Column) else 1)
            balls = [
                _draw(r, point, row, source, STYLES[attempt % len(STYLES) if awkward else 0]) for row in rows
            ]
            if any(ball is None for ball in balls):
                break
            point[r.symbol] = balls if len(rows) > 1 else balls[0]
        else:
            if all(truth(fact, point) for fact in domain.facts):
                found.append(point)
        if len(found) == count:
            break
    return found
