"""Related experiments: with parameters held fixed, with fewer observations, or with a group added."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, pairwise

import sympy as sp

from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import ONE, ZERO, order_key, symbols
from symstat.algebra.signs.conditions import require
from symstat.algebra.signs.points import natural_range
from symstat.algebra.statistics.trials import sample_number
from symstat.core.derivation import Work
from symstat.core.domain import Range
from symstat.core.experiment import Experiment
from symstat.core.formulas import Formula
from symstat.core.fresh import fresh_name
from symstat.core.nodes.samples import Observation, SampleNode, is_random


def fixing(e: Experiment, held: Sequence[sp.Symbol]) -> Experiment:
    """The family in which these parameters are known."""
    return replace(
        e,
        params=tuple(r for r in e.params if r.symbol not in held),
        known=e.known + tuple(r for r in e.params if r.symbol in held),
    )


def subfamilies(e: Experiment) -> Iterator[tuple[tuple[sp.Symbol, ...], Experiment]]:
    """Each way to hold some parameters fixed, but not all, from the fewest. The first holds none."""
    for count in range(len(e.theta)):
        for held in combinations(reversed(e.theta), count):
            free = set(e.theta) - set(held)
            if all(r.bound_symbols.isdisjoint(free) for r in e.params if r.symbol in held):
                yield held[::-1], fixing(e, held)


def used_part(work: Work, e: Experiment, statistics: Formula) -> tuple[Experiment, Formula]:
    """The experiment of just the observations that the statistics use, numbered from 1, and them in it."""
    found = sorted(filter(is_random, calls(statistics, SampleNode)), key=order_key)
    samples = []
    rule: dict[sp.Basic, sp.Basic] = {}
    for i, s in enumerate(e.samples):
        own = [node for node in found if sample_number(node, e) == i]
        single = {node.index for node in own if isinstance(node, Observation)}
        indices = sorted(single, key=lambda k: (not k.is_Integer, k.as_coeff_Add()[0]))
        for low, high in pairwise(indices):
            require(work, low < high, e.domain, "so that the observations are different ones")
        for last in indices[-1:]:
            require(work, last <= s.size, e.domain, "so that the observations exist")
        if not s.covariates and len(indices) != s.size and all(isinstance(k, Observation) for k in own):
            rule |= {node: Observation(node.body, indices.index(node.index) + 1) for node in own}
            s = replace(s, size=sp.Integer(len(indices)))
        if own:
            samples.append(s)
    sizes = tuple(r for r in e.domain.ranges if r.symbol in e.sizes and r not in e.known)
    smaller = replace(e, samples=tuple(samples) or e.samples)
    needed = symbols(sp.Tuple(statistics.xreplace(rule), *(s.height for s in samples)))
    lost = tuple(r for r in sizes if r.symbol in needed and r.symbol not in smaller.sizes)
    return replace(smaller, known=lost + e.known), statistics.xreplace(rule)


def enlarged(e: Experiment, shift: bool, stretch: bool) -> Experiment | None:
    """With the parameters known, the family of the variables with a shift of each, or one stretch, added."""
    for sample, r in ((s, r) for s in e.samples for r in s.support):
        count = r.integer and r.upper == sp.oo and not stretch  # which may be shifted by whole numbers
        if (r.discrete and not count) or not r.bound_symbols.isdisjoint(sample.columns):
            return None
    larger, samples = fixing(e, e.theta), []
    scale = sp.Dummy(fresh_name(["tau", "kappa"], e.full_domain), positive=True) if stretch else ONE
    for s in e.samples:
        density, support = s.density, []
        for r in s.support:
            x, by = r.symbol, ZERO
            if shift:
                if x.is_nonpositive:
                    return None
                kinds = {"real": True, "nonnegative": x.is_nonnegative or None, "integer": r.integer or None}
                by = sp.Dummy(fresh_name(["delta"], larger.full_domain), **kinds)
                larger = replace(larger, params=(*larger.params, natural_range(by)))
            density = density.xreplace({x: (x - by) / scale}) / scale
            lower, upper = (end if end.is_infinite else by + scale * end for end in (r.lower, r.upper))
            support.append(replace(r, lower=lower, upper=upper))
        samples.append(s.with_density(density, tuple(support)))
    added = (Range(scale, ZERO),) if isinstance(scale, sp.Symbol) else ()
    return replace(larger, samples=tuple(samples), params=larger.params + added)
