import io
import json

import numpy as np
import pytest
from scipy import optimize, stats

import symstat as ss
from symstat.cli import main

GAMMA = ss.Gamma(shape="a", scale="b")
NORMAL = ss.Normal(mean="mu", sd="sigma")
CAUCHY = ss.Model("1/(pi*(1 + (x - theta)^2))", "x real", "theta real")
WEIBULL = ss.Model("k/b*(x/b)^(k - 1)*exp(-(x/b)^k)", "x > 0", "k > 0; b > 0")
LOGISTIC = ss.Model("exp(-(x - m)/s)/(s*(1 + exp(-(x - m)/s))^2)", "x real", "m real; s > 0")
LAPLACE = ss.Model("exp(-abs(x - m)/b)/(2*b)", "x real", "m real; b > 0")
LOGIT = ss.Model("exp(y*(a + b*t))/(1 + exp(a + b*t))", "y in {0, 1}", "a real; b real", covariates="t real")
X = np.random.default_rng(1).gamma(2.5, 3, 40)


@pytest.mark.parametrize("method", ["newton", "Fisher scoring"])
def test_the_first_step_is_the_textbook_one(method):
    data, start = np.array([-1.0, 0.5, 1.0, 2.0]), 0.5
    gaps = data - start
    score = (2 * gaps / (1 + gaps**2)).sum()
    information = (2 * (1 - gaps**2) / (1 + gaps**2) ** 2).sum() if method == "newton" else len(data) / 2
    steps = CAUCHY.fit(data, method, start=start).iterations
    assert [step["theta"] for step in steps[:2]] == pytest.approx([start, start + score / information])


@pytest.mark.parametrize("model", [GAMMA, NORMAL, WEIBULL, LOGISTIC], ids=["gamma", "normal", "W", "L"])
@pytest.mark.parametrize(("scale", "shift"), [(1e6, 0), (1e-6, 0), (1, 1e6)])
def test_data_far_from_one(model, scale, shift):
    data = X * scale + shift
    fit = model.fit(data)
    assert fit.value == pytest.approx([*map(float, model.mle().evaluate(data))], rel=1e-8, abs=0)
    assert fit.check()


def test_a_check_refutes_wrong_standard_errors():
    fit = GAMMA.fit(X)
    fit._found.covariance[:] *= 1.05
    assert fit.check().refuted


@pytest.mark.parametrize("shift", [0, 10**6])
def test_every_peak_of_a_cauchy_likelihood(shift):
    data = np.array([-31, -9.5, -4, 3, 3.5, 20])
    product = np.prod([np.polynomial.Polynomial([1 + v * v, -2 * v, 1]) for v in data])
    turns = sorted(root.real for root in product.deriv().roots() if abs(root.imag) < 1e-9)
    peaks = CAUCHY.peaks(data + shift)
    assert sorted(peak["theta"] - shift for peak in peaks) == pytest.approx(turns[::2], abs=1e-6)
    best = min(turns, key=product)
    assert CAUCHY.fit(data + shift, start=shift - 31).value - shift == pytest.approx(best)
    assert CAUCHY.fit(data + shift, start=shift - 31, local=True).value - shift == pytest.approx(turns[0])


@pytest.mark.parametrize(
    ("ask", "error", "message"),
    [
        (lambda: LOGIT.fit({"t": [1, 2, 3, 4], "y": [0, 0, 1, 1]}), ss.InputError, "b tends to infinity"),
        (lambda: LOGIT.fit({"t": [1, 2, 2, 4], "y": [0, 0, 1, 1]}), ss.InputError, "b tends to infinity"),
        (lambda: LOGIT.fit({"t": (t := np.linspace(-1, 1, 10**4)), "y": t > 0.3}), ss.InputError, "rising"),
        (lambda: LOGIT.fit({"t": [2, 2, 2], "y": [0, 1, 1]}), ss.InputError, "not determine a and b"),
        (lambda: ss.Bernoulli(p="p").fit([0, 0]), ss.InputError, "p tends to 0"),
        (lambda: NORMAL.fit([3, 3, 3]), ss.InputError, "unbounded"),
        (lambda: GAMMA.fit(X, start=[50, 1], max_iterations=2), ss.Undecided, "did not converge in 2"),
        (lambda: LAPLACE.fit(X, "newton"), ss.NotApplicable, "kinks"),
        (lambda: GAMMA.fit(X, "em"), ss.InputError, "latent="),
        (lambda: GAMMA.fit(X, "simplex"), ss.InputError, "The method is"),
        (lambda: GAMMA.fit(X, start=[-1, 1]), ss.InputError, "outside its range"),
        (lambda: GAMMA.fit(X, a=1, b=2), ss.InputError, "start="),
        (lambda: GAMMA.fit([1, -2]), ss.InputError, "Observation 2"),
        (lambda: GAMMA.fit({"x": [1, 2], "d": [1, 2]}, status="d"), ss.InputError, "Observation 2, d = 2"),
        (lambda: GAMMA.fit({"x": [1, 2], "a": [1, 1]}, status="a"), ss.InputError, "in use"),
        (lambda: GAMMA.fit({"x": [1, 2], "d": [1, 0]}, "scoring", status="d"), ss.InputError, "censored"),
        (lambda: WEIBULL.fit(summary={"Xbar": 2}, n=9), ss.InputError, "does not determine"),
    ],
)
def test_what_is_no_estimate_is_reported(ask, error, message):
    with pytest.raises(error, match=message):
        ask()


