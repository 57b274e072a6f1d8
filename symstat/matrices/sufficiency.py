"""Sufficiency, completeness, ancillarity and independence, where the model is a full exponential family."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import islice

import sympy as sp

from symstat.algebra.matrices.calculus import degree, jacobian, marker, simplified, slope, vanishes
from symstat.algebra.matrices.definite import is_definite, require_inverses
from symstat.algebra.matrices.words import expanded, normal
from symstat.algebra.signs.deciding import decide
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Domain, Range
from symstat.core.errors import Undecided
from symstat.core.experiment import Experiment
from symstat.core.nodes import matrices as m
from symstat.core.nodes.matrices import SCALAR, MatrixName, holds_data, product, shape, transposed
from symstat.core.steps import Chain
from symstat.core.vectors import OfMatrices, Regression, Vectors, sample_in
from symstat.matrices.least_squares import LeastSquares, least_squares, linear_form
from symstat.matrices.likelihood import height, letter, short
from symstat.matrices.moments import covariance_of, data_in, is_linear, mean_of, random
from symstat.numeric.errors import Undefined
from symstat.numeric.libraries import quietly
from symstat.numeric.matrices.arithmetic import Imprecise
from symstat.numeric.matrices.examples import examples
from symstat.numeric.precision import ball_precision

ZERO, ONE = sp.S.Zero, sp.S.One


@quietly
def is_nonzero(e: Experiment, expr: sp.Expr) -> bool:
    """Whether ball arithmetic proves that it is not 0 at some dimensions and values."""
    declared = {*(r.symbol for r in e.domain.ranges), *sample_in(e).variables}
    for given in islice(examples(e, others=sorted(expr.free_symbols - declared, key=str)), 3 * (expr != 0)):
        with ball_precision(256):
            try:
                found = given.arithmetic("balls").of(expr)
            except (Imprecise, Undefined):
                continue
            if any(entry.is_finite() and not entry.contains(0) for entry in found.flat):
                return True
    return False


def _mixed(e: Experiment, whole: sp.Expr) -> sp.Expr:
    """The terms of a log-likelihood that hold both data and parameters."""
    return sp.Add(*(t for t in sp.Add.make_args(simplified(whole)) if holds_data(t) and t.has(*e.theta)))


def _vector(parts: list[sp.Expr]) -> sp.Basic:
    return sp.Tuple(*parts) if len(parts) > 1 else parts[0]


@dataclass(frozen=True)
class Family:
    """The natural statistic is `reader` times the vector `first`, and the sum of squares `second`."""

    e: Experiment
    first: sp.Expr
    reader: sp.Expr
    second: sp.Expr
    design: sp.Expr
    fit: LeastSquares | None

    @cached_property
    def statistic(self) -> list[sp.Expr]:
        parts = [short(self.e, normal(product(self.reader, self.first))), short(self.e, self.second)]
        while isinstance(parts[0], m.Stacked):
            parts[:1] = parts[0].args
        return [part for part in parts if part != 0]

    @cached_property
    def residual(self) -> sp.Expr:
        """The projection of `first` onto the changes that the natural statistic's vector does not see."""
        whole = m.identity(shape(self.first)[0])
        if self.reader == 0:
            return whole
        return normal(whole - product(self.design, m.inverse(product(self.reader, self.design)), self.reader))

    def change(self, t: sp.Expr) -> sp.Expr:
        """Of t, when the data change in every way that leaves the natural statistic's vector as it is."""
        names = {
            s: MatrixName(f"#{k}{s.func.__name__}", shape(s), "any" if shape(s)[1] == 1 else "symmetric")
            for k, s in enumerate(self._sums_with(t))
        }
        rule = {
            s: s + (product(self.residual, name) if s == self.first else name) for s, name in names.items()
        }
        return normal(t.xreplace(rule) - t)

    def _sums_with(self, t: sp.Expr) -> list[sp.Expr]:
        own = data_in(sp.Tuple(self.first, self.second))
        return own + [s for s in data_in(t) if s not in own]

    def multiple(self, t: sp.Expr) -> sp.Expr | None:
        """The c for which t - c*second is a function of the natural statistic's vector."""
        ours, theirs = expanded(self.change(t)), expanded(self.change(self.second))
        if not ours:
            return ZERO
        place = next(iter(theirs), None)
        if place is None or place not in ours or shape(t) != shape(self.second):
            return None
        c = ours[place] / theirs[place]
        return c if vanishes(self.change(t) - c * self.change(self.second), self.e.domain) else None

    def determines(self, t: sp.Expr) -> bool:
        """Whether t is proved to be a function of the natural statistic."""
        if t in self.statistic or self.multiple(t) is not None:
            return True
        return not isinstance(t, (m.OfSample, MatrixName)) and all(map(self.determines, t.args))

    def is_read_from(self, t: sp.Expr) -> bool:
        """Whether t is affine in `first`, and a matrix takes it to the natural statistic's vector."""
        hole = marker("first", shape(self.first)[0]) if shape(self.first) != SCALAR else sp.Symbol("#first")
        plain = t.xreplace({self.first: hole})
        if holds_data(plain) or degree(plain, hole) != 1 or shape(t)[1] != 1:
            return False
        rows = jacobian(plain, hole)
        guesses = [self.reader] if shape(rows)[0] == shape(rows)[1] else []
        for right in (self.design, m.identity(shape(rows)[1])):
            square = normal(product(rows, right))
            if shape(square)[0] == shape(square)[1] and _is_invertible(self.e, square, self):
                guesses.append(product(self.reader, right, m.inverse(square)))
        return any(vanishes(product(g, rows) - self.reader, self.e.domain) for g in guesses)


