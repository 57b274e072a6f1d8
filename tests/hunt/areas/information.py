"""The likelihood, its score, and what is built from that."""

from hunt import grammar, oracles
from hunt.formulas import value
from hunt.outcomes import NotJudged


def inner_point(trial, n):
    values = trial.point(n)
    if not all(s.holds(values[s.name] + move, values) for s in trial.model.params for move in (-1e-3, 1e-3)):
        raise NotJudged("the point is on an edge")
    return values


def score_of(trial, values):
    name = trial.model.names[0]
    return lambda x: oracles.slope(lambda at: trial.model.log_likelihood(x, at), values, name)


def log_likelihood(trial):
    values = trial.point(trial.pick(1, 2, 5))
    data, answer = trial.data(values), trial.sized(values["n"]).log_likelihood()
    trial.agree(answer.evaluate(data, **values), trial.model.log_likelihood(data, values)[0], 1e-3)
    return answer


def score(trial):
    trial.needs(len(trial.model.params) == 1 and trial.model.smooth)
    values = inner_point(trial, trial.pick(1, 2, 5))
    data, answer = trial.data(values), trial.sized(values["n"]).score()
    trial.agree(answer.evaluate(data, **values), score_of(trial, values)(data)[0], 1e-3)
    return answer


def bound(trial):
    """The information, or the Cramer-Rao bound for a target."""
    trial.needs(len(trial.model.params) == 1 and not trial.model.moving)
    g, values = trial.pick(None, *[grammar.target(trial)] * 3), inner_point(trial, trial.pick(1, 3, 7))

    def right(at):
        one = trial.mean(lambda x: score_of(trial, at)(x) ** 2, at | {"n": 1})
        if not one.exists or one.value < 1e-6:
            raise NotJudged("the information is 0 or infinite")
        total = at["n"] * one.value
        found = oracles.slope(lambda v: value(g, v), at, trial.model.names[0]) ** 2 / total if g else total
        return oracles.Number(found, found * one.error / one.value, one.surely_finite)

    m = trial.sized(values["n"])
    return trial.number(lambda: m.crlb(g) if g else m.information(), right, [values], 1e-4)


def divergence(trial):
    trial.needs(len(trial.model.params) == 1)
    values, (name,) = trial.point(1), trial.model.names
    other, log_density = trial.point(1, values), trial.model.log_likelihood
    answer = trial.typed().kl_divergence(f"{name} = {other[name]}")
    right = trial.mean(lambda x: log_density(x, values) - log_density(x, other), values)
    if not right.exists and not trial.model.moving:
        raise NotJudged("the other density underflows")
    trial.agree(answer.evaluate(**values), right, 1e-3)
    return answer


QUESTIONS = [log_likelihood, score, bound, bound, divergence]
