"""The distribution function of a law of one variable, and its inverse."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

import sympy as sp

from symstat.algebra.expressions.derivative import derivative
from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import ONE, ZERO, depends_on, symbols, terms, times
from symstat.algebra.signs.deciding import decide
from symstat.algebra.signs.enclosure import sign_at
from symstat.algebra.signs.zero import is_zero
from symstat.algebra.solve.inversion import rising_root
from symstat.algebra.solve.lambert import lambert_root
from symstat.calculus import pieces
from symstat.core.budget import cached
from symstat.core.domain import Domain, Range
from symstat.core.errors import Undecided
from symstat.core.law import Atom, Law
from symstat.core.nodes.densest import Crossing
from symstat.core.nodes.functions import Indicator
from symstat.core.nodes.implicit import Implicit, Least, Root, is_closed_form
from symstat.core.nodes.quantiles import TQuantile
from symstat.numeric.evaluate.evaluation import approximate


def from_cdf(support: Range, cdf: sp.Expr, domain: Domain, **known: Any) -> Law:
    """The law with this distribution function, which is continuous but for any `atoms`."""
    t = support.symbol
    density = derivative(cdf, t) if is_closed_form(cdf) else sp.Derivative(cdf, t, evaluate=False)
    return Law.on(support, density, domain, known_cdf=cdf, **known)


def from_table(rows: list[Atom], domain: Domain, **known: Any) -> Law:
    """The law with these probabilities at these values, which are in increasing order."""
    t, values = sp.Dummy("t", real=True), tuple(value for value, _ in rows)
    pmf, cdf = (sp.Add(*(p * Indicator(kind(t, value)) for value, p in rows)) for kind in (sp.Eq, sp.Ge))
    return Law.on(
        Range(t, values[0], values[-1], True, True, values=values), pmf, domain, known_cdf=cdf, **known
    )


@cached
def table(law: Law) -> dict[sp.Expr, sp.Expr]:
    """The probability of each value in increasing order, for a list of values or a short run of fractions."""
    r, t = law.support, law.variable
    if r.values is not None:
        parts = terms(law.density, depends_on(t))
        keys = {value: Indicator(sp.Eq(t, value)) for value in r.values}
        if parts.keys() <= set(keys.values()):  # read them off, which takes one pass
            return {value: parts.get(key, ZERO) for value, key in keys.items()}
        return {value: law.density.xreplace({t: value}) for value in r.values}
    points = r.points() if r.integer and symbols(law.density) == {t} else None
    rows = {point: law.density.xreplace({t: point}) for point in points or ()}
    return rows if all(p.is_Rational for p in rows.values()) else {}


def in_support(law: Law, point: Sequence[sp.Expr]) -> tuple[sp.Basic, sp.Basic]:
    """That a value for each variable is within its bounds, and that it is whole where it has to be."""
    rule = dict(zip(law.variables, point, strict=True))
    bounds = (replace(r.xreplace(rule), symbol=r.symbol).relation(rule[r.symbol]) for r in law.ranges)
    whole = (sp.Eq(sp.floor(rule[r.symbol]), rule[r.symbol]) for r in law.ranges if r.integer)
    return sp.And(*bounds), sp.And(*whole)


def density_at(law: Law, *point: sp.Expr) -> sp.Expr:
    """The density, or the pmf, at any value of each variable."""
    inside = sp.Mul(*map(Indicator, in_support(law, point)))
    return inside and inside * law.density.xreplace(dict(zip(law.variables, point, strict=True)))


def cdf_by_cases(r: Range, cdf: sp.Expr, x: sp.Expr) -> sp.Expr:
    """P(W <= x) with indicators, from a formula in the symbol of r that may have no value outside r."""
    above = pieces.at_most(r.lower, x) if r.discrete or r.lower == -sp.oo else x > r.lower
    inside = Indicator(sp.And(above, r.upper == sp.oo or x < r.upper))
    value = inside and inside * cdf.xreplace({r.symbol: sp.floor(x) if r.discrete else x})
    return value + Indicator(pieces.at_most(r.upper, x))


def is_symmetric(f: sp.Expr, centre: sp.Expr, law: Law) -> bool:
    """Whether a function of the law's variable is proved the same on both sides of the centre."""
    return is_zero(f - f.xreplace({law.variable: 2 * centre - law.variable}), law.domain.over(law.support))


def at_most(law: Law, x: sp.Expr, inside: Law | None = None) -> sp.Expr:
    """P(W <= x). `inside` is a law whose support is known to hold x."""
    r, rows = law.support, table(law)
    if x in (sp.oo, -sp.oo):
        return ONE if x > 0 else ZERO
    if x in (known := dict(law.cdf_at_atoms)):
        return known[x]
    if x in rows:
        return sp.Add(*list(rows.values())[: list(rows).index(x) + 1])
    if r.values is not None:
        return sp.Add(*(p * Indicator(value <= x) for value, p in rows.items()))
    if r.integer and x.is_Integer and (x - r.lower).is_negative:
        return ZERO
    if r.integer and x.is_Integer and (x - r.upper).is_nonnegative:
        return ONE
    if law.off_integers or law.atoms:
        return law.cdf.xreplace({law.variable: x})  # a sum over the values, which holds everywhere
    x = sp.floor(x) if r.integer and not isinstance(x, Root) else x
    above = (
        r.lower.is_infinite
        or (inside and r.lower == inside.support.lower)
        or decide(x >= r.lower, law.domain)
    )
    under = (
        r.upper.is_infinite
        or (inside and r.upper == inside.support.upper)
        or decide(x <= r.upper, law.domain)
    )
    x = x if above else sp.Max(x, r.lower - 1 if r.integer else r.lower, evaluate=False)
    return law.cdf.xreplace({law.variable: x if under else sp.Min(x, r.upper, evaluate=False)})


