"""A claim that is laid out in another way than the answer is first put in the answer's layout."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import sympy as sp

from symstat.checking.oracles.cases import parts_of
from symstat.checking.verify.comparison import is_density
from symstat.checking.verify.probes import Probes
from symstat.checking.verify.proofs import ORDERS
from symstat.core.derivation import Derivation
from symstat.core.errors import InputError, Undecided
from symstat.core.experiment import Experiment
from symstat.core.nodes.functions import Indicator
from symstat.core.nodes.samples import is_random
from symstat.core.steps import Condition
from symstat.notation.parser import is_condition
from symstat.render.text import text


def qualified(e: Experiment, derivation: Derivation[Any], claimed: Any) -> tuple[Derivation[Any], Any]:
    """`f, for t > 0` is judged only there; but a density that is stated so is 0 elsewhere."""
    if not isinstance(claimed, sp.Tuple) or len(claimed) < 2 or not isinstance(derivation.value, sp.Expr):
        return derivation, claimed
    formula, *clauses = claimed
    if not isinstance(formula, (sp.Expr, sp.Eq)) or not all(map(is_condition, clauses)):
        return derivation, claimed
    formula = restated(e, derivation, formula)
    conditions = [*derivation.conditions]
    at = getattr(derivation.claim, "at", None) if getattr(derivation.claim, "what", "") == "pdf" else None
    for clause in clauses:
        if (at is not None and clause.has(at)) or (is_density(derivation.claim) and is_random(clause)):
            formula *= Indicator(clause)
        else:
            conditions.append(Condition(clause))
    if next(Probes(e, conditions, [formula, *clauses]).ordinary(), None) is None:
        raise Undecided("No point was found that meets the claim's conditions.")
    return replace(derivation, conditions=tuple(conditions)), formula


def restated(e: Experiment, derivation: Derivation[Any], claimed: Any) -> Any:
    right = derivation.value
    if not all(isinstance(part, sp.Expr) for part in (right if isinstance(right, sp.Tuple) else [right])):
        return claimed
    target = getattr(derivation.claim, "target", None)
    if isinstance(right, sp.Tuple) and len(right) == 2 and isinstance(target, sp.Expr):
        return _as_interval(target, right, claimed)
    stated = claimed if isinstance(claimed, sp.Tuple) else [claimed]
    if len(stated) and all(isinstance(part, sp.Eq) for part in stated):
        return _by_names(e, target, right, stated)
    return claimed


def _as_interval(target: sp.Expr, right: sp.Tuple, claimed: Any) -> Any:
    """`a < target < b`, or the one end of a one-sided interval."""
    ends = [None if is_random(end) else end for end in right]
    if isinstance(claimed, sp.Expr) and not claimed.is_Matrix and ends.count(None) == 1:
        ends[ends.index(None)] = claimed
    elif isinstance(claimed, (sp.And, *ORDERS)):
        ends = [end if end is not None else far for end, far in zip(ends, (-sp.oo, sp.oo), strict=True)]
        for side in sp.And.make_args(claimed):
            if not isinstance(side, ORDERS) or target not in side.args:
                raise InputError("Give the interval as (lower, upper), or with its target between the ends.")
            ends[side.lts == target] = side.gts if side.lts == target else side.lts
    return claimed if None in ends else sp.Tuple(*ends)


def _by_names(e: Experiment, target: sp.Basic | None, right: sp.Basic, stated: Any) -> sp.Basic:
    """`b = ..., a = ...` as the vector of the estimates of a and b."""
    values = {equation.lhs: equation.rhs for equation in stated}
    if not is_random(right) or any(is_random(name) or not name.has(*e.theta) for name in values):
        raise InputError("The answer is a formula, not an equation. Give the right side alone.")
    names = [*values] if target is None else parts_of(target)
    if len(values) != len(stated) or values.keys() != {*names}:
        said, asked = (", ".join(map(text, side)) for side in ([eq.lhs for eq in stated], names))
        raise InputError(f"The claim estimates {said}, but the answer estimates {asked}.")
    return sp.Tuple(*map(values.get, names)) if len(names) > 1 else values[names[0]]
