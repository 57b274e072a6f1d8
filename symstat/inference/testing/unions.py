"""The likelihood-ratio test of a null with several branches, such as a*b = 0."""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp

from symstat.algebra.expressions.rational import factor_list
from symstat.algebra.expressions.terms import depends_on, order_key
from symstat.algebra.signs.deciding import decide
from symstat.core.derivation import Work
from symstat.core.errors import InputError
from symstat.core.experiment import Experiment
from symstat.core.outcomes import answer_or_none
from symstat.core.steps import Chain, Named, Step
from symstat.inference.hypotheses import Hypotheses
from symstat.inference.restriction import restricted
from symstat.inference.testing.large_sample import FitTest
from symstat.inference.testing.procedures import Claimed, Test


@dataclass(frozen=True, kw_only=True)
class UnionTest(Test):
    """It rejects when the test of each branch does. They share one critical value."""

    branches: tuple[FitTest, ...]

    def region(self) -> sp.Basic:
        return sp.Gt(self.statistic, self.branches[0].region().rhs, evaluate=False)

    def critical_steps(self) -> tuple[Step, ...]:
        return self.branches[0].critical_steps()

    def p_value(self, work: Work, exact: bool) -> Claimed[sp.Expr]:
        values = [branch.p_value(work, exact)[0] for branch in self.branches]
        work.note("Intersection-union test", "The p-value is the greatest of those of the branches.")
        return sp.Max(*values, evaluate=False), None

    def df(self, work: Work) -> Claimed[sp.Basic]:
        return self.branches[0].df(work)


def branches_of(e: Experiment, null: sp.Basic) -> list[sp.Basic]:
    """Equations, each possible, of which the null says that one holds; none if it is no such union."""
    found = []
    for part in sorted(sp.Or.make_args(null), key=order_key):
        if not isinstance(part, sp.Eq):
            return []
        bases = [base for base, k in factor_list(part.lhs - part.rhs)[1] if not k.is_negative]
        possible = [base for base in bases if _may_vanish(e, base)]
        if not all(map(depends_on(*e.theta), possible)):
            return []
        found += [sp.Eq(base, 0) for base in possible]
    return list(dict.fromkeys(found))


def _may_vanish(e: Experiment, gap: sp.Expr) -> bool:
    if decide(sp.Eq(gap, 0), e.domain) is False:
        return False
    try:
        answer_or_none(lambda: restricted(e, (gap,)) if depends_on(*e.theta)(gap) else None)
    except InputError:  # no value in the declared range solves it
        return False
    return True


def of_union(e: Experiment, null: sp.Basic, tests: list[Test], work: Work) -> UnionTest:
    regular = tuple(t for t in tests if isinstance(t, FitTest) and not t.doubt and not t.fit.side)
    if len(regular) < len(tests):
        raise work.stuck("The null has several branches, and we have no chi-square limit on one of them.")
    statistic = sp.Min(*(test.statistic for test in regular), evaluate=False)
    text = (
        "The null is a union, so its greatest likelihood is that of its best branch. A true null lies on "
        "some branch, whose test then keeps the level."
    )
    work.note("Intersection-union test", text, display=Chain(Named("Lambda"), statistic))
    return UnionTest(
        e=e,
        hypotheses=Hypotheses(null, sp.Not(null).to_nnf()),
        method="lr",
        alpha=regular[0].alpha,
        statistic=statistic,
        boundaries=tuple(test.boundaries[0] for test in regular),
        branches=regular,
    )
