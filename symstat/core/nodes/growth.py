"""Hypotheses on how the data grow. No model can prove them, so a large-sample answer states them."""

from __future__ import annotations

import sympy as sp
from sympy.core.symbol import Str
from sympy.logic.boolalg import Boolean

from symstat.core.errors import Undecided
from symstat.core.experiment import Experiment
from symstat.core.steps import Condition


class Growth(Boolean):
    """A statement about the whole sequence of samples, which no one sample can break.

    The arguments are the names of what it concerns, so that no substitution or evaluation reaches them.
    """

    words = "{}"

    @property
    def subjects(self) -> list[sp.Symbol]:
        return [sp.Symbol(name.name) for name in self.args]

    def _sympystr(self, printer: object) -> str:
        return self.words.format(", ".join(map(str, self.subjects)))


class SettledDesign(Growth):
    """The covariates stay in a closed, bounded part of their range, and their empirical law converges."""

    words = "bounded {} whose averages settle"


class InProportion(Growth):
    """The ratios of the sample sizes tend to positive limits."""

    words = "{} growing in proportion"


class GeneralPosition(Growth):
    """The covariates obey no special relation, such as being all equal, and a listed one has each value."""

    words = "{} in general position"


class ConsistentRoot(Growth):
    """The estimate is the root of the likelihood equations that tends to the truth, as Cramer's does."""

    words = "the consistent root of the likelihood equations in {}"


class TendsToZero(Growth):
    """`TendsToZero(f, x, end, side)`: a hypothesis on an unknown function, tested once that is given."""

    words = "{} tending to 0 with bounded variation at the fixed end of the range"

    @property
    def subjects(self) -> list[sp.Symbol]:
        return [self.args[0]]


class Converges(Growth):
    """A hypothesis on an unknown function: that a sum or integral of it converges absolutely."""

    words = "{} converging absolutely"

    @property
    def subjects(self) -> list[sp.Symbol]:
        return [self.args[0]]


def general_position(e: Experiment) -> list[Condition]:
    """What a proof needs that takes the covariates as free variables."""
    covariates = [Str(r.symbol.name) for s in e.samples for r in s.covariates if r.symbol != s.numbering]
    reason = "a special design, such as one of equal values, may tell less"
    return [Condition(GeneralPosition(*covariates), reason)] if covariates else []


def growth_conditions(e: Experiment) -> list[Condition]:
    """What the limit theorems need of this experiment's covariates and sizes."""
    if any(s.numbering is not None for s in e.samples):
        raise Undecided("The limit theorems need a design that settles, and the index grows without bound.")
    found = []
    if covariates := [Str(r.symbol.name) for s in e.samples for r in s.covariates]:
        reason = "so that no observation dominates, and each average stands for its limit"
        found.append(Condition(SettledDesign(*covariates), reason))
    if len(e.sizes) > 1:
        found.append(
            Condition(InProportion(*(Str(n.name) for n in e.sizes)), "so that one rate serves them all")
        )
    return found
