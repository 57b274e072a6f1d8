"""The answer of `minimize` and `maximize`."""

from __future__ import annotations

from symstat.estimation.optimizing import height_at
from symstat.result.formula import Result


class Optimum(Result):
    """The place at which a formula is least or greatest."""

    def optimum(self) -> Result:
        """The value of the formula there.

        >>> from symstat import Exponential
        >>> Exponential(mean="theta").minimize("MSE(c*sum(X), theta)", "c").optimum()
        theta^2/(n + 1)
        """
        return self._derived(lambda q: height_at(q.setting.experiment, self._derivation), self._title)
