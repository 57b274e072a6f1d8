"""The maximum likelihood estimator: maximise over one parameter at a time, then put the values back."""

from __future__ import annotations

from dataclasses import dataclass, replace

import sympy as sp

from symstat.algebra.conditions import fewest
from symstat.algebra.independence import finite_points
from symstat.algebra.powers import normal
from symstat.algebra.rational import factor
from symstat.algebra.size import shortest, size
from symstat.algebra.special import calls
from symstat.algebra.terms import cached, holding, symbols
from symstat.algebra.zero import is_zero
from symstat.core.claims import Maximiser
from symstat.core.derivation import Condition, Derivation, Work
from symstat.core.experiment import Experiment
from symstat.core.functions import Indicator
from symstat.core.samples import Maximum, Mean, Minimum, Observation, columns, is_random, nodes, written_out
from symstat.core.steps import Chain, Named, Step
from symstat.estimation.likelihood import cell_indicator, log_term, written_log_likelihood
from symstat.estimation.mle.implicit import MOST_VALUES, by_comparison, by_definition, implicitly
from symstat.estimation.mle.kinks import quantile_move
from symstat.estimation.mle.matching import by_matching
from symstat.estimation.mle.moves import Move, best_value
from symstat.estimation.mle.problem import Problem, declared_limits
from symstat.estimation.mle.summary import Summary
from symstat.estimation.mle.unbounded import refuse_unbounded
from symstat.estimation.plug_in import definedness, hat, readable, stated, textbook
from symstat.estimation.support import possible, separates

Point = dict[sp.Symbol, sp.Expr]


@dataclass(frozen=True)
class _Fit:
    """`formulas` are in the letters of the problem and in the parameters that are `implicit`."""

    problem: Problem | None
    formulas: Point
    implicit: Point
    unique: bool = True


def mle(e: Experiment, target: sp.Basic) -> Derivation[sp.Basic]:
    """The target at the global maximiser of the likelihood."""
    work = Work()
    fit = work.use(_maximiser(e))
    point = {theta: _value(theta, fit, e) for theta in e.theta}
    if len(point) > 1 or not fit.implicit:
        work.note(
            "Maximum likelihood estimator", "So the likelihood is greatest here.", display=stated(point)
        )
    parts = target if isinstance(target, sp.Tuple) else (target,)
    values = [point[part] if part in point else _value(part, fit, e) for part in parts]
    value = sp.Tuple(*values) if isinstance(target, sp.Tuple) else values[0]
    if any(part not in point for part in parts):
        if fit.problem and not fit.implicit:
            for relation in definedness(target.xreplace(fit.formulas), fit.problem.domain):
                _require(work, fit.problem, relation, "the target is not defined elsewhere")
        work.note(
            "Invariance",
            "The MLE of a function of the parameters is that function of their MLE. For {} it is as follows.",
            target,
            display=value,
        )
    return work.done(value, Maximiser(target, tuple(point.values()), fit.unique))


def _value(expr: sp.Expr, fit: _Fit, e: Experiment) -> sp.Expr:
    if fit.problem is not None and symbols(expr) & set(fit.formulas):
        expr = _written(expr.xreplace(fit.formulas), fit.problem)
    return expr.xreplace(fit.implicit)


def _written(expr: sp.Expr, problem: Problem) -> sp.Expr:
    """In the statistics, as a textbook has it."""
    e = problem.summary.e
    expr = problem.summary.restore(expr)
    for sample in (s for s in e.samples if s.size == 2 and len(s.columns) == 1):
        ends = [kind(sample.variables[0], 2) for kind in (Minimum, Maximum)]
        if is_zero(expr - expr.xreplace(dict(zip(ends, ends[::-1], strict=True))), e.full_domain):
            expr = expr.xreplace({end: Observation(end.body, i + 1) for i, end in enumerate(ends)})
    forms = [textbook(form, e.full_domain) for form in _with_cells_summed(expr, e)]
    return written_out(shortest(forms)) if all(s.size == 1 for s in e.samples) else shortest(forms)


