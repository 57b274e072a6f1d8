"""Solve clauses for triangular ranges, and give each symbol the assumptions that its range implies."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import product

import sympy as sp

from symstat.algebra.signs.deciding import is_negative, is_nonnegative, is_positive
from symstat.core.domain import Domain, Range
from symstat.core.errors import InputError
from symstat.core.nodes.samples import Variable
from symstat.notation.clauses import Below, Clause

End = tuple[sp.Expr, bool]  # a bound, and whether it is closed
Maker = Callable[[sp.Symbol, dict[str, bool]], sp.Symbol]


def solve_ranges(
    unknowns: Sequence[sp.Symbol], clauses: Iterable[Clause], outer: Domain, make: Maker
) -> tuple[Range, ...]:
    """A range for each unknown, bounded only by earlier ones and by the symbols of `outer`.

    This is Fourier-Motzkin elimination. `make` turns an unknown and its assumptions into its final symbol.
    """
    clauses = list(clauses)
    bounds = [b for clause in clauses for b in clause.bounds if b.small != -sp.oo and b.large != sp.oo]
    ends: dict[sp.Symbol, tuple[list[End], list[End]]] = {}
    for position, unknown in reversed(list(enumerate(unknowns))):
        lowers, uppers = ends[unknown] = [], []
        mine = [b for b in bounds if b.small.has(unknown) or b.large.has(unknown)]
        bounds = [b for b in bounds if b not in mine]
        implied = [later for b in mine for later in _isolate(b, unknown, lowers, uppers, outer)]
        implied += (Below(a, b, c and d) for (a, c), (b, d) in product(lowers, uppers) if a != -b)
        earlier = set(unknowns[:position])
        bounds += (b for b in implied if (b.large - b.small).free_symbols & earlier)
    for small, large, closed in bounds:
        if not (is_nonnegative if closed else is_positive)(large - small, outer):
            raise InputError(f"{small} {'<=' if closed else '<'} {large} is not about a name declared here.")

    ranges: list[Range] = []
    final: dict[sp.Symbol, sp.Symbol] = {}
    for unknown in unknowns:
        domain = outer.with_ranges(*ranges)
        about = [c for c in clauses if c.subjects == (unknown,)]
        lowers, uppers = ([(end.xreplace(final), closed) for end, closed in side] for side in ends[unknown])
        (lower, lower_closed), (upper, upper_closed) = (
            _tightest(lowers, 1, domain),
            _tightest(uppers, -1, domain),
        )
        span = Range(unknown, lower, upper, lower_closed, upper_closed)
        if lists := [[v.xreplace(final) for v in c.values] for c in about if c.values is not None]:
            span = _finite(span, [v for v in lists[0] if all(v in other for other in lists)], domain)
        elif any(c.integer for c in about):
            span = _whole(span)
        width = span.upper - span.lower
        if is_negative(width, domain) or (width == 0 and not span.discrete):
            raise InputError(
                f"The range of {unknown.name} is empty: it runs from {span.lower} to {span.upper}."
            )
        final[unknown] = make(unknown, assumptions(span, domain))
        ranges.append(replace(span, symbol=final[unknown]))
    return tuple(ranges)


def _isolate(bound: Below, x: sp.Symbol, lowers: list[End], uppers: list[End], outer: Domain) -> list[Below]:
    """Add the ends that `bound` gives to x; return what it needs of the other names."""
    small, large, closed = bound
    if small == x and not large.has(x):
        uppers.append((large, closed))
        return []
    if large == x and not small.has(x):
        lowers.append((small, closed))
        return []
    gap = large - small
    if not gap.has(x):
        return [bound]
    rest, part = gap.as_independent(x, as_Add=True)
    part = sp.collect(part, x) if part.is_Add else part
    slope, inner = sp.factor_terms(part).as_independent(x, as_Add=False)
    rising = is_positive(slope, outer)
    if rising or is_negative(slope, outer):
        level = -rest / slope

        def side(term: sp.Expr, end: sp.Expr, above: bool) -> list[Below]:
            return _isolate(Below(*((end, term) if above else (term, end)), closed), x, lowers, uppers, outer)

        if inner == x or (inner.is_Add and inner != part):
            return side(inner, level, rising)
        if isinstance(inner, sp.log):
            inside = Below(sp.S.Zero, inner.args[0], False)
            return side(inner.args[0], sp.exp(level), rising) + _isolate(inside, x, lowers, uppers, outer)
        if not rising and (isinstance(inner, sp.Abs) or (inner.is_Pow and inner.exp == 2)):
            radius = sp.sqrt(level) if inner.is_Pow else level
            needs = side(inner.args[0], -radius, True) + side(inner.args[0], radius, False)
            return [*needs, Below(sp.S.Zero, level, closed)]
    raise InputError(
        f"Cannot solve {small} < {large} for an interval of {x.name}. Write its bounds, as in a < x < b."
    )


def _tightest(ends: list[End], direction: int, domain: Domain) -> End:
    """The greatest of the lower bounds (direction 1), or the least of the upper ones (-1)."""
    kept: list[End] = []
    for end in sorted(dict.fromkeys(ends), key=lambda e: e[1]):
        if not any(is_nonnegative(direction * (other[0] - end[0]), domain) for other in kept):
            kept = [other for other in kept if not is_nonnegative(direction * (end[0] - other[0]), domain)]
            kept.append(end)
    if len(kept) > 1:
        return (sp.Max if direction > 0 else sp.Min)(*(e for e, _ in kept)), all(closed for _, closed in kept)
    return kept[0] if kept else (-direction * sp.oo, False)


def _whole(span: Range) -> Range:
    for end, closed in ((span.lower, span.lower_closed), (span.upper, span.upper_closed)):
        if closed and not end.is_number and not end.is_integer:
            raise InputError(
                f"{span.symbol.name} takes whole values, so declare its end {end} a whole number too."
            )
    lower = sp.ceiling(span.lower) if span.lower_closed else sp.floor(span.lower) + 1
    upper = sp.floor(span.upper) if span.upper_closed else sp.ceiling(span.upper) - 1
    return Range(span.symbol, lower, upper, lower != -sp.oo, upper != sp.oo, integer=True)


def _finite(span: Range, values: list[sp.Expr], domain: Domain) -> Range:
    if not all(v.is_extended_real and v.is_finite for v in values):
        raise InputError(f"The values of {span.symbol.name} must be real numbers.")
    values = [v for v in values if span.relation(v) is not sp.false]
    if not values:
        raise InputError(f"The range of {span.symbol.name} is empty.")
    if all(v.is_number for v in values):
        values.sort()
    else:
        ranks = {v: sum(is_positive(v - other, domain) for other in values) for v in values}
        if len(set(ranks.values())) < len(values):
            raise InputError(f"The values of {span.symbol.name} must be distinct, in an order that is known.")
        values.sort(key=ranks.__getitem__)
    if all(v.is_integer for v in values) and values[-1] - values[0] == len(values) - 1:
        return Range(span.symbol, values[0], values[-1], True, True, integer=True)
    return Range(span.symbol, values[0], values[-1], True, True, values=tuple(values))


def assumptions(span: Range, domain: Domain) -> dict[str, bool]:
    """What SymPy may assume of a symbol in `span`."""
    whole = span.integer or bool(span.values and all(v.is_integer for v in span.values))
    facts = {"integer" if whole else "real": True}
    # an end of a continuous variable has no probability, so it may be taken as open
    attained = span.discrete or not isinstance(span.symbol, Variable)
    for end, closed, strict, weak in (
        (span.lower, span.lower_closed, "positive", "nonnegative"),
        (-span.upper, span.upper_closed, "negative", "nonpositive"),
    ):
        if end != -sp.oo and is_nonnegative(end, domain):
            facts[weak if closed and attained and not is_positive(end, domain) else strict] = True
    return facts
