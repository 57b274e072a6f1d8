"""Leading terms where terms cancel or oscillate, and upper bounds on growth."""

import pytest
import sympy as sp

from symstat.algebra.expressions.derivative import derivative
from symstat.algebra.limits.asymptotics import S, dominating, leading, limit
from symstat.algebra.signs.deciding import ANY, signs
from symstat.core.domain import Domain, Range
from symstat.core.nodes.functions import GammaCDF, Indicator, NormalCDF, NormalPDF, NormalQuantile
from symstat.core.nodes.samples import Maximum, Mean, Observation, Total, Variable

a, mu = sp.Symbol("a", positive=True), sp.Symbol("mu", real=True)
r = sp.Symbol("r", real=True)
DOMAIN = Domain((Range(r, sp.S(-1), sp.S(1)),))


@pytest.mark.parametrize(
    ("expr", "like"),
    [
        (sp.floor(S), S),
        (sp.ceiling(S) ** 2 + S * sp.sin(S), S**2),
        (sp.log(sp.floor(S)), sp.log(S)),
        (1 / (S + sp.cos(S)), 1 / S),
        ((1 - NormalCDF(S)) / NormalPDF(S), 1 / S),
        (sp.exp(mu * S) - sp.exp(mu * S) * NormalCDF(S), sp.exp(mu * S - S**2 / 2) / S / sp.sqrt(2 * sp.pi)),
        (1 - GammaCDF(a, S), S ** (a - 1) * sp.exp(-S) / sp.gamma(a)),
        (GammaCDF(a, 1 / S), S**-a / sp.gamma(a + 1)),
        (sp.besseli(a, 2 / S), S**-a / sp.gamma(a + 1)),
        (1 - sp.erf(S), sp.exp(-(S**2)) / S / sp.sqrt(sp.pi)),
    ],
)
def test_leading_term(expr, like):
    term = leading(expr, DOMAIN)
    assert sp.simplify(term.coefficient * term.scale() / like) == 1


@pytest.mark.parametrize(
    "expr",
    [
        S - sp.floor(S),
        sp.ceiling(S) - sp.floor(S),
        1 / sp.floor(S) - 1 / S,
        sp.log(S) - sp.log(sp.floor(S)),
        sp.exp(sp.floor(S)),
        sp.floor(S) ** 2 - S**2 + S,
        sp.sqrt(S + sp.sin(S)) - sp.sqrt(S),
        sp.gamma(mu / S),
        sp.besseli(mu, 1 / S),
        1 + sp.sin(S),
    ],
)
def test_no_leading_term(expr):
    assert leading(expr, DOMAIN) is None


@pytest.mark.parametrize(
    ("expr", "scale"),
    [
        (S - sp.floor(S), 1),
        (sp.Mod(S, 2) / (1 + S**2), S**-2),
        ((-1) ** S / S, 1 / S),
        ((-sp.S.Half) ** S, 2**-S),
        (sp.exp(-sp.floor(S)), sp.exp(-S)),
        (sp.exp(sp.cos(S) - S), sp.exp(-S)),
        (sp.exp(-S * sp.sin(S) ** 2 - S), sp.exp(-S)),
        (S * sp.sin(S) + sp.log(S), S),
        (1 / (1 + r * sp.cos(S)) / S**2, S**-2),
        (sp.sin(1 / S), 1 / S),
        (NormalCDF(mu * S) * sp.atan(mu * S) * Indicator(sp.sin(S) > 0) / S**a, S**-a),
        (sp.Abs(sp.sin(S)) ** a * sp.sign(sp.cos(S)), 1),
        (S**mu * sp.cos(S) + S, S ** sp.Max(mu, 1)),
    ],
)
def test_upper_bound(expr, scale):
    assert sp.simplify(dominating(expr, DOMAIN).scale() / scale) == 1


@pytest.mark.parametrize(
    "expr",
    [
        1 / sp.sin(S),
        sp.tan(S),
        1 / (1 + sp.cos(S)),
        sp.log(S - sp.floor(S)),
        sp.exp(S * sp.sin(S)),
        sp.atanh(sp.sin(S)),
        NormalQuantile(GammaCDF(a, S)),
    ],
)
def test_no_upper_bound(expr):
    assert dominating(expr, DOMAIN) is None


def test_a_statistic_is_not_constant_in_the_sample_size():
    x, n = Variable("x", real=True), sp.Symbol("n", positive=True, integer=True)
    assert signs(Total(Indicator(x > 0), n) - 20, Domain()) == ANY
    for node in (Total(x, n), Mean(x, n), Maximum(x, n), Observation(x, n)):
        assert derivative(node, n).args == node.diff(n).args == sp.Derivative(node, n).args
        assert limit(node, n, sp.oo, -1, Domain()) is None
