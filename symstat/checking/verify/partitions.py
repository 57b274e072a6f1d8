"""Claimed statistics, judged by the partition that they make and not by their values."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import sympy as sp

from symstat.algebra.signs.deciding import assuming, decide, is_nonzero
from symstat.checking.oracles.cases import cases, indexed, parts_of
from symstat.checking.oracles.pairs import Samples, refuted, separation
from symstat.checking.verify.comparison import domain_of
from symstat.checking.verify.probes import Probes
from symstat.checking.verify.verdict import Verdict, reason
from symstat.core.derivation import Derivation
from symstat.core.domain import Domain
from symstat.core.errors import Undecided
from symstat.core.experiment import Experiment
from symstat.reduction.sufficiency import is_minimal_sufficient, is_sufficient


def as_sufficient(e: Experiment, derivation: Derivation[Any], claimed: sp.Basic, minimal: bool) -> Verdict:
    """Any sufficient statistic answers `sufficient()`, and any minimal one `minimal_sufficient()`."""
    right, kind = derivation.value, "minimal sufficient" if minimal else "sufficient"
    if claimed.has(*e.theta):
        return Verdict(False, right, reason("It depends on a parameter, so it is no statistic."), proved=True)
    if claimed == right:
        return Verdict(True, right, reason("It is the answer itself."), proved=True)
    undecided, found, sizes, domain = None, None, [5, 7], domain_of(e, derivation)
    try:
        found = (is_minimal_sufficient if minimal else is_sufficient)(e, claimed)
    except Undecided as error:  # a pair of samples may still refute it
        undecided = error
    if found and found.value:
        # It is so for all large n. As for a formula, the claim is excused where there are too few to form it.
        domain = assuming(domain, *(c.relation for c in indexed(e, [claimed])), *(n > 1 for n in e.sizes))
        needs = [c.relation for c in found.conditions if not decide(c.relation, domain)]
        factors = [*_vanishing(e, claimed, domain)]
        if not needs and not factors:
            return Verdict(True, right, reason("It is {}.", kind), proved=True)
        sizes = [*range(2, 13)]
        undecided = Undecided("It is shown to be {} only for {}.", kind, sp.And(*needs, *factors))
    for samples in _pools(e, derivation, claimed, sizes):
        theirs = samples.statistic(claimed)
        if pair := separation(samples, theirs, samples.ratios(600))[1]:
            text = "It is the same on [{}] and [{}], whose likelihoods are not proportional."
            return refuted(right, pair, text, "It loses information: it is not sufficient.")
        if minimal and (pair := separation(samples, samples.evidence(24), theirs, samples.evidence(1500))[1]):
            text = "It tells apart [{}] and [{}], whose likelihoods are proportional."
            return refuted(right, pair, text, "It keeps more than is needed: it is not minimal.")
    if undecided:
        raise undecided
    cause = found.steps[-1] if found and found.steps else None
    return Verdict(False, right, reason("It is not {}.", kind), proved=True, cause=cause)


def _pools(
    e: Experiment, derivation: Derivation[Any], claimed: sp.Basic, sizes: list[int]
) -> Iterator[Samples]:
    """Typical samples; then extreme ones, since a statistic may lose information only far out."""
    exprs = [claimed, *parts_of(derivation.value)]
    points = [*cases(e, derivation.conditions, exprs, sizes, each=1 + (len(sizes) < 3))]
    yield from (Samples(e, case) for case in points)
    probes = Probes(e, derivation.conditions, exprs)
    for case in points[:2]:
        samples = Samples(e, case)
        samples.rows = samples.rows_of(drawn for _ in range(3) for drawn in probes.resampled(case))
        if len(samples.rows):
            yield samples


def _vanishing(e: Experiment, claimed: sp.Basic, domain: Domain) -> Iterator[sp.Basic]:
    """That each factor which holds only sample sizes is not 0, where that is not known."""
    for product in claimed.atoms(sp.Mul):
        for factor in product.args:
            if factor.free_symbols and factor.free_symbols <= {*e.sizes} and not is_nonzero(factor, domain):
                yield sp.Ne(factor, 0)
