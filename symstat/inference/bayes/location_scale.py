"""Convergence of an integral against the likelihood of a location and a scale.

Let the density be g((x - m)/s)/s, with g bounded and at most C |z|^(-1 - v). If v n + n > j + 1, the integral
of (1 + |m|)^j times the likelihood over m is at most C s^(j + 1 - n) for large s. For small s it is at most
C s^(v (n - k) - (k - 1)), where m can be near no more than k observations, as no more are tied.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations

import sympy as sp

from symstat.algebra.expressions.derivative import derivative
from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.terms import ONE, ZERO, depends_on, split
from symstat.algebra.limits.asymptotics import Leading, S, dominating, integrable, trend
from symstat.algebra.signs.conditions import plainly
from symstat.algebra.signs.deciding import decide, is_continuous
from symstat.algebra.signs.powers import normal
from symstat.core.derivation import Work
from symstat.core.domain import Domain, Range
from symstat.core.experiment import Experiment, Sample
from symstat.core.nodes.samples import Maximum, Minimum, MostTied, Sorted
from symstat.estimation.equivariance.likelihood_tails import poles

_Z, _LOCATION = Range(sp.Dummy("z", real=True)), Range(sp.Dummy("m", real=True))
_SCALE = Range(sp.Dummy("s", positive=True), ZERO)
_SCALE_POWERS = (1, 2, -1, -2)  # a scale, a variance, a rate or a shape, and a precision


def require_location_scale(work: Work, e: Experiment, weight: sp.Expr, reason: str) -> bool:
    """Require what the weight times the likelihood needs; say whether the argument applies."""
    domain = Domain((*(r for r in e.domain.ranges if r.symbol not in e.theta), _Z, _LOCATION, _SCALE))
    for standard, change in _standard_forms(e, domain):
        (a, b), m, s = change.values(), _LOCATION.symbol, _SCALE.symbol
        jacobian = abs(derivative(a, m) * derivative(b, s))
        parts = split(
            sp.expand_power_exp(_reduced(weight.xreplace(change) * jacobian, domain)), depends_on(m)
        )
        need = None if depends_on(s)(parts[1]) else _need(standard, *parts, e.samples[0], domain)
        if need is None or (without_ties := plainly(need[0], domain)) is sp.false:
            continue
        for part in (*sp.And.make_args(without_ties), need[1]):
            work.require(part, reason)
        text = "The model has a location and a scale. Unless many data are tied, its likelihood offsets {}."
        work.note("Comparison test", text, weight, routine=True)
        return True
    return False


def _standard_forms(e: Experiment, domain: Domain) -> Iterator[tuple[sp.Expr, dict[sp.Symbol, sp.Expr]]]:
    """The density g and the parameters in m and s, if the variable or its logarithm is m + s Z."""
    sample, (z, m, s) = e.samples[0], (r.symbol for r in (_Z, _LOCATION, _SCALE))
    if len(e.samples) > 1 or len(e.theta) != 2 or len(sample.columns) > 1 or sample.discrete:
        return
    (r,) = sample.support
    if r.lower not in (-sp.oo, ZERO) or r.upper != sp.oo or any(q.discrete for q in e.params):
        return
    x = m + s * z if r.lower == -sp.oo else sp.exp(m + s * z)
    for first, second in permutations(e.theta):
        places = [sp.exp(k) for k in (m, -m, m / s, -m / s)] if first.is_positive else [m]
        for change in ({first: a, second: s**k} for a in places for k in _SCALE_POWERS if second.is_positive):
            density = sample.density.xreplace({r.symbol: x, **change}) * derivative(x, z)
            if not depends_on(m, s)(standard := _reduced(density, domain)):
                yield standard, change


def _reduced(expr: sp.Expr, domain: Domain) -> sp.Expr:
    """In lowest terms, inside exponentials too."""
    return factor(normal(expr, domain).replace(sp.exp, lambda exponent: sp.exp(sp.expand_mul(exponent))))


def _need(
    standard: sp.Expr, of_scale: sp.Expr, of_location: sp.Expr, sample: Sample, domain: Domain
) -> tuple[sp.Basic, sp.Basic] | None:
    """What data without ties need, and how many ties there may then be."""
    z, s, (x,), n = _Z.symbol, _SCALE.symbol, sample.variables, sample.size
    if not is_continuous(standard, z, domain) or any(
        poles(part, r, domain) != [] for part, r in ((of_scale, _SCALE), (of_location, _LOCATION))
    ):
        return None
    tail, growth = _order(standard, z, domain), _order(of_location, _LOCATION.symbol, domain)
    small = dominating(of_scale.xreplace({s: 1 / S}) / S**2, domain)
    large = dominating(of_scale.xreplace({s: S}), domain)
    if tail is None or growth is None or small is None or large is None:
        return None
    j = -ONE if decide(growth < -1, domain) else sp.Max(growth, 0)  # an integrable weight counts as -1

    def near_zero(tied: sp.Expr) -> sp.Basic | None:
        """With light tails, one observation that is not tied makes the likelihood vanish."""
        lost = ZERO if tail == -sp.oo else (tail + 1) * (n - tied)
        need = integrable(small * Leading(ONE, power=lost + tied - 1), domain)
        return None if need is None else plainly(need, domain)

    k = sp.Dummy(positive=True, integer=True)
    alone, far = near_zero(ONE), integrable(large * Leading(ONE, power=j + 1 - n), domain)
    with_ties = near_zero(k if tail != -sp.oo else n)
    if alone is None or far is None or with_ties is None:
        return None
    if tail != -sp.oo:
        return sp.And(tail * n + j + 1 < 0, alone, far), with_ties.xreplace({k: MostTied(Sorted(x, n))})
    if small.growth != 0:
        return sp.And(alone, far), sp.true
    return sp.And(sp.Or(alone, n > 1), far), sp.Or(
        with_ties, sp.Gt(Maximum(x, n), Minimum(x, n), evaluate=False)
    )


def _order(f: sp.Expr, x: sp.Symbol, domain: Domain) -> sp.Expr | None:
    """A power of |x| that bounds f at both ends of the line; -oo if every power does."""
    powers = []
    for end in (S, -S):
        term = dominating(f.xreplace({x: end}), domain)
        if (
            term is None
            or (term.growth != 0 and trend(term, domain) != -1)
            or not decide(term.logs <= 0, domain)
        ):
            return None
        powers.append(term.power if term.coefficient != 0 and term.growth == 0 else -sp.oo)
    return sp.Max(*powers)
