"""Best unbiased tests with nuisance parameters, by conditioning or by Basu's theorem."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import sympy as sp

from symstat.algebra.expressions.derivative import derivative
from symstat.algebra.expressions.matrices import determinant
from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import ZERO, depends_on
from symstat.algebra.signs.conditions import under
from symstat.algebra.signs.deciding import NEGATIVE, POSITIVE, is_nonzero, is_positive, signs
from symstat.algebra.signs.monotone import direction
from symstat.algebra.signs.powers import normal
from symstat.algebra.signs.zero import is_zero
from symstat.algebra.simplify.tidy import tidy
from symstat.algebra.solve.independence import span
from symstat.algebra.statistics.normal_form import normal_form
from symstat.core.derivation import Work
from symstat.core.errors import Undecided
from symstat.core.experiment import Experiment
from symstat.core.law import Law
from symstat.core.nodes.quantiles import NoncentralTCDF
from symstat.inference.hypotheses import Hypotheses
from symstat.inference.pivots import Pivot, core_of, pivot_for
from symstat.inference.restriction import Restriction, restricted
from symstat.inference.testing.cuts import Cut
from symstat.inference.testing.one_parameter import require_full, two_tailed, with_slope
from symstat.inference.testing.procedures import TailTest, equal_tails, tail_test
from symstat.probability.laws.coordinates import over
from symstat.probability.laws.tails import centre_of, mass_at
from symstat.probability.sampling.cdfs import conditional_law_with_cdf, law_with_cdf
from symstat.probability.sampling.representation import represent
from symstat.reduction.exponential import is_full_rank


@dataclass(frozen=True)
class Split:
    """eta . T is psi U plus terms in `others`, where psi has `way` times the sign of the gap."""

    u: sp.Expr
    others: tuple[sp.Expr, ...]
    way: int
    psi: sp.Expr

    @property
    def given(self) -> sp.Basic:
        return sp.Tuple(*self.others) if self.others[1:] else self.others[0]


def unbiased_with_nuisance(e: Experiment, h: Hypotheses, alpha: sp.Expr, work: Work) -> TailTest:
    if len(h.gaps) != 1:
        raise work.stuck("We have best unbiased tests of one constraint only. For several, use method='lr'.")
    null = work.use(restricted(e, h.gaps))
    parts = split(e, h.gaps[0], null, work)
    require_full(h, work)
    text = (
        "On the boundary {} is complete and sufficient. So the best unbiased test has size {} given it, "
        "and rejects in {} of {}."
    )
    tail = "both tails" if not h.side else "the upper tail" if h.side * parts.way > 0 else "the lower tail"
    work.note("Neyman structure", text, parts.given, alpha, tail, parts.u)
    if all(s.discrete for s in e.samples):
        law = conditional_law_with_cdf(null.experiment, parts.u, parts.others, work)
        test = tail_test(e, h, "umpu", alpha, law, null.rule, h.side * parts.way)
        return test if h.side else _by_partial_means(test, work)
    pivot, value = pivot_at_null(e, h.gaps[0], work)
    w = tidy(pivot.at(value), under(e.full_domain, work))
    way = given_the_others(e, w, parts, not h.side, work) * parts.way
    test = tail_test(e, h, "umpu", alpha, replace(pivot.law, statistic=w), null.rule, h.side * way)
    return test if h.side else _balanced(test, way, work)


def split(e: Experiment, gap: sp.Expr, null: Restriction, work: Work) -> Split:
    form, sub = normal_form(e), null.experiment
    if not form.separates or e.support_moves() or len(form.eta) != len(e.theta):
        raise work.stuck(
            "With nuisance parameters we have best unbiased tests only in exponential families of full rank."
        )
    if not work.use(is_full_rank(e), routine=True):
        raise work.stuck(
            "The exponential family is curved, so conditioning does not remove the nuisance parameters."
        )
    for order in (range(len(form.eta) - 1, -1, -1), range(len(form.eta))):
        eta, t = ([whole[i] for i in order] for whole in (form.eta, form.statistic))
        found = span([normal(part.xreplace(null.rule), sub.domain) for part in eta], sub.params, sub.domain)
        if len(found.basis) != len(eta) - 1 or not all(is_nonzero(p, sub.domain) for p in found.pivots):
            continue
        (j,) = set(range(len(eta))) - set(found.basis)
        weights = list(zip(found.basis, found.weights[j], strict=True))
        psi = eta[j] - found.constants[j] - sp.Add(*(w * eta[i] for i, w in weights))
        if way := _sign_against(psi, gap, null, e):
            text = (
                "The family is exponential, of full rank. The coefficient of {} can be taken as {}, which is "
                "0 on the boundary and nowhere else."
            )
            work.note("Exponential family", text, t[j], tidy(psi, e.domain))
            return Split(
                t[j],
                tuple(tidy(t[i] + w * t[j], e.full_domain) for i, w in weights),
                way,
                tidy(psi, e.domain),
            )
    raise work.stuck("The null hypothesis is not linear in the natural parameters, as conditioning needs.")


def _sign_against(psi: sp.Expr, gap: sp.Expr, null: Restriction, e: Experiment) -> int:
    """1 or -1 if psi has that multiple of the gap's sign; they vanish together."""
    ((theta, _),) = null.pairs
    both = direction(psi, theta, e.domain) * direction(gap, theta, e.domain)
    return both or {POSITIVE: 1, NEGATIVE: -1}.get(signs(factor(normal(psi / gap, e.domain)), e.domain), 0)


