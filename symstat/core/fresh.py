"""Names for new symbols, that a reader cannot confuse with those in use."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from itertools import chain, count

from symstat.core.domain import Domain

_SPARE_LETTERS = "wvyz"


def fresh_names(wanted: Sequence[str], taken: Container[str]) -> Iterator[str]:
    """Those of the wanted names that are free, and then the first of them with a number."""
    numbered = (f"{wanted[0]}{k}" for k in count(2))
    return (name for name in chain(wanted, numbered) if name not in taken)


def fresh_name(wanted: Sequence[str], taken: Container[str] | Domain) -> str:
    """The first free one. A domain takes its names in both cases, as x and X are one variable."""
    if not isinstance(taken, Domain):
        return next(fresh_names(wanted, taken))
    used = {r.symbol.name.lower() for r in taken.ranges}
    return next(name for name in fresh_names([*wanted, *_SPARE_LETTERS], ()) if name.lower() not in used)
