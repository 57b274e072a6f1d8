"""The law of a sum over a sample: transform one observation, recognise the kernel, and add."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.terms import ONE, ZERO, coefficients, depends_on, split, terms
from symstat.algebra.signs.conditions import require
from symstat.algebra.signs.deciding import is_positive
from symstat.algebra.signs.powers import normal
from symstat.algebra.signs.zero import is_zero
from symstat.algebra.statistics.sums import varies
from symstat.calculus.termwise import unevaluated
from symstat.core.derivation import Work
from symstat.core.domain import Domain, Range
from symstat.core.errors import Undecided
from symstat.core.fresh import fresh_name
from symstat.core.law import Law
from symstat.core.nodes.functions import Indicator
from symstat.core.nodes.quantiles import NoncentralChiSquaredCDF
from symstat.core.nodes.samples import observed
from symstat.core.steps import Chain
from symstat.probability.families.additive import Gamma, Normal, Placed, recognise
from symstat.probability.laws.coordinates import Pool, of_family, one_observation, over
from symstat.probability.laws.deriving import law_of

INDEX = sp.Dummy("i", integer=True, positive=True)
Sum = tuple[list[Law], sp.Expr]  # coordinates, and the sum in terms of them


def law_of_term(body: sp.Expr, pool: Pool, domain: Domain, work: Work) -> Law | None:
    """The law of a function of one observation, if it can be found and has no atoms."""
    try:
        found = law_of(body, one_observation(pool.sample), domain, "y")
    except Undecided:
        return None
    return None if found.value.atoms else work.use(found)


def summed(body: sp.Expr, pool: Pool, domain: Domain, work: Work) -> Sum | None:
    """The sum of `body` over the pool, in new coordinates."""
    if (found := _chi_square(body, pool, domain, work)) is not None:
        return found
    trial = Work()
    if pool.sample.covariates and (found := _weighted(body, pool, domain, trial)) is not None:
        return work.use(trial.done(found))
    trial = Work()
    law = law_of_term(body, pool, domain, trial)
    if law is None:
        return None
    placed = recognise(law.density, law.support, domain) if law.support.discrete == law.discrete else None
    for rule in (_standard, _uniform, _two_sided, _gamma_mixture, _truncated):
        if (placed is None) == (rule is _standard) or (pool.sample.covariates and rule is not _standard):
            continue
        if (found := rule(body, law, pool, domain, trial)) is not None:
            work.use(trial.done(None))
            return found
    return None


def _standard(body: sp.Expr, law: Law, pool: Pool, domain: Domain, work: Work) -> Sum | None:
    one = recognise(law.density, law.support, domain)
    whole = one and not varies(one.scale) and one.family.summed(pool.add)
    if not one or not whole:
        return None
    term = factor((body - one.shift) / one.scale)
    c = of_family(whole, fresh_name("r" if pool.taken else "t", domain), pool.sum_of(term))
    work.note(
        "Convolution",
        "Each {}, and the terms are independent, so",
        Chain(observed(term, INDEX), one.family.name(), relation="~"),
        display=Chain(Chain(c.variable, c.statistic), whole.name(), relation="~"),
    )
    return [c], pool.add(one.shift) + one.scale * c.variable


def _weighted(body: sp.Expr, pool: Pool, domain: Domain, work: Work) -> Sum | None:
    """A weighted sum of normal terms is normal, although some of the weights may be 0."""
    weight, core = split(factor(body), depends_on(*pool.sample.variables))
    law = law_of_term(core, pool, domain, work) if varies(weight) else None
    one = law and recognise(law.density, law.support, domain)
    if not one or not isinstance(one.family, Normal):
        return None
    whole = Normal(pool.add(weight * one.family.mean), pool.add(weight**2 * one.family.variance))
    require(work, whole.variance > 0, domain, "so that the sum is not constant")
    c = of_family(whole, fresh_name("t", domain), pool.sum_of(body))
    shown = Chain(Chain(c.variable, c.statistic), whole.name(), relation="~")
    work.note("Convolution", "A linear combination of independent normal variables is normal.", display=shown)
    return [c], c.variable


def _chi_square(body: sp.Expr, pool: Pool, domain: Domain, work: Work) -> Sum | None:
    """A sum of squares of normal variables."""
    sample = pool.sample
    parts = len(sample.support) == 1 and not sample.covariates and coefficients(body, sample.variables[0])
    one = parts and len(parts) == 3 and recognise(sample.density, sample.support[0], domain)
    if not parts or not one or not isinstance(one.family, Normal):
        return None
    c, b, a = parts
    n, middle = pool.size, -b / (2 * a)
    if (offset := factor(n * (one.family.mean - middle) ** 2 / one.family.variance)) == 0:
        squares = pool.sum_of((sample.variables[0] - middle) ** 2)
        central = of_family(Gamma(n / 2, 1 / (2 * one.family.variance)), fresh_name("q", domain), squares)
        stated = Chain(central.variable, squares)
        text = "A sum of squares of centred normal variables is gamma."
        work.note(
            "Normal theory",
            text,
            display=Chain(stated, central.family and central.family.name(), relation="~"),
        )
        return [central], a * central.variable + factor(n * (c - a * middle**2))
    q = sp.Dummy(fresh_name("q", domain), positive=True)
    density = (
        q ** (n / 2 - 1)
        * sp.exp(-(q + offset) / 2)
        * sp.hyper([], [n / 2], offset * q / 4)
        / (2 ** (n / 2) * sp.gamma(n / 2))
    )
    meaning = pool.sum_of((sample.variables[0] - middle) ** 2) / one.family.variance
    text = "{} is noncentral chi-square, with {} degrees of freedom and noncentrality {}."
    work.note("Normal theory", text, Chain(q, meaning), n, offset)
    return [
        Law.on(Range(q, ZERO), density, known_cdf=NoncentralChiSquaredCDF(n, offset, q))
    ], a * one.family.variance * q + factor(n * (c - a * middle**2))


def _finite(body: sp.Expr, j: sp.Symbol, first: sp.Expr, last: sp.Expr) -> sp.Expr:
    r = Range(j, sp.S(first), last, True, True, True)
    points = r.points(12)
    if points is not None:
        return sp.Add(*(body.xreplace({j: p}) for p in points))
    parts = terms(normal(body, Domain((r,))), depends_on(j))
    return sp.Add(*(c * unevaluated(key, r) for key, c in parts.items()))


def _uniform(body: sp.Expr, law: Law, pool: Pool, domain: Domain, work: Work) -> Sum | None:
    r, n = law.support, pool.size
    if depends_on(law.variable)(factor(law.density)) or r.values is not None:
        return None
    j = sp.Dummy("j", integer=True, nonnegative=True)
    if r.integer:
        t, width = sp.Dummy(fresh_name("t", domain), integer=True, nonnegative=True), r.upper - r.lower + 1
        ways = Indicator(t >= j * width) * sp.binomial(t - j * width + n - 1, n - 1) / width**n
        support, scale = Range(t, ZERO, n * (width - 1), True, True, True), ONE
    else:
        t, scale = sp.Dummy(fresh_name("t", domain), positive=True), r.upper - r.lower
        ways, support = Indicator(t > j) * (t - j) ** (n - 1) / sp.gamma(n), Range(t, ZERO, n)
    density = _finite((-1) ** j * sp.binomial(n, j) * ways, j, ZERO, n - 1)
    value = n * r.lower + scale * t
    text = "Each {} is uniform, so {} where {} has this density, by inclusion and exclusion."
    work.note("Convolution", text, body, Chain(pool.sum_of(body), value), t, display=density)
    beneath = sp.binomial(t - j * width + n, n) / width**n if r.integer else (t - j) ** n / sp.factorial(n)
    reached = Indicator(t >= j * width if r.integer else t > j)
    cdf = _finite((-1) ** j * sp.binomial(n, j) * reached * beneath, j, ZERO, n - 1)
    return [Law.on(support, density, known_cdf=cdf)], value


def _two_sided(body: sp.Expr, law: Law, pool: Pool, domain: Domain, work: Work) -> Sum | None:
    """A continuous density that is exponential on each side of a point is that of a difference."""
    y, r = law.variable, law.support
    kinks = [coefficients(k.args[0], y) for k in law.density.atoms(sp.Abs) if depends_on(y)(k)]
    if (
        law.discrete
        or (r.lower, r.upper) != (-sp.oo, sp.oo)
        or len(kinks) != 1
        or not kinks[0]
        or len(kinks[0]) != 2
    ):
        return None
    middle = factor(-kinks[0][0] / kinks[0][1])
    halves = Range(y, middle), Range(y, -sp.oo, middle)
    sides = [recognise(law.density, half, domain) for half in halves]
    laws = [s.family for s in sides if s and isinstance(s.family, Gamma) and s.family.shape == 1]
    if len(laws) != 2:
        return None
    peak = laws[0].rate * laws[1].rate / (laws[0].rate + laws[1].rate)
    shapes = (peak * sp.exp(-one.rate * abs(y - middle)) for one in laws)
    if not all(is_zero(law.density - f, domain.over(half)) for f, half in zip(shapes, halves, strict=True)):
        return None
    up = of_family(replace(laws[0], shape=pool.size), fresh_name("g", domain))
    down = of_family(replace(laws[1], shape=pool.size), fresh_name("g", over(domain, [up])))
    value = pool.size * middle + up.variable - down.variable
    text = (
        "Each {} is a difference of independent exponential variables, so the sum is distributed "
        "as {}, with {} and {}."
    )
    named = (Chain(c.variable, c.family.name(), relation="~") for c in (up, down) if c.family)
    work.note("Convolution", text, body - middle, value, *named)
    return [up, down], value


def _gamma_mixture(body: sp.Expr, law: Law, pool: Pool, domain: Domain, work: Work) -> Sum | None:
    y, n = law.variable, pool.size
    if (law.support.lower, law.support.upper) != (0, sp.oo) or law.discrete:
        return None
    parts = [
        (recognise(key, law.support, domain), key, c) for key, c in terms(law.density, depends_on(y)).items()
    ]
    laws = [
        (p.family, factor(normal(c * key / p.family.density(y), domain)))
        for p, key, c in parts
        if p and isinstance(p.family, Gamma)
    ]
    if len(parts) != 2 or len(laws) != 2 or not laws[0][0].plus(laws[1][0], domain):
        return None
    (a, p), (b, q) = laws
    if not (is_positive(p, domain) and is_positive(q, domain)):
        return None
    j, t = sp.Dummy("j", integer=True, nonnegative=True), sp.Dummy(fresh_name("t", domain), positive=True)
    mixed = Gamma(j * a.shape + (n - j) * b.shape, a.rate).density(t)
    density = _finite(sp.binomial(n, j) * p**j * q ** (n - j) * mixed, j, ZERO, n)
    text = (
        "Each {} is {} with probability {}, and otherwise {}. The sum has a binomial mixture of gamma laws."
    )
    work.note("Convolution", text, body, a.name(), p, b.name(), display=density)
    return [Law.on(Range(t, ZERO), density, statistic=pool.sum_of(body))], t


def _truncated(body: sp.Expr, law: Law, pool: Pool, domain: Domain, work: Work) -> Sum | None:
    """A counting law without its first value: expand the power of its generating function."""
    r, n = law.support, pool.size
    if not r.integer or r.values is not None or r.lower == -sp.oo:
        return None
    y = sp.Dummy("y", integer=True, nonnegative=True)
    density = law.density.xreplace({r.symbol: y + r.lower - 1})
    one: Placed | None = recognise(
        density, Range(y, ZERO, r.upper - r.lower + 1, True, r.upper_closed, True), domain
    )
    j, t = (
        sp.Dummy("j", integer=True, positive=True),
        sp.Dummy(fresh_name("t", domain), integer=True, positive=True),
    )
    several = one and one.scale == 1 and one.family.summed(lambda value: j * value)
    if not one or not several:
        return None
    first = one.family.density(ZERO)
    term = sp.binomial(n, j) * (-1) ** (n - j) * first ** (n - j) * several.density(t)
    pmf = _finite(term, j, ONE, n) / (1 - first) ** n
    meaning = pool.sum_of(body - r.lower + 1)
    text = "Each {} is {} given that it is not 0. By inclusion and exclusion, {} has this pmf."
    work.note("Convolution", text, body - r.lower + 1, one.family.name(), Chain(t, meaning), display=pmf)
    support = Range(
        t, n, r.upper if r.upper == sp.oo else n * (r.upper - r.lower + 1), True, r.upper_closed, True
    )
    return [Law.on(support, pmf, statistic=meaning)], t + n * (r.lower - 1)
