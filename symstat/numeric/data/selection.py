"""Columns that are picked by their headings."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterable, Mapping, Sized
from typing import Any

from symstat.core.errors import InputError
from symstat.core.experiment import Experiment
from symstat.numeric.data.columns import exact_column, is_sequence, named_columns
from symstat.numeric.data.numerals import Cells
from symstat.numeric.data.tables import Sheet, is_file, read_table
from symstat.numeric.libraries import Array, np

_ENDLESS = {
    sign + word: value
    for sign, value in (("", math.inf), ("+", math.inf), ("-", -math.inf))
    for word in ("inf", "infinity", "oo")
}


def headed(data: Any, e: Experiment, also: Iterable[str] = ()) -> dict[str, Any]:
    """The columns by their headings."""
    named = named_columns(data, [*(c.name for sample in e.samples for c in sample.columns), *also])
    if named is None:
        raise InputError("To pick columns by name, give a mapping, a data frame or a file with a header.")
    headings = [str(name).strip() for name, _ in named]
    return {
        name: column if headings.count(name) == 1 else None
        for name, (_, column) in zip(headings, named, strict=True)
    }


def _heading(table: Mapping[str, Any], name: str) -> str:
    alike = [name] if name in table else [other for other in table if other.casefold() == name.casefold()]
    if not alike:
        raise InputError(f"The data need a column named {name}; they have {', '.join(list(table)[:12])}.")
    if len(alike) > 1 or table[alike[0]] is None:
        raise InputError(f"The data have two columns named {name}. Rename or remove one.")
    return alike[0]


def numbers_in(table: Mapping[str, Any], name: str) -> Array:
    return exact_column(table[_heading(table, name)], name).doubles


def ends_in(table: Mapping[str, Any], name: str) -> Array:
    """As `numbers_in`, but an entry may be infinite."""
    entries = table[_heading(table, name)]
    if getattr(getattr(entries, "dtype", None), "name", "") == "float64":
        endless = np.where(np.isinf(entries), entries, 0.0)
        return exact_column(np.where(endless, 0.0, entries), name).doubles + endless
    if not is_sequence(entries):
        return numbers_in(table, name)
    finite = copy.copy(entries) if isinstance(entries, Cells) else list(entries)
    endless = np.array([_ENDLESS.get(str(entry).strip().lower(), 0.0) for entry in finite])
    for i in np.flatnonzero(endless):
        finite[i] = "0"
    return exact_column(finite, name).doubles + endless


def selected(e: Experiment, data: Any, columns: Mapping[Any, Any] | None, also: Iterable[str] = ()) -> Any:
    """The data under the model's names, which `columns` maps to headings. Of the rest, `also` are kept."""
    if not columns:
        return data
    ours = [c.name for s in e.samples for c in (*s.columns, *(d for d, _ in s.flags))]
    chosen = {}
    for name, heading in columns.items():
        own = [c for c in ours if c == str(name)] or [c for c in ours if c.casefold() == str(name).casefold()]
        if not own or not isinstance(heading, str):
            raise InputError(
                f"columns maps any of {', '.join(ours)} to a heading, as in {{'{ours[0]}': 'time'}}."
            )
        chosen[own[0]] = heading.strip()
    table = headed(data, e, [*chosen.values(), *also])
    wanted = {name.casefold() for name in (*ours, *also)} - {name.casefold() for name in chosen}
    kept = {name: table[_heading(table, name)] for name in table if name.casefold() in wanted}
    return kept | {name: table[_heading(table, heading)] for name, heading in chosen.items()}


def loaded(e: Experiment, data: Any, also: Iterable[str] = ()) -> Any:
    """The data, with a file read once and for all."""
    names = [*(c.name for sample in e.samples for c in sample.columns), *also]
    return Sheet(read_table(data, names)) if is_file(data) else data


def what_is_read(
    e: Experiment, data: Any, columns: Mapping[Any, Any] | None, roles: Mapping[str, Any]
) -> tuple[dict[str, str], int | None]:
    """The heading of each column that a fit read, by its part in the model; and the number of rows."""
    if is_file(data) or not (named := named_columns(data, [])):
        return {}, None
    table = {str(name).strip(): entries for name, entries in named if is_sequence(entries)}
    ours = [c.name for s in e.samples for c in (*s.columns, *(d for d, _ in s.flags)) if c != s.numbering]
    chosen = {str(name).casefold(): heading for name, heading in (columns or {}).items()}
    asked = {name: chosen.get(name.casefold(), name) for name in ours} | dict(roles)
    folded = {name.casefold(): name for name in table}
    found = {k: v if v in table else folded.get(str(v).strip().casefold()) for k, v in asked.items() if v}
    read = {role: heading for role, heading in found.items() if heading} or {ours[0]: [*table][-1]}
    return read, max(
        len(table[heading]) if isinstance(table[heading], Sized) else 0 for heading in read.values()
    ) or None
