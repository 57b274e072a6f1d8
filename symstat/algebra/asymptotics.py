"""Leading behaviour at the end of an interval: limits, and whether an integral or series converges there."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symstat.algebra.derivative import derivative
from symstat.algebra.powers import normal
from symstat.algebra.rational import factor
from symstat.algebra.signs import NEGATIVE, NULL, POSITIVE, is_nonnegative, is_nonzero, is_positive, signs
from symstat.algebra.special import as_gamma, calls
from symstat.algebra.terms import ONE, ZERO, base_and_exponent, from_terms, holding, symbols, terms
from symstat.algebra.zero import is_zero
from symstat.core.budget import cached
from symstat.core.domain import Domain, Range
from symstat.core.functions import Indicator, NormalCDF, NormalPDF
from symstat.core.records import record

S = sp.Dummy("s", positive=True)  # the variable that tends to infinity
_DEPTH = 5
_SMOOTH = (
    sp.sin,
    sp.cos,
    sp.atan,
    sp.asinh,
    NormalCDF,
    sp.Abs,
    sp.asin,
    sp.acos,
    sp.tan,
    sp.besseli,
    sp.besselk,
)


class _Unknown(Exception):
    """The leading term is out of reach."""


@record
class Leading:
    """coefficient * exp(growth) * S^power * log(S)^logs, where each term of growth outruns log(S)."""

    coefficient: sp.Expr
    growth: sp.Expr = ZERO
    power: sp.Expr = ZERO
    logs: sp.Expr = ZERO

    def __mul__(self, other: Leading) -> Leading:
        mine, theirs = (self.growth, self.power, self.logs), (other.growth, other.power, other.logs)
        return Leading(
            self.coefficient * other.coefficient, *(a + b for a, b in zip(mine, theirs, strict=True))
        )

    def __pow__(self, k: sp.Expr) -> Leading:
        return Leading(self.coefficient**k, self.growth * k, self.power * k, self.logs * k)

    def scale(self) -> sp.Expr:
        return sp.exp(self.growth) * S**self.power * sp.log(S) ** self.logs


def towards(x: sp.Symbol, end: sp.Expr, side: int) -> dict[sp.Symbol, sp.Expr]:
    """x as S grows, when x approaches `end` from above (side 1) or from below (side -1)."""
    return {x: S if end == sp.oo else -S if end == -sp.oo else end + side / S}


def leading(expr: sp.Expr, domain: Domain) -> Leading | None:
    """The leading term as S tends to infinity. Its coefficient is non-zero but for special constants."""
    try:
        return _leading(_prepared(as_gamma(expr), domain), domain, _DEPTH)
    except _Unknown:
        return None


def trend(term: Leading, domain: Domain) -> int | None:
    """1 if the term's size tends to infinity, -1 if to 0, and 0 if it is constant."""
    try:
        return _trend(term, domain, _DEPTH)
    except _Unknown:
        return None


def limit(expr: sp.Expr, x: sp.Symbol, end: sp.Expr, side: int, domain: Domain) -> sp.Expr | None:
    """The limit, perhaps infinite, as x approaches `end` from above (side 1) or below (side -1)."""
    term = leading(expr.xreplace(towards(x, end, side)), domain)
    if term is None or term.coefficient == 0:
        return term and ZERO
    way = trend(term, domain)
    if way == 1:
        return {POSITIVE: sp.oo, NEGATIVE: -sp.oo}.get(signs(term.coefficient, domain))
    return None if way is None else ZERO if way else factor(term.coefficient)


def limits(expr: sp.Expr, r: Range, domain: Domain) -> tuple[sp.Expr, sp.Expr] | None:
    """The limits at the two ends of a range."""
    ends = limit(expr, r.symbol, r.lower, 1, domain), limit(expr, r.symbol, r.upper, -1, domain)
    return None if None in ends else ends


def integrable(term: Leading, domain: Domain) -> sp.Basic | None:
    """The statement that a function with this leading term is absolutely integrable as S tends to infinity.

    Where it is an inequality, the borderline case is left out although a lower term may make it converge.
    """
    if term.coefficient == 0:
        return sp.true
    if term.growth != 0:
        rate = leading(term.growth, domain)
        return rate and rate.coefficient < 0
    excess = factor(term.power + 1)
    return term.logs < -1 if excess == 0 else excess < 0


def diverges(term: Leading, domain: Domain) -> bool:
    """Whether a function with this leading term is proved not to be integrable, for any constants."""
    if not is_nonzero(factor(term.coefficient), domain):
        return False
    if term.growth != 0:
        return trend(term, domain) == 1
    slow = is_nonnegative(term.power + 1, domain) and is_nonnegative(term.logs + 1, domain)
    return slow or is_positive(term.power + 1, domain)


