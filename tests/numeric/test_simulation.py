import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

import symstat as ss

COUNT = 20_000


@pytest.mark.parametrize(
    ("density", "support", "value", "law"),
    [
        ("phi(x - a)", "x real", 1e6, stats.norm(1e6)),
        ("1/(pi*(1 + (x - a)^2))", "x real", 3, stats.cauchy(3)),
        ("x^(a - 1)*exp(-x)/Gamma(a)", "x > 0", 0.05, stats.gamma(0.05)),
        ("x^(a - 1)*exp(-x)/Gamma(a)", "x > 0", 1e5, stats.gamma(1e5)),
        ("a*(1 - x)^(a - 1)", "0 < x < 1", 0.3, stats.beta(1, 0.3)),
        ("exp(-abs(x - a))/2", "x real", 40, stats.laplace(40)),
        ("exp(-a)*a^x/x!", "x = 0, 1, 2, ...", 2.5, stats.poisson(2.5)),
        ("exp(-a)*a^x/x!", "x = 0, 1, 2, ...", 1e7, stats.poisson(1e7)),
        ("1/(x^(a + 1)*zeta(a + 1))", "x = 1, 2, ...", 0.5, stats.zipf(1.5)),
    ],
)
def test_draws_follow_the_law(density, support, value, law):
    draws = ss.Model(density, support=support, params="a > 0").simulate(COUNT, seed=1, a=value)
    places = np.quantile(draws, [0.02, 0.2, 0.5, 0.8, 0.98], method="lower")
    assert [(draws <= place).mean() for place in places] == pytest.approx(law.cdf(places), abs=0.012)


def test_a_narrow_second_mode_is_found():
    model = ss.Model("p*phi(x) + (1 - p)*100*phi(100*(x - 1000))", support="x real", params="0 < p < 1")
    assert (model.simulate(COUNT, seed=1, p=0.7) > 500).mean() == pytest.approx(0.3, abs=0.012)


def test_dependent_pairs():
    model = ss.Model("a^2*exp(-a*y)", support="x > 0; y > x", params="a > 0")
    draws = model.simulate(3000, seed=1, a=2)
    assert stats.kstest(draws["x"], stats.expon(scale=0.5).cdf).pvalue > 0.001
    assert stats.kstest(draws["y"] - draws["x"], stats.expon(scale=0.5).cdf).pvalue > 0.001


def test_covariates_set_the_size_and_the_law():
    model = ss.Model("exp(-a*t)*(a*t)^y/y!", support="y = 0, 1, 2, ...", params="a > 0", covariates="t > 0")
    draws = model.simulate(seed=1, a=2, t=[1, 50] * 2000)
    assert draws["y"].reshape(-1, 2).mean(0) == pytest.approx([2, 100], rel=0.05)
    assert model.mle().evaluate(draws) == pytest.approx(2, rel=0.02)


def test_seeds_and_bad_input():
    model = ss.Poisson(mean="lam")
    assert model.simulate(9, seed=4, lam=3).tolist() == model.simulate(seed=4, n=9, lam=3).tolist()
    for arguments, message in (
        ({"size": 5}, "value for lam"),
        ({"lam": 1}, "sample size"),
        ({"size": 0, "lam": 1}, "whole number"),
        ({"size": 5, "lam": -1}, "outside"),
    ):
        with pytest.raises(ss.InputError, match=message):
            model.simulate(**arguments)


def test_numpy_loads_on_first_use():
    script = "import sys, symstat; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
