"""A law as a frozen SciPy distribution."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import sympy as sp

from symstat.core.derivation import Work
from symstat.core.errors import Undecided
from symstat.core.law import Law
from symstat.core.nodes.functions import GammaCDF
from symstat.core.nodes.implicit import is_closed_form
from symstat.core.nodes.quantiles import ChiSquaredCDF
from symstat.core.outcomes import Finite, Infinite, NotFinite, answer_or_none, outcome
from symstat.numeric.evaluate.arrays import is_vectorised, on_arrays
from symstat.numeric.evaluate.evaluation import approximate
from symstat.numeric.libraries import Array, np, stats
from symstat.probability.laws import questions, tails
from symstat.probability.laws.coordinates import average


def to_scipy(law: Law, timed: Callable[[Callable[[], Any]], Any]) -> Any:
    """Of a law in numbers. SciPy supplies what has no formula; moments are ours, as they may not exist."""
    if law.atoms or law.off_integers:
        raise Undecided("SciPy has no distribution with atoms beside a density, or off a lattice.")
    r, y = law.support, law.variable
    if r.values is not None:
        rows = [[approximate(part, {}) for part in row] for row in tails.table(law).items()]
        return stats.rv_discrete(values=tuple(zip(*rows, strict=True)))()

    def method(formula: sp.Expr, symbol: sp.Symbol) -> Callable[[Any, Array], Array]:
        return lambda self, x: on_arrays(formula, {symbol: x}) + np.zeros(np.shape(x))

    def moment(self: Any, k: int) -> float:
        match timed(partial(outcome, partial(average, y ** int(k), [law], law.domain))):
            case Finite(found) if not found.conditions:
                return approximate(found.value, {})
            case Infinite(sign=sign):
                return sign * np.inf
            case NotFinite():
                return np.nan
        raise Undecided("We cannot tell whether moment {} of this law exists.", int(k))

    members: dict[str, Any] = {"_pmf" if r.integer else "_pdf": method(law.density, y), "_munp": moment}
    whole = answer_or_none(partial(questions.with_cdf, law, Work()))
    if whole is not None and _is_quick(whole.cdf):
        t = whole.variable
        cdf = whole.cdf.xreplace({t: sp.floor(t, evaluate=False)}) if r.integer else whole.cdf
        members |= {"_cdf": method(cdf, t), "_sf": method(_tail(cdf), t)}
        p = sp.Dummy("p", positive=True)
        inverse = None if r.integer else answer_or_none(partial(tails.quantile, whole, p))
        members |= {"_ppf": method(inverse, p)} if inverse is not None and _is_quick(inverse) else {}
    kind = type("Law", (stats.rv_discrete if r.integer else stats.rv_continuous,), members)
    lower, upper = (approximate(end, {}) for end in (r.lower, r.upper))
    return kind(a=lower, b=upper, name="law")()


def _tail(cdf: sp.Expr) -> sp.Expr:
    """Through its logarithm, which the array functions take without cancelling."""
    cdf = cdf.replace(ChiSquaredCDF, lambda k, t: GammaCDF(k / 2, t / 2))
    return sp.exp(sp.log(1 - cdf, evaluate=False), evaluate=False)


def _is_quick(formula: sp.Expr) -> bool:
    return is_closed_form(formula) and is_vectorised(formula)