def _with_cells_summed(expr: sp.Expr, e: Experiment) -> list[sp.Expr]:
    """The proportions of all the cells add up to 1, so that any one of them can go."""
    for sample in e.samples if expr.has(Indicator) else ():
        cells = [Mean(cell_indicator(p), sample.size) for p in finite_points(sample.support) or ()]
        if cells and set(cells) <= set(nodes(expr)):
            forms = [expr.xreplace({c: 1 + c - sp.Add(*cells)}) for c in cells]
            return [shortest(map(factor, forms)), expr]
    return [expr]


@cached
def _maximiser(e: Experiment) -> Derivation[_Fit]:
    work = Work()
    needs = possible(e)
    work.note(
        "Log-likelihood",
        "The likelihood is positive just when {}. There its logarithm is as follows."
        if needs
        else "The log-likelihood is the sum of the log-densities.",
        *([sp.And(*needs)] if needs else []),
        display=Chain(Named("ell", *e.theta), written_log_likelihood(e)),
    )
    if len(e.params) == 1 and (values := e.params[0].points(MOST_VALUES)):
        return work.done(_Fit(None, {}, {e.theta[0]: by_comparison(work, e, values)}, unique=False))
    if _singular_at_an_end(e):
        refuse_unbounded(work, e)
    fit = _by_profiling(work, e) if all(separates(need, e) for need in needs) else None
    if fit is None:
        fit = _Fit(None, {}, by_definition(work, e))
    work.conditions = (
        list(fewest(work.conditions, e.full_domain)) if len(work.conditions) > 1 else work.conditions
    )
    return work.done(fit)


def _singular_at_an_end(e: Experiment) -> bool:
    """Whether a factor of a density vanishes or blows up at an end of the support that moves."""
    moves = holding(*e.theta)
    ends = [
        (s, {r.symbol: end}) for s in e.samples for r in s.support for end in (r.lower, r.upper) if moves(end)
    ]
    return any(log_term(s, e).xreplace(end).has(sp.zoo, sp.nan, sp.oo, -sp.oo) for s, end in ends)


def _by_profiling(work: Work, e: Experiment) -> _Fit | None:
    start = problem = Problem.of(e)
    trial, moves = Work(), []
    while problem.unknown and (found := _next_move(problem, first=not moves)):
        problem, move = found
        if len(problem.unknown) > 1:
            others = [theta for theta in problem.theta if theta != move.theta]
            trial.note(
                "Profiling",
                "Fix " + ", ".join(["{}"] * len(others)) + ", and maximise over {}.",
                *others,
                move.theta,
            )
        for step in move.steps:
            shown = _restored((step.parts, step.display), problem.summary)
            trial.note(step.rule, step.text, *shown[0], display=shown[1])
        if move.value is None:
            work.use(trial.done(None))
            raise _no_maximum(work, problem, move.unbounded)
        moves.append(move)
        problem = _after(trial, problem, move)
    if len(problem.unknown) > 1 and (matched := by_matching(work, start)):
        return _checked(work, _Fit(matched[1], matched[0], {}))
    implicit: Point = {}
    if problem.unknown:
        refuse_unbounded(work, e)
        if (left := implicitly(trial, problem)) is None:
            return None
        implicit, problem = left
    work.use(trial.done(None))
    formulas: Point = {}
    for move in reversed(moves):
        formulas[move.theta] = move.value.xreplace(formulas)
    unique = all(is_zero(move.width.xreplace(formulas), problem.domain) for move in moves)
    return _checked(work, _Fit(problem, formulas, implicit, unique))


