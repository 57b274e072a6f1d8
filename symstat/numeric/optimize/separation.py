"""Sums over a sample, rewritten so that one pass over the data serves for every value of the unknowns.

A term that is a polynomial in functions of the data alone is expanded about their means. Its sum is then a
combination of central moments, which is the sufficient statistic in a form that does not cancel.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import sympy as sp

from symstat.core.nodes.samples import Mean, Total, columns, nodes
from symstat.numeric.evaluate.compiler import varying

GAMMAS = (sp.gamma, sp.factorial, sp.beta, sp.binomial)
_MOST_MOMENTS = 40


@dataclass(frozen=True)
class Separated:
    """The sum of `terms` is the expression, when each symbol of `centres` is the mean of its function of
    the data, and each symbol of `moments` is the sum of the product of those functions less their means."""

    terms: tuple[sp.Expr, ...]
    centres: dict[sp.Symbol, sp.Expr]
    moments: dict[sp.Symbol, tuple[sp.Symbol, ...]]


@lru_cache(maxsize=256)
def separated(expr: sp.Expr, unknowns: frozenset[sp.Symbol]) -> Separated:
    symbols: dict[sp.Expr, sp.Symbol] = {}
    moments: dict[tuple[sp.Symbol, ...], sp.Symbol] = {}

    def moves(part: sp.Basic) -> bool:
        return not unknowns.isdisjoint(varying(part))

    def abstracted(part: sp.Expr, met: dict[sp.Expr, sp.Symbol]) -> tuple[sp.Expr, float]:
        """With a symbol for each function of the data alone, and its degree in those."""
        if not columns(part):
            return part, 0
        if not moves(part):
            return met.setdefault(part, symbols.get(part) or sp.Dummy(real=True)), 1
        if part.is_Pow and part.exp.is_Integer and part.exp > 0:
            base, degree = abstracted(part.base, met)
            return base**part.exp, degree * int(part.exp)
        if not (part.is_Add or part.is_Mul):
            return part, math.inf
        fixed = part.func(*(arg for arg in part.args if columns(arg) and not moves(arg)))
        rest = (arg for arg in part.args if moves(arg) or not columns(arg))
        args, degrees = zip(*(abstracted(arg, met) for arg in (fixed, *rest)), strict=True)
        return part.func(*args), (max if part.is_Add else sum)(degrees)

    def summed(node: sp.Expr) -> list[sp.Expr]:
        found, left = [], []
        for term in _terms(node.body) if moves(node) or isinstance(node.body, sp.log) else [node.body]:
            met: dict[sp.Expr, sp.Symbol] = {}
            form, degree = abstracted(term, met)
            if degree > 4 or math.comb(len(met) + int(degree), len(met)) > _MOST_MOMENTS:
                left.append(term)
                continue
            symbols.update(met)
            found.append(node.size * form)
            for order in range(1, int(degree) + 1) if degree > 1 else ():  # a mean is rounded too
                for by in itertools.combinations_with_replacement(met.values(), order):
                    if (rate := form.diff(*by)) != 0:
                        ways = math.prod(math.factorial(by.count(t)) for t in set(by))
                        found.append(rate / ways * moments.setdefault(by, sp.Dummy(real=True)))
        if left:
            outside = [f for f in sp.Mul.make_args(sp.Add(*left)) if not columns(f)]
            inside = sp.Mul(*(f for f in sp.Mul.make_args(sp.Add(*left)) if columns(f)))
            found.append(sp.Mul(*outside) * Total(inside, node.size))
        return [term / node.size if isinstance(node, Mean) else term for term in found]

    terms = []
    for term in sp.Add.make_args(expr):
        sums = [node for node in nodes(term) if isinstance(node, (Total, Mean))]
        if sums == [term]:
            terms += summed(term)
        else:
            terms.append(term.xreplace({node: sp.Add(*summed(node)) for node in sums}))
    centres = {symbol: part for part, symbol in symbols.items()}
    return Separated(tuple(terms), centres, {symbol: by for by, symbol in moments.items()})


@lru_cache(maxsize=256)
def balanced(expr: sp.Expr) -> sp.Expr:
    """With e^a + e^b as e^a (1 + e^(b - a)), which overflows only where a and b are far apart."""
    if not expr.has(sp.exp):
        return expr
    args = [*map(balanced, expr.args)]
    whole = expr if args == [*expr.args] else expr.func(*args)
    if isinstance(whole, sp.log) and whole.args[0].is_Mul and whole.args[0].has(sp.exp):
        parts = whole.args[0].args
        rest = sp.Mul(*(f for f in parts if not isinstance(f, sp.exp)))
        return sp.Add(*(f.exp for f in parts if isinstance(f, sp.exp))) + sp.log(rest)
    if whole.is_Add and all(any(isinstance(f, sp.exp) for f in sp.Mul.make_args(t)) for t in whole.args):
        first = next(f for f in sp.Mul.make_args(whole.args[0]) if isinstance(f, sp.exp))
        return first * sp.Add(*(_one_exponential(term / first) for term in whole.args))
    return _one_exponential(whole) if whole.is_Mul else whole


def _one_exponential(product: sp.Expr) -> sp.Expr:
    parts = sp.Mul.make_args(product)
    exponent = sp.Add(*(f.exp for f in parts if isinstance(f, sp.exp)))
    return sp.exp(exponent) * sp.Mul(*(f for f in parts if not isinstance(f, sp.exp)))


def _terms(body: sp.Expr) -> Iterator[sp.Expr]:
    """The terms, with each logarithm taken through products and powers; no power is multiplied out."""
    if body.is_Add:
        for arg in body.args:
            yield from _terms(arg)
    elif isinstance(body, sp.log):
        yield from _logs(body.args[0])
    elif body.is_Mul and len(logs := [arg for arg in body.args if isinstance(arg, sp.log)]) == 1:
        weight = sp.Mul(*(arg for arg in body.args if arg is not logs[0]))
        yield from (weight * term for term in _terms(logs[0]))
    else:
        yield body


def _logs(f: sp.Expr) -> Iterator[sp.Expr]:
    """The terms of log |f|."""
    if f.is_Mul:
        for arg in f.args:
            yield from _logs(arg)
    elif isinstance(f, sp.exp):
        yield from _terms(f.exp)
    elif f.is_Pow:
        yield from (f.exp * term for term in _logs(f.base))
    elif isinstance(f, (sp.gamma, sp.factorial, sp.beta)):
        yield from sp.Add.make_args(log_gammas(f))
    else:
        signed = f.is_Add or not f.is_nonnegative  # SymPy is slow to find the sign of a sum
        yield sp.log(sp.Abs(f, evaluate=False) if signed else f, evaluate=False)


@lru_cache(maxsize=256)
def log_gammas(f: sp.Expr) -> sp.Expr:
    a, b = f.args[0], f.args[-1]
    above, below = {
        sp.gamma: ([a], []),
        sp.factorial: ([a + 1], []),
        sp.beta: ([a, b], [a + b]),
        sp.binomial: ([a + 1], [b + 1, a - b + 1]),
    }[type(f)]
    return sp.Add(
        *(way * sp.loggamma(z, evaluate=False) for way, zs in ((1, above), (-1, below)) for z in zs)
    )
