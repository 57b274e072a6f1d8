"""Sums and integrals: cut the range, change the variable, expand, and match each term to a kernel."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import sympy as sp

from symstat.algebra.conditions import fewest, require, under
from symstat.algebra.derivative import derivative
from symstat.algebra.powers import factors, normal
from symstat.algebra.rational import factor
from symstat.algebra.signs import assuming, decide, is_continuous, is_positive
from symstat.algebra.size import size
from symstat.algebra.special import angles_split, calls
from symstat.algebra.terms import (
    ONE,
    ZERO,
    cached,
    from_terms,
    holding,
    linear,
    product,
    split,
    substituted,
    symbols,
    terms,
    times,
)
from symstat.algebra.tidy import tidy
from symstat.algebra.zero import canonical
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Domain, Range
from symstat.core.functions import NormalCDF
from symstat.core.implicit import is_closed_form
from symstat.core.steps import Chain, Step
from symstat.probability import series
from symstat.probability.convergence import EPSILON, REASON, at_zero, require_convergence
from symstat.probability.kernels import LAST_RESORTS, Match, match
from symstat.probability.pieces import Answer, added, cut_at, piecewise
from symstat.probability.shape import exponent_terms, is_whole, shape_of
from symstat.probability.substitution import LARGEST_EXPANDED, Substitution, centre, path, rejoined

_DEPTH = 2  # how often a term may look for a substitution of its own
_MOST_FAILURES = 1  # after so many terms without one, the others are not searched
_FEW, _MOST_LISTED = 24, 2000  # values that are added one by one: at once, and when there is no formula
_TILT = sp.Dummy("t", real=True)


def total(
    integrand: sp.Expr, ranges: Sequence[Range], domain: Domain, densities: Sequence[sp.Expr] = ()
) -> Answer:
    """The sum or integral over triangular ranges, the last being innermost.

    `densities` are further factors, one for each range. Each chooses its substitution, which many
    integrands can then share. What has no closed form stays as an `Integral` or `Sum`. Raises `NotApplicable` on proof of divergence.
    """
    work = Work()
    for depth in reversed(range(len(ranges))):
        outer = domain
        for r in ranges[:depth]:
            outer = outer.over(r)
        r, density = ranges[depth], densities[depth] if densities else ONE
        inner = _over(integrand, density, r, outer)
        if any(holding(*(o.symbol for o in ranges[:depth]))(c.relation) for c in inner.conditions):
            inner = Derivation(unevaluated(integrand * density, r))
        integrand = work.use(inner)
    conditions, known = fewest(work.conditions, domain), domain
    for condition in conditions:
        if decide(condition.relation, known) is False:
            needs = sp.Tuple(*(c.relation for c in conditions))
            raise work.impossible("Convergence needs all of {}, which can hold in no open set.", needs)
        known = assuming(known, condition.relation)
    return Derivation(integrand, conditions, tuple(work.steps))


def unevaluated(f: sp.Expr, r: Range, fresh: bool = True) -> sp.Expr:
    """The `Sum` or `Integral`, over a variable of its own if it is to be part of an answer."""
    x = sp.Dummy(r.symbol.name, **r.symbol.assumptions0) if fresh else r.symbol
    node = sp.Expr.__new__(
        sp.Sum if r.discrete else sp.Integral, f.xreplace({r.symbol: x}), sp.Tuple(x, r.lower, r.upper)
    )
    node.is_commutative = True  # the usual constructors do this too, after much that is not needed here
    return node


@cached
def _over(weight: sp.Expr, density: sp.Expr, r: Range, domain: Domain) -> Answer:
    """A kernel may match only once the conditions for convergence are assumed."""
    first = _over_pieces(weight, density, r, domain)
    if is_closed_form(first.value) or under(domain, first) == domain:
        return first
    work = Work()
    work.use(first, steps=False)
    return work.done(work.use(_over_pieces(weight, density, r, under(domain, first))))


def _over_pieces(weight: sp.Expr, density: sp.Expr, r: Range, domain: Domain) -> Answer:
    if r.discrete and (points := r.points(_FEW)) is not None:
        return _listed(weight * density, r, points, domain)
    if r.discrete:
        return piecewise(weight * density, r, domain, _series)
    whole = weight * density

    def smooth(f: sp.Expr, piece: Range, d: Domain) -> Answer:
        return _integral(f, density if f == whole and density != 1 else f, piece, d)

    return piecewise(whole, Range(r.symbol, r.lower, r.upper), domain, smooth)


def _listed(f: sp.Expr, r: Range, points: Sequence[sp.Expr], domain: Domain) -> Answer:
    work, parts = Work(), [substituted(f, {r.symbol: point}) for point in points]
    for point, part in zip(points, parts, strict=True):
        if part.has(sp.nan):
            raise work.stuck("The term {} has no value at {}.", f, sp.Eq(r.symbol, point))
        if part.has(sp.zoo, sp.oo, -sp.oo) and not part.has(sp.Integral, sp.Sum):
            raise work.impossible("The term {} is infinite at {}.", f, sp.Eq(r.symbol, point))
    value = normal(sp.Add(*parts), domain)
    work.note("Finite sum", "Add the {} terms of {} over {}.", len(points), f, r, display=value)
    return work.done(value)


@dataclass
class _Collected:
    """Terms that were matched to kernels, what they need, and those that were not."""

    values: list[sp.Expr] = field(default_factory=list)
    exponents: list[sp.Expr] = field(default_factory=list)
    rates: list[sp.Expr] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    left: list[sp.Expr] = field(default_factory=list)

    def take(self, found: Match, c: sp.Expr, term: sp.Expr, r: Range) -> None:
        self.values.append(c * found.value)
        self.exponents += found.exponents
        self.rates += found.rates
        if not found.value.has(sp.zoo, sp.nan):
            self.steps.append(Step(found.rule, "", (), Chain(unevaluated(term, r, fresh=False), found.value)))

    def merge(self, other: _Collected, c: sp.Expr) -> None:
        self.values.append(c * sp.Add(*other.values))
        self.exponents += other.exponents
        self.rates += other.rates
        self.steps += other.steps


def _expansion(f: sp.Expr, r: Range, domain: Domain) -> dict[sp.Expr, sp.Expr]:
    """The terms of f, each a product of irreducible factors; a high power of a sum stays whole."""
    varies, here = holding(r.symbol), domain.over(r)
    rest, large = split(normal(f, here), lambda p: p.is_Pow and p.exp.is_Integer and p.exp > LARGEST_EXPANDED)
    rest, exponentials = split(rest, lambda p: isinstance(p, sp.exp))
    rates = exponent_terms(sp.Add(*(p.args[0] for p in sp.Mul.make_args(exponentials) if p != 1)), r.symbol)
    rest *= sp.exp(rates.pop(ONE, ZERO))
    large *= sp.exp(from_terms(rates))
    if len(calls(f, (sp.sin, sp.cos))) > 1:
        rest = angles_split(rest)
    found = defaultdict(list)
    for key, c in terms(rest, varies).items():
        powers = rejoined(factors(key * large, here), r.symbol)
        small = {
            b: k
            for b, k in powers.items()
            if b.is_Add and k.is_Integer and 0 < k <= LARGEST_EXPANDED and varies(b)
        }
        kept = product((b, k) for b, k in powers.items() if b not in small)
        fixed, moving = split(kept, varies)
        for part, weight in terms(product(small.items()), varies).items():
            found[times(moving, part)].append(c * fixed * weight)
    return {key: c for key, parts in found.items() if (c := factor(sp.Add(*parts))) != 0}


def _changed(
    f: sp.Expr, r: Range, changes: Sequence[Substitution], domain: Domain
) -> tuple[sp.Expr, Range, list[Step]]:
    if not changes:
        return f, r, []
    forward, old = r.symbol, r.symbol
    for change in changes:
        f, forward, r = change.applied(f), change.forward.xreplace({r.symbol: forward}), change.image
    new = sp.Dummy("v") if old.is_Dummy and old.name == "u" else r.symbol
    shown = r.xreplace({r.symbol: new})
    return f, r, [Step("Substitution", "Put {}, which runs over {}.", (Chain(new, forward), shown))]


def _collected(parts: dict[sp.Expr, sp.Expr], r: Range, domain: Domain, depth: int) -> _Collected:
    found = _Collected()
    for key, c in parts.items():
        if direct := match(key, r, domain):
            found.take(direct, c, key, r)
        elif (
            depth
            and len(found.left) < _MOST_FAILURES
            and (inner := _by_own_substitution(key, r, domain, depth - 1))
        ):
            found.merge(inner, c)
        elif direct := match(key, r, domain, LAST_RESORTS):
            found.take(direct, c, key, r)
        else:
            found.left.append(c * key)
    return found


@cached
def _by_own_substitution(term: sp.Expr, r: Range, domain: Domain, depth: int) -> _Collected | None:
    if special := _by_tilting(term, r, domain, depth) or _by_stein(term, r, domain, depth):
        return special
    changes = path(term, r, domain)
    if changes is None:
        return None
    f, image, steps = _changed(term, r, changes, domain)
    parts = _expansion(f, image, domain)
    if not changes:  # only a polynomial factor stands in the way
        parts = terms(term, holding(r.symbol))
    found = _collected(parts, image, domain, depth) if changes or len(parts) > 1 else None
    if found is None or found.left:
        return None
    found.steps[:0] = steps
    return found


def _by_stein(term: sp.Expr, r: Range, domain: Domain, depth: int) -> _Collected | None:
    """Over the line, u g(u) phi(u) has the integral of g'(u) phi(u), here for g a polynomial in u and Phi."""
    u, f = r.symbol, shape_of(term, r, domain)
    cdfs = [base for base in f.powers if isinstance(base, NormalCDF) and linear(base.args[0], u)]
    plain = (
        f.within((u, *cdfs), (u**2,))
        and f.rates == {u**2: -sp.S.Half}
        and all(map(is_whole, f.powers.values()))
    )
    if not (cdfs and plain and f.power(u) > 0) or (r.lower, r.upper) != (-sp.oo, sp.oo):
        return None
    slope = f.constant * derivative(product(f.powers.items()) / u, u) * sp.exp(-(u**2) / 2)
    found = _collected(_expansion(slope, r, domain), r, domain, depth + 1)
    shown = Chain(unevaluated(term, r, fresh=False), unevaluated(slope, r, fresh=False))
    found.steps[:0] = [Step("Integration by parts", "", (), shown)]
    return None if found.left else found


