"""In an exponential family, parameters that match the mean of the statistic to its value are the MLE."""

from __future__ import annotations

import sympy as sp

from symstat.algebra.expressions.derivative import derivative
from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.size import size
from symstat.algebra.expressions.terms import ZERO
from symstat.algebra.signs.powers import normal
from symstat.algebra.signs.zero import witness
from symstat.algebra.statistics.normal_form import normal_form
from symstat.core.derivation import Work
from symstat.core.domain import Domain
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
    return _solve_linear(rows, e.domain)


def _solve_linear(rows: list[list[sp.Expr]], domain: Domain) -> list[sp.Expr] | None:
    """Gauss-Jordan elimination on an augmented matrix; None if we find no pivot."""
    done: list[list[sp.Expr]] = []
    for j in range(len(rows)):
        usable = sorted((row for row in rows if row[j] != 0), key=lambda row: sum(map(size, row)))
        pivot = next((row for row in usable if witness(row[j], domain)), None)
        if pivot is None:
            return None
        rows = [row for row in rows if row is not pivot]
        unit = [factor(entry / pivot[j]) for entry in pivot]
        rows, done = (
            [
                [a if ZERO in (row[j], b) else factor(a - row[j] * b) for a, b in zip(row, unit, strict=True)]
                for row in part
            ]
            for part in (rows, done)
        )
        done.append(unit)
    return [row[-1] for row in done]
