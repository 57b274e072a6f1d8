"""Columns that the variables determine. They need not be given, and must agree where they are."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import sympy as sp

from symstat.core.domain import Range
from symstat.core.errors import InputError
from symstat.core.experiment import Experiment
from symstat.core.nodes.functions import Indicator
from symstat.core.nodes.samples import columns
from symstat.numeric.data.columns import read_columns
from symstat.numeric.data.exact import symbolic
from symstat.numeric.data.observations import Observations
from symstat.numeric.evaluate.arrays import on_arrays
from symstat.numeric.libraries import np


def read_flagged(
    e: Experiment,
    data: Any,
    needed: Collection[sp.Symbol],
    useful: Collection[sp.Symbol],
    numbers: Mapping[sp.Symbol, Any],
) -> dict[sp.Symbol, Observations]:
    """As `read_columns`, and with each status tested against the values and their limits."""
    flags = dict(flag for sample in e.samples for flag in sample.flags)
    if not flags:
        return read_columns(e, data, needed, useful)
    samples = (replace(s, covariates=(*s.covariates, *(Range(d) for d, _ in s.flags))) for s in e.samples)
    read = {*useful, *flags, *(c for g in flags.values() for c in columns(g))}
    table = read_columns(replace(e, samples=tuple(samples)), data, needed, read)
    values = {k: float(symbolic(v)) for k, v in numbers.items()} | {k: v.doubles for k, v in table.items()}
    for d, g in flags.items():
        if (given := table.pop(d, None)) is None or not g.free_symbols <= values.keys():
            continue
        x = e.sample_of(min(columns(g), key=str)).variables[0]
        if len(given) != len(table[x]):
            raise InputError(f"The columns {x.name} and {d.name} differ in length.")
        if (odd := np.flatnonzero(on_arrays(g, values) != given.doubles)).size:
            limits = " or ".join(
                str(gate.condition.rhs if gate.condition.lhs == x else gate.condition.lhs)
                for gate in g.atoms(Indicator)
            )
            raise InputError(
                f"In column {d.name}, {given.place(int(odd[0]))}: in this model {d.name} tells whether "
                f"{x.name} is at the limit {limits}, and there it disagrees. Where each value has its own "
                f"limit, make that a covariate, or fit the uncensored model with status='{d.name}'."
            )
    return table
