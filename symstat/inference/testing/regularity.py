"""Whether the likelihood-ratio, Wald and score statistics have their usual limits."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symstat.algebra.expressions.derivative import derivative
from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.terms import ZERO, depends_on, symbols
from symstat.algebra.signs.conditions import require_nonzero, under
from symstat.algebra.signs.deciding import assuming, decide
from symstat.algebra.signs.enclosure import proved_rank
from symstat.algebra.signs.points import draw
from symstat.algebra.statistics.normal_form import normal_form
from symstat.algebra.statistics.support import interior, possible
from symstat.core.claims.estimation import IRREGULAR
from symstat.core.derivation import Work
from symstat.core.domain import Domain
from symstat.core.errors import NotApplicable
from symstat.core.experiment import Experiment
from symstat.core.nodes.implicit import is_closed_form
from symstat.core.outcomes import answer_or_none, answer_or_refusal
from symstat.estimation.elimination import eliminated
from symstat.estimation.information import information_matrix
from symstat.estimation.large_samples.regularity import normal_mle
from symstat.estimation.likelihood import log_term
from symstat.inference.restriction import Restriction
from symstat.inference.testing.fits import is_concave
from symstat.inference.testing.plugging import Point


def doubt_of_limit(e: Experiment, null: Restriction | None, method: str, work: Work) -> str | None:
    """Why the statistic's limit is not proved at the null or, with none, in general; None if it is."""
    if trouble := irregularity(e, null, work):
        return trouble
    independent_of_design = not any(s.covariates for s in e.samples)
    simple = len(null.pairs) == len(e.theta) if null else len(e.theta) == 1
    form = normal_form(e)
    if independent_of_design and (
        (method == "score" and simple)  # no estimate enters, so the central limit theorem is enough
        or (method == "lr" and form.separates and len(form.eta) == len(e.theta) == 1 and not possible(e))
        or is_concave(e, work)
    ):
        return None
    proof = answer_or_none(lambda: normal_mle(_growing(e)))
    if proof is None:
        return "we cannot prove that the MLE is consistent and normal in the limit"
    rule, sub = (null.rule, null.experiment) if null else ({}, e)
    inner = {interior(r).relation() for r in e.params}
    inner |= {part for whole in inner for part in sp.And.make_args(whole)}
    needs = [
        replace(c, relation=c.relation.xreplace(rule)) for c in proof.conditions if c.relation not in inner
    ]
    if any(decide(c.relation, sub.domain) is False for c in needs):
        return "the conditions for a normal limit of the MLE fail under the null"
    own = symbols(sp.Tuple(*(r.symbol for r in e.full_domain.ranges)))
    lasting = [c for c in needs if symbols(c.relation) <= own and not depends_on(*e.theta)(c.relation)]
    work.use(replace(proof, conditions=tuple(lasting)), routine=True)
    if local := tuple(c.relation for c in needs if depends_on(*e.theta)(c.relation)):
        work.note("Regularity", "The limit that follows is for true values with {}.", local)
    return None


def _growing(e: Experiment) -> Experiment:
    """A limit is about the same family in ever larger samples, even where the size at hand is fixed."""
    if all(s.size.is_Symbol for s in e.samples):
        return e
    sizes = (s.size if s.size.is_Symbol else sp.Dummy("n", integer=True, positive=True) for s in e.samples)
    return replace(e, samples=tuple(replace(s, size=n) for s, n in zip(e.samples, sizes, strict=True)))


def irregularity(e: Experiment, null: Restriction | None, work: Work) -> str | None:
    """Why the information is not finite and regular at the null, or in general; None if it is."""
    if any(r.discrete for r in e.params):
        return "a parameter is discrete"
    found = answer_or_refusal(lambda: information_matrix(e), *IRREGULAR)
    if isinstance(found, NotApplicable):
        return (
            "the support moves with the parameter" if e.support_moves() else "the information does not exist"
        )
    rule, sub = (null.rule, null.experiment) if null else ({}, e)
    matrix = found.value.xreplace(rule)
    needs = [c.relation.xreplace(rule) for c in found.conditions]
    infinite = matrix.has(sp.zoo, sp.nan) or any(entry.is_infinite for entry in matrix)
    if infinite or any(decide(need, sub.domain) is False for need in needs):
        return "the information is not finite under the null"
    if is_closed_form(matrix):
        pivots = eliminated(sp.Matrix(matrix), [], sub.domain)[0]
        if ZERO in pivots:
            return "the information is singular under the null" if null else "the information is singular"
        for pivot in pivots:
            for base in (b for b in sp.Mul.make_args(factor(pivot)) if not depends_on(*e.theta)(b)):
                require_nonzero(
                    work, base, under(sub.full_domain, work), "so that the information is not singular"
                )
    elif not _has_independent_scores(e, rule, assuming(sub.domain, *needs)):
        return "we cannot show that the information is not singular"
    for need in needs:
        if not depends_on(*e.theta)(need):
            work.require(need, "so that the information exists")
    return None


def _has_independent_scores(e: Experiment, rule: Point, domain: Domain) -> bool:
    """Whether a minor of the scores at some observations is proved non-zero, at a point of the domain.

    The information is their covariance, so it is then singular at exceptional points at most.
    """
    rows: list[list[sp.Expr]] = []
    for point in draw(domain, 1):
        point = point | {theta: value.xreplace(point) for theta, value in rule.items()}
        for sample in e.samples:
            fixed = {k: v for k, v in point.items() if k not in sample.columns}
            space = Domain(tuple(r.xreplace(fixed) for r in (*sample.covariates, *sample.support)))
            scores = [derivative(log_term(sample, e), theta) for theta in e.theta]
            rows += [[u.xreplace(fixed | row) for u in scores] for row in draw(space, 4 * len(e.theta))]
    entries = [sp.Dummy() for _ in e.theta]
    return proved_rank(entries, [dict(zip(entries, row, strict=True)) for row in rows]) == len(entries)
