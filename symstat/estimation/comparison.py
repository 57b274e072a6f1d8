"""Estimators of one target side by side."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from time import monotonic
from typing import TypeAlias

import sympy as sp

from symstat.core.budget import SECOND, limited
from symstat.core.derivation import Derivation, Work
from symstat.core.errors import NotApplicable, Undecided
from symstat.core.experiment import Experiment
from symstat.core.implicit import is_closed_form
from symstat.core.records import record
from symstat.estimation.bounds import efficiency
from symstat.estimation.method_of_moments import moment_estimator
from symstat.estimation.mle import mle
from symstat.estimation.umvue import umvue
from symstat.probability.moments import bias, mse, variance

Cell: TypeAlias = sp.Expr | str

_COLUMNS = ("estimator", "bias", "variance", "MSE", "efficiency")
_CELL_SHARE, _TABLE_SHARE = 0.15, 0.7  # of the time limit, so that slow cells cannot lose the table


@record
class Comparison:
    """A row for each estimator, with a cell for each column. A `str` cell says why there is no value."""

    columns: tuple[str, ...]
    rows: tuple[tuple[str, tuple[Cell, ...]], ...]


def compare(
    e: Experiment, estimators: dict[str, sp.Expr], target: sp.Expr, seconds: float | None = 10
) -> Derivation[Comparison]:
    """The bias, variance, MSE and efficiency of the MLE, the UMVUE, the moment estimator and those given.

    `seconds` is the time limit of the question, or None if it has none.
    """
    work, start = Work(), monotonic()

    def allowance() -> float | None:
        return seconds and min(
            _CELL_SHARE * seconds, max(start + _TABLE_SHARE * seconds - monotonic(), seconds / 500)
        )

    def cell(name: str, column: str, derive: Callable[[], Derivation[sp.Expr]]) -> Cell:
        try:
            found = limited(allowance() * SECOND, derive)
        except (NotApplicable, Undecided) as outcome:
            verdict = "none" if isinstance(outcome, NotApplicable) else "undecided"
            work.note(name, f"The {column}: {verdict}. {outcome.reason.text}", *outcome.reason.parts)
            return (
                "undecided"
                if isinstance(outcome, Undecided)
                else "does not exist"
                if column != "efficiency"
                else "does not apply"
            )
        needs = [c.relation for c in found.conditions]
        work.note(
            name,
            f"The {column} is {{}}" + (", for {}." if needs else "."),
            found.value,
            *[sp.And(*needs)] * bool(needs),
        )
        for condition in found.conditions if column != "estimator" else ():
            work.require(condition.relation, f"for the {column} of {name}")
        return found.value

    methods = {"MLE": mle, "UMVUE": umvue, "moments": moment_estimator}
    formulas = {name: cell(name, "estimator", partial(method, e, target)) for name, method in methods.items()}
    formulas |= {name + "'" * (name in methods): w for name, w in estimators.items()}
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
