"""A model as the judges know it: the text that is typed, and the same density in NumPy."""

from dataclasses import dataclass, replace

import numpy as np

from hunt import grids
from hunt.formulas import mentions, put, value

ORDINARY = (-2, -1.3, -0.6, -0.25, 0.15, 0.3, 0.45, 0.6, 0.7, 0.85, 1.2, 1.5, 1.8, 2.4, 3.5)
SPECIAL = (-1, 0, 0.5, 1, 2, 3, 4)  # where a general formula is likeliest to fail


@dataclass(frozen=True)
class Span:
    """The range of a variable, parameter or constant. Its ends are formulas."""

    name: str
    low: str = "-oo"
    high: str = "oo"
    closed: bool = False
    whole: bool = False

    def __str__(self):
        name, low, high = self.name, self.low, self.high
        if self.whole and high == "oo":
            return f"{name} = {low}, {int(low) + 1}, ..."
        if self.whole and high.isdigit():
            return f"{name} in {{{', '.join(map(str, range(int(low), int(high) + 1)))}}}"
        if self.whole:
            return f"{name} = {low}, {int(low) + 1}, ..., {high}"
        less = "<=" if self.closed else "<"
        if low == "-oo":
            return f"{name} real" if high == "oo" else f"{name} {less} {high}"
        if high == "oo":
            return f"{name} {less.replace('<', '>')} {low}"
        return f"{low} {less} {name} {less} {high}"

    def ends(self, values):
        return value(self.low, values), value(self.high, values)

    def holds(self, x, values):
        low, high = self.ends(values)
        inside = (low <= x) & (x <= high) if self.closed or self.whole else (low < x) & (x < high)
        return inside & (np.floor(x) == x) if self.whole else inside

    def grid(self, values, size, shift=0.5):
        low, high = self.ends(values)
        return grids.counts(low, high, size) if self.whole else grids.stretched(low, high, size, shift)


@dataclass(frozen=True)
class Model:
    density: str
    support: Span
    params: tuple[Span, ...] = ()
    known: tuple[Span, ...] = ()
    normalize: bool = False

    def arguments(self):
        """The keywords of `ss.Model`."""
        names = {"params": self.params, "known": self.known}
        declared = {key: "; ".join(map(str, spans)) for key, spans in names.items() if spans}
        return {"support": str(self.support), **declared} | ({"normalize": True} if self.normalize else {})

    @property
    def names(self):
        return [span.name for span in self.params]

    @property
    def discrete(self):
        return self.support.whole

    @property
    def finite(self):
        return self.discrete and self.support.high != "oo"

    @property
    def moving(self):
        return mentions(f"{self.support.low} {self.support.high}", *self.names)

    @property
    def smooth(self):
        return not self.moving and not mentions(self.density, "abs", "I", "min", "max")

    def point(self, rng, n, keeping=None):
        """Values for n, the constants and the parameters. With `keeping`, only the parameters are new."""
        values = dict(keeping or {"n": n})
        for span in self.params if keeping else self.known + self.params:
            special = rng.random() < (0.7 if span in self.known else 0.3)
            inside = [x for x in SPECIAL if special and span.holds(x, values)]
            values[span.name] = rng.choice(inside or [x for x in ORDINARY + SPECIAL if span.holds(x, values)])
        return values

    def _kernel(self, x, values):
        with np.errstate(all="ignore"):
            return np.where(self.support.holds(x, values), value(self.density, {**values, "x": x}), 0.0)

    def pdf(self, x, values):
        """The density. It broadcasts over x and over arrays among the values."""
        if not self.normalize:
            return self._kernel(x, values)
        grid = self.support.grid({}, 150 if self.discrete else 400)
        beside = {name: np.asarray(number)[..., None] for name, number in values.items()}
        with np.errstate(all="ignore"):
            total = np.nansum(self._kernel(grid.nodes, beside) * grid.weights, axis=-1)
            return self._kernel(x, values) / total

    def log_likelihood(self, data, values):
        """Of one sample at arrays of values, or of each column of an array of samples at one point."""
        data = np.asarray(data, float)
        with np.errstate(all="ignore"):
            return np.log(self.pdf(data if data.ndim == 2 else data[:, None], values)).sum(axis=0)

    def typing_in(self, **numbers):
        """The model with numbers in the place of constants."""
        ends = {end: put(getattr(self.support, end), **numbers) for end in ("low", "high")}
        known = tuple(span for span in self.known if span.name not in numbers)
        support = replace(self.support, **ends)
        return replace(self, density=put(self.density, **numbers), support=support, known=known)
