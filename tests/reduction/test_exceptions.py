"""Where an argument for the general case breaks down: special constants, whole parameters, small samples."""

import pytest
import sympy as sp

import symstat as ss

COUNTS = "x = 0, 1, 2, ..."
WEIBULL = ("c*x^(c - 1)*exp(-x^c/b)/b", "x > 0", "b > 0", "c > 0")
SUBBOTIN = ("exp(-abs(x - t)^c)/(2*Gamma(1 + 1/c))", "x real", "t real", "c > 0")
POWER_MEAN = ("phi(x - t^c)", "x real", "t > 0", "c real")
POWER_SPREAD = ("phi((x - t)/t^c)/t^c", "x real", "t > 0", "c > 0")
TILTED = ("(1 + c*t*x)/2", "-1 < x < 1", "-1 < t < 1", "0 <= c <= 1")
BURR = ("c*k*x^(k - 1)/(1 + x^k)^(c + 1)", "x > 0", "k > 0", "c > 0")
MIXTURE = ("w*exp(-x) + (1 - w)*c*exp(-c*x)", "x > 0", "0 < w < 1", "c > 0")
FLOORED = ("1/t", "0 < x < t", "t > c", "c >= 0")
INFLATED = (
    "w*I(x == 0) + (1 - w)*binomial(c, x)*p^x*(1 - p)^(c - x)",
    "x = 0, 1, ..., c",
    "0 < w < 1; 0 < p < 1",
    "c = 1, 2, ...",
)
NORMAL = ("phi(x - t)", "x real", "t real")
TABLE = (
    "I(t == 1)*(I(x == 0) + I(x == 1))/2 + I(t == 2)*(I(x == 1) + I(x == 2) + 2*I(x == 3))/4",
    "x in {0, 1, 2, 3}",
    "t in {1, 2}",
)


def model(density, support, params, known=None, **options):
    return ss.Model(density, support=support, params=params, known=known, **options)


def coin(params, **options):
    return model("p^x*(1 - p)^(1 - x)", "x in {0, 1}", params, **options)


def covers(result, **values):
    rule = {name: sp.Rational(value) for name, value in values.items()}
    return all(c.subs({s: rule[s.name] for s in c.free_symbols}) for c in result.conditions)


@pytest.mark.parametrize(
    ("family", "question", "arguments", "special", "ordinary"),
    [
        (WEIBULL, "is_sufficient", ["sum(X)"], 1, 2),
        (WEIBULL, "is_sufficient", ["sum(X^5)"], 5, 1),
        (WEIBULL, "is_sufficient", ["(sum(X^7), sum(X^(5/2)))"], "5/2", 3),
        (SUBBOTIN, "is_sufficient", ["(sum(X), sum(X^2), sum(X^3))"], 4, 5),
        (("phi(x - t^c + t^7)", "x real", "t > 0", "c real"), "is_ancillary", ["X1"], 7, 1),
        (("phi(x - t^c)*phi(y - t^9)", "x real; y real", "t > 0", "c > 0"), "minimal_sufficient", [], 9, 1),
        (("phi(x - t*(2^c - 32))", "x real", "t real", "c real"), "minimal_sufficient", [], 5, 1),
        (POWER_MEAN, "minimal_sufficient", [], 0, 1),
        (POWER_MEAN, "is_ancillary", ["Xbar"], 0, 1),
        (POWER_SPREAD, "minimal_sufficient", [], "1/2", 1),
        (TILTED, "minimal_sufficient", [], 0, 1),
        (TILTED, "is_exponential_family", [], 0, 1),
        (BURR, "minimal_sufficient", [], 1, 2),
        (MIXTURE, "minimal_sufficient", [], 1, 2),
        (FLOORED, "is_complete", ["max(X)"], 0, 1),
        (FLOORED, "is_minimal_sufficient", ["max(X)"], 0, 1),
        (INFLATED, "is_identifiable", [], 1, 2),
        (("1/(1 + c*t)", "0 < x < 1 + c*t", "t > 0", "c >= 0"), "is_exponential_family", [], 0, 1),
        (("phi(x - c*t - c^2*t^2)", "x real", "t real", "c real"), "is_ancillary", ["X1"], 0, 1),
    ],
)
def test_a_constant_that_changes_the_answer_is_excluded(family, question, arguments, special, ordinary):
    result = getattr(model(*family), question)(*arguments)
    assert not covers(result, c=special, n=9)
    assert covers(result, c=ordinary, n=9)


def test_a_known_centre_is_no_exception():
    laplace = model("exp(-abs(x - c)/b)/(2*b)", "x real", "b > 0", "c real")
    assert str(laplace.is_sufficient("sum((X - c)^2)")) == "False, for n >= 2"


def test_two_points_carry_only_one_statistic():
    assert str(model(*INFLATED).exponential_family().dimension()) == "2, for c >= 2"


def test_an_answer_that_changes_over_an_interval_of_constants_is_not_given():
    with pytest.raises(ss.Undecided):  # sufficient just when c <= 0
        model("1/t", "0 < x < t", "t > 0", "c real").is_sufficient("max(abs(X - c))")
    with pytest.raises(ss.Undecided):  # sufficient just when c >= 0
        model("1/(t - c)", "c < x < t", "t > c", "c real").is_sufficient("max(X^2)")


