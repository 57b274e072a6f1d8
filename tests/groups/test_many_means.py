"""Risk for many means, and Stein's identity."""

import pytest
from scipy import stats

import symstat as ss

MEANS = ss.Model("X_i ~ N(theta_i, 1)")


def test_james_stein_on_the_means_of_groups():
    model = ss.Model("X_ij ~ N(mu_i, 1), i = 1, ..., k, j = 1, ..., m")
    risk = model.risk("(1 - (k - 2)/(m*sum(Xbar_i^2, i)))*Xbar_i")
    inverse = stats.ncx2(5, 4 * 6).expect(lambda q: 1 / q)
    assert float(risk.evaluate(mu=[1, 0, 2, 0, -1], m=4)) == pytest.approx((5 - 9 * inverse) / 4)


def test_domination():
    assert (
        repr(MEANS.dominates("Xbar + (1 - (n - 3)/sum((X - Xbar)^2))*(X_i - Xbar)", "X_i"))
        == "True, for n > 3"
    )
    assert MEANS.dominates("max(1 - (n - 2)/sum(X^2), 0)*X_i", "X_i")
    assert not MEANS.dominates("(1 - 3*n/sum(X^2))*X_i", "X_i")
    assert not MEANS.dominates("X_i/2", "X_i")
    assert MEANS.risk("X_i/2").verify("(n + sum(theta_i^2, i))/4")


def test_the_hypotheses_of_steins_identity():
    with pytest.raises(ss.Undecided, match="jump"):  # the identity would give 2; at 0 it is 0.404
        MEANS.iid(1).risk("X_i - X_i/sqrt(sum(X^2))")
    small = ss.Model("X_i ~ N(theta_i, 1)", params="0 < theta_i < 1")
    assert small.dominates("X_i/2", "X_i")
    assert not MEANS.iid(2).dominates("(1 - 1/sum(X^2))*X_i", "X_i")
    assert MEANS.iid(2).dominates("X_i", "(1 - 1/sum(X^2))*X_i")
