"""The likelihood-ratio, Wald and score statistics."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

import sympy as sp

from symstat.algebra.expressions import matrices
from symstat.algebra.expressions.derivative import JUMPS, derivative
from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.terms import ONE, ZERO, components, depends_on, terms
from symstat.algebra.signs.deciding import decide, is_continuous, is_nonnegative, is_nonzero
from symstat.algebra.signs.monotone import direction
from symstat.algebra.simplify.tidy import tidy
from symstat.algebra.statistics.normal_form import normal_form
from symstat.algebra.statistics.stand_ins import StandIns
from symstat.algebra.statistics.sums import total
from symstat.algebra.statistics.support import interior, is_inequality, possible
from symstat.core.budget import cached
from symstat.core.derivation import Derivation, Work
from symstat.core.experiment import Experiment
from symstat.core.nodes.implicit import is_closed_form
from symstat.core.nodes.samples import is_random
from symstat.core.steps import Chain, Named
from symstat.estimation.elimination import eliminated, inner
from symstat.estimation.information import information_matrix
from symstat.estimation.information.bounds import crlb
from symstat.estimation.likelihood import log_term, score
from symstat.estimation.mle import mle
from symstat.estimation.plug_in import hat, stated
from symstat.inference.restriction import Restriction
from symstat.inference.testing.plugging import Point, plugged
from symstat.reduction.exponential import is_full_rank


def fitted(e: Experiment, work: Work, null: bool = False, closure: bool = False) -> Point:
    """The MLE. With `closure` only the supremum is wanted, which data at the edge reach as a limit."""
    if not e.theta:
        return {}
    found = mle(e, sp.Tuple(*e.theta))
    if closure and normal_form(e).separates and not possible(e) and is_closed_form(found.value):
        found = replace(found, conditions=tuple(c for c in found.conditions if not _is_edge(c.relation, e)))
    point = dict(zip(e.theta, work.use(found, routine=True), strict=True))
    if null:
        shown = tuple(Chain(Named(f"{theta.name}_tilde"), value) for theta, value in point.items())
        work.note(
            "Maximum likelihood", "Under the null it is greatest at", display=shown if shown[1:] else shown[0]
        )
    else:
        work.note("Maximum likelihood", "The likelihood is greatest at", display=stated(point))
    return point


def _is_edge(relation: sp.Basic, e: Experiment) -> bool:
    """Whether a condition only keeps counts off the edge of what they can be."""
    counts = all(s.discrete for s in e.samples)
    return counts and is_random(relation) and is_sure(relation, e) and relation.rel_op != "!="


def null_fit(null: Restriction, work: Work, closure: bool = False) -> Point:
    point = fitted(null.experiment, work, null=True, closure=closure)
    return point | {theta: value.xreplace(point) for theta, value in null.pairs}


def in_order(e: Experiment, point: Point | None) -> tuple[sp.Expr, ...] | None:
    return None if point is None else tuple(point[theta] for theta in e.theta)


def at_estimate(found: Derivation[sp.Basic], point: Point, work: Work) -> sp.Basic:
    """Take over a derivation whose conditions on the parameters must hold at the estimate."""
    moved = tuple(replace(c, relation=c.relation.xreplace(point)) for c in found.conditions)
    return work.use(replace(found, conditions=moved), routine=True)


def ratio_statistic(e: Experiment, free: Point, tied: Point, work: Work) -> sp.Expr:
    """Twice the difference of the log-likelihoods, where both are finite, with a ratio in each logarithm."""
    copies = {theta: sp.Dummy(theta.name, **theta.assumptions0) for theta in e.theta}
    both = free | {copies[theta]: value for theta, value in tied.items()}
    parts = terms(sp.Add(*(total(log_term(s, e), s.size) for s in e.samples)), depends_on(*e.theta))
    ratios: dict[sp.Expr, sp.Expr] = defaultdict(lambda: ONE)
    rest = ZERO
    for key, c in parts.items():
        if isinstance(key, sp.log):
            way = -1 if factor(c).could_extract_minus_sign() and not is_random(c) else 1
            ratio = (key.args[0] / key.args[0].xreplace(copies)) ** way
            ratios[tidy(2 * way * c, e.full_domain)] *= ratio
        else:
            rest += 2 * c * (key - key.xreplace(copies))
    value = sp.Add(*(c * sp.log(plugged(ratio, both, e, work)) for c, ratio in ratios.items()))
    value += plugged(rest, both, e, work)
    hats = [hat(theta) for theta in e.theta]
    text = "Twice the amount by which {} exceeds its greatest value under the null is"
    work.note("Likelihood ratio", text, Named("ell", *hats), display=Chain(Named("Lambda"), value))
    return value


def gap_variance(e: Experiment, gaps: tuple[sp.Expr, ...], point: Point, work: Work) -> sp.Matrix:
    """The large-sample variance of the estimated gaps, as a function of the parameters."""
    bound = at_estimate(crlb(e, sp.Tuple(*gaps) if len(gaps) > 1 else gaps[0]), point, work)
    text = "By the expected information and the delta method, the estimate of {} has variance about"
    work.note("Delta method", text, sp.Tuple(*gaps) if len(gaps) > 1 else gaps[0], display=bound)
    return sp.Matrix(bound if len(gaps) > 1 else [bound])


def quadratic(matrix: sp.Matrix, vector: list[sp.Expr], e: Experiment) -> sp.Expr:
    """v' M^-1 v."""
    pivots, (reduced,) = eliminated(matrix, [vector], e.domain)
    return inner(pivots, reduced, reduced)