def _is_invertible(e: Experiment, square: sp.Expr, family: Family) -> bool:
    """Whether it is a product of matrices that are positive definite where the design has full rank."""
    terms = expanded(square)
    if len(terms) != 1:
        return False
    (((word, scalars), c),) = terms.items()
    like_gram = any(place[0] == word for place in expanded(product(family.reader, family.design)))
    plain = all(isinstance(f, m.Inverse) or is_definite(f, e.domain) for f in word)
    return scalars == 1 and bool(decide(sp.Ne(c, 0), e.domain)) and (plain or like_gram)


def _natural(e: Experiment, work: Work, mixed: sp.Expr) -> list[sp.Expr]:
    """The T_k of a log-likelihood that holds the data only in multiples of theta_k'T_k."""
    terms, found = dict(expanded(mixed)), []
    for r in e.params:
        for total in (s for s in data_in(mixed) if shape(s) == shape(r.symbol) and not s.has(*e.theta)):
            for place in expanded(product(transposed(r.symbol), total)):
                c = terms.get(place, ZERO) / (1 if m.has_matrices(r.symbol) else r.symbol)
                if not (c.has(*e.theta) or r.discrete) and decide(sp.Ne(c, 0), e.domain):
                    found.append(total)
                    del terms[place]
    if (
        terms
        or len(set(found)) != len(found)
        or len(found) != len(e.theta)
        or not all(map(mixed.has, e.theta))
    ):
        raise work.stuck("No rule finds a full exponential family in this log-likelihood.")
    return found


def family(e: Experiment, work: Work) -> Family:
    """Also writes why the natural statistic is complete and minimal sufficient."""
    sample, fit, mixed = sample_in(e), linear_form(e), _mixed(e, height(e, work))
    x, n = sample.variable, sample.size
    if fit is not None and isinstance(sample, Vectors):
        reader = ZERO if fit.location is None else transposed(fit.design)
        reader = normal(product(reader, fit.weight)) if not isinstance(fit.design, m.Identity) else fit.design
        second = ZERO if fit.spread is None else fit.squares
        if fit.is_free and fit.location is not None:
            second = m.Scatter(x, n) if n != 1 else ZERO
        found = Family(e, m.averaged(x, n), reader, second, fit.design, fit)
        if fit.is_free and n == 1 and fit.location is not None:
            raise work.stuck("One observation is too few for this rule.")
    elif fit is not None and fit.location is not None and len(data_in(fit.moment)) == 1:
        (first,), unit = data_in(fit.moment), m.identity(shape(fit.location)[0])
        found = Family(e, first, unit, ZERO if fit.spread is None else fit.squares, unit, fit)
    else:
        first = reduce(m.Stacked, _natural(e, work, mixed))
        unit = m.identity(shape(first)[0])
        found = Family(e, first, unit, ZERO, unit, None)
    text = (
        "The terms that hold both the data and the parameters are {}. So this is an exponential family, and"
        " its natural parameter ranges over an open set. Hence its statistic is complete and minimal"
        " sufficient, and is one-to-one with"
    )
    work.note("Exponential family", text, mixed, display=Chain(letter(e, "T"), _vector(found.statistic)))
    return found


