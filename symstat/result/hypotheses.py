"""Reading hypotheses, and names such as theta0 that stand for a parameter's value."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

import sympy as sp

from symstat.core.errors import InputError
from symstat.core.nodes.samples import columns, is_random
from symstat.notation.parser import is_condition
from symstat.notation.reading import read
from symstat.notation.scope import Scope
from symstat.notation.tokens import key
from symstat.render.names import root_name
from symstat.render.text import text

if TYPE_CHECKING:
    from symstat.result.question import Question


def inventing(q: Question) -> Scope:
    """The scope in which a parameter's name with 0 or 1 appended is a new constant with that range."""
    ranges = {key(r.symbol.name): r for r in q.setting.experiment.params}
    for r in list(ranges.values()):
        if root := root_name(r.symbol):
            ranges[key(root)] = replace(r, lower=sp.sqrt(r.lower), upper=sp.sqrt(r.upper))

    def invent(name: str) -> sp.Expr | None:
        stem, mark = key(name)[:-1], name[-1]
        if stem not in ranges or mark not in "01":
            return None
        if (made := q.setting.scope.declared(name)) is not None:
            return made
        bounding = (p for p in q.parameters() if p in ranges[stem].bound_symbols)
        span = ranges[stem].xreplace({p: invent(p.name + mark) for p in bounding})
        return q.introduce(replace(span, symbol=sp.Symbol(name)))

    return replace(q.setting.scope, invent=invent)


def hypothesis(q: Question, source: object) -> sp.Basic:
    """A statement about the parameters. A part that holds only constants becomes a condition."""
    theta = set(q.parameters())
    if isinstance(source, str):  # a label, as in "H0: mu = 0"
        source = re.sub(r"^\s*H_?\{?[01aA₀₁]\}?\s*:", lambda label: " " * len(label[0]), source)
    if isinstance(source, dict):
        source = [sp.Eq(read(a, inventing(q)), read(b, inventing(q))) for a, b in source.items()]
    value = read(source, inventing(q))
    parts = value if isinstance(value, sp.Tuple) else [value]
    if not all(map(is_condition, parts)):
        name = text(q.parameters()[0])
        raise InputError(f"{text(value)} is not a hypothesis. Write a condition, such as {name} = {name}0.")
    whole = q.worked_out(sp.And(*parts))
    if whole is sp.false:
        raise InputError(f"No parameter value in the declared range meets the hypothesis {source}.")
    if is_random(whole) or columns(whole):
        raise InputError(f"A hypothesis is about the parameters, but {text(whole)} holds the data.")
    if not whole.free_symbols & theta:
        raise InputError(f"The hypothesis {source} does not restrict the parameters.")
    for part in sp.And.make_args(whole):
        if not part.free_symbols & theta:
            q.work.require(part, "as the hypothesis says")
    return sp.And(*(part for part in sp.And.make_args(whole) if part.free_symbols & theta))
