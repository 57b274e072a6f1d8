from dataclasses import replace

import pytest
import sympy as sp

from symstat.checking.check.run import check
from symstat.core.claims import general as claims
from symstat.core.derivation import Derivation
from symstat.core.domain import Range
from symstat.core.experiment import Experiment, Independent
from symstat.core.nodes.functions import Expected, Indicator, Variance
from symstat.core.nodes.samples import (
    Maximum,
    Mean,
    Minimum,
    Observation,
    SampleVariance,
    Sorted,
    Total,
    Variable,
)
from symstat.core.steps import Condition

ZERO, ONE = sp.S.Zero, sp.S.One
n = sp.Symbol("n", integer=True, positive=True)
theta, other, t = sp.symbols("theta other t", positive=True)
x, k, z = (
    Variable("x", positive=True),
    Variable("k", integer=True, nonnegative=True),
    Variable("z", real=True),
)


def model(density, support):
    return Experiment((Independent.of(density, (support,), n),), (Range(theta, ZERO),))


RATE = model(theta * sp.exp(-theta * x), Range(x, ZERO))
COUNT = model(sp.exp(-theta) * theta**k / sp.factorial(k), Range(k, ZERO, sp.oo, True, integer=True))
UNIFORM = model(1 / theta, Range(x, ZERO, theta))
CAUCHY = model(1 / (sp.pi * (1 + (z - theta) ** 2)), Range(z))
CURVED = model(sp.exp(-((z - theta) ** 2) / (2 * theta**2)) / (theta * sp.sqrt(2 * sp.pi)), Range(z))
S, K, X1, TOP = Total(x, n), Total(k, n), Observation(x, 1), Maximum(x, n)

# The model, the claim, the right value and a plausible wrong one.
PLANTED = [
    (RATE, claims.OfLikelihood("log"), n * sp.log(theta) - theta * S, sp.log(theta) - theta * S),
    (UNIFORM, claims.OfLikelihood("likelihood"), Indicator(theta > TOP) / theta**n, 1 / theta**n),
    (COUNT, claims.OfLikelihood("score"), K / theta - n, K / theta - 1),
    (COUNT, claims.OfLikelihood("observed information"), K / theta**2, n / theta),
    (RATE, claims.Moment(Expected(1 / S)), theta / (n - 1), theta / n),
    (
        COUNT,
        claims.Moment(Variance(SampleVariance(k, n))),
        theta / n + 2 * theta**2 / (n - 1),
        (theta + 2 * theta**2) / n,
    ),
    (
        UNIFORM,
        claims.Moment(Expected(TOP)),
        n * theta / (n + 1),
        n * theta / (n + 1) * sp.Rational(1001, 1000),
    ),
    (RATE, claims.OfLaw("cdf", Minimum(x, n), None, t), 1 - sp.exp(-n * theta * t), 1 - sp.exp(-theta * t)),
    (
        UNIFORM,
        claims.OfLaw("pdf", TOP, None, t),
        n * t ** (n - 1) / theta**n,
        (n - 1) * t ** (n - 1) / theta**n,
    ),
    (RATE, claims.OfLaw("quantile", X1, None, ONE / 2), sp.log(2) / theta, 1 / theta),
    (COUNT, claims.OfLaw("mean", Observation(k, 1), sp.Eq(K, 4)), 4 / n, 4 / (n + 1)),
    (CAUCHY, claims.Information(), n / 2, n * sp.Rational(500001, 10**6)),
    (RATE, claims.Information(Minimum(x, n)), 1 / theta**2, n / theta**2),
    (COUNT, claims.Bound(sp.exp(-theta)), theta * sp.exp(-2 * theta) / n, sp.exp(-2 * theta) / (n * theta)),
    (RATE, claims.Efficiency((n - 1) / S), (n - 2) / n, (n - 1) / n),
    (COUNT, claims.Stabilizer(), 2 * sp.sqrt(theta), sp.log(theta)),
    (
        RATE,
        claims.Divergence((other,)),
        n * (sp.log(theta / other) + other / theta - 1),
        n * sp.log(theta / other),
    ),
    (
        COUNT,
        claims.ConditionalMean(Indicator(sp.Eq(Observation(k, 1), 0)), K),
        (1 - 1 / n) ** K,
        sp.exp(-K / n),
    ),
    (UNIFORM, claims.ConditionalMean(2 * X1, TOP), (n + 1) * TOP / n, 2 * Mean(x, n)),
    (RATE, claims.Unbiased(theta, S), (n - 1) / S, n / S),
    (RATE, claims.Unbiased(1 / theta, S), S / n, X1),
    (UNIFORM, claims.Pitman("scale"), (n + 2) * TOP / (n + 1), (n + 1) * TOP / n),
    (UNIFORM, claims.Sufficient(False), TOP, S),
    (UNIFORM, claims.Sufficient(True), TOP**2, sp.Tuple(Minimum(x, n), TOP)),
    (COUNT, claims.Sufficient(True), K, sp.Tuple(K, Observation(k, 1))),
    (CURVED, claims.Sufficient(True), sp.Tuple(Mean(z, n), SampleVariance(z, n)), Total(z**2, n)),
    (CAUCHY, claims.Sufficient(True), Sorted(z, n), Mean(z, n)),
]


