"""A kernel's value is left raw while work goes on, and tidied only when its step is read."""

from __future__ import annotations

from dataclasses import replace
from typing import cast

import sympy as sp
from sympy.core.function import AppliedUndef

from symstat.algebra.expressions.size import size
from symstat.algebra.simplify.tidy import tidy
from symstat.calculus.termwise import unevaluated
from symstat.core.budget import SECOND, limited
from symstat.core.domain import Domain, Range
from symstat.core.outcomes import answer_or_none
from symstat.core.steps import Chain, Step

_LARGEST_TIDIED = 200
_WORK_FOR_A_STEP = SECOND / 2


def _tidied_inside(whole: sp.Expr, domain: Domain) -> sp.Expr:
    if len(whole.limits) > 1 or len(whole.limits[0]) != 3:
        return whole
    x, lower, upper = whole.limits[0]
    span = Range(x, lower, upper, integer=isinstance(whole, sp.Sum))
    return unevaluated(tidy(whole.function, domain.over(span)), span, fresh=False)


def polished(step: Step, domain: Domain) -> Step:
    shown = step.display
    if not (
        isinstance(shown, Chain)
        and len(shown.terms) == 2
        and isinstance(shown.terms[0], (sp.Integral, sp.Sum))
    ):
        return step
    before, after = cast("tuple[sp.Expr, sp.Expr]", shown.terms)
    if size(before) + size(after) > _LARGEST_TIDIED or before.has(AppliedUndef):  # an equation for W
        return step

    def tidied() -> Step:
        tidier = _tidied_inside if isinstance(after, sp.Integral) else tidy  # as after a substitution
        value = tidier(after, domain) if isinstance(after, sp.Expr) else after
        return replace(step, display=Chain(_tidied_inside(before, domain), value, relation=shown.relation))

    return answer_or_none(lambda: limited(_WORK_FOR_A_STEP, tidied)) or step
