"""Convergence of an integral against the likelihood of a location and a scale, for data without ties.

Let the density be g((x - m)/s)/s, with g bounded and at most C |z|^(-1 - v). If v n + n > j + 1, the integral
of (1 + |m|)^j times the likelihood over m is at most C s^(j + 1 - n) for large s. For small s it is at most
C s^(v (n - 1)), since m can be near one observation only.
"""

from __future__ import annotations

from collections.abc import Iterator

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
from symstat.core.experiment import Experiment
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
        parts = split(_reduced(weight.xreplace(change) * jacobian, domain), depends_on(m))
        need = None if depends_on(s)(parts[1]) else _need(standard, *parts, e.samples[0].size, domain)
        if need is None or (need := plainly(need, domain)) is sp.false:
            continue
        for part in sp.And.make_args(need):
            work.require(part, reason)
        text = "The model has a location and a scale. For data without ties, its likelihood offsets {}."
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
    for first, second in (e.theta, e.theta[::-1]):
        places = [sp.exp(k) for k in (m, -m, m / s, -m / s)] if first.is_positive else [m]
        for change in ({first: a, second: s**k} for a in places for k in _SCALE_POWERS if second.is_positive):
            density = sample.density.xreplace({r.symbol: x, **change}) * derivative(x, z)
            if not depends_on(m, s)(standard := _reduced(density, domain)):
                yield standard, change


def _reduced(expr: sp.Expr, domain: Domain) -> sp.Expr:
    """In lowest terms, inside exponentials too."""
    return factor(normal(expr, domain).replace(sp.exp, lambda exponent: sp.exp(sp.expand_mul(exponent))))


def _need(
    standard: sp.Expr, of_scale: sp.Expr, of_location: sp.Expr, n: sp.Expr, domain: Domain
) -> sp.Basic | None:
    z, s = _Z.symbol, _SCALE.symbol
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
    if tail != -sp.oo:
        needs = [tail * n + j + 1 < 0, integrable(small * Leading(ONE, power=(tail + 1) * (n - 1)), domain)]
    elif (alone := integrable(small, domain)) is not None and small.growth == 0:
        needs = [sp.Or(plainly(alone, domain), n > 1)]
    else:
        needs = [alone]
    needs.append(integrable(large * Leading(ONE, power=j + 1 - n), domain))
    return None if None in needs else sp.And(*needs)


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
