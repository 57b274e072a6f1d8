"""The characteristic function of a law."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import sympy as sp

from symstat.algebra.expressions.rational import factor
from symstat.algebra.signs.conditions import require, under
from symstat.algebra.signs.deciding import decide, is_nonzero, is_positive
from symstat.algebra.signs.powers import normal
from symstat.core.derivation import Work
from symstat.core.domain import Domain, Range
from symstat.core.law import Law
from symstat.core.nodes.complex_parts import real_and_imaginary
from symstat.core.nodes.functions import Expected, Indicator
from symstat.core.outcomes import answer_or_none
from symstat.core.steps import Chain
from symstat.probability.families.naming import student
from symstat.probability.laws.finishing import simplified

Mean = Callable[[sp.Expr, Domain, Work], sp.Expr]  # of a function of the law's variable
_ANALYTIC = (
    sp.Add,
    sp.Mul,
    sp.Pow,
    sp.Symbol,
    sp.exp,
    sp.log,
    sp.gamma,
    sp.beta,
    sp.sin,
    sp.cos,
    sp.sinh,
    sp.cosh,
)


def characteristic(law: Law, t: sp.Expr, mean: Mean, work: Work) -> sp.Expr:
    y, domain = law.variable, law.domain
    if t == 0:
        return sp.S.One
    if not law.atoms and (found := student(law)):
        return _of_student(*found, t, domain, work)
    trial = Work()
    if (value := answer_or_none(partial(_continued, law, t, mean, trial))) is not None:
        return work.use(trial.done(value))
    work.note(
        "Characteristic function", "Its real part is the mean of {}, and likewise the sine.", sp.cos(t * y)
    )
    real, imaginary = (mean(part(t * y), domain, work) for part in (sp.cos, sp.sin))
    return simplified(real, under(domain, work)) + sp.I * simplified(imaginary, under(domain, work))


def _of_student(
    df: sp.Expr, centre: sp.Expr, spread: sp.Expr, t: sp.Expr, domain: Domain, work: Work
) -> sp.Expr:
    z, order = normal(sp.sqrt(spread) * abs(t), domain), df / 2
    work.note(
        "Basset's integral", "About its centre {} the density is a negative power of a quadratic.", centre
    )
    if df.is_odd and df.is_Integer:  # the Bessel function is then elementary
        m = (int(df) - 1) // 2
        series = (sp.binomial(m, j) / sp.ff(2 * m, j) * (2 * z) ** j for j in range(m + 1))
        return sp.Add(*series) * sp.exp(sp.I * centre * t - z)
    size = z**order * sp.besselk(order, z) / (sp.gamma(order) * 2 ** (order - 1))
    return _but_at_zero(size * sp.exp(sp.I * centre * t), t, domain)


def _but_at_zero(value: sp.Expr, t: sp.Expr, domain: Domain) -> sp.Expr:
    return value if is_nonzero(t, domain) else value * Indicator(sp.Ne(t, 0)) + Indicator(sp.Eq(t, 0))


def _continued(law: Law, t: sp.Expr, mean: Mean, work: Work) -> sp.Expr:
    """From E exp(s Y) for small s > 0. That is analytic in a strip, and continuous up to the imaginary axis.

    The formula follows it there if it crosses no cut: the base of each fractional power keeps right of 0.
    """
    s, side = sp.Dummy("s", positive=True), Work()
    wider = law.domain.over(Range(s, sp.S.Zero))
    generating = simplified(mean(sp.exp(s * law.variable), wider, side), under(wider, side))
    for part in (part for c in side.conditions for part in sp.And.make_args(c.relation)):
        at_zero = part.xreplace({s: sp.S.Zero})
        if part.has(s) and not (isinstance(part, (sp.Lt, sp.Gt, sp.Ne)) and decide(at_zero, law.domain)):
            raise work.stuck("The moment generating function may not exist near 0.")
        require(work, at_zero, law.domain)
    domain, on_axis, pole = under(law.domain, work), {s: sp.I * t}, False
    for part in (part for part in sp.preorder_traversal(generating) if part.has(s)):
        if not isinstance(part, _ANALYTIC):
            raise work.stuck("We cannot continue {} to imaginary values.", part)
        base = part.args[0] if isinstance(part, (sp.Pow, sp.log)) else sp.S.One
        whole = isinstance(part, sp.Pow) and part.exp.is_integer
        if not base.has(s) or (whole and part.exp.is_nonnegative):
            continue
        real, imaginary = real_and_imaginary(base.xreplace(on_axis))
        if whole and base == s:
            pole = True
        elif not _stays_positive(real, domain) and not (whole and _stays_positive(-real, domain)):
            if not whole:
                raise work.stuck("{} may cross a cut.", part)
            require(work, sp.Ne(real**2 + imaginary**2, 0), domain, "or the formula is 0/0")
    text = "For small {} > 0, {}. That is analytic, so put {}."
    work.note(
        "Analytic continuation",
        text,
        s,
        Chain(Expected(sp.exp(s * _subject(law))), generating),
        Chain(s, sp.I * t),
    )
    value = generating.xreplace(on_axis)
    return _but_at_zero(value, t, domain) if pole else value


def _subject(law: Law) -> sp.Expr:
    return law.statistic if isinstance(law.statistic, sp.Expr) else law.variable


def _stays_positive(real: sp.Expr, domain: Domain) -> bool:
    """With each cosine as any number from -1 to 1."""
    waves = {call: sp.Dummy(real=True) for call in real.atoms(sp.cos, sp.sin)}
    domain = domain.with_ranges(*(Range(c, -sp.S.One, sp.S.One, True, True) for c in waves.values()))
    return is_positive(factor(real.xreplace(waves)), domain)