def pivot_at_null(e: Experiment, gap: sp.Expr, work: Work) -> tuple[Pivot, sp.Expr]:
    """A pivot for a function of the parameters that the boundary fixes, and the value that it has there."""
    rule, moves = restricted(e, (gap,)).value.rule, depends_on(*e.theta)
    ((theta, value),) = rule.items()
    cores = [
        core_of(e, gap),
        *([core_of(e, value / theta)] if moves(value) and is_positive(value, e.domain) else []),
    ]
    failure = work.stuck("The boundary fixes no function of the parameters for which we have a pivot.")
    for core in reversed(cores):  # a ratio is the likelier for positive parameters
        if not moves(fixed := factor(normal(core.xreplace(rule), e.domain))):
            try:
                return work.use(pivot_for(e, core)), fixed
            except Undecided as error:
                failure = failure.after(error)
    raise failure


def given_the_others(e: Experiment, w: sp.Expr, parts: Split, linear: bool, work: Work) -> int:
    """Show that W is monotone in U when the others are fixed, and return the direction.

    For two tails, U must also be linear in one function of W, with coefficients in the others.
    """
    side = Work()
    state = represent(e, sp.Tuple(w, parts.u, *parts.others), side)
    z, domain = [c.variable for c in state.coordinates], over(under(e.domain, side), state.coordinates)
    w_, u, *others = state.expr

    def jacobian(*functions: sp.Expr) -> sp.Expr:
        return determinant(sp.Matrix([[derivative(f, x) for x in z] for f in functions]))

    def along(f: sp.Expr) -> sp.Expr:
        return factor(normal(jacobian(f, *others) / jacobian(u, *others), domain))

    slope = along(w_) if len(z) == len(others) + 1 else ZERO
    way = {POSITIVE: 1, NEGATIVE: -1}.get(signs(slope, domain), 0)
    bend = factor(along(slope) / slope**2) if way and linear else ZERO
    pairs = ((a, b) for i, a in enumerate(z) for b in z[:i])
    crossed = (
        derivative(bend, a) * derivative(w_, b) - derivative(bend, b) * derivative(w_, a) for a, b in pairs
    )
    if not way or not all(is_zero(cross, domain) for cross in crossed):
        raise work.stuck("We cannot show that the conditional test is one of the pivot {}.", w)
    text = (
        "With {} fixed, {} {} with {}. On the boundary it is ancillary, and so independent of what is fixed. "
        "Its critical values therefore need no conditioning."
    )
    work.note("Basu's theorem", text, parts.given, w, "increases" if way > 0 else "decreases", parts.u)
    return way


def _balanced(test: TailTest, way: int, work: Work) -> TailTest:
    law = work.use(law_with_cdf(test.e, test.statistic), routine=True)
    if (centre := centre_of(test.null)) is not None and calls(law.cdf, NoncentralTCDF):
        work.note(
            "Symmetry",
            "A change of sign mirrors the law, so equal tails make the power flat at the boundary.",
        )
        return replace(test, lower=equal_tails, mean=centre)
    ((theta, _),) = test.boundaries[0]
    way *= direction(test.hypotheses.gaps[0], theta, test.e.domain)
    if not way:
        raise work.stuck("We cannot tell which way the hypothesis moves with {}.", theta)
    return two_tailed(test, law, theta, way, work)


def _by_partial_means(test: TailTest, work: Work) -> TailTest:
    """In the natural parameter, the slope of a probability is a covariance with U."""
    null = test.null
    if not null.support.integer or null.support.values is not None:
        raise work.stuck("The conditional law is not on a run of whole numbers.")
    mean = _partial_mean(null, ZERO, null.support.upper)
    work.note("Flat power", "The test must also be conditionally uncorrelated with {}.", null.statistic)
    return with_slope(test, partial(_covariance_below, null, mean), mean, work)


def _partial_mean(law: Law, centre: sp.Expr, top: sp.Expr) -> sp.Expr:
    """E[(U - centre) I(U <= top)]."""
    j = sp.Dummy("j", integer=True)
    return sp.Sum((j - centre) * law.density.xreplace({law.variable: j}), (j, law.support.lower, top))


def _covariance_below(law: Law, mean: sp.Expr, cut: Cut) -> sp.Expr:
    left_out = (1 - cut.share) * mass_at(law, cut.point, law)
    return _partial_mean(law, mean, cut.point) - (cut.point - mean) * left_out
