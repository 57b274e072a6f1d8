"""Gaussian elimination, over expressions or over balls."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from symstat.core.budget import spend

Row = list[Any]


def reduced_rows(
    rows: Iterable[Sequence[Any]],
    pivot_of: Callable[[int, Row], int | None],
    simplify: Callable[[Any], Any] = lambda entry: entry,
) -> Iterator[tuple[Row, int | None]]:
    """Each row less the multiples of earlier ones that clear their pivots, and the column of its own pivot.

    `pivot_of(i, row)` picks a non-zero entry of the reduced row i, or None to leave that row out.

    >>> [*reduced_rows([[1, 2], [2, 4], [1, 3]], lambda i, row: next((j for j in (0, 1) if row[j]), None))]
    [([1, 2], 0), ([0.0, 0.0], None), ([0.0, 1.0], 1)]
    """
    earlier: list[tuple[Row, int]] = []
    for i, given in enumerate(rows):
        row = list(given)
        for other, j in earlier:
            spend()
            if not row[j] == 0:  # noqa: SIM201 (for a ball round 0, == and != are both false)
                ratio = row[j] / other[j]
                row = [a if b == 0 else simplify(a - ratio * b) for a, b in zip(row, other, strict=True)]
        column = pivot_of(i, row)
        if column is not None:
            earlier.append((row, column))
        yield row, column
