"""Conditional means, constants that solve or optimise, and the models of what was observed."""

from hunt import grammar, oracles
from hunt.outcomes import NotJudged


def ratio(top, bottom):
    if not (top.exists and bottom.exists) or abs(bottom.value) < max(0.02, 20 * bottom.error):
        raise NotJudged("the divisor is too small")
    value = top.value / bottom.value
    return oracles.Number(value, (top.error + abs(value) * bottom.error) / abs(bottom.value))


def given(trial, w, event, values):
    """The grids can misplace a jump, so continuous laws are allowed more."""
    found = ratio(trial.mean(f"({w})*I({event})", values), trial.mean(f"I({event})", values))
    return oracles.Number(found.value, found.error + (0 if trial.model.discrete else 0.02 * abs(found.value)))


def mean_given_an_event(trial):
    w, event = grammar.term(trial, "X1"), grammar.event(trial)
    at = [trial.point(grammar.size(trial, w, event)) for _ in range(2)]
    return trial.number(
        lambda: trial.typed().expectation(w, given=event), lambda v: given(trial, w, event, v), at
    )


def tower_property(trial):
    w, t = grammar.term(trial, "X1"), trial.pick("sum(X)", "max(X)", "min(X)")
    at = [trial.point(2), trial.point(3)]
    formula = f"E(({t})*E({w} | {t}))"
    return trial.number(lambda: trial.typed().compute(formula), lambda v: trial.mean(f"({t})*({w})", v), at)


def best_multiple(trial):
    w, g = grammar.summary(trial), grammar.target(trial)
    at = [trial.point(grammar.size(trial, w)) for _ in range(2)]
    answer = trial.typed().minimize(f"MSE(kappa*({w}), {g})", "kappa")

    def judge(v):
        right = ratio(trial.mean(f"({w})*({g})", v), trial.mean(f"({w})^2", v))
        trial.agree(answer.evaluate(**v), right)

    trial.each(at, judge)
    return answer


def unbiased_multiple(trial):
    w, g = grammar.summary(trial), grammar.target(trial)
    at = [trial.point(grammar.size(trial, w)) for _ in range(2)]
    answer = trial.typed().solve(f"E(kappa*({w})) = {g}", "kappa")

    def judge(v):
        trial.agree(answer.evaluate(**v), ratio(trial.mean(f"{g} + 0*X1", v), trial.mean(w, v)))

    trial.each(at, judge)
    return answer


def truncated_mean(trial):
    w, event = grammar.term(trial, "X1"), f"X1 {trial.pick('>', '<=')} {grammar.number(trial)}"
    at = [trial.point(1), trial.point(1)]
    return trial.number(
        lambda: trial.typed().truncate(event).expectation(w), lambda v: given(trial, w, event, v), at
    )


def censored_mean(trial):
    c, side = trial.pick(1, 2) if trial.model.discrete else trial.pick(0.5, 1, 2), trial.pick("left", "right")
    seen = f"I(X1 {'>=' if side == 'left' else '<='} {c})"
    ours, theirs = trial.pick(
        ("X1^2", f"X1^2*{seen} + {c}^2*(1 - {seen})"), ("D1", seen), ("X1*D1", f"X1*{seen}")
    )

    def oracle(v):
        found = trial.mean(theirs, v)
        return oracles.Number(found.value, found.error + 5e-3, found.surely_finite)

    at = [trial.point(1), trial.point(1)]
    return trial.number(lambda: trial.typed().censor(**{side: c}).expectation(ours), oracle, at)


QUESTIONS = [
    mean_given_an_event,
    tower_property,
    best_multiple,
    unbiased_multiple,
    truncated_mean,
    censored_mean,
]
