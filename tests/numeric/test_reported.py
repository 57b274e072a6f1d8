"""Evaluated numbers and matrices in NumPy."""

import pickle

import mpmath
import numpy as np
import pytest

import symstat as ss

NORMAL = ss.Normal(mean="mu", sd="sigma")
EXPECTED = np.diag([2.5, 5])


def information():
    return NORMAL.information().evaluate(n=10, mu=0, sigma=2, digits=30)


def test_numbers_are_doubles_to_numpy():
    estimates = NORMAL.mle().evaluate([1, 3])
    mean = estimates[0]
    assert np.array(estimates).dtype == np.asarray(mean).dtype == float
    assert np.log(mean) == np.log(2) and np.isfinite(mean) and np.isclose(mean, 2)
    assert np.linalg.norm(estimates) == pytest.approx(5**0.5)
    for product in (mean * np.ones(2), np.ones(2) * mean):
        assert product.dtype == float and product.tolist() == [2, 2]


def test_a_matrix_keeps_its_shape():
    m = information()
    assert m.shape == np.asarray(m).shape == (2, 2)
    np.testing.assert_allclose(np.linalg.inv(m), np.linalg.inv(EXPECTED))
    for work in (
        lambda a: a @ np.ones(2),
        lambda a: np.ones(2) @ a,
        lambda a: a + np.eye(2),
        lambda a: np.eye(2) - a,
        lambda a: (2 * a - a / 2).T,
        lambda a: -a @ a,
        lambda a: a * np.float64(2),
    ):
        np.testing.assert_allclose(np.array(work(m)), work(EXPECTED), strict=True)
    assert np.array(m**-1)[0, 0] == 0.4 and mpmath.det(m) == 12.5


def test_they_pickle_with_their_digits():
    for value in (information() / 3, NORMAL.mle().evaluate([1, 3, 4], digits=30)):
        copy = pickle.loads(pickle.dumps(value))
        assert copy == value and str(copy) == str(value)