def _next_move(problem: Problem, first: bool) -> tuple[Problem, Move] | None:
    """The simplest move, and the problem as the move takes it."""
    if first and any(
        s.density.has(sp.Abs, sp.sign, sp.Min, sp.Max, Indicator) for s in problem.summary.e.samples
    ):
        for r in problem.unknown:
            if move := quantile_move(problem, r):
                return problem, move
    for attempt in (lambda p: p, _with_spread, _pairs_written_out):
        if (tried := attempt(problem)) is None:
            continue
        moves = []
        for r in tried.unknown:
            if move := best_value(tried, r):
                if move.value is None or not (tried.moves(move.value) or move.needs):
                    return tried, move
                moves.append(move)
        if moves:
            return tried, min(moves, key=lambda move: (tried.moves(move.value), size(move.value)))
    return None


def _with_spread(problem: Problem) -> Problem | None:
    """For data that are not all equal."""
    spreads = [v > 0 for v in problem.summary.variances if v in symbols(problem.objective)]
    narrower = problem.granting(spreads)
    return narrower if narrower is not problem and len(problem.unknown) > 1 else None


def _pairs_written_out(problem: Problem) -> Problem | None:
    pairs = [m for m in nodes(problem.objective) if m.size == 2 and len(columns(m.body)) == 1]
    written = problem.objective.xreplace({node: problem.summary.in_order(node) for node in pairs})
    return replace(problem, objective=written) if pairs else None


def _after(work: Work, problem: Problem, move: Move) -> Problem:
    """Put the best value in, and say what is left."""
    objective = problem.objective.xreplace({move.theta: move.value}) if move.profile is None else move.profile
    left = problem.granting(move.needs).without(move.theta, objective, move.rest)
    if left.unknown:
        restore = problem.summary.restore
        work.note(
            "Profile likelihood",
            "With {}, the log-likelihood is as follows, up to a constant.",
            Chain(hat(move.theta), restore(move.value)),
            display=Chain(Named("ell_p", *left.theta), restore(left.objective)),
        )
    return left


def _restored(part: object, summary: Summary) -> object:
    if isinstance(part, tuple):
        return tuple(_restored(item, summary) for item in part)
    if isinstance(part, Chain):
        return Chain(*(_restored(term, summary) for term in part.terms), relation=part.relation)
    return summary.restore(part) if isinstance(part, sp.Basic) else part


def _no_maximum(work: Work, problem: Problem, unbounded: bool) -> Exception:
    if any(is_random(problem.summary.restore(relation)) for relation in problem.given):
        return work.stuck(
            "For some samples the likelihood has no maximum, and we could not settle the others."
        )
    cause = "is unbounded" if unbounded else "does not reach its supremum"
    return work.impossible(f"The likelihood {cause}, so there is no maximum likelihood estimator.")


def _checked(work: Work, fit: _Fit) -> _Fit:
    """State what the data must meet, and that the point must be short of each open end."""
    problem = fit.problem
    assert problem is not None
    e = problem.summary.e
    plain = Problem(problem.summary, sp.S.Zero, (), (), problem.given)
    for limit in (c for r in e.params for c in declared_limits(r) if not c.closed):
        room = limit.value.xreplace(fit.formulas)
        if not symbols(room) & set(e.theta):
            if (needs := plain.needs(normal(room, plain.domain))) is None:
                raise _no_maximum(work, plain, unbounded=False)
            plain = plain.granting(needs)
    bare = replace(plain, given=())
    for relation in plain.given:
        _require(
            work, bare, relation, "otherwise the likelihood has no single maximum inside the parameter range"
        )
    for limit in problem.limits if not problem.unknown else ():
        _require(work, plain, limit.relation(), "otherwise no parameter value makes the data possible")
    return replace(fit, problem=plain)


def _require(work: Work, problem: Problem, relation: sp.Basic, reason: str) -> None:
    if relation is sp.true:
        return
    if relation.is_Relational and relation.rel_op not in ("==", "!="):
        if problem.proves(relation.gts - relation.lts, strict="=" not in relation.rel_op):
            return
    elif isinstance(relation, sp.Ne) and 0 not in problem.signs(relation.lhs - relation.rhs):
        return
    e = problem.summary.e
    shown = problem.summary.restore(relation)
    work.require(
        readable(written_out(shown) if all(s.size == 1 for s in e.samples) else shown, e.domain), reason
    )