def minimal_sufficient(e: Experiment) -> Derivation[sp.Basic]:
    work = Work()
    return work.done(_vector(family(e, work).statistic), OfMatrices("minimal"))


def sufficient(e: Experiment) -> Derivation[sp.Basic]:
    if linear_form(e) is not None:
        return minimal_sufficient(e)
    work = Work()
    mixed = _mixed(e, height(e, work))
    sums = data_in(mixed)
    if any(s.has(*e.theta) for s in sums):
        raise work.stuck("No sum over the sample separates from the parameters, so no rule reduces the data.")
    text = (
        "The terms that hold both the data and the parameters are {}. So by the factorisation theorem, this"
        " is sufficient:"
    )
    work.note("Factorisation theorem", text, mixed, display=_vector(sums))
    return work.done(_vector(sums), OfMatrices("sufficient"))


def _parts(e: Experiment, work: Work, t: sp.Basic) -> list[sp.Expr]:
    parts = [random(e, part, lenient=False) for part in (t.args if isinstance(t, sp.Tuple) else [t])]
    for node in t.atoms(m.Inverse):
        if not holds_data(node):
            require_inverses(work, node, e.domain)
    return [simplified(part) for part in parts]


def _is_multiple(e: Experiment, t: sp.Expr, other: sp.Expr) -> bool:
    scale, rest = t.as_independent(sample_in(e).variable, as_Add=False)
    return rest == other and not m.has_matrices(scale) and _is_sure_nonzero(e, scale)


def _unwrapped(e: Experiment, t: sp.Expr) -> sp.Expr:
    """Without an outer root, logarithm or exponential, which lose nothing."""
    scale, rest = t.as_independent(sample_in(e).variable, as_Add=False)
    root = isinstance(rest, sp.Pow) and isinstance(rest.exp, sp.Rational) and rest.exp.p % 2 == 1
    if (root or isinstance(rest, (sp.log, sp.exp))) and decide(sp.Ne(scale, 0), _with_two(e)):
        return _unwrapped(e, rest.args[0])
    return t


def _decide_sufficient(found: Family, work: Work, t: sp.Basic) -> bool:
    e = found.e
    parts = [_unwrapped(e, part) for part in _parts(e, work, t)]

    def gives_second(asked: Family) -> bool:
        multiples = (asked.multiple(part) for part in parts)
        return asked.second == 0 or any(c is not None and _is_sure_nonzero(e, c) for c in multiples)

    unit, others = m.identity(shape(found.first)[0]), [s for s in data_in(found.second) if s != found.first]
    apart = Family(e, found.first, unit, others[0] if others else ZERO, unit, None)
    has_first, whole = (
        found.reader == 0 or any(map(found.is_read_from, parts)),
        any(map(apart.is_read_from, parts)),
    )
    has_second = gives_second(found) or (whole and len(others) < 2 and gives_second(apart))
    listed = all(any(_is_multiple(e, part, own) for part in parts) for own in found.statistic)
    if listed or ((has_first or whole) and has_second):
        work.note(
            "Sufficiency", "{} can be computed from {}, which is therefore sufficient.", letter(e, "T"), t
        )
        return True
    if isinstance(sample_in(e), Regression) or not _loses_something(found, work, parts):
        raise work.stuck("No rule settles whether {} determines {}.", t, letter(e, "T"))
    work.note(
        "Sufficiency",
        "So two samples can share {} and differ in {}, and it is not sufficient.",
        t,
        letter(e, "T"),
    )
    return False


def _is_sure_nonzero(e: Experiment, c: sp.Expr) -> bool:
    """A divisor in the statistic is not 0, or the statistic would have no value."""
    return bool(decide(sp.Ne(sp.numer(c), 0), _with_two(e)))


def _with_two(e: Experiment) -> Domain:
    """The domain for large samples, which is where a yes or no without an n is meant."""
    sizes = [r for r in e.domain.ranges if r.symbol in e.sizes]
    return e.domain.with_ranges(*(Range(r.symbol, sp.Integer(2), integer=True) for r in sizes))


