"""FLINT's polynomial arithmetic, sized up first: no time limit can stop a call into C."""

from __future__ import annotations

import math
from typing import Any

from symstat.core.budget import spend
from symstat.core.errors import Undecided

Polynomial = Any  # flint.fmpq_mpoly

_MOST_TERMS = 200_000  # of a product or power
_MOST_BITS = 10**8  # of all the coefficients of a power
_PAIRS_IN_A_UNIT = 500  # products of two terms that take one unit of work
_MOST_PAIRS = 2 * 10**7
_HIGHEST_DEGREE = 5000  # a divisor is sought by dense arithmetic, whose cost grows with the degree
_MOST_DIVIDED = 20_000  # terms of a polynomial whose divisors are sought
_HIGHEST_FACTORED, _MOST_FACTORED = 60, 3000  # degree and terms, beyond which only repeated factors are found
_HIGHEST_IN_SEVERAL = 12  # the same, in any one of several generators


def too_large() -> Undecided:
    return Undecided("This calculation reaches a polynomial that is too large to multiply out.")


def multiplied(a: Polynomial, b: Polynomial) -> Polynomial:
    pairs = len(a) * len(b)
    if pairs > _PAIRS_IN_A_UNIT:
        dense = math.prod(int(j + k + 1) for j, k in zip(a.degrees(), b.degrees(), strict=True))
        if pairs > _MOST_PAIRS or min(pairs, dense) > 10 * _MOST_TERMS:
            raise too_large()
        spend(pairs // _PAIRS_IN_A_UNIT)
    return a * b


def raised(a: Polynomial, k: int) -> Polynomial:
    """a^k, for k >= 0."""
    if k < 2 or a.is_one() or a.is_zero():
        return a**k
    growth = max(c.height_bits() for c in a.coeffs()) + (len(a) - 1).bit_length() - 1  # bits for each factor
    if k * growth > _MOST_BITS:
        raise too_large()
    count = min(math.comb(len(a) - 1 + k, len(a) - 1), math.prod(k * int(d) + 1 for d in a.degrees()))
    if count > _MOST_TERMS or count * k * growth > _MOST_BITS:
        raise too_large()
    spend(count * len(a) // _PAIRS_IN_A_UNIT)
    return a**k


def _is_unwieldy(a: Polynomial) -> bool:
    return len(a) > _MOST_DIVIDED or (len(a) > 1 and a.total_degree() > _HIGHEST_DEGREE)


def common_divisor(a: Polynomial, b: Polynomial) -> Polynomial:
    """The greatest one; of very large polynomials, only the monomial."""
    if not (a.is_zero() or b.is_zero()) and (_is_unwieldy(a) or _is_unwieldy(b)):
        return a.term_content().gcd(b.term_content())
    return a.gcd(b)


def factorised(a: Polynomial) -> tuple[Any, list[tuple[Polynomial, int]]]:
    """A constant, and factors with their powers. They are irreducible unless `a` is large."""
    if _is_unwieldy(a):
        return a.leading_coefficient(), [(a / a.leading_coefficient(), 1)]
    spend(len(a) // 10)
    if _is_safe_to_factor(a) and max(a.degrees()) <= _HIGHEST_IN_SEVERAL:
        return a.factor()
    constant, parts = a.factor_squarefree()  # this also splits off the factors that lack some generator
    found = []
    for part, k in parts:
        content, pieces = part.factor() if _is_safe_to_factor(part) else (1, [(part, 1)])
        constant *= content**k
        found += [(piece, j * k) for piece, j in pieces]
    return constant, found


def _is_safe_to_factor(a: Polynomial) -> bool:
    """In several generators FLINT may try every subset of the factors of one of its values."""
    degrees = [d for d in a.degrees() if d > 0]
    several = len(degrees) > 1 and min(degrees) > 1 and max(degrees) > _HIGHEST_IN_SEVERAL
    return not several and a.total_degree() <= _HIGHEST_FACTORED and len(a) <= _MOST_FACTORED


def dense_length(a: Polynomial, i: int) -> int:
    """How many coefficients it has as a polynomial in the i-th generator, zeros included."""
    if (degree := int(a.degrees()[i])) > _MOST_TERMS:
        raise too_large()
    return degree + 1
