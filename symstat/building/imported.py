"""A `sympy.stats` random variable, read as a density and checked like a typed one."""

from __future__ import annotations

import sys
from dataclasses import replace
from typing import Any

import sympy as sp

from symstat.building.arguments import Arguments
from symstat.building.declaring import Declarations
from symstat.building.setting import Setting
from symstat.building.typed import from_density
from symstat.core.domain import Domain
from symstat.core.errors import InputError
from symstat.core.fresh import fresh_name
from symstat.core.nodes.functions import Indicator
from symstat.notation.tokens import key


def is_random_variable(source: object) -> bool:
    # sympy.stats is slow to import, and nobody has a random variable without it
    module = sys.modules.get("sympy.stats.rv")
    return module is not None and isinstance(source, sp.Basic) and source.has(module.RandomSymbol)


def from_random_variable(given: Arguments) -> Setting:
    """Symbols that are not declared otherwise are parameters, with the ranges that their assumptions give."""
    params, var = given.params, given.var
    law = getattr(getattr(given.density, "pspace", None), "distribution", None)
    if law is None or not hasattr(law, "set") or isinstance(law.set, sp.ProductSet):
        raise InputError(
            "Give one random variable with a univariate law, not an expression in random variables."
        )
    symbols = list(dict.fromkeys(s for s in sp.preorder_traversal(law) if s in law.free_symbols))
    name = var or fresh_name("xyzw", {s.name for s in symbols})
    x = sp.Symbol(str(name), real=True)
    density, where = _density(law, x)
    declared = Declarations({}, Domain())
    for role, source in (("known", given.known), ("covariates", given.covariates)):
        declared.add(role, source)
    if params is None:
        params = [s for s in symbols if key(s.name) not in declared.stand_ins]
    try:
        support = where if given.support is None else given.support
        setting = from_density(replace(given, density=density, support=support, params=params, var=x))
    except InputError as error:
        raise InputError(
            f"{error} (The density and support are SymPy's; params= and support= override them.)"
        ) from None
    return replace(setting, chosen=setting.chosen | ({x.name} if var is None else set()))


def _density(law: Any, x: sp.Symbol) -> tuple[sp.Expr, Any]:
    if not hasattr(law, "pmf"):
        return law.pdf(x), law.set
    if hasattr(law, "low") and hasattr(law, "high"):
        mass = law.pmf(x)
        # the first arm is the formula; its condition restates the support
        return mass.args[0].expr if isinstance(mass, sp.Piecewise) else mass, sp.Range(law.low, law.high + 1)
    masses = {sp.S(value): sp.S(mass) for value, mass in law.dict.items()}
    return sp.Mul(*(mass ** Indicator(sp.Eq(x, value)) for value, mass in masses.items())), set(masses)
