"""Right claims in another spelling are proved, and their near misses are not confirmed."""

import pytest
import sympy as sp
from flint import arb
from scipy.special import gammainc

import symstat as ss
from symstat.algebra.signs.enclosure import enclose
from symstat.checking.verify.verdict import Verdict, reason
from symstat.core.derivation import Derivation
from symstat.core.domain import Range
from symstat.core.experiment import Experiment
from symstat.core.nodes.functions import GammaCDF
from symstat.core.steps import Condition
from symstat.reduction.variation import for_some_parameter

WINDOW = ss.Model("1", "a < x < a + 1", "a real")
LAPLACE = ss.Model("exp(-abs(x - a))/2", "x real", "a real")
COUNTS = ss.Model("t^2*I(x = 0) + 2*t*(1 - t)*I(x = 1) + (1 - t)^2*I(x = 2)", "x in {0, 1, 2}", "0 < t < 1")


def is_confirmed(result, claim):
    try:
        return bool(result.verify(claim))
    except ss.Undecided:
        return False


@pytest.mark.parametrize(
    ("model", "right", "wrong"),
    [
        (WINDOW, "(2*max(X) + min(X) - 2)/3", "(2*max(X) + min(X) - 2)/3 + I(n = 54321)"),
        (LAPLACE, "order(X, ceiling(n/2))", "order(X, ceiling(n/2)) + I(max(X) > 10^9)"),
        (COUNTS, "1 - Xbar/2", "1 - Xbar/2 + mean(I(X = 2))*I(n = 54321)"),
    ],
)
def test_a_maximiser_in_another_form(model, right, wrong):
    assert model.mle().verify(right).proved
    assert not is_confirmed(model.mle(), wrong)


@pytest.mark.parametrize(("variance", "scale"), [(4, "1"), ("v", "S")])
def test_the_centre_of_a_two_sided_statistic_is_proved(variance, scale):
    statistic = ss.Normal(mean="mu", var=variance).test("mu = 3").statistic()
    assert statistic.verify(f"abs(Xbar - 3)/{scale}").proved
    assert not is_confirmed(statistic, f"abs(Xbar - 3.0000000001)/{scale}")


def test_a_verdict_prints_what_the_model_assumed():
    verdict = Verdict(True, 1, reason("It is equal."), hypotheses=(sp.Symbol("c") > 1,))
    assert "assumes that c > 1" in verdict.text()


def test_a_witness_keeps_what_its_parameter_needs_of_the_constants():
    theta, c = sp.symbols("theta c", positive=True)
    e = Experiment((), (Range(theta, sp.S.Zero, sp.S.One),), (Range(c, sp.S.Zero),))

    def kept(relation):
        found = for_some_parameter(Derivation(False, (Condition(relation),)), e)
        return found and sp.And(*(condition.relation for condition in found.conditions))

    assert kept(2 * theta > 1) is sp.true
    assert kept(theta > 2) is None
    assert kept(theta > c).subs(c, 2) is sp.false


@pytest.mark.parametrize(("shape", "point"), [(1000, 1001), (10**5, 99_900), (316, 220)])
def test_a_gamma_cdf_of_large_shape_is_enclosed(shape, point):
    ball = enclose(GammaCDF(shape, point), {})
    assert ball.rad() < arb(10) ** -40
    assert float(ball) == pytest.approx(gammainc(shape, point), rel=1e-9)
