"""`verify`, on the right answer with something added that is 0, or is not 0 somewhere."""

import symstat as ss
from hunt import grammar
from hunt.formulas import put
from hunt.outcomes import NotJudged

NOTHING = (
    "sin(pi*n)",
    "I(n < 1)",
    "cos(u)^2 + sin(u)^2 - 1",
    "floor(n/2) + ceiling(n/2) - n",
    "abs(u)^2 - u^2",
)
IN_N = ("I(n = k)", "I(n > k)", "floor(n/k)", "sin(pi*n/2)*I(n > k)", "10^(-k)", "max(n - k, 0)", "exp(-k*n)")
IN_DATA = (
    "I(sum(I(X > h)) > k)", "max(sum(I(X <= h)) - k, 0)", "floor(sum(I(X > h))/k)",
    "I(sum(abs(X - h)) > 1000*k)", "I(X1 > h)/10^k", "I(sum(I(X > h)) = k)",
    "min(sum(I(X > h)), k) - sum(I(X > h))",
)  # fmt: skip
IN_A_REAL = (
    "sin(k*pi*u)/10^12",
    "I(u > 1000*k)",
    "I(u = k + 1/7)",
    "I(k < u < k + 1/1000)",
    "floor(u/10^k)*I(u > 0)",
)


def add_something(trial):
    trial.needs(len(trial.model.params) == 1)
    m, (span,), values = trial.typed(), trial.model.params, trial.point(3)
    trial.needs(not trial.model.known)
    seen = sorted(set(trial.data(values) + trial.data(values)))
    trial.needs(len(seen) > 1)
    if estimator := trial.rng.random() < 0.5:
        answer, wrong = m.mle(), IN_N + IN_DATA * 2
    else:
        answer = m.expectation(grammar.term(trial, "X1"))
        wrong = IN_N + (IN_A_REAL * 2 if span.high == "oo" else ())
    if not answer.closed_form.thing or (not estimator and answer.conditions.thing):
        raise NotJudged("the addition might be 0 within the conditions")
    right = trial.rng.random() < 0.2
    parts = {"u": "Xbar" if estimator else span.name, "k": trial.rng.randint(13, 60), "h": seen[0]}
    claim = f"{ss.text(answer.value.thing)} + {put(trial.pick(*(NOTHING if right else wrong)), **parts)}"
    verdict = answer.verify(claim)
    trial.require(bool(verdict.thing) == right, verdict, f"is {bool(verdict.thing)}")


def further_roots(trial):
    """An equation with the right root and many more."""
    name, spread = trial.pick("mu", "theta"), trial.pick(1, 2, 5)
    m = trial.pick(trial.ss.Normal(mean=name, sd=spread), trial.ss.Poisson(mean=name))
    form = trial.pick("sin(u/k) = 0", "u*cos(u/k) = 0", "u*(u + k) = 0", "tan(u/k) = 0", "u*(u + 1000*k) = 0")
    verdict = m.mle_equations().verify(put(form, u=f"Xbar - {name}", k=trial.rng.randint(1, 40)))
    trial.require(not verdict.thing, verdict, "is True")


QUESTIONS = [add_something] * 7 + [further_roots]