def _prepared(expr: sp.Expr, domain: Domain) -> sp.Expr:
    """Take the leading scale out of each logarithm, so that log(S + 1) - log(S) cancels on sight."""
    expr, rule = normal(expr, domain), {}
    for call in calls(expr, sp.log):
        if calls(call.args[0], sp.Add) and (term := leading(call.args[0], domain)) and term.logs == 0:
            rest = from_terms(terms(call.args[0] / term.scale(), holding(S)))
            rule[call] = term.growth + term.power * sp.log(S) + sp.log(rest)
    return expr.xreplace(rule)


def _sign(expr: sp.Expr, domain: Domain) -> int:
    found = signs(expr, domain)
    if found not in (POSITIVE, NEGATIVE, NULL):
        raise _Unknown
    return sum(found)


def _trend(term: Leading, domain: Domain, depth: int) -> int:
    if (growth := factor(term.growth)) != 0:
        return _sign(_leading(growth, domain, depth).coefficient, domain)
    return _sign(term.power, domain) or _sign(term.logs, domain)


@cached
def _leading(expr: sp.Expr, domain: Domain, depth: int) -> Leading:
    if S not in symbols(expr):
        if expr.has(sp.nan, sp.zoo, sp.oo, -sp.oo):
            raise _Unknown
        return Leading(expr)
    if expr == S:
        return Leading(ONE, power=ONE)
    if expr.is_Mul:
        found = Leading(ONE)
        for arg in expr.args:
            found *= _leading(arg, domain, depth)
        return found
    if expr.is_Add:
        return _of_sum(expr, domain, depth)
    base, exponent = base_and_exponent(expr)
    if base is expr:
        return _of_function(expr, domain, depth)
    if S in symbols(exponent):
        if not is_positive(base, domain) and _sign(_leading(base, domain, depth).coefficient, domain) != 1:
            raise _Unknown
        return _of_exponential(exponent * _prepared(sp.log(base), domain), domain, depth)
    inner = _leading(base, domain, depth)
    if inner.coefficient == 0 and not is_positive(exponent, domain):
        raise _Unknown
    if not exponent.is_positive and not is_nonzero(inner.coefficient, domain):
        raise _Unknown
    return inner**exponent


def _of_sum(expr: sp.Expr, domain: Domain, depth: int) -> Leading:
    best: Leading | None = None
    for key, c in terms(expr, holding(S)).items():
        term = Leading(c) * _leading(key, domain, depth)
        if term.coefficient == 0:
            continue
        way = (
            1
            if best is None
            else _trend(
                replace(term, coefficient=ONE) * replace(best, coefficient=ONE) ** -ONE, domain, depth
            )
        )
        if best is None or way > 0:
            best = term
        elif way == 0:
            best = replace(best, coefficient=best.coefficient + term.coefficient)
    if best is None:
        return Leading(ZERO)
    if not is_zero(best.coefficient, domain):
        return replace(best, coefficient=factor(best.coefficient))
    scale = replace(best, coefficient=ONE)
    if _trend(scale, domain, depth) < 0:  # it tends to 0 as it stands
        return _of_vanishing(expr, domain, depth)
    return scale * _of_vanishing(from_terms(terms(expr / scale.scale(), holding(S))), domain, depth)


def _of_vanishing(expr: sp.Expr, domain: Domain, depth: int) -> Leading:
    """By L'Hopital's rule, for a function that tends to 0."""
    if not depth:
        raise _Unknown
    slope = _leading(factor(derivative(expr, S)), domain, depth - 1)
    if slope.coefficient == 0:
        return slope
    if slope.growth != 0:
        return slope * _leading(derivative(slope.growth, S), domain, depth - 1) ** -ONE
    if _sign(slope.power + 1, domain):
        return slope * Leading(1 / (slope.power + 1), power=ONE)
    return slope * Leading(1 / (slope.logs + 1), power=ONE, logs=ONE)


def _of_exponential(argument: sp.Expr, domain: Domain, depth: int) -> Leading:
    """Peel leading terms off the argument until the rest tends to 0."""
    found, rest = Leading(ONE), []
    for key, c in terms(argument, holding(S)).items():
        term = _leading(key, domain, depth)
        if term.scale() == key:  # needs no comparison with the others, which symbolic powers may not allow
            found *= _exponential_of_scale(replace(term, coefficient=c), domain, depth)
        else:
            rest.append(key * c)
    remainder = sp.Add(*rest)
    for _ in range(4):
        term = _leading(remainder, domain, depth)
        if term.coefficient == 0 or _trend(term, domain, depth) < 0:
            return found
        found *= _exponential_of_scale(term, domain, depth)
        if term.scale() == 1:
            return found
        remainder -= term.coefficient * term.scale()
    raise _Unknown


