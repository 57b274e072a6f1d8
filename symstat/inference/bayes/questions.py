"""What can be asked of a posterior or a predictive law."""

from __future__ import annotations

from collections.abc import Callable

import sympy as sp

from symstat.algebra.expressions.terms import symbols
from symstat.algebra.signs.conditions import under
from symstat.algebra.signs.deciding import decide
from symstat.calculus.integration import total
from symstat.calculus.pieces import at_most
from symstat.core.claims.bayes import Feature, NoPosteriorMean, NoPredictiveMean, OfPosterior, OfPredictive
from symstat.core.claims.general import NotIntegrable
from symstat.core.derivation import Derivation, Work
from symstat.core.errors import InputError, NotApplicable
from symstat.core.law import Law
from symstat.core.nodes.functions import Indicator
from symstat.core.nodes.implicit import is_closed_form
from symstat.core.nodes.samples import at_columns
from symstat.core.outcomes import answer_or_refusal
from symstat.core.steps import Chain, Named
from symstat.estimation.mle.problem import extreme
from symstat.inference.bayes import modes
from symstat.inference.bayes.laws import Future, TargetPosterior, is_numeric, one_more
from symstat.inference.bayes.posterior import Posterior
from symstat.inference.bayes.quantiles import Quantiles, joint_mass_below, mass_below, quantile_of_law
from symstat.inference.bayes.restating import restated, restating_errors
from symstat.probability.laws import questions as law_questions
from symstat.probability.laws.finishing import simplified

Answer = Derivation[sp.Basic]


def _answer(
    about: TargetPosterior,
    what: Feature,
    at: sp.Basic | None,
    compute: Callable[[Work], sp.Basic],
    of: object = None,
) -> Answer:
    work, subject, prior = Work(), about.subject, about.posterior.prior
    work.use(about.working)
    with restating_errors(about.stand_ins, work):
        value = compute(work)
    claim = (
        OfPredictive(what, prior, subject.variable, subject.covariates, at)
        if isinstance(subject, Future)
        else OfPosterior(what, prior, subject if of is None else of, at)
    )
    return restated(about.stand_ins, work, value, claim if about.exact else None)


def _law(about: TargetPosterior) -> Law:
    if about.law is None:
        name = about.posterior.measure.theta[0].name
        raise InputError(f"This is the law of several parameters. Pick one, as in .marginal('{name}').")
    return about.law


def pdf(about: TargetPosterior, at: sp.Basic) -> Answer:
    def compute(work: Work) -> sp.Expr:
        if about.law is not None and not is_numeric(about.law):
            return work.use(law_questions.pdf(Derivation(about.law), at))
        density, ranges = (
            (about.law.density, [about.law.support]) if about.law else (about.density, about.ranges)
        )
        place = (
            dict(zip(about.posterior.measure.theta, at, strict=True))
            if about.law is None
            else {ranges[0].symbol: at}
        )
        whole = (
            sp.Eq(sp.floor(r.symbol.xreplace(place)), r.symbol.xreplace(place)) for r in ranges if r.integer
        )
        inside = Indicator(sp.And(*(r.xreplace(place).relation() for r in ranges), *whole))
        value = inside and inside * density.xreplace(place)
        work.note("Result", "", display=Chain(Named("f", at), value))
        return value

    return _answer(about, "pdf", at, compute)


def cdf(about: TargetPosterior, at: sp.Expr) -> Answer:
    def compute(work: Work) -> sp.Expr:
        law = _law(about)
        if not is_numeric(law):
            return work.use(law_questions.cdf(Derivation(law), at))
        r = law.support
        top = at if decide(at_most(at, r.upper), law.domain) else extreme(sp.Min, [at, r.upper])
        found, target = about.posterior, about.subject
        if isinstance(target, sp.Expr) and len(symbols(target) & set(found.measure.theta)) > 1:
            value = joint_mass_below(found, target, at)
        else:
            value = Indicator(at_most(r.lower, at)) * mass_below(law, top)
        work.note("Result", "", display=Chain(Named("F", at), value))
        return value

    return _answer(about, "cdf", at, compute)


def quantile(about: TargetPosterior, p: sp.Expr) -> Answer:
    def compute(work: Work) -> sp.Expr:
        law = _law(about)
        if isinstance(about.subject, Future) or about.subject.is_Symbol:
            return quantile_of_law(law, p, work)
        return Quantiles(about.posterior, about.subject, work)(p)

    return _answer(about, "quantile", p, compute)


