"""Refuse a function that is negative somewhere or does not total 1."""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Iterator, Sequence
from contextlib import suppress

import sympy as sp

from symstat.algebra.enclosure import enclose, holds, sign_at
from symstat.algebra.points import draw
from symstat.algebra.signs import decide, is_nonnegative, is_positive
from symstat.algebra.tidy import tidy
from symstat.algebra.zero import is_zero
from symstat.core.budget import SECOND, limited
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Domain, Range
from symstat.core.errors import InputError, NotApplicable, Undecided
from symstat.core.implicit import is_closed_form
from symstat.core.samples import Variable
from symstat.core.steps import Chain, Named
from symstat.numeric import evaluation
from symstat.numeric.errors import Divergent, Undefined
from symstat.probability import integration
from symstat.render.text import text

Point = dict[sp.Symbol, sp.Expr]

_PROOF_SECONDS = 2  # after this the total is left to numbers
_FIRST_SECONDS = 4  # for the first point: with none, a wrong constant would pass
_NUMERIC_SECONDS = 1
_TOLERANCE = 1e-8
_CORNERS = (0.0, -25.0, 25.0, -7.0, 7.0)  # places for `_charted`: the middle, and near each end
_MOST_CORNERS = 125


def checked(
    density: sp.Expr, support: tuple[Range, ...], outer: Domain, normalize: bool, work: Work
) -> sp.Expr:
    """The density, with its constant if that was asked for."""
    _refuse_empty(support, outer)
    if not is_nonnegative(density, outer.with_ranges(*support)):
        _refuse_negative(density, outer.with_ranges(*support))
        work.note(
            "Density", "That the density is never negative is not proved; a search found no such point."
        )
    where = ", ".join(map(text, support))
    try:
        whole = limited(_PROOF_SECONDS * SECOND, lambda: integration.total(density, support, outer))
    except NotApplicable:
        raise InputError(f"This is not a density: its total over {where} is infinite.") from None
    except Undecided:
        whole = Derivation(_written(density, support))
    doubts = [c.relation for c in whole.conditions if not decide(c.relation, outer)]
    if normalize:
        if whole.value == 0:
            raise InputError(f"This is not a density: it is 0 throughout {where}.")
        density = density / whole.value
        if is_closed_form(density):
            density = tidy(density, outer.with_ranges(*support))
        label = Named("f", *(r.symbol for r in support))
        work.note(
            "Normalising constant",
            "The total over {} is {}.",
            support,
            whole.value,
            display=Chain(label, density),
        )
        unknown = not is_closed_form(whole.value)
    else:
        unknown = whole.value != 1 and not is_zero(whole.value - 1, outer)
        if unknown:
            _refuse_total(whole.value, doubts, outer, where)
    if not unknown and not doubts:
        return density
    # Where the formula for the total may not hold, or says nothing, the density itself is added up.
    tried = [*probes(outer, 24), *_corners(outer).values()] if doubts else probes(outer, 4)
    points = [p for p in tried if unknown or not all(holds(d, p) for d in doubts)]
    passed: list[Point] = []
    with suppress(Undecided):
        adding = _add_up(density, support, points[:6], whole, normalize and unknown)
        limited(_FIRST_SECONDS * SECOND, lambda: passed.extend(itertools.islice(adding, 1)))
        limited(_NUMERIC_SECONDS * SECOND, lambda: passed.extend(adding))
    if unknown:
        found = f"it was so in numbers at {len(passed)} point(s)" if passed else "nor could it be computed"
        work.note("Density", f"That the total is {'finite' if normalize else '1'} is not proved; {found}.")
    elif points:
        work.note("Density", "The total is proved to be 1 only for {}.", sp.And(*doubts))
    return density


def _at(point: Point, expr: sp.Basic) -> str:
    values = [f"{text(s)} = {float(v):.6g}" for s, v in point.items() if expr.has(s)]
    return f" at {', '.join(values)}" if values else ""


def _refuse_empty(support: tuple[Range, ...], outer: Domain) -> None:
    """An integral from a to b is not the total where b < a, though it may well be 1."""
    for r in support:
        width = r.upper - r.lower + int(r.integer)
        if r.values or width.has(sp.oo, Variable) or is_positive(width, outer):
            continue
        for point in (*probes(outer, 40), *_corners(outer).values()):
            if sign_at(width, point) in (-1, 0):
                raise InputError(f"This is not a density: its support {text(r)} is empty{_at(point, width)}.")


def _refuse_negative(density: sp.Expr, domain: Domain) -> None:
    for point in probes(domain, 40):
        ball = enclose(density, point)
        if ball < 0:
            raise InputError(f"This is not a density: it is negative{_at(point, density)}.")
        for part in density.atoms(sp.Pow, sp.log) if not ball.is_finite() else ():
            fractional = isinstance(part, sp.log) or not part.exp.xreplace(point).is_integer
            if fractional and sign_at(part.args[0], point) == -1 and density.evalf(subs=point).has(sp.I):
                raise InputError(f"This is not a density: {text(part)} is not real{_at(point, part)}.")
    if (low := _lowest(density, domain)) and enclose(density, low) < 0:
        raise InputError(f"This is not a density: it is negative{_at(low, density)}.")


