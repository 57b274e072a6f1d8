"""Declarations of vectors and matrices: `beta in R^p`, `A in R^(n x p)`, `Sigma in PD(p)`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import sympy as sp

from symstat.building.setting import Setting
from symstat.core.domain import Range
from symstat.core.errors import InputError
from symstat.core.nodes.matrices import Kind, MatrixName, Role
from symstat.notation.tokens import key

_NAME = r"\\?[^\W\d]\w*(?:\{\w+\})?"
_LENGTH = r"(?:[A-Za-z]\w*?|[0-9]+)"
_DECLARATION = re.compile(
    rf"(?:^|(?<=[;,]))\s*(?P<names>{_NAME}(?:\s*,\s*{_NAME})*)(?:\s+in\s|\s*∈|\s*\\in\b)\s*"
    rf"(?:PD\s*\(\s*(?P<order>{_LENGTH})\s*\)|(?:R|ℝ|\\mathbb\s*\{{?R\}}?)\s*\^\s*"
    rf"(?:(?P<length>{_LENGTH})|[({{]\s*(?P<rows>{_LENGTH})\s*(?:(?:x|×|\*|\\times)\s*(?P<cols>{_LENGTH})\s*)?[)}}]))"
    r"\s*(?:[;,]|$)"
)


class Array(NamedTuple):
    """As typed, before its lengths have a meaning."""

    name: str
    rows: str
    cols: str = "1"
    kind: Kind = "any"


def declared_arrays(source: Any) -> tuple[list[Array], Any]:
    """Those that an argument declares, and the rest of it."""
    if isinstance(source, (list, tuple)) and source and all(isinstance(part, str) for part in source):
        arrays, rest = declared_arrays("; ".join(source))
        return (arrays, rest) if arrays else ([], source)
    if not isinstance(source, str):
        return [], source
    found: list[Array] = []

    def taken(match: re.Match[str]) -> str:
        names = [re.sub(r"[\\{}\s]", "", name) for name in match["names"].split(",")]
        rows = match["order"] or match["length"] or match["rows"]
        if rows == str(len(names)) and not (match["order"] or match["cols"]):
            return match[0]  # x, y in R^2 are two numbers
        kind: Kind = "definite" if match["order"] else "any"
        spelled = (name if name.isascii() else key(name) for name in names)
        found.extend(Array(name, rows, match["order"] or match["cols"] or "1", kind) for name in spelled)
        return ""

    rest = _DECLARATION.sub(taken, source)
    return found, rest.strip(" ;,") or None if found else source


def with_lengths(setting: Setting, arrays: Iterable[Array]) -> Setting:
    """A new name for a length is a known whole number."""
    for length in (length for array in arrays for length in (array.rows, array.cols) if not length.isdigit()):
        known = setting.scope.names.get(key(length))
        if known is None:
            symbol = sp.Symbol(length, integer=True, positive=True)
            setting = setting.knowing(Range(symbol, sp.S.One, integer=True))
        elif not (known.is_integer and known.is_positive) or known in setting.experiment.theta:
            raise InputError(f"{length} is a dimension, so it must be a known whole number from 1.")
    return setting


def named(setting: Setting, array: Array, role: Role = "fixed") -> MatrixName:
    if setting.scope.names.get(key(array.name)) is not None:
        raise InputError(f"The name '{array.name}' is declared twice.")
    if array.rows.isdigit() and int(array.rows) < 2:
        raise InputError(f"Declare {array.name} as a number, or as a column of 2 or more entries.")
    rows, cols = (
        sp.Integer(length) if length.isdigit() else setting.scope.names[key(length)]
        for length in (array.rows, array.cols)
    )
    return MatrixName(array.name, (rows, cols), array.kind, role)


def knowing_arrays(setting: Setting, arrays: list[Array]) -> Setting:
    setting = with_lengths(setting, arrays)
    for array in arrays:
        setting = setting.knowing(Range(named(setting, array)))
    return setting
