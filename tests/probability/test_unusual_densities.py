"""Quantiles, information and chances of shifted, truncated, piecewise and trigonometric densities."""

import pytest
from scipy import stats

import symstat as ss
from symstat.probability.laws import questions as law_questions

LAPLACE = ("exp(-|x - a|)/2", "x real", "a real")
TRIANGLE = ("2*x/a*I(x < a) + 2*(1 - x)/(1 - a)*I(x >= a)", "0 < x < 1", "0 < a < 1")
APART = ("(I(x < 1) + I(x > 1 + a))/2", "0 < x < 2 + a", "a > 0")


def model(density, support, params, **more):
    return ss.Model(density, support=support, params=params, **more)


@pytest.mark.parametrize(
    ("family", "law"),
    [
        (("a*exp(-x)/(1 + exp(-x))^(a + 1)", "x real", "a > 0"), stats.genlogistic),
        (("2*a*x*exp(-x^2)*(1 - exp(-x^2))^(a - 1)", "x > 0", "a > 0"), lambda a: stats.exponweib(a, 2)),
        (("a/(x^(a + 1)*(1 - 2^(-a)))", "1 < x < 2", "a > 0"), lambda a: stats.truncpareto(a, 2)),
        (LAPLACE, stats.laplace),
    ],
)
def test_quantile_of_the_largest_observation(family, law):
    found = model(*family).distribution("max(X)").quantile(0.7)
    assert "root" not in repr(found)
    assert float(found.evaluate(a=1.5, n=4)) == pytest.approx(law(1.5).ppf(0.7**0.25))


@pytest.mark.parametrize(("family", "law"), [(LAPLACE, stats.laplace), (TRIANGLE, stats.triang)])
def test_the_level_and_the_parameter_choose_the_piece(family, law):
    found = model(*family).distribution("X1").quantile("p")
    assert "root" not in repr(found)
    for p in (0.1, 0.25, 0.5, 0.9):
        assert float(found.evaluate(a=0.25, p=p)) == pytest.approx(law(0.25).ppf(p))


def test_a_quantile_at_a_gap_is_the_least_value():
    law = model(*APART).distribution("X1")
    assert [repr(law.quantile(p)) for p in (0.25, 0.5, 0.75)] == ["1/2", "1", "a + 3/2"]


@pytest.mark.parametrize(
    ("family", "expected"),
    [
        (("(x - a)^2*exp(-(x - a)/2)/16", "x > a", "a real"), 1 / 4),
        (("15*(1 - (x - a)^2)^2/16", "a - 1 < x < a + 1", "a real"), 10),
        (("(1 + a*sin(x))/(2*pi)", "0 < x < 2*pi", "-1 < a < 1"), 0.25 / 0.36),
        (("(1 + a*cos(x))/pi", "0 < x < pi", "0 < a < 1"), 0.25 / 0.36),
        (("(1 - a^2)/(2*pi*(1 + a^2 - 2*a*cos(x)))", "-pi < x < pi", "0 < a < 1"), 2 / 0.64**2),
        (("(1 + cos(x - a))/(2*pi)", "a - pi < x < a + pi", "a real"), 1),
    ],
)
def test_information_is_closed(family, expected):
    found = model(*family).information()
    assert "integral" not in repr(found)
    assert float(found.evaluate(a=0.6, n=1)) == pytest.approx(expected)


def test_a_pole_on_the_circle_gives_no_finite_mean():
    with pytest.raises(ss.SymstatError):
        model("(1 + a*sin(x))/(2*pi)", "0 < x < 2*pi", "0 < a < 1").expectation("1/(1 + cos(X1))").evaluate(
            a=0.5
        )


def test_a_rare_value_of_a_sum_is_checked():
    m = model("p*(1 - p)^x", "x = 0, 1, ...", "1/2 < p < 1")
    assert "convolution" in m.distribution("sum(X)").pdf(15).check().detail
    assert m.distribution("Xbar").cdf(1).check()


def test_a_wrong_chance_of_a_rare_value_is_refuted(monkeypatch):
    right = law_questions.simplified
    monkeypatch.setattr(law_questions, "simplified", lambda value, domain: right(value, domain) * 1001 / 1000)
    assert model("p*(1 - p)^x", "x = 0, 1, ...", "1/2 < p < 1").distribution("sum(X)").pdf(14).check().refuted


@pytest.mark.parametrize(
    ("density", "first", "target", "least"),
    [
        ("a*(1 - a)^(x - 1)", 1, "a", 2),
        ("a*(1 - a)^(x - 2)", 2, "a^3", 4),
        ("a*(1 - a)^(x - 1)", 1, "P(X1 > 2)", 3),
        ("exp(-a)*a^x/x!", 0, "P(X1 = 3)", 2),
    ],
)
def test_a_umvue_states_the_sizes_that_its_formula_covers(density, first, target, least):
    m = model(density, f"x = {first}, {first + 1}, ...", "0 < a < 1")
    found, expected = m.umvue(target), 0 if "P" in target else 1
    with pytest.raises(ss.InputError, match=f"needs n > {least - 1}"):
        found.evaluate(data=[first] * (least - 1))
    assert found.evaluate(data=[first] * least) == expected
    assert m.iid(least - 1).umvue(target).evaluate(data=[first] * (least - 1)) == expected


def test_a_refused_mean_names_the_constants_that_escape():
    m = model("a/x^2", "x > a", "a > 0", known="c real")
    for ask in (m.expectation, m.variance):
        with pytest.raises(ss.NotApplicable, match="holds for c != 1"):
            ask("(c - 1)*Xbar")
    with pytest.raises(ss.NotApplicable, match=r"does not exist\.$"):
        m.expectation("(c^2 + 1)*X1")


def test_a_mass_typed_from_its_tail_telescopes():
    model = ss.Model("q^(x^3) - q^((x + 1)^3)", "x = 0, 1, 2, ...", "0 < q < 1")
    assert model.probability("X1 >= 2").value == model.parse("q^8")