def _loses_something(found: Family, work: Work, parts: list[sp.Expr]) -> bool:
    e, n = found.e, sample_in(found.e).size
    used = set(data_in(sp.Tuple(*parts)))
    if any(isinstance(s, m.Summed) for s in used):
        return False
    if rows := [s.args[1] for s in used if isinstance(s, m.Observed)]:
        if len(rows) == len(used) and (n.is_Symbol or n > max(rows)):
            work.note("Sufficiency", "A later observation can change while the statistic does not.")
            return True
        return False
    natural = sp.Tuple(product(found.reader, found.first), found.second)
    for unused in (s for s in data_in(natural) if s not in used):
        if is_nonzero(e, sp.Tuple(*natural)[isinstance(unused, m.Scatter) or found.reader == 0]):
            work.note("Sufficiency", "The statistic does not hold {}, which can change by itself.", unused)
            return True
    if (
        found.reader != 0
        and all(found.change(part) == 0 for part in parts)
        and is_nonzero(e, found.change(found.second))
    ):
        work.require(shape(found.first)[0] > shape(found.reader)[0], "so that there are residuals")
        work.note("Sufficiency", "The residuals can change in length while the statistic does not change.")
        return True
    holes = {s: MatrixName(f"#s{k}", shape(s)) for k, s in enumerate(used)}
    smooth = all(degree(part.xreplace(holes), hole) is not None for part in parts for hole in holes.values())
    length = shape(found.reader)[0] if isinstance(found.reader, m.Identity) else ONE
    if (
        smooth
        and all(shape(part) == SCALAR for part in parts)
        and length != 1
        and (length.is_Symbol or length > len(parts))
    ):
        work.require(length > len(parts), "so that there are more parameters than statistics")
        work.note(
            "Sufficiency", "A polynomial map to fewer than {} numbers cannot determine so many.", length
        )
        return True
    return False


def is_sufficient(e: Experiment, t: sp.Basic) -> Derivation[bool]:
    work = Work()
    return work.done(_decide_sufficient(family(e, work), work, t), OfMatrices("sufficient", (t,)))


def _says_more(found: Family, work: Work, parts: list[sp.Expr]) -> bool:
    """Whether a change of the data is found that moves the statistic and not the natural one."""
    fit, sample = found.fit, sample_in(found.e)
    if fit is None or not isinstance(sample, Vectors) or any(part.has(m.Summed) for part in parts):
        return False
    x, n = sample.variable, sample.size
    u, v = marker("u", shape(x)[0]), marker("v", shape(x)[0])
    if rows := sp.Tuple(*parts).atoms(m.Observed):
        moves = [{row: row + u} for row in rows] if n.is_Symbol else []
    else:
        moves = [{found.first: found.first - 2 * product(found.residual, found.first - fit.offset)}]
        if n != 1 and not fit.is_free:
            shift = m.outer(u) / m.quadratic(u, fit.weight) - m.outer(v) / m.quadratic(v, fit.weight)
            moves += [
                {m.Scatter(x, n): m.Scatter(x, n) + (m.outer(u) if fit.spread is None else shift)}
            ] * n.is_Symbol
    if any(is_nonzero(found.e, normal(part.xreplace(move) - part)) for move in moves for part in parts):
        work.note(
            "Minimality",
            "The sample can change so that {} stays as it is, while this statistic does not.",
            letter(found.e, "T"),
        )
        return True
    return False


def is_minimal_sufficient(e: Experiment, t: sp.Basic) -> Derivation[bool]:
    work = Work()
    found, claim = family(e, work), OfMatrices("minimal", (t,))
    if not _decide_sufficient(found, work, t):
        return work.done(False, claim)
    parts = _parts(e, work, t)
    if all(map(found.determines, parts)):
        work.note("Minimality", "It is also a function of {}, so it is minimal.", letter(e, "T"))
        return work.done(True, claim)
    if _says_more(found, work, parts):
        return work.done(False, claim)
    raise work.stuck("No rule settles whether {} is a function of {}.", t, letter(e, "T"))


def is_complete(e: Experiment, t: sp.Basic | None = None) -> Derivation[bool]:
    work = Work()
    found = family(e, work)
    if t is None:
        return work.done(True)
    parts = _parts(e, work, t)
    if all(map(found.determines, parts)):
        work.note("Completeness", "{} is a function of {}, so it is complete too.", t, letter(e, "T"))
        return work.done(True)
    if _says_more(found, work, parts) and _decide_sufficient(found, work, t):
        work.note(
            "Bahadur's theorem", "A complete sufficient statistic is minimal, so this one is not complete."
        )
        return work.done(False)
    raise work.stuck("No rule settles whether {} is complete.", t)


