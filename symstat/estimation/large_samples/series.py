"""Series in a growing n whose coefficients are bounded in probability, with the order of what is left out."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cmp_to_key

import sympy as sp

from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.terms import ONE
from symstat.algebra.signs.deciding import NEGATIVE, POSITIVE, signs
from symstat.algebra.signs.zero import is_zero
from symstat.core.arguments import InOrder
from symstat.core.domain import Domain

Order = tuple[sp.Expr, ...]  # the exponents of n, log(n) and log(log(n))


def order(power: object = 0, logs: object = 0, loglogs: object = 0) -> Order:
    return tuple(sp.S(k, strict=True) for k in (power, logs, loglogs))


CONSTANT, ROOT = order(), order(-sp.S.Half)
o_p = sp.Function("o_p")


def up_to_vanishing(limit: sp.Expr) -> InOrder:
    return InOrder(limit, o_p(1))


class NeedsMoreTerms(Exception):
    """What was left out of a series matters, so it must be taken further."""


class CaseSplit(Exception):
    """The answer depends on the sign of a function of the parameters, or only on whether it is 0."""

    def __init__(self, on: sp.Expr, signed: bool = True) -> None:
        self.on, self.signed = on, signed


@dataclass(frozen=True)
class Series:
    """Terms from the largest down, plus o_p(`error`). With no error it is exact, with probability -> 1."""

    terms: tuple[tuple[Order, sp.Expr], ...] = ()
    error: Order | None = None

    @staticmethod
    def of(coefficient: sp.Expr, at: Order = CONSTANT) -> Series:
        return Series(((at, coefficient),) if coefficient != 0 else ())

    @staticmethod
    def tending_to(limit: sp.Expr) -> Series:
        """The limit plus o_p(1)."""
        return Series(Series.of(limit).terms, CONSTANT)

    @property
    def size(self) -> Order | None:
        """An order that bounds the whole; None for 0."""
        return self.terms[0][0] if self.terms else self.error

    def scaled(self, by: sp.Expr, at: Order = CONSTANT) -> Series:
        if by == 0:
            return Series()
        return Series(
            tuple((product(k, at), c * by) for k, c in self.terms), self.error and product(self.error, at)
        )


def product(a: Order, b: Order) -> Order:
    return tuple(s if (s := i + j).is_Rational else factor(s) for i, j in zip(a, b, strict=True))


def raised(a: Order, k: sp.Expr | int) -> Order:
    return product(tuple(i * k for i in a), CONSTANT)


def scale(a: Order, n: sp.Expr) -> sp.Expr:
    return n ** a[0] * sp.log(n) ** a[1] * sp.log(sp.log(n)) ** a[2]


class Arithmetic:
    """Sums, products and Taylor series. Exponents may hold parameters, so comparing them needs a domain."""

    domain: Domain

    def sign(self, value: sp.Expr) -> int:
        if value.is_Rational:
            return (value.p > 0) - (value.p < 0)
        found = signs(value, self.domain)
        if found in (POSITIVE, NEGATIVE):
            return sum(found)
        if is_zero(value, self.domain):
            return 0
        raise CaseSplit(value)

    def compare(self, a: Order, b: Order) -> int:
        return next(filter(None, (self.sign(i - j) for i, j in zip(a, b, strict=True) if i != j)), 0)

    def collected(self, terms: Iterable[tuple[Order, sp.Expr]], errors: Iterable[Order | None]) -> Series:
        by_size = cmp_to_key(self.compare)
        error = max(filter(None, errors), key=by_size, default=None)
        alike = defaultdict(list)
        for k, c in terms:
            alike[k].append(c)
        sums = {k: sp.Add(*cs) for k, cs in alike.items() if error is None or self.compare(k, error) >= 0}
        kept = sorted((k for k, c in sums.items() if c != 0), key=by_size, reverse=True)
        return Series(tuple((k, sums[k]) for k in kept), error)

    def add(self, *parts: Series) -> Series:
        return self.collected((term for s in parts for term in s.terms), (s.error for s in parts))

    def multiply(self, *parts: Series) -> Series:
        a = Series.of(ONE)
        for b in parts:
            errors = [product(s.error, t.size) for s, t in ((a, b), (b, a)) if s.error and t.size]
            a = self.collected(((product(i, j), c * d) for i, c in a.terms for j, d in b.terms), errors)
        return a

    def taylor(self, coefficients: Sequence[sp.Expr], step: Series) -> Series:
        """A function with these Taylor coefficients, of a step that tends to 0."""
        if step.size is None:
            return Series.of(coefficients[0])
        rest = Series((), raised(step.size, len(coefficients) - 1))
        parts, power = [rest, Series.of(coefficients[0])], Series.of(ONE)
        for c in coefficients[1:]:
            power = self.add(self.multiply(power, step), rest)
            parts.append(power.scaled(c))
        return self.add(*parts)
