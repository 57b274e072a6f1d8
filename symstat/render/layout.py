"""The arrangement of sums and products that a textbook would choose, for both printers."""

from __future__ import annotations

from typing import NamedTuple

import sympy as sp

from symstat.core.functions import Indicator
from symstat.core.samples import Column, Covariate, SampleNode, SampleVariance, Variable

HALF = sp.S.Half


class Power(NamedTuple):
    """A factor. Its base may be a product that SymPy would have split, as in sqrt(2*pi)."""

    base: sp.Expr
    exponent: sp.Expr = sp.S.One


class Fraction(NamedTuple):
    negative: bool
    above: list[Power]
    below: list[Power]


def is_negated(term: sp.Expr) -> bool:
    return bool(term.as_coeff_Mul()[0].is_extended_negative)


def terms(total: sp.Expr) -> list[sp.Expr]:
    """The terms in order, beginning with a positive one: 1 - p, and not -p + 1."""
    ordered = sorted(total.as_ordered_terms(), key=lambda term: (term.is_Rational, term.has(Covariate)))
    if len(ordered) == 2 and ordered[1] == 1 and not ordered[0].is_Atom and not _counts(total):
        ordered.reverse()  # 1 + exp(x)
    first = next((term for term in ordered if not is_negated(term)), ordered[0])
    return [first, *(term for term in ordered if term is not first)]


def shared_denominator(total: sp.Expr) -> bool:
    """Whether a sum reads better over one denominator, as (n - 1)/2 does."""
    denominators = {getattr(term.as_coeff_Mul()[0], "q", 1) for term in total.args}
    plain = all(t.as_coeff_Mul()[1].is_Atom for t in total.args)
    return len(denominators) == 1 and denominators != {1} and plain


def _scaled(total: sp.Expr, factor: sp.Expr | int) -> sp.Expr:
    return sp.Add(*(term * factor for term in total.args))


def _counts(total: sp.Expr) -> bool:
    """Whether a sum is a whole multiple of whole-number symbols, plus a constant."""
    return all(t.as_coeff_Mul()[1].is_Atom and t.as_coeff_Mul()[1].is_integer for t in total.args)


def _rank(power: Power) -> tuple[int, bool]:
    base, exponent = power
    if base is sp.E:
        return 6, False
    if exponent == HALF and not isinstance(base, SampleVariance):
        return 3, False
    if base.is_number and base.is_Atom:
        return (0 if exponent.is_number else 2), not base.is_Rational
    if base.is_Symbol:
        column = isinstance(base, Column)
        return (1 if base.is_integer and exponent.is_number and not column else 2), column
    if isinstance(base, SampleNode):
        return (7 if base.body.args or type(base).__name__ in ("Total", "Product") else 2), True
    return (8 if isinstance(base, Indicator) else 4 if base.is_Add else 5), False


def fraction(product: sp.Expr) -> Fraction:
    """The sign of a product, and its factors above and below the line."""
    coefficient, powers = sp.S.One, []
    for factor in sp.Mul.make_args(product):
        if factor.is_Rational:
            coefficient *= factor
        elif factor is sp.S.NegativeInfinity:
            coefficient, powers = -coefficient, [*powers, Power(sp.oo)]
        else:
            powers.append(
                Power(*factor.as_base_exp()) if factor.is_Pow or isinstance(factor, sp.exp) else Power(factor)
            )
    powers.sort(key=lambda p: sp.default_sort_key(p.base))
    coefficient = _turn_sums(powers, coefficient)
    coefficient = _gather_roots(powers, coefficient)
    above, below = [], []
    for base, exponent in sorted(
        powers, key=lambda p: _rank(Power(p.base, HALF) if p.exponent == -HALF else p)
    ):
        sinks = base is not sp.E and all(map(is_negated, sp.Add.make_args(exponent)))
        (below if sinks else above).append(Power(base, -exponent if sinks else exponent))
    for side, whole in ((above, abs(coefficient.p)), (below, coefficient.q)):
        if whole != 1:
            side.insert(0, Power(sp.Integer(whole)))
    return Fraction(bool(coefficient < 0), above, below)


def _turn_sums(powers: list[Power], coefficient: sp.Expr) -> sp.Expr:
    """Write -(n - 1) for 1 - n, and 1 - p for -(p - 1). Returns the coefficient that is left."""
    sums = [i for i, (base, exponent) in enumerate(powers) if base.is_Add and exponent.is_Integer]
    for i in sums:
        base, exponent = powers[i]
        if shared_denominator(base):
            scale = base.args[0].as_coeff_Mul()[0].q
            base, coefficient = _scaled(base, scale), coefficient / sp.Integer(scale) ** exponent
        observed = (
            [t for t in base.args if t.has(Variable)]
            if exponent.is_even and not base.as_coeff_Add()[0]
            else []
        )
        if all(map(is_negated, observed or [t for t in base.args if not (t.is_Rational and _counts(base))])):
            base, coefficient = _scaled(base, -1), coefficient * (-1) ** exponent
        powers[i] = Power(base, exponent)
    for i in sums:
        base, exponent = powers[i]
        short = len(base.args) == 2 and base.as_coeff_Add()[0] == -1 and not _counts(base)
        if short and coefficient < 0 and exponent.is_odd and len(powers) > 1:
            powers[i], coefficient = Power(_scaled(base, -1), exponent), -coefficient
    return coefficient


def _gather_roots(powers: list[Power], coefficient: sp.Expr) -> sp.Expr:
    """Join the positive factors that share a fractional exponent, as in sqrt(2*pi) and (2*pi*v)^(n/2)."""
    for i, (base, exponent) in enumerate(powers):
        whole, rest = base.as_coeff_Mul()
        if exponent == HALF and whole.is_Integer and whole > 1 and coefficient.q % whole.p == 0:
            if rest == 1 or (rest.is_positive and sp.numer(rest) == 1):
                powers[i], coefficient = Power(whole / rest, -HALF), coefficient * whole
    groups: dict[sp.Expr, list[Power]] = {}
    for power in powers:
        plain = power.base is not sp.E and not isinstance(power.base, SampleVariance)
        if plain and power.exponent.as_coeff_Mul()[0] in (HALF, -HALF) and power.base.is_positive:
            groups.setdefault(power.exponent, []).append(power)
    for exponent, group in groups.items():
        if len(group) > 1:
            powers[:] = [p for p in powers if p not in group]
            powers.append(
                Power(sp.Mul(*(f for p in group for f in sp.Mul.make_args(p.base)), evaluate=False), exponent)
            )
    return coefficient


def chained(conjunction: sp.Basic) -> list[sp.Basic | tuple[sp.Expr, str, sp.Expr, str, sp.Expr]]:
    """The parts of an `And`, with each pair a < x, x < b joined."""
    parts = list(conjunction.args)
    ordered = [p for p in parts if p.is_Relational and p.rel_op not in ("==", "!=")]
    joined: list = []
    for first in ordered:
        for second in ordered:
            if first in parts and second in parts and first.gts == second.lts and not first.gts.is_number:
                parts = [p for p in parts if p not in (first, second)]
                signs = ["<=" if "=" in p.rel_op else "<" for p in (first, second)]
                joined.append((first.lts, signs[0], first.gts, signs[1], second.gts))
    return joined + parts
