"""Formulas in the part of symstat's notation that is also Python's, worked out with NumPy.

A sample is an array with a row for each observation and a column for each possible sample.
"""

import ast
import re
from functools import cache, reduce

import numpy as np
from scipy import special, stats


def tied(a, b):
    """Equal but for rounding, so that `Xbar > 1/3` is judged as in exact arithmetic."""
    return (a == b) | (np.abs(a - b) < 1e-13 * np.minimum(np.abs(a), np.abs(b)))


RELATIONS = {
    "Eq": tied,
    "NotEq": lambda a, b: np.logical_not(tied(a, b)),
    "Lt": lambda a, b: (a < b) & np.logical_not(tied(a, b)),
    "Gt": lambda a, b: (a > b) & np.logical_not(tied(a, b)),
    "LtE": lambda a, b: (a < b) | tied(a, b),
    "GtE": lambda a, b: (a > b) | tied(a, b),
    "And": lambda *parts: reduce(np.logical_and, parts),
    "Or": lambda *parts: reduce(np.logical_or, parts),
}
FUNCTIONS = {
    **{
        name: getattr(np, name)
        for name in ["exp", "log", "sqrt", "abs", "sign", "sin", "cos", "tan", "sinh", "cosh", "tanh", "pi"]
    },
    "oo": np.inf,
    "e": np.e,
    "EulerGamma": np.euler_gamma,
    "atan": np.arctan,
    "floor": lambda x: np.floor(x + 1e-13 * np.abs(x)),
    "ceiling": lambda x: np.ceil(x - 1e-13 * np.abs(x)),
    "I": lambda event: np.where(event, 1.0, 0.0),
    "Gamma": special.gamma,
    "Beta": special.beta,
    "factorial": lambda x: special.gamma(x + 1),
    "binomial": special.binom,
    "digamma": special.digamma,
    "zeta": special.zeta,
    "erf": special.erf,
    "Phi": special.ndtr,
    "phi": lambda x: np.exp(-x * x / 2) / np.sqrt(2 * np.pi),
    "sum": lambda x: np.sum(x, axis=0),
    "mean": lambda x: np.mean(x, axis=0),
    "prod": lambda x: np.prod(x, axis=0),
    "median": lambda x: np.median(x, axis=0),
    "order": lambda x, k: np.sort(x, axis=0)[int(k) - 1],
    "min": lambda *parts: reduce(np.minimum, parts) if parts[1:] else np.min(parts[0], axis=0),
    "max": lambda *parts: reduce(np.maximum, parts) if parts[1:] else np.max(parts[0], axis=0),
    "NormalQuantile": special.ndtri,
    "ChiSquaredQuantile": lambda k, p: stats.chi2.ppf(p, k),
    "TQuantile": lambda k, p: stats.t.ppf(p, k),
    "GammaQuantile": lambda a, p: stats.gamma.ppf(p, a),
    "BetaQuantile": lambda a, b, p: stats.beta.ppf(p, a, b),
    "ChiSquaredCDF": lambda k, t: stats.chi2.cdf(t, k),
    "TCDF": lambda k, t: stats.t.cdf(t, k),
    "FCDF": lambda a, b, t: stats.f.cdf(t, a, b),
}
STATISTICS = {
    "X": lambda x: x,
    "X1": lambda x: x[0],
    "X2": lambda x: x[1],
    "X3": lambda x: x[2],
    "Xn": lambda x: x[-1],
    "Xbar": lambda x: x.mean(axis=0),
    "S2": lambda x: x.var(axis=0, ddof=1),
    "S": lambda x: x.std(axis=0, ddof=1),
    "n": lambda x: np.float64(len(x)),
}


class _OnArrays(ast.NodeTransformer):
    """Python's chains, `and` and `or` do not work on arrays, and its own numbers raise at a pole."""

    @staticmethod
    def call(name, *arguments):
        return ast.Call(ast.Name(name, ast.Load()), list(arguments), [])

    def visit_Compare(self, node):
        sides = [self.visit(side) for side in (node.left, *node.comparators)]
        links = (self.call(type(op).__name__, *sides[k : k + 2]) for k, op in enumerate(node.ops))
        return self.call("And", *links)

    def visit_BoolOp(self, node):
        return self.call(type(node.op).__name__, *map(self.visit, node.values))

    def visit_Constant(self, node):
        return self.call("double", node)


@cache
def _compiled(text):
    python = re.sub(r"(?<![<>=!])=(?!=)", "==", text.replace("^", "**"))
    tree = _OnArrays().visit(ast.parse(python, mode="eval"))
    return compile(ast.fix_missing_locations(tree), "<formula>", "eval")


_NAMES = {"__builtins__": {}, "double": np.float64, **FUNCTIONS, **RELATIONS}


def value(text, values, sample=None):
    """The formula at these values, and at each column of `sample`."""
    code = _compiled(text)
    names = {name: np.asarray(number, float) for name, number in values.items()}
    with np.errstate(all="ignore"):
        if sample is None:
            return eval(code, _NAMES, names)  # noqa: S307
        names |= {name: STATISTICS[name](sample) for name in code.co_names if name in STATISTICS}
        found = eval(code, _NAMES, names)  # noqa: S307
    zeros = np.zeros(sample.shape[1])
    return np.array([part + zeros for part in found]) if isinstance(found, tuple) else found + zeros


def mentions(text, *names):
    return any(re.search(rf"\b{name}\b", text) for name in names)


def put(text, **parts):
    """The text with formulas in the place of names."""

    def bracketed(match):
        part = str(parts.get(match[0], match[0]))
        return part if re.fullmatch(r"[\w.]+", part) else f"({part})"

    return re.sub(r"[A-Za-z]\w*", bracketed, text)
