"""A formula at an estimate, in the shortest of the forms that textbooks print."""

from __future__ import annotations

import re
from itertools import product

import sympy as sp

from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.size import shortest, size
from symstat.algebra.expressions.special import calls
from symstat.algebra.signs.conditions import under
from symstat.algebra.signs.deciding import assuming
from symstat.algebra.signs.powers import normal
from symstat.algebra.simplify.tidy import tidy
from symstat.algebra.statistics.stand_ins import StandIns, sign_assumption
from symstat.algebra.statistics.sums import expand_sums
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
    letters = StandIns(e)
    abstract = letters.abstract(expand_sums(value, domain))
    if nodes(abstract):
        return shortest([value, tidy(value, domain)])
    facts = [c.relation for c in work.conditions if not is_random(c.relation)]
    abstract = normal(abstract, assuming(letters.domain, *(v > 0 for v in letters.variances), *facts))
    if len(letters.variances) > _MOST_SPREADS:
        return shortest([value, letters.restore(factor(abstract))])
    forms = [letters.written(shortest(with_cells_summed(abstract, letters)))]
    if letters.variances:
        forms += [tidy(forms[0], domain), _as_fitted(value, domain), _in_variances(abstract, letters, work)]
    return min(forms, key=lambda form: len(re.findall(r"\\[A-Za-z]+|[^\s{}]", latex(form))))


def _in_variances(abstract: sp.Expr, letters: StandIns, work: Work) -> sp.Expr:
    """With S2 for each spread that the conditions make positive, as its sample then has 2 observations."""
    needs, rule, meanings = [c.relation for c in work.conditions], {}, {}
    for letter in letters.variances:
        spread = letters.restore(letter)
        (x, *others), n = columns(spread.body), spread.size
        plain = not others and not any(sample.covariates for sample in letters.e.samples)
        if plain and spread == Mean((x - Mean(x, n)) ** 2, n) and (spread > 0) in needs:
            meanings[s2 := sp.Dummy(positive=True)] = SampleVariance(x, n)
            rule[letter] = (n - 1) * s2 / n
    value = tidy(abstract, letters.domain) if rule else abstract
    if rule and size(excess := factor(value - 1)) < size(value):
        value = 1 + excess  # a ratio of spreads is 1 plus a multiple of a squared t or an F
    return letters.restore(value.xreplace(rule).xreplace(meanings))


def _as_fitted(value: sp.Expr, domain: Domain) -> sp.Expr:
    """Tidied with each statistic left as the fit wrote it."""
    letters = {node: sp.Dummy(**sign_assumption(node)) for node in nodes(value)}
    value = tidy(value.xreplace(letters), domain)
    powers = value.as_powers_dict()
    for whole, letter in product(list(powers), letters.values()):  # as in (1 - 1/m)^2
        if (
            whole.is_Add
            and whole.has(letter)
            and powers[whole].is_Integer
            and powers[whole] == -powers[letter]
        ):
            value = (
                value
                / (whole / letter) ** powers[whole]
                * sp.Add(*(term / letter for term in whole.args)) ** powers[whole]
            )
            break
    return value.xreplace({letter: node for node, letter in letters.items()})