def _exponential_of_scale(term: Leading, domain: Domain, depth: int) -> Leading:
    way = _trend(term, domain, depth)
    if way <= 0:
        return Leading(ONE if way else sp.exp(term.coefficient))
    if term.scale() == sp.log(S):
        return Leading(ONE, power=term.coefficient)
    if _trend(term * Leading(ONE, logs=-ONE), domain, depth) <= 0:
        raise _Unknown
    return Leading(ONE, growth=term.coefficient * term.scale())


def _of_function(expr: sp.Expr, domain: Domain, depth: int) -> Leading:
    def of(e: sp.Expr) -> Leading:
        return _leading(e, domain, depth)

    if isinstance(expr, Indicator):

        def eventually(atom: sp.Basic) -> sp.Basic:
            return atom.func(_sign(of(atom.lhs - atom.rhs).coefficient, domain), 0)

        return Leading(Indicator(expr.condition.replace(lambda e: e.is_Relational, eventually)))
    if isinstance(expr, (sp.Min, sp.Max)):
        first, rest = expr.args[0], expr.func(*expr.args[1:])
        larger = _sign(of(first - rest).coefficient, domain) > 0
        return of(first if larger == isinstance(expr, sp.Max) else rest)
    if not isinstance(expr, sp.Function) or any(S in symbols(arg) for arg in expr.args[:-1]):
        raise _Unknown
    z = expr.args[-1]
    inner = of(z)
    if isinstance(expr, sp.Abs):
        return replace(inner, coefficient=abs(inner.coefficient))
    if isinstance(expr, sp.sign):
        return Leading(sp.S(_sign(inner.coefficient, domain)))
    way = _trend(inner, domain, depth)
    if isinstance(expr, sp.log) and way:
        if not is_nonzero(inner.coefficient, domain):
            raise _Unknown
        if inner.growth != 0:
            return of(inner.growth)
        if _sign(inner.power, domain):
            return Leading(inner.power, logs=ONE)
        raise _Unknown
    if way > 0:
        return _at_infinity(expr, _sign(inner.coefficient, domain), domain, depth)
    point = ZERO if way else inner.coefficient
    if isinstance(expr, (sp.gamma, sp.polygamma)) and point == 0:
        k = expr.args[0] if isinstance(expr, sp.polygamma) else None
        return inner**-ONE if k is None else Leading((-1) ** (k + 1) * sp.factorial(k)) * inner ** (-k - 1)
    regular = isinstance(expr, (sp.log, sp.gamma, sp.polygamma)) and is_positive(point, domain)
    value = expr.func(*expr.args[:-1], point)
    if not (regular or isinstance(expr, _SMOOTH)) or value.has(sp.zoo, sp.oo, sp.nan):
        raise _Unknown
    return _of_vanishing(expr, domain, depth) if is_zero(value, domain) else Leading(value)


def _at_infinity(call: sp.Expr, sign: int, domain: Domain, depth: int) -> Leading:
    z = call.args[-1]
    if isinstance(call, NormalCDF):
        like = ONE if sign > 0 else -NormalPDF(z).definition() / z
    elif isinstance(call, sp.atan):
        like = sign * sp.pi / 2
    elif isinstance(call, sp.asinh):
        like = sign * sp.log(sign * z)
    elif isinstance(call, (sp.floor, sp.ceiling)):
        like = z
    elif sign > 0 and isinstance(call, sp.gamma):
        like = sp.sqrt(2 * sp.pi) * z ** (z - sp.S.Half) * sp.exp(-z)  # Stirling
    elif sign > 0 and isinstance(call, sp.polygamma) and call.args[0].is_Integer:
        k = call.args[0]
        like = sp.log(z) if k == 0 else (-1) ** (k + 1) * sp.gamma(k) / z**k
    elif sign > 0 and isinstance(call, (sp.besseli, sp.besselk)):
        like = (
            sp.exp(z) / sp.sqrt(2 * sp.pi * z)
            if isinstance(call, sp.besseli)
            else sp.exp(-z) * sp.sqrt(sp.pi / (2 * z))
        )
    else:
        raise _Unknown
    return _leading(like, domain, depth)
