"""Observations of two variables: apart where they are independent, and otherwise one given the other."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import sympy as sp

from symstat.algebra.expressions.derivative import JUMPS, KINKS
from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import ONE, ZERO, depends_on
from symstat.algebra.signs.conditions import under
from symstat.algebra.signs.deciding import is_nonnegative
from symstat.algebra.signs.points import natural_range
from symstat.algebra.signs.powers import normal
from symstat.algebra.signs.zero import is_zero
from symstat.calculus.integration import iterated
from symstat.core.derivation import Work
from symstat.core.domain import Domain
from symstat.core.errors import Undecided
from symstat.core.experiment import Experiment, Independent
from symstat.core.law import Law
from symstat.core.nodes.functions import Indicator
from symstat.core.nodes.implicit import is_closed_form
from symstat.core.nodes.samples import Covariate, Total, columns, nodes
from symstat.core.steps import Chain
from symstat.probability.families.additive import Family, Gamma, Normal
from symstat.probability.laws.coordinates import Pool, of_family, over
from symstat.probability.laws.transform import trimmed

Represent = Callable[[Experiment, sp.Basic, Work], tuple[Any, tuple[Law, ...]]]


def halves(pool: Pool, found: list[sp.Expr], domain: Domain) -> list[Pool] | None:
    """Two variables as separate pools, if they are independent or only one of them is used."""
    sample = pool.sample
    used = [columns(node.body) & set(sample.variables) for node in found]
    if len(sample.support) != 2 or any(len(u) > 1 for u in used):
        return None
    first, second = sample.support
    if first.symbol in second.bound_symbols:
        if second.discrete and not second.integer:
            return None
        # The relation leaves out what the symbol's assumptions imply, so the hull must hold to those.
        inside, hull = Indicator(second.relation()), natural_range(second.symbol)
    else:
        inside, hull = ONE, second
    margins = {}
    for x, kept, away, f in (
        (first.symbol, first, second, sample.density),
        (second.symbol, hull, first, sample.density * inside),
    ):
        if {x} in used:
            margin = iterated(f, [away], domain.over(kept)).value
            margins[x] = trimmed(margin, kept, domain)
    if len(margins) == 2:
        ratio = sample.density / sp.Mul(*(f for f, _ in margins.values()))
        if inside != 1 or not is_zero(ratio - 1, domain.over(first).over(second)):
            return None
    return [Pool(sample.with_density(f, (r,)), pool.taken) for f, r in margins.values()]


def one_given_the_other(
    expr: sp.Basic, pool: Pool, domain: Domain, represent: Represent, work: Work
) -> tuple[sp.Basic, tuple[Law, ...]] | None:
    """Hold one continuous variable fixed, as a covariate. The laws that come of it hold its sums."""
    sample = pool.sample
    if (
        len(sample.support) != 2
        or sample.covariates
        or pool.taken
        or not all(isinstance(k, Total) for k in nodes(expr))
    ):
        return None
    apart = sample.support[0].symbol not in sample.support[1].bound_symbols
    for held, free in (sample.support, sample.support[::-1])[: 1 + apart]:
        trial, x = Work(), held.symbol
        margin = trial.use(iterated(sample.density, [free], domain.over(held)), routine=True)
        if held.discrete or not is_closed_form(margin):
            continue
        known = Covariate(x.name, **x.assumptions0)
        density = factor(normal(sample.density / margin, domain.over(held).over(free))).xreplace({x: known})
        given = Independent.of(
            density, (free.xreplace({x: known}),), sample.size, (replace(held, symbol=known),)
        )
        trial.note("Conditioning", "Hold each {} fixed. Then {} has the density {}.", x, free.symbol, density)
        try:
            value, inner = represent(
                Experiment((given,), (), domain.ranges), expr.xreplace({x: known}), trial
            )
            trial.conditions = [c for c in trial.conditions if not _is_almost_sure(c.relation, known, domain)]
            if any(depends_on(known)(c.relation) for c in trial.conditions) or not all(
                c.family for c in inner
            ):
                continue
            kinds = [type(c.family) for c in inner if c.family]
            laws = sp.Tuple(*(sp.Tuple(*vars(c.family).values()) for c in inner))
            whole = Experiment(
                (Independent.of(margin, (held,), sample.size),),
                (),
                (*under(domain, trial).ranges, *(c.support for c in inner)),
            )
            (value, laws), outer = represent(whole, sp.Tuple(value, laws).xreplace({known: x}), trial)
        except Undecided:
            continue  # the other variable may serve
        work.use(trial.done(None))
        coordinates = list(outer)
        for c, kind, values in zip(inner, kinds, laws, strict=True):
            standard, meaning = _freed(kind(*map(factor, values)), c.variable.name)
            value = value.xreplace({c.variable: meaning})
            if meaning != standard.variable and standard.family:
                its_law = Chain(standard.variable, standard.family.name(), relation="~")
                work.note(
                    "Conditioning",
                    "So {}, where {} is independent of the rest.",
                    Chain(c.variable, meaning),
                    its_law,
                )
            coordinates.append(standard)
        value = normal(value, over(under(domain, work), coordinates))
        return value.replace(lambda part: part.is_Add, factor), tuple(coordinates)
    return None


def _freed(law: Family, name: str) -> tuple[Law, sp.Expr]:
    """A normal or gamma variable as a shift and stretch of one that is independent of what was held."""
    if isinstance(law, Normal):
        c = of_family(Normal(ZERO, ONE), f"z_{name}")
        return c, law.mean + sp.sqrt(law.variance) * c.variable
    c = of_family(replace(law, rate=ONE) if isinstance(law, Gamma) else law, name)
    return c, c.variable / law.rate if isinstance(law, Gamma) else c.variable


def _is_almost_sure(relation: sp.Basic, known: sp.Symbol, domain: Domain) -> bool:
    """An analytic function that is never negative is almost never 0. A count of values may well be."""
    return bool(
        depends_on(known)(relation)
        and getattr(relation, "rel_op", None) in (">", "<")
        and not any(map(depends_on(known), calls(relation, JUMPS + KINKS)))
        and is_nonnegative(relation.gts - relation.lts, domain)
    )
