"""From the normal form back to what a book prints: (Y - A beta)'(Y - A beta), and not its four terms."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

import sympy as sp

from symstat.algebra.expressions.rational import factor
from symstat.algebra.matrices.calculus import masked, simplified
from symstat.algebra.matrices.words import Word, expanded, joined, normal
from symstat.core.nodes.matrices import (
    Averaged,
    Det,
    Identity,
    Inverse,
    MatProduct,
    MatrixName,
    Observed,
    SampleCovariance,
    Scatter,
    Summed,
    Summit,
    Trace,
    Transposed,
    has_matrices,
    inverse,
    outer,
    product,
    shape,
    summed,
    trace,
    transposed,
    varies,
)

ONE = sp.S.One
_LONGEST_REWRITTEN = 400


def length(expr: sp.Basic) -> int:
    """About the number of signs that are printed."""
    if isinstance(expr, (Averaged, SampleCovariance, Identity, Observed)) or not expr.args:
        return 1 + (expr.is_Rational and not expr.is_Integer) - (expr == -1)
    if isinstance(expr, Scatter):
        return 4
    silent = isinstance(expr, (Transposed, sp.Mul, MatProduct)) or (expr.is_Pow and expr.args[1] == -1)
    parts = expr.args[:1] if isinstance(expr, Summed) else expr.args
    return sum(map(length, parts)) + (len(parts) if expr.is_Add else not silent)


def tidied(expr: sp.Expr) -> sp.Expr:
    """After a substitution: with scalars and transposes where the constructors put the"""
    rebuilt: dict[type, Callable[..., sp.Expr]] = {
        MatProduct: product,
        Transposed: transposed,
        Inverse: inverse,
        Trace: trace,
    }
    if not expr.args or isinstance(expr, Summit) or not has_matrices(expr):
        return expr
    return rebuilt.get(expr.func, expr.func)(*map(tidied, expr.args))


def shortened(expr: sp.Expr, centres: Sequence[sp.Expr] = ()) -> sp.Expr:
    """The shortest of a few equal forms. Vectors are tried as differences from each other and `centres`."""
    if expr.has(Summit):
        return expr
    plain = simplified(expr)
    if not has_matrices(plain):
        return factor(plain)
    if length(plain) > _LONGEST_REWRITTEN:
        return min(plain, expr, key=length)
    best, shown = plain, dict[sp.Expr, sp.Expr]()
    written = _gathered(plain)
    for k, (letter, short) in enumerate(_abbreviations(plain, centres)):
        if best.has(letter):
            hole = MatrixName(f"#h{k}", shape(letter), "symmetric" if shape(letter)[1] != 1 else "any")
            rest = simplified(short)
            scale = expanded(rest)[(letter,), ONE]
            moved = normal(best.xreplace({letter: letter + (hole - rest) / scale}))
            candidate = tidied(_gathered(moved).xreplace(shown | {hole: short}))
            if length(candidate) < length(written):
                best, written, shown = moved, candidate, shown | {hole: short}
    return min(written.replace(lambda part: isinstance(part, Trace), _sum_outside), expr, key=length)


def _abbreviations(expr: sp.Expr, centres: Sequence[sp.Expr]) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """A letter, and something that is a multiple of it plus terms without it."""
    for scatter in sorted(expr.atoms(Scatter), key=str):
        x, n = scatter.args
        for centre in (*(c for c in centres if shape(c) == shape(x)), sp.S.Zero):
            yield scatter, Summed(outer(x - centre), n)
        if any(power.base == n - 1 and power.exp.is_negative for power in expr.atoms(sp.Pow)):
            yield scatter, SampleCovariance(x, n)
    names = {v for v in expr.atoms(MatrixName) if v.cols == 1 != v.rows}
    if expr.has(Averaged, Scatter, Summed, Observed):
        names = {v for v in names if not varies(v)}
    vectors = [*expr.atoms(Averaged), *sorted(names, key=lambda v: (not varies(v), v.name))]
    for vector in vectors:
        yield from ((vector, vector - c) for c in centres if shape(c) == shape(vector) and not c.has(vector))
    yield from ((u, u - v) for u, v in combinations(vectors, 2) if shape(u) == shape(v))


def _sum_outside(node: sp.Expr) -> sp.Expr:
    """tr(M sum(u u')) is sum(u'M u)."""
    word = node.args[0].args if isinstance(node.args[0], MatProduct) else node.args
    for k, letter in enumerate(word):
        if isinstance(letter, (Scatter, Summed)) and sum(f.has(Scatter, Summed) for f in word) == 1:
            body, n = letter.args
            body = outer(body - Averaged(body, n)) if isinstance(letter, Scatter) else body
            if isinstance(body, MatProduct) and len(body.args) == 2:
                return summed(product(body.args[1], *word[k + 1 :], *word[:k], body.args[0]), n)
    return node


def _gathered(expr: sp.Expr) -> sp.Expr:
    """With what the terms of a normal form share, at either end or as a scalar, taken out."""
    groups: dict[tuple[object, ...], list[tuple[Word, sp.Expr]]] = {}
    for (word, scalars), c in expanded(expr).items():
        if not word and isinstance(scalars, MatProduct):
            word, scalars = scalars.args, ONE
        ends = (word[0], word[-1]) if word and shape(joined(word)) == (1, 1) else (bool(word),)
        groups.setdefault(ends, []).append((tuple(map(_inside, word)), factor(c) * _inside(scalars)))
    return _factored(sp.Add(*map(_around, groups.values())))


def _inside(part: sp.Expr) -> sp.Expr:
    if isinstance(part, sp.Mul):
        return sp.Mul(*map(_inside, part.args))
    if isinstance(part, (Inverse, Det, sp.Pow, sp.log, sp.exp)) and isinstance(part.args[0], sp.Add):
        return part.func(_gathered(part.args[0]), *part.args[1:])
    return part


def _around(terms: list[tuple[Word, sp.Expr]]) -> sp.Expr:
    apart = sp.Add(*(c * joined(word) for word, c in terms))
    if len(terms) == 1 or not terms[0][0]:
        return apart
    words, head, tail = [word for word, _ in terms], list[sp.Expr](), list[sp.Expr]()
    while all(words) and len({word[0] for word in words}) == 1:
        head, words = [*head, words[0][0]], [word[1:] for word in words]
    while all(words) and len({word[-1] for word in words}) == 1:
        tail, words = [words[0][-1], *tail], [word[:-1] for word in words]
    if not any(words):
        return _factored(sp.Add(*(c for _, c in terms))) * joined(terms[0][0])
    unit = Identity(shape(next(word for word in words if word)[0])[0])
    if unit.args[0] == 1 and not all(words):
        return apart
    middle = sp.Add(
        *(c * (joined(word) if word else unit) for word, (_, c) in zip(words, terms, strict=True))
    )
    common, middle = middle.as_content_primitive()
    return min(apart, common * product(*head, _factored(middle), *tail), key=length)


def _factored(expr: sp.Expr) -> sp.Expr:
    if not isinstance(expr, sp.Add):
        return expr
    plain, back = masked(expr)
    return min(expr, factor(plain).xreplace(back), key=length)
