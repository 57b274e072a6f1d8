"""What can be asked of a test: its parts, p-value, power and sample size."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import sympy as sp

from symstat.algebra.expressions.size import size
from symstat.algebra.expressions.terms import symbols
from symstat.algebra.signs.conditions import concluded, require, under
from symstat.algebra.signs.deciding import assuming, decide, range_of
from symstat.algebra.signs.monotone import direction
from symstat.algebra.simplify.tidy import tidy
from symstat.algebra.solve.equations import solutions
from symstat.algebra.statistics.support import data_domain
from symstat.core.claims.inference import (
    LeastLevel,
    LeastSize,
    LocalPower,
    MeanOf,
    TailProbability,
)
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Range
from symstat.core.errors import InputError
from symstat.core.formulas import Formula
from symstat.core.nodes.implicit import Root, is_closed_form
from symstat.core.nodes.samples import is_random
from symstat.core.steps import Chain, Named
from symstat.inference.testing.fits import is_sure
from symstat.inference.testing.procedures import BEST, Claimed, TailTest, Test
from symstat.numeric.evaluate.evaluation import approximate
from symstat.probability.laws.finishing import simplified

_LONGEST = 80  # tidying a formula in a longer statistic takes seconds, and leaves it long
Answer = Derivation[sp.Basic]


def question_of_test(
    derived: Derivation[Test], label: object, compute: Callable[[Test, Work], Claimed[Formula]]
) -> Derivation[Formula]:
    work = Work()
    test = work.use(derived)
    value, claim = compute(test, work)
    work.note("Result", "", display=value if label is None else Chain(label, value))
    return concluded(work, value, test.e.domain, claim)


def simplified_for(value: sp.Expr, test: Test, work: Work) -> sp.Expr:
    e = test.e
    domain = under(data_domain(e) if e.support_moves() else e.full_domain, work)
    listed = (
        isinstance(test, TailTest) and test.null.support.values and is_random(value)
    )  # tidying would nest its cases
    if listed or test.is_tidy or not is_closed_form(value) or size(test.statistic) >= _LONGEST:
        return value
    return simplified(value, domain)


def over_all_samples(test: Test, work: Work) -> None:
    """A probability has no conditions on the data, so the region's formula must hold for all samples."""
    on_data = [c for c in work.conditions if is_random(c.relation)]
    for condition in on_data:
        if not is_sure(condition.relation, test.e):
            raise work.stuck(
                "The statistic has this formula only if {}, so we cannot average over all samples.",
                condition.relation,
            )
    work.conditions = [c for c in work.conditions if c not in on_data]


def statistic(derived: Derivation[Test]) -> Answer:
    return question_of_test(derived, None, lambda test, work: (test.statistic, test.claim(test.statistic)))


def ratio(derived: Derivation[Test]) -> Answer:
    if derived.value.method != "lr":
        raise InputError("The ratio belongs to the likelihood-ratio test. Ask for method='lr'.")
    return question_of_test(derived, Named("lambda"), lambda test, work: test.ratio(work))


def region(derived: Derivation[Test]) -> Answer:
    return question_of_test(derived, None, lambda test, work: (event := test.region(), test.claim(event)))


def reject(derived: Derivation[Test]) -> Answer:
    return question_of_test(
        derived, Named("phi"), lambda test, work: (function := test.function(), test.claim(function))
    )


def df(derived: Derivation[Test]) -> Answer:
    return question_of_test(derived, None, lambda test, work: test.df(work))


def p_value(derived: Derivation[Test], exact: bool) -> Answer:
    def compute(test: Test, work: Work) -> Claimed[sp.Expr]:
        critical = () if test.doubt else test.critical_steps()
        work.steps = [step for step in work.steps if step not in critical]
        value, claim = test.p_value(work, exact)
        if not isinstance(claim, (TailProbability, LeastLevel)):
            return value, claim
        return simplified_for(value, test, work), replace(
            claim, needs=sp.And(*(c.relation for c in work.conditions))
        )

    return question_of_test(derived, None, compute)


def power(derived: Derivation[Test], local: bool = False) -> Derivation[sp.Expr]:
    def compute(test: Test, work: Work) -> Claimed[sp.Expr]:
        over_all_samples(test, work)
        if local:
            return test.local_power(work)
        return simplified_for(test.power(work), test, work), MeanOf(test.function(), test.boundaries[0])

    return question_of_test(derived, Named("power", *derived.value.e.theta), compute)


def sample_size(
    derived: Derivation[Test], wanted: sp.Expr, point: dict[sp.Symbol, sp.Expr], local: bool
) -> Answer:
    """The least n, the same for every sample, at which the power at the point reaches what is wanted."""
    work, test = Work(), derived.value
    e = test.e
    if not e.sizes:
        raise InputError("The sample size is fixed. Free it first, with m.iid('n').")
    if decide(test.hypotheses.alternative.xreplace(point), e.domain) is False:
        raise InputError("The point given in at= is not in the alternative.")
    found, n = power(derived, local), e.sizes[0]
    same = dict.fromkeys(e.sizes, n) | point
    needs = [
        replace(c, relation=c.relation.xreplace(same)) for c in found.conditions if not is_random(c.relation)
    ]
    sizes = assuming(e.domain, *(c.relation for c in needs if symbols(c.relation) == {n}))
    value = work.use(
        replace(found, conditions=tuple(c for c in needs if symbols(c.relation) != {n}))
    ).xreplace(same)
    domain = require(
        work,
        test.hypotheses.alternative.xreplace(point),
        under(sizes, work),
        "so that the point is in the alternative",
    )
    if len(e.sizes) > 1:
        work.note("Sample size", "Let every sample have the size {}.", n)
    if any(s.covariates for s in e.samples):
        raise work.stuck("The power depends on the covariates, and not on the sample size alone.")
    if test.method in BEST:
        work.note(
            "Sample size",
            "A best test could ignore an observation, so its power never decreases as {} grows.",
            n,
        )
    elif not local and direction(value, n, domain) != 1:
        raise work.stuck(
            "We cannot show that the power increases with {}. For large samples, use local=True.", n
        )
    r = range_of(n, sizes)
    real = sp.Dummy(n.name, positive=True)
    exact = is_closed_form(value) and solutions(
        value.xreplace({n: real}) - wanted, real, domain.over(Range(real, sp.S.Zero))
    )
    if (
        exact
        and len(exact) == 1
        and test.alpha is not None
        and decide(wanted > test.alpha, domain) is not False
    ):
        require(work, wanted > test.alpha, domain, "or one observation would do")
        least = sp.ceiling(tidy(exact[0], domain), evaluate=False)
        least = sp.Max(least, r.lower, evaluate=False) if r.lower != 1 else least
    else:
        (least,) = Root.over(sp.Tuple(value - wanted), [r])
    if not symbols(least) and (number := approximate(least, {})) == number:
        least = sp.Integer(round(number))
    work.note("Sample size", "The least {} at which the power reaches {} is", n, wanted, display=least)
    assert isinstance(found.claim, (MeanOf, LocalPower))
    return concluded(work, least, e.domain, LeastSize(value, found.claim, tuple(point.items()), wanted))
