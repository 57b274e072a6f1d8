"""Rows that are weighted, known only to lie between two ends, or observed only beyond an entry time.

Rows of one kind have one formula for their factor of the likelihood, so each kind is made a sample.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from symstat.algebra.simplify.tidy import tidy
from symstat.core.derivation import Work
from symstat.core.domain import Range
from symstat.core.errors import InputError
from symstat.core.experiment import Experiment, Sample
from symstat.core.first_failures import FirstFailures
from symstat.core.fits import Recorded
from symstat.core.nodes.samples import Covariate, Variable
from symstat.estimation.censoring import survival
from symstat.numeric.data.columns import read_columns
from symstat.numeric.data.exact import symbolic
from symstat.numeric.data.selection import ends_in, headed, numbers_in
from symstat.numeric.evaluate.arrays import Array, on_arrays
from symstat.numeric.evaluate.binding import exact_values
from symstat.numeric.libraries import np

_MOST_REPEATED = 20_000  # rows; up to here frequencies are written out, which every method can read


@dataclass(frozen=True)
class Headings:
    """The names of the columns that say how each row was observed."""

    weights: str | None = None
    entry: str | None = None
    lower: str | None = None
    upper: str | None = None
    status: str | None = None


@dataclass(frozen=True)
class Records:
    """An experiment with the likelihood of the rows, its data, and how many observations they stand for."""

    experiment: Experiment
    data: Any
    count: int
    censored: int | None = None


def written_out(e: Experiment, data: Any, names: Headings) -> dict[str, Any] | None:
    """The table with each row repeated as often as its weight says, if that is short."""
    table = headed(data, e)
    weights = _weights(table, names)
    if weights.sum() > _MOST_REPEATED:
        return None
    rest = replace(names, weights=None)
    found = {name: ends_in(table, name) for name in (rest.lower, rest.upper) if name}
    found |= {name: numbers_in(table, name) for name in (rest.entry, rest.status) if name}
    found |= {c.name: column for c, column in _own_columns(e, table, names).items()}
    _require_one_length({**found, str(names.weights): weights})
    return {name: np.repeat(column, weights.astype(int)) for name, column in found.items()}


def _weights(table: Mapping[str, Any], names: Headings) -> Array:
    weights = numbers_in(table, str(names.weights))
    _refuse((weights < 0) | (weights != np.round(weights)), "a weight is a frequency: 0, 1, 2, ...")
    if not weights.any():
        raise InputError("Every weight is 0, so there are no observations.")
    return weights


def _own_columns(e: Experiment, table: Mapping[str, Any], names: Headings) -> dict[sp.Symbol, Array]:
    """The covariates and, unless two ends stand for them, the variables."""
    (sample,) = e.samples
    used = {r.symbol for r in sample.covariates if r.symbol != sample.numbering}
    wanted = [c for c in sample.columns if c in used or (c in sample.variables and not names.lower)]
    if sample.numbering is not None:
        raise InputError("The law depends on the number i of the row, so the rows cannot be regrouped.")
    spare = [name for name in table if name not in vars(names).values()]
    if len(wanted) == len(spare) == 1 and not used:
        return {wanted[0]: numbers_in(table, spare[0])}
    return {c: numbers_in(table, c.name) for c in wanted}


def _require_one_length(columns: Mapping[str, Array]) -> None:
    if len({len(column) for column in columns.values()}) > 1:
        lengths = ", ".join(f"{name} has {len(column)}" for name, column in columns.items())
        raise InputError(f"The columns differ in length: {lengths}.")


def _refuse(faulty: Array, cause: str) -> None:
    if faulty.any():
        raise InputError(f"In row {int(np.argmax(faulty)) + 1}: {cause}")


class _Kinds:
    """Collects a sample, and its columns, for each kind of row that occurs."""

    def __init__(self, sample: Sample, own: Mapping[sp.Symbol, Array], weights: Array | None) -> None:
        self.sample, self.own, self.weights = sample, own, weights
        self.samples: list[Sample] = []
        self.data: dict[str, Array] = {}

    def add(self, kind: str, rows: Array, factor: sp.Expr, columns: Mapping[Range, Array]) -> None:
        if not (rows := rows if self.weights is None else rows & (self.weights > 0)).any():
            return
        covariates = {r: self.own[r.symbol] for r in self.sample.covariates}
        if self.weights is not None:
            w = Covariate("weight", positive=True)
            factor, covariates[Range(w, sp.S.Zero)] = factor**w, self.weights
        old = {r.symbol: column for r, column in {**columns, **covariates}.items()}
        rule = {c: type(c)(f"{c.name}_{kind}", **c.assumptions0) for c in old} if kind else {}
        self.data |= {rule.get(c, c).name: column[rows] for c, column in old.items()}
        sample = Recorded(
            ranges=tuple(columns), factor=factor, size=sp.Integer(rows.sum()), covariates=tuple(covariates)
        )
        self.samples.append(sample.xreplace(rule))


def records(
    e: Experiment, data: Any, names: Headings, values: Mapping[sp.Symbol, Any], work: Work
) -> Records:
    (sample,), table = e.samples, headed(data, e)
    own, weights = _own_columns(e, table, names), _weights(table, names) if names.weights else None
    read = {name: ends_in(table, name) for name in (names.lower, names.upper) if name}
    read |= {name: numbers_in(table, name) for name in (names.entry, names.status, names.weights) if name}
    _require_one_length({**{c.name: column for c, column in own.items()}, **read})
    kinds = _Kinds(sample, own, weights)
    counts = np.ones(len([*own.values(), *read.values()][0])) if weights is None else weights
    if weights is not None:
        work.note("Frequencies", "Each row's factor of the likelihood is raised to the power of its weight.")
    if names.lower or names.status or names.entry:
        exact = _incomplete(e, kinds, names, read, values, work)
    else:
        exact = counts >= 0
        kinds.add("", exact, sample.height, {r: own[r.symbol] for r in sample.support})
    if not kinds.samples:
        raise InputError("Every row covers the whole support, so the data say nothing.")
    count = int(counts.sum())
    if sample.size.is_Integer and sample.size != count:
        raise InputError(
            f"The sample size is fixed at {sample.size}, but the data have {count} observations."
        )
    censored = int(counts[~exact].sum()) if names.lower or names.status else None
    return Records(replace(e, samples=tuple(kinds.samples)), kinds.data, count, censored)


def _incomplete(
    e: Experiment,
    kinds: _Kinds,
    names: Headings,
    read: Mapping[str, Array],
    values: Mapping[sp.Symbol, Any],
    work: Work,
) -> Array:
    """Add the rows, each as low < X <= high or as an exact value; return which are exact."""
    sample, S = kinds.sample, work.use(survival(kinds.sample, e))
    (r,), x = sample.support, sample.variables[0]
    if names.lower and e.support_moves():
        raise work.stuck("Intervals are not available where an end of the support is unknown.")
    known = {k: float(symbolic(v)) for k, v in exact_values(values).items()} | dict(kinds.own)
    if missing := sorted(s.name for s in r.bound_symbols - known.keys() - set(e.theta)):
        raise InputError(f"This fit needs a value for {missing[0]}.")
    least = on_arrays(r.lower, known) - int(r.integer)
    most = np.inf if e.support_moves() else on_arrays(r.upper, known)
    if names.lower and names.upper:
        low, high = read[names.lower], read[names.upper]
        _refuse(low > high, "the lower end is above the upper one.")
        low, high = (np.ceil(low) - 1, np.floor(high)) if r.integer else (low, high)
        exact = low + r.integer == high
        _refuse(exact & np.isinf(high), "both ends are infinite, on one side.")
        _refuse(
            ~exact & ((high <= np.maximum(low, least)) | (low >= most)),
            "no value of the support lies between the ends.",
        )
    else:
        status = read[names.status] if names.status else np.ones(len(kinds.own[x]))
        _refuse(
            (status != 0) & (status != 1),
            "the status is 1 where the value was seen, and 0 where it is censored.",
        )
        exact, low = status == 1, kinds.own[x]
        high = np.where(exact, low, np.inf)
        _refuse(~exact & ((low < least) | (low >= most)), "the value is outside the support.")
    if names.entry:
        entry = read[names.entry]
        entry = np.floor(entry) if r.integer else entry
        early = (high <= entry) & ~(exact & (high == entry) & (not r.integer))
        _refuse(early | (bool(names.status) & (low < entry)), "the value does not exceed its entry time.")
        low = np.maximum(low, entry)
        text = "A row is seen only if its value exceeds its entry time, so divide by the probability of that."
        work.note("Late entry", text)
        kinds.add("entry", entry > least, 1 / S, {r: entry})
    kinds.add("", exact, sample.height, {r: high})
    above, below = ~exact & (low > least), ~exact & (high < most)
    if not exact.all():
        work.note(
            "Censoring", "A value that is known only to lie in an interval has its probability as a factor."
        )
    top = replace(r, symbol=Variable(x.name + "_to", **x.assumptions0))
    kinds.add("above", above & ~below, S, {r: low})
    kinds.add("below", below & ~above, tidy(1 - S, e.full_domain), {r: high})
    kinds.add("in", above & below, S - S.xreplace({x: top.symbol}), {r: low, top: high})
    return exact


def first_failures(e: Experiment, data: Any, values: Mapping[sp.Symbol, Any], work: Work) -> Records:
    """The r least of n: those that are seen, and one factor for the others."""
    (sample,) = e.samples
    assert isinstance(sample, FirstFailures)
    seen, n, r = sample.independent(sample.size), sample.count, sample.size
    (x,), (span,) = seen.variables, seen.support
    column = read_columns(replace(e, samples=(seen,)), data, [x])[x]
    count = n.xreplace({k: symbolic(v) for k, v in exact_values(values).items()})
    if not count.is_Integer:
        raise InputError(f"The data are the least of {n} observations. Give that number, as in {n}=20.")
    last = Variable(x.name + "_last", **x.assumptions0)
    factor = sp.factorial(n) / sp.factorial(n - r) * sample.survival ** (n - r)
    rest = Recorded(ranges=(span,), factor=factor, size=sp.S.One).xreplace({x: last})
    work.note("Censoring", "Each of the {} values that are not seen exceeds the last one that is.", n - r)
    table = {x.name: list(column), last.name: [column[column.extremes[1]]]}
    return Records(replace(e, samples=(seen, rest)), table, int(count), int(count) - len(column))
