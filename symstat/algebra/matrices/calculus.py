"""Derivatives, and what follows from them: sums over a sample, and means under a normal law.

Each works on scalars. A matrix M is first closed to a'Mb with two markers, and `opened` finds it again.
"""

from __future__ import annotations

from collections.abc import Callable

import sympy as sp

from symstat.algebra.expressions.derivative import derivative
from symstat.algebra.matrices.words import Word, expanded, flipped, joined, normal
from symstat.algebra.signs.zero import is_zero
from symstat.core.domain import Domain
from symstat.core.errors import Undecided
from symstat.core.nodes.matrices import (
    SCALAR,
    Averaged,
    Det,
    Inverse,
    MatProduct,
    MatrixName,
    MatrixNode,
    Scatter,
    Summed,
    Summit,
    Trace,
    Transposed,
    Vec,
    identity,
    inverse,
    outer,
    product,
    shape,
    trace,
    transposed,
    varies,
)

ZERO, ONE = sp.S.Zero, sp.S.One


def marker(name: str, length: sp.Expr) -> sp.Expr:
    """A vector that no user can name; or 1, in place of a vector of length 1."""
    return ONE if length == 1 else MatrixName(f"#{name}", (length, ONE))


def slope(expr: sp.Expr, name: sp.Expr, direction: sp.Expr) -> sp.Expr:
    """The derivative of expr as `name` moves in a direction of its own size."""
    if expr == name:
        return direction
    if not expr.has(name):
        return ZERO
    parts = expr.args
    if isinstance(expr, (sp.Add, Transposed, Trace, Vec)):
        return expr.func(*(slope(part, name, direction) for part in parts))
    if isinstance(expr, (sp.Mul, MatProduct)):
        moved = ((*parts[:k], slope(f, name, direction), *parts[k + 1 :]) for k, f in enumerate(parts))
        return sp.Add(*(expr.func(*factors) for factors in moved))
    if isinstance(expr, Summed):
        return Summed(slope(parts[0], name, direction), parts[1])
    if isinstance(expr, Inverse):
        return -MatProduct(expr, slope(parts[0], name, direction), expr)
    if isinstance(expr, Det):
        return expr * Trace(MatProduct(inverse(parts[0]), slope(parts[0], name, direction)))
    if not isinstance(expr, (sp.Pow, sp.Function)) or isinstance(expr, (sp.Piecewise, sp.Abs, sp.sign)):
        raise Undecided("No rule differentiates {}.", expr)
    holes = {sp.Dummy(real=True): part for part in parts if part.has(name)}
    places = {part: hole for hole, part in holes.items()}
    frame = expr.func(*(places.get(part, part) for part in parts))
    return sp.Add(*(derivative(frame, u).xreplace(holes) * slope(holes[u], name, direction) for u in holes))


def opened(scalar: sp.Expr, left: sp.Expr, right: sp.Expr = ONE) -> sp.Expr:
    """The M of a scalar that is left'M right, for two markers."""
    markers = [m for m in (left, right) if m is not ONE]
    if not markers:
        return normal(scalar)
    found = []
    for (_, scalars), c in expanded(scalar).items():
        held = [f for f in sp.Mul.make_args(scalars) if f.has(*markers)]
        head, tail = _from(held, left), _from(held, right)
        if len(held) == 1 and len(markers) == 2:
            matrix = joined(head[:-1]) if head[:-1] else identity(shape(left)[0])
        else:
            matrix = product(*head, *flipped(tail))
        if matrix.has(*markers):
            raise Undecided("No rule writes this as a matrix.")
        found.append(c * (scalars / sp.Mul(*held)) * matrix)
    return normal(sp.Add(*found))


def _from(factors: list[sp.Expr], end: sp.Expr) -> Word:
    """What follows end' in the one of the scalars that it begins or ends."""
    if end is ONE:
        return ()
    for word in (f.args for f in factors if isinstance(f, MatProduct)):
        if end in (word[-1], transposed(word[0])):
            return (flipped(word) if word[-1] == end else word)[1:]
    raise Undecided("No rule writes this as a matrix.")


def entrywise(change: Callable[[sp.Expr], sp.Expr], expr: sp.Expr, tag: str) -> sp.Expr:
    """Extend a linear map of scalars to matrices. Maps that run inside one another need different tags."""
    left, right = (marker(tag + side, length) for side, length in zip("lr", shape(expr), strict=True))
    return opened(change(product(transposed(left), expr, right)), left, right)


def gradient(scalar: sp.Expr, name: sp.Expr) -> sp.Expr:
    """The G of the size of `name` with d(scalar) = tr(G' d(name)). It is symmetric where `name` is."""
    a, b = (marker("g" + side, length) for side, length in zip("lr", shape(name), strict=True))
    direction = product(a, transposed(b))
    if isinstance(name, MatrixName) and name.kind != "any":
        direction = (direction + transposed(direction)) / 2
    return opened(slope(scalar, name, direction), a, b)


def jacobian(vector: sp.Expr, name: sp.Expr) -> sp.Expr:
    """Of a vector or scalar, in a vector or scalar."""
    a, b = marker("jl", shape(vector)[0]), marker("jr", shape(name)[0])
    return opened(product(transposed(a), slope(vector, name, b)), a, b)