@pytest.mark.parametrize(
    ("density", "support"), [("2*(x - k)", "k < x < k + 1"), ("(x - k + 1)/6", "x = k, k + 1, ..., k + 2")]
)
def test_the_order_statistic_is_not_minimal_when_the_sample_reveals_a_whole_parameter(density, support):
    with pytest.raises(ss.Undecided):
        model(density, support, "k = 0, 1, 2, ...").minimal_sufficient()


def test_twins_must_be_values_of_the_parameters():
    with pytest.raises(ss.Undecided):  # identifiable: a and b are the whole and fractional parts of the mean
        model("phi(x - a - b)", "x real", "a = 0, 1, 2, ...; 0 < b < 1").is_identifiable()


def test_two_levels_of_a_covariate_cannot_identify_a_parabola():
    parabola = model("phi(x - a - b*t - c*t^2)", "x real", "a real; b real; c real", covariates="t in {0, 1}")
    assert not parabola.is_identifiable()


def test_a_slope_of_zero_at_listed_values_is_no_invariance():
    assert not model("phi(x - t^3 + 3*t)", "x real", "t in {-1, 1}").is_ancillary("X1")
    assert model("phi(x - t)", "x real", "t in {-1, 1}").is_ancillary("sum(X^2)")


def test_an_infinite_natural_parameter_is_no_exponential_form():
    assert str(coin("0 <= p <= 1").is_exponential_family()) == "True, for 0 < p < 1"
    assert not coin("p in {0, 1/2}").is_exponential_family()
    assert model("k*x^(k - 1)*exp(-x^k)", "x > 0", "k in {1, 2}").is_exponential_family()


def test_a_witness_must_be_a_possible_sample():
    certain = coin("p in {0, 1}", n=2)
    assert certain.is_complete("(X1, X2)")
    assert certain.is_sufficient("X1")


def test_a_table_with_zeros():
    table = model(*TABLE, n=1)
    shares = [table.minimal_sufficient().evaluate([x]) for x in range(4)]
    assert shares == pytest.approx([0, 1 / 3, 1, 1])
    assert table.is_minimal_sufficient("min(X1, 2)")
    assert table.is_identifiable()


@pytest.mark.parametrize("density", ["max(0, 1 - abs(x - t))", "(1 + sign(x - t))*exp(t - x)/2"])
def test_a_support_may_move_without_an_indicator(density):
    assert not model(density, "x real", "t real").is_exponential_family()


def test_a_divisor_must_be_zero_with_no_probability():
    normal = model(*NORMAL)
    assert not normal.iid(2).is_sufficient("((median(X) - Xbar)*Xbar, median(X) - Xbar)")
    assert not normal.is_sufficient("(sum(X)*(sum(abs(X)) - sum(X)), sum(abs(X)) - sum(X))")
    assert str(normal.is_sufficient("((max(X) - min(X))*Xbar, max(X) - min(X))")) == "True, for n >= 2"


def test_the_first_and_last_observations_differ_only_from_two():
    line = model("phi(x - b*t)", "x real", "b real", covariates="t real")
    assert str(line.are_independent("X1", "Xn")) == "True, for n > 1"


def test_no_condition_holds_the_variable_of_a_law():
    density = "exp(-(x^2 - 2*r*x*y + y^2)/(2*(1 - r^2)))/(2*pi*sqrt(1 - r^2))"
    assert str(model(density, "x real; y real", "-1 < r < 1").is_ancillary("X1*Y2")) == "True, for n > 1"


def test_basu_for_counts_and_after_standardising():
    assert model("q*(1 - q)^x", COUNTS, "0 < q < 1").are_independent("min(X1, X2)", "X1 - X2")
    assert not model("phi((x - t)/s)/s", "x real", "t real; s > 0").are_independent("S2", "max(X) - min(X)")


def test_statistics_read_as_a_textbook_has_them():
    assert str(model("exp(k - x)", "x > k", "k = 0, 1, 2, ...").minimal_sufficient()) == "floor(min(X))"
    assert str(model("1/(pi*(1 + (x - t)^2))", "x real", "t real", n=1).minimal_sufficient()) == "X1"
    assert "l^sum(X)" in str(model("exp(-l)*l^x/x!", COUNTS, "l > 0").sufficient().steps)


def test_the_natural_space_knows_its_names():
    space = model("phi((x - t)/s)/s", "x real", "t real; s > 0").exponential_family().natural_space()
    assert space.verify("-2*eta2 > 0")
    assert not space.verify("eta2 <= 0")
    assert space.evaluate(eta1=3, eta2=-1)
    assert not space.evaluate(eta2=0)


def test_an_answer_that_a_special_design_would_change_says_so():
    line = model("phi(x - b*t)", "x real", "b real", covariates="t real")
    assert str(line.is_sufficient("sum(X)")) == "False, for n >= 2 and t in general position"
    assert str(line.is_sufficient("sum(t*X)")) == "True"
    assert line.minimal_sufficient().verify("sum(t*X)")
