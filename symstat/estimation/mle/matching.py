"""In an exponential family, parameters that match the mean of the statistic to its value are the MLE."""

from __future__ import annotations

import sympy as sp

from symstat.algebra.expressions.derivative import derivative
from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.size import size
from symstat.algebra.signs.powers import normal
from symstat.algebra.signs.zero import witness
from symstat.algebra.solve.gauss import reduced_rows
from symstat.algebra.statistics.normal_form import normal_form
from symstat.core.derivation import Work
from symstat.core.experiment import Experiment
from symstat.core.nodes.functions import Expected
from symstat.core.steps import Chain
from symstat.estimation.mle.problem import Maximisation, declared_constraints
from symstat.estimation.plug_in import definedness
from symstat.estimation.systems import invert, is_buried


def by_matching(work: Work, problem: Maximisation) -> tuple[dict[sp.Symbol, sp.Expr], Maximisation] | None:
    """The maximiser of the whole problem, and that problem with what the data must meet."""
    e, stand_ins = problem.stand_ins.e, problem.stand_ins
    if e.support_moves() or any(r.discrete for r in e.params) or any(s.covariates for s in e.samples):
        return None
    form = normal_form(e)
    if not form.separates or len(form.eta) != len(e.theta) or (means := _means(e)) is None:
        return None
    if any(is_buried(theta, mean) for theta in e.theta for mean in means):
        return None
    n = e.samples[0].size
    whole = [factor(t / n) for t in stand_ins.abstract(sp.Tuple(*form.statistic))]
    problem = problem.refreshed()
    found = invert([factor(m / n) for m in means], e.theta, e.domain, [not problem.proves(t) for t in whole])
    if found is None or found.left:
        return None
    seen = dict(zip(found.levels, whole, strict=True))
    point = {t: factor(normal(found.at(t).xreplace(seen), problem.domain)) for t in e.theta}
    wanted = [found.at(need).xreplace(seen) for need in found.needs]
    wanted += definedness(sp.Tuple(*point.values()), problem.domain)
    closed = [c.value.xreplace(point) for r in e.params for c in declared_constraints(r) if c.closed]
    problem = problem.granting(c for c in wanted if c is not sp.true)
    if sp.false in wanted or not all(map(problem.proves, closed)):
        return None
    work.note(
        "Exponential family",
        "The model is an exponential family with statistic {}. Its log-likelihood is concave in the natural "
        "parameters, so a point at which the mean of the statistic equals its value is the global "
        "maximum. The "
        "score has mean 0, which gives the means.",
        sp.Tuple(*form.statistic),
        display=tuple(Chain(Expected(t), mean) for t, mean in zip(form.statistic, means, strict=True)),
    )
    return point, problem


def _means(e: Experiment) -> list[sp.Expr] | None:
    """E(T): the value of T at which the score, which is linear in T, is 0."""
    form = normal_form(e)
    constant = sp.Add(*(s.size * part.constant for s, part in zip(e.samples, form.parts, strict=True)))
    rows = [[factor(derivative(f, theta)) for f in (*form.eta, -constant)] for theta in e.theta]

    def pivot_of(_: int, row: list[sp.Expr]) -> int | None:
        shortest_first = sorted(range(len(rows)), key=lambda j: size(row[j]))
        return next((j for j in shortest_first if row[j] != 0 and witness(row[j], e.domain)), None)

    means: dict[int, sp.Expr] = {}
    for row, j in reversed(list(reduced_rows(rows, pivot_of, factor))):
        if j is None:
            return None
        means[j] = factor((row[-1] - sp.Add(*(row[k] * mean for k, mean in means.items()))) / row[j])
    return [means[j] for j in range(len(rows))]
