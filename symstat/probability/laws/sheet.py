"""What an encyclopedia lists for a law, beyond its density, distribution function, mean and variance."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import sympy as sp

from symstat.algebra.expressions.size import shortest
from symstat.algebra.signs.conditions import concluded, require, under
from symstat.algebra.signs.deciding import decide
from symstat.algebra.statistics.normal_form import log_density
from symstat.algebra.statistics.support import interior
from symstat.core.claims.general import Entry, OfDensity
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Domain
from symstat.core.errors import InputError
from symstat.core.experiment import Independent
from symstat.core.law import Law
from symstat.core.nodes.functions import Expected, Indicator
from symstat.core.nodes.implicit import is_closed_form
from symstat.core.steps import Chain, Named
from symstat.probability.laws import modes, questions, tails
from symstat.probability.laws.characteristic import Mean, characteristic
from symstat.probability.laws.finishing import simplified


@dataclass(frozen=True)
class Sheet:
    """A law, the ways to take a mean under it and its probability up to a point, and the working."""

    law: Law
    mean: Mean
    below: Callable[[sp.Expr], sp.Expr]
    work: Work

    def entry(self, what: Entry, at: sp.Expr | None) -> sp.Expr:
        label, derive = _ENTRIES[what]
        arguments = () if at is None else (at,)
        value = derive(self, *arguments)
        value = value if value.has(sp.I) or what == "mode" else self.tidy(value)
        if what != "mode":
            self.work.note("Result", "", display=Chain(Named(label, *arguments), value))
        return value

    @property
    def domain(self) -> Domain:
        return under(self.law.domain, self.work)

    def tidy(self, value: sp.Expr) -> sp.Expr:
        return simplified(value, self.domain)

    def expect(self, g: sp.Expr) -> sp.Expr:
        return self.tidy(self.mean(g, self.domain, self.work))

    def moment(self, k: sp.Expr) -> sp.Expr:
        return self.expect(self.law.variable**k)

    def standardised(self, k: int) -> sp.Expr:
        """The highest moment comes first, as it is the one that may not exist."""
        y = self.law.variable
        raw = {j: self.moment(sp.S(j)) for j in range(k, 0, -1)} | {0: sp.S.One}
        shown = tuple(Chain(Expected(y**j), raw[j]) for j in range(1, k + 1))
        self.work.note("Moments", "With {} for a variable of this law,", y, display=shown)
        second, highest = (
            self.tidy(
                sp.Add(*(sp.binomial(order, j) * raw[j] * (-raw[1]) ** (order - j) for j in range(order + 1)))
            )
            for order in (2, k)
        )
        central = Chain(Named("mu_2"), second), Chain(Named(f"mu_{k}"), highest)
        self.work.note("Central moments", "Expanding the powers gives the central moments", display=central)
        if second == 0:
            raise InputError("This law is that of a constant, which cannot be standardised.")
        if is_closed_form(second):
            require(self.work, sp.Ne(second, 0), self.domain, "so that the variable is not constant")
        return highest / second ** sp.Rational(k, 2)

    def entropy(self) -> sp.Expr:
        law = self.law
        if law.atoms and not law.discrete:
            raise self.work.stuck("A law with both atoms and a density has no entropy in one sense.")
        if law.off_integers or law.atoms:
            raise self.work.stuck("We cannot list the probabilities of this law.")
        if law.support.values is not None:
            return -sp.Add(*(p * sp.log(p) for p in tails.table(law).values() if p != 0))
        one = Independent(each=Law((law.support,), law.density), size=sp.S.One)
        log_f = log_density(one, self.domain.over(interior(law.support)))
        self.work.note(
            "Entropy",
            "It is minus the mean of",
            display=Chain(sp.log(Named("f", law.variable).applied()), log_f),
        )
        return self.expect(-log_f)

    def survival(self, t: sp.Expr) -> sp.Expr:
        value, r = self.tidy(1 - self.below(t)), self.law.support
        if not (value.has(Indicator) and self.law.continuous and r.upper == sp.oo and r.lower != -sp.oo):
            return value
        inside = value.xreplace(dict.fromkeys((Indicator(t > r.lower), Indicator(r.lower < t)), sp.S.One))
        inside = simplified(inside, self.domain)
        by_cases = Indicator(t <= r.lower) + Indicator(t > r.lower) * inside
        return value if inside.has(Indicator) else shortest([by_cases, value])

    def hazard(self, t: sp.Expr) -> sp.Expr:
        """The density over P(Y > t); or, for counts, P(Y = t) over P(Y >= t)."""
        law = self.law
        if law.atoms:
            raise self.work.stuck("A law with atoms beside its density has no hazard in one sense.")
        r = law.support
        if decide(reached := t <= r.upper if law.discrete else t < r.upper, self.domain) is False:
            raise InputError("Nothing survives to that point, so there is no hazard there.")
        require(self.work, reached, self.domain, "so that something survives")
        height, left = self.tidy(tails.density_at(law, t)), self.survival(t)
        left = self.tidy(left + height) if law.discrete else left
        self.work.note(
            "Hazard",
            "Divide {} by the probability of lasting that long, {}.",
            Chain(Named("f", t), height),
            left,
        )
        return height / left

    def mgf(self, t: sp.Expr) -> sp.Expr:
        return self.expect(sp.exp(t * self.law.variable))

    def characteristic(self, t: sp.Expr) -> sp.Expr:
        return characteristic(replace(self.law, domain=self.domain), t, self.mean, self.work)


_ENTRIES: dict[Entry, tuple[str, Callable[..., sp.Expr]]] = {
    "mode": ("mode", lambda sheet: modes.greatest_mode(replace(sheet.law, domain=sheet.domain), sheet.work)),
    "moment": ("m", Sheet.moment),
    "skewness": ("skewness", partial(Sheet.standardised, k=3)),
    "kurtosis": ("kurtosis", partial(Sheet.standardised, k=4)),
    "entropy": ("H", Sheet.entropy),
    "survival": ("S", Sheet.survival),
    "hazard": ("h", Sheet.hazard),
    "mgf": ("M", Sheet.mgf),
    "characteristic": ("phi", Sheet.characteristic),
}


def sheet_of(law: Law, work: Work) -> Sheet:
    def below(t: sp.Expr) -> sp.Expr:
        return work.use(questions.cdf(Derivation(law), t), routine=True)

    return Sheet(law, partial(questions.expect, law), below, work)


def entry(derived: Derivation[Law], what: Entry, at: sp.Expr | None) -> Derivation[sp.Expr]:
    work = Work()
    law = work.use(derived)
    value = sheet_of(law, work).entry(what, at)
    return concluded(work, value, law.domain, OfDensity(what, law, at, of_statistic=True))
