"""Models in symbolic dimension, against the same model written out in scalars at a small one."""

import numpy as np

from hunt.outcomes import NotJudged

RESPONSES = (
    ("Poisson(exp({}))", range(5)),
    ("Bernoulli(1/(1 + exp(-({}))))", (0, 1)),
    ("Bernoulli(1 - exp(-exp({})))", (0, 1)),
    ("Exp(rate=exp({}))", (0.4, 1.3, 2.2)),
    ("N({}, 2)", (-1.1, 0.3, 2.5)),
    ("N(0, exp({}))", (-1.1, 0.3, 2.5)),
)
# Each vector of a sample of two-vectors, as its two entries in the scalars x and y.
VECTORS = {
    "Xbar": ("Xbar", "Ybar"),
    "X1": ("X1", "Y1"),
    "(X2 - Xbar)": ("(X2 - Xbar)", "(Y2 - Ybar)"),
    "(Xbar - mu)": ("(Xbar - a)", "(Ybar - b)"),
    "mu": ("a", "b"),
}


def number(trial):
    return trial.rng.randint(-9, 9) / 10


def agree(trial, found, right):
    ours, theirs = (
        np.array(v.tolist() if hasattr(v, "tolist") else v, float).ravel() for v in (found.thing, right.thing)
    )
    trial.require(
        np.allclose(ours, theirs, rtol=1e-8, atol=1e-10), found, f"is {ours}, but in scalars {theirs}"
    )


def regression(trial):
    law, responses = trial.pick(*RESPONSES)
    whole = trial.ss.Model("Y_i ~ " + law.format("z_i'*beta"), params="beta in R^p", covariates="z in R^p")
    plain = trial.ss.Model(
        "Y_i ~ " + law.format("a*s_i + b*t_i"), params="a real; b real", covariates="s real; t real"
    )
    question = trial.pick("log_likelihood", "score", "observed_information", "information", "crlb")
    s, t = ([number(trial) for _ in range(4)] for _ in "st")
    y, a, b = [trial.pick(*responses) for _ in s], number(trial), number(trial)
    if np.linalg.matrix_rank([s, t]) < 2:
        raise NotJudged("the design is singular")
    answer = getattr(whole, question)()
    found = answer.evaluate({"y": y, "z": [*map(list, zip(s, t, strict=True))]}, beta=[a, b])
    agree(trial, found, getattr(plain, question)().evaluate({"y": y, "s": s, "t": t}, a=a, b=b))
    return answer


def bilinear_form(trial):
    left, right = (trial.pick(*VECTORS) for _ in "lr")
    trial.needs({left, right} != {"mu"})
    matrix = [[trial.rng.randint(-2, 2) for _ in "12"] for _ in "12"]
    written = " + ".join(
        f"({matrix[j][k]})*{VECTORS[left][j]}*{VECTORS[right][k]}" for j in (0, 1) for k in (0, 1)
    )
    whole = trial.ss.Model("X ~ N_p(mu, Sigma)").assume("B in R^(p x p)")
    plain = trial.ss.Model("X_i ~ N(a, 2); Y_i ~ N(b, 3)", params="a real; b real")
    question, a, b, n = (
        trial.pick("expectation", "variance"),
        number(trial),
        number(trial),
        trial.pick(2, 3, 7),
    )
    answer = getattr(whole, question)(f"{left}'*B*{right}")
    found = answer.evaluate(mu=[a, b], Sigma=[[2, 0], [0, 3]], B=matrix, n=n)
    agree(trial, found, getattr(plain, question)(written).evaluate(a=a, b=b, n=n))
    return answer


QUESTIONS = [regression, bilinear_form]
