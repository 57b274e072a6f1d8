"""Estimators of one target side by side."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import sympy as sp

from symstat.algebra.expressions.terms import components
from symstat.core.budget import SECOND, limited, meter
from symstat.core.claims.estimation import IRREGULAR, ConstantEstimator, NoMLE, NoUnbiased, TooFewMoments
from symstat.core.claims.general import NotIntegrable, Refusal
from symstat.core.derivation import Derivation, Work
from symstat.core.errors import NotApplicable, Undecided
from symstat.core.experiment import Experiment
from symstat.core.nodes.implicit import is_closed_form
from symstat.core.nodes.samples import is_random
from symstat.core.outcomes import answer_or_refusal
from symstat.estimation.information.bounds import efficiency
from symstat.estimation.method_of_moments import moment_estimator
from symstat.estimation.mle import mle
from symstat.estimation.umvue import umvue
from symstat.probability.moments.means import bias, mse, variance

Cell: TypeAlias = sp.Expr | str

_COLUMNS = ("estimator", "bias", "variance", "MSE", "efficiency")
# So that a long cell cannot lose the table. Once the table's share is spent, a cell gets the least.
_WORK_FOR_A_CELL, _WORK_FOR_THE_TABLE, _LEAST_WORK = 1.5 * SECOND, 5 * SECOND, SECOND / 10
_SETTLED_BY: dict[str, tuple[type[Refusal], ...]] = {
    "estimator": (NoMLE, NoUnbiased, TooFewMoments),
    "bias": (NotIntegrable,),
    "variance": (NotIntegrable,),
    "MSE": (NotIntegrable,),
    "efficiency": (*IRREGULAR, NotIntegrable, ConstantEstimator),
}


@dataclass(frozen=True)
class Comparison:
    """A row for each estimator, with a cell for each column. A `str` cell says why there is no value."""

    columns: tuple[str, ...]
    rows: tuple[tuple[str, tuple[Cell, ...]], ...]


def compare(e: Experiment, estimators: dict[str, sp.Expr], target: sp.Expr) -> Derivation[Comparison]:
    """The bias, variance, MSE and efficiency of the MLE, the UMVUE, the moment estimator and those given."""
    work, end = Work(), meter().spent + _WORK_FOR_THE_TABLE

    def cell(name: str, column: str, derive: Callable[[], Derivation[sp.Basic]]) -> Cell:
        allowance = min(_WORK_FOR_A_CELL, max(end - meter().spent, _LEAST_WORK))
        try:
            found = answer_or_refusal(partial(limited, allowance, derive), *_SETTLED_BY[column])
        except Undecided as doubt:
            work.note(name, f"The {column}: undecided. {doubt.reason.text}", *doubt.reason.parts)
            return "undecided"
        for condition in found.provisos if isinstance(found, NotApplicable) else found.conditions:
            if not is_random(condition.relation):  # the table is the same for all data
                work.require(condition.relation, f"for the {column} of {name}")
        if isinstance(found, NotApplicable):
            work.note(name, f"The {column}: none. {found.reason.text}", *found.reason.parts)
            return "does not apply" if column == "efficiency" else "does not exist"
        needs = [c.relation for c in found.conditions]
        if needs:
            work.note(name, f"The {column} is {{}}, for {{}}.", found.value, sp.And(*needs))
        else:
            work.note(name, f"The {column} is {{}}.", found.value)
        return components(found.value)[0]

    methods = {"MLE": mle, "UMVUE": umvue, "moments": moment_estimator}
    formulas = {name: cell(name, "estimator", partial(method, e, target)) for name, method in methods.items()}
    formulas |= {f"{name}'" if name in methods else name: w for name, w in estimators.items()}
    done: dict[sp.Expr, tuple[Cell, ...]] = {}
    rows = []
    for name, w in formulas.items():
        if isinstance(w, str) or not is_closed_form(w):
            rows.append((name, (w, *["-" if isinstance(w, str) else "no closed form"] * 4)))
            continue
        if w not in done:
            questions = (
                partial(bias, e, w, target),
                partial(variance, e, w),
                partial(mse, e, w, target),
                partial(efficiency, e, w),
            )
            done[w] = tuple(cell(name, column, q) for column, q in zip(_COLUMNS[1:], questions, strict=True))
        rows.append((name, (w, *done[w])))
    return work.done(Comparison(_COLUMNS, tuple(rows)))
