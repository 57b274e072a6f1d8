import pytest
from reduction_models import model

IDENTIFIABLE = [
    "normal cubed mean", "gamma curved", "von mises", "trinomial", "zero inflated", "uniform centre", "power",
    "discrete both ends", "cauchy", "weibull", "gompertz", "lomax", "burr", "kumaraswamy", "skew normal",
    "mirrored mixture", "negative binomial", "copula", "line", "probit", "uniform slope", "two normals",
]  # fmt: skip
NOT_IDENTIFIABLE = [
    "normal product mean", "normal sum mean", "zero inflated closed", "mirrored mixture signed",
    "mixture weight and mean",
]  # fmt: skip


@pytest.mark.parametrize("name", IDENTIFIABLE + NOT_IDENTIFIABLE)
def test_is_identifiable(name):
    assert bool(model(name).is_identifiable()) is (name in IDENTIFIABLE)


def test_a_constant_that_hides_the_parameter_is_excluded():
    assert str(model("normal known slope").is_identifiable()) == "True, for c != 0"
