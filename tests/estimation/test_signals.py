"""Bounds for a signal in noise, against the Jacobian of the signal taken in numbers."""

import numpy as np
import pytest

import symstat as ss

T = np.arange(1.0, 8)
AT = {"A": 1.5, "B": 2.5, "w": 0.7}
SIGNALS = {
    "B + A*sin(w*i)": lambda A, B, w: B + A * np.sin(w * T),
    "A*exp(-B*i/9)*cos(w*i)": lambda A, B, w: A * np.exp(-B * T / 9) * np.cos(w * T),
    "A*cos(B*i + w*i^2)": lambda A, B, w: A * np.cos(B * T + w * T**2),
    "A*i*cos(w*i) + B": lambda A, B, w: A * T * np.cos(w * T) + B,
    "w + A*i/(B + i)": lambda A, B, w: w + A * T / (B + T),
}


def jacobian(signal):
    return np.array([signal(**AT | {k: v + 1e-20j}).imag * 1e20 for k, v in AT.items()])


@pytest.mark.parametrize("mean", SIGNALS)
def test_in_normal_noise(mean):
    m = ss.Model(f"Y_i ~ N({mean}, 2)", params="A > 0; B > 0; w > 0")
    slopes = jacobian(SIGNALS[mean])
    assert float(m.crlb("w").evaluate(n=7, **AT)) == pytest.approx(np.linalg.inv(slopes @ slopes.T / 2)[2, 2])


def test_in_counts():
    m = ss.Model("Y_i ~ Poisson(B + A*sin(w*i))", params="A > 0; B > A; w > 0")
    signal = SIGNALS["B + A*sin(w*i)"]
    found = np.array(m.information().evaluate(n=7, **AT).tolist(), float)
    np.testing.assert_allclose(found, jacobian(signal) / signal(**AT) @ jacobian(signal).T)


def test_a_geometric_signal_has_a_closed_bound():
    m = ss.Model("Y_i ~ N(A*r^i, 1)", params="A real", known="0 < r < 1")
    assert "sum" not in str(m.crlb())
    assert m.crlb().verify("(1 - r^2)/(r^2*(1 - r^(2*n)))")


def test_amplitudes_that_cannot_be_told_apart():
    with pytest.raises(ss.NotApplicable):
        ss.Model("Y_i ~ N(A*B*cos(i), 1)", params="A > 0; B > 0").crlb("A")
