"""Laws with atoms, and laws that depend on the index, against samples drawn by NumPy."""

import numpy as np

from hunt import oracles

DRAWS = 200_000
STATISTICS = {
    "Xbar^2": lambda x, i: x.mean(1) ** 2,
    "max(X)": lambda x, i: x.max(1),
    "min(X)": lambda x, i: x.min(1),
    "I(X1 = X2)": lambda x, i: x[:, 0] == x[:, 1],
    "I(X1 < X2)": lambda x, i: x[:, 0] < x[:, 1],
    "I(min(X) = max(X))": lambda x, i: x.min(1) == x.max(1),
    "I(max(X) <= 1)": lambda x, i: x.max(1) <= 1,
    "I(min(X) >= 1)": lambda x, i: x.min(1) >= 1,
    "sum(I(X = 1))^2": lambda x, i: (x == 1).sum(1) ** 2,
    "exp(-sum(X))": lambda x, i: np.exp(-x.sum(1)),
    "sum(i*X)^2": lambda x, i: (i * x).sum(1) ** 2,
    "min(i*X)": lambda x, i: (i * x).min(1),
    "X2*sum(X/i)": lambda x, i: x[:, 1] * (x / i).sum(1),
}
# Each model, and its observations from standard exponentials e, uniforms u and the index i, at a = 3/2.
MODELS = {
    "S(x) = exp(-a*x), 0 < x <= 1": lambda e, u, i: np.minimum(e / 1.5, 1),
    "F(x) = 1 - exp(-a*x)/2, x >= 0": lambda e, u, i: e / 1.5 * (u < 0.5),
    "F(x) = (1 - exp(-a*x))/2 + I(x >= 1)/2, x > 0": lambda e, u, i: np.where(u < 0.5, 1, e / 1.5),
    "S(x) = exp(-a*x), x >= 1": lambda e, u, i: np.maximum(e / 1.5, 1),
    "X_i ~ Exp(rate=i*a)": lambda e, u, i: e / (1.5 * i),
    "X_i ~ U(0, a/i)": lambda e, u, i: 1.5 * u / i,
    "hazard(x) = a/i^2, x > 0": lambda e, u, i: e * i**2 / 1.5,
}


def mean(trial):
    model, w, n = trial.pick(*MODELS), trial.pick(*STATISTICS), trial.pick(2, 3, 4)
    answer = trial.ss.Model(model, params="a > 0").expectation(w)
    source, i = np.random.default_rng(trial.rng.getrandbits(32)), np.arange(1, n + 1)
    values = STATISTICS[w](
        MODELS[model](source.exponential(size=(DRAWS, n)), source.random((DRAWS, n)), i), i
    )
    error = 6 * values.std() / np.sqrt(DRAWS) + 1e-4
    trial.agree(answer.evaluate(a=1.5, n=n), oracles.Number(values.mean(), error))
    return answer


QUESTIONS = [mean]
