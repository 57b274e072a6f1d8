"""The EM algorithm, for latent variables and for censoring.

The E-step gives each conditional mean a name, which is a covariate: known, and different in each row. The
M-step is then an ordinary maximum likelihood problem in those covariates.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

import sympy as sp

from symstat.algebra.expressions.derivative import derivative
from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.size import shortest, size
from symstat.algebra.expressions.terms import ONE, ZERO, components, depends_on, order_key, terms
from symstat.algebra.signs.deciding import is_nonnegative, is_positive
from symstat.algebra.signs.powers import normal
from symstat.algebra.simplify.tidy import tidy
from symstat.algebra.solve.independence import finite_points
from symstat.algebra.statistics.normal_form import log_density
from symstat.algebra.statistics.sums import total as summed
from symstat.algebra.statistics.trials import whole
from symstat.calculus.integration import total
from symstat.core.budget import cached
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Domain, Range
from symstat.core.errors import InputError
from symstat.core.experiment import Experiment, Independent, Sample
from symstat.core.fits import OfEM, Statuses
from symstat.core.nodes.functions import Expected, Indicator
from symstat.core.nodes.implicit import is_closed_form
from symstat.core.nodes.samples import Covariate, Mean, Total, nodes
from symstat.core.steps import Chain, Condition, Named
from symstat.estimation.censoring import mean_beyond, survival
from symstat.estimation.mle import mle
from symstat.probability.laws.finishing import simplified
from symstat.probability.laws.observing import beyond

_MOST_CLASSES = 12  # with more, a weight for each class is longer than the moments of the latent variable


@dataclass(frozen=True)
class Incomplete:
    """What is observed, what would be in the complete data, and which samples are censored."""

    observed: Experiment
    complete: Experiment
    statuses: Statuses

    @property
    def old(self) -> dict[sp.Symbol, sp.Symbol]:
        """A name for the current value of each parameter."""
        taken = {r.symbol.name for r in self.complete.full_domain.ranges}
        suffix = next(s for s in ("_old", "_now", "_last") if not any(name.endswith(s) for name in taken))
        return {p: sp.Symbol(p.name + suffix, **p.assumptions0) for p in self.observed.theta}

    def separates(self) -> bool:
        """Whether each censored log-density is linear in functions of the variable alone."""
        e = self.observed
        keys = (
            key
            for s, d in zip(e.samples, self.statuses, strict=True)
            if d is not None
            for key in terms(log_density(s, e.full_domain), depends_on(*s.variables))
        )
        return not any(map(depends_on(*e.theta), keys))


@dataclass(frozen=True)
class Expectation:
    """The E-step. `means` are in the current parameters; each of `bodies` is one observation's term of Q,
    in the names of the means, the new parameters, and the old ones by the names of `Incomplete.old`."""

    means: dict[sp.Symbol, sp.Expr]
    bodies: tuple[sp.Expr, ...]
    ranges: tuple[tuple[Range, ...], ...]
    shares: tuple[tuple[sp.Symbol, ...], ...]  # weights that add up to 1

    def objective(self, e: Experiment) -> sp.Expr:
        return sp.Add(*(Total(body, s.size) for body, s in zip(self.bodies, e.samples, strict=True)))

    def written(self, e: Experiment) -> sp.Expr:
        """Q in sums of simple terms, less those free of the new values."""
        q = sp.Add(*(summed(body, s.size) for body, s in zip(self.bodies, e.samples, strict=True)))
        parts = terms(q, depends_on(*e.theta))
        return sp.Add(*(key * c for key, c in parts.items() if key is not ONE))


class _NamedMeans:
    """Names the conditional means, and states each."""

    def __init__(self, problem: Incomplete, work: Work) -> None:
        self.taken = {r.symbol.name.lower() for r in problem.complete.full_domain.ranges}
        self.work, self.values = work, dict[sp.Symbol, sp.Expr]()
        self.ranges: list[Range] = []

    def _names(self, stems: str, many: bool, first: int) -> Iterator[str]:
        stem = next((s for s in stems if not any(t.rstrip("0123456789_") == s for t in self.taken)), "em")
        return (f"{stem}{k}" for k in count(first)) if many or stem == "em" else iter([stem])

    def add(
        self, stems: str, found: Sequence[tuple[object, sp.Expr, Range]], first: int = 1
    ) -> list[sp.Symbol]:
        names: list[sp.Symbol] = []
        for name, (_, value, r) in zip(self._names(stems, len(found) > 1, first), found, strict=False):
            sign = "real" if r.lower != 0 else "nonnegative" if r.lower_closed else "positive"
            symbol: sp.Symbol = Covariate(name, **{sign: True})
            names.append(symbol)
            self.values[symbol] = value
            self.ranges.append(replace(r, symbol=symbol))
        self.taken |= {symbol.name for symbol in names}
        for symbol, (meaning, value, _) in zip(names, found, strict=True):
            text = "For each observation, at the current parameter values:" if symbol == names[0] else ""
            self.work.note("E-step", text, display=Chain(symbol, meaning, value))
        return names


def _range(g: sp.Expr, domain: Domain, upper: sp.Expr = sp.oo) -> Range:
    """Where a conditional mean of g lies, for a symbol that is yet to be named."""
    if upper == sp.oo and not is_nonnegative(g, domain):
        return Range(sp.Dummy())
    return Range(sp.Dummy(), ZERO, upper, not is_positive(g, domain), upper != sp.oo)


@cached
def e_step(problem: Incomplete) -> Derivation[Expectation]:
    work, e = Work(), problem.observed
    if problem.complete == e and not any(problem.statuses):
        raise InputError("EM needs something unobserved: a model with latent=, or censoring with status=.")
    means, bodies, ranges, shares = _NamedMeans(problem, work), [], [], []
    for sample, complete, d in zip(e.samples, problem.complete.samples, problem.statuses, strict=True):
        hidden, means.ranges = complete.support[len(sample.support) :], []
        if hidden and d is not None:
            raise work.stuck("EM is not available for a sample that is both censored and latent.")
        if any(r.bound_symbols & set(e.theta) for r in complete.support) and (hidden or d is not None):
            raise work.stuck("The support of the complete data moves with the parameters, so EM can stall.")
        points = finite_points(hidden) if hidden and not any(r.bound_symbols for r in hidden) else None
        if points and len(points) <= _MOST_CLASSES:
            bodies.append(_by_classes(problem, sample, complete, points, means))
            shares.append(tuple(r.symbol for r in means.ranges))
        elif hidden:
            bodies.append(_by_moments(problem, sample, complete, means))
        elif d is not None:
            bodies.append(_by_tails(problem, sample, d, means))
        else:
            bodies.append(log_density(sample, e.full_domain))
        ranges.append(tuple(means.ranges))
    found = Expectation(means.values, tuple(bodies), tuple(ranges), tuple(shares))
    work.note(
        "Expected log-likelihood",
        "Given the data, the complete-data log-likelihood has this mean, up to a constant.",
        display=Chain(Named("Q", *e.theta), found.written(e)),
    )
    return work.done(found)


def _stated(work: Work, log_f: sp.Expr, e: Experiment) -> None:
    text = "If nothing were hidden, one observation would add this to the log-likelihood."
    work.note("Complete data", text, display=Chain(Named("ell_c", *e.theta), log_f))


def _by_classes(
    problem: Incomplete,
    sample: Sample,
    complete: Sample,
    points: list[dict[sp.Symbol, sp.Expr]],
    means: _NamedMeans,
) -> sp.Expr:
    """A latent variable with a few values: the probability of each is its weight, by Bayes' theorem."""
    e, domain = problem.observed, problem.observed.full_domain
    _stated(means.work, sp.log(complete.density, evaluate=False), e)
    parts = [complete.density.xreplace(point) for point in points]
    pairs = [(point, part) for point, part in zip(points, parts, strict=True) if part != 0]
    common = frozenset.intersection(*(frozenset(sp.Mul.make_args(part)) for _, part in pairs))
    shares, found = [sp.Mul(*(f for f in sp.Mul.make_args(part) if f not in common)) for _, part in pairs], []
    given = whole(sample.variables)
    for (point, part), share in zip(pairs, shares, strict=True):
        event = sp.And(*(sp.Eq(z, v, evaluate=False) for z, v in point.items()))
        span = _range(normal(part, domain), domain, ONE)
        found.append((Expected(Indicator(event), given), share / sp.Add(*shares), span))
    first = 0 if all(v == 0 for v in pairs[0][0].values()) else 1  # so that w0 belongs to z = 0
    logs = (log_density(sample.with_density(part), domain) for _, part in pairs)
    return sp.Add(*(w * log_f for w, log_f in zip(means.add("wruv", found, first), logs, strict=True)))


