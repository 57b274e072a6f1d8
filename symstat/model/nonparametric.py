"""A sample of which nothing is known but that it has a density."""

from __future__ import annotations

from typing import Any

import sympy as sp

from symstat.core.derivation import Derivation
from symstat.core.errors import InputError
from symstat.core.nodes.functions import unfolded
from symstat.estimation.umvue import nonparametric
from symstat.model.lawless import Lawless, without_moments
from symstat.result.arguments import screened
from symstat.result.formula import Result
from symstat.result.question import Question


class UnknownDensity(Lawless):
    """Independent observations on the line, with any density for which the target's moments are finite.

    >>> UnknownDensity().umvue("Var(X)")
    S2, for n > 1
    """

    @screened
    def __init__(
        self, known: Any = None, var: Any = "x", n: Any = None, time_limit: float | None = None
    ) -> None:
        super().__init__(var, None, known, None, n, time_limit)

    def minimal_sufficient(self) -> Result:
        """The order statistic, with the reasons.

        >>> UnknownDensity().minimal_sufficient()
        order(X)
        """

        return self._ask("Minimal sufficient statistic", lambda q: q.call(nonparametric.minimal_sufficient))

    sufficient = minimal_sufficient

    def is_sufficient(self, T: object) -> Result:
        """Whether T determines the order statistic.

        >>> bool(UnknownDensity().is_sufficient("(Xbar, S2)"))
        False
        """

        return self._ask(
            "Is {} sufficient?",
            lambda q: q.call(nonparametric.is_sufficient, q.statistic(without_moments(q, T))),
        )

    def is_complete(self, T: object = None) -> Result:
        """Whether T, by default the order statistic, is complete.

        >>> bool(UnknownDensity().is_complete())
        True
        """

        if T is None:
            return self._ask(
                "Is the order statistic complete?", lambda q: q.call(nonparametric.is_complete, None)
            )
        return self._ask(
            "Is {} complete?", lambda q: q.call(nonparametric.is_complete, q.statistic(without_moments(q, T)))
        )

    def umvue(self, target: object) -> Result:
        """The U-statistic for a polynomial in means, such as `E(X)^2` or `P(X < 0)`.

        >>> UnknownDensity().umvue("P(X < 0)")
        mean(I(X < 0))
        """

        def derive(q: Question) -> Derivation[Any]:
            value = unfolded(q.parse(target))
            if not isinstance(value, sp.Expr) or value.is_Matrix:
                raise InputError("A target is one number, such as E(X)^2, Var(X) or P(X < 0).")
            q._subjects.append(value)
            return q.call(nonparametric.umvue, value)

        return self._ask("UMVUE of {}", derive)

    def __repr__(self) -> str:
        return f"A sample of size {self._setting.experiment.samples[0].size} from an unknown density"
