"""The distribution function of a posterior law, and its inverse."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import sympy as sp

from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import depends_on, symbols
from symstat.algebra.signs.monotone import direction
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Range
from symstat.core.errors import Undecided
from symstat.core.law import Law
from symstat.core.nodes.densest import Cut
from symstat.core.nodes.functions import Indicator
from symstat.core.steps import Chain, Named
from symstat.inference.bayes import modes
from symstat.inference.bayes.integrals import as_integral
from symstat.inference.bayes.laws import is_numeric, law_of_target
from symstat.inference.bayes.posterior import Posterior
from symstat.inference.bayes.slices import Slices
from symstat.probability.laws import questions as law_questions
from symstat.probability.laws import tails


def mass_below(law: Law, at: sp.Expr) -> sp.Expr:
    r = law.support
    masses = sp.Add(*(mass * Indicator(point <= at) for point, mass in law.atoms))
    if r.values is not None:
        return as_integral(law.density * Indicator(law.variable <= at), [r])
    return masses + as_integral(law.density, [replace(r, upper=at)])


def joint_mass_below(found: Posterior, target: sp.Expr, at: sp.Expr) -> sp.Expr:
    """From the joint posterior, which takes one integral fewer than the target's own density."""
    slices = Slices.of(found.measure, target, Work())
    mass = slices.below(at) if slices else found.measure.iterated(Indicator(target <= at)).value
    return found.stand_ins.spelled_out(mass / found.constant)


def quantile_of_law(law: Law, p: sp.Expr, work: Work) -> sp.Expr:
    if not is_numeric(law) and not law.atoms:
        with suppress(Undecided):  # the definition serves where the quantile may not be unique
            if not (found := law_questions.quantile(Derivation(law), p)).value.has(sp.Integral):
                return work.use(found)
    q = sp.Dummy("q", **law.variable.assumptions0)
    span, cdf = replace(law.support, symbol=q), mass_below(law, q)
    value = _least(replace(law.xreplace({law.variable: q}), known_cdf=cdf), p, work)
    if not law.continuous or calls(kernel := modes.kernel_of(law), (sp.Integral, sp.Sum, Indicator)):
        return value
    return Cut.over(sp.Tuple(cdf - p, kernel.xreplace({law.variable: q}), p), [span])[0]


def _least(law: Law, p: sp.Expr, work: Work) -> sp.Expr:
    text = "It is the least {} at which this reaches {}."
    work.note("Quantile", text, law.variable, p, display=Chain(Named("F", law.variable), law.cdf))
    return tails.quantile(law, p)


def _is_costly(law: Law) -> bool:
    special = calls(law.density, (sp.hyper, sp.meijerg, sp.besselk, sp.besseli, sp.expint, sp.Ei))
    return is_numeric(law) or any(map(depends_on(law.variable), special))


class Quantiles:
    """The posterior quantiles of a target, by the plainest law that gives them."""

    def __init__(self, found: Posterior, target: sp.Expr, work: Work) -> None:
        self.found, self.target, self.work, self.way = found, target, work, 0
        used = [r for r in found.measure.params if r.symbol in symbols(target)]
        if len(used) == 1 and not target.is_Symbol and not used[0].discrete and not found.measure.atoms:
            self.law: Law | None = law_of_target(found, used[0].symbol, work)
            self.way = direction(target, used[0].symbol, self.law.domain.over(self.law.support))
        if self.way:
            way = "increasing" if self.way > 0 else "decreasing"
            work.note("Monotone map", f"{{}} is {way}, so it carries quantiles to quantiles.", target)
            return
        try:
            self.law = law_of_target(found, target, work)
        except Undecided:
            self.law = None  # the joint posterior still gives each probability
        if self.law and len(used) > 1 and not self.law.name and _is_costly(self.law):
            self.law = None

    def __call__(self, p: sp.Expr) -> sp.Expr:
        law, found = self.law, self.found
        if law is None:
            q = sp.Dummy("q", real=True)
            return _least(
                tails.from_cdf(Range(q), joint_mass_below(found, self.target, q), found.measure.domain),
                p,
                self.work,
            )
        value = quantile_of_law(law, 1 - p if self.way < 0 else p, self.work)
        return self.target.xreplace({law.variable: value}) if self.way else value
