"""What an answer about the r least of n observations asserts."""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp

from symstat.core.claims.general import Claim


@dataclass(frozen=True)
class OfFirstFailures(Claim):
    """`about` holds for the likelihood of the data as the least of `count` observations."""

    about: Claim
    count: sp.Expr