def _by_tilting(term: sp.Expr, r: Range, domain: Domain, depth: int) -> _Collected | None:
    """A polynomial in sines and cosines is a sum of exp(t u) at imaginary t, and t only tilts the kernel."""
    u = r.symbol
    rest, waves = split(
        term,
        lambda p: (
            isinstance(p.as_base_exp()[0], (sp.sin, sp.cos))
            and p.as_base_exp()[1].is_Integer
            and p.as_base_exp()[1] > 0
        ),
    )
    lines = {call: linear(call.args[0], u) for call in calls(waves, (sp.sin, sp.cos))}
    if not lines or not all(lines.values()) or calls(rest, (sp.sin, sp.cos)):
        return None
    tilted = _collected({times(rest, sp.exp(_TILT * u)): ONE}, r, domain, depth + 1)
    transform = sp.Add(*tilted.values)
    if tilted.left or any(
        _TILT in symbols(c) for c in calls(transform, sp.Function) if not isinstance(c, sp.exp)
    ):
        return None
    found = _Collected(
        exponents=list(tilted.exponents), rates=[b.xreplace({_TILT: ZERO}) for b in tilted.rates]
    )
    for key, c in terms(waves.rewrite(sp.exp), holding(u)).items():
        if key is ONE:
            plain = _collected({rest: ONE}, r, domain, depth + 1)
            if plain.left:
                return None
            found.merge(plain, c)
        else:
            found.values.append(c * transform.xreplace({_TILT: key.args[0] / u}))
    value = sp.expand_complex(sp.Add(*found.values)).as_real_imag()[0]
    if value.has(sp.re, sp.im, sp.arg, sp.I, sp.nan, sp.zoo):
        return None
    found.values = [value]
    text = "Write the sines and cosines as complex exponentials, and take the real part."
    found.steps = [Step("Euler's formula", text, (), Chain(unevaluated(term, r, fresh=False), value))]
    return found


