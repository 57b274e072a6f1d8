"""Several sums of one sample at once, where an independence theorem gives their joint law."""

from __future__ import annotations

import sympy as sp

from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.size import size
from symstat.algebra.expressions.terms import ONE, coefficients, depends_on, order_key, split
from symstat.algebra.signs.conditions import require
from symstat.algebra.signs.zero import is_zero
from symstat.algebra.statistics.sums import varies
from symstat.core.derivation import Work
from symstat.core.domain import Domain
from symstat.core.fresh import fresh_name
from symstat.core.law import Law
from symstat.core.nodes.samples import observed
from symstat.core.steps import Chain, Reason
from symstat.probability.families.additive import Gamma, InverseGaussian, Normal, recognise
from symstat.probability.laws.coordinates import Pool, of_family, over
from symstat.probability.sampling.convolution import INDEX, law_of_term

Joint = tuple[list[Law], dict[sp.Expr, sp.Expr]]  # coordinates, and each sum in terms of them
_G = sp.Dummy("g", real=True)


def jointly(totals: list[sp.Expr], pool: Pool, domain: Domain, work: Work) -> Joint | None:
    """The sums in independent coordinates, when they are linear and quadratic in a normal variable."""
    random = depends_on(*pool.sample.variables)
    cores = {split(t.body, random)[1] for t in totals}
    for g in sorted({*cores, *(c.as_base_exp()[0] for c in cores)}, key=lambda c: (size(c), order_key(c))):
        trial = Work()
        bodies = {t: t.body.xreplace({g**2: _G**2, 1 / g: 1 / _G, g: _G}) for t in totals}
        law = None if any(map(random, bodies.values())) else law_of_term(g, pool, domain, trial)
        one = law and recognise(law.density, law.support, domain)
        found = None
        if one and isinstance(one.family, Normal):
            found = _cochran(g, one.family, bodies, pool, domain, trial)
        elif one and isinstance(one.family, InverseGaussian) and (one.shift, one.scale) == (0, 1):
            found = _tweedie(g, one.family, bodies, pool, domain, trial)
        if found:
            work.use(trial.done(None))
            return found
    return None


def _cochran(
    g: sp.Expr, law: Normal, bodies: dict[sp.Expr, sp.Expr], pool: Pool, domain: Domain, work: Work
) -> Joint | None:
    """Orthogonal linear sums are independent normals, and what they leave of the sum of squares is gamma."""
    parts = {t: coefficients(body, _G) for t, body in bodies.items()}
    squares = {t: p[2] for t, p in parts.items() if p and len(p) == 3}
    lines = {t: p[1] for t, p in parts.items() if p and len(p) == 2}
    if len(squares) > 1 or len(squares) + len(lines) != len(bodies):
        return None
    v, n = law.variance, pool.size

    def inner(a: sp.Expr, b: sp.Expr) -> sp.Expr:
        return pool.add(factor(a * b * v))

    coordinates: list[Law] = []
    basis: list[sp.Expr] = []
    rule = {}
    for t, a in sorted(lines.items(), key=lambda item: (size(item[1]), order_key(item[1]))):
        shares = [factor(inner(a, b) / inner(b, b)) for b in basis]
        rest = a - sp.Add(*(s * b for s, b in zip(shares, basis, strict=True)))
        rule[t] = sp.Add(*(s * c.variable for s, c in zip(shares, coordinates, strict=True)))
        require(work, inner(rest, rest) > 0, domain, "so that the linear sums are not dependent")
        name = fresh_name("t", over(domain, coordinates))
        coordinates.append(
            of_family(Normal(pool.add(rest * law.mean), inner(rest, rest)), name, pool.sum_of(rest * g))
        )
        basis.append(rest)
        rule[t] += coordinates[-1].variable
    for t, weight in squares.items():
        scale = factor(weight * v)
        fitted = sp.Add(*(pool.add(b * law.mean) ** 2 / inner(b, b) for b in basis))
        if varies(scale) or not is_zero(pool.add(factor(law.mean**2 / v)) - fitted, domain):
            return None  # the mean is not in the span of the linear sums
        explained = sp.Add(
            *(c.variable**2 * factor(scale / inner(b, b)) for c, b in zip(coordinates, basis, strict=True))
        )
        require(work, n > len(basis), domain, Reason.ROOM)
        residual = Gamma((n - len(basis)) / 2, 1 / (2 * scale))
        coordinates.append(
            of_family(residual, fresh_name("q", over(domain, coordinates)), pool.sum_of(t.body) - explained)
        )
        rule[t] = coordinates[-1].variable + explained
    _note(work, "Cochran's theorem", g, law, coordinates)
    return coordinates, rule


def _tweedie(
    g: sp.Expr, law: InverseGaussian, bodies: dict[sp.Expr, sp.Expr], pool: Pool, domain: Domain, work: Work
) -> Joint | None:
    """For inverse Gaussian terms, sum(1/g) - n^2/sum(g) is gamma, and independent of sum(g)."""
    whole, n = law.summed(pool.add), pool.size
    if set(bodies.values()) != {_G, 1 / _G} or pool.sample.covariates or whole is None:
        return None
    require(work, n > 1, domain, Reason.ROOM)
    t = of_family(whole, fresh_name("t", domain), pool.sum_of(g))
    spread = Gamma((n - ONE) / 2, law.distance**2 / 2)
    q = of_family(spread, fresh_name("q", domain), pool.sum_of(1 / g) - n**2 / t.variable)
    _note(work, "Tweedie's theorem", g, law, [t, q])
    return [t, q], {
        s: t.variable if body == _G else q.variable + n**2 / t.variable for s, body in bodies.items()
    }


def _note(work: Work, rule: str, g: sp.Expr, law: Normal | InverseGaussian, coordinates: list[Law]) -> None:
    work.note(
        rule,
        "Since each {}, the following are independent.",
        Chain(observed(g, INDEX), law.name(), relation="~"),
    )
    for c in coordinates:
        if c.family:
            work.note(rule, "", display=Chain(Chain(c.variable, c.statistic), c.family.name(), relation="~"))
