"""Declared functions: reading `functions=`, and what the density's total of 1 says of them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

import sympy as sp

from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import depends_on, split
from symstat.algebra.signs.deciding import is_positive
from symstat.core.derivation import Work
from symstat.core.domain import Domain, Range
from symstat.core.errors import InputError
from symstat.core.fresh import fresh_name
from symstat.core.nodes.unknown import Declared, UnknownFunction
from symstat.core.steps import Chain
from symstat.notation.tokens import key, tokenize

Functions = Mapping[str, sp.Lambda]  # by their keys
_DECLARATION = re.compile(r"(\w+)\((\w+)\)(?:([<>])0)?")


def declared_functions(
    source: object, taken: Iterable[str] = (), within: object = None
) -> dict[str, sp.Lambda]:
    """Those of `source`, such as "h(x) > 0; A(theta)", and SymPy's undefined functions `within` a density."""
    found = [_declared(part) for part in _parts(source)]
    names = [key(function.name) for function in found]
    for call in (
        sorted(within.atoms(sp.core.function.AppliedUndef), key=str) if isinstance(within, sp.Basic) else ()
    ):
        if key(call.name) not in names:
            names.append(key(call.name))
            found.append(_declared(call))
    for name in names:
        if names.count(name) > 1 or name in taken:
            raise InputError(f"In functions: the name '{name}' is declared twice.")
    return {name: as_lambda(function) for name, function in zip(names, found, strict=True)}


def as_lambda(function: Declared) -> sp.Lambda:
    z = sp.Dummy(function.argument, real=True)
    return sp.Lambda(z, function(z))


def _parts(source: object) -> list[object]:
    if isinstance(source, (list, tuple)):
        return [part for entry in source for part in _parts(entry)]
    if isinstance(source, str):
        return [part for part in re.split(r"[;,](?![^(]*\))", source) if part.strip()]
    return [] if source is None else [source]


def _declared(source: object) -> Declared:
    if isinstance(source, sp.core.function.AppliedUndef) and len(source.args) == 1:
        letters = sorted(s.name for s in source.free_symbols)
        sign = 1 if source.is_positive else -1 if source.is_negative else 0
        return Declared(source.name, letters[0] if len(letters) == 1 else "x", sign)
    typed = "".join(token.text for token in tokenize(str(source)))
    if not (match := _DECLARATION.fullmatch(typed)):
        raise InputError(
            f"In functions: '{source}' declares no function. Give a name, one argument and perhaps a sign, "
            "as in 'h(x) > 0; A(theta)'."
        )
    return Declared(match[1], match[2], {">": 1, "<": -1, None: 0}[match[3]])


def with_total_of_one(
    density: sp.Expr, support: tuple[Range, ...], outer: Domain, functions: Functions, work: Work
) -> tuple[sp.Expr, dict[str, sp.Lambda]]:
    """Where g(x) c(theta) has a range that ends at theta, 1/c is the integral of g up to that end.

    That needs the end to come as near as we like to the other one, and to go as far as it can.
    """
    unchanged = density, dict(functions)
    (r, *others) = support
    constant, shape = split(density, depends_on(r.symbol))
    normalisers = calls(constant, UnknownFunction)
    if others or r.discrete or len(normalisers) != 1 or not isinstance(shape, UnknownFunction):
        return unchanged
    (old,) = normalisers
    end = old.args[0]
    direction = 1 if end == r.upper else -1
    anchor, span = (
        (r.lower if direction == 1 else r.upper),
        outer.range_of(end) if isinstance(end, sp.Symbol) else None,
    )
    if (
        span is None
        or end not in (r.lower, r.upper)
        or anchor.free_symbols
        or shape != shape.declared(r.symbol)
    ):
        return unchanged
    near = span.lower if direction == 1 else span.upper
    if near != anchor or constant not in (old, 1 / old) or old.order or not is_positive(shape, outer):
        return unchanged
    name = (
        old.declared.name
        if constant == 1 / old
        else fresh_name(
            [shape.declared.name.upper(), *"GHK"], [*functions, *(s.symbol.name for s in outer.ranges)]
        )
    )
    primitive = replace(
        old.declared, name=name, sign=1, integrand=shape.declared, anchor=anchor, direction=direction
    )
    meaning = as_lambda(primitive)
    renamed = {key(name): meaning}
    if constant == old:
        renamed[key(old.declared.name)] = sp.Lambda(meaning.variables, 1 / meaning.expr)
    whole = sp.Integral(shape, (r.symbol, r.lower, r.upper))
    sides = dict.fromkeys((primitive(end), 1 / constant if constant == old else primitive(end), whole))
    work.note("Total", "The density totals 1, so", display=Chain(*sides))
    return shape / primitive(end), {**functions, **renamed}
