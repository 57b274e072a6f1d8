"""mpmath numbers and matrices that print with the digits asked, whatever the global precision."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import mpmath
from mpmath.libmp import to_str


class Real(mpmath.mpf):
    """An `mpf` that knows how many of its digits are right."""

    __slots__ = ("digits",)

    def __str__(self) -> str:
        return to_str(self._mpf_, self.digits)

    __repr__ = __str__

    def __format__(self, spec: str) -> str:
        return format(Decimal(str(self)), spec) if spec else str(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return real, (self._mpf_, self.digits)


def real(raw: tuple[int, ...], digits: int) -> Real:
    """Wrap mpmath's raw tuple without rounding it to the global precision."""
    number = object.__new__(Real)
    number._mpf_, number.digits = raw, digits
    return number


class Matrix(mpmath.matrix):
    """An mpmath matrix that knows how many digits of its entries are right."""

    digits = 15

    def __str__(self) -> str:
        return self.__nstr__(self.digits)

    __repr__ = __str__

    def __getitem__(self, key: Any) -> Any:
        entry = super().__getitem__(key)
        return real(entry._mpf_, self.digits) if hasattr(entry, "_mpf_") else entry


def matrix(rows: Sequence[Sequence[Real]], digits: int) -> Matrix:
    result = Matrix([list(row) for row in rows])
    result.digits = digits
    return result
