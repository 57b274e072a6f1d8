"""Answers that hold for every function, against the same question on one member of the class."""

import pickle

import pytest
import sympy as sp

import symstat as ss

NATURAL = ss.Model("h(x)*exp(t*x - A(t))", "x real", "t real", functions="h(x) > 0; A(t)")
LOCATION = ss.Model("f(x - t)", "x real", "t real", functions="f(x) > 0")


def test_a_lower_truncation_family_agrees_with_its_member():
    general = ss.Model("c(t)*h(x)", "x > t", "t real", functions="h(x) > 0; c(t) > 0").umvue("t")
    member = ss.Model("exp(t - x)", "x > t", "t real").umvue("t")
    data = [1.5, 2.5, 4]
    assert float(general.evaluate(data, h="exp(-x)")) == pytest.approx(float(member.evaluate(data)))


def test_convergence_that_turns_on_the_function_is_a_condition():
    found = LOCATION.expectation("X1 - X2")
    assert found.evaluate(f="phi(x)", t=0, n=2) == 0
    with pytest.raises(ss.InputError):
        found.evaluate(f="1/(pi*(1 + x^2))", t=0, n=2)


def test_a_target_may_blow_up_at_the_end_of_its_range():
    found = ss.Uniform(low=0, high="t").assume(functions="g(t)").umvue("g(t)")
    assert float(found.evaluate([1, 2, 1, 1], g="1/t^3")) == pytest.approx(1 / 32)
    with pytest.raises(ss.InputError):
        found.evaluate([1, 2], g="1/t^3")


def test_one_example_does_not_prove_a_claim():
    information = NATURAL.information()
    assert information.verify("n*A''(t)")
    assert not information.verify("n*A'(t)")
    with pytest.raises(ss.Undecided):
        information.verify("n")  # so it is for the normal


def test_sympy_functions_serve_and_answers_pickle():
    x, t = sp.symbols("x t", real=True)
    h, a = sp.Function("h", positive=True), sp.Function("A", real=True)
    found = ss.Model(h(x) * sp.exp(t * x - a(t)), sp.S.Reals, [t]).expectation("X1")
    assert str(pickle.loads(pickle.dumps(found))) == "A'(t)"


@pytest.mark.parametrize("functions", ["h", "h(x, y)", "h(x) > 1", "t(x)"])
def test_a_bad_declaration_is_refused(functions):
    with pytest.raises(ss.InputError, match="In functions"):
        ss.Model("h(x - t)", "x real", "t real", functions=functions)


def test_an_unknown_law_answers_nothing_that_needs_its_density():
    with pytest.raises(ss.Undecided):
        ss.UnknownDensity(moments="mu, v").probability("X1 > 0")