def wald_statistic(e: Experiment, gaps: tuple[sp.Expr, ...], free: Point, side: int, work: Work) -> sp.Expr:
    variance = gap_variance(e, gaps, free, work)
    if side:
        value = plugged(gaps[0], free, e, work) / sp.sqrt(plugged(variance[0], free, e, work))
        work.note(
            "Wald statistic", "The estimate over its standard error is", display=Chain(Named("Z"), value)
        )
        return value
    value = plugged(quadratic(variance, list(gaps), e), free, e, work)
    work.note("Wald statistic", "At the MLE, the quadratic form is", display=Chain(Named("W"), value))
    return value


def score_statistic(e: Experiment, gaps: tuple[sp.Expr, ...], tied: Point, side: int, work: Work) -> sp.Expr:
    information = at_estimate(information_matrix(e), tied, work)
    scores = components(at_estimate(score(e), tied, work))
    scores = [plugged(u, tied, e, work) for u in scores]
    matrix = information.applyfunc(lambda entry: plugged(entry, tied, e, work))
    one = len(scores) == 1
    shown = (
        Chain(Named("U"), scores[0] if one else sp.Tuple(*scores)),
        Chain(Named("I"), matrix[0] if one else matrix),
    )
    work.note("Score and information", "Under the null hypothesis these are", display=shown)
    masks = {part: sp.Dummy(real=True) for part in (*scores, *matrix) if not is_closed_form(part)}
    matrix, scores = matrix.xreplace(masks), [u.xreplace(masks) for u in scores]
    back = {mask: part for part, mask in masks.items()}
    if side:
        slopes = [derivative(gaps[0], theta).xreplace(tied) for theta in e.theta]
        pivots, (u, g) = eliminated(matrix, [scores, slopes], e.domain)
        top, bottom = (plugged(inner(pivots, g, v), {}, e, work) for v in (u, g))
        value = (top / sp.sqrt(bottom)).xreplace(back)
        work.note("Score statistic", "The standardised score is", display=Chain(Named("Z"), value))
        return value
    value = plugged(quadratic(matrix, scores, e), {}, e, work).xreplace(back)
    work.note(
        "Score statistic",
        "The quadratic form in the inverse information is",
        display=Chain(Named("R"), value),
    )
    return value


def is_concave(e: Experiment, work: Work) -> bool:
    """Whether the likelihood has one peak, being log-concave in natural parameters that vary freely."""
    form = normal_form(e)
    if (
        not form.separates
        or possible(e)
        or len(form.eta) != len(e.theta)
        or any(r.discrete for r in e.params)
    ):
        return False
    if len(e.theta) == 1:
        return bool(direction(form.eta[0], e.theta[0], e.domain))
    return _is_locally_one_to_one(e) and work.use(is_full_rank(e), routine=True)


@cached
def _is_locally_one_to_one(e: Experiment) -> bool:
    """A map to the natural parameters that folds, as a^2 does, would repeat the peak."""
    inside = e.domain.with_ranges(*map(interior, e.params))
    slopes = sp.Matrix([[derivative(eta, theta) for theta in e.theta] for eta in normal_form(e).eta])
    smooth = all(is_continuous(eta, theta, inside) for eta in normal_form(e).eta for theta in e.theta)
    pieces = sp.Mul.make_args(matrices.determinant(slopes))
    return (
        smooth and 0 not in pieces and all(is_nonzero(p, inside) for p in pieces if depends_on(*e.theta)(p))
    )


def is_sure(relation: sp.Basic, e: Experiment) -> bool:
    """Whether a condition on the data can fail only by an equality.

    For continuous data that has no probability; for counts, the formula holds there as a limit.
    """
    if not relation.is_Relational or relation.rel_op == "==" or relation.has(sp.Max, sp.Min, sp.Piecewise):
        return False  # a statistic that is cut off rests on its bound
    return relation.rel_op == "!=" or bool(decide(relation.gts >= relation.lts, e.full_domain))


def is_almost_sure(relation: sp.Basic, e: Experiment) -> bool:
    """Whether it fails only by a tie, such as S2 = 0, which has probability 0."""
    if any(s.discrete for s in e.samples) or relation.has(*JUMPS):
        return False
    if is_sure(relation, e):
        return True
    if not is_inequality(relation) or not is_random(relation) or relation.has(sp.Max, sp.Min, sp.Piecewise):
        return False
    stand_ins = StandIns(e)  # which know that max(X) is at least min(X)
    gap = factor(stand_ins.of(relation.gts - relation.lts))
    return gap != 0 and is_nonnegative(gap, stand_ins.domain)
