"""Nulls that tie two normal means, among them curves with several branches and ratios of either sign."""

import numpy as np

from hunt import oracles
from hunt.formulas import put, value
from hunt.outcomes import NotJudged

# Each null, and its branches as (a, b) in a free u.
CURVES = {
    "a = k*b": ["(k*u, u)"],
    "a - b = k": ["(u + k, u)"],
    "a*b = 0": ["(u, 0*u)", "(0*u, u)"],
    "a*b = k*a": ["(u, k + 0*u)", "(0*u, u)"],
    "(a - k)*(b - j) = 0": ["(u, j + 0*u)", "(k + 0*u, u)"],
    "a^2 = k^2*b^2": ["(k*u, u)", "(-k*u, u)"],
    "a*(a - k*b) = 0": ["(k*u, u)", "(0*u, u)"],
    "a = k or b = j": ["(u, j + 0*u)", "(k + 0*u, u)"],
    "a/b = k": ["(k*u, u)"],
    "a = k*b^2": ["(k*u^2, u)"],
    "abs(a) = abs(b - j)": ["(u, j + u)", "(u, j - u)"],
}
REGIONS = (
    "a <= k*b",
    "a/b <= k",
    "a/b >= k",
    "a - b >= k",
    "a*b <= k*b",
    "a^2 <= b^2",
    "(a - j)/b <= k",
    "a != b",
)


def drawn(trial):
    numbers = {name: trial.pick("1", "2", "-1", "1/2", "3", "-3/2") for name in "jk"}
    return numbers, trial.ss.Joint(*(trial.ss.Normal(mean=name, sd=1) for name in "ab"))


def curve(trial):
    form, (numbers, m) = trial.pick(*CURVES), drawn(trial)
    statistic = m.test(put(form, **numbers), method="lr").statistic()
    u = np.linspace(-20, 20, 20001)
    branches = np.hstack([value(put(branch, **numbers), {"u": u}) for branch in CURVES[form]])
    for _ in range(3):
        x, y = ([round(trial.rng.uniform(-4, 4), 2) for _ in range(size)] for size in (2, 3))
        distances = 2 * (np.mean(x) - branches[0]) ** 2 + 3 * (np.mean(y) - branches[1]) ** 2
        trial.agree(statistic.evaluate({"x": x, "y": y}), oracles.Number(distances.min(), 0.01))
    return statistic


def region(trial):
    numbers, m = drawn(trial)
    null = put(trial.pick(*REGIONS), **numbers)
    test = m.test(null)
    if test.method.thing in ("lr", "wald", "score"):
        raise NotJudged("its size is only a limit")
    power = test.power()
    for a, b in [(a, b) for a in (-5, 0.3, 5) for b in (-2, -0.01, 0.01, 2) if value(null, {"a": a, "b": b})]:
        found = power.evaluate(a=a, b=b, n=4, m=3)
        trial.require(found.thing <= 0.05 + 1e-9, found, f"is {found.thing}, in the null")
    return test


QUESTIONS = [curve, region] * 2
