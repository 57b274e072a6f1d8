import random

import pytest
import sympy as sp

import symstat as ss
from symstat.core.nodes import samples
from symstat.core.nodes.functions import Expected, Indicator, Probability
from symstat.notation.reading import read
from symstat.notation.scope import Scope

NAMES = "x a b theta lambda gamma beta N S mu1"
SYMBOLS = sp.symbols(NAMES, positive=True)
x, a, b, theta, lam, gamma, beta, N, S, mu1 = SYMBOLS
SCOPE = Scope().binding(*SYMBOLS)


@pytest.mark.parametrize(
    ("source", "meaning"),
    [
        ("lambda^x e^(-lambda) / x!", lam**x * sp.exp(-lam) / sp.factorial(x)),
        ("λ^x·exp(−λ)/x!", lam**x * sp.exp(-lam) / sp.factorial(x)),
        (r"\frac{\lambda^x e^{-\lambda}}{x!}", lam**x * sp.exp(-lam) / sp.factorial(x)),
        (r"\theta(1-\theta)^{x-1}", theta * (1 - theta) ** (x - 1)),
        (r"\gamma x^{\gamma-1}", gamma * x ** (gamma - 1)),
        ("beta(1 + N) S", beta * (1 + N) * S),
        ("abx^{a-1}", a * b * x ** (a - 1)),
        ("xe^{-x}", x * sp.exp(-x)),
        ("-x^2", -(x**2)),
        ("2^3^2", 512),
        ("a^-1/b", 1 / (a * b)),
        ("e^-x/theta", sp.exp(-x) / theta),
        ("1/2 x", x / 2),
        ("1/(2b)e^x", sp.exp(x) / (2 * b)),
        ("0.1 + 1e-3", sp.Rational(101, 1000)),
        (r"\frac12 x", x / 2),
        (r"\sqrt[3]{x}", sp.cbrt(x)),
        ("√(2πθ²)", sp.sqrt(2 * sp.pi) * theta),
        ("½𝜃 𝑒𝑥𝑝(𝑥)", theta * sp.exp(x) / 2),
        ("Piecewise((a, x < 1), (b, True))", sp.Piecewise((a, x < 1), (b, True))),
        ("x⁻¹", 1 / x),
        ("||a - b| - 1| b", b * abs(abs(a - b) - 1)),
        (r"2\left|a - b\right|", 2 * abs(a - b)),
        (r"\lfloor x \rfloor", sp.floor(x)),
        (r"\ln x + \sin 2x", sp.log(x) + sp.sin(2 * x)),
        (r"\log^2 x", sp.log(x) ** 2),
        (r"\exp\left\{-x\right\} \exp[a]", sp.exp(a) * sp.exp(-x)),
        (r"{N \choose x} \binom{N}{2}", sp.binomial(N, x) * sp.binomial(N, 2)),
        (r"\mu_1 + \mu_{1} + μ₁ + mu_1", 4 * mu1),
        (r"\psi'(a) + I_0(b)", sp.polygamma(1, a) + sp.besseli(0, b)),
        (r"I_{(1, \theta)}(x)", Indicator((x > 1) & (x < theta))),
        (r"\mathbb{1}\{x \ge 2\}", Indicator(x >= 2)),
        ("I(x == 1) + I(x = 1)", 2 * Indicator(sp.Eq(x, 1))),
        ("I(x in {1, 3})", Indicator(sp.Eq(x, 1) | sp.Eq(x, 3))),
        ("(a, b)", sp.Tuple(a, b)),
        ("a [[1, 0], [0, 1/b]]", sp.ImmutableMatrix([[a, 0], [0, a / b]])),
        (r"\begin{pmatrix} a & 0 \\ 0 & b \end{pmatrix}", sp.ImmutableMatrix([[a, 0], [0, b]])),
        (0.1, sp.Rational(1, 10)),
        (0.3 * sp.Symbol("theta"), 3 * theta / 10),
    ],
)
def test_reads(source, meaning):
    assert read(source, SCOPE) == meaning


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("thetta", "Did you mean 'theta'"),
        ("1/2x", "above or below"),
        ("1/(1 - a)(1 + a)", "above or below"),
        ("e^-2x", "in the exponent"),
        ("√2x", "under the root"),
        ("1 000", "operator is missing"),
        ("(a + b", "never closed"),
        ("a + b)", "never opened"),
        ("a +", "ends too early"),
        ("", "empty"),
        ("x.func", "Unexpected character"),
        ("__import__('os')", "Unexpected"),
        ("\frac{1}{2}", "r'...'"),
        ("exp(a, b)", "takes 1 argument"),
        ("(x > 1) + 1", r"I\(...\)"),
        ("1/0", "divides by zero"),
        ("log(0)", "undefined"),
        ("9^9^9^9", "too large"),
        ("(2x)^99999999", "too large"),
        ("exp(10^9 log(2))", "too large"),
        ("exp(exp(exp(9)))", "too large"),
        ("(10^9)!", "too large"),
        ("binomial(10^9, 10^8)", "too large"),
        ("1e999999999", "digits"),
        ("(" * 100 + "x" + ")" * 100, "nested"),
        ("x" + "^x" * 100, "nested"),
        ("x + " * 5000 + "x", "limit"),
        (sp.Function("g")(x), "no definition"),
        (float("nan"), "not a number"),
        (object(), "Expected text"),
    ],
    ids=lambda value: str(value)[:20] if isinstance(value, str) else type(value).__name__,
)
def test_refuses(source, complaint):
    with pytest.raises(ss.InputError, match=complaint):
        read(source, SCOPE)


