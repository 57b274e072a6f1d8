"""Points at which to refute a statement about a domain: ordinary ones, and ones near its edges."""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Iterator, Sequence

import sympy as sp

from symstat.algebra.signs.enclosure import enclose
from symstat.algebra.signs.points import draw
from symstat.core.domain import Domain, Range

Point = dict[sp.Symbol, sp.Expr]

# Each range is stretched over the whole line, so that a place z is about exp(-|z|) from an end.
_CORNERS = (0.0, -25.0, 25.0, -7.0, 7.0)
_FARTHEST, _MODERATE = max(_CORNERS), 4.5
_MOST_CORNERS = 125


def probes(domain: Domain, count: int) -> Iterator[Point]:
    """Two ordinary points, then `count` whose coordinates are scattered or at a closed end."""
    yield from draw(domain, 2)
    source = random.Random(0)

    def place(r: Range) -> float:
        ends = [side * _FARTHEST for side, closed in ((-1, r.lower_closed), (1, r.upper_closed)) if closed]
        return source.choice([*ends, *(source.uniform(-_MODERATE, _MODERATE) for _ in range(3))])

    yield from filter(None, (_at_places(domain, [*map(place, domain.ranges)]) for _ in range(count)))


def corners(domain: Domain) -> dict[tuple[float, ...], Point]:
    """Points with each coordinate in the middle or very near an end, by their places."""
    size, source = len(domain.ranges), random.Random(0)
    places = (
        itertools.product(_CORNERS, repeat=size)
        if len(_CORNERS) ** size <= _MOST_CORNERS
        else (tuple(source.choices(_CORNERS, k=size)) for _ in range(_MOST_CORNERS))
    )
    return {z: point for z in places if (point := _at_places(domain, z))}


def lowest(density: sp.Expr, domain: Domain) -> Point | None:
    """A compass search for a negative value, from the lowest corner."""

    def height(point: Point | None) -> float:
        ball = enclose(density, point) if point else math.nan
        return -math.inf if ball < 0 else float(ball) if ball >= 0 else math.inf

    starts = corners(domain)
    if not starts:
        return None
    least, best = min((height(point), z) for z, point in starts.items())
    for step in (2 / 1.5**k for k in range(16)):
        for i, side in itertools.product(range(len(best)), (-1, 1)):
            z = (*best[:i], best[i] + side * step, *best[i + 1 :])
            if least > 0 and (there := height(_at_places(domain, z))) < least:
                least, best = there, z
    return _at_places(domain, best)


def _at_places(domain: Domain, places: Sequence[float]) -> Point | None:
    point: Point = {}
    for r, z in zip(domain.ranges, places, strict=True):
        r, odds = r.xreplace(point) if r.bound_symbols else r, sp.Rational(f"{math.exp(z):.4g}")
        lower, upper = _ends(r)
        if r.values is not None:
            x = r.values[int(len(r.values) * odds / (1 + odds))]
        elif sp.nan in (lower, upper) or lower > upper or (lower == upper and not r.integer):
            return None
        elif abs(z) >= _FARTHEST and (r.upper_closed if z > 0 else r.lower_closed):
            x = r.upper if z > 0 else r.lower
        elif lower.is_finite:
            x = lower + ((upper - lower) * odds / (1 + odds) if upper.is_finite else odds)
        else:
            x = upper - 1 / odds if upper.is_finite else odds - 1 / odds
        point[r.symbol] = sp.floor(x + sp.S.Half) if r.integer else x
    return point


def _ends(r: Range) -> list[sp.Expr]:
    """The bounds as fractions, infinities or nan."""
    ends = (end if end.is_Number else sp.Float(float(enclose(end, {}))) for end in (r.lower, r.upper))
    return [sp.Rational(end) if end.is_Float else end for end in ends]
