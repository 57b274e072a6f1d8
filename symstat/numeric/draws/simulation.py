"""`simulate()`: a random sample at the values that the user gives."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import sympy as sp

from symstat.core.chains import Markov
from symstat.core.errors import InputError
from symstat.core.experiment import Experiment, Sample
from symstat.core.nodes.samples import Column
from symstat.numeric.data.columns import exact_column, is_sequence, numbering
from symstat.numeric.data.exact import symbolic
from symstat.numeric.draws.paths import paths
from symstat.numeric.draws.sampler import Sampler
from symstat.numeric.evaluate.admissible import require_in_ranges, require_in_support
from symstat.numeric.evaluate.arrays import on_arrays
from symstat.numeric.evaluate.binding import exact_values, set_sizes
from symstat.numeric.libraries import np

MOST_DRAWS = 10**8


def simulate(
    e: Experiment, values: Mapping[sp.Symbol, Any], size: int | None = None, seed: Any = None
) -> Any:
    """A random sample: an array, or a dict of arrays when the model has several columns.

    `values` gives the parameters and constants, each covariate as a sequence, and the sample sizes that
    `size` or the covariates do not.
    """
    listed: dict[sp.Symbol, Sequence[Any]] = {
        k: exact_column(v, k.name) for k, v in values.items() if isinstance(k, Column) and is_sequence(v)
    }
    numbers = exact_values({k: v for k, v in values.items() if k not in listed})
    set_sizes(e, listed, numbers)
    counts = [_count(sample, size, numbers, listed) for sample in e.samples]
    for sample, count in zip(e.samples, counts, strict=True):
        listed |= {
            r.symbol: [numbers.pop(r.symbol)] * count for r in sample.covariates if r.symbol in numbers
        }
        if sample.numbering is not None:
            listed[sample.numbering] = numbering(count)
            numbers |= exact_values({sample.size: count} if isinstance(sample.size, sp.Symbol) else {})
    require_in_ranges(e, numbers)
    require_in_support(e, listed, numbers)
    source = generator(seed)
    columns = {}
    for sample, count in zip(e.samples, counts, strict=True):
        needs = _needs(sample)
        if missing := sorted(k.name for k in needs - {*sample.variables, *numbers, *listed}):
            raise InputError(f"To simulate, give a value for {', '.join(missing)}.")
        covariates = {
            c: np.array([float(symbolic(v)) for v in listed[c]]) for c in sample.columns if c in listed
        }
        if given := [c.name for c in covariates if c in sample.variables]:
            raise InputError(f"{given[0]} is drawn, so it cannot be given.")
        uniforms = np.maximum(source.random((count, len(sample.support))), 2.0**-54)
        if isinstance(sample, Markov):
            drawn = {sample.x: paths(sample, numbers, uniforms.T, covariates)[0], **covariates}
        else:
            drawn = Sampler(sample, numbers).draw(uniforms, covariates)
        for c in (c for c in sample.columns if c in drawn and c != sample.numbering):
            whole = c.is_integer and abs(drawn[c]).max() < 2**62
            columns[c.name] = drawn[c].astype(int) if whole else drawn[c]
        for d, g in sample.flags:
            constants = {k: float(symbolic(v)) for k, v in numbers.items()}
            columns[d.name] = on_arrays(g, {**constants, **covariates, **drawn}).astype(int)
    return columns if len(columns) > 1 else next(iter(columns.values()))


def generator(seed: Any) -> Any:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise InputError(f"The seed must be a whole number that is not negative, not {seed!r}.") from None


def _needs(sample: Sample) -> set[sp.Symbol]:
    if isinstance(sample, Markov):
        return (_needs(sample.opening) | _needs(sample.step)) - {sample.before}
    return sample.height.free_symbols.union(*(r.bound_symbols for r in sample.support))


def _count(
    sample: Sample, size: Any, numbers: Mapping[sp.Symbol, Any], listed: Mapping[sp.Symbol, Any]
) -> int:
    given = numbers.get(sample.size) if isinstance(sample.size, sp.Symbol) else None
    stated = sample.size if sample.size.is_Integer else symbolic(given)
    count = stated if size is None else size
    if count is None:
        raise InputError(f"To simulate, give the sample size: size=... or {sample.size}=....")
    if isinstance(count, bool) or not isinstance(count, Integral) or not 0 < int(count) <= MOST_DRAWS:
        raise InputError(f"The size must be a whole number from 1 to {MOST_DRAWS:,}, not {count!r}.")
    if stated not in (None, count) and (sample.size.is_Symbol or listed.keys() & set(sample.columns)):
        raise InputError(f"size = {count} contradicts the sample size, {stated}.")
    return int(count)