def _integral(f: sp.Expr, guide: sp.Expr, r: Range, domain: Domain, may_cut: bool = True) -> Answer:
    """The integral of a smooth function, by the substitution that suits `guide`."""
    changes = path(guide, r, domain)
    g, image, steps = _changed(f, r, changes or (), domain)
    changed, parts = image, _expansion(g, image, domain)
    found = _collected(parts, image, domain, _DEPTH)
    found.steps[:0] = steps
    if found.left and changes:
        plain = _collected(_expansion(f, r, domain), r, domain, _DEPTH)
        if len(plain.left) <= len(found.left) or not found.values:
            found, image, parts = plain, r, _expansion(f, r, domain)
    if found.left and may_cut and (even := _by_symmetry(f, r, g, changed, domain)):
        return added(Derivation(ZERO, (), tuple(steps)), even)
    if found.left and may_cut and (middle := centre(found.left[0], image, domain)) is not None:
        whole = from_terms(parts)
        halves = cut_at(
            middle,
            image,
            domain,
            lambda piece, d: _integral(whole, whole, piece, d, False),
            lambda side, d: _integral(whole, whole, image, d, False),
        )
        if not calls(halves.value, sp.Integral) - calls(f, sp.Integral):
            return added(Derivation(ZERO, (), tuple(steps) if image is not r else ()), halves)
    return _settled(found, f, r, parts, image, domain)


