"""Build the setting of one typed density."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symstat.algebra.signs.deciding import decide
from symstat.building.arguments import Arguments
from symstat.building.declaring import Declarations, name_in, sample_size
from symstat.building.functions import declared_functions, with_total_of_one
from symstat.building.setting import Setting
from symstat.building.stated import Formula, declare_support, each, refuse_unequal
from symstat.building.supports import narrowed
from symstat.building.validity import UNPROVED, checked
from symstat.calculus import integration
from symstat.core.derivation import Work
from symstat.core.domain import Domain, Range
from symstat.core.errors import InputError
from symstat.core.experiment import Experiment, Independent
from symstat.core.nodes.functions import unfolded
from symstat.core.outcomes import answer_or_none
from symstat.core.steps import Chain, Named, Step
from symstat.notation.ambiguity import only_reading
from symstat.notation.scope import Scope, undeclared
from symstat.notation.tokens import key


def from_density(given: Arguments) -> Setting:
    """The setting. Where text has two readings, it is that of the one which is a density."""
    setting, choices = only_reading(lambda: _built(given), lambda a, b: a.experiment == b.experiment)
    text = "Of the ways to read what was typed, only {} gives a density."
    chosen = (Step("Reading", text, (" with ".join(choices),)),) if choices else ()
    return replace(setting, steps=chosen + setting.steps)


def _built(given: Arguments) -> Setting:
    n, var, params, known = given.n, given.var, given.params, given.known
    size = sample_size("n" if n is None else n)
    declared = Declarations({}, Domain())
    declared.own |= {key(s.name): s for s in (*each(var), n) if isinstance(s, sp.Symbol)}
    formula = Formula(given.density, declared, given.functions)
    for role, source in (("known", known), ("params", params), ("covariates", given.covariates)):
        declared.add(role, source)
    declare_support(declared, formula, given.support, var, params is None and known is None)
    _declare_size(declared, size, default=n is None)
    declared.assign(formula.mentions)

    hidden = {key(name_in(z, "latent")) for z in each(given.latent)}
    variables = declared.unknowns["support"]
    for name in hidden - {key(v.name) for v in variables}:
        raise InputError(f"In latent: {undeclared(name, (v.name for v in variables))}")
    if len(variables) == len(hidden):
        raise InputError("The support must name a variable that is observed, as in support='x > 0'.")
    variables.sort(key=lambda v: key(v.name) in hidden)

    theta, constants = declared.constants()
    size = declared.names[key(size.name)] if size.is_Symbol else size
    if not (size.is_integer and size.is_positive):
        raise InputError(f"The sample size {size} must be declared as {size} = 1, 2, ..., or not at all.")
    weights = declared.solve("covariates")
    outer, ranges = declared.domain, declared.solve("support")
    unknown = declared_functions(given.functions, declared.names, formula.source)
    value, *others = formula.read(Scope({**declared.names, **unknown}))
    value, narrow = narrowed(value, ranges, outer)
    refuse_unequal((value, narrow), [narrowed(other, ranges, outer) for other in others], outer)
    ranges = narrow

    if n is None and (value.has(size) or any(size in r.bound_symbols for r in ranges)):
        raise InputError(
            "The density or its support uses 'n', which is the sample size. Declare n with known= or "
            "params=, and rename the sample size, as in n='m', or fix it, as in n=1."
        )

    work = Work()
    value = checked(value, ranges, outer, given.normalize or formula.proportional, work)
    value, unknown = with_total_of_one(value, ranges, outer, unknown, work)
    joints = (Independent.of(value, ranges, size, weights),) if hidden else ()
    if hidden:
        value, ranges = _marginal(value, ranges[: -len(hidden)], ranges[-len(hidden) :], outer, work)
    experiment = Experiment((Independent.of(value, ranges, size, weights),), theta, constants)
    fixed = {} if size.is_Symbol else {"n": size}
    chosen = frozenset({"n"} if n is None else ())
    steps, hypotheses = tuple(work.steps), tuple(work.conditions)
    return Setting(experiment, declared.own, fixed, chosen, steps, joints, hypotheses, unknown).numbered()


def _declare_size(declared: Declarations, size: sp.Expr, default: bool) -> None:
    if not size.is_Symbol:
        return
    name = key(size.name)
    symbol = declared.stand_ins.get(name)
    for role, clauses in declared.clauses.items():
        if any(clause.subjects == (symbol,) for clause in clauses):
            if role == "known" and not default:
                return
            raise InputError(
                f"'{size}' is the sample size, but {role} declares it too. "
                "Rename the sample size, as in n='m', or fix it, as in n=1."
            )
    declared.names[name] = size
    declared.domain = declared.domain.with_ranges(Range(size, sp.S.One, sp.oo, True, integer=True))


def _marginal(
    joint: sp.Expr, seen: tuple[Range, ...], hidden: tuple[Range, ...], outer: Domain, work: Work
) -> tuple[sp.Expr, tuple[Range, ...]]:
    domain = outer.with_ranges(*seen)
    total = answer_or_none(lambda: integration.total(joint, hidden, domain))
    if total is None:
        raise work.stuck("The density of what is observed could not be derived from {}.", joint)
    for condition in (c for c in total.conditions if not decide(c.relation, domain)):
        work.require(condition.relation, UNPROVED)
    density, seen = narrowed(unfolded(total.value), seen, outer)
    work.note(
        "Marginal density",
        "{} is not observed, so it is {} out of {}.",
        hidden[0].symbol if len(hidden) == 1 else sp.Tuple(*(r.symbol for r in hidden)),
        "summed" if all(r.discrete for r in hidden) else "integrated",
        joint,
        display=Chain(Named("f", *(r.symbol for r in seen)), density),
    )
    return density, seen
