"""Confirming a solution's lines: each chain at a random point, and each letter before its use."""

import math
import operator

import sympy as sp
from sympy.core.function import AppliedUndef

import symstat as ss
from symstat.algebra.signs.points import draw
from symstat.core.arguments import Realised, computed, links
from symstat.core.budget import SECOND, limited
from symstat.core.nodes.functions import Inert
from symstat.core.nodes.samples import Observation, Sorted, columns, nodes
from symstat.core.steps import Chain, Label, Marked, leaves, substituted
from symstat.numeric.draws.simulation import simulate
from symstat.numeric.evaluate.evaluation import approximate
from symstat.probability.moments.means import resolve

ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
SIZE = 6


def chains(thing):
    if isinstance(thing, Marked):
        yield Chain(thing.whole, sp.Mul(*(factor.terms[-1] for factor in thing.factors)))
    elif isinstance(thing, Chain):
        yield thing
    elif isinstance(thing, tuple):
        for part in thing:
            yield from chains(part)


def sides(line):
    """The pairs to compare. A term that is only a label is stepped over."""
    for whole in chains((*line.parts, line.display)):
        yield from links(whole)


def point_and_data(e, domain):
    for point in draw(domain, 6):
        point |= {n: sp.Integer(SIZE + k) for k, n in enumerate(e.sizes)}
        if not all(r.relation().xreplace(point) is sp.true for r in domain.ranges):
            continue
        if any(s.covariates for s in e.samples):
            return point, None
        values = {s: v for s, v in point.items() if e.domain.range_of(s)}
        try:
            drawn = simulate(e, values, None, 1)
        except ss.SymstatError:
            return point, None
        variables = [x for s in e.samples for x in s.variables]
        named = drawn if isinstance(drawn, dict) else {variables[0].name: drawn}
        return point, {x: named[x.name].tolist() for x in variables if x.name in named}
    return None, None


def number(term, e, argument, point, data):
    """nan for a term that has no value of its own, such as a label."""
    for letter, meaning in reversed(argument.meanings.items()):
        term = substituted(term, {letter: meaning}) if isinstance(meaning, sp.Expr) else term
    if not isinstance(term, sp.Expr):
        return math.nan
    term = computed(term)
    if any(k.function.has(sp.Integral) or len(k.limits) > 1 for k in term.atoms(sp.Integral)):
        return math.nan  # too slow
    term = term.xreplace(
        {
            k: Observation(k.body, 1)
            for k in term.atoms(Observation)
            if k.index == sp.Symbol("i", integer=True, positive=True)
        }
    )
    if term.has(Label, AppliedUndef, Realised, sp.Derivative, Sorted) or (
        nodes(term) and not (data or term.has(Inert))
    ):
        return math.nan
    try:
        if term.has(Inert):
            loose = term.free_symbols - {r.symbol for r in e.full_domain.ranges}
            if not loose <= set(point) or any(columns(k) for k in term.atoms(Inert)):
                return math.nan
            term = limited(SECOND / 2, lambda: resolve(e, term.xreplace({s: point[s] for s in loose})).value)
        values = {s: v for s, v in point.items() if not (nodes(term) and s in (data or ()))}
        return limited(SECOND / 5, lambda: approximate(term, values, data if nodes(term) else None))
    except ss.SymstatError:
        return math.nan


def confirmed(worked):
    """How many links of the solution were confirmed, and those that are false."""
    argument, e = worked._argument(), worked._setting.experiment
    point, data = point_and_data(e, argument.domain) if argument else (None, None)
    count, false = 0, []
    for line in (*argument.lines, argument.conclusion) if point else ():
        for left, relation, right in sides(line) if line and not (line.supposed or line.borrowed) else ():
            at = point | {theta: value.xreplace(point) for theta, value in line.under}
            a, b = (number(z, e, argument, at, data) for z in (left, right))
            if math.isfinite(a) and math.isfinite(b) and relation in ("=", *ORDERS):
                close = math.isclose(a, b, rel_tol=1e-7, abs_tol=1e-10)
                count += 1
                if not (close if relation == "=" else ORDERS[relation](a, b)):
                    false.append(f"{ss.text(left)} {relation} {ss.text(right)}: {a}, {b}")
    return count, false


def misused_letters(worked):
    """The page's letters that are used before they are defined, defined twice, or the model's own."""
    argument = worked._argument()
    own = {s.name for s in worked._setting.symbols}
    known, faults = [], []
    for line in filter(None, (*argument.lines, argument.conclusion)) if argument else ():
        faults += [s for s in line.defines if s.name in own or s.name in {k.name for k in known}]
        known += line.defines
        used = {s for f in leaves((line.parts, line.display)) for s in f.atoms(sp.Symbol)}
        faults += [s for s in used if s in argument.meanings and s not in known]
    return faults
