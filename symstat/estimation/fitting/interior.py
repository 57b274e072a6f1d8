"""A likelihood whose support moves, but which is smooth wherever every observation is inside it."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symstat.algebra.expressions.terms import depends_on, split
from symstat.algebra.signs.points import natural_range
from symstat.core.experiment import Experiment
from symstat.core.fits import Recorded
from symstat.core.nodes.functions import Indicator
from symstat.core.nodes.samples import Minimum
from symstat.numeric.optimize.surface import is_smooth


def smooth_inside(e: Experiment) -> tuple[Experiment, tuple[sp.Expr, ...]] | None:
    """The likelihood's formula with no moving support, and the margins that are positive where it holds."""
    moves, samples, margins = depends_on(*e.theta), [], list[sp.Expr]()
    for sample in e.samples:
        factor, gates = split(sample.height, lambda part: isinstance(part, Indicator) and moves(part))
        needs = [c for gate in sp.Mul.make_args(gates) if gate != 1 for c in sp.And.make_args(gate.args[0])]
        if not is_smooth(factor, e.params) or not all(
            isinstance(c, (sp.Gt, sp.Ge, sp.Lt, sp.Le)) for c in needs
        ):
            return None
        gaps, ranges = [c.gts - c.lts for c in needs], []
        for r in sample.support:
            if moves(r.packed()) and r.discrete:
                return None
            gaps += [gap for gap in (r.symbol - r.lower, r.upper - r.symbol) if moves(gap)]
            wide = natural_range(r.symbol)
            r = replace(r, lower=wide.lower) if moves(r.lower) else r
            ranges.append(replace(r, upper=wide.upper) if moves(r.upper) else r)
        margins += [Minimum(gap, sample.size) for gap in gaps]
        samples.append(
            Recorded(ranges=tuple(ranges), factor=factor, size=sample.size, covariates=sample.covariates)
        )
    return (replace(e, samples=tuple(samples)), tuple(margins)) if margins else None
