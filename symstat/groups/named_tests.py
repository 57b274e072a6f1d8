"""A hypothesis about a few named groups, where the groups share no parameter, is tested on those alone."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import sympy as sp

from symstat.algebra.statistics.few_groups import FewGroups, WrittenOut
from symstat.algebra.statistics.layout import Layout
from symstat.core.claims.general import Claim
from symstat.core.derivation import Derivation, Work
from symstat.core.steps import mapped
from symstat.groups.asking import asked, finished, keeping_to, restored
from symstat.inference.testing import choice
from symstat.inference.testing.procedures import Test


@dataclass(frozen=True, kw_only=True)
class NamedGroupsTest(Test):
    """`plain` is the test for the groups `few`, written out."""

    few: FewGroups
    plain: Test
    is_tidy = True

    def extreme(self) -> str:
        return self.plain.extreme()

    def region(self) -> sp.Basic:
        return self.few.restored(self.plain.region())

    def function(self) -> sp.Expr:
        return self.few.restored(self.plain.function())

    def ties(self) -> list[tuple[sp.Basic, sp.Expr]]:
        return list(mapped(self.plain.ties(), self.few.restored))

    def claim(self, part: sp.Basic) -> Claim | None:
        return WrittenOut(self.few, self.plain.claim(self.few.written(part)))

    def _of_plain(self, work: Work, ask: Callable[[Work], tuple[Any, Claim | None]]) -> Any:
        trial = Work()
        value, claim = ask(trial)
        return work.use(restored(self.few, trial.done(value))), WrittenOut(self.few, claim)

    def p_value(self, work: Work, exact: bool) -> Any:
        return self._of_plain(work, lambda trial: self.plain.p_value(trial, exact))

    def ratio(self, work: Work) -> Any:
        return self._of_plain(work, self.plain.ratio)

    def df(self, work: Work) -> Any:
        return self._of_plain(work, self.plain.df)

    def power(self, work: Work) -> sp.Expr:
        return self._of_plain(work, lambda trial: (self.plain.power(trial), None))[0]

    def local_power(self, work: Work) -> Any:
        return self._of_plain(work, self.plain.local_power)


def test_of_named_groups(few: FewGroups, *arguments: Any) -> Derivation[Test]:
    """`arguments` are those of `choice.test`."""
    layout, work = Layout(few.grouped), Work()
    keeping_to(few, work, *arguments)
    found = asked(choice.test, few.experiment, *mapped(arguments, few.written))
    work.use(restored(few, Derivation(None, found.conditions, found.steps)))
    plain = found.value
    test = NamedGroupsTest(
        e=few.grouped,
        hypotheses=plain.hypotheses,
        method=plain.method,
        alpha=plain.alpha,
        statistic=few.restored(plain.statistic),
        boundaries=mapped(plain.boundaries, few.restored),
        doubt=plain.doubt,
        few=few,
        plain=plain,
    )
    return finished(layout, work, test)
