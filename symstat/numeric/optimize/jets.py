"""Values with their first two derivatives, on arrays in double precision.

Derivatives are carried forward through the tree, and logarithms are taken through products and sums, so
that a mixture's score is finite where each of its components underflows.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import sympy as sp

from symstat.numeric.evaluate.array_functions import polygamma
from symstat.numeric.evaluate.arrays import Array, log_on_arrays, on_arrays
from symstat.numeric.libraries import np, special


@dataclass(slots=True)
class Jet:
    """`slope[i]` and `bend[i, j]`, for i <= j, are derivatives in the unknowns; one that is absent is 0."""

    value: Array
    slope: dict[int, Array] = field(default_factory=dict)
    bend: dict[tuple[int, int], Array] = field(default_factory=dict)

    def mapped(self, change: Any) -> Jet:
        slope = {i: change(v) for i, v in self.slope.items()}
        return Jet(change(self.value), slope, {pair: change(v) for pair, v in self.bend.items()})


Signed = tuple[Jet, Array]  # the logarithm of an absolute value, and the sign


def _gather(into: dict[Any, Array], key: Any, term: Array) -> None:
    into[key] = into[key] + term if key in into else term


def _by(a: Array, b: Array) -> Array:
    return b if type(a) is int and a == 1 else a if type(b) is int and b == 1 else a * b


def composed(value: Array, parts: Sequence[Jet], first: Sequence[Array], second: dict[Any, Array]) -> Jet:
    """The chain rule: `first[a]` and `second[a, b]` are a function's derivatives in its arguments."""
    found = Jet(value)
    for part, rate in zip(parts, first, strict=True):
        for i, slope in part.slope.items():
            _gather(found.slope, i, _by(rate, slope))
        for pair, bend in part.bend.items():
            _gather(found.bend, pair, _by(rate, bend))
    for (a, b), rate in second.items():
        for i, left in parts[a].slope.items():
            left = _by(rate, left)
            for j, right in parts[b].slope.items():
                if a != b or i <= j:
                    term = _by(left, right)
                    _gather(found.bend, (min(i, j), max(i, j)), 2 * term if a != b and i == j else term)
    return found


def added(parts: Iterable[Jet]) -> Jet:
    terms = list(parts)
    return composed(functools.reduce(np.add, (t.value for t in terms)), terms, [1] * len(terms), {})


def times(a: Jet, b: Jet) -> Jet:
    """The product. A constant weight of 0 wins over an infinite term."""
    found = composed(a.value * b.value, (a, b), (b.value, a.value), {(0, 1): 1})
    if not a.slope and np.ndim(a.value) and not np.isfinite(found.value).all():
        return found.mapped(lambda v: np.where(a.value == 0, 0.0, v))
    return found


def power(a: Jet, k: float) -> Jet:
    if not a.slope:
        return Jet(a.value**k)
    bend = 2 if k == 2 else k * (k - 1) * a.value ** (k - 2)
    return composed(a.value**k, (a,), (k * a.value ** (k - 1),), {(0, 0): bend})


def exp(a: Jet) -> Jet:
    value = np.exp(a.value)
    return composed(value, (a,), (value,), {(0, 0): value})


def log(a: Jet) -> Signed:
    rate = 1 / a.value if a.slope else 0
    return composed(np.log(abs(a.value)), (a,), (rate,), {(0, 0): -rate * rate}), np.sign(a.value)


def log_gamma(a: Jet) -> Jet:
    value, rate = special.gammaln(a.value), polygamma
    return composed(value, (a,), (rate(0, a.value),), {(0, 0): rate(1, a.value)}) if a.slope else Jet(value)


def log_sum(first: Signed, second: Signed) -> Signed:
    """The logarithm of a sum, from those of its two terms."""
    (a, sign_a), (b, sign_b) = first, second
    gap = composed(b.value - a.value, (b, a), (1, -1), {})
    distance = np.fmin(abs(gap.value), 1e300)  # two terms that are both 0 give nan
    lesser, alike = np.exp(-distance), np.all(sign_a == sign_b)
    if alike:
        whole, rise = 1 + lesser, np.log1p(lesser)
    else:
        lesser = lesser * sign_a * sign_b
        whole = np.where(lesser < 0, -np.expm1(-distance), 1 + lesser)
        rise = np.where(lesser < -0.5, np.log(whole), np.log1p(lesser))
    value, ahead = np.maximum(a.value, b.value) + rise, gap.value > 0
    sign = sign_a if alike else np.where(ahead, sign_b, sign_a)
    if not gap.slope:
        return Jet(value), sign
    share = (np.maximum(ahead, lesser) if alike else np.where(ahead, 1.0, lesser)) / whole
    return composed(value, (a, gap), (1, share), {(1, 1): lesser / (whole * whole)}), sign


def applied(call: sp.Expr, parts: Sequence[Jet], logged: bool = False) -> Signed:
    """Any other function of `stand_ins`, or its logarithm, by SymPy's formulas for its derivatives."""
    places = {u: part.value for u, part in zip(stand_ins(len(parts)), parts, strict=True)}
    moving = tuple(i for i, part in enumerate(parts) if part.slope)
    sign = np.where(on_arrays(call, places) < 0, -1.0, 1.0) if logged else 1.0

    def at(point: dict[sp.Symbol, Array]) -> Array:
        if not logged:
            return on_arrays(call, point)
        return log_on_arrays(call, point) if np.all(sign > 0) else np.log(abs(on_arrays(call, point)))

    if not moving:
        return Jet(at(places)), sign
    formulas = _partials(call, len(parts), moving, logged)
    rates = {
        by: _differenced(at, places, [stand_ins(len(parts))[i] for i in by])
        if formula is None
        else on_arrays(formula, places)
        for by, formula in formulas.items()
    }
    first = [rates.pop((i,), 0) for i in range(len(parts))]
    return composed(at(places), parts, first, rates), sign


@functools.cache
def stand_ins(count: int) -> tuple[sp.Symbol, ...]:
    return tuple(sp.Dummy(real=True) for _ in range(count))


@functools.lru_cache(maxsize=256)
def _partials(call: sp.Expr, count: int, moving: tuple[int, ...], logged: bool) -> dict[Any, sp.Expr | None]:
    """None where SymPy has no formula, as for the shape of an incomplete gamma function."""
    u = stand_ins(count)
    found: dict[Any, Any] = {(i,): call.diff(u[i]) / (call if logged else 1) for i in moving}
    for i, j in itertools.combinations_with_replacement(moving, 2):
        found[i, j] = found[i,].diff(u[j])
    return {by: None if f.has(sp.Derivative, sp.Subs, sp.meijerg) else f for by, f in found.items()}


def _differenced(f: Any, point: dict[sp.Symbol, Array], by: Sequence[sp.Symbol]) -> Array:
    """A derivative by five-point central differences."""
    if not by:
        return f(point)
    x = point[by[0]]
    step = 1e-3 * np.where(x == 0, 1.0, np.minimum(abs(x), np.sqrt(abs(x))))
    weights = {-2: 1, -1: -8, 1: 8, 2: -1}
    terms = (w * _differenced(f, {**point, by[0]: x + k * step}, by[1:]) for k, w in weights.items())
    return sum(terms) / (12 * step)
