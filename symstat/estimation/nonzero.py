"""That a function is not 0 throughout, with the constants that would make it so excluded."""

from __future__ import annotations

import sympy as sp

from symstat.algebra.expressions.terms import depends_on
from symstat.algebra.signs.zero import witness
from symstat.algebra.statistics.constants import known_constants, stay_nonzero
from symstat.core.derivation import Work
from symstat.core.domain import Domain
from symstat.core.experiment import Experiment


def is_somewhere_nonzero(work: Work, f: sp.Expr, e: Experiment, domain: Domain, reason: str) -> bool:
    """A witness holds for one value of the known constants and sizes; the conditions extend it to others."""
    if not witness(f, domain):
        return False
    return not depends_on(*known_constants(e), *e.sizes)(f) or stay_nonzero(work, f, e, domain, reason)
