"""The coverage of exact intervals, and the points of a likelihood-ratio set."""

import numpy as np
from scipy import stats

from hunt import grammar, oracles
from hunt.formulas import value
from hunt.outcomes import NotJudged


def exact_interval(trial):
    trial.needs(trial.model.params)
    g, level = trial.pick(trial.model.names[0], grammar.target(trial)), trial.pick(0.8, 0.9, 0.6)
    values = trial.point(trial.pick(1, 2, 2, 3))
    side = trial.pick("both", "both", "lower", "upper")
    answer = trial.sized(values["n"]).interval(g, level=level, side=side)
    ends, truth = trial.on_samples(answer, values), value(g, values)

    def covers(x):
        low, high = ends(x)
        return np.where(
            np.isnan(low + 0 * np.sign(high)), np.nan, (low <= truth + 1e-9) & (truth - 1e-9 <= high)
        )

    coverage = trial.mean(covers, values)
    enough = coverage.value + coverage.error + 3e-3 >= level
    trial.require(enough, answer, f"covers with chance {coverage.value:.4f} at {values}")
    return answer


def likelihood_ratio_set(trial):
    trial.needs(len(trial.model.params) == 1 and trial.model.smooth)
    values, level = trial.point(trial.pick(2, 4, 10)), trial.pick(0.95, 0.9, 0.5)
    data, answer = trial.data(values), trial.typed().interval(method="lr", level=level)
    found = answer.evaluate(data, digits=8, **trial.constants(values))
    grid, heights = oracles.profile(trial.model, values, data)
    x, excess = grid[trial.model.names[0]], 2 * (heights.max() - heights) - stats.chi2.ppf(level, 1)
    pieces = np.array(found.thing, float).reshape(-1, 2)
    inside = np.any([(low <= x) & (x <= high) for low, high in pieces], axis=0)
    if not np.isfinite(heights.max()):
        raise NotJudged("overflow")
    wrong = x[np.where(inside, excess > 0.1, excess < -0.1) & np.isfinite(excess)]
    trial.require(
        len(wrong) < 3, found, f"is {pieces.tolist()}, which misplaces {wrong[len(wrong) // 2 :][:1]}"
    )
    return answer


QUESTIONS = [exact_interval, exact_interval, likelihood_ratio_set]
