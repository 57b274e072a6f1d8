"""Risks, and which of two estimators is the better."""

import numpy as np

import symstat as ss
from hunt import grammar
from hunt.formulas import put, value
from hunt.outcomes import NotJudged

LOSSES = {
    "squared": "(d - g)^2",
    "absolute": "abs(d - g)",
    "relative": "(d/g - 1)^2",
    "stein": "d/g - log(d/g) - 1",
}


def problem(trial):
    trial.needs(trial.model.params)
    span = trial.model.params[0]
    positive = span.low == "0" and not span.closed and trial.model.support.low in ("0", "1")
    return span.name, trial.pick("squared", "squared", "absolute", *(["relative", "stein"] * positive))


def risk(trial):
    (g, loss), w = problem(trial), grammar.estimator(trial)
    n, lost = grammar.size(trial), put(LOSSES[loss], d=w, g=g)
    return trial.number(
        lambda: trial.sized(n).risk(w, g, loss=loss), lambda at: trial.mean(lost, at), [trial.point(n)]
    )


def dominates(trial):
    (g, loss), w, v = problem(trial), grammar.estimator(trial), grammar.estimator(trial)
    v = trial.pick(v, v, "Xbar", "sqrt(Xbar)", "log(Xbar)", "s*X1", "s*Xbar")
    w = trial.pick(w, "0", "Xbar") if "s*" in v else w
    n, m = trial.pick(1, 2), trial.typed()
    m = trial.pick(m, m.iid(n)) if all("n" not in span.low for span in trial.model.params) else m
    extra = {"s": trial.pick(0, 0, 1, 0.5)} if "s*" in v else {}
    points = [trial.point(n) | extra]
    points += [trial.point(n, points[0]) for _ in range(2)]
    drawn = np.array([trial.data(points[0]) for _ in range(8)], float).T
    try:
        answer = (m.assume("s real") if extra else m).dominates(w, v, g, loss=loss)
    except ss.NotApplicable as refusal:
        if trial.model.known or extra:
            raise
        finite = all(trial.mean(put(LOSSES[loss], d=w, g=g), at).surely_finite for at in points)
        real = not np.isnan(value(put(LOSSES[loss], d=v, g=g), points[0], drawn + 1e-9)).any()
        return trial.require(not (finite and real), refusal.line, "is refused, but the first risk is finite")
    found = answer.evaluate(**trial.constants(points[0]))
    trial.require(not np.isnan(value(v, points[0], drawn)).any(), found, f"is answered, but {v} is not real")
    risks = [[trial.mean(put(LOSSES[loss], d=d, g=g), at) for d in (w, v)] for at in points]
    worse = any(a.value - a.error > b.value + b.error + 1e-6 or (b.exists and not a.exists) for a, b in risks)
    same = (
        np.allclose(*(value(d, points[0], drawn) for d in (w, v)))
        and "max" not in w + v
        and "min" not in w + v
    )
    if found.thing:
        trial.require(not worse, found, "is True, but the first risk is greater somewhere")
        trial.require(not same or trial.model.discrete, found, "is True, but the two are one estimator")
    elif not (worse or same):
        always = all(a.surely_finite and not b.exists for a, b in risks) and trial.model.discrete
        trial.require(not always, found, "is False, but only the second risk is infinite")
        raise NotJudged("no point was found where it does worse")
    return answer


QUESTIONS = [risk, dominates, dominates]
