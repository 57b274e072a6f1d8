"""The points at which two formulas are compared: ordinary ones first, then edges and special values."""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import sympy as sp

from symstat.algebra.expressions.derivative import SWITCHES
from symstat.algebra.signs.points import range_of, value_at
from symstat.algebra.solve.equations import solutions
from symstat.checking.oracles.cases import Case, cases, indexed, meets, rows_of, with_covariates
from symstat.core.budget import spend
from symstat.core.domain import Range
from symstat.core.errors import InputError
from symstat.core.experiment import Experiment, Sample
from symstat.core.nodes.samples import Column, Index, Variable, nodes
from symstat.core.steps import Condition
from symstat.numeric.data.exact import exact, symbolic
from symstat.numeric.evaluate.admissible import require_in_ranges
from symstat.numeric.evaluate.compiler import compiled, varying
from symstat.numeric.evaluate.evaluation import approximate, is_true_at
from symstat.numeric.evaluate.scope import Scope, context
from symstat.numeric.integrate.landmarks import landmarks, switches

_LARGEST_SAMPLE = 2000
_SHARE_AT_ATOMS = 0.35
_WORK_FOR_A_ROW = 40
_LONGEST = 10**30
_SCALES = [sp.Rational(11, 7) * sp.Integer(10) ** k for k in (-9, -6, -3, -2, -1, 1, 2, 3, 4, 6)]


