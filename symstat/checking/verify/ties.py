"""Where maximisers tie, the target at any of them is a maximum likelihood estimate."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import sympy as sp

from symstat.algebra.solve.equations import roots
from symstat.checking.oracles.cases import parts_of
from symstat.checking.oracles.density import in_closure, log_likelihood
from symstat.core.claims.general import Claim, Maximiser
from symstat.core.domain import Range
from symstat.core.experiment import Experiment
from symstat.core.nodes.functions import Indicator
from symstat.core.nodes.implicit import Root

_LEVEL = sp.Dummy(real=True)


def heights(e: Experiment, claim: Claim | None, said: Sequence[sp.Expr], digits: int) -> list[sp.Expr]:
    """The log-likelihood at our maximiser, then at each point where the target is what was `said`.

    There are none where no tie is possible.
    """
    if not isinstance(claim, Maximiser) or (claim.unique and not any(r.discrete for r in e.params)):
        return []

    best = dict(zip(e.theta, claim.point, strict=True))
    options = {theta: [value] for theta, value in best.items()}
    seen: set[sp.Symbol] = set()
    for target, value in zip(parts_of(claim.target), said, strict=True):
        free = [r for r in e.params if target.has(r.symbol)]
        if len(free) != 1 or free[0].symbol in seen:
            return []
        (r,) = free
        seen.add(r.symbol)
        solved = roots(target - _LEVEL, r.symbol, e.domain) or [
            (Root.over(sp.Tuple(target - _LEVEL), [Range(r.symbol, r.lower, r.upper)])[0], sp.true)
        ]
        places = [(root / Indicator(exists)).xreplace({_LEVEL: value}) for root, exists in solved]
        pull = 0 if r.discrete else sp.Rational(1, 10**digits)  # rounding must not leave the support
        inwards = [root + (best[r.symbol] - root) * pull for root in places if not root.has(sp.zoo, sp.nan)]
        options[r.symbol] = [value] if target == r.symbol else inwards
    checks = [in_closure(r) for r in e.params]
    checks += [sp.Eq(sp.frac(r.symbol, evaluate=False), 0, evaluate=False) for r in e.params if r.integer]
    allowed = sp.Piecewise((log_likelihood(e), sp.And(*checks)), (-sp.oo, True), evaluate=False)
    points = (best.values(), *itertools.product(*options.values()))
    return [sp.Subs(allowed, e.theta, tuple(point)) for point in points]
