"""Sufficiency, completeness, ancillarity, independence and identifiability."""

from collections import defaultdict

import numpy as np

from hunt import grammar, oracles
from hunt.formulas import mentions, value
from hunt.outcomes import NotJudged

POWERS = ("(sum(X), sum(X^2))", "(sum(X), sum(X^2), sum(X^3))", "(min(X), max(X))", "(sum(X), min(X))")


def candidate(trial):
    return trial.pick(
        lambda: grammar.summary(trial),
        lambda: grammar.term(trial, trial.pick(*grammar.SUMMARIES)),
        lambda: f"({grammar.summary(trial)}, {grammar.summary(trial)})",
        lambda: trial.pick(*POWERS),
        lambda: grammar.statistic(trial),
    )()


def members(trial, values, count=24):
    """Values of the parameters across their range, in general position."""
    grid = oracles.parameter_grid(trial.model, values, 300)
    rows = np.array([grid[name] for name in trial.model.names]).T
    rows = rows[(np.abs(rows) < 5).all(axis=1) & (np.abs(rows) > 0.03).all(axis=1)]
    chosen = trial.rng.sample(list(rows), min(count, len(rows)))
    return [values | dict(zip(trial.model.names, row, strict=True)) for row in chosen]


def lattice(trial, values):
    """Samples on evenly spaced values, among which many statistics tie."""
    model = trial.model
    if model.finite:
        return oracles.all_samples(model, values)[0]
    low, high = oracles.quantiles(model, values, [0.15, 0.85])
    step = 1 if model.discrete else 2.0 ** np.floor(np.log2((high - low) / 5))
    nodes = (np.ceil(low / step) + np.arange(5)) * step
    return oracles.product([nodes[model.pdf(nodes, values) > 0]] * values["n"])


def classes(parts):
    """The columns of an array, grouped by their values."""
    groups = defaultdict(list)
    for k, column in enumerate(np.atleast_2d(parts).T):
        groups[tuple(f"{x + 0.0:.11e}" for x in column)].append(k)
    return list(groups.values())


def log_ratios(trial, samples, values):
    """A row for each member of the family: its log-likelihood less that at `values`."""
    rows = [trial.model.log_likelihood(samples, member) for member in members(trial, values)]
    ratios = np.array(rows) - trial.model.log_likelihood(samples, values)
    return np.nan_to_num(ratios[~np.isnan(ratios).any(axis=1)], neginf=-1e6)


def unlike_pair(ratios, parts):
    """Two samples with one value of a statistic and likelihoods that are not proportional, or None."""
    ratios = ratios[((ratios > -300) | (ratios == -1e6)).all(axis=1)]
    for first, *others in classes(parts):
        for other in others:
            if np.abs(ratios[:, first] - ratios[:, other]).max(initial=0) > 1e-5:
                return first, other
    return None


def finite(parts):
    if not np.isfinite(parts).all():
        raise NotJudged("the statistic has no value")
    return np.atleast_2d(parts)


def must_suffice(trial, claim, values, statistic):
    samples = lattice(trial, values)
    parts = finite(statistic(samples))
    if not trial.model.discrete:
        # Ties on a null set, as at a zero of a product or by underflow, prove nothing.
        keep = (np.abs(parts) > 1e-6).all(axis=0) & (np.abs(parts - 1) > 1e-6).all(axis=0)
        samples, parts = samples[:, keep], parts[:, keep]
    pair = unlike_pair(log_ratios(trial, samples, values), parts)
    trial.require(not pair, claim, f"but {pair and samples.T[list(pair)].tolist()} tie, at {values}")


def factorises(trial, t, values):
    """Whether the log-likelihood ratio is linear in the statistic, which makes that sufficient."""
    if mentions(t, "I", "abs", "sign", "min", "max", "floor", "ceiling"):
        return False  # the samples drawn may all fall on one piece of it
    samples = oracles.draw(trial.model, values, trial.rng, values["n"], 300)
    design = np.vstack([finite(value(t, values, samples)), np.ones(300)]).T
    ratios = log_ratios(trial, samples, values).T
    ratios = ratios[:, (ratios > -300).all(axis=0)]
    if trial.model.moving or ratios.shape[1] < 5 or len(classes(np.sort(samples, axis=0))) < 30:
        return False
    return np.abs(design @ np.linalg.lstsq(design, ratios)[0] - ratios).max() < 1e-8


def verdict(trial, answer, values):
    found = answer.evaluate(**trial.constants(values))
    return found, bool(found.thing)