class Probes:
    """Cases within the conditions, each with a sample that its parameter values make possible."""

    def __init__(self, e: Experiment, conditions: Sequence[Condition], exprs: Sequence[sp.Basic]) -> None:
        self.e, self.exprs, self.whole = e, exprs, sp.Tuple(*exprs)
        self.conditions = [*conditions, *indexed(e, exprs)]
        self.reads_data = sp.Tuple(self.whole, *(c.relation for c in conditions)).has(Variable)
        self.source = random.Random(0)

    def ordinary(self) -> Iterator[Case]:
        for case in cases(self.e, self.conditions, self.exprs, (5, 3, 4, 8), each=4):
            yield from self._sampled(case, "plain")

    def edges(self, bases: Sequence[Case]) -> Iterator[Case]:
        """Tiny and large samples, extreme data, and each symbol far out or at a closed end of its range."""
        for case in cases(self.e, self.conditions, self.exprs, (1, 2, 31), each=2):
            yield from self._sampled(case, "plain")
        for base in bases[:2]:
            for style in ("low", "high", "ends", "wide", "narrow"):
                yield from self._sampled(base, style) if self.reads_data else ()
        for base in bases[:1]:
            for i, r in enumerate(self._ranges(base)):
                for value in self._far(r, base, i):
                    yield from self._moved(base, r.symbol, value)

    def thresholds(self, bases: Sequence[Case]) -> Iterator[Case]:
        """Data and parameters beyond the numbers at which a formula changes its form, however far out."""
        numbers = {abs(c) for call in self.whole.atoms(*SWITCHES) for c in call.atoms(sp.Rational) if c}
        size = sp.Max(1, *numbers, *(1 / c for c in numbers))
        for base in bases[:1] if size > 2 else ():
            for reach in (4 * size, 4 * size**2, 1 / (4 * size), 1 / (4 * size**2)):
                for style in ("plain", "low", "high") if self.reads_data else ():
                    yield from self._sampled(base, style, reach)
                for r in (r for r in self._ranges(base) if r.values is None and r.symbol not in self.e.sizes):
                    for value in (reach, -reach):
                        yield from self._moved(base, r.symbol, sp.floor(value) if r.integer else value)

    def special(self, bases: Sequence[Case], jumps_matter: bool) -> Iterator[Case]:
        """Each symbol at, and on both sides of, every place where either formula changes its form."""
        for base in bases[:2]:
            for r in self._ranges(base):
                for switch in (sw for sw in switches(self.whole, r.symbol) if sw.hard and not sw.steps):
                    if r.symbol in self.e.sizes and (nodes(switch.expr) or switch.sample):
                        continue
                    s = Scope(
                        context(), _exact(base.values), {k: [*map(exact, v)] for k, v in base.data.items()}
                    )
                    with s.ctx.workprec(64):
                        places = landmarks((switch,), r.symbol, s, compiled(r.lower)(s), compiled(r.upper)(s))
                    on_data = bool(nodes(switch.expr)) or switch.sample
                    for place in (_simplest(symbolic(place)) for place in places[:4]):
                        step = sp.S.One if r.discrete else (abs(place) or sp.Rational(1, 100)) / 997
                        place = sp.floor(place) if r.discrete else place
                        # Continuous data land exactly on a jump with probability zero.
                        # A rounded root is not on the jump, and so near it that the formulas may lose it.
                        on = (
                            (0,)
                            if r.discrete or (jumps_matter and not on_data and place.q < _LONGEST)
                            else ()
                        )
                        for k in (*on, -1, 1, -300, 300)[: 3 if r.discrete else None]:
                            yield from self._moved(base, r.symbol, place + k * step, keep_data=on_data)

    def sweep(self, bases: Sequence[Case], jumps_matter: bool = True) -> Iterator[Case]:
        """Each symbol through small whole numbers, many orders of magnitude and the formulas' numbers."""
        beyond = [value for c in self._numbers() for value in (c, c + 1, -c, 2 * c + 1, 1 / (2 * c + 1))]
        for base in bases[:1]:
            lines = [
                self._line(base, r, beyond, jumps_matter) for r in self._ranges(base) if r.values is None
            ]
            for turn in itertools.zip_longest(self._other_covariates(base), *lines):
                yield from filter(None, turn)

    def _line(self, base: Case, r: Range, beyond: list[sp.Expr], jumps_matter: bool) -> Iterator[Case]:
        lower, upper = (end.xreplace(base.values) for end in (r.lower, r.upper))
        values = [*beyond, *map(sp.Integer, sorted(range(-12, 25), key=abs)), sp.Integer(50), sp.Integer(101)]
        if not r.integer:
            steps = [*_SCALES, *(-s for s in _SCALES)]
            values += [end + s for end in dict.fromkeys((0, lower, upper)) for s in steps]
            values = values if jumps_matter else [v * sp.Rational(998, 997) for v in values if v]
        for value in dict.fromkeys(values):
            if (value.is_Integer if r.integer else value.is_Rational) and lower <= value <= upper:
                yield from self._moved(base, r.symbol, value)

    def _other_covariates(self, base: Case) -> Iterator[Case]:
        ranges = [r for sample in self.e.samples for r in sample.covariates]
        free = [r for r in ranges if not isinstance(r.symbol, Index)]
        for r, scale in itertools.product(free, (100, sp.Rational(1, 100), 10**4)):
            column = [scale * t for t in base.data[r.symbol]]
            case = replace(base, data={**base.data, r.symbol: column})
            rows = rows_of(
                case, [other.symbol for other in ranges if len(case.data[other.symbol]) == len(column)]
            )
            if (scale > 1 or not r.integer) and all(is_true_at(r.relation(), row.values) for row in rows):
                yield from self._sampled(case, "plain")

    def solved(self, bases: Sequence[Case], equations: Sequence[sp.Basic]) -> Iterator[Case]:
        """Points at which these equations hold, one by one and then all together."""
        for base in bases[:1]:
            together = base
            for equation in (eq for eq in equations if not eq.has(Column)):
                for r in (r for r in self._ranges(base) if equation.has(r.symbol)):
                    rest = {k: v for k, v in together.values.items() if k != r.symbol}
                    gap = (equation.lhs - equation.rhs).xreplace(rest)
                    for value in solutions(gap, r.symbol, self.e.domain) or ():
                        if value.is_number and value.is_real and (value.is_Integer or not r.integer):
                            moved = [*self._moved(together, r.symbol, value)]
                            together = moved[0] if moved else together
                            yield from moved

    def _numbers(self) -> list[sp.Expr]:
        """The largest few numbers that the formulas hold."""
        sizes = {sp.ceiling(max(abs(c), 1 / abs(c))) for c in self.whole.atoms(sp.Rational) if c}
        return sorted(c for c in sizes if 12 < c < 10**7)[-3:]

    def resampled(self, base: Case) -> Iterator[Case]:
        """Many samples, ordinary and extreme, at one point."""
        for style in ("low", "high", "ends", "wide", "narrow", *["plain"] * 7) if self.reads_data else ():
            yield from self._sampled(base, style)
        for reach, style in (
            itertools.product([*_SCALES[1:-1:2], *(2 * c for c in self._numbers())], ("plain", "high"))
            if self.reads_data
            else ()
        ):
            yield from self._sampled(base, style, reach)

    def possible(self, case: Case) -> bool:
        """Whether a case that was not drawn here meets the conditions, with a sample that can happen."""
        return meets(case, self.conditions) and all(
            all(is_true_at(r.relation(), row.values) for r in sample.support) and _happens(sample, row.values)
            for sample in self.e.samples
            for row in rows_of(case, sample.columns)
        )

    def on_boundary(self, case: Case) -> bool:
        """Whether the case has a tiny sample, a closed end of a range, or counts, which may tie or vanish."""
        ends = ((r.symbol, end) for r in self._ranges(case) for end in (r.lower, r.upper))
        return (
            any(case.size(sample.size) < 3 for sample in self.e.samples)
            or any(case.values[symbol] == end.xreplace(case.values) for symbol, end in ends)
            or (self.reads_data and any(r.discrete for sample in self.e.samples for r in sample.support))
        )

    def _ranges(self, case: Case) -> list[Range]:
        used = varying(self.whole) | (set(self.e.theta) if self.reads_data else set())
        return [range_of(k, self.e.domain) for k in case.values if k in used]

    def _far(self, r: Range, case: Case, i: int) -> list[sp.Expr]:
        if r.values is not None:
            return [v.xreplace(case.values) for v in r.values[:12]]
        if r.symbol in self.e.sizes:
            return []
        value, far = case.values[r.symbol], []
        for end, closed, side in ((r.lower, r.lower_closed, -1), (r.upper, r.upper_closed, 1)):
            end = end.xreplace(case.values)
            if end.is_infinite:
                far.append(value + side * (37 + i))
            else:
                far += [end] if closed else []
                far += [] if r.integer else [end + (value - end) / 53]
        return far

    def _moved(
        self, base: Case, symbol: sp.Symbol, value: sp.Expr, keep_data: bool = False
    ) -> Iterator[Case]:
        drawn = self.reads_data or any(sample.covariates for sample in self.e.samples)
        if symbol in self.e.sizes and not 0 < value <= (_LARGEST_SAMPLE if drawn else sp.oo):
            return
        case = base.at({symbol: value})
        try:
            require_in_ranges(self.e, _exact(case.values))
        except InputError:  # another symbol's range depends on this one
            return
        if keep_data and symbol not in self.e.sizes:
            bounds = set().union(*(r.bound_symbols for s in self.e.samples for r in s.support + s.covariates))
            if (symbol in self.e.theta or symbol not in bounds) and meets(case, self.conditions):
                yield case
        elif fresh := with_covariates(self.e, case):
            yield from self._sampled(fresh, "plain")

    def _sampled(self, case: Case, style: str, reach: sp.Expr | None = None) -> Iterator[Case]:
        """The case with a sample that meets the conditions, if one is found."""
        for _ in range(6 if self.reads_data else 1):
            spend(_WORK_FOR_A_ROW)
            data = {k: v for k, v in case.data.items() if not isinstance(k, Variable)}
            for sample in self.e.samples if self.reads_data else ():
                rows = [self._row(sample, case, i, style, reach) for i in range(case.size(sample.size))]
                if not all(rows):
                    return
                data |= {v: [row[v] for row in rows if row] for v in sample.variables}
            if meets(drawn := replace(case, data=data), self.conditions):
                yield drawn
                return

    def _row(
        self, sample: Sample, case: Case, i: int, style: str, reach: sp.Expr | None
    ) -> dict[sp.Symbol, sp.Expr] | None:
        """One observation at which the density is positive."""
        for attempt in range(12):
            spend(_WORK_FOR_A_ROW)
            row = {**case.values, **{r.symbol: case.data[r.symbol][i] for r in sample.covariates}}
            way = style if attempt < 2 else "plain"
            for r in sample.support:
                value = value_at(r, row, self._share(way, i), reach or _reach(way, r))
                if value is None:
                    break
                if sample.atoms and self.source.random() < _SHARE_AT_ATOMS:
                    value = self.source.choice(sample.atoms)[0].xreplace(row)
                row[r.symbol] = value
            else:
                if _happens(sample, row):
                    return row
        return None

    def _share(self, style: str, i: int) -> sp.Expr:
        """How far along its range the i-th observation is."""
        if style not in ("low", "high", "ends"):
            return sp.Rational(int(self.source.random() * 999) + 1, 1000)
        # Inside, but so near an end as to pin a moving support to one part in 10^8.
        hair = sp.Rational(self.source.randrange(1, 1000), 10**11)
        return 1 - hair if style == "high" or (style == "ends" and i % 2) else hair


def _reach(style: str, r: Range) -> sp.Expr:
    """How far observations go along an endless range."""
    if style == "wide":
        return sp.Integer(60)
    if style == "narrow":
        return sp.Integer(2) if r.integer else sp.Rational(1, 20)
    return sp.Integer(6 if r.integer else 4)


def _happens(sample: Sample, row: Mapping[sp.Symbol, sp.Expr]) -> bool:
    # A float would underflow where the density is merely tiny.
    return approximate(sp.log(sample.positivity, evaluate=False), row) > -math.inf


def _exact(values: Mapping[sp.Symbol, sp.Expr]) -> dict[sp.Symbol, object]:
    return {k: exact(v) for k, v in values.items() if not isinstance(k, Column)}


def _simplest(place: sp.Rational) -> sp.Rational:
    """A root that was found by rounding, as the short fraction that it is, if it is one."""
    short = place.limit_denominator(10**6)
    return short if abs(short - place) < sp.Rational(1, 10**40) else place
