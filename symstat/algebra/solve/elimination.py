"""Writing some functions in terms of others, by solving for one unknown at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import sympy as sp

from symstat.algebra.expressions.derivative import derivative
from symstat.algebra.expressions.rational import factor, factor_list
from symstat.algebra.expressions.size import size
from symstat.algebra.expressions.special import angles_split, calls
from symstat.algebra.expressions.terms import ONE, ZERO, depends_on, linear, order_key, symbols, terms
from symstat.algebra.signs.deciding import (
    NONNEGATIVE,
    NONPOSITIVE,
    decide,
    is_nonnegative,
    is_nonzero,
    is_positive,
    range_of,
    signs,
)
from symstat.algebra.signs.enclosure import proved_rank
from symstat.algebra.signs.monotone import direction
from symstat.algebra.signs.powers import normal
from symstat.algebra.signs.zero import is_zero
from symstat.algebra.solve.equations import solutions
from symstat.algebra.solve.gauss import reduced_rows
from symstat.core.domain import Domain

_MOST_FORKS = 3  # equations with several roots, each of which must be followed


@dataclass(frozen=True)
class Expressed:
    """The targets in the labels of the givens, where the `divisors` are not 0.

    An unknown that is left in a value was shown to be determined, though not by a formula.
    """

    values: tuple[sp.Expr, ...]
    divisors: tuple[sp.Expr, ...]


@dataclass(frozen=True)
class _Move:
    used: sp.Expr
    unknown: sp.Symbol
    roots: tuple[sp.Expr, ...]
    divisors: tuple[sp.Expr, ...] = ()


def with_signs(name: str, expr: sp.Expr, domain: Domain) -> sp.Symbol:
    """A new symbol to stand for `expr`, that knows its sign."""
    found = signs(expr, domain)
    if found <= NONNEGATIVE:
        return sp.Dummy(name, **{"nonnegative" if 0 in found else "positive": True})
    if found <= NONPOSITIVE:
        return sp.Dummy(name, **{"nonpositive" if 0 in found else "negative": True})
    return sp.Dummy(name, real=True)


def labelled(givens: Sequence[sp.Expr], domain: Domain) -> dict[sp.Symbol, sp.Expr]:
    return {with_signs("u", given, domain): given for given in givens}


def express(
    targets: Sequence[sp.Expr],
    givens: Mapping[sp.Symbol, sp.Expr],
    unknowns: Sequence[sp.Symbol],
    domain: Domain,
    may_divide: Callable[[sp.Expr], bool] = lambda divisor: False,
) -> Expressed | None:
    """Show that the givens determine the targets. A divisor must be non-zero, or pass `may_divide`.

    >>> a, b, s, d = sp.symbols("a b s d", real=True)
    >>> express([a], {s: a + b, d: a - b}, [a, b], Domain()).values
    (d/2 + s/2,)
    """
    named = {given: label for label, given in givens.items() if depends_on(*unknowns)(given)}
    equations = [given - label for given, label in named.items()]
    whole = {given: label for given, label in named.items() if not given.is_Atom}
    solver = _Solver(givens, domain, may_divide)
    return solver.solved(
        tuple(t.xreplace(whole) for t in targets), equations, frozenset(unknowns), _MOST_FORKS
    )


@dataclass(frozen=True)
class _Solver:
    givens: Mapping[sp.Symbol, sp.Expr]
    domain: Domain
    may_divide: Callable[[sp.Expr], bool]

    def solved(
        self,
        targets: tuple[sp.Expr, ...],
        equations: list[sp.Expr],
        unknowns: frozenset[sp.Symbol],
        forks: int,
    ) -> Expressed | None:
        if not any(symbols(t) & unknowns for t in targets):
            return Expressed(targets, ())
        equations = [q for q in equations if symbols(q) & unknowns]
        move = next(self._moves(equations, unknowns), None)
        if move is None or (len(move.roots) > 1 and not forks):
            return None
        branches = []
        for root in move.roots:
            rule = {move.unknown: root}
            found = self.solved(
                tuple(self._simple(t, rule) for t in targets),
                [self._simple(q, rule) for q in equations if q != move.used],
                unknowns - {move.unknown},
                forks - (len(move.roots) > 1),
            )
            if found is None:
                return None
            branches.append(found)
        first = branches[0]
        for other in branches[1:]:
            if any(symbols(v) & unknowns for v in other.values):  # determined within a branch, but not alike
                return None
            if not all(is_zero(a - b, self.domain) for a, b in zip(first.values, other.values, strict=True)):
                return None
        return Expressed(first.values, move.divisors + tuple(d for b in branches for d in b.divisors))

    def _simple(self, expr: sp.Expr, rule: dict[sp.Symbol, sp.Expr]) -> sp.Expr:
        changed = expr.xreplace(rule)
        return expr if changed == expr else factor(normal(changed, self.domain))

    def _moves(self, equations: list[sp.Expr], unknowns: frozenset[sp.Symbol]) -> Iterator[_Move]:
        """Ways to remove one unknown, the safest first."""
        ordered = sorted(equations, key=lambda q: (len(symbols(q) & unknowns), size(q)))
        choices = [(q, x) for q in ordered for x in sorted(symbols(q) & unknowns, key=order_key)]
        alone = [(q, x) for q, x in choices if len(symbols(q) & unknowns) == 1]

        for q, x in choices:
            move = self._by_roots(q, x) if (q, x) in alone or linear(q, x) else None
            if move and len(move.roots) == 1 and not move.divisors:
                yield move
            elif (q, x) in alone and not linear(q, x) and direction(q, x, self.domain):
                yield _Move(q, x, (x,))

        for (q, x), (other, y) in combinations(alone, 2):
            if x == y and self._is_angle(q, other, x):
                yield _Move(q, x, (x,))
        moves = filter(None, (self._by_roots(q, x) for q, x in choices))
        yield from sorted(
            moves, key=lambda m: (len(m.roots), sum(len(symbols(d) & unknowns) + 1 for d in m.divisors))
        )

    def _by_roots(self, equation: sp.Expr, x: sp.Symbol) -> _Move | None:
        powers = [p for p in calls(equation, sp.Pow) if x in symbols(p.exp)]
        if not all(is_positive(p.base, self.domain) for p in powers):  # (-1)^x has no logarithm
            return None
        found = solutions(equation, x, self.domain)
        if not found or any(root.has(sp.nan, sp.zoo) for root in found):
            return None
        inside = range_of(x, self.domain)
        if len(found) > 1:
            found = [r for r in found if decide(inside.relation(r), self.domain) is not False] or found
        line = linear(equation, x)
        below = [line[0]] if line else [b for r in found for b, k in _powers(r) if k.is_negative]
        if not line:  # a factor without x that vanishes leaves x free
            below += [b for b, k in factor_list(equation)[1] if x not in symbols(b) and k.is_positive]
        divisors = []
        for divisor in below:
            if is_nonzero(divisor, self.domain):
                continue
            for base, k in factor_list(normal(divisor.xreplace(self.givens), self.domain))[1]:
                if not k.is_negative and not is_nonzero(base, self.domain):
                    divisors.append(base)
            if is_zero(divisor.xreplace(self.givens), self.domain):
                return None
        return (
            _Move(equation, x, tuple(found), tuple(divisors)) if all(map(self.may_divide, divisors)) else None
        )

    def _is_angle(self, one: sp.Expr, other: sp.Expr, x: sp.Symbol) -> bool:
        """Whether the equations give cos x and sin x, and x has at most one turn."""
        r, rows = range_of(x, self.domain), []
        if r.lower.is_infinite or r.upper.is_infinite or (r.lower_closed and r.upper_closed):
            return False
        for equation in (one, other):
            parts = terms(angles_split(equation), depends_on(x))
            if not parts.keys() <= {ONE, sp.cos(x), sp.sin(x)}:
                return False
            rows.append([parts.get(f(x), ZERO) for f in (sp.cos, sp.sin)])
        minor = rows[0][0] * rows[1][1] - rows[0][1] * rows[1][0]
        return is_nonzero(minor, self.domain) and is_nonnegative(2 * sp.pi - r.upper + r.lower, self.domain)


def _powers(expr: sp.Expr) -> list[tuple[sp.Expr, sp.Expr]]:
    return [power.args for power in sorted(calls(expr, sp.Pow), key=order_key)]


def pivots(functions: Sequence[sp.Expr], unknowns: Sequence[sp.Symbol], domain: Domain) -> list[sp.Expr]:
    """The pivots of the Jacobian: its rank is at most their number, and is that where none is 0."""

    def shortest_entry(_: int, row: list[sp.Expr]) -> int | None:
        usable = (j for j, entry in enumerate(row) if entry != 0 and not is_zero(entry, domain))
        return min(usable, key=lambda j: size(row[j]), default=None)

    rows = ([derivative(f, x) for x in unknowns] for f in functions)
    return [row[j] for row, j in reduced_rows(rows, shortest_entry, factor) if j is not None]


def jacobian_rank(
    functions: Sequence[sp.Expr], unknowns: Sequence[sp.Symbol], point: Mapping[sp.Symbol, sp.Expr]
) -> int:
    """A lower bound on the rank of the Jacobian at a point: the order of a minor that is proved not 0."""
    marks = [sp.Dummy() for _ in unknowns]
    along = [sp.Add(*(m * derivative(f, x) for m, x in zip(marks, unknowns, strict=True))) for f in functions]
    still = {**point, **dict.fromkeys(marks, ZERO)}
    return proved_rank(along, [{**still, m: ONE} for m in marks])