def mass_at(law: Law, x: sp.Expr, inside: Law | None = None) -> sp.Expr:
    """P(W = x)."""
    if not law.discrete:
        atoms = dict(law.atoms)
        return atoms[x] if x in atoms else sp.Add(*(p * Indicator(sp.Eq(x, point)) for point, p in law.atoms))
    if x in (rows := table(law)):
        return rows[x]
    r, value = law.support, times(law.density.xreplace({law.variable: x}))
    if not r.integer or (inside and (inside.support.lower, inside.support.upper) == (r.lower, r.upper)):
        return value
    return value * Indicator(sp.And(r.relation(x), sp.true if inside else sp.Eq(sp.floor(x), x)))


def less_than(law: Law, x: sp.Expr, inside: Law | None = None) -> sp.Expr:
    """P(W < x)."""
    if law.support.integer and law.support.values is None and inside:
        whole = sp.Dummy(integer=True)
        return at_most(law, x - 1 if x.is_Integer else whole, inside).xreplace({whole: x - 1})
    return at_most(law, x, inside) - mass_at(law, x, inside)


def has_mass_at(law: Law, x: sp.Expr) -> bool:
    """Of a quantile, whether the variable may equal it."""
    return law.discrete or x in dict(law.atoms)


def centre_of(law: Law) -> sp.Expr | None:
    """The point about which a continuous law is proved symmetric."""
    r, density = law.support, derivative(law.cdf, law.variable)
    if not law.continuous or r.lower.is_infinite != r.upper.is_infinite:
        return None
    middle = quantile(law, sp.S.Half) if r.lower.is_infinite else (r.lower + r.upper) / 2
    middle = ZERO if isinstance(middle, TQuantile) else middle
    if middle.has(Least):
        return None
    return middle if is_symmetric(density, middle, law) else None


def quantile(law: Law, p: sp.Expr) -> sp.Expr:
    """The least value at which the distribution function reaches p."""
    r, t, rows = law.support, law.variable, table(law)
    if p in (0, 1):
        return r.upper if p else r.lower
    if rows and is_closed_form(p):
        reached = dict(zip(rows, accumulate(rows.values()), strict=True))
        if not symbols(sp.Tuple(p, *rows.values())):
            return next(value for value in rows if _reaches(law, reached[value], p))
        if r.values is not None and not p.has(sp.Dummy):
            return r.lower + sp.Add(*((b - a) * Indicator(reached[a] < p) for a, b in pairwise(rows)))
    if r.discrete:
        return _as_number(Root.over(sp.Tuple((law.cdf if r.values is None else at_most(law, t)) - p), [r])[0])
    if law.discrete:
        raise Undecided(
            "The values of {} are not evenly spaced, so we cannot find its quantiles.", law.statistic
        )
    # An atom is the quantile if its jump passes p, which a search would find only by bisection.
    tops = {point: at_most(law, point) for point, _ in law.atoms}
    hits = {
        point: _settled(sp.And(tops[point] - mass < p, p <= tops[point]), law.domain)
        for point, mass in law.atoms
    }
    missed = Indicator(sp.Not(sp.Or(*hits.values())).to_nnf())
    on_atoms = sp.Add(*(point * Indicator(hit) for point, hit in hits.items()))
    return on_atoms if missed == 0 else on_atoms + missed * _crossing(law, p)


def _crossing(law: Law, p: sp.Expr) -> sp.Expr:
    """Where the distribution function passes p: solved, piece by piece if need be, or else implicit."""
    r, t = law.support, law.variable
    if not any(map(depends_on(t), calls(law.cdf, (Implicit, sp.Sum, sp.Integral)))):
        level, domain = p, law.domain
        if not p.is_Atom or p.is_Dummy:  # a symbol for it keeps the equation simple
            level = mark = sp.Dummy(positive=True)
            domain = domain.over(Range(mark, ZERO, ONE))
        root = None if law.atoms else rising_root(law.cdf - level, r, domain)
        if root is None and not law.atoms and not law.cdf.has(Indicator):
            root = lambert_root(law.cdf - level, r, domain)
        if root is not None:
            return root.xreplace({level: p})
    if any(map(depends_on(t), calls(law.cdf, sp.Integral))) and not law.atoms:
        return Crossing.over(sp.Tuple(law.cdf - p, law.cdf, p), [r])[0]
    return Least.over(sp.Tuple(law.cdf - p), [r])[0]


def _settled(relation: sp.Basic, domain: Domain) -> sp.Basic:
    found = decide(relation, domain)
    return relation if found is None else sp.S(found)


def _reaches(law: Law, probability: sp.Expr, p: sp.Expr) -> bool:
    if (found := decide(probability >= p, law.domain)) is None:
        raise Undecided("We cannot tell whether the quantile of {} falls on an atom.", law.statistic)
    return found


def _as_number(root: sp.Expr) -> sp.Expr:
    """A whole quantile that holds no symbol, once the signs on both sides of it are proved."""
    if symbols(root) or not (r := root.ranges[0]).integer and not all(v.is_Rational for v in r.values or ()):
        return root
    guess = approximate(root, {})
    values = r.values or [sp.Integer(round(guess)) + k for k in (-1, 0)] if guess == guess else []
    found = [sign_at(root.equations[0].xreplace({r.symbol: v}), {}) for v in values]
    reached = [v for v, sign in zip(values, found, strict=True) if sign != -1]
    proved = reached and None not in found and (r.values or found[0] == -1)
    return reached[0] if proved else root