def test_an_error_points_at_its_place():
    with pytest.raises(ss.InputError) as caught:
        read("a*exp(-c*x)", SCOPE)
    *_, line, caret = str(caught.value).splitlines()
    assert line[caret.index("^")] == "c"


@pytest.fixture(scope="module")
def model():
    return ss.Normal(mean="a*t", sd=1, params="a real", covariates="t real")


def test_statistics_become_nodes(model):
    (sample,) = model._setting.experiment.samples
    (column, t), n = sample.columns, model.n
    first, total = samples.Observation(column, 1), samples.Total(column, n)
    X, i = sp.IndexedBase("X"), sp.Symbol("i")
    expected = [
        (["Xbar", r"\bar{X}", r"\bar X_n", "X̄", "mean(X)"], samples.Mean(column, n)),
        (["S2", "S^2", "S2(X)", "S_X^2"], samples.SampleVariance(column, n)),
        (["X1", "X_1", "X_{1}", "X[1]", X[1]], first),
        (["max(X)", "X_{(n)}", "order(X, n)"], samples.Maximum(column, n)),
        (
            ["sum(t*X)", r"\sum_{i=1}^n t_i X_i", r"\sum t_iX_i", r"\sum_j t_j X_j"],
            samples.Total(t * column, n),
        ),
        (["sum(X)", sp.Sum(X[i], (i, 1, n))], total),
        ([r"\sum_{k=2}^n X_k"], total - first),
        (["E(X)", "E[X1]"], Expected(first)),
        (["P(X > 1)"], Probability(first > 1)),
    ]
    for spellings, node in expected:
        assert [model.parse(spelling) for spelling in spellings] == [node] * len(spellings)


@pytest.mark.parametrize("source", ["X0", "X5", "order(X, 4)", "X_{1/2}", r"\sum_{i=1}^4 X_i"])
def test_observations_must_exist(model, source):
    with pytest.raises(ss.InputError, match="no observation"):
        model.iid(3).parse(source)


@pytest.mark.parametrize(
    "source",
    [r"\sum_i \sum_j (X_i - X_j)^2", "sum(Xi - Xj)", r"\sum_{i=1}^n (X_i - X)", "Sn"],
)
def test_two_indices_are_never_taken_for_one(model, source):
    with pytest.raises(ss.InputError):
        model.parse(source)


def test_any_text_is_read_or_refused(model):
    pieces = r"""X X1 Xbar a t n 2 0 0.5 oo + - * / ^ ! ( ) ( ) [ ] { } | , ; = < in and not ... _ sum(
        E( P( I( S2( max( order( root( argmax( integral( diff( hyper(
        log exp( \frac \sqrt \sum \int \begin{cases} & \\ \end{cases}"""
    source, outcomes = random.Random(0), set()
    for _ in range(4000):
        try:
            model.parse(" ".join(source.choices(pieces.split(), k=source.randint(1, 7))))
            outcomes.add("read")
        except ss.InputError:
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}


@pytest.mark.parametrize("source", ["2½", "max(X1, 1,000)", "X(n)", "X(1)"])
def test_text_that_would_be_misread(source):
    with pytest.raises(ss.InputError):
        ss.Poisson(mean="m").parse(source)


def test_an_unknown_word_declares_no_parameter():
    with pytest.raises(ss.InputError, match="natural"):
        ss.Model("k*exp(-k*x)", "x > 0", "k > 0; j natural")


def test_a_hypothesised_value_is_not_a_product_of_letters():
    model = ss.Model("nu*exp(-nu*u)", "u > 0", "nu > 0")
    assert "nu0" in str(model.kl_divergence("nu = nu0"))
