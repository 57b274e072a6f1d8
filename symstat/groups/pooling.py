"""A sum over the groups has a named law when each term has one of a family that is closed under addition."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from typing import Any

import sympy as sp

from symstat.algebra.expressions.terms import components
from symstat.algebra.statistics.layout import Hidden, Layout
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Range
from symstat.core.experiment import Experiment, Independent
from symstat.core.groups import Cells
from symstat.core.law import Law
from symstat.core.nodes.indices import MeanOver, SumOver, across, differs
from symstat.core.nodes.samples import Observation, Variable, is_random
from symstat.core.outcomes import answer_or_none
from symstat.core.steps import Chain, Condition, mapped
from symstat.groups.asking import asked, finished, granted, of_named_groups
from symstat.probability.families.additive import Family, Normal, recognise
from symstat.probability.moments import means
from symstat.probability.sampling import distribution as plain


@dataclass(frozen=True)
class Pooled:
    """`statistic` is the one observation `t` of the experiment `e`, whose constants are hidden sums."""

    statistic: sp.Expr
    t: sp.Expr
    e: Experiment
    hidden: Hidden

    def restored(self, thing: Any) -> Any:
        return mapped(thing, lambda part: self.hidden.restore(part).xreplace({self.t: self.statistic}))

    def use(self, found: Derivation[Any], work: Work) -> Any:
        conditions = tuple(Condition(self.restored(c.relation), c.reason) for c in found.conditions)
        work.use(Derivation(None, conditions, self.restored(found.steps)))
        return self.restored(found.value)


def family_of_sum(layout: Layout, term: sp.Expr, work: Work) -> Family | None:
    """The law of the sum over the groups of a statistic of each."""
    if any(map(is_random, across(term))) or isinstance(layout.groups, Cells):
        return None
    found = answer_or_none(lambda: plain.distribution(layout.one, term)) if not across(term) else None
    law = found and found.value
    placed = (
        law
        and not law.atoms
        and recognise(
            law.density,
            law.support,
            granted(layout, Work()).granting(c.relation for c in found.conditions).domain,
        )
    )
    if not placed or placed.shift != 0 or placed.scale != 1:
        return None
    family = placed.family
    if family.shared and differs(getattr(family, family.shared)):
        return None
    work.use(found, routine=True)
    here = granted(layout, work)
    whole = family.summed(lambda part: here.neat(here.total(part)))
    if whole is not None:
        each = Chain(term, family.name(), relation="~")
        total = Chain(layout.sum(term), whole.name(), relation="~")
        work.note("Independence", "The groups are independent, and in each {}. So", each, display=total)
    return whole


def pooled(layout: Layout, term: sp.Expr, work: Work, *others: sp.Basic) -> Pooled | None:
    """The experiment of observing that sum alone. `others` are the formulas that will be asked about."""
    if (family := family_of_sum(layout, term, work)) is None:
        return None
    here = granted(layout, work)
    values = {f.name: getattr(family, f.name) for f in fields(family)}
    hidden = here.hidden(*values.values(), *others)
    for name, value in values.items():  # a shape such as sum(n_i - 1) is one positive constant
        if across(value) and name != family.shared and not isinstance(family, Normal):
            hidden.letters[value] = hidden.letters.get(value, sp.Dummy("s", positive=True))
    family = replace(family, **{name: hidden.hide(value) for name, value in values.items()})
    x = Variable("t", **family.assumptions)
    sample = Independent.of(family.density(x), (family.support(x),), sp.S.One)
    ranges = [r for r in hidden.domain.ranges if not differs(r.symbol)]
    params = tuple(r for r in ranges if r.symbol in layout.shared)
    e = Experiment((sample,), params, tuple(r for r in ranges if r not in params))
    return Pooled(SumOver(term, layout.index, layout.count), Observation(x, 1), e, hidden)


def _of_one_sum(layout: Layout, w: sp.Basic, work: Work) -> tuple[Pooled, sp.Basic] | None:
    """W as a function of one sum whose law is known."""
    w = w.xreplace({node: node.definition() for node in across(w) if isinstance(node, MeanOver)})
    sums = [node for node in across(w) if is_random(node)]
    if len(sums) != 1 or not isinstance(sums[0], SumOver) or differs(w):
        return None
    mark = sp.Dummy(real=True)
    rest = w.xreplace({sums[0]: mark})
    rest = rest.xreplace({node: layout.expanded(node) for node in across(rest)})
    found = pooled(layout, sums[0].body, work, rest)
    return found and (found, found.hidden.hide(rest).xreplace({mark: found.t}))


def mean(layout: Layout, w: sp.Expr, work: Work) -> sp.Expr | None:
    """The mean of a function of one sum."""
    if (found := _of_one_sum(layout, w, work)) is None:
        return None
    pool, g = found
    return pool.use(asked(means.expectation, pool.e, g), work)


def distribution(e: Experiment, w: sp.Expr, given: sp.Basic | None = None) -> Derivation[Law]:
    layout, work = Layout(e), Work()
    found = _of_one_sum(layout, w, work) if given is None and len(components(w)) == 1 else None
    if found is None:
        return of_named_groups(plain.distribution, layout, w, given)
    pool, g = found
    derived = asked(plain.distribution, pool.e, g)
    pool.use(replace(derived, value=None), work)
    law = derived.value
    names = ("density", "atoms", "known_cdf", "cdf_at_atoms", "name")
    parts = {name: pool.restored(getattr(law, name)) for name in names}
    ranges = tuple(Range.unpacked(pool.restored(r.packed())) for r in law.ranges)
    return finished(layout, work, replace(law, **parts, ranges=ranges, statistic=w, family=None, source=None))
