import io
import json
import pickle

import pytest
import sympy as sp

import symstat as ss
from symstat.cli import main

WAITS = ss.Exponential(rate="a")
COINS = ss.Bernoulli(p="p")
NORMAL = ss.Normal(mean="mu", var="sigma^2")
PARETO = ss.Model("a/x^(a + 1)", support="x > 1", params="a > 0")
ROWS = r"""\begin{align}
E(X_1) &= \frac1a && \text{by parts} \\  % 100% sure
\operatorname{Var}(X_1) &\overset{(a)}{=} E(X_1^2) - E(X_1)^2 \\
 &= \frac{2}{a^2} \\ &\quad - \frac{1}{a^2} = \frac{1}{a}.
\end{align}"""


@pytest.mark.parametrize(
    ("model", "statement"),
    [
        (WAITS, "E(1/Xbar) = n*a/(n - 1) > a"),
        (WAITS, "P(X <= x) = 1 - exp(-a*x)"),
        (WAITS, "P(X1 > s + t | X1 > s) = P(X1 > t) for s > 0, t > 0"),
        (WAITS, "T = 2*a*sum(X) ~ Gamma(n, scale=2) = chi2(2*n)"),
        (WAITS, "X1/(X1 + X2) ~ U(0, 1)"),
        (WAITS, "floor(X1) ~ Geometric(1 - exp(-a)), x = 0, 1, ..."),
        (WAITS, "min(X) <= Xbar <= max(X)"),
        (WAITS, "1/mean(1/X) <= Xbar"),
        (WAITS, "Var(Xbar) < Var(X1), n > 1"),
        (WAITS, "E(T/n) = 1/a, where T = sum(X)"),
        (WAITS, "E(1/X1) = oo"),
        (WAITS, sp.Eq(sp.Symbol("a") * (sp.Symbol("a") + 1), sp.Symbol("a") ** 2 + sp.Symbol("a"))),
        (COINS, "sum(X) ~ Bin(n, p)"),
        (PARETO, "E(X1) = a/(a - 1), a > 1"),
        (PARETO, "Var(Xbar) = Var(X1)/n"),
        (NORMAL, r"\frac{(n-1)S^2}{\sigma^2} \sim \chi^2_{n-1}"),
        (ss.UnknownDensity(moments="mu, v"), "E(S2) = v"),
    ],
)
def test_true_statements_are_proved(model, statement):
    verdict = model.verify(statement)
    assert verdict and verdict.proved and verdict.first_wrong is None


@pytest.mark.parametrize(
    ("model", "statement", "link", "said"),
    [
        (WAITS, ROWS, 4, "link 4 of 4"),
        (WAITS, "E(1/Xbar) = a", 1, "only through a linear function"),
        (WAITS, "Var(X1 - X2) = Var(X1) - Var(X2)", 1, "variances add"),
        (WAITS, "E(X1) = 1/a; Var(X1 + Xbar) = Var(X1) + Var(Xbar)", 2, "leaves out the covariance"),
        (WAITS, "sum(X) ~ Gamma(n, scale=a)", 1, "a rate for a scale"),
        (WAITS, "Var(Xbar) < Var(X1)", 1, "n = 1"),
        (WAITS, "E(X1) = 1/a + 10^(-40)", 1, "differs"),
        (COINS, "Var(X1) <= 0.2499999", 1, "p = 0.5"),
        (COINS, "Var(Xbar) < 1/(4*n)", 1, "p = 0.5"),
        (COINS, "2*X1 ~ Bernoulli(p)", 1, "probability"),
        (COINS, "sum(X) ~ N(n*p, n*p*(1 - p))", 1, "is discrete"),
        (PARETO, "E(X1) = a/(a - 1)", 1, "right for a > 1"),
        (NORMAL, "log(X1) = log(X1^2)/2", 1, "no real value"),
        (NORMAL, "(n - 1)*S2/sigma^2 ~ chi2(n)", 1, "n where n - 1 belongs"),
        (ss.Cauchy(location="mu"), "E(Xbar) = mu", 1, "does not exist"),
    ],
)
def test_false_statements_are_explained(model, statement, link, said):
    verdict = model.verify(statement)
    assert not verdict and verdict.first_wrong == link
    assert said in verdict.text()


def test_an_inequality_is_never_right_on_points_alone():
    chebyshev = "P(abs(X1 - mu) > sqrt(n)*sigma) <= 1/n"
    with pytest.raises(ss.Undecided, match="not proved"):
        NORMAL.verify(chebyshev)
    verdict = NORMAL.verify(chebyshev + " = 2/n")
    assert not verdict
    with pytest.raises(ss.Undecided, match="link 1"):
        _ = verdict.first_wrong


@pytest.mark.parametrize(
    "statement", ["E(X1)", "E(X1) =", "b = E(X1) = 1/a", "X1 ~ N(0, -1)", "X1 ~ Exp(rate=X2)", 3, ""]
)
def test_bad_statements(statement):
    with pytest.raises(ss.InputError):
        WAITS.verify(statement)


def test_a_verdict_pickles_and_typesets():
    verdict = pickle.loads(pickle.dumps(WAITS.verify("sum(X) ~ Gamma(n, scale=a)")))
    assert verdict.first_wrong == 1 and r"\sim" in verdict.latex()


def test_working_from_standard_input(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO(ROWS))
    model = ["a*exp(-a*x)", "--support", "x > 0", "--params", "a > 0"]
    assert main(["verify", *model, "--claim", "-", "--json"]) == 1
    assert json.loads(capsys.readouterr().out)["first_wrong"] == 4
