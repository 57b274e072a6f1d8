"""A formula at an estimate, in the shortest of the forms that textbooks print."""

from __future__ import annotations

import re
from itertools import product

import sympy as sp

from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.size import shortest, size
from symstat.algebra.expressions.special import calls
from symstat.algebra.signs.conditions import under
from symstat.algebra.signs.powers import normal
from symstat.algebra.simplify.tidy import tidy
from symstat.algebra.statistics.stand_ins import StandIns, sign_assumption
from symstat.core.derivation import Work
from symstat.core.domain import Domain
from symstat.core.experiment import Experiment
from symstat.core.nodes.implicit import Implicit, is_closed_form
from symstat.core.nodes.samples import Mean, SampleVariance, columns, is_random, nodes
from symstat.estimation.cells import with_cells_summed
from symstat.render.latex import latex

_MOST_SPREADS = 2  # with more samples, multiplying out is slow and only lengthens a statistic
Point = dict[sp.Symbol, sp.Expr]


def plugged(expr: sp.Expr, point: Point, e: Experiment, work: Work) -> sp.Expr:
    """A function of the parameters and the data at an estimate, as short as we can make it."""
    hidden = {
        node: sp.Dummy(node.unknowns[node.coordinate].name, **node.unknowns[node.coordinate].assumptions0)
        for value in point.values()
        for node in calls(value, Implicit)
    }
    domain = under(e.full_domain, work)
    value = expr.xreplace({theta: v.xreplace(hidden) for theta, v in point.items()})
    if is_closed_form(value) and is_random(value):
        value = _shortened(value, e, domain, work)
    return value.xreplace({dummy: node for node, dummy in hidden.items()})


def _shortened(value: sp.Expr, e: Experiment, domain: Domain, work: Work) -> sp.Expr:
    """The shortest of a statistic's forms in centred moments, in raw ones, and as the fits wrote them."""
    stand_ins = StandIns(e)
    abstract = stand_ins.of(value, domain)
    if nodes(abstract):
        return shortest([value, tidy(value, domain)])
    facts = [c.relation for c in work.conditions if not is_random(c.relation)]
    abstract = normal(abstract, stand_ins.with_spread(*facts))
    if len(stand_ins.variances) > _MOST_SPREADS:
        return shortest([value, stand_ins.restore(factor(abstract))])
    forms = [stand_ins.written(shortest(with_cells_summed(abstract, stand_ins)))]
    if stand_ins.variances:
        forms += [tidy(forms[0], domain), _as_fitted(value, domain), _in_variances(abstract, stand_ins, work)]
    return min(forms, key=lambda form: len(re.findall(r"\\[A-Za-z]+|[^\s{}]", latex(form))))


def _in_variances(abstract: sp.Expr, stand_ins: StandIns, work: Work) -> sp.Expr:
    """With S2 for each spread that the conditions make positive, as its sample then has 2 observations."""
    needs, rule, meanings = [c.relation for c in work.conditions], {}, {}
    for symbol in stand_ins.variances:
        spread = stand_ins.restore(symbol)
        (x, *others), n = columns(spread.body), spread.size
        plain = not others and not any(sample.covariates for sample in stand_ins.e.samples)
        if plain and spread == Mean((x - Mean(x, n)) ** 2, n) and (spread > 0) in needs:
            meanings[s2 := sp.Dummy(positive=True)] = SampleVariance(x, n)
            rule[symbol] = (n - 1) * s2 / n
    value = tidy(abstract, stand_ins.domain) if rule else abstract
    if rule and size(excess := factor(value - 1)) < size(value):
        value = 1 + excess  # a ratio of spreads is 1 plus a multiple of a squared t or an F
    return stand_ins.restore(value.xreplace(rule).xreplace(meanings))


def _as_fitted(value: sp.Expr, domain: Domain) -> sp.Expr:
    """Tidied with each statistic left as the fit wrote it."""
    hidden = {node: sp.Dummy(**sign_assumption(node)) for node in nodes(value)}
    value = tidy(value.xreplace(hidden), domain)
    powers = value.as_powers_dict()
    for whole, symbol in product(list(powers), hidden.values()):  # as in (1 - 1/m)^2
        if (
            whole.is_Add
            and whole.has(symbol)
            and powers[whole].is_Integer
            and powers[whole] == -powers[symbol]
        ):
            value = (
                value
                / (whole / symbol) ** powers[whole]
                * sp.Add(*(term / symbol for term in whole.args)) ** powers[whole]
            )
            break
    return value.xreplace({symbol: node for node, symbol in hidden.items()})
