import pytest

import symstat as ss


def test_samples_get_their_own_names():
    joint = ss.Joint(ss.Poisson(mean="a"), ss.Poisson(mean="a*b", params="a > 0; b > 0"))
    assert ss.text(joint.n) == "(n, m)"
    assert ss.text(joint.params) == "(a, b)"
    assert joint.expectation("sum(X) + sum(Y)").evaluate(n=2, m=3, a=1, b=10) == 32
    assert joint.iid(2, 3).expectation("sum(X) + sum(Y)").evaluate(a=1, b=10, m=3) == 32


@pytest.mark.parametrize(
    ("second", "complaint"),
    [
        (lambda: ss.Bernoulli(p="a"), "different ranges"),
        (lambda: ss.Poisson(mean="a", known="a"), "a parameter in one"),
        (lambda: ss.Poisson(mean="b", variable="u"), "use the name 'u'"),
        (lambda: ss.Poisson(mean="b", n="a"), "sample size in one"),
    ],
)
def test_joined_models_must_agree(second, complaint):
    with pytest.raises(ss.InputError, match=complaint):
        ss.Joint(ss.Poisson(mean="a", variable="u"), second())


def test_a_change_leaves_the_model_alone():
    model = ss.Poisson(mean="a")
    assert model.iid(4).assume("c > a").n == 4
    assert str(model.n) == "n"
    for change in (lambda: model.parse("c"), lambda: model.assume("a > 1"), lambda: model.iid("a")):
        with pytest.raises(ss.InputError):
            change()


@pytest.mark.parametrize(
    ("model", "equations", "params", "ranges", "mean"),
    [
        (ss.Poisson(mean="a"), "u = log(a)", None, "u real", "exp(u)"),
        (ss.Poisson(mean="a"), "a = 1/u", None, "u > 0", "1/u"),
        (ss.Poisson(mean="a"), "u = exp(-a)", None, "0 < u < 1", "-log(u)"),
        (ss.Poisson(mean="a"), "a = u^2", "u > 0", "u > 0", "u^2"),
        (ss.Gamma(shape="a", scale="b"), "u = a*b; v = a*b^2", None, "u > 0; v > 0", "u"),
        (ss.Gamma(shape="a", scale="b"), "b = u/a", None, "a > 0; u > 0", "u"),
        (ss.Uniform(low="a", high="b"), "u = (a + b)/2; w = b - a", None, "u real; w > 0", "u"),
    ],
)
def test_reparametrize(model, equations, params, ranges, mean):
    changed = model.reparametrize(equations, params)
    assert ss.text(changed._setting.experiment.params) == ranges
    assert repr(changed.expectation("X1")) == mean


@pytest.mark.parametrize(
    ("equations", "params"),
    [("u = mu^2", None), ("u = mu/s", None), ("s = u", "u real"), ("u = X1", None), ("u = 1/mu", None)],
)
def test_a_map_that_is_not_one_to_one_is_refused(equations, params):
    with pytest.raises(ss.InputError):
        ss.Normal(mean="mu", sd="s").reparametrize(equations, params)
