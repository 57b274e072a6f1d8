"""In a gamma sample the shares of the total are independent of the total."""

from __future__ import annotations

import sympy as sp

from symstat.algebra.expressions.terms import ONE, base_and_exponent, split
from symstat.core.derivation import Work
from symstat.core.domain import Domain
from symstat.core.nodes.samples import Total, nodes
from symstat.probability.families.additive import Gamma, recognise
from symstat.probability.laws.coordinates import Pool, average
from symstat.probability.moments.cumulants import as_monomial, mean_of_monomial
from symstat.probability.sampling.convolution import summed


def by_shares(term: sp.Expr, pool: Pool, domain: Domain, work: Work) -> sp.Expr | None:
    """E(P g(T)) is E(P) E(T^k g(T))/E(T^k), for T the total and P a product of power sums of degree k."""
    sample = pool.sample
    x, whole = sample.variables[0], Total(sample.variables[0], pool.size)
    product, g = split(term, lambda part: nodes(part) == [whole])
    monomial = product != 1 and g != 1 and not as_monomial(g, pool) and as_monomial(product, pool)
    if not monomial or monomial[1] != 1 or len(sample.columns) > 1:
        return None
    powers = [(*base_and_exponent(body), k) for body, k in monomial[0].items()]
    one = recognise(sample.density, sample.support[0], domain)
    if not one or not isinstance(one.family, Gamma) or (one.shift, one.scale) != (0, 1):
        return None
    if any(base != x or not j.is_Rational for base, j, _ in powers) or not (
        law := summed(x, pool, domain, work)
    ):
        return None
    (coordinates, t), degree = law, sum(j * k for _, j, k in powers)
    text = "The shares of a gamma total are independent of it, and so is {}."
    work.note("Lukacs's theorem", text, product / whole**degree)
    above, below = (
        work.use(average(t**degree * f, coordinates, domain)) for f in (g.xreplace({whole: t}), ONE)
    )
    return mean_of_monomial(*monomial, pool, domain, work) * above / below