def test_maxima_that_are_not_smooth_peaks():
    uniform = ss.Uniform(low=0, high="theta").fit([1, 2])
    assert (uniform.value, uniform.standard_errors) == (2, None)
    assert uniform.log_likelihood == pytest.approx(-np.log(4))
    edge = ss.Model("phi(x - mu)", "x real", "mu >= 0").fit([-1, -2])
    assert (edge.value, edge.standard_errors) == (0, None)
    kink = LAPLACE.fit([1, 2, 4, 8])
    assert kink.value == (3, 2.25) and kink.standard_errors == pytest.approx({"m": 1.125, "b": 1.125})


def test_summaries_and_held_parameters():
    fit = NORMAL.fit(summary={"Xbar": 3, "S2": 7}, n=3)
    assert fit.standard_errors == pytest.approx(NORMAL.fit([1, 2, 6]).standard_errors)
    assert fit.log_likelihood == pytest.approx(stats.norm(*fit.value).logpdf([1, 2, 6]).sum())
    assert ss.Poisson(mean="lam").fit(summary={"Xbar": 3}, n=5).log_likelihood is None
    assert GAMMA.fit(X, a=2).estimates == pytest.approx({"b": X.mean() / 2})


def test_median_regression_at_any_scale():
    model = ss.Model("exp(-abs(y - a - b*t)/s)/(2*s)", "y real", "a real; b real; s > 0", covariates="t real")
    y = np.array([1.2, 1.9, 3.4, 3.9, 9, 6.1, 7.2])
    for scale in (1e6, 1e-6):
        found = model.mle().evaluate({"t": range(1, 8), "y": y * scale})
        assert [float(v) / scale for v in found] == pytest.approx([0.2, 1, 4.7 / 7])


def test_a_very_large_whole_parameter_is_exact():
    data = np.array([1.2, 1.9, 3.4, 3.9, 9, 6.1, 7.2]) + 1e6
    erlang = ss.Model("lam^k*x^(k - 1)*exp(-lam*x)/(k - 1)!", "x > 0", "k = 1, 2, ...; lam > 0")
    assert erlang.mle("k").evaluate(data) == round(float(GAMMA.mle("a").evaluate(data)))


def test_a_mixture_of_regressions_with_free_scales_is_not_fitted_silently():
    density = "phi((y - a)/s)/(2*s) + phi(y - b*t)/2"
    model = ss.Model(density, "y real", "a real; b real; s > 0", covariates="t real")
    data = {"t": np.arange(40) / 10, "y": np.where(np.arange(40) % 2, X, np.arange(40) / 5)}
    with pytest.raises(ss.InputError, match="unbounded"):
        model.fit(data)
    assert "local maximum" in str(model.fit(data, local=True))


def test_two_samples_with_one_mean():
    both = ss.Joint(ss.Normal(mean="m", sd="a"), ss.Normal(mean="m", sd="b"))
    x, y = X[:15], X[15:]

    def profile(m):
        return sum(len(v) * np.log(np.mean((v - m) ** 2)) for v in (x, y))

    best = optimize.minimize_scalar(profile, (x.mean(), y.mean())).x
    assert both.fit({"x": x, "y": y}).estimates["m"] == pytest.approx(best, rel=1e-6)


def test_the_command_reads_a_pipe_and_says_what_it_read(monkeypatch, capsys):
    monkeypatch.setattr(
        "sys.stdin", io.TextIOWrapper(io.BytesIO(b"kicks corps\n0 109\n1 65\n2 22\n3 3\n4 1\n"))
    )
    assert main(["fit", "X ~ Poisson(lam)", "--column", "x=kicks", "--weights", "corps"]) == 0
    shown = capsys.readouterr().out
    assert "0.61" in shown
    assert "Read 5 rows of the columns kicks (as x), corps (as weights)." in shown


def test_the_command(tmp_path, capsys):
    (path := tmp_path / "times.csv").write_text("Trial\n\nX;seen\n1,5;1\n2,5;1\n4;0\n")
    command = ["fit", "lam*exp(-lam*x)", str(path), "--support", "x > 0", "--params", "lam > 0"]
    assert main([*command, "--status", "seen", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["estimates"] == pytest.approx({"lam": 0.25})
    assert found["standard_errors"] == pytest.approx({"lam": 0.25 / 2**0.5})
    assert main([*command, "--start", "lam = 1/2", "--latex"]) == 0
    assert r"\begin{tabular}" in capsys.readouterr().out
    assert main([*command, "--start", "lam = 50", "--max-iterations", "1"]) == 1
    assert main([*command, "--status", "absent"]) == 2
    assert "column named absent" in capsys.readouterr().err
