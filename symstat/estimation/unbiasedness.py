"""Whether an estimator is unbiased."""

from __future__ import annotations

from collections.abc import Callable

import sympy as sp

from symstat.algebra.signs.conditions import concluded, under
from symstat.algebra.signs.deciding import is_nonzero
from symstat.algebra.signs.zero import is_zero
from symstat.core.claims.general import Decision, NotIntegrable
from symstat.core.derivation import Derivation, Work
from symstat.core.errors import NotApplicable
from symstat.core.experiment import Experiment
from symstat.core.outcomes import answer_or_refusal
from symstat.estimation.nonzero import is_somewhere_nonzero


def is_unbiased(
    e: Experiment, w: sp.Expr, target: sp.Expr, find_bias: Callable[[], Derivation[sp.Expr]]
) -> Derivation[bool]:
    work, claim = Work(), Decision("is_unbiased", (w, target))
    found = answer_or_refusal(find_bias, NotIntegrable)
    if isinstance(found, NotApplicable):
        work.use(Derivation(None, tuple(found.provisos), tuple(found.steps)))
        work.note("Unbiasedness", "{} has no mean, so it is not unbiased.", w)
        return concluded(work, False, e.domain, claim)
    bias = work.use(found)
    domain = under(e.domain, work)
    if unbiased := is_zero(bias, domain):
        work.note("Unbiasedness", "The bias is 0 at every parameter value, so {} is unbiased.", w)
    elif is_nonzero(bias, domain) or is_somewhere_nonzero(work, bias, e, domain, "otherwise the bias is 0"):
        work.note("Unbiasedness", "The bias, {}, is not 0 throughout, so {} is biased.", bias, w)
    else:
        raise work.stuck("We cannot tell whether the bias, {}, is 0.", bias)
    return concluded(work, unbiased, e.domain, claim)
