"""Statements about several targets at once: Bonferroni and Scheffe intervals, and confidence regions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import sympy as sp

from symstat.algebra.expressions.derivative import derivative
from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.terms import components, depends_on
from symstat.algebra.signs.conditions import concluded
from symstat.algebra.statistics.sums import expand_sums
from symstat.core.claims.inference import Covers, Jointly, Region
from symstat.core.derivation import Derivation, Work
from symstat.core.errors import InputError
from symstat.core.experiment import Experiment
from symstat.core.nodes.quantiles import ChiSquaredQuantile, FQuantile
from symstat.core.nodes.samples import is_random
from symstat.core.steps import Named
from symstat.inference.hypotheses import Hypotheses
from symstat.inference.intervals import approximate
from symstat.inference.intervals.ends import on_target, with_constant
from symstat.inference.intervals.exact import pivot_end
from symstat.inference.pivot_motion import direction_of_pivot
from symstat.inference.pivots import core_of, pivot_for, range_of_core
from symstat.inference.testing.fits import is_sure
from symstat.inference.testing.large_sample import FitTest, by_fits

Answer = Derivation[sp.Basic]


def _joined(e: Experiment, work: Work, parts: Sequence[Answer], level: sp.Expr) -> Answer:
    rows = [work.use(part) for part in parts]
    if not all(isinstance(row, sp.Tuple) for row in rows):
        raise work.stuck("One of these sets may have several pieces. Ask for it alone, at the level shown.")
    return concluded(
        work,
        sp.ImmutableMatrix([list(row) for row in rows]),
        e.domain,
        Jointly(tuple(p.claim for p in parts), level),
    )


def bonferroni(
    e: Experiment, targets: sp.Tuple, level: sp.Expr, one: Callable[[sp.Expr, sp.Expr], Answer]
) -> Answer:
    """A row (lower, upper) for each target."""
    work, each = Work(), 1 - (1 - level) / len(targets)
    text = "If each of the {} intervals has level {}, they all hold together with probability at least {}."
    work.note("Bonferroni's inequality", text, len(targets), each, level)
    return _joined(e, work, [one(target, each) for target in targets], level)


def scheffe(e: Experiment, targets: sp.Tuple, method: str, level: sp.Expr) -> Answer:
    """The shadows of a confidence ellipsoid, which hold for all linear combinations of the targets."""
    work = Work()
    rank = sp.Matrix([[derivative(target, theta) for theta in e.theta] for target in targets]).rank()
    text = "Over all combinations, the greatest squared error in standard units is {}. So go {} of them."
    if method == "wald":
        multiple = sp.sqrt(ChiSquaredQuantile(rank, level))
        work.note("Scheffe's method", text, Named("ChiSquared", sp.S(rank)), multiple)
        return _joined(
            e, work, [approximate.wald(e, target, level, "both", rank) for target in targets], level
        )
    if method != "exact":
        raise InputError("Scheffe's intervals have method 'exact' or 'wald'.")
    pivots = [work.use(pivot_for(e, target)) for target in targets]
    rates = [derivative(pivot.quantity, pivot.psi.symbol) for pivot in pivots]
    (name, *others) = {pivot.law.name for pivot in pivots}
    linear = not any(depends_on(*e.theta)(derivative(t, theta)) for t in targets for theta in e.theta)
    ratios = (factor(expand_sums((rate / rates[0]) ** 2, e.full_domain)) for rate in rates)
    shared = not any(map(is_random, ratios)) and not any(
        map(depends_on(*(p.psi.symbol for p in pivots)), rates)
    )
    if others or not name or name.name not in ("Normal", "StudentT") or not linear or not shared:
        raise work.stuck(
            "The targets are not linear in normal estimates with one variance. Try method='wald'."
        )
    if name.name == "StudentT":
        (df,) = sp.Tuple(*name.arguments)
        square, law = rank * FQuantile(rank, df, level), Named("F", sp.S(rank), df)
        work.note("Scheffe's method", text.replace("is {}", "is {} times {}"), rank, law, sp.sqrt(square))
    else:
        square = ChiSquaredQuantile(rank, level)
        work.note("Scheffe's method", text, Named("ChiSquared", sp.S(rank)), sp.sqrt(square))
    parts = []
    for target, pivot in zip(targets, pivots, strict=True):
        way = direction_of_pivot(pivot, e, work)
        low, high = (
            pivot_end(e, pivot, way, sign * way * sp.sqrt(square), sign * sp.oo, work) for sign in (-1, 1)
        )
        claim = Covers(target, sp.Le(pivot.law.statistic**2, square, evaluate=False), level, False)
        parts.append(Derivation(on_target(e, target, target, pivot.psi, (low, high), work), claim=claim))
    return _joined(e, work, parts, level)


def region(e: Experiment, target: sp.Basic, method: str, level: sp.Expr, exact: bool) -> Answer:
    """The statement that the test accepts the target's value; for the Wald test, an ellipsoid."""
    work, wider, values = Work(), e, {}
    for part in components(target):
        core_of(e, part)  # which refuses a target with no parameter
        wider, psi = with_constant(wider, range_of_core(e, part))
        values[psi.symbol] = part
    null = sp.And(*(sp.Eq(part, x, evaluate=False) for x, part in values.items()))
    h = Hypotheses(null, sp.Not(null), tuple(part - x for x, part in values.items()))
    test = by_fits(wider, h, method, 1 - level, exact, work)
    if any(
        depends_on(*values)(c.relation) and is_random(c.relation) and not is_sure(c.relation, wider)
        for c in work.conditions
    ):
        raise work.stuck("The fit at a fixed value of the target has no one formula over the whole range.")
    work.conditions = [c for c in work.conditions if not depends_on(*values)(c.relation)]
    accepted = sp.Not(test.region()).to_nnf().xreplace(values)
    work.note("Inverting a test", "The region contains each value that this test accepts.", display=accepted)
    fit = replace(test.fit, what="region") if isinstance(test, FitTest) else None
    return concluded(work, accepted, e.domain, Region(fit, tuple(values.items()), level))
