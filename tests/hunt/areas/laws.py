"""The law of a statistic, of a pair, and of one given another."""

from fractions import Fraction

import numpy as np

from hunt import grammar, oracles
from hunt.areas.moments import chance
from hunt.formulas import value
from hunt.outcomes import NotJudged


def taken(trial, values, *statistics):
    """Values that the statistics take together, as text; exact ones for counts."""
    sample = np.array(trial.data(values), float)[:, None]
    found = [float(value(w, values, sample)[0]) for w in statistics]
    if not np.all(np.abs(found) < 1e6):
        raise NotJudged("no value")
    if not trial.model.discrete:
        return [f"{x + 0.0013:.4f}" for x in found]
    exact = [Fraction(x).limit_denominator(1000) for x in found]
    if not np.allclose(np.array(exact, float), found, rtol=1e-14, atol=0):
        raise NotJudged("the value is not a simple fraction")
    return [str(x) for x in exact]


def distribution(trial):
    w = grammar.statistic(trial)
    values = trial.point(grammar.size(trial, w))
    law = trial.sized(values["n"]).distribution(w)
    (t,) = taken(trial, values, w)
    part = trial.pick("cdf", "cdf", "pdf", "quantile")
    if part == "cdf":
        trial.agree(law.cdf(t).evaluate(**values), chance(trial, f"{w} <= {t}", values))
    elif part == "quantile":
        p = trial.pick(0.1, 0.37, 0.5, 0.83)
        found = law.quantile(p).evaluate(**values)
        q = float(found.thing)
        below, upto = (chance(trial, f"{w} <= {q + side * (abs(q) + 1) * 1e-9}", values) for side in (-1, 1))
        inside = below.value - below.error <= p <= upto.value + upto.error
        trial.require(inside, found, f"is {q}, where the cdf goes from {below.value} to {upto.value}")
    elif trial.model.discrete:
        trial.agree(law.pdf(t).evaluate(**values), chance(trial, f"{w} = {t}", values))
    else:
        density(trial, law, w, float(t), values)
    return law


def density(trial, law, w, t, values):
    """The mean density over a short stretch lies among its values there."""
    if " in {" in str(law.thing):
        raise NotJudged("the statistic takes only a few values")
    half, pdf = 0.05, law.pdf("t")
    found = [pdf.evaluate(**values, t=round(t + half * k / 2, 6)) for k in range(-2, 3)]
    heights = np.array([call.thing for call in found], float)
    if np.ptp(heights) > 0.3 * heights.max() or any(
        word in w for word in ("I(", "floor", "ceil", "sign", "m")
    ):
        raise NotJudged("there may be an atom or a pole")
    mass = chance(trial, f"{t - half} < {w} < {t + half}", values)
    trial.agree(found[2], oracles.Number(mass.value / 2 / half, mass.error / 2 / half + np.ptp(heights)))


def pair(trial):
    return trial.pick("X1", "X1", "X1 + X2", "min(X)", grammar.term(trial, "X1")), grammar.summary(trial)


def joint(trial):
    trial.needs(trial.model.discrete)
    w, v = pair(trial)
    values = trial.point(trial.pick(2, 3))
    law = trial.sized(values["n"], 0.6).distribution(f"({w}, {v})")
    s, t = taken(trial, values, w, v)
    trial.agree(law.pdf(s, t).evaluate(**values), chance(trial, f"{w} = {s} and {v} = {t}", values))


def conditional(trial):
    trial.needs(trial.model.discrete)
    w, v = pair(trial)
    values = trial.point(trial.pick(2, 3))
    s, t = taken(trial, values, w, v)
    law = trial.sized(values["n"]).distribution(w, given=f"{v} = {t}")
    both, given = (trial.mean(f"I({event})", values) for event in (f"{w} = {s} and {v} = {t}", f"{v} = {t}"))
    right = oracles.Number(both.value / given.value, (both.error + given.error) / given.value)
    trial.agree(law.pdf(s).evaluate(**values), right)


QUESTIONS = [distribution] * 4 + [joint, joint, conditional]