@pytest.mark.parametrize(
    ("e", "claim", "right", "wrong"), PLANTED, ids=[type(row[1]).__name__ for row in PLANTED]
)
def test_right_values_are_confirmed_and_wrong_ones_refuted(e, claim, right, wrong):
    derivation = Derivation(right, (Condition(n > 2),), (), claim)
    assert check(e, derivation), check(e, derivation).detail
    outcome = check(e, replace(derivation, value=wrong))
    assert outcome.refuted and not outcome, outcome.detail


@pytest.mark.parametrize(
    ("e", "kind", "right", "wrong"),
    [
        (RATE, lambda point: claims.Maximiser(theta, (point,)), n / S, (n - 1) / S),
        (UNIFORM, lambda point: claims.Maximiser(theta, (point,)), TOP, TOP * sp.Rational(1001, 1000)),
        (UNIFORM, lambda point: claims.Maximiser(theta, (point,)), TOP, Minimum(x, n)),
        (UNIFORM, lambda point: claims.MomentMatch(theta, (point,), (x,)), 2 * S / n, 2 * S / (n - 1)),
    ],
)
def test_estimates(e, kind, right, wrong):
    assert check(e, Derivation(right, claim=kind(right)))
    assert check(e, Derivation(wrong, claim=kind(wrong))).refuted


def test_exponential_form():
    form = claims.ExponentialPart("dimension", ONE, (-theta,), (S,), -n * sp.log(theta))
    assert check(RATE, Derivation(ONE, claim=form))
    assert check(RATE, Derivation(ONE * 2, claim=form)).refuted
    assert check(RATE, Derivation(ONE, claim=replace(form, log_partition=-sp.log(theta)))).refuted


@pytest.mark.parametrize(
    ("e", "claim", "truth"),
    [
        (RATE, claims.Decision("is_ancillary", (X1 / S,)), True),
        (RATE, claims.Decision("is_ancillary", (S,)), False),
        (RATE, claims.Decision("are_independent", (S, X1)), False),
        (RATE, claims.Decision("attains_crlb", (1 / theta,)), True),
        (RATE, claims.Decision("attains_crlb", (theta,)), False),
        (UNIFORM, claims.Decision("is_exponential_family"), False),
        (COUNT, claims.Decision("is_sufficient", (Maximum(k, n),)), False),
    ],
)
def test_yes_or_no(e, claim, truth):
    assert check(e, Derivation(truth, claim=claim))
    assert not check(e, Derivation(not truth, claim=claim))


def test_a_mean_that_does_not_exist_is_refuted():
    assert check(CAUCHY, Derivation(theta, claim=claims.Moment(Expected(Observation(z, 1))))).refuted


def test_what_was_not_tested_is_not_confirmed():
    for derivation in (
        Derivation(ONE),
        Derivation(True, claim=claims.Decision("is_complete", (Sorted(x, n),))),
    ):
        outcome = check(RATE, derivation)
        assert not outcome and not outcome.refuted


def test_the_detail_says_how_and_how_tightly():
    detail = check(RATE, Derivation(n / theta**2, claim=claims.Information())).detail
    assert "by quadrature" in detail and "e-10" in detail


def test_a_singular_end_does_not_refute_a_right_answer():
    e = model(theta * (1 - x) ** (theta - 1), Range(x, ZERO, ONE))
    claim = claims.Moment(Variance(Total(sp.log(1 - x), n)))
    assert check(e, Derivation(n / theta**2, (Condition(theta < 0.7), Condition(theta > 0.4)), (), claim))


def test_overflow_at_far_parameters_refutes_nothing():
    e = model(theta * x ** (theta - 1) / (1 + x**theta) ** 2, Range(x, ZERO))
    assert check(e, Derivation(Sorted(abs(sp.log(x)), n), claim=claims.Sufficient(True)))


def test_a_witness_may_hold_the_mean_of_an_ancillary():
    g = sp.atan(Maximum(z, n) - Minimum(z, n))
    assert check(CAUCHY, Derivation(False, claim=claims.Decision("is_complete", (), g - Expected(g))))
