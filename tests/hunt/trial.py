"""One question of one model. Each call to symstat goes through `Call`, which keeps its source."""

import numpy as np

import symstat as ss
from hunt import oracles
from hunt.formulas import value
from hunt.outcomes import Crash, Fault, NotJudged, Unsuitable


class Call:
    """Something that symstat returned, with the source that makes it."""

    def __init__(self, thing, source, trial):
        self.thing, self.source, self.trial = thing, source, trial

    def __repr__(self):
        return self.source

    def __getattr__(self, name):
        return self.guarded(f"{self}.{name}", lambda: getattr(self.thing, name))

    def __call__(self, *arguments, **options):
        written = [*map(repr, arguments), *(f"{key}={option!r}" for key, option in options.items())]
        source = f"{self}({', '.join(written)})"
        if not self.source.endswith(".evaluate"):
            self.trial.asked.append(source)
        plain = [part.thing if isinstance(part, Call) else part for part in arguments]
        return self.guarded(source, lambda: self.thing(*plain, **options))

    def through(self, template, function):
        return self.guarded(template.format(self), lambda: function(self.thing))

    def guarded(self, source, job):
        try:
            return Call(job(), source, self.trial)
        except ss.SymstatError as error:
            error.line = source
            raise
        except Exception as error:
            raise Crash(source, f"{type(error).__name__}: {error}"[:200]) from error


def met(conditions, values):
    """Whether the conditions hold at these values; None if they need more than that."""
    try:
        return all(bool(value(ss.text(condition), values)) for condition in conditions)
    except (NameError, SyntaxError, TypeError):
        return None


def provisos(refusal):
    return getattr(refusal.derivation, "conditions", ())


class Trial:
    """What a question is written with. A fault is looked at again with more `effort` before it counts."""

    def __init__(self, model, rng, effort=1):
        self.model, self.rng, self.effort = model, rng, effort
        self.asked = []
        self.ss = Call(ss, "ss", self)

    def pick(self, *options):
        return self.rng.choice(options)

    def needs(self, condition):
        if not condition:
            raise Unsuitable

    def typed(self, model=None, **options):
        """The model in symstat."""
        model = model or self.model
        return self.ss.Model(model.density, **model.arguments(), **options)

    def sized(self, n, chance=0.25):
        """The model in symstat, now and then with its size fixed, unless a range is written in n."""
        free = all("n" not in span.low for span in self.model.params)
        return self.typed(n=n) if free and self.rng.random() < chance else self.typed()

    def point(self, n, keeping=None):
        try:
            return self.model.point(self.rng, n, keeping)
        except IndexError:
            raise NotJudged("a range is empty") from None

    def constants(self, values):
        return {name: number for name, number in values.items() if name not in self.model.names}

    def data(self, values):
        """A sample that is possible at these values, in few digits."""
        drawn = oracles.draw(self.model, values, self.rng, values["n"])
        data = [int(x) if self.model.discrete else float(f"{x:.4g}") for x in drawn]
        if not np.isfinite(self.model.log_likelihood(data, values)).all():
            raise NotJudged("rounding left the support")
        return data

    def mean(self, statistic, values):
        return oracles.mean(self.model, values, statistic, self.effort)

    def agree(self, found, right, tolerance=1e-6):
        """`found` is an evaluated answer, and `right` a number or an `oracles.Number`."""
        right = right if isinstance(right, oracles.Number) else oracles.Number(float(right))
        if np.isnan(right.value):
            raise NotJudged("the judge has no value")
        got = float(found.thing)
        if not right.exists:
            self.require(np.isinf(got), found, f"is {got:.8g}, but it is not finite")
            return
        close = abs(got - right.value) <= right.error + tolerance * (abs(right.value) + 1e-3)
        self.require(close, found, f"is {got:.8g}, not {right.value:.8g} (+- {right.error:.1g})")

    def require(self, holds, call, why):
        if not holds:
            raise Fault(str(call), why)

    def each(self, cases, judge):
        """Judge an answer in several cases. It is enough that one of them can be judged."""
        skipped = []
        for case in cases:
            try:
                judge(case)
            except (NotJudged, ss.InputError, ss.NotApplicable) as error:
                skipped.append(error)
        if len(skipped) == len(cases):
            raise NotJudged(str(skipped[-1]) if skipped else "no case")

    def number(self, ask, oracle, points, tolerance=1e-6):
        """Judge a question whose answer is a function of the parameters, or that it does not exist."""
        try:
            answer = ask()
        except ss.NotApplicable as refusal:
            return self.nonexistence(refusal, oracle, points)
        self.conditions(answer, points[0])
        self.each(points, lambda at: self.agree(answer.evaluate(**at), oracle(at), tolerance))
        return answer

    def nonexistence(self, refusal, oracle, points):
        def judge(at):
            if not met(provisos(refusal), at):
                raise NotJudged("outside the provisos")
            if "x real" in refusal.line and "/" in refusal.line.rpartition(").")[2]:
                low, high = oracles.quantiles(self.model, at, [1e-6, 1 - 1e-6])
                if low * high > 0:
                    raise NotJudged("a pole at 0 would lie beyond the grid")
            right = oracle(at)
            self.require(
                not right.surely_finite, refusal.line, f"is refused, but is {right.value:.6g} at {at}"
            )
            if right.exists:
                raise NotJudged("it may diverge")

        self.each(points, judge)

    def conditions(self, answer, values):
        """Those of a function of the parameters do not speak of the data, and can be met."""
        conditions = answer.conditions.thing
        shown = "; ".join(map(ss.text, conditions))
        self.require("X" not in shown, f"{answer}.conditions", f"speak of the data: {shown}")
        if met(conditions, values) is False and "=" not in shown.replace("<=", "").replace(">=", ""):
            wide = np.random.default_rng(0)
            tries = {"n": wide.choice([1, 2, 3, 4, 5, 9, 30, 1000], 20000)}
            for span in self.model.known + self.model.params:
                tries[span.name] = wide.choice(span.grid({"n": 1000}, 400).nodes, 20000)
            anywhere = value(" and ".join(f"({ss.text(c)})" for c in conditions), values | tries)
            self.require(np.any(anywhere), f"{answer}.conditions", f"cannot be met: {shown}")

    def on_samples(self, answer, values):
        """An answer that is a statistic, as a function of arrays of samples."""
        constants, data = self.constants(values), self.data(values)
        first = np.array(answer.evaluate(data, **values).thing, float)
        printed = ss.text(answer.value.thing)
        try:
            if np.allclose(value(printed, constants, np.array(data, float)[:, None])[..., 0], first):
                return lambda samples: value(printed, constants, samples)
        except (NameError, SyntaxError, TypeError, IndexError, ValueError):
            pass  # it prints with something that only symstat reads
        if not self.model.finite or len(oracles.all_samples(self.model, values)[1]) > 40:
            raise NotJudged("too many samples to evaluate one by one")

        def one_by_one(samples):
            found = [answer.evaluate([int(x) for x in sample], **constants).thing for sample in samples.T]
            return np.array(found, float).T

        return one_by_one