def _lowest(density: sp.Expr, domain: Domain) -> Point | None:
    """A compass search for a negative value, from the lowest corner."""

    def height(point: Point | None) -> float:
        ball = enclose(density, point) if point else math.nan
        return -math.inf if ball < 0 else float(ball) if ball >= 0 else math.inf

    corners = _corners(domain)
    if not corners:
        return None
    least, best = min((height(point), z) for z, point in corners.items())
    for step in (2 / 1.5**k for k in range(16)):
        for i, side in itertools.product(range(len(best)), (-1, 1)):
            z = (*best[:i], best[i] + side * step, *best[i + 1 :])
            if least > 0 and (there := height(_charted(domain, z))) < least:
                least, best = there, z
    return _charted(domain, best)


def _corners(domain: Domain) -> dict[tuple[float, ...], Point]:
    """Points with each coordinate in the middle or very near an end, by their places."""
    size, source = len(domain.ranges), random.Random(0)
    places = (
        itertools.product(_CORNERS, repeat=size)
        if len(_CORNERS) ** size <= _MOST_CORNERS
        else (tuple(source.choices(_CORNERS, k=size)) for _ in range(_MOST_CORNERS))
    )
    return {z: point for z in places if (point := _charted(domain, z))}


def _charted(domain: Domain, places: Sequence[float]) -> Point | None:
    """The point of the domain at these places, each range being stretched over the whole line."""
    point: Point = {}
    for r, z in zip(domain.ranges, places, strict=True):
        r, e = r.xreplace(point) if r.bound_symbols else r, sp.Rational(math.exp(z))
        lower, upper = _ends(r)
        if r.values is not None:
            x = r.values[int(len(r.values) * e / (1 + e))]
        elif sp.nan in (lower, upper) or lower > upper or (lower == upper and not r.integer):
            return None
        elif lower.is_finite:
            x = lower + ((upper - lower) * e / (1 + e) if upper.is_finite else e)
        else:
            x = upper - 1 / e if upper.is_finite else e - 1 / e
        point[r.symbol] = sp.floor(x + sp.S.Half) if r.integer else x
    return point


def _refuse_total(total: sp.Expr, doubts: list[sp.Basic], domain: Domain, where: str) -> None:
    if not is_closed_form(total):
        return
    for point in probes(domain, 24):
        if all(holds(doubt, point) for doubt in doubts) and sign_at(total - 1, point):
            raise InputError(
                f"This is not a density: its total over {where} is {text(tidy(total, domain))}, not 1. "
                "Check the support and the constant, or pass normalize=True."
            )


def _add_up(
    density: sp.Expr,
    support: tuple[Range, ...],
    points: list[Point],
    whole: Derivation[sp.Expr],
    finite: bool,
) -> Iterator[Point]:
    """Refute by numbers that the total is 1, or with `finite` that there is one; yield where we cannot."""
    total = whole.value if finite else _written(density, support)
    for point in dict.fromkeys(tuple(item for item in p.items() if total.has(item[0])) for p in points):
        at = _at(dict(point), total)
        try:
            value = evaluation.evaluate(total, dict(point), digits=10)
        except Divergent:
            raise InputError(f"This is not a density: its total is infinite{at}.") from None
        except (Undecided, Undefined):
            continue  # no number, so nothing is refuted
        if not finite and abs(value - 1) > _TOLERANCE:
            raise InputError(f"This is not a density: its total is {float(value):.9g}{at}, not 1.")
        yield dict(point)


def _written(density: sp.Expr, support: tuple[Range, ...]) -> sp.Expr:
    """The total, left unevaluated."""
    for r in reversed(support):
        if r.values:
            density = sp.Add(*(density.xreplace({r.symbol: v}) for v in r.values))
        else:
            u = sp.Dummy(r.symbol.name, **r.symbol.assumptions0)
            density = (sp.Sum if r.integer else sp.Integral)(
                density.xreplace({r.symbol: u}), (u, r.lower, r.upper)
            )
    return density


def probes(domain: Domain, count: int) -> Iterator[Point]:
    """Ordinary points, then points whose coordinates are each near an end or between the ends."""
    yield from draw(domain, 2)
    source = random.Random(0)
    for _ in range(count):
        point: Point = {}
        for r in domain.ranges:
            options = _options(r.xreplace(point), source)
            if not options:
                break
            point[r.symbol] = source.choice(options)
        else:
            yield point


def _ends(r: Range) -> list[sp.Expr]:
    """The bounds as fractions, infinities or nan."""
    ends = (end if end.is_Number else sp.Float(float(enclose(end, {}))) for end in (r.lower, r.upper))
    return [sp.Rational(end) if end.is_Float else end for end in ends]


def _options(r: Range, source: random.Random) -> list[sp.Expr]:
    if r.values is not None:
        return list(r.values)
    lower, upper = _ends(r)
    if sp.nan in (lower, upper):
        return []
    reach = source.choice((3, 12, 60))
    low = lower if lower.is_finite else min(upper, sp.S.Zero) - reach
    high = upper if upper.is_finite else max(low, sp.S.Zero) + reach
    if r.integer:
        return [low, high, sp.Integer(source.randint(int(low), int(high)))] if low <= high else []
    if low >= high:
        return []
    step = min(high - low, 1) * sp.Rational(source.randint(1, 20), 1009)
    middle = low + (high - low) * sp.Rational(source.randint(1, 1008), 1009)
    closed = [end for end, shut in ((r.lower, r.lower_closed), (r.upper, r.upper_closed)) if shut]
    return [low + step, high - step, middle, *closed]