def _is_shift_free(fit: LeastSquares, parts: list[sp.Expr]) -> bool:
    """Whether it stays as it is when a possible mean is added to every observation."""
    if fit.location is None or not isinstance(fit.sample, Vectors) or sp.Tuple(*parts).has(m.Summed):
        return False
    shift = product(fit.design, MatrixName("#shift", shape(fit.location)))
    moved = {s: s + shift for s in data_in(sp.Tuple(*parts)) if not isinstance(s, m.Scatter)}
    return all(vanishes(part.xreplace(moved) - part, fit.e.domain) for part in parts)


def is_ancillary(e: Experiment, u: sp.Basic) -> Derivation[bool]:
    work, fit = Work(), linear_form(e)
    parts = _parts(e, work, u)
    if fit is not None and fit.spread is None and _is_shift_free(fit, parts):
        text = (
            "{} does not change when the mean is taken from each observation, and what is left has a"
            " law free of {}."
        )
        work.note("Invariance", text, u, fit.location)
        return work.done(True)
    for w in (w for part in parts for w in (part, m.trace(m.quadratic(part)))):
        mean = mean_of(e, work, w)
        moves = (
            normal(slope(mean, p, MatrixName("#move", shape(p), getattr(p, "kind", "any")))) for p in e.theta
        )
        if any(is_nonzero(e, move) for move in moves):
            work.note(
                "Moments",
                "The mean of {} is {}, which depends on the parameters.",
                short(e, w),
                short(e, mean),
            )
            return work.done(False)
    raise work.stuck("No rule settles whether {} is ancillary.", u)


def are_independent(e: Experiment, t: sp.Basic, u: sp.Basic) -> Derivation[bool]:
    work, fit, sample = Work(), linear_form(e), sample_in(e)
    if not isinstance(sample, Vectors):
        raise Undecided("This rule needs normal vectors.")
    pair = _parts(e, work, t), _parts(e, work, u)
    first = m.averaged(sample.variable, sample.size)
    for (one, other), names in ((pair, (t, u)), (pair[::-1], (u, t))):
        if {*data_in(sp.Tuple(*one))} <= {first} and all(
            isinstance(s, m.Scatter) for s in data_in(sp.Tuple(*other))
        ):
            text = (
                "{} is a function of the sample mean, and {} of the deviations from it. These are jointly"
                " normal and uncorrelated, so they are independent."
            )
            work.note("Normal theory", text, *names)
            return work.done(True)
        if fit is not None and not fit.is_free and _is_shift_free(fit, other):
            known = Family(
                e, first, normal(product(transposed(fit.design), fit.weight)), ZERO, fit.design, fit
            )
            if all(map(known.determines, one)):
                text = (
                    "Fix the covariance. Then {} is a function of a complete sufficient statistic, and {}"
                    " is ancillary. By Basu's theorem they are independent."
                )
                work.note("Basu's theorem", text, *names)
                return work.done(True)
    shared = [
        covariance_of(e, work, a, b) for a in pair[0] for b in pair[1] if shape(a)[1] == shape(b)[1] == 1
    ]
    if nonzero := next((c for c in shared if is_nonzero(e, c)), None):
        work.note("Covariance", "Their covariance is {}, which is not always 0.", short(e, nonzero))
        return work.done(False)
    if all(is_linear(part) for part in (*pair[0], *pair[1])) and all(c == 0 for c in shared):
        work.note("Normal theory", "They are jointly normal, and their covariance is 0.")
        return work.done(True)
    raise work.stuck("No rule settles whether {} and {} are independent.", t, u)


def is_exponential_family(e: Experiment) -> Derivation[bool]:
    work = Work()
    family(e, work)
    return work.done(True)


def is_identifiable(e: Experiment) -> Derivation[bool]:
    work, fit = Work(), least_squares(e)
    fit.require_rank(work)
    text = "A normal law determines its mean and its covariance. With full rank, these determine {}."
    work.note("Identifiability", text, _vector(list(e.theta)))
    return work.done(True)