def _averaged(
    problem: Incomplete,
    log_f: sp.Expr,
    hidden: tuple[sp.Symbol, ...],
    domain: Domain,
    given: sp.Basic,
    mean: Callable[[sp.Expr], sp.Expr],
    means: _NamedMeans,
) -> sp.Expr:
    """`log_f`, with each function of the hidden variables replaced by its conditional mean."""
    theta, old = problem.observed.theta, problem.old
    _stated(means.work, log_f, problem.observed)
    parts = terms(log_f, depends_on(*hidden))
    body, moves = parts.pop(ONE, ZERO), depends_on(*theta)
    plain = sorted(
        (g for g in parts if moves(parts[g]) and not moves(g)), key=lambda g: (size(g), order_key(g))
    )
    found = [(Expected(g, given), mean(g), _range(g, domain)) for g in plain]
    body += sp.Add(*(parts[g] * t for g, t in zip(plain, means.add("utvr", found), strict=True)))
    if tangled := sp.Add(*(parts[g] * g for g in parts if moves(g))):
        # The new values wait under the names for the old, and the two are then exchanged.
        value = mean(tangled.xreplace(old)).xreplace(old | {new: p for p, new in old.items()})
        text = "This part depends on the new values, so its mean is a function of them; {} is the current {}."
        means.work.note(
            "E-step", text, old[theta[0]], theta[0], display=Chain(Expected(tangled, given), value)
        )
        body += value
    return body


