"""CSV files, as columns of text. The `csv` module finds the dialect and reads the cells."""

from __future__ import annotations

import csv
import itertools
import math
import os
import re
from collections.abc import Collection
from pathlib import Path

from symstat.core.errors import InputError
from symstat.numeric.data.numerals import NUMBER, Cells, plain_numbers, with_commas

_DELIMITERS = ",;\t|"
_DECLARATION = re.compile(rf'"?sep=([{_DELIMITERS}])"?\s*')  # a first line that Excel obeys
_ENTRY = re.compile(r"\W*\d[\d\W]*\w?|#?n/?a|nan|null|-?inf|true|false|#.*!|[-.?]", re.IGNORECASE)
_FOOTER = re.compile(r"(grand |sub)?(totals?|sum|mean|average)\b", re.IGNORECASE)
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum):?", re.IGNORECASE)
_MOST_TITLE_LINES = 100


def read_table(path: str | os.PathLike[str], names: Collection[str]) -> list[tuple[str, Cells]]:
    """The headings and columns of a file. Its header is the first line with one of `names`, if any is."""
    try:
        with Path(path).open(encoding="utf-8-sig", errors="replace", newline="") as file:
            lines = file.readlines()
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the data file {path}: {getattr(error, 'strerror', error)}.") from None
    if "\0" in "".join(lines[:2]):  # other encodings agree with UTF-8 on numbers, but UTF-16 does not
        raise InputError(f"{path} is not UTF-8 text, and may be UTF-16 or a workbook. Save it as CSV UTF-8.")
    wanted = {name.casefold() for name in names}
    declared = _DECLARATION.fullmatch(lines[0]) if lines else None
    try:
        start, delimiter = _header(lines, wanted, declared and declared[1])
        header, numbered, columns = _read(path, lines, start, delimiter)
    except csv.Error as error:
        raise InputError(f"{path} is not a CSV file: {error}.") from None
    if not numbered:
        raise InputError(f"{path} holds no observations.")
    counted = len(columns) == 1 < len(numbered) and not declared
    if counted and all(cell.startswith(f"{i},") for i, cell in enumerate(columns[0], 1)):
        raise _stray(path, numbered[0], 1)  # row numbers with no heading, or else decimal commas
    commas = delimiter != "," and any(map(with_commas, columns))
    for cells in columns:
        cells.lines, cells.decimal_commas = numbered, commas
        cells.semicolons = delimiter == ";" and len(columns) > 1
    table = [(name, cells) for name, cells in zip(header, columns, strict=True) if name or any(cells)]
    _refuse_totals(path, table, wanted)
    return table


def _delimiter(line: str) -> str:
    try:
        return csv.Sniffer().sniff(line, _DELIMITERS).delimiter
    except csv.Error:  # the line has one cell; a comma below it is then a decimal comma
        return ";"


def _header(lines: list[str], names: set[str], declared: str | None) -> tuple[int, str]:
    """The line at which the table starts, and its delimiter."""
    first = None
    for i, line in itertools.islice(enumerate(lines), bool(declared), _MOST_TITLE_LINES):
        if line.strip(_DELIMITERS + " \r\n") and not line.startswith("# "):
            delimiter = declared or _delimiter(line)
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            if names & {cell.strip().casefold() for cell in cells}:
                return i, delimiter
            first = first or (i, delimiter)
    return first or (len(lines), ",")


def _read(
    path: object, lines: list[str], start: int, delimiter: str
) -> tuple[list[str], list[int], list[Cells]]:
    """The header, the line of each row that is not blank, and the columns."""
    rest = itertools.chain(itertools.islice(lines, start, None), ["\n"])
    reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True)
    first = next(reader)
    header, width, numbered, cells = [cell.strip() for cell in first], len(first), [], []
    if bare := all(NUMBER.fullmatch(cell) or _ENTRY.fullmatch(cell) for cell in header if cell):
        numbered, cells, header = [start + 1] * bool(first), header, [f"column {i + 1}" for i in range(width)]
    line = start + reader.line_num
    for row in reader:
        before, line = line, start + reader.line_num
        if line > len(lines) and row:  # it took in the blank line that we added
            raise InputError(f"A quotation mark on line {before + 1} of {path} is never closed.")
        if not "".join(row).strip() and not (row and lines[line - 1].strip() == '""'):  # that is a gap
            continue
        if row[0].startswith("# ") and len(row) == width and any(map(NUMBER.fullmatch, row[1:])):
            raise InputError(f"Line {line} of {path} may be a comment or a row. Remove it, or its '# '.")
        if row[0].startswith("# ") or (row == first and not bare):
            continue
        if len(row) != width:
            if "".join(row[width:]).strip():
                raise _stray(path, line, width)
            row = row[:width] + [""] * (width - len(row))
        numbered.append(line)
        cells += row
    if bare and len(numbered) == 1 and width > 2:  # one sample, typed along a line
        cells = [*filter(None, cells)]
        return header[:1], numbered * len(cells), [Cells(cells)]
    return header, numbered, [Cells(map(str.strip, cells[i::width])) for i in range(width)]


def _stray(path: object, line: int, width: int) -> InputError:
    return InputError(
        f"Line {line} of {path} has more cells than the {width} of its header. "
        "If its commas are decimal commas, write points."
    )


def _refuse_totals(path: object, table: list[tuple[str, Cells]], wanted: set[str]) -> None:
    """A row at either end that is labelled as a total, or a last one that adds up, is no observation."""
    for _, cells in table:
        last = len(cells) - 1
        for i in (0, *range(max(last - 9, 0), last + 1)):
            alone = _TOTAL.fullmatch(cells[i]) and cells.count(cells[i]) == 1  # or else it is a category
            if alone or (i == last and _FOOTER.match(cells[i])):
                raise InputError(
                    f"Line {cells.lines[i]} of {path} is labelled {cells[i]!r}. "
                    "Remove it if it is no observation, or else rename it."
                )
    unlabelled = any(not cells[-1] and all(cells[:-1]) for n, cells in table if n.casefold() not in wanted)
    for name, cells in table:
        lines = cells.lines
        apart = unlabelled or (len(lines) > 2 and lines[-1] - lines[-2] > lines[1] - lines[0])
        if (name.casefold() in wanted or len(table) == 1) and _ends_in_sum(cells, 2 if apart else 6):
            raise InputError(
                f"Line {cells.lines[-1]} of {path} holds the sum of the column above it, {cells[-1]}. "
                "Remove it if it is a total, or move it up if it is an observation."
            )


def _ends_in_sum(cells: Cells, least: int) -> bool:
    """Whether the last number is the sum of the others, of which at least so many are positive."""
    try:
        *above, last = map(float, plain_numbers(cells, ""))
    except (InputError, ValueError):  # such a cell is named when the column is read
        return False
    return (
        math.isclose(sum(above), last) and min(above, default=0) >= 0 and len(above) - above.count(0) >= least
    )
