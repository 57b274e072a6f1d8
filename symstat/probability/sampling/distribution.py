"""The sampling law of a statistic, alone or given others."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.terms import ONE, substituted, symbols
from symstat.algebra.signs.conditions import concluded, require, under
from symstat.algebra.signs.deciding import decide
from symstat.algebra.signs.points import natural_range
from symstat.algebra.signs.powers import normal
from symstat.algebra.signs.zero import is_zero
from symstat.algebra.simplify.tidy import tidy
from symstat.core.derivation import Derivation, Work
from symstat.core.errors import InputError
from symstat.core.experiment import Experiment
from symstat.core.law import Law
from symstat.core.nodes.functions import Indicator
from symstat.core.nodes.samples import is_random
from symstat.core.steps import Chain, Named
from symstat.probability.families.naming import name_of
from symstat.probability.laws.atoms import without_atoms
from symstat.probability.laws.coordinates import over
from symstat.probability.laws.deriving import from_mass, law_of, variable_for
from symstat.probability.laws.finishing import simplified
from symstat.probability.laws.transform import joint_density_of
from symstat.probability.sampling.conditioning import joint_law
from symstat.probability.sampling.representation import represent


def distribution(e: Experiment, w: sp.Expr, given: sp.Basic | None = None) -> Derivation[Law]:
    """The law of W, or its conditional law given equations for other statistics."""
    work = Work()
    if not isinstance(w, sp.Expr):
        raise work.stuck("A joint law given other statistics is not available: ask for each part.")
    if given is None:
        state = represent(*without_atoms(e, w, work), work)
        law = work.use(law_of(state.expr, state.coordinates, under(e.domain, work)))
    else:
        law = _conditional(e, w, given, work)
    return concluded(work, stated(replace(law, statistic=w, given=given), work), e.domain)


def stated(law: Law, work: Work, name: Named | None = None) -> Law:
    """The law tidied and named, with the steps that state it."""
    w = law.statistic
    law = replace(
        law,
        density=simplified(law.density, law.domain.over(law.support)),
        atoms=tuple((point, tidy(mass, law.domain)) for point, mass in law.atoms),
    )
    law = replace(law, name=name or name_of(law))
    kind = "pmf" if law.discrete else "density"
    work.note(
        "Law",
        "So on {} the {} of {} is",
        law.support,
        kind,
        w,
        display=Chain(Named("f", law.variable), law.density),
    )
    for point, mass in law.atoms:
        work.note("Law", "There is also an atom at {}, of mass {}.", point, mass)
    if law.name:
        work.note("Law", "That is, {}.", Chain(w, law.name, relation="~"))
    return law


def _conditional(e: Experiment, w: sp.Expr, given: sp.Basic, work: Work) -> Law:
    equations = sp.And.make_args(given)
    if not all(isinstance(q, sp.Eq) and is_random(q.lhs) != is_random(q.rhs) for q in equations):
        raise InputError("given= takes equations that set a statistic to a value, such as sum(X) = 7.")
    statistics, values = zip(*(q.args if is_random(q.lhs) else q.args[::-1] for q in equations), strict=True)
    marginal = joint_law(represent(e, sp.Tuple(*statistics), work), e.domain, work)
    domain = over(under(e.domain, work), marginal)
    marks = [c.variable for c in marginal]
    at = dict(zip(marks, values, strict=True))
    for c, value in zip(marginal, values, strict=True):
        possible = replace(c.support.xreplace(at), symbol=c.variable).relation(value)
        if decide(possible, e.domain) is False or (c.support.integer and value.is_integer is False):
            raise InputError(f"The value {value} that is given is outside the range of its statistic.")
        require(work, possible, e.domain, "so that the given value is possible")
    density = marginal[-1].density
    for part in sp.Mul.make_args(factor(density)):
        if isinstance(part, Indicator):
            if decide(possible := part.condition.xreplace(at), e.domain) is False:
                raise InputError("The values that are given cannot occur.")
            require(work, possible, e.domain, "so that the given value is possible")
    if is_zero(substituted(density, at), domain):
        raise InputError("The values that are given cannot occur.")
    both = represent(e, sp.Tuple(w, *statistics), work, marginal)
    t = variable_for(both.expr[0], both.coordinates, domain)
    pairs = list(zip(both.expr, (t, *marks), strict=True))
    joint = work.use(
        joint_density_of(ONE, pairs, both.coordinates, under(domain, work).over(natural_range(t)), [t])
    )
    work.note(
        "Conditional law",
        "Divide the joint density by that of {}, which is {}.",
        sp.Tuple(*statistics),
        density,
    )
    discrete = all(c.support.discrete for c in both.coordinates if c.variable in symbols(both.expr[0]))
    domain = under(e.domain, work)
    ratio = normal(joint / density, domain).xreplace(at)
    return from_mass(ratio, t, discrete, domain)
