"""The likelihood, its logarithm, and the derivatives of that."""

from __future__ import annotations

from itertools import combinations_with_replacement
from typing import Any

import sympy as sp

from symstat.algebra.expressions.derivative import JUMPS, KINKS
from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import depends_on
from symstat.algebra.statistics.support import possible
from symstat.core.arguments import chain
from symstat.core.claims.general import OfLikelihood
from symstat.core.experiment import Experiment, Sample
from symstat.core.nodes.functions import Indicator
from symstat.core.nodes.samples import Product, written_out
from symstat.core.steps import Chain, Label, Named, mapped
from symstat.estimation import likelihood
from symstat.solutions.page import Page


def plain(e: Experiment, thing: Any) -> Any:
    """With no sum or product over a single observation."""
    return mapped(thing, written_out) if all(s.size == 1 for s in e.samples) else thing


def _with_support(sample: Sample, e: Experiment) -> sp.Expr:
    moving = [r for r in sample.support if r.bound_symbols & set(e.theta)]
    bounds = [Indicator(r.xreplace({r.symbol: sp.Dummy()}).relation(r.symbol)) for r in moving]
    return sp.Mul(sample.height, *bounds)


def product_of_densities(e: Experiment) -> sp.Expr:
    return plain(e, sp.Mul(*(Product(_with_support(s, e), s.size) for s in e.samples)))


def ell(e: Experiment) -> Named:
    return Named("ell", *e.theta)


def slope(of: sp.Expr | str, *by: sp.Symbol) -> sp.Expr:
    """A derivative that is written and not taken."""
    return sp.Derivative(Label(of) if isinstance(of, str) else of, *by, evaluate=False)


def log_likelihood_stated(page: Page) -> sp.Expr:
    """The log-likelihood, which is stated unless an earlier part gave it."""
    e, value = page.e, likelihood.written_log_likelihood(page.e)
    if needs := possible(e):
        text = "The likelihood is positive if and only if {}, and there its logarithm is {:display}."
        page.say(text, plain(e, sp.And(*needs)), Chain(ell(e), value))
    elif by := page.by("log-likelihood"):
        page.say("{}, {}.", by, Chain(ell(e), value))
    else:
        page.say("The log-likelihood is {:display}.", Chain(ell(e), value))
    page.shown("log-likelihood")
    return value


def of_likelihood(page: Page, claim: OfLikelihood, value: Any) -> None:
    e, name = page.e, Named("L", *page.e.theta)
    if claim.what in ("likelihood", "log"):
        whole = chain(name, product_of_densities(e))
        if claim.what == "likelihood":
            page.say("The likelihood is the product of the densities, {:display}.", whole)
            page.conclude("Gathering the factors,", answer=Chain(name, value))
            return
        page.say(
            "The likelihood is {:display},", chain(*whole.terms, plain(e, page.use(likelihood.likelihood(e))))
        )
        page.shown("log-likelihood")
        page.conclude("so its logarithm is", answer=Chain(ell(e), value))
        return
    log_likelihood_stated(page)
    rough = any(depends_on(*e.theta)(c) for s in e.samples for c in calls(s.height, JUMPS + KINKS))
    where = ", where it is differentiable," if rough else ""
    found = likelihood.score(e).value
    scores = [
        Chain(slope("ell", p), part)
        for p, part in zip(e.theta, found if len(e.theta) > 1 else [found], strict=True)
    ]
    if claim.what == "score":
        page.conclude(f"Differentiating{where or ','} the score is", answer=tuple(scores))
    elif claim.what == "equations":
        text = f"Setting its derivative{'s' * (len(scores) > 1)}{where} to 0 gives"
        page.conclude(text, answer=tuple(Chain(*score.terms, sp.S.Zero) for score in scores))
    else:
        page.say(f"Differentiating{where or ','} {{:display}}.", tuple(scores))
        if len(scores) == 1:
            answer = Chain(Named("J", *e.theta), -slope("ell", *e.theta * 2), value)
            page.conclude("Differentiating again, the observed information is", answer=answer)
        else:
            text = "The observed information has the entries {}, so it is"
            entries = tuple(-slope("ell", a, b) for a, b in combinations_with_replacement(e.theta, 2))
            page.conclude(text, entries, answer=Chain(Named("J", *e.theta), value))
