"""Displayed formulas, broken into lines when they are too wide for a page."""

from __future__ import annotations

from collections.abc import Iterable

import sympy as sp

from symstat.core.domain import Range
from symstat.core.steps import Chain, Named
from symstat.render.latex import TexPrinter, width

LINE = 66  # roughly the symbols that fit across a page


def displayed(thing: object, context: Iterable[sp.Symbol] = ()) -> str:
    printer = TexPrinter(thing, context)
    rows = _rows(printer, thing) if _width(printer, thing) > LINE else []
    if len(rows) < 2:
        return printer._print(thing)
    return "\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}"


def _width(printer: TexPrinter, thing: object) -> float:
    if isinstance(thing, sp.MatrixBase):
        return sum(2 + max(_width(printer, entry) for entry in thing.col(j)) for j in range(thing.cols))
    if isinstance(thing, Chain):
        return sum(2 + _width(printer, term) for term in thing.terms)
    return width(printer._print(thing))


def _rows(printer: TexPrinter, thing: object) -> list[str]:
    if isinstance(thing, sp.Eq):
        thing = Chain(*thing.args)
    if isinstance(thing, (tuple, sp.Tuple)) and all(isinstance(p, (Chain, Range, sp.Rel)) for p in thing):
        return [row for part in thing for row in _rows(printer, part)]
    if isinstance(thing, sp.MatrixBase):
        thing = Chain(Named("M"), thing)
    if not isinstance(thing, Chain):
        return _filled(printer, thing, "&")
    first, *rest = thing.terms
    if len(rest) == 1 and isinstance(rest[0], sp.MatrixBase) and _width(printer, thing) > LINE:
        return _entries(printer, printer._print(first), rest[0])
    rows = [row for term in rest for row in _filled(printer, term, f"&{printer.SIGNS[thing.relation]} ")]
    if not rows or _width(printer, first) > LINE / 3:
        return [*_filled(printer, first, "&"), *rows]
    return [f"{printer._print(first)} {rows[0]}", *rows[1:]]


def _entries(printer: TexPrinter, label: str, matrix: sp.MatrixBase) -> list[str]:
    """A matrix, one entry to a line."""
    symmetric, rows = matrix == matrix.T, []
    for i in range(matrix.rows):
        for j in range(i if symmetric else 0, matrix.cols):
            places = dict.fromkeys([(i, j), (j, i)] if symmetric else [(i, j)])
            names = " = ".join(f"{{{label}}}_{{{a + 1}{b + 1}}}" for a, b in places)
            first, *rest = _filled(printer, matrix[i, j], "&= ")
            rows += [f"{names} {first}", *rest]
    return rows


def _filled(printer: TexPrinter, thing: object, opening: str) -> list[str]:
    """A sum or a vector, with as many of its parts on each line as fit."""
    if isinstance(thing, sp.Add):
        pieces = printer.signed_terms(thing)
    elif isinstance(thing, (tuple, sp.Tuple)) and len(thing) > 1:
        pieces = [f"{printer._print(part)}," for part in thing]
        pieces[0], pieces[-1] = rf"\biggl({pieces[0]}", rf"{pieces[-1][:-1]}\biggr)"
    else:
        pieces = [printer._print(thing)]
    rows = [opening + pieces[0]]
    for piece in pieces[1:]:
        if width(rows[-1] + piece) > LINE - 12:
            rows.append(rf"&\quad {piece}")
        else:
            rows[-1] += f" {piece}"
    return rows
