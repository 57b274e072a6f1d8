"""How a pivot moves with its parameter while the data are held fixed."""

from __future__ import annotations

from typing import NamedTuple

import sympy as sp

from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.terms import depends_on, linear, split, symbols
from symstat.algebra.signs.conditions import under
from symstat.algebra.signs.deciding import POSITIVE, Signs, assuming, is_nonnegative, is_positive, signs
from symstat.algebra.signs.monotone import direction
from symstat.algebra.statistics.stand_ins import StandIns
from symstat.algebra.statistics.support import data_domain, interior, is_inequality, possible
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Domain, Range
from symstat.core.experiment import Experiment
from symstat.core.nodes.samples import (
    Maximum,
    Minimum,
    Observation,
    SampleNode,
    Total,
    Variable,
    is_random,
    nodes,
)
from symstat.inference.pivots import Pivot
from symstat.probability.laws.coordinates import over
from symstat.probability.sampling.representation import Represented, represent
from symstat.reduction.variation import attempted


class AtFixedData(NamedTuple):
    """A pivot with stand-ins for its statistics. `span` has the parameter values that the data allow."""

    quantity: sp.Expr
    stand_ins: StandIns
    domain: Domain
    span: Range


def at_fixed_data(pivot: Pivot, e: Experiment, work: Work) -> AtFixedData:
    """A stand-in has the sign that its statistic has for almost every sample."""
    x, stand_ins = pivot.psi.symbol, StandIns(e)

    def masked(part: sp.Expr) -> sp.Expr:
        if not is_random(part) or (isinstance(part, SampleNode) and x in symbols(part)):
            return part
        if _is_one_value(part, e):
            return stand_ins.abstract(part)
        extremes = part.is_Add and all(isinstance(k, (Minimum, Maximum)) for k in nodes(part))
        if x in symbols(part) or isinstance(part, (sp.Mul, sp.Pow, sp.log, sp.exp)) or extremes:
            return part.func(*map(masked, part.args))
        return stand_ins.name(part, known=_likely_signs(part, e) - {0})

    def domain() -> Domain:
        ranges = (r for r in stand_ins.data_domain.ranges if e.domain.range_of(r.symbol) is None)
        return under(data_domain(e), work).with_ranges(*map(interior, ranges))

    quantity, others = masked(pivot.quantity), depends_on(*(p for p in e.theta if p != x))
    limits = [r.xreplace({pivot.core: x}) for r in possible(e) if pivot.core in symbols(r)]
    limits = [masked(r.gts - r.lts) > 0 for r in limits if is_inequality(r) and not others(r)]
    span = assuming(domain().over(pivot.psi), *limits).range_of(x) or pivot.psi
    inside = domain().over(span)
    if pivot.law.continuous and pivot.law.support.lower == 0 and not is_nonnegative(quantity, inside):
        fixed, moving = split(factor(pivot.quantity), depends_on(x))
        if not is_random(moving) and is_positive(moving, inside):  # then the rest is positive too
            quantity = stand_ins.name(fixed, known=POSITIVE) * moving
    return AtFixedData(quantity, stand_ins, domain(), span)


def _is_one_value(part: sp.Expr, e: Experiment) -> bool:
    """An observation or an extreme of a continuous variable, which is almost surely inside its range."""
    if not isinstance(part, (Minimum, Maximum, Observation)) or not isinstance(part.body, Variable):
        return False
    return not e.sample_of(part.body).discrete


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
    stand_ins, parts = StandIns(e), [part for part in sp.Mul.make_args(value) if not _is_root(part)]
    abstract = factor(stand_ins.of(sp.Mul(*parts), e.full_domain))
    found = signs(abstract, under(stand_ins.with_spread(), work))
    return sum(found) if len(found) == 1 else 0


def _is_root(part: sp.Expr) -> bool:
    return bool(part.is_Pow and part.exp.is_Rational and part.exp.q == 2)


def direction_of_pivot(pivot: Pivot, e: Experiment, work: Work) -> int:
    """1 or -1 as the pivot rises or falls with its parameter."""
    quantity, _, domain, span = at_fixed_data(pivot, e, work)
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
