"""Tests of hypotheses, against SciPy and against sums over the sample space."""

import math

import pytest
from scipy import stats

import symstat as ss

NORMAL = ss.Normal(mean="mu", var="v")
UNIT_NORMAL = ss.Normal(mean="mu", var=1)
POISSON = ss.Poisson(mean="lam")
UNIFORM = ss.Uniform(low=0, high="theta")
SHIFTED = ss.Model("exp(-(x - a)/s)/s", support="x > a", params="a real; s > 0")
XS = [1.2, 3.4, 2.1, -0.6, 0.3]


def at(result, *data, **values):
    return float(result.evaluate(*data, **values))


def near(number):
    return pytest.approx(number, rel=1e-9)


def binomials(first, second):
    return ss.Joint(
        *(
            ss.Model(
                f"binomial({k}, {x})*{p}^{x}*(1 - {p})^({k} - {x})",
                support=f"{x} = 0, 1, ..., {k}",
                params=f"0 < {p} < 1",
                n=1,
            )
            for k, x, p in ((first, "x", "p"), (second, "y", "q"))
        )
    )


@pytest.mark.parametrize(
    ("null", "side"),
    [("mu <= 0", "greater"), ("mu < 0", "greater"), ("mu >= 0", "less"), ("mu = 0", "two-sided")],
)
def test_the_t_test_falls_out_of_the_normal_model(null, side):
    assert at(NORMAL.test(null).p_value(), XS) == near(stats.ttest_1samp(XS, 0, alternative=side).pvalue)


def test_the_exact_one_sided_ratio_test_has_an_atom_at_zero():
    p = NORMAL.test("mu <= 0", method="lr").p_value(exact=True)
    assert at(p, XS) == near(stats.ttest_1samp(XS, 0, alternative="greater").pvalue)
    assert at(p, [-x for x in XS]) == 1


def test_the_exact_conditional_test_of_two_proportions_is_fishers():
    p = binomials(9, 7).test("p <= q").p_value()
    assert at(p, {"x": [7], "y": [2]}) == near(stats.fisher_exact([[7, 2], [2, 5]], "greater").pvalue)


def test_the_exact_conditional_test_of_two_counts_is_binomial():
    other = ss.Model("exp(-b)*b^y/y!", support="y = 0, 1, ...", params="b > 0", n="m")
    p = ss.Joint(POISSON, other).test("lam <= b").p_value()
    assert at(p, {"x": [4, 2, 5], "y": [1, 0, 3, 2]}) == near(stats.binom.sf(10, 17, 3 / 7))


def test_a_test_conditional_on_an_ancillary():
    m = ss.Uniform(low="t - 1", high="t + 1", params="t real")
    test = m.test("t <= 0", statistic="(min(X) + max(X))/2", given="max(X) - min(X)")
    # Given a range of 1, the midrange is uniform within 1/2 of t.
    assert at(test.p_value(), [-0.2, 0.1, 0.8]) == near(0.2)


def test_unbiased_cuts_of_a_count_are_whole_numbers_that_meet_both_conditions():
    test = POISSON.iid(5).test("lam = 1")
    weights = [at(test.reject(), [k, 0, 0, 0, 0]) for k in range(40)]
    masses = stats.poisson.pmf(range(40), 5)
    assert sum(weights * masses) == near(0.05)
    assert sum(weights * masses * range(40)) == near(0.05 * 5)
    assert "sum(X) < 1 or sum(X) > 10" in repr(test)
    assert "with probability 0.675472" in repr(test)


def test_the_power_counts_the_ties_where_the_support_moves():
    m = ss.Model("1/N", support="x = 1, 2, ..., N", params="N = 1, 2, ...")
    assert at(m.test("N = 10").power(), N=10, n=3) == near(0.05)


def test_data_that_the_null_rules_out_have_p_value_zero_whatever_the_nuisance():
    p = SHIFTED.test("a = 0", method="lr").p_value()
    assert at(p, [-0.5, 1, 4]) == 0
    assert at(p, [0.5, 1, 4.5]) == near(0.75**2)


def test_data_that_all_of_a_thick_null_rules_out_have_p_value_zero():
    p = ss.Model("exp(t - x)", support="x > t", params="t real").test("t >= 1", method="lr").p_value()
    assert [at(p, [x, 3]) for x in (0.5, 2)] == [0, 1]


