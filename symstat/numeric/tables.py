"""CSV files, as columns of text."""

from __future__ import annotations

import csv
import os
import re
from collections.abc import Collection
from pathlib import Path

from symstat.core.errors import InputError

_DELIMITERS = ",;\t|"
_NUMBER = re.compile(r"[-+\u2212]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+")
_FOOTER = re.compile(r"(grand |sub)?(totals?|sum|mean|average)\b", re.IGNORECASE)

Rows = list[tuple[int, list[str]]]


class Cells(list[str]):
    """A column of a file, with the line of each cell."""

    lines: list[int]
    decimal_commas = False  # whether any column of the file has them


def read_table(path: str | os.PathLike[str], names: Collection[str]) -> dict[str, Cells]:
    """The columns of a CSV file. Its header is the first line that holds one of `names`, if any does."""
    try:
        lines = Path(path).read_text(encoding="utf-8-sig").splitlines(keepends=True)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as CSV in UTF-8.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the data file {path}: {getattr(error, 'strerror', error)}.") from None
    try:
        delimiter, rows, header = _layout(lines, {name.casefold() for name in names})
    except csv.Error as error:
        raise InputError(f"{path} is not a CSV file: {error}.") from None
    if not rows:
        raise InputError(f"{path} holds no observations.")
    for line, row in rows:
        if any(row[len(header) :]):
            raise InputError(
                f"Line {line} of {path} has {len(row)} cells, but the table has {len(header)}. "
                "If its commas are decimal commas, write points."
            )
    line, last = rows[-1]
    if label := next(filter(_FOOTER.match, last), None):
        raise InputError(f"Line {line} of {path} is labelled {label!r}. Remove it if it is no observation.")
    table: dict[str, Cells] = {}
    numbered = [line for line, _ in rows]
    commas = delimiter != "," and any(
        "," in cell and _NUMBER.fullmatch(cell) for _, row in rows for cell in row
    )
    for i, name in enumerate(header):
        if name in table and name.casefold() in map(str.casefold, names):
            raise InputError(f"{path} has two columns named {name}.")
        if name or any(i < len(row) and row[i] for _, row in rows):
            table[name] = Cells(row[i] if i < len(row) else "" for _, row in rows)
            table[name].lines, table[name].decimal_commas = numbered, commas
    return table


def _rows(lines: list[str], delimiter: str) -> Rows:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    stripped = ((reader.line_num, [cell.strip() for cell in row]) for row in reader)
    return [(line, row) for line, row in stripped if any(row) and not row[0].startswith("# ")]


def _layout(lines: list[str], names: set[str]) -> tuple[str, Rows, list[str]]:
    for delimiter in _DELIMITERS:
        for i, (_, row) in enumerate(_rows(lines[:100], delimiter)):
            if names & set(map(str.casefold, row)):
                return delimiter, [r for r in _rows(lines, delimiter)[i + 1 :] if r[1] != row], row
    first = next((line for line in lines if line.strip()), "")
    delimiter = next((d for d in reversed(_DELIMITERS) if d in first), ",")
    rows = _rows(lines, delimiter)
    if not rows or not all(map(_NUMBER.fullmatch, filter(None, rows[0][1]))):
        return delimiter, rows[1:], rows[0][1] if rows else []
    line, row = rows[0]
    if len(rows) == 1 and len(row) > 2:  # one sample, typed along a line
        return delimiter, [(line, [cell]) for cell in row if cell], ["column 1"]
    return delimiter, rows, [f"column {i + 1}" for i in range(len(row))]


def plain_numbers(cells: Cells, name: str) -> list[str]:
    """The cells with decimal points. A mark that might separate thousands is refused."""
    texts = [cell.replace("\u2212", "-") for cell in cells]
    commas = [(line, text) for line, text in zip(cells.lines, texts, strict=True) if "," in text]
    commas = [(line, text) for line, text in commas if _NUMBER.fullmatch(text)]
    if cells.decimal_commas and not commas:
        commas = [
            pair
            for pair in zip(cells.lines, texts, strict=True)
            if _GROUPED.fullmatch(pair[1].replace(".", ","))
        ]
    if not commas:
        return texts
    if all(_GROUPED.fullmatch(text) for _, text in commas) or any("." in text for text in texts):
        line, text = commas[0]
        raise InputError(
            f"In column {name}, line {line}, {text!r} is ambiguous. "
            "Write numbers with a decimal point and no thousands separator."
        )
    return [text.replace(",", ".") for text in texts]
