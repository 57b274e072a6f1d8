"""Input that can be misread: it gives the answer that was meant, or an `InputError`."""

import numpy as np

import symstat as ss
from hunt import grammar
from hunt.formulas import put, value


def labelled(trial):
    """On this support the formula is both a density and, but for its label, a distribution function."""
    k = trial.rng.randint(1, 9)
    label = trial.pick("F(x) =", "P(X <= x) =", "F_X(x) =", "P(X < x) =", "cdf =", "Pr(X <= x) =")
    m = trial.ss.Model(f"{label} (x/{k + 1})^{k}", f"0 < x < {k + 1}")
    trial.agree(m.expectation("X1").evaluate(n=1), k)


def subscripts(trial):
    name, (j, k) = trial.pick("b", "beta", "theta"), trial.rng.sample(range(5), 2)
    try:
        m = trial.ss.Model(
            f"phi(y - {name}[{j}] - {name}[{k}]*t)", "y real", f"{name} real", covariates="t real"
        )
    except ss.InputError:
        return
    trial.require(False, m, "reads a subscript as a product")


def named_function(trial):
    form = trial.pick(
        "ChiSquaredCDF(k, c)", "FCDF(k, 3, c)", "TCDF(k, c)", "FCDF(2, k, c - 1)", "ChiSquaredCDF(k, c^3)"
    )
    text, c = put(form, k=trial.rng.randint(1, 8)), trial.pick(-2, -0.5, 0, 0.7, 3)
    m = trial.ss.Exponential(rate=1, known="c real")
    trial.agree(m.expectation(text).evaluate(c=c, n=1), value(text, {"c": c}))


def estimable(trial):
    """In a linear model, columns that are written differently may be dependent for every covariate."""
    k = grammar.number(trial)
    pairs = (
        ("I(t > k)", "I(t <= k)"), ("t", "t^2"), ("sin(t)^2", "cos(t)^2"), ("t + k", "t"), ("I(t > k)", "t"),
        ("max(t, k) + min(t, k)", "t"), ("abs(t)", "t"), ("t*I(t > k) + t*I(t <= k)", "t"),
        ("exp(t)", "exp(t + k)"), ("sign(t)^2 + I(t = 0)", "t"), ("abs(t) + t", "max(t, 0)"),
    )  # fmt: skip
    u, v = (put(column, k=k) for column in trial.pick(*pairs))
    m = trial.ss.LinearModel(f"mu + a*({u}) + b*({v})", params="mu real; a real; b real", covariates="t real")
    which = trial.rng.randrange(3)
    answer = m.is_estimable(("mu", "a", "b")[which])
    design = np.array([value(f"{column} + 0*t", {"t": np.linspace(-4, 4, 33)}) for column in ("1", u, v)]).T
    right = np.linalg.matrix_rank(np.vstack([design, np.eye(3)[which]]), 1e-8) == np.linalg.matrix_rank(
        design, 1e-8
    )
    trial.require(bool(answer.thing) == right, answer, f"is {bool(answer.thing)}")
    return answer


QUESTIONS = [labelled, subscripts, named_function, estimable]