def is_polynomial(expr: sp.Expr, name: sp.Expr) -> bool:
    return degree(expr, name) is not None


def degree(expr: sp.Basic, name: sp.Expr) -> int | None:
    """A bound on the degree in `name`; None if it is no polynomial as written."""
    if expr == name or not expr.has(name):
        return int(expr == name)
    found = [degree(part, name) for part in expr.args]
    degrees = [d for d in found if d is not None]
    if len(degrees) < len(found):
        return None
    if isinstance(expr, (sp.Add, Transposed, Trace)):
        return max(degrees)
    if isinstance(expr, (sp.Mul, MatProduct)):
        return sum(degrees)
    if isinstance(expr, sp.Pow) and isinstance(expr.exp, sp.Integer) and expr.exp > 0:
        return degrees[0] * int(expr.exp)
    return None


def smoothed(scalar: sp.Expr, name: sp.Expr, covariance: sp.Expr) -> sp.Expr:
    """The mean of a polynomial when normal noise is added to `name`. Minus the covariance undoes it.

    It is exp(L/2) applied to the polynomial, where L f = tr(covariance f'').
    """
    a, b = (marker("s" + side, shape(name)[0]) for side in "lr")
    terms = [normal(scalar)]
    if not is_polynomial(terms[0], name):
        raise Undecided("The rule for means under a normal law needs a polynomial in the observations.")
    while terms[-1].has(name):
        curvature = opened(slope(normal(slope(terms[-1], name, a)), name, b), a, b)
        terms.append(normal(trace(product(curvature, covariance)) / (2 * len(terms))))
    return normal(sp.Add(*terms))


def simplified(expr: sp.Expr) -> sp.Expr:
    """The normal form, with each sum over the sample written in sums of the first and second powers."""
    return normal(_with_simple_sums(expr))


def _with_simple_sums(expr: sp.Expr) -> sp.Expr:
    if isinstance(expr, Summit) or not expr.has(Summed, Averaged):
        return expr
    if isinstance(expr, Averaged):
        return Summed(*expr.args) / expr.args[1] if shape(expr) == SCALAR else expr
    parts = [_with_simple_sums(part) for part in expr.args]
    if isinstance(expr, Summed):
        return entrywise(lambda scalar: _sum(scalar, parts[1]), parts[0], "sum")
    return expr.func(*parts)


def _sum(scalar: sp.Expr, count: sp.Expr) -> sp.Expr:
    terms = expanded(scalar).items()
    return sp.Add(*(c * _sum_of_term(scalars, count) for (_, scalars), c in terms))


def _sum_of_term(term: sp.Expr, count: sp.Expr) -> sp.Expr:
    """A term is a weight times a form in at most two vectors, which are summed with the weight."""
    weight: sp.Expr = ONE
    frame: sp.Expr = ONE
    vectors: dict[sp.Expr, sp.Expr] = {}

    def marked(letter: sp.Expr) -> sp.Expr:
        if isinstance(letter, Transposed):
            return transposed(marked(letter.args[0]))
        if not varies(letter):
            return letter
        vectors[hole := marker(f"v{len(vectors)}", shape(letter)[0])] = letter
        return hole

    for factor in sp.Mul.make_args(term):
        base, power = factor.as_base_exp()
        if not varies(factor):
            frame *= factor
        elif isinstance(base, MatProduct) and power in (1, 2) and not any(map(varies, base.args[1:-1])):
            for _ in range(int(power)):
                frame *= MatProduct(*map(marked, base.args))
        else:
            weight *= factor
    if not vectors:
        return frame * (count if weight == 1 else Summed(weight, count))
    if len(vectors) > 2:
        return Summed(term, count)
    (a, u), (b, v) = [*vectors.items(), (ONE, ONE)][:2]
    if v is not ONE and sp.default_sort_key(v) < sp.default_sort_key(u):
        (a, u), (b, v) = (b, v), (a, u)
    moment = Summed(weight * product(u, transposed(v)), count)
    if weight == 1 and isinstance(u, MatrixName) and u.role == "variable":
        mean = Averaged(u, count)
        moment = count * mean if v is ONE else Scatter(u, count) + count * outer(mean) if u == v else moment
    return trace(product(transposed(opened(frame, a, b)), moment))


def masked(expr: sp.Expr) -> tuple[sp.Expr, dict[sp.Expr, sp.Expr]]:
    """With a plain symbol for each outermost matrix node or name; and the way back."""
    holes: dict[sp.Expr, sp.Expr] = {}
    walk = sp.preorder_traversal(expr)
    for part in walk:
        if isinstance(part, (MatrixName, MatrixNode)):
            facts = {"positive": True} if part.is_positive else {"real": True}
            holes.setdefault(part, sp.Symbol(f"#{len(holes):03}", **facts))
            walk.skip()
    return expr.xreplace(holes), {hole: part for part, hole in holes.items()}


def vanishes(expr: sp.Expr, domain: Domain) -> bool:
    """Whether it is proved to be 0."""
    found = simplified(expr)
    return found == 0 or bool(is_zero(masked(found)[0], domain))
