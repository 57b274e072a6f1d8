"""Reading a hypothesis."""

from __future__ import annotations

import re

import sympy as sp

from symstat.core.errors import InputError
from symstat.core.nodes.samples import columns, is_random
from symstat.notation.parser import is_condition
from symstat.notation.reading import read
from symstat.render.text import text
from symstat.result.question import Question


def hypothesis(q: Question, source: object) -> sp.Basic:
    """A statement about the parameters. A part with only constants becomes a condition."""
    theta = set(q.parameters())
    if isinstance(source, str):  # a label, as in "H0: mu = 0"
        source = re.sub(r"^\s*H_?\{?[01aA₀₁]\}?\s*:", lambda label: " " * len(label[0]), source)
    if isinstance(source, dict):
        source = [
            sp.Eq(read(a, q.scope_with_values()), read(b, q.scope_with_values())) for a, b in source.items()
        ]
    value = read(source, q.scope_with_values())
    parts = value if isinstance(value, sp.Tuple) else [value]
    if not all(map(is_condition, parts)):
        name = text(q.parameters()[0])
        raise InputError(f"{text(value)} is not a hypothesis. Write a condition, such as {name} = {name}0.")
    whole = q.worked_out(sp.And(*parts))
    if whole is sp.false:
        raise InputError(f"No parameter value in the declared range meets the hypothesis {source}.")
    if is_random(whole) or columns(whole):
        raise InputError(f"A hypothesis is about the parameters, but {text(whole)} depends on the data.")
    if not whole.free_symbols & theta:
        raise InputError(f"The hypothesis {source} does not restrict the parameters.")
    for part in sp.And.make_args(whole):
        if not part.free_symbols & theta:
            q.work.require(part, "as the hypothesis says")
    return sp.And(*(part for part in sp.And.make_args(whole) if part.free_symbols & theta))
