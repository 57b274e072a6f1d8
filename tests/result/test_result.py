import json

import pytest
import sympy as sp

import symstat as ss

MODEL = ss.Model("lambda*exp(-lambda*x)", support="x > 0", params="lambda > 0")


@pytest.fixture(scope="module")
def result():
    return MODEL.variance("1/Xbar")


def test_every_rendering_has_the_steps_and_the_conditions(result):
    assert repr(result).endswith(", for n > 2")
    assert result.conditions == (MODEL.n > 2,)
    rules = [step.rule for step in result.steps]
    for shown in (
        result.text("full"),
        result.latex("full"),
        result.markdown("full"),
        json.dumps(result.as_dict()),
    ):
        assert all(rule in shown for rule in rules if rule.replace(" ", "").isalpha())
        assert "n > 2" in shown
    assert repr(result.steps).startswith(" 1. ")
    assert result._repr_latex_().startswith(r"$\displaystyle")


def test_names_reach_evaluate_in_every_spelling(result):
    spellings = [{"lambda_": 2}, {"at": {"λ": 2}}, {"at": {MODEL.params[0]: "4/2"}}]
    assert [result.evaluate(n=3, **spelling) for spelling in spellings] == [9, 9, 9]


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ({"n": 3, "lamda": 2}, "Did you mean 'lambda'"),
        ({"n": 3, "lambda_": 2, "at": {"lambda": 3}}, "twice"),
        ({"n": 2, "lambda_": 2}, "n > 2"),
        ({"n": 3}, "lambda"),
    ],
)
def test_evaluate_refuses(result, values, complaint):
    with pytest.raises(ss.InputError, match=complaint):
        result.evaluate(**values)


def test_a_fixed_size_may_be_repeated_but_not_contradicted():
    mean = MODEL.iid(3).expectation("sum(X)")
    assert mean.evaluate(n=3, lambda_=1) == 3
    with pytest.raises(ss.InputError, match="fixed at 3"):
        mean.evaluate(n=4, lambda_=1)


def test_a_summary_stands_in_for_the_data():
    assert MODEL.mle().evaluate(summary={"Xbar": 4}, n=25) == 0.25


def test_only_yes_or_no_answers_have_a_truth_value(result):
    assert MODEL.is_sufficient("Xbar").value is True
    assert MODEL.is_sufficient("Xbar").verify("yes")
    assert not MODEL.is_sufficient("Xbar").verify(False)
    with pytest.raises(TypeError):
        bool(result)


def test_a_vector_is_a_tuple():
    value = ss.Normal(mean="mu", var="v").mle().value
    assert isinstance(value, tuple)
    assert ss.text(value[0]) == "Xbar"


def test_steps_hold_the_users_symbols():
    x, rate = sp.symbols("x rate")
    steps = ss.Model(rate * sp.exp(-rate * x), support=x > 0, params=[rate > 0]).score().steps
    shown = [t for step in steps for t in getattr(step.display, "terms", ()) if isinstance(t, sp.Basic)]
    assert {s for term in shown for s in term.free_symbols if s.name == "rate"} == {rate}


def test_a_wrong_claim_is_explained():
    verdict = MODEL.umvue().verify("1/Xbar")
    assert not verdict
    assert ss.text(verdict.right) == "(n - 1)/sum(X)"
    assert "(n - 1)/sum(X)" in repr(verdict)


def test_what_does_not_apply_shows_its_working():
    with pytest.raises(ss.NotApplicable) as caught:
        ss.Uniform(low=0, high="theta").crlb()
    assert "theta" in str(caught.value)
    assert "cannot be interchanged" in " ".join(repr(caught.value.derivation).split())
    assert r"\theta" in caught.value.derivation.latex()


def test_compound_answers_print():
    assert "Gamma" in repr(MODEL.distribution("sum(X)"))
    assert "T = sum(X)" in repr(MODEL.exponential_family())
    table = ss.Poisson(mean="lam").compare(first="X1")
    assert table["first"]["bias"] == 0
    assert "first" in repr(table)
    assert "tabular" in table.latex()


@pytest.mark.parametrize("question", ["mle", "umvue", "moment_estimator", "crlb"])
@pytest.mark.parametrize("numbers", [[1.2, 3.4], 0.95, "3"])
def test_numbers_are_no_target(question, numbers):
    with pytest.raises(ss.InputError, match="function of the parameters"):
        getattr(ss.Exponential(mean="theta"), question)(numbers)
