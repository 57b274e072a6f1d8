"""The series of an estimator that has no formula: a root of equations, or the maximum of the likelihood."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import TypeVar

import sympy as sp

from symstat.algebra.expressions.derivative import JUMPS, derivative
from symstat.algebra.expressions.matrices import inverse, scalar_if_single
from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import ONE, ZERO, components, depends_on, linear, substituted, terms
from symstat.algebra.signs.conditions import under
from symstat.algebra.signs.deciding import decide, is_continuous, is_nonnegative, is_nonpositive, is_nonzero
from symstat.algebra.signs.zero import is_zero
from symstat.algebra.solve.equations import solutions, the_one_inside
from symstat.algebra.statistics.normal_form import log_density
from symstat.algebra.statistics.sums import expand_sums
from symstat.algebra.statistics.support import interior as inside
from symstat.core.derivation import Derivation
from symstat.core.domain import Domain, Range
from symstat.core.errors import Undecided
from symstat.core.experiment import Experiment
from symstat.core.nodes.functions import Indicator, NormalCDF
from symstat.core.nodes.implicit import Implicit, Root
from symstat.core.nodes.samples import Mean, Total, is_random, map_nodes, nodes
from symstat.core.outcomes import answer_or_none
from symstat.core.steps import Chain, Named
from symstat.estimation.information import information_matrix
from symstat.estimation.information.fisher import stated_information
from symstat.estimation.large_samples.expansion import Expansion
from symstat.estimation.large_samples.pieces import Pieces, answer_or_doubt
from symstat.estimation.large_samples.regularity import consistent_mle, normal_root
from symstat.estimation.large_samples.series import ROOT, NeedsMoreTerms, Series
from symstat.estimation.large_samples.wald import is_semidefinite
from symstat.estimation.mle import mle
from symstat.estimation.plug_in import hat

T = TypeVar("T")
_SUM = sp.Dummy("sum", real=True)


def of_implicit(x: Expansion, node: Implicit) -> Series:
    if not x.depth and isinstance(node, Root):
        raise NeedsMoreTerms
    if x.depth and any(r.discrete for r in node.ranges):
        raise x.work.stuck("The limit law of the whole number {} is not known.", node)
    found = _of_root(x, node) if isinstance(node, Root) else _of_likelihood(x, node)
    for i, series in enumerate(found):
        x.known[node.func(*node.args[:2], sp.Integer(i))] = series
    return found[node.coordinate]


def _unnamed(node: sp.Basic) -> sp.Basic:
    """With plain symbols for the bound ones, so that two derivations of one maximum are equal."""
    return node.xreplace({u: sp.Symbol(u.name, **u.assumptions0) for u in node.atoms(sp.Dummy)})


def _where(found: Derivation[T], fixed: Mapping[sp.Symbol, sp.Expr]) -> Derivation[T]:
    """A derivation for the whole model, with its conditions at the parameter values of one case."""
    needs = (replace(c, relation=c.relation.xreplace(fixed)) for c in found.conditions)
    return replace(found, conditions=tuple(needs))


def _mle(e: Experiment) -> list[sp.Expr]:
    return components(answer_or_doubt(lambda: mle(e, sp.Tuple(*e.theta))).value)


def _of_likelihood(x: Expansion, node: Implicit) -> list[Series]:
    e, fixed = x.submodel.origin, x.submodel.fixed
    estimates = {_unnamed(v.xreplace(fixed)): p for p, v in zip(e.theta, _mle(e), strict=True)}
    siblings = (node.func(*node.args[:2], sp.Integer(i)) for i in range(len(node.ranges)))
    own = [estimates[key] for key in map(_unnamed, siblings) if key in estimates]
    if len(own) < len(node.ranges):
        text = (
            "{} is not this model's MLE, so its limit is unknown. For an M-estimator, ask sandwich_variance."
        )
        raise x.work.stuck(text, node)
    proof = _where(normal_root(e) if x.depth else consistent_mle(e), fixed)
    if any(decide(c.relation, x.domain) is False for c in proof.conditions):
        raise x.work.stuck("The usual theory of the MLE does not apply at these parameter values.")
    x.work.use(proof)
    x.domain = under(x.domain, proof)
    if not x.depth:
        return [Series.tending_to(p.xreplace(fixed)) for p in own]
    information = information_matrix(e)
    whole = sp.ImmutableMatrix(x.use(_where(information, fixed))).xreplace(fixed)
    x.work.note("Information", "", display=stated_information(e, whole))
    matrix = whole.applyfunc(lambda entry: x.in_ratios(entry / x.n))
    if any(map(x.varies_with_n, matrix)):
        raise x.work.stuck("The information does not grow in proportion to {}.", x.n)
    logs = [(s, log_density(old, e.full_domain)) for s, old in zip(x.e.samples, e.samples, strict=True)]
    zs = [x.standardised(tuple((s, derivative(f, p).xreplace(fixed)) for s, f in logs)) for p in e.theta]
    x.covariances |= {frozenset((a, b)): matrix[i, j] for i, a in enumerate(zs) for j, b in enumerate(zs)}
    steps = inverse(matrix) * sp.Matrix(zs)
    found = {
        p: x.collected([*Series.of(p.xreplace(fixed)).terms, (ROOT, step)], [ROOT])
        for p, step in zip(e.theta, steps, strict=True)
    }
    x.work.note(
        "Linearising the score",
        "Expand the likelihood equations about the true value. With {} the score over the root of {},",
        zs[0] if len(zs) == 1 else tuple(zs),
        x.n,
        display=tuple(Chain(hat(p), x.written(found[p])) for p in own),
    )
    return [found[p] for p in own]


def _expected(x: Pieces, expr: sp.Expr) -> sp.Expr:
    """With each sum and mean at its expectation."""

    def of_node(node: sp.Expr) -> sp.Expr:
        if not is_random(node):
            return node
        if not isinstance(node, (Mean, Total)):
            raise x.work.stuck("We cannot find where {} is 0 in the limit.", expr)
        mean = x.mean(node.body, x.sample_of(node))
        return mean * node.size if isinstance(node, Total) else mean

    return map_nodes(expr, of_node)


def limit_of_root(
    x: Pieces, equations: Sequence[sp.Expr], ranges: Sequence[Range]
) -> dict[sp.Symbol, sp.Expr]:
    """Where equations in sample means hold in expectation: at the parameters they are named for, if so."""
    named = {p.name: p.xreplace(x.submodel.fixed) for p in x.submodel.origin.theta}
    unknowns = [r.symbol for r in ranges]
    guesses = [[named[u.name] for u in unknowns]] if all(u.name in named for u in unknowns) else []
    guesses += [[p] for p in named.values() if len(unknowns) == 1]
    for guess in guesses:
        steps, centre = list(x.work.steps), dict(zip(unknowns, guess, strict=True))
        if all(is_zero(_expected(x, h.xreplace(centre)), x.domain) for h in equations):
            return centre
        x.work.steps[:] = steps
    outer, needs = x.domain, len(x.work.conditions)
    x.domain = x.domain.with_ranges(*ranges)
    limits, within = [factor(expand_sums(_expected(x, h), x.e.full_domain)) for h in equations], x.domain
    x.domain = outer
    if any(depends_on(*unknowns)(c.relation) for c in x.work.conditions[needs:]):
        raise x.work.stuck("The equations have a mean only for some values of the unknown.")
    centre = {}
    for r in ranges:
        alone = [
            h for h in (h.xreplace(centre) for h in limits) if set(unknowns) & h.free_symbols == {r.symbol}
        ]
        if not alone or (point := only_root(alone[0], r, within, outer)) is None:
            shown = tuple(Chain(h, ZERO) for h in limits)
            raise x.work.stuck("We cannot solve {} for the limit of the estimate.", shown)
        centre[r.symbol] = point
    return centre


def only_root(h: sp.Expr, r: Range, within: Domain, outer: Domain) -> sp.Expr | None:
    """The one root of h in the range, looked for in each of its cases."""
    u, found = r.symbol, set()
    h = h.xreplace(
        {c: 1 - NormalCDF(-c.args[0]) for c in calls(h, NormalCDF) if c.args[0].could_extract_minus_sign()}
    )
    cuts = [call.condition for call in calls(h, Indicator) if depends_on(u)(call)]
    for sides in product(*((cut, sp.Not(cut).to_nnf()) for cut in cuts)):
        if decide(sp.And(*sides), within) is False:
            continue
        form = factor(h.xreplace({Indicator(cut): sp.S(int(cut in sides)) for cut in cuts}))
        roots = solutions(form, u, within) if depends_on(u)(form) else [] if form != 0 else None
        if roots is None:
            return None
        inside = sp.And(r.relation(), *sides)
        found |= {c for c in roots if decide(substituted(inside, {u: c}), outer) is not False}
    point = the_one_inside(list(found), r, outer)
    return point if point is not None and is_zero(h.xreplace({u: point}), outer) else None


def is_monotone(equations: Sequence[sp.Expr], unknowns: Sequence[sp.Symbol], domain: Domain) -> bool:
    """Whether the equations are proved monotone in the unknowns, so that their roots form a convex set."""
    bodies = [map_nodes(h, lambda node: _one_term(node, unknowns)) for h in equations]
    if any(map(depends_on(*unknowns), calls(sp.Tuple(*bodies), JUMPS))):
        return len(unknowns) == 1 and _steps_one_way(bodies[0], unknowns[0], domain)
    if not all(is_continuous(h, u, domain) for h in bodies for u in unknowns):
        return False
    slopes = sp.Matrix([[derivative(h, u) for u in unknowns] for h in bodies])
    slopes = slopes.xreplace({t**2: 1 - sp.cosh(*t.args) ** -2 for t in slopes.atoms(sp.tanh)})
    if len(unknowns) == 1 and (is_nonnegative(slopes[0], domain) or is_nonpositive(slopes[0], domain)):
        return True
    return any(is_semidefinite(way * (slopes + slopes.T), domain) for way in (1, -1))


def _one_term(node: sp.Expr, unknowns: Sequence[sp.Symbol]) -> sp.Expr:
    if not isinstance(node, (Mean, Total)) or not depends_on(*unknowns)(node):
        return node
    return node.body * node.size if isinstance(node, Total) else node.body


def _steps_one_way(h: sp.Expr, u: sp.Symbol, domain: Domain) -> bool:
    """For a sum of continuous terms and constant multiples of signs and indicators."""
    slopes = []
    for key, c in terms(h, depends_on(u)).items():
        if isinstance(key, Indicator) and isinstance(key.condition, (sp.Lt, sp.Le, sp.Gt, sp.Ge)):
            key = key.condition.gts - key.condition.lts
        elif isinstance(key, sp.sign):
            key = key.args[0]
        if not is_continuous(key, u, domain):
            return False
        slopes.append(c * derivative(key, u))
    return any(all(is_nonnegative(way * slope, domain) for slope in slopes) for way in (1, -1))


def _has_one_root(x: Expansion, node: Root) -> bool:
    """Whether a root near the limit, where the slope is not singular, is the only one."""
    domain, unknowns = x.e.full_domain.with_ranges(*node.ranges), node.unknowns
    sums = [[s for s in nodes(h) if depends_on(*unknowns)(s)] for h in node.equations]
    plain = all(
        not found
        or (len(found) == 1 and (line := linear(h.xreplace({found[0]: _SUM}), _SUM)) and line[0].is_number)
        for h, found in zip(node.equations, sums, strict=True)
    )
    if plain and is_monotone(node.equations, unknowns, domain):
        return True
    if len(unknowns) == 1 and not sums[0]:  # m(u) = a statistic, perhaps after division by a factor
        parts = terms(node.equations[0], is_random)
        for key, c in parts.items():
            if key != 1 and is_nonzero(c, domain) and is_monotone([node.equations[0] / c], unknowns, domain):
                return True
    found = answer_or_none(lambda: _mle(x.submodel.origin))  # it is a root only if that was proved unique
    own = calls(sp.Tuple(*found or ()).xreplace(x.submodel.fixed), Root)
    return _unnamed(node).args[:2] in [_unnamed(root).args[:2] for root in own]


def _of_root(x: Expansion, node: Root) -> list[Series]:
    """Put u = limit + D/sqrt(n) in the equations; their leading terms are then linear in D."""
    centre = limit_of_root(x, node.equations, node.ranges)
    if not _has_one_root(x, node):
        raise x.work.stuck("We cannot show that {} is the only root, so it need not settle.", node)
    marks = {u: x.new("D", real=True) for u in centre}
    for r in node.ranges:
        if x.varies_with_n(r.lower) or x.varies_with_n(r.upper):
            raise x.work.stuck("The range of {} depends on the data.", node)
        x.require(inside(r).xreplace(centre).relation(), "so that the limit is inside the range")
    x.known |= {u: x.add(Series.of(centre[u]), Series.of(d, ROOT)) for u, d in marks.items()}
    lines = [terms(x.first(x.of(h))[1], depends_on(*marks.values())) for h in node.equations]
    if not all(
        key == 1 or (key in marks.values() and not x.is_random(c))
        for line in lines
        for key, c in line.items()
    ):
        raise Undecided("The equations of {} are flat at its limit.", node, steps=x.work.steps)
    slopes = sp.Matrix([[line.get(d, ZERO) for d in marks.values()] for line in lines])
    x.require_invertible(slopes, "slope of the equations")
    steps = -inverse(slopes) * sp.Matrix([line.get(ONE, ZERO) for line in lines])
    found = [
        x.collected([*Series.of(centre[u]).terms, (ROOT, step)], [ROOT])
        for u, step in zip(centre, steps, strict=True)
    ]
    x.work.note(
        "Linearising the equations",
        "In the limit the equations hold at {}, and their slope there is {}. So they have a root near that "
        "point, and they have no other. It is",
        tuple(centre.values()) if len(centre) > 1 else centre[node.unknowns[0]],
        scalar_if_single(slopes),
        display=tuple(
            Chain(Named(f"{u.name}_hat"), x.written(s)) for u, s in zip(centre, found, strict=True)
        ),
    )
    return found
