"""Small samples, and their likelihood and its maximum in floating point from the density alone."""

import numpy as np
import sympy as sp
from scipy import optimize, special

import symstat as ss
from symstat.algebra.signs.points import draw
from symstat.core.domain import Domain
from symstat.core.nodes.functions import Indicator, NormalCDF

_FUNCTIONS = {"binomial": special.binom, "Phi": special.ndtr, "besseli": special.iv}


def _compiled(expr, symbols):
    expr = expr.replace(Indicator, lambda c: sp.Piecewise((1, c), (0, True)))
    expr = expr.replace(NormalCDF, sp.Function("Phi")).replace(sp.binomial, sp.Function("binomial"))
    return sp.lambdify(symbols, expr, [_FUNCTIONS, "scipy", "numpy"], dummify=True)


def log_likelihood(e, data, known):
    """A function of the parameters that is -inf outside their range, and where the data are impossible."""

    def rooms(ranges):
        return [
            w * (r.symbol - end) for r in ranges for end, w in ((r.lower, 1), (r.upper, -1)) if end.is_finite
        ]

    parts = []
    for s in e.samples:
        symbols = (*e.theta, *s.columns)
        exprs = [s.density, *rooms(s.support + e.params)]
        columns = [np.array(data[c.name], float) for c in s.columns]
        parts.append(([_compiled(sp.S(x).xreplace(known), symbols) for x in exprs], columns))

    def at(theta):
        theta, total = [np.float64(t) for t in theta], 0.0
        with np.errstate(all="ignore"):
            for (density, *inside), columns in parts:
                if not all(np.all(room(*theta, *columns) >= -1e-11) for room in inside):
                    return -np.inf
                total += np.sum(np.log(density(*theta, *columns) * np.ones_like(columns[0])))
        return total if np.isfinite(total) else -np.inf

    return at


def best_found(e, height, start):
    """The greatest log-likelihood that a search from `start` finds; whole numbers are tried in turn."""
    whole = [i for i, r in enumerate(e.params) if r.discrete]
    if whole:
        (i,) = whole
        options = e.params[i].values or range(int(start[i]) - 60, int(start[i]) + 200)
        fixed = [[*start[:i], float(v), *start[i + 1 :]] for v in options]
        starts = [point for point in fixed if height(point) > -np.inf]
    else:
        starts = [start]
    free = [i for i in range(len(start)) if i not in whole]

    def climbed(point):
        def depth(values):
            moved = np.array(point, float)
            moved[free] = values
            return min(-height(moved), 1e300)

        if not free:
            return height(point)
        values = np.array(point, float)[free]
        for _ in range(2):
            values = optimize.minimize(
                depth, values, method="Nelder-Mead", options={"xatol": 1e-7, "fatol": 1e-9}
            ).x
        return -depth(values)

    return max(map(climbed, starts))


def model(density, support, params, options=None):
    return ss.Model(density, support=support, params=params, **(options or {}))


def samples(m, count=3):
    """Triples of parameter values, constants and data that those make possible."""
    e = m._setting.experiment
    for seed, point in enumerate(draw(e.domain, count, seed=5)):
        data = {}
        for s in e.samples:
            fixed = {symbol: value for symbol, value in point.items() if symbol not in s.columns}
            ranges = tuple(r.xreplace(fixed) for r in s.covariates + s.support)
            size = int(s.size) if s.size.is_Integer else 7 + seed + len(data)
            rows = draw(Domain(ranges), size, seed + 11 * len(data))
            data |= {c.name: [int(r[c]) if r[c].is_Integer else float(r[c]) for r in rows] for c in s.columns}
        yield [float(point[t]) for t in e.theta], {r.symbol: point[r.symbol] for r in e.known}, data


def numbers(result, data, known):
    value = result.evaluate(data, at={symbol.name: v for symbol, v in known.items()})
    return [float(v) for v in (value if isinstance(value, tuple) else [value])]