def test_the_tails_balance_where_the_natural_parameter_is_stationary():
    power = ss.Model("phi(x - t^3)", support="x real", params="t real").test("t = 0").power()
    z = stats.norm.isf(0.025)
    assert at(power, t=1, n=4) == near(stats.norm.sf(z - 2) + stats.norm.cdf(-z - 2))


def test_an_attainable_level_needs_no_randomising():
    reject = ss.Bernoulli(p="p").iid(5).test("p = 0.5", alpha=0.0625).reject()
    assert [at(reject, [1] * k + [0] * (5 - k)) for k in range(6)] == [1, 0, 0, 0, 0, 1]


def test_neyman_pearson_orders_a_table_by_its_ratios():
    density = "(1 - h)/4 + h*(0.1*I(x = 1) + 0.5*I(x = 2) + 0.1*I(x = 3) + 0.3*I(x = 4))"
    m = ss.Model(density, support="x = 1, 2, 3, 4", params="h in {0, 1}", n=1)
    reject = m.test("h = 0", "h = 1", alpha=0.6).reject()
    assert [at(reject, [x]) for x in (1, 2, 3, 4)] == near([0.2, 1, 0.2, 1])


def test_a_whole_parameter_has_a_monotone_ratio():
    density = "binomial(D, x)*binomial(12 - D, 3 - x)/binomial(12, 3)"
    test = ss.Model(density, support="x = 0, 1, 2, 3", params="D = 0, 1, ..., 12", n=1).test("D <= 4")
    law = stats.hypergeom(12, 4, 3)
    assert at(test.reject(), [2]) == near((0.05 - law.pmf(3)) / law.pmf(2))


def test_the_exact_ratio_test_of_a_count_takes_zero_log_zero_as_zero():
    power = ss.Bernoulli(p="p").iid(6).test("p = 0.3", method="lr", exact=True).power()
    assert at(power, p=0.3) == near(0.05)


@pytest.mark.parametrize(("null", "sign"), [("abs(mu) <= 1", -1), ("abs(mu) >= 1", 1)])
def test_the_p_value_for_an_interval(null, sign):
    between = stats.norm.cdf(2 * (1.5 - 1)) - stats.norm.cdf(2 * (-1.5 - 1))
    assert at(UNIT_NORMAL.test(null).p_value(), [1, 2, 1, 2]) == near((sign < 0) + sign * between)


def test_a_quantile_of_a_law_in_pieces_is_solved():
    m = ss.Model("exp(-abs(x - t))/2", support="x real", params="t real", n=1)
    assert repr(m.test("t = 0", "t = 1")) == "reject when X1 > log(10)"


def test_a_best_test_whose_law_is_unknown_still_has_its_form():
    m = ss.Gamma(shape="a", rate=1)
    test = m.test("a <= 1", method="ump")
    assert repr(test) == "reject when sum(log(X)) is large"
    with pytest.raises(ss.Undecided, match="no null law"):
        test.region()
    assert m.test("a <= 1").method == "lr"


def test_the_default_ends_with_a_pivot():
    test = SHIFTED.test("s <= 1")
    assert test.method == "exact"
    assert at(test.p_value(), [1, 2, 6]) == near(stats.chi2.sf(12, 4))


def test_the_ratio_test_refuses_an_alternative_that_keeps_away_from_the_null():
    with pytest.raises(ss.Undecided):
        UNIT_NORMAL.test("mu = 0", "mu > 1", method="lr")


def test_a_curved_family_has_no_best_test():
    m = ss.Normal(mean="t", sd="t", params="t > 0")
    with pytest.raises(ss.NotApplicable, match="depends on the alternative"):
        m.test("t = 1", "t > 1", method="ump")


def test_size_and_unbiasedness_of_a_given_region():
    test = UNIFORM.test("theta <= 1", region="max(X) > 0.9")
    assert at(test.size(), n=3) == near(1 - 0.9**3)
    assert test.is_unbiased()
    assert not ss.Exponential(rate="lam").iid(5).test("lam = 1", method="exact").is_unbiased()


def test_consistency():
    m = ss.Exponential(rate="lam")
    assert m.test("lam >= 1").is_consistent()
    assert not m.test("lam >= 1", region="X1 > 2").is_consistent()
    assert not m.test("lam > 1").is_consistent()  # the alternative holds the boundary


