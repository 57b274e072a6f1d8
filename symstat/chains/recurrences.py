"""Closed forms of m(k) = a m(k - 1) + f(k - 1), where f is a sum of polynomials times powers."""

from __future__ import annotations

from collections.abc import Iterable
from math import comb

import sympy as sp

from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.terms import ZERO

# The term (b, j): c stands for c k^j b^k.
Sequence = dict[tuple[sp.Expr, int], sp.Expr]


def combined(parts: Iterable[tuple[sp.Expr, Sequence]]) -> Sequence:
    """A linear combination."""
    gathered: dict[tuple[sp.Expr, int], list[sp.Expr]] = {}
    for weight, sequence in parts:
        for term, c in sequence.items():
            gathered.setdefault(term, []).append(weight * c)
    return {term: c for term, cs in gathered.items() if (c := factor(sp.Add(*cs))) != 0}


def solved(a: sp.Expr, f: Sequence, start: sp.Expr) -> Sequence:
    """By undetermined coefficients. It divides by the differences of `a` from the other bases."""
    found: Sequence = {}
    for b in dict.fromkeys(base for base, _ in f):
        top = max(j for base, j in f if base == b)
        q: dict[int, sp.Expr] = {}
        # The polynomial q must have b q(k + 1) - a q(k) equal to that of f.
        for j in range(top, -1, -1):
            rest = f.get((b, j), ZERO) - b * sp.Add(*(comb(d, j) * c for d, c in q.items()))
            if b == a:
                q[j + 1] = factor(rest / (b * (j + 1)))
            else:
                q[j] = factor(rest / (b - a))
        found |= {(b, j): c for j, c in q.items() if c != 0}
    rest = factor(start - sp.Add(*(c for (_, j), c in found.items() if j == 0)))
    return found | ({(a, 0): rest} if rest != 0 else {})
