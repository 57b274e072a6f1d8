"""The normal form: a sum of terms, each a plain coefficient, a product of matrix scalars, and a word.

A word is a product of letters: names, their transposes, inverses and sums over the sample. Equal normal
forms prove an identity wherever the inverses exist. Unequal ones prove nothing.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import reduce

import sympy as sp

from symstat.algebra.expressions.rational import factor
from symstat.core.budget import cached, spend
from symstat.core.errors import InputError
from symstat.core.nodes.matrices import (
    SCALAR,
    Det,
    Filled,
    Identity,
    Inverse,
    Kronecker,
    MatProduct,
    MatrixName,
    Rank,
    SampleCovariance,
    Scatter,
    Summed,
    Summit,
    Trace,
    Transposed,
    Unit,
    has_matrices,
    shape,
    transposed,
    varies,
)

Word = tuple[sp.Expr, ...]
Terms = Mapping[tuple[Word, sp.Expr], sp.Expr]

ONE = sp.S.One


def normal(expr: sp.Expr) -> sp.Expr:
    return written(expanded(expr))


def written(terms: Terms) -> sp.Expr:
    return sp.Add(*(sp.Mul(c, scalars, joined(word)) for (word, scalars), c in terms.items()))


def joined(word: Word) -> sp.Expr:
    return MatProduct(*word) if len(word) > 1 else word[0] if word else ONE


def flipped(word: Word) -> Word:
    return tuple(map(_flipped, reversed(word)))


@cached
def _flipped(letter: sp.Expr) -> sp.Expr:
    if isinstance(letter, (Inverse, Summed)) and shape(letter)[0] == shape(letter)[1]:
        turned = normal(Transposed(letter.args[0]))
        return letter if turned == normal(letter.args[0]) else letter.func(turned, *letter.args[1:])
    if isinstance(letter, Kronecker):
        return Kronecker(*(normal(Transposed(part)) for part in letter.args))
    return transposed(letter)


@cached
def expanded(expr: sp.Expr) -> Terms:
    if not has_matrices(expr):
        return _total([{((), ONE): expr}])
    if isinstance(expr, sp.Add):
        return _total(map(expanded, expr.args))
    if isinstance(expr, (sp.Mul, MatProduct)):
        return reduce(_times, map(expanded, expr.args))
    if isinstance(expr, Transposed):
        return {(flipped(word), scalars): c for (word, scalars), c in expanded(expr.args[0]).items()}
    if isinstance(expr, Trace):
        inside = expanded(expr.args[0]).items()
        return _total(_times({((), scalars): c}, _trace(word)) for (word, scalars), c in inside)
    if isinstance(expr, Inverse):
        return _inverse(expanded(expr.args[0]))
    if isinstance(expr, SampleCovariance):
        return expanded(Scatter(*expr.args) / (expr.args[1] - 1))
    if isinstance(expr, Filled) and expr.args[0] == 0:
        return {}
    if shape(expr) != SCALAR:
        return {((expr,), ONE): ONE}
    if isinstance(expr, sp.Pow) and isinstance(expr.exp, sp.Integer) and expr.exp > 0:
        return reduce(_times, [expanded(expr.base)] * int(expr.exp))
    return _total(map(_scalar, sp.Add.make_args(_function(expr))))


def _function(expr: sp.Expr) -> sp.Expr:
    """A scalar that is no polynomial in its arguments, with those in normal form."""
    if isinstance(expr, Det):
        return _determinant(expanded(expr.args[0]), shape(expr.args[0])[0])
    if not expr.args or isinstance(expr, (Summed, Summit, Rank)):
        return expr
    rebuilt = expr.func(*(normal(part) if isinstance(part, sp.Expr) else part for part in expr.args))
    return sp.expand_mul(sp.expand_log(rebuilt), deep=False) if isinstance(expr, sp.log) else rebuilt


def _scalar(term: sp.Expr) -> Terms:
    factors = sp.Mul.make_args(term)
    scalars = sp.Mul(*filter(has_matrices, factors))
    return {((), scalars): sp.Mul(*(f for f in factors if not has_matrices(f)))}


def _total(parts: Iterable[Terms]) -> Terms:
    gathered: dict[tuple[Word, sp.Expr], list[sp.Expr]] = {}
    for part in parts:
        for place, c in part.items():
            gathered.setdefault(place, []).append(c)
    sums = {place: factor(sp.Add(*cs)) if len(cs) > 1 else cs[0] for place, cs in gathered.items()}
    return {place: c for place, c in sums.items() if c != 0}


def _times(left: Terms, right: Terms) -> Terms:
    spend(20 * len(left) * len(right))
    return _total(
        {(word, first * second * third): a * b * c}
        for (u, first), a in left.items()
        for (v, second), b in right.items()
        for (word, third), c in (_reduced(u + v) if u and v else {(u + v, ONE): ONE}).items()
    )


@cached
def _reduced(word: Word) -> Terms:
    found = _rewritten(word)
    return {(word, ONE): ONE} if found is None else found


def _rewritten(word: Word) -> Terms | None:
    """After one cancellation, or with one scalar taken out; None if there is none."""
    for k, letter in enumerate(word):
        if isinstance(letter, Identity) and len(word) > 1:
            return _reduced(word[:k] + word[k + 1 :])
        if isinstance(letter, Inverse) and (found := _cancelled(word, k)) is not None:
            return found
    for first, letter in enumerate(word):
        if shape(letter)[0] == 1:
            last = next((k for k in range(first, len(word)) if shape(word[k])[1] == 1), None)
            if last is not None:
                rest = _reduced(word[:first] + word[last + 1 :])
                return _times(_scalar(_bilinear(word[first : last + 1])), rest)
    return None


def _cancelled(word: Word, k: int) -> Terms | None:
    """By S^-1 S = I, solved for the longest term of S."""
    letter = word[k]
    inside = expanded(letter.args[0])
    lead, scalars = place = _leading(inside)
    for before, after, on_left in ((k, k + 1 + len(lead), True), (k - len(lead), k + 1, False)):
        if before < 0 or word[before:after] != ((letter, *lead) if on_left else (*lead, letter)):
            continue
        head, tail, divisor = word[:before], word[after:], _scalar(1 / (scalars * inside[place]))
        parts = [_reduced((*head, Identity(shape(letter)[0]), *tail))]
        for (other, weight), c in inside.items():
            if (other, weight) != place:
                middle = (letter, *other) if on_left else (*other, letter)
                parts.append(_times({((), weight): -c}, _reduced(head + middle + tail)))
        return _times(divisor, _total(parts))
    return None


def _order(word: Word) -> tuple[object, ...]:
    return len(word), not any(isinstance(f, Identity) for f in word), [f.sort_key() for f in word]


def _leading(terms: Terms) -> tuple[Word, sp.Expr]:
    return max(terms, key=lambda place: (_order(place[0]), place[1] == 1, place[1].sort_key()))


def _bilinear(word: Word) -> sp.Expr:
    """A word that is 1 by 1, which is its own transpose."""
    first, last = _flipped(word[0]), word[-1]
    if len(word) == 2 and all(isinstance(end, (Unit, Filled)) for end in (first, last)):
        if isinstance(first, Filled) or isinstance(last, Filled):
            return shape(last)[0] if first == last else ONE
        if (first.args[0] - last.args[0]).is_Integer:
            return sp.Integer(first == last)
    return joined(min(word, flipped(word), key=lambda turn: (not varies(turn[0]), _order(turn))))


@cached
def _trace(word: Word) -> Terms:
    if not word or (len(word) == 1 and isinstance(word[0], Identity)):
        return {((), ONE): shape(word[0])[0] if word else ONE}
    turns = [word[k:] + word[:k] for k in range(len(word))]
    for turn in turns:
        if (found := _rewritten(turn)) is not None:
            return _total(_times({((), scalars): c}, _trace(w)) for (w, scalars), c in found.items())
    return {((), Trace(joined(min([*turns, *map(flipped, turns)], key=_order)))): ONE}


def _inverse(terms: Terms) -> Terms:
    if not terms:
        raise InputError("This inverts a matrix that is 0.")
    word, scalars = place = _leading(terms)
    divisor = _scalar(1 / (scalars * terms[place]))
    if len(terms) > 1 or any(shape(f)[0] != shape(f)[1] for f in word):
        shortest = min(terms, key=lambda at: _order(at[0]))
        if (terms[shortest] / terms[place]).could_extract_minus_sign():  # I - H, and not H - I
            divisor = _scalar(-1 / (scalars * terms[place]))
        return _times(divisor, {((Inverse(written(_times(divisor, terms))),), ONE): ONE})
    parts: Iterable[Terms] = (
        expanded(f.args[0])
        if isinstance(f, Inverse)
        else {((f if isinstance(f, Identity) else Inverse(f),), ONE): ONE}
        for f in reversed(word)
    )
    return reduce(_times, parts, divisor)


def _determinant(terms: Terms, size: sp.Expr) -> sp.Expr:
    if len(terms) != 1:
        return Det(written(terms)) if terms else sp.S.Zero
    (((word, scalars), c),) = terms.items()

    def alone(letter: sp.Expr) -> sp.Expr:
        if isinstance(letter, Inverse):
            return 1 / Det(letter.args[0])
        return ONE if isinstance(letter, Identity) else Det(letter)

    names = [f.args[0] if isinstance(f, Inverse) else f for f in word]
    splits = len(word) == 1 or all(isinstance(f, MatrixName) and f.kind == "definite" for f in names)
    return (c * scalars) ** size * (sp.Mul(*map(alone, word)) if splits else Det(joined(word)))
