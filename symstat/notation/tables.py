"""A table as text: `{0: 1 - p, 1: p}`, or with a row for each value, `{1: [0.5, 0.2], 2: [0.5, 0.8]}`."""

from __future__ import annotations

import re

from symstat.notation.layout import split
from symstat.notation.stream import Stream
from symstat.notation.tokens import Token, fault, tokenize


def is_table(text: str) -> bool:
    return bool(re.match(r"\s*\{?\s*[-+0-9./]+\s*:(?!=)", text))


def table(text: str) -> dict[str, str | list[str]]:
    """Each value with the text of its probability, or of its row of them. Quotes may be left in."""
    text = re.sub(r"^\s*\{(.*)\}\s*$", r"\1", re.sub("[\"']", " ", text), flags=re.DOTALL)

    def source(tokens: list[Token]) -> str:
        return Stream(text, tokens).source(0, len(tokens))

    def items(tokens: list[Token], *marks: str) -> list[list[Token]]:
        first, *rest = split(tokens, *marks)
        return [first, *(part[1:] for part in rest)]

    found: dict[str, str | list[str]] = {}
    for cell in filter(None, items(tokenize(text)[:-1], ",", ";")):
        value, *masses = items(cell, ":")
        if len(masses) != 1 or not value or not masses[0] or source(value) in found:
            raise fault(
                text, cell[0].start, "Give each value once, with its probability, as in '0: 1 - p, 1: p'."
            )
        (mass,) = masses
        row = [*filter(None, items(mass[1:-1], ","))] if (mass[0].text, mass[-1].text) == ("[", "]") else []
        found[source(value)] = [*map(source, row)] if row[1:] else source(mass)
    return found
