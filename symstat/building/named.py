"""Fill the slots of a density, as in Normal(mean="mu", sd=2), and find which names are parameters."""

from __future__ import annotations

import string
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import sympy as sp

from symstat.building.declaring import Declarations, name_in
from symstat.building.setting import Setting
from symstat.building.typed import build
from symstat.core.domain import Domain
from symstat.core.errors import InputError
from symstat.core.fresh import fresh_name
from symstat.notation.reading import read
from symstat.notation.scope import Scope
from symstat.notation.tokens import key
from symstat.render.text import text


def filled(
    density: str,
    support: str,
    slots: Mapping[str, tuple[Any, str]],
    params: Any = None,
    known: Any = None,
    covariates: Any = None,
    variable: Any = None,
    n: Any = None,
) -> Setting:
    """Each slot has a value and a natural range. The texts hold `{slot}`, and `{x}` for the variable."""
    declared = Declarations({}, Domain())
    roles = {"params": [params], "known": [known], "covariates": [covariates]}
    for role, (source,) in roles.items():
        declared.add(role, source)
    listed = {
        key(text(subject)): (role, not (clause.bounds or clause.values or clause.integer))
        for role, clauses in declared.clauses.items()
        for clause in clauses
        for subject in (*clause.subjects, *(s for s in clause.symbols if not clause.subjects[0].has(s)))
    }
    values = {slot: _value(slot, source, declared) for slot, (source, _) in slots.items()}
    x = name_in(variable, "variable") if variable is not None else fresh_name("xyzw", declared.stand_ins)
    bare = {slot for slot, v in values.items() if v.is_Symbol or (slot == "var" and _is_square(v, listed))}
    words = {"x": x} | {slot: text(v) if v.is_Symbol else f"({text(v)})" for slot, v in values.items()}

    automatic = {slot: listed.get(key(text(values[slot])), ("params", True)) for slot in bare}
    for slot, (source, natural) in slots.items():
        natural = natural.replace("{}", f"{{{slot}}}")
        used = [field for _, field, _, _ in string.Formatter().parse(natural) if field]
        clause = natural.format(**words)
        open_slots = [s for s in (slot, *used) if automatic.get(s, ("", False))[1]]
        if open_slots:
            own = [source] if isinstance(source, sp.Symbol) and slot in open_slots else []
            roles[automatic[open_slots[0]][0]] += [*own, clause]
        elif all(values[s].is_number for s in used) and not _holds(clause):
            needs = natural.format(**{name: name for name in slots})
            raise InputError(f"{slot} cannot be {text(values[slot])}: it must satisfy {needs}.")
    named = set(listed).union(*({key(s.name) for s in values[slot].free_symbols} for slot in bare))
    for slot, value in values.items():
        for symbol in value.free_symbols:
            if not {key(symbol.name), key(symbol.name) + "2"} & named and symbol.name != n:
                raise InputError(f"{slot} is an expression, so declare {symbol.name} with params= or known=.")

    setting = build(
        density.format(**words),
        support.format(**words),
        roles["params"],
        roles["known"],
        roles["covariates"],
        n=n,
    )
    chosen = setting.chosen | ({x} if variable is None else set())
    return replace(setting, chosen=chosen).owning(declared.own.values())


def _holds(clause: str) -> bool:
    return read(clause.replace(" real", " in R"), Scope()) is sp.true


def _is_square(value: sp.Expr, listed: Mapping[str, object]) -> bool:
    """var="sigma^2" names the variance, unless sigma itself is declared."""
    return value.is_Pow and value.exp == 2 and value.base.is_Symbol and key(value.base.name) not in listed


def _value(slot: str, source: Any, declared: Declarations) -> sp.Expr:
    before = set(declared.stand_ins)
    try:
        value = declared.adopt(source)
    except InputError as error:
        raise InputError(f"In {slot}: {error}") from None
    if not isinstance(value, sp.Expr) or value.is_Matrix:
        raise InputError(f"{slot} must be a name, a number or an expression.")
    constants = {s: Scope().meaning(s.name) for s in value.free_symbols if s.name not in before}
    return value.xreplace(
        {s: c for s, c in constants.items() if c is not None and (slot, source) != ("p", "pi")}
    )
