"""Users' numbers as exact ones. A float is the decimal that it prints as."""

from __future__ import annotations

import numbers
from decimal import Decimal, InvalidOperation
from typing import Any

import sympy as sp
from flint import fmpq
from mpmath.libmp import prec_to_dps, to_str

from symstat.core.errors import InputError

_LARGEST_EXPONENT = 5000
_GAPS = ("", "NA", "<NA>")


def exact(value: Any) -> Any:
    """An `fmpq`, or the SymPy constant itself where it is irrational, as pi is."""
    kind = type(value)
    if kind is fmpq:
        return value
    if kind is int:
        return fmpq(value)
    if kind is float or kind is str:
        return _decimal(str(value))
    if isinstance(value, sp.Basic) and not value.is_Rational and not value.is_Float:
        if value.is_number and value.is_real is not False and value is not sp.nan:
            return value
        raise InputError(f"{value} is not a finite real number")
    if getattr(getattr(value, "dtype", None), "kind", None) in (
        "m",
        "M",
    ):  # NumPy calls a duration an integer
        raise InputError(f"{value} is a date or a duration; convert it to a number in your unit")
    if isinstance(value, numbers.Rational):
        return fmpq(int(value.numerator), int(value.denominator))
    if hasattr(value, "_mpf_") and not isinstance(value, sp.Float):
        return _decimal(to_str(value._mpf_, max(15, prec_to_dps(value._mpf_[3]))))
    if isinstance(value, (numbers.Real, Decimal, str)):
        return _decimal(str(value))
    if getattr(value, "shape", None) == () and hasattr(value, "item"):
        return exact(value.item())
    missing = value is None or repr(value) == "<NA>"
    raise InputError("a missing value" if missing else f"{_shown(value)} is not a number")


def _shown(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 40 else text[:37] + "..."


def _decimal(text: str) -> Any:
    try:
        number = Decimal(text)
    except InvalidOperation:
        top, slash, bottom = text.partition("/")
        if slash and top.strip().lstrip("+-").isdecimal() and bottom.strip().isdecimal() and _decimal(bottom):
            return _decimal(top) / _decimal(bottom)
        raise InputError(
            "a missing value" if text.strip() in _GAPS else f"{_shown(text)} is not a number"
        ) from None
    if not number.is_finite():
        raise InputError("a missing value (nan)" if number.is_nan() else "an infinite value")
    if abs(number.adjusted()) > _LARGEST_EXPONENT:
        raise InputError(f"{_shown(text)} is too large or too small to be held exactly")
    return fmpq(*number.as_integer_ratio())


def symbolic(value: Any) -> sp.Expr:
    """An exact number as a SymPy one."""
    return sp.Rational(int(value.p), int(value.q)) if type(value) is fmpq else value
