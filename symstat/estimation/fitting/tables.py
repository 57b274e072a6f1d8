"""Numbers of a fit, as the cells of tables."""

from __future__ import annotations

import math
from collections.abc import Sequence

import sympy as sp

from symstat.core.fits import Iterate
from symstat.render.solutions import Table


def figures(value: float, against: float | None = None, least: int = 6) -> str:
    """At least so many digits, and enough to show three of a quantity such as its standard error."""
    extra = math.log10(abs(value) / against) + 3.5 if value and against else 0
    return f"{value:.{max(least, min(int(extra), 15))}g}"


def table_of(
    theta: Sequence[sp.Symbol], rows: Sequence[Iterate], most: int | None = None, first: int = 0
) -> Table:
    """Points and their log-likelihoods, numbered from `first`. Beyond `most` rows the middle is left out."""
    columns = list(zip(*((*row.point, row.log_likelihood) for row in rows), strict=True))
    spans = [(max(column) - min(column)) / 1000 for column in columns]
    cells = [
        (
            str(k),
            *(figures(v, span, 8) for v, span in zip((*row.point, row.log_likelihood), spans, strict=True)),
        )
        for k, row in enumerate(rows, first)
    ]
    if most and len(cells) > most:
        cells[most - 4 : -3] = [("...",) * len(cells[0])]
    return Table(("peak" if first else "step", *theta, "log-likelihood"), cells)  # type: ignore[arg-type]
