import pytest
from textbook import CAUCHY, GAMMA, NORMAL

import symstat as ss


@pytest.mark.parametrize(
    "density",
    [
        "k/b*(x/b)^(k - 1)*exp(-(x/b)^k)",
        "k*x^(k - 1)/(b^k*exp(x^k/b^k))",
        "exp(log(k/x) + k*log(x/b) - exp(k*log(x/b)))",
    ],
)
def test_the_arrangement_of_the_density_does_not_matter(density):
    assert ss.Model(density, "x > 0", "k > 0; b > 0").crlb("k").verify("6*k^2/(pi^2*n)")


def test_orthogonal_parameters():
    assert GAMMA.information().verify("[[n*k/u^2, 0], [0, n*(trigamma(k) - 1/k)]]")


def test_an_end_may_move_where_the_density_vanishes_fast():
    m = ss.Model("(x - a)^(k - 1)*exp(a - x)/Gamma(k)", "x > a", "a real", known="k > 0")
    found = m.information()
    assert found.verify("n/(k - 2)")
    with pytest.raises(ss.InputError):
        found.evaluate(k=1, n=3)


@pytest.mark.parametrize(
    ("density", "support", "params", "reason"),
    [
        ("(x - a)*exp(a - x)", "x > a", "a real", "support"),
        ("I(x < p)/(2*p) + I(x >= p)/(2*(1 - p))", "0 < x < 1", "0 < p < 1", "jump"),
        ("binomial(N, x)/2^N", "x = 0, 1, ..., N", "N = 1, 2, ...", "discrete"),
    ],
)
def test_a_failure_of_regularity_is_explained(density, support, params, reason):
    with pytest.raises(ss.NotApplicable, match=reason):
        ss.Model(density, support, params).crlb()


def test_a_jump_in_the_parameter_is_left_out():
    with pytest.raises(ss.InputError, match="a != 0"):
        ss.Model("phi(x - a - I(a > 0))", "x real", "a real").information().evaluate(a=0, n=2)


def test_a_singular_information_bounds_only_estimable_targets():
    m = ss.Model("phi(x - a - b)", "x real", "a real; b real")
    assert m.crlb("a + b").verify("1/n")
    with pytest.raises(ss.NotApplicable):
        m.crlb("a")


@pytest.mark.parametrize(
    ("m", "regular"),
    [
        (NORMAL, True),
        (CAUCHY, True),
        (ss.Model("exp(-abs(x - a))/2", "x real", "a real"), False),
        (ss.Model("phi(x - a^3)", "x real", "a real"), False),
        (ss.Model("phi(x - a)", "x real", "a >= 0"), False),
    ],
)
def test_regularity(m, regular):
    assert bool(m.is_regular()) is regular


def test_a_stabiliser_rises_on_both_sides_of_a_kink():
    found = ss.Model("phi(x - a - abs(a)/2)", "x real", "a real").variance_stabilizer()
    assert [found.evaluate(a=a) for a in (-2, 2)] == [-1, 3]


@pytest.mark.parametrize(
    ("m", "statistic", "information"),
    [
        (ss.Model("exp(a - x)", "x > a", "a real"), "sum(X)", "n^2/(n - 2)"),
        (ss.Exponential(rate="b"), "min(X1, 1)", "(1 - exp(-b))/b^2"),
        (ss.Model("1/h", "0 < x < h", "h > 1"), "I(X1 < 1)", "1/(h^2*(h - 1))"),
    ],
)
def test_information_in_a_statistic(m, statistic, information):
    assert m.information(statistic=statistic).verify(information)
