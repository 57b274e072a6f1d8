"""Numerical fits: the estimate is the highest point, and a supremum at an open end is not an estimate."""

import numpy as np

from hunt.areas.estimation import must_be_highest


def fit(trial):
    trial.needs(trial.model.params)
    values = trial.point(trial.pick(3, 6, 20))
    data, constants = trial.data(values), trial.constants(values)
    del constants["n"]
    found = trial.typed().fit(data, **constants)
    must_be_highest(trial, found, [found.estimates.thing[name] for name in trial.model.names], values, data)


def frequency(trial):
    """A likelihood with about as many peaks as there are observations."""
    n, w = trial.pick(30, 100, 400, 2000), round(trial.rng.uniform(0.2, 2.9), 3)
    wave, seed = trial.pick("cos", "sin"), trial.rng.randrange(100)
    t = np.arange(float(n))
    y = getattr(np, wave)(w * t) + np.random.default_rng(seed).normal(size=n)
    noise = f"np.random.default_rng({seed}).normal(size={n})"
    source = f"{{'t': (t := np.arange({n}.0)), 'y': np.{wave}({w}*t) + {noise}}}"
    m = trial.ss.Model(f"phi(y - {wave}(w*t))", "y real", "0 < w < 3", covariates="t real")
    found = m.fit(m.guarded(source, lambda: {"t": t, "y": y})).estimates
    here, there = (np.sum((y - getattr(np, wave)(x * t)) ** 2) for x in (found.thing["w"], w))
    trial.require(here <= there + 1e-6, found, f"is {found.thing}, but the likelihood is higher at {w}")


def variance_component(trial):
    """The data may be closer together than their known errors, and then tau has no estimate above 0."""
    t = [trial.pick(1, 1.5, 2, 3) for _ in range(trial.pick(4, 6))]
    spread = trial.pick(0.1, 0.5, 5)
    x = [round(trial.rng.gauss(1, spread), 2) for _ in t]
    variance = trial.pick("t^2 + tau^2", "t^2 + tau", "t + tau^2")
    density = f"phi((x - mu)/sqrt({variance}))/sqrt({variance})"
    found = (
        trial.ss.Model(density, "x real", "mu real; tau > 0", covariates="t > 0")
        .fit({"x": x, "t": t})
        .estimates
    )
    trial.require(
        found.thing["tau"] > 1e-3, found, f"is {found.thing}, where the likelihood rises to tau = 0"
    )


QUESTIONS = [fit, fit, frequency, variance_component]