def _given_parameters(about: TargetPosterior, k: int, work: Work) -> sp.Expr:
    """The k-th moment of the subject when the parameters are known."""
    if not isinstance(about.subject, Future):
        return about.subject**k
    return _of_one_more(about, about.subject.variable**k, work)


def _of_one_more(about: TargetPosterior, g: sp.Expr, work: Work) -> sp.Expr:
    """The mean of a function of the new observation when the parameters are known."""
    e = about.stand_ins.e
    density, support = one_more(e, about.subject)
    found = answer_or_refusal(lambda: total(g, support, e.domain, [density]), NotIntegrable)
    needs = found.provisos if isinstance(found, NotApplicable) else found.conditions
    moving = (c.relation for c in needs if symbols(c.relation) & set(e.theta))
    if not all(map(about.posterior.measure.satisfies, moving)):
        raise work.stuck(
            "The moment exists only for some values of the parameters that the posterior allows."
        )
    work.conditions += [c for c in needs if symbols(c.relation).isdisjoint(e.theta)]
    if isinstance(found, NotApplicable):
        work.steps += found.steps
        text = "Given the parameters, {} has no mean. So it has none under the predictive law."
        raise work.refuse(NoPredictiveMean(g), text, g)
    value = simplified(found.value, under(e.domain, found))
    work.note(
        "Iterated expectation",
        "Given the parameters, the mean of {} is {}.",
        at_columns(g, {about.subject.variable: _law(about).variable}),
        value,
    )
    return about.stand_ins.of(value)


def _require_spread(about: TargetPosterior, centre: sp.Expr, work: Work) -> None:
    """Two tails cancel given the parameters, so their size must have a posterior mean of its own."""
    e, x, scratch = about.stand_ins.e, about.subject.variable, Work()
    if decide(x >= 0, e.full_domain) or decide(x <= 0, e.full_domain):
        return
    spread = _of_one_more(about, sp.Abs(x - about.stand_ins.in_statistics(centre)), scratch)
    found = answer_or_refusal(lambda: about.posterior.mean(spread, scratch), NoPosteriorMean)
    if isinstance(found, NotApplicable):
        text = "The mean distance {} of a new observation from its centre has no posterior mean."
        raise work.refuse(NoPredictiveMean(x), text + " So the predictive law has no mean.", spread).after(
            found
        )
    work.use(scratch.done(None), routine=True)


def mean(about: TargetPosterior) -> Answer:
    def compute(work: Work) -> sp.Basic:
        if isinstance(about.subject, sp.Tuple):
            return sp.Tuple(*(about.posterior.mean(part, work) for part in about.subject))
        value = about.posterior.mean(centre := _given_parameters(about, 1, work), work)
        if isinstance(about.subject, Future):
            _require_spread(about, centre, work)
        return value

    return _answer(about, "mean", None, compute)


def _difference(second: sp.Expr, product: sp.Expr, found: Posterior, work: Work) -> sp.Expr:
    value = second - product
    return simplified(value, found.measure.granting(work).domain) if is_closed_form(value) else value


def variance(about: TargetPosterior) -> Answer:
    found = about.posterior

    def compute(work: Work) -> sp.Basic:
        if isinstance(parts := about.subject, sp.Tuple):
            means = [found.mean(part, work) for part in parts]
            pairs = {(i, j): parts[i] * parts[j] for i in range(len(parts)) for j in range(i + 1)}
            cells = {
                k: _difference(found.mean(g, work), means[k[0]] * means[k[1]], found, work)
                for k, g in pairs.items()
            }
            value = sp.ImmutableMatrix(len(parts), len(parts), lambda i, j: cells[max(i, j), min(i, j)])
        else:
            first, second = (found.mean(_given_parameters(about, k, work), work) for k in (1, 2))
            value = _difference(second, first**2, found, work)
        work.note("Variance", "Take the product of the means from the mean of the product.", display=value)
        return value

    return _answer(about, "variance", None, compute)


def mode(about: TargetPosterior) -> Answer:
    def compute(work: Work) -> sp.Basic:
        if isinstance(about.subject, sp.Tuple):
            return modes.joint_mode(about.posterior, about.subject, work)
        return modes.mode(_law(about), work)

    return _answer(about, "mode", None, compute)


def probability(about: TargetPosterior, event: sp.Basic) -> Answer:
    """The posterior probability of a statement about the parameters."""
    gate = Indicator(event)
    return _answer(
        about, "mean", None, lambda work: about.posterior.mean(about.stand_ins.of(gate), work), gate
    )
