"""Large samples, by simulation. A fault must show again at a sample size sixteen times as large."""

import numpy as np

import symstat as ss
from hunt import grammar, oracles
from hunt.formulas import mentions, put, value
from hunt.outcomes import NotJudged

CENTRES = ("Xbar", "median(X)")
PLUGGED = ("abs(X - u)", "(X - u)^2", "I(X > u)", "cos(u*X)", "exp(-(X - u)^2)", "(X - u)^3", "atan(X - u)")


def statistic(trial):
    return trial.pick(
        lambda: f"mean({grammar.term(trial, 'X')})",
        lambda: grammar.term(trial, trial.pick(*CENTRES)),
        lambda: put(trial.pick(*grammar.OF_TWO[:6]), u="Xbar", v=f"mean({grammar.term(trial, 'X')})"),
        lambda: f"mean({put(trial.pick(*PLUGGED), u=trial.pick(*CENTRES))})",
        lambda: trial.pick("S2", "S/Xbar", "median(X)"),
    )()


def simulated(trial, w, values, n, runs):
    values = values | {"n": n}
    mass = oracles.masses(trial.model, values, 3000)[1]
    if not trial.model.discrete and max(mass[0], mass[-1]) > 1e-8:
        raise NotJudged("the extremes lie beyond the grid")
    found = value(w, values, oracles.draw(trial.model, values, trial.rng, n, runs))
    if np.isnan(found).any():
        raise NotJudged("the statistic has no value")
    return found


def point(trial):
    trial.needs(all("n" not in span.low for span in trial.model.params))
    values = trial.point(1000)
    del values["n"]
    return values


def asymptotic_variance(trial):
    w, values = statistic(trial), point(trial)
    answer = trial.typed().asymptotic_variance(w)
    found = answer.evaluate(digits=6, **values)
    n = 400 * trial.effort**2
    draws = simulated(trial, w, values, n, 300 * min(trial.effort, 3))
    low, high = np.quantile(draws, [0.1, 0.9])
    robust, plain = n * ((high - low) / 2.563) ** 2, n * draws.var()
    if abs(robust - plain) > 0.25 * plain or (
        found.thing == 0 and mentions(w, "I", "sign", "floor", "ceiling")
    ):
        raise NotJudged("it is not yet normal")
    trial.agree(found, oracles.Number(plain, 0.3 * plain + 50 / n))
    return answer


def is_consistent(trial):
    values, f = point(trial), grammar.term(trial, "X")
    w, g = trial.pick(
        (f"mean({f})", f"E({put(f, X='X1')})"),
        (grammar.estimator(trial), "E(X1)"),
        (trial.pick("max(X)", "min(X)", *CENTRES), trial.pick("0", *trial.model.names)),
    )
    return consistency(trial, w, g, values)


def undominated(trial):
    """Terms that tend to 1 one by one, which says nothing of their mean."""
    values = point(trial)
    trial.needs(not trial.model.discrete and abs(oracles.quantiles(trial.model, values, 0.5)) < 1e-5)
    form = trial.pick("cosh(u)", "exp(u)", "1 + u^2", "cos(u)", "exp(u^2)", "1 + u^4")
    u = f"{grammar.number(trial)}*median(X)*{trial.pick('X', 'X', 'X^2', 'abs(X)')}"
    return consistency(trial, f"mean({put(form, u=u)})", "1", values)


def consistency(trial, w, g, values):
    answer = trial.typed().is_consistent(w, g)
    found = answer.evaluate(**values)
    truth = trial.mean(g[1:], values | {"n": 1}) if g.startswith("E(") else oracles.Number(value(g, values))
    if not truth.exists:
        raise NotJudged("there is no target")
    sizes = (40, 2500 * trial.effort**2)
    early, late = (np.median(np.abs(simulated(trial, w, values, n, 40) - truth.value)) for n in sizes)
    stuck = late >= 0.8 * early + truth.error and late > 0.02
    if not (found.thing or stuck):
        raise NotJudged("it may fail at other values")
    trial.require(not (found.thing and stuck), found, f"is True, but its error goes from {early} to {late}")
    return answer


def limit_law(trial):
    w, values = trial.pick("max(X)", "min(X)", "order(X, 2)", statistic(trial)), point(trial)
    law = trial.typed().limit_distribution(w, normalize=True)
    try:
        draws = simulated(trial, ss.text(law.statistic.thing), values, 400 * trial.effort**2, 400)
    except (NameError, SyntaxError, TypeError):
        raise NotJudged("it prints with something that only symstat reads") from None
    if len(set(draws)) < 30 or "log(n)" in ss.text(law.statistic.thing):
        raise NotJudged("it converges too slowly")
    t = float(f"{np.quantile(draws, trial.pick(0.25, 0.5, 0.75)):.6g}")
    trial.agree(law.cdf(t).evaluate(digits=6, **values), oracles.Number(np.mean(draws <= t), 0.15))
    return law


QUESTIONS = [asymptotic_variance, asymptotic_variance, is_consistent, is_consistent, limit_law]
QUESTIONS += [undominated] * 3  # few models suit it