def _by_symmetry(original: sp.Expr, first: Range, f: sp.Expr, r: Range, domain: Domain) -> Answer | None:
    """The odd part of an integrable function adds nothing over a symmetric range."""
    u, here, work = r.symbol, domain.over(r), Work()
    if r.lower.is_infinite != r.upper.is_infinite:
        return None
    mirrored = f.xreplace({u: -u if r.lower.is_infinite else r.lower + r.upper - u})
    even = factor(canonical((f + mirrored) / 2, here))
    if size(even) >= size(factor(canonical(f, here))):
        return None
    if not require_convergence(work, original, first, domain) or not is_continuous(normal(f, here), u, here):
        return None
    work.note(
        "Symmetry", "The integral converges, so its odd part adds nothing. The even part is", display=even
    )
    found = _integral(even, even, r, under(domain, work), False) if even != 0 else Derivation(ZERO)
    return work.done(work.use(found)) if is_closed_form(found.value) else None


def _series(f: sp.Expr, r: Range, domain: Domain) -> Answer:
    if (points := r.points(_FEW)) is not None:
        return _listed(f, r, points, domain)
    found, parts = _Collected(), series.grouped(f, r, domain)
    for term in parts:
        if summed := series.match(term, r, domain):
            found.take(summed, ONE, series.plainly_written(term), r)
        else:
            found.left.append(series.plainly_written(term))
    if found.left and (points := r.points(_MOST_LISTED)) is not None:
        return _listed(f, r, points, domain)
    work = Work()
    for pole, clear in series.poles(f, r, domain):
        if decide(clear, domain) is False:
            if substituted(f, {r.symbol: pole}).has(sp.zoo, sp.oo, -sp.oo, sp.nan):
                return _listed(f, r, [pole], domain)
        else:
            require(work, clear, domain, "so that no term is infinite")
    return work.done(work.use(_settled(found, f, r, {}, r, domain)))


def _settled(
    found: _Collected, f: sp.Expr, r: Range, parts: dict[sp.Expr, sp.Expr], image: Range, domain: Domain
) -> Answer:
    """Put the terms together, with the conditions under which the whole converges."""
    work = Work()
    exponents, rates = (
        [e for e in dict.fromkeys(needs) if not is_positive(e, domain)]
        for needs in (found.exponents, found.rates)
    )
    fails = [e for e in exponents + rates if decide(e > 0, domain) is False]
    understood = False
    if found.left or exponents or fails:
        understood = require_convergence(work, f, r, domain)
        understood &= r.discrete or is_continuous(normal(f, domain.over(r)), r.symbol, domain.over(r))
    value: sp.Expr | None = sp.Add(*found.values)
    if fails:
        value = (
            _regularised(parts, image, domain, work)
            if understood and not found.left and not set(fails) & set(rates)
            else None
        )
    elif value.has(sp.nan, sp.zoo) or (found.left and (exponents or not found.values)):
        value = None
    else:
        for step in dict.fromkeys(found.steps):
            work.note(step.rule, step.text, *step.parts, display=step.display)
        for needed in rates if understood and not found.left else exponents + rates:
            require(work, needed > 0, domain, REASON)
    if value is None or found.left:
        rest, where = (f, r) if value is None else (sp.Add(*found.left), image)
        constant, body = split(tidy(rest, domain.over(where)), holding(where.symbol))
        kept = constant * unevaluated(body, where)
        work.note("No closed form", "No kernel matches this part, so it is kept as it stands.", display=kept)
        value = kept + (value or 0)
    return work.done(value)


def _regularised(parts: dict[sp.Expr, sp.Expr], r: Range, domain: Domain, work: Work) -> sp.Expr | None:
    """Terms diverge and cancel: damp them with a power at the finite ends, and let the power tend to 0."""
    u = r.symbol
    if r.discrete or r.lower != 0 or r.upper not in (1, sp.oo):
        return None
    damping = u**EPSILON * ((1 - u) ** EPSILON if r.upper == 1 else 1)
    found = _collected({times(key, damping): c for key, c in parts.items()}, r, domain, 0)
    undamped = [
        e.xreplace({EPSILON: ZERO})
        for e in found.rates + found.exponents
        if (linear(e, EPSILON) or (0,))[0] != 1
    ]
    if found.left or any(decide(e > 0, domain) is False for e in undamped):
        return None
    value = at_zero(sp.Add(*found.values), domain)
    if value is not None:
        for needed in undamped:
            require(work, needed > 0, domain, REASON)
        text = (
            "The terms diverge, but their sum does not. Multiply by {}, integrate each, and let {} tend to 0."
        )
        whole = unevaluated(from_terms(parts), r, fresh=False)
        work.note("Analytic continuation", text, damping, EPSILON, display=Chain(whole, value))
    return value