def _with_old(problem: Incomplete, domain: Domain) -> Domain:
    ranges = (r.xreplace(problem.old) for r in problem.observed.domain.ranges if r.symbol in problem.old)
    return domain.with_ranges(*ranges)


def _by_moments(problem: Incomplete, sample: Sample, complete: Sample, means: _NamedMeans) -> sp.Expr:
    hidden, inner = complete.support[len(sample.support) :], problem.complete.full_domain
    domain = _with_old(problem, problem.observed.full_domain)

    def mean(g: sp.Expr) -> sp.Expr:
        top = means.work.use(total(g * complete.density, hidden, domain), routine=True)
        return simplified(normal(top / sample.density, domain), domain)

    given = whole(sample.variables)
    symbols = tuple(r.symbol for r in hidden)
    return _averaged(problem, log_density(complete, inner), symbols, inner, given, mean, means)


def _by_tails(problem: Incomplete, sample: Sample, d: sp.Symbol, means: _NamedMeans) -> sp.Expr:
    e, z, (x,) = problem.observed, beyond(sample.support[0]), sample.variables
    tail, domain = means.work.use(survival(sample, e)), _with_old(problem, e.full_domain)
    text = "Let {} be the true value. It is {} where {}, and is known only to exceed {} where {}."
    means.work.note("Censoring", text, z.symbol, x, Chain(d, ONE), x, Chain(d, ZERO))

    def mean(g: sp.Expr) -> sp.Expr:
        top = means.work.use(mean_beyond(g, z, sample, domain), routine=True)
        seen, unseen = g.xreplace({z.symbol: x}), simplified(normal(top / tail, domain), domain)
        return shortest([d * seen + (1 - d) * unseen, seen + (1 - d) * tidy(unseen - seen, domain)])

    log_f = log_density(sample, e.full_domain).xreplace({x: z.symbol})
    inner = e.full_domain.with_ranges(replace(sample.support[0], symbol=z.symbol))
    return _averaged(problem, log_f, (z.symbol,), inner, sp.Tuple(x, d), mean, means)


@cached
def m_step(problem: Incomplete) -> Derivation[tuple[sp.Expr, ...]]:
    """The new value of each parameter, in the names of the E-step."""
    work, e = Work(), problem.observed
    found = work.use(e_step(problem))
    samples = tuple(
        Independent.of(sp.exp(body), s.support, s.size, s.covariates + ranges)
        for s, body, ranges in zip(e.samples, found.bodies, found.ranges, strict=True)
    )
    uses_old = found.objective(e).has(*problem.old.values())
    olds = tuple(r.xreplace(problem.old) for r in e.params) if uses_old else ()
    best = mle(Experiment(samples, e.params, e.known + olds), sp.Tuple(*e.theta))
    ordered = [r for r in e.params if r.bound_symbols & set(e.theta)]
    if ordered and not is_closed_form(best.value):  # a maximum over more values serves, if it is in order
        wider = tuple(_unordered(r, e) if r in ordered else r for r in e.params)
        free = mle(Experiment(samples, wider, e.known + olds), sp.Tuple(*e.theta))
        if is_closed_form(free.value):
            there = dict(zip(e.theta, free.value, strict=True))
            needs = (
                Condition(r.relation().xreplace(there), "or the maximum leaves the range") for r in ordered
            )
            best = replace(free, conditions=(*free.conditions, *needs))
    point = tuple(_as_textbook(value, found) for value in components(work.use(best, routine=True)))
    work.note(
        "M-step",
        "With the conditional means held fixed, {} is greatest here.",
        Named("Q", *e.theta),
        display=stated(e, point),
    )
    return work.done(point)


