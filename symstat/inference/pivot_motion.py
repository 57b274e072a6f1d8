"""How a pivot moves with its parameter while the data are held fixed."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.terms import depends_on, linear, split, symbols
from symstat.algebra.signs.conditions import under
from symstat.algebra.signs.deciding import Signs, assuming, is_nonnegative, is_positive, signs
from symstat.algebra.signs.monotone import direction
from symstat.algebra.signs.points import natural_range
from symstat.algebra.statistics.stand_ins import StandIns
from symstat.algebra.statistics.sums import expand_sums
from symstat.algebra.statistics.support import data_domain, possible
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Domain, Range
from symstat.core.experiment import Experiment
from symstat.core.nodes.samples import (
    Column,
    Maximum,
    Minimum,
    Observation,
    SampleNode,
    Total,
    is_random,
    nodes,
)
from symstat.inference.pivots import Pivot
from symstat.probability.laws.coordinates import over
from symstat.probability.sampling.representation import Represented, represent
from symstat.reduction.variation import attempted


class Lettered(NamedTuple):
    """A pivot in letters for its statistics. `span` has the values of its parameter that the data allow."""

    quantity: sp.Expr
    meanings: dict[sp.Symbol, sp.Expr]
    domain: Domain
    span: Range


def almost_surely(pivot: Pivot, e: Experiment, work: Work) -> Lettered:
    """A letter has the sign that its statistic has for almost every sample."""
    x, letters = pivot.psi.symbol, {}

    def masked(part: sp.Expr) -> sp.Expr:
        if not is_random(part) or (isinstance(part, SampleNode) and x in symbols(part)):
            return part
        extremes = (
            part.is_Add
            and not part.has(Total)
            and all(isinstance(k, (Minimum, Maximum)) for k in nodes(part))
        )
        if x in symbols(part) or part.is_Mul or part.is_Pow or isinstance(part, (sp.log, sp.exp)) or extremes:
            return part.func(*map(masked, part.args))
        if part not in letters:
            found = _likely_signs(part, e)
            letters[part] = sp.Dummy(
                **{"positive" if -1 not in found else "negative" if 1 not in found else "real": True}
            )
        return letters[part]

    quantity, domain = masked(pivot.quantity), under(data_domain(e), work)
    limits = [
        r.xreplace({pivot.core: x}) for r in possible(e) if r.is_Relational and pivot.core in symbols(r)
    ]
    limits = [masked(r.gts - r.lts) > 0 for r in limits if not depends_on(*(p for p in e.theta if p != x))(r)]
    domain = _with_letters(domain, letters)
    span = assuming(domain.over(pivot.psi), *limits).range_of(x) or pivot.psi
    if (
        pivot.tails.continuous
        and pivot.tails.support.lower == 0
        and not is_nonnegative(quantity, domain.over(span))
    ):
        fixed, moving = split(factor(pivot.quantity), depends_on(x))
        if not is_random(moving) and is_positive(moving, domain.over(span)):  # then the rest is positive too
            letters[fixed] = letter = sp.Dummy(positive=True)
            quantity, domain = letter * moving, domain.with_ranges(natural_range(letter))
    return Lettered(quantity, {letter: part for part, letter in letters.items()}, domain, span)


def _with_letters(domain: Domain, letters: dict[sp.Expr, sp.Symbol]) -> Domain:
    """An observation or an extreme has its variable's range, and a maximum is above the minimum."""
    domain = domain.with_ranges(*map(natural_range, letters.values()))
    for part, letter in letters.items():
        if (
            isinstance(part, (Minimum, Maximum, Observation))
            and (r := domain.range_of(part.body))
            and not any(isinstance(s, Column) for s in r.bound_symbols)
        ):
            domain = domain.with_ranges(replace(r, symbol=letter, integer=False, values=None))
    for part, letter in letters.items():
        if isinstance(part, Maximum) and (least := letters.get(Minimum(*part.args))):
            domain = domain.over(Range(letter, least))
    return domain


def _likely_signs(part: sp.Expr, e: Experiment) -> Signs:
    """The signs of a statistic, but for samples that have no probability."""
    found = signs(part, e.full_domain)
    if found >= {1, -1} and (state := attempted(_represented, e, part)):
        return signs(state.value.expr, over(under(e.domain, state), state.value.coordinates))
    return found


def _represented(e: Experiment, w: sp.Expr) -> Derivation[Represented]:
    work = Work()
    return work.done(represent(e, w, work))


def _sign_by_variances(value: sp.Expr, e: Experiment, work: Work) -> int:
    """The sign of a finite value that is not 0, from those of its factors in centred moments."""
    letters, parts = StandIns(e), [part for part in sp.Mul.make_args(value) if not _is_root(part)]
    abstract = factor(letters.abstract(expand_sums(sp.Mul(*parts), e.full_domain)))
    found = signs(abstract, under(assuming(letters.domain, *(v > 0 for v in letters.variances)), work))
    return sum(found) if len(found) == 1 else 0


def _is_root(part: sp.Expr) -> bool:
    return bool(part.is_Pow and part.exp.is_Rational and part.exp.q == 2)


def way_of(pivot: Pivot, e: Experiment, work: Work) -> int:
    """1 or -1 as the pivot rises or falls with its parameter."""
    quantity, _, domain, span = almost_surely(pivot, e, work)
    number, rest = pivot.quantity.as_coeff_Mul()
    way = direction(quantity, span.symbol, domain.over(span))
    if not way and isinstance(rest, Total):  # a sum moves as its terms do
        way = int(sp.sign(number)) * direction(rest.body, span.symbol, e.full_domain)
    if not way and (line := linear(pivot.quantity, pivot.psi.symbol)):
        found = _likely_signs(line[0], e)
        way = sum(found) if len(found - {0}) == 1 else _sign_by_variances(line[0], e, work)
    if not way:
        raise work.stuck("We cannot show that the pivot is monotone in {}.", pivot.core)
    return way
