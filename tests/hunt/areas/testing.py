"""Tests of one parameter: their size, their power, and whether a better one exists."""

import numpy as np
from scipy.optimize import linprog

import symstat as ss
from hunt import oracles
from hunt.formulas import put, value
from hunt.outcomes import NotJudged

NULLS = (
    *("u <= j", "u >= j", "u = j") * 3, "u < j", *["u != j"] * 3, "j <= u <= k", "u <= j or u >= k",
    "u = j or u = k", "u^2 <= j^2", "u^2 = j^2", "1/u <= 1/k", "(u - j)*(u - k) = 0", "(u - j)*(u - k) >= 0",
    "abs(u - j) <= k - j", "exp(-u) <= exp(-j)", "u^3 >= j^3", "u = j or u >= k", "u/(u - j) <= 2",
)  # fmt: skip


class Hypotheses:
    """A random null, and values of the parameter on each side of it."""

    def __init__(self, trial, n, forms=NULLS):
        trial.needs(len(trial.model.params) == 1 and "n" not in trial.model.params[0].low)
        self.values, (span,) = trial.point(n), trial.model.params
        self.name = span.name
        tried = {trial.point(n, self.values)[span.name] for _ in range(8)}
        trial.needs(len(tried) > 2)
        j, k = sorted(trial.rng.sample(sorted(tried), 2))
        self.text = put(trial.pick(*forms), u=span.name, j=j, k=k)
        near = [
            edge + side * step for edge in (j, k) for side in (-1, 1) for step in (0.002, 0.02, 0.1, 0.4, 1)
        ]
        points = np.array(
            sorted({round(x, 6) for x in (*tried, *near, -j, -k) if span.holds(x, self.values)})
        )
        inside = value(self.text, {span.name: points})
        self.null, self.alternative = points[inside].tolist(), points[~inside].tolist()
        trial.needs(self.null and self.alternative)

    def at(self, x):
        return self.values | {self.name: x}


def exact_test(trial):
    """Its power is at most alpha on the null, and is the mean of its critical function."""
    h, alpha = Hypotheses(trial, trial.pick(1, 2, 3)), trial.pick(0.05, 0.1, 0.3)
    test = trial.sized(h.values["n"]).test(h.text, method=trial.pick(None, None, "ump", "umpu"), alpha=alpha)
    if test.method.thing in ("lr", "wald", "score"):
        raise NotJudged("its size is only a limit")
    power = test.power()
    for x in {h.null[0], h.null[-1], trial.pick(*h.null)}:
        found = power.evaluate(**h.at(x))
        trial.require(found.thing <= alpha + 1e-9, found, f"is {found.thing}, in the null")
    at = h.at(trial.pick(*h.alternative))
    found = power.evaluate(**at)
    if test.method.thing in ("ump", "umpu"):
        trial.require(found.thing >= alpha - 1e-9, found, f"is {found.thing}, less than a coin's")
    trial.agree(found, trial.mean(trial.on_samples(test.reject(), at), at), 5e-3)
    return test


def cell_chances(trial, h, points):
    """The chances of cells of the sample space, in a row for each value of the parameter."""
    model = trial.model
    if model.finite:
        return np.array([oracles.all_samples(model, h.at(x))[1] for x in points])
    grid = model.support.grid(h.values, 60 if model.discrete else 500)
    rows = np.nan_to_num([model.pdf(grid.nodes, h.at(x)) * grid.weights for x in points], posinf=0)
    if np.abs(rows.sum(axis=1) - 1).max() > 1e-4:
        raise NotJudged("the grid misses the density")
    return rows[:, rows.max(axis=0) > 1e-9]


def best_test(trial):
    """Linear programming finds the greatest power that a test can have, and whether one has it everywhere."""
    trial.needs(not trial.model.moving)
    h = Hypotheses(trial, trial.pick(1, 2, 3) if trial.model.finite else 1, NULLS[:3] * 2 + NULLS[11:13])
    method, alpha = trial.pick("ump", "umpu"), trial.pick(0.05, 0.2)
    null, other = np.split(cell_chances(trial, h, h.null + h.alternative), [len(h.null)])
    rows, limits = list(null), [alpha] * len(null)
    if method == "umpu":
        rows, limits = [*rows, *-other], limits + [-alpha] * len(other)

    def greatest(chances):
        solved = linprog(-chances, np.array(rows), limits, bounds=(0, 1))
        if not solved.success:
            raise NotJudged("the programme was not solved")
        return -solved.fun

    try:
        test = trial.typed(n=h.values["n"]).test(h.text, method=method, alpha=alpha)
    except ss.NotApplicable as refusal:
        if len(other) < 12 or trial.model.known:
            raise
        spread = other[:: len(other) // 5] if trial.effort == 1 else other
        gap = sum(map(greatest, spread)) - greatest(spread.sum(axis=0))
        return trial.require(
            gap > 1e-7, refusal.line, "is refused, but one test is best at every point tried"
        )
    k = trial.rng.randrange(len(other))
    most = greatest(other[k])
    trial.agree(test.power().evaluate(**h.at(h.alternative[k])), oracles.Number(most, 0.02))
    return test


def likelihood_ratio(trial):
    trial.needs(trial.model.smooth)
    h = Hypotheses(trial, trial.pick(2, 4, 9))
    data, test = trial.data(h.values), trial.typed().test(h.text, method="lr")
    found = test.statistic().evaluate(data, **trial.constants(h.values))
    grid, heights = oracles.profile(trial.model, h.values, data, 30000)
    named = trial.model.log_likelihood(data, h.at(np.array(h.null))) + np.zeros(len(h.null))
    null = np.concatenate([heights[value(h.text, grid)], named])
    trial.agree(found, oracles.Number(2 * max(heights.max() - null.max(), 0), 0.03), 0.03)
    return test


QUESTIONS = [exact_test, exact_test, best_test, likelihood_ratio]