def test_local_power_is_noncentral():
    power = POISSON.test("lam = 2", method="score").power(local=True)
    assert at(power, lam=2.5, n=30) == near(stats.ncx2.sf(stats.chi2.isf(0.05, 1), 1, 30 * 0.25 / 2))


def test_sample_size():
    z = stats.norm.isf(0.05) + stats.norm.isf(0.1)
    assert UNIT_NORMAL.test("mu <= 0").sample_size(0.9, at="mu = 0.5").value == math.ceil((z / 0.5) ** 2)


def test_the_steps_derive_the_critical_value_and_tell_the_fits_apart():
    assert "P(T > c) + gamma * P(T = c) = 0.05" in POISSON.test("lam <= lam0").text()
    test = NORMAL.test("mu = 0", method="wald")
    assert test.df().text().startswith("Degrees of freedom: Wald test")
    assert not test.df().conditions
    assert "v_tilde" in NORMAL.test("mu = 0", method="lr").text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"null": "mu <= 1", "alternative": "mu > 0"}, "overlap"),
        ({"null": "Xbar > 0"}, "depends on the data"),
        ({"null": "mu = 0", "alpha": 5}, "strictly between 0 and 1"),
        ({"null": "mu <= 0", "method": "np"}, "two simple hypotheses"),
    ],
)
def test_bad_questions_name_their_fault(arguments, message):
    with pytest.raises(ss.InputError, match=message):
        UNIT_NORMAL.test(**arguments)


def test_a_statistic_on_a_wider_lattice_is_counted():
    model = ss.Model("p^(x/3)*(1 - p)^(1 - x/3)", "x in {0, 3}", "0 < p < 1")
    assert float(model.test("p <= 1/2").power().evaluate(n=40, p=0.5)) == pytest.approx(0.05)
    test = ss.Poisson(mean="a").test("a <= 1", statistic="Xbar")
    assert float(test.power().evaluate(n=4, a=1)) == pytest.approx(0.05)


def test_a_bound_on_the_parameter_does_not_hide_the_ratio():
    assert ss.Model("1/t", "0 < x < t", "t >= 2").test("t <= 3").method == "ump"


def test_a_ratio_that_is_even_in_the_statistic_is_not_monotone():
    assert not ss.Model("exp(-x/s)/(s*(1 + exp(-x/s))^2)", "x real", "s > 0", n=1).has_mlr("X1")


def test_a_likelihood_ratio_with_an_exact_law_is_one_formula():
    statistic = ss.Uniform(low=0, high="b").test("b = 1", method="lr").statistic()
    assert statistic.verify(statistic.value)
    assert not statistic.verify(2 * statistic.value)


def test_simple_hypotheses_at_the_ends_of_the_range():
    model = ss.Model(
        "(1 - b)/3 + b*(2*I(x = 1) + I(x = 2) + 5*I(x = 3))/8", "x = 1, 2, 3", "0 <= b <= 1", n=1
    )
    reject = model.test("b = 0", "b = 1", method="np", alpha=0.5).reject()
    assert [float(reject.evaluate([x])) for x in (1, 2, 3)] == pytest.approx([0.5, 0, 1])


def test_a_cell_that_one_hypothesis_rules_out_is_not_merged_with_another():
    model = ss.Model("(1 - b)/3 + b*(I(x = 2) + 3*I(x = 3))/4", "x = 1, 2, 3", "0 <= b <= 1", n=1)
    with pytest.raises(ss.Undecided, match="may be 0"):
        model.test("b = 0", "b = 1", method="np", alpha=0.5).reject()


def test_the_ratio_is_that_of_the_two_suprema():
    test = POISSON.test("lam <= 2", method="lr")
    assert test.ratio().evaluate([2, 0, 3, 1]) == 1
    assert float(test.ratio().evaluate([1, 4, 5])) == pytest.approx(math.exp(4) * 0.6**10)
    assert test.ratio().check()


@pytest.mark.parametrize("null", ["mu = 0", "mu <= 0", "v = 2", "v >= 2"])
def test_an_exact_ratio_test_rejects_in_the_tails_of_a_pivot(null):
    region = NORMAL.test(null, method="lr", exact=True).region()
    assert "log" not in str(region).split("Quantile")[0]
    assert region.check()