def is_sufficient(trial):
    trial.needs(trial.model.params)
    t = candidate(trial)
    answer = trial.typed().is_sufficient(t)

    def judge(values):
        found, yes = verdict(trial, answer, values)
        if yes:
            return must_suffice(trial, found, values, lambda x: value(t, values, x))
        if not trial.model.finite:
            return trial.require(not factorises(trial, t, values), found, "is False, but it factorises")
        samples = lattice(trial, values)
        pair = unlike_pair(log_ratios(trial, samples, values), finite(value(t, values, samples)))
        return trial.require(pair, found, "is False, but the likelihood ratio is a function of it")

    trial.each([trial.point(4) for _ in range(4 if trial.model.known else 1)], judge)
    return answer


def minimal_sufficient(trial):
    trial.needs(trial.model.params)
    values = trial.point(trial.pick(2, 3))
    answer = trial.sized(values["n"]).minimal_sufficient()
    statistic = trial.on_samples(answer, values)
    must_suffice(trial, answer, values, statistic)
    if trial.model.finite:
        samples = lattice(trial, values)
        pair = unlike_pair(finite(statistic(samples)), np.round(log_ratios(trial, samples, values), 9))
        trial.require(not pair, answer, f"parts {pair and samples.T[list(pair)].tolist()}, at {values}")
    return answer


def chances(trial, values, parts):
    """The law of a statistic of a finite model, in a row for each of many members."""
    groups = classes(finite(parts))
    rows = [oracles.all_samples(trial.model, member)[1] for member in members(trial, values, 40)]
    return np.array([[row[group].sum() for group in groups] for row in rows])


def is_complete(trial):
    trial.needs(trial.model.finite and trial.model.params)
    t, values = candidate(trial), trial.point(trial.pick(2, 3, 4))
    answer = trial.sized(values["n"]).is_complete(t)
    found, yes = verdict(trial, answer, values)
    laws = chances(trial, values, value(t, values, lattice(trial, values)))
    least = np.linalg.svd(laws / np.linalg.norm(laws, axis=0), compute_uv=False)[-1]
    if laws.shape[1] > 8 or 1e-14 < least < 1e-9:
        raise NotJudged("the rank is in doubt")
    trial.require(yes == (least > 1e-9), found, f"is {yes}, but the least singular value is {least:.1g}")
    return answer


def is_ancillary(trial):
    trial.needs(trial.model.params)
    u = trial.pick("X1 - X2", "X1/X2", "max(X) - min(X)", "I(X1 < X2)", "X1/sum(X)", grammar.statistic(trial))
    u = trial.pick(u, u, grammar.term(trial, u))
    values = trial.point(max(2, grammar.size(trial, u)))
    answer = trial.sized(values["n"]).is_ancillary(u)
    found, yes = verdict(trial, answer, values)
    if trial.model.finite:
        spread = np.ptp(chances(trial, values, value(u, values, lattice(trial, values))), axis=0).max()
        trial.require(yes == (spread < 1e-11), found, f"is {yes}, but its chances vary by {spread:.1g}")
        return answer
    other = trial.point(values["n"], values)
    a, b = (trial.mean(f"atan({u}) + cos({u})", at) for at in (values, other))
    differ = abs(a.value - b.value) > a.error + b.error + 1e-3
    if not (yes or differ):
        raise NotJudged("no difference was seen")
    trial.require(not (yes and differ), found, f"is True, but its law differs at {values} and {other}")
    return answer


def are_independent(trial):
    t, u = grammar.summary(trial), trial.pick("X1 - X2", "X1/X2", "S2", "X1/sum(X)", grammar.statistic(trial))
    values = trial.point(trial.pick(2, 3))
    answer = trial.sized(values["n"]).are_independent(t, u)
    found, yes = verdict(trial, answer, values)
    link = oracles.covariance(trial.model, values, f"atan({t})", f"atan({u}) + cos({u})", trial.effort)
    linked = abs(link.value) > link.error + 1e-3
    if not (yes or linked):
        raise NotJudged("no dependence was seen")
    trial.require(not (yes and linked), found, f"is True, but functions of them are correlated at {values}")
    return answer


def is_identifiable(trial):
    trial.needs(len(trial.model.params) == 1)
    values, (span,) = trial.point(3), trial.model.params
    answer = trial.typed().is_identifiable()
    found, yes = verdict(trial, answer, values)
    x, here = oracles.quantiles(trial.model, values, np.linspace(0.001, 0.999, 41)), values[span.name]
    twins = [
        other
        for other in (-here, 1 - here, here + 0.1, 1 / (here or 1))
        if other != here
        and span.holds(other, values)
        and np.allclose(trial.model.pdf(x, values), trial.model.pdf(x, values | {span.name: other}), 1e-12, 0)
    ]
    if not (yes or twins):
        raise NotJudged("no two members were seen to agree")
    trial.require(not (yes and twins), found, f"is True, but {here} and {twins} give one density")
    return answer


QUESTIONS = [is_sufficient] * 3 + [minimal_sufficient, is_complete, is_complete]
QUESTIONS += [is_ancillary, are_independent, is_identifiable]