def stated(e: Experiment, point: tuple[sp.Expr, ...]) -> tuple[Chain, ...]:
    """The update as equations, in which one new value may stand in another."""
    names = {value: sp.Symbol(f"{p.name}_new") for p, value in zip(e.theta, point, strict=True)}
    centres = {-value: -name for value, name in names.items() if value.is_Mul}
    return tuple(
        Chain(Named(f"{p.name}_new"), v.xreplace(centres)) for p, v in zip(e.theta, point, strict=True)
    )


def _unordered(r: Range, e: Experiment) -> Range:
    """With each end that is another parameter moved to that one's own end."""
    for _ in e.params:
        for other in e.params:
            r = replace(r, lower=other.lower, lower_closed=False) if r.lower == other.symbol else r
            r = replace(r, upper=other.upper, upper_closed=False) if r.upper == other.symbol else r
    return r


def _as_textbook(value: sp.Expr, found: Expectation) -> sp.Expr:
    """The weights of an observation add up to 1, and a weighted variance is taken about the weighted mean."""
    if not is_closed_form(value):
        return value
    for weights, n in {
        (weights, m.size) for weights in found.shares for m in nodes(value) if m.has(*weights)
    }:
        value = value.xreplace(
            {sp.Add(*(kind(w, n) for w in weights)): k for kind, k in ((Mean, ONE), (Total, n))}
        )
        squares = [
            (w, m, m.body / w) for w in weights for m in nodes(value) if m.has(w) and type(m) in (Mean, Total)
        ]
        for w, node, g in ((w, m, g.base) for w, m, g in squares if g.is_Pow and g.exp == 2):
            weight, spread, centre = sp.Dummy(positive=True), sp.Dummy(positive=True), sp.Dummy(real=True)
            moments = {w: weight, w * g: weight * centre, node.body: spread + weight * centre**2}
            rule = {kind(h, n): v / k for h, v in moments.items() for kind, k in ((Mean, n), (Total, 1))}
            short = normal(factor(value.xreplace(rule)), Domain())
            if not short.has(centre):
                mean = Total(w * g, n) / Total(w, n)
                value = tidy(short, Domain()).xreplace(
                    {weight: Total(w, n), spread: Total(w * (g - mean) ** 2, n)}
                )
    return value


def _in_data(problem: Incomplete, work: Work, value: sp.Basic) -> Derivation[sp.Basic]:
    """In the data and the current parameters alone."""
    rule = e_step(problem).value.means | {old: p for p, old in problem.old.items()}
    work.conditions = [replace(c, relation=c.relation.xreplace(rule)) for c in work.conditions]
    return work.done(value.xreplace(rule))


def update(problem: Incomplete) -> Derivation[sp.Basic]:
    """One iteration: the new values as a function of the current ones."""
    work = Work()
    point = work.use(m_step(problem))
    work.note(
        "Ascent",
        "By Jensen's inequality the log-likelihood gains at least as much as {} does, so it never"
        " decreases when the two steps are repeated.",
        Named("Q"),
    )
    claim = OfEM("update", problem.complete, problem.statuses)
    return replace(_in_data(problem, work, whole(point)), claim=claim)


def algorithm(problem: Incomplete) -> Derivation[sp.Basic]:
    """The update, with its conditions left in the names of the E-step."""
    return replace(update(problem), conditions=m_step(problem).conditions)


def conditional_means(problem: Incomplete) -> Derivation[sp.Basic]:
    """The means of the E-step, for one observation."""
    work = Work()
    if not (means := list(work.use(e_step(problem)).means.values())):
        raise work.stuck(
            "We found no function of the hidden data that separates from the parameters. See q_function()."
        )
    return work.done(whole(means))


def q_function(problem: Incomplete) -> Derivation[sp.Expr]:
    """Q in the new parameters and the old ones, less terms free of the new ones."""
    work = Work()
    found = work.use(e_step(problem))
    means = {symbol: mean.xreplace(problem.old) for symbol, mean in found.means.items()}
    return work.done(found.written(problem.observed).xreplace(means))


def score(problem: Incomplete) -> Derivation[sp.Basic]:
    """The observed-data score, as the conditional mean of the complete-data score."""
    work, e = Work(), problem.observed
    found = work.use(e_step(problem))
    pairs = list(zip(found.bodies, e.samples, strict=True))
    parts = [sp.Add(*(Total(factor(derivative(body, p)), s.size) for body, s in pairs)) for p in e.theta]
    work.note(
        "Fisher's identity",
        "The score of the observed data is the mean, given them, of the score of the complete data. That is "
        "the slope of {} at the current values.",
        Named("Q"),
        display=Chain(Named("U", *e.theta), whole(parts)),
    )
    claim = OfEM("score", problem.complete, problem.statuses)
    return replace(_in_data(problem, work, whole(parts)), claim=claim)
