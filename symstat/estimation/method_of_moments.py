"""The method of moments, with the lowest raw moments that identify the parameters."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, combinations_with_replacement

import sympy as sp

from symstat.algebra.conditions import under
from symstat.algebra.derivative import derivative
from symstat.algebra.enclosure import proved_rank
from symstat.algebra.points import draw
from symstat.algebra.rational import factor
from symstat.algebra.signs import NEGATIVE, POSITIVE, is_continuous, signs
from symstat.algebra.special import calls
from symstat.algebra.terms import cached, holding, order_key, symbols
from symstat.algebra.tidy import tidy
from symstat.core.claims import MomentMatch
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Domain, Range
from symstat.core.errors import NotApplicable
from symstat.core.experiment import Experiment
from symstat.core.functions import Expected
from symstat.core.implicit import Root
from symstat.core.samples import Mean, at_columns, columns, nodes
from symstat.core.steps import Chain
from symstat.estimation.plug_in import definedness, require_of_data, stated
from symstat.estimation.summary import Summary
from symstat.estimation.support import interior
from symstat.estimation.systems import Inversion, invert
from symstat.probability.moments import expectation

_SPARE_ORDERS = (
    2  # symmetry can make each odd moment useless, so we go to twice the number of parameters and more
)

Moment = tuple[sp.Expr, sp.Expr, Derivation[sp.Expr]]  # g(x), its sample mean, and the mean of that


def moment_estimator(e: Experiment, target: sp.Basic) -> Derivation[sp.Basic]:
    """The target at the parameters whose moments are the sample's. It is not clipped to the range."""
    work, summary = Work(), Summary(e)
    moments, found, domain = work.use(_solved(e))
    means = summary.abstract(sp.Tuple(*(mean for _, mean, _ in moments)))

    def at(expr: sp.Basic) -> sp.Basic:
        return summary.abstract(found.at(expr).xreplace(dict(zip(found.levels, means, strict=True))))

    implicit = _root(work, found, [summary.written(at(q)) for q in found.left], e, domain)
    point = {theta: summary.written(at(theta)).xreplace(implicit) for theta in e.theta}
    work.note("Moment estimator", "Solve for the parameters.", display=stated(point))
    value = summary.written(at(target)).xreplace(implicit)
    if target not in (*e.theta, sp.Tuple(*e.theta)):
        work.note("Substitution", "Put these into {}.", target, display=value)
    if not implicit:
        formulas = [tidy(at(part), summary.domain) for part in (sp.Tuple(*e.theta), target)]
        needs = [*map(at, found.needs), *definedness(sp.Tuple(*formulas), summary.domain)]
        require_of_data(work, summary, needs, "otherwise the moment equations have no real solution")
    return work.done(value, MomentMatch(target, tuple(point.values()), tuple(g for g, _, _ in moments)))


@cached
def _solved(e: Experiment) -> Derivation[tuple[tuple[Moment, ...], Inversion, Domain]]:
    work, useful = Work(), []
    for moment in _moments(work, e):
        useful.append(moment)
        for earlier in combinations(useful[:-1], len(e.theta) - 1):
            moments = (*earlier, moment)
            domain = under(e.domain, *(derived for _, _, derived in moments))
            values = [derived.value for _, _, derived in moments]
            if _full_rank(values, e, domain) and (found := invert(values, e.theta, domain)):
                _describe(work, moments, found, e)
                return work.done((moments, found, domain))
    raise work.stuck("We found no set of low raw moments that determines the parameters.")


def _moments(work: Work, e: Experiment) -> Iterator[Moment]:
    """The raw moments that hold a parameter, lowest first."""
    for order in range(1, 2 * len(e.theta) + _SPARE_ORDERS + 1):
        for sample in e.samples:
            for powers in combinations_with_replacement(sample.variables, order):
                mean = Mean(sp.Mul(*powers), sample.size)
                try:
                    derived = expectation(e, mean)
                except NotApplicable as proof:
                    work.steps += proof.steps
                    if len(e.samples) > 1 or len(sample.variables) > 1:
                        raise work.stuck("{} has no mean, and we tried no other moments.", mean) from proof
                    raise work.impossible(
                        "The moment of order {} does not exist, nor therefore any higher one, and the lower "
                        "ones do not determine the parameters. So the method of moments does not apply.",
                        order,
                    ) from proof
                if holding(*e.theta)(derived.value):
                    yield mean.body, mean, derived
                else:
                    work.note(
                        "Moments",
                        "{} holds no parameter, so it is of no use.",
                        Chain(Expected(mean), derived.value),
                    )


def _full_rank(values: list[sp.Expr], e: Experiment, domain: Domain) -> bool:
    """Whether the Jacobian is proved non-singular at some point; one function needs only to vary."""
    if len(values) == 1:
        return True
    # The rows of the Jacobian are one row of functions, at points that switch on one parameter each.
    switches = [sp.Dummy(real=True) for _ in e.theta]
    row = [sp.Add(*(s * derivative(v, t) for s, t in zip(switches, e.theta, strict=True))) for v in values]
    row = [_at_two_rows(entry, e) for entry in row]
    return any(
        proved_rank(row, [{**point, **{s: sp.S(int(s is on)) for s in switches}} for on in switches])
        == len(row)
        for point in draw(domain, 2, also=frozenset().union(*map(symbols, row)) - set(switches))
    )


def _at_two_rows(expr: sp.Expr, e: Experiment) -> sp.Expr:
    """Sums over covariates as they are for a sample of two, which is enough for a witness."""

    def pair(node: sp.Expr) -> sp.Expr:
        other = {c: c + 1 for c in sorted(columns(node.body), key=order_key)}
        mean = (node.body + at_columns(node.body, other)) / 2
        return mean if isinstance(node, Mean) else mean * node.size

    return expr.xreplace({node: pair(node) for node in nodes(expr)})


def _describe(work: Work, moments: tuple[Moment, ...], found: Inversion, e: Experiment) -> None:
    for _, _, derived in moments:
        work.steps += [step for step in derived.steps if step not in work.steps]
    needs = [c.relation for _, _, derived in moments for c in derived.conditions]
    work.note(
        "Method of moments",
        "Set each sample moment equal to its mean" + (", which exists for {}." if needs else "."),
        *([sp.And(*needs)] if needs else []),
        display=tuple(Chain(mean, derived.value) for _, mean, derived in moments),
    )
    for need in needs:
        if not holding(*e.theta)(need):
            work.require(need, "otherwise the moments do not exist")
    if found.chose:
        work.note(
            "Choice of root",
            "These equations have several solutions. The others do not give back the parameters when the true "
            "moments are put in.",
        )


def _root(
    work: Work, found: Inversion, equations: list[sp.Expr], e: Experiment, domain: Domain
) -> dict[sp.Symbol, sp.Expr]:
    """The parameters for which there is no formula."""
    ranges = [interior(r) for r in domain.ranges if r.symbol in e.theta and r.symbol not in found.solved]
    if not ranges:
        return {}
    left = [found.at(equation) for equation in found.left]
    if any(calls(equation, (sp.floor, sp.ceiling)) for equation in left):
        raise work.stuck("We could not solve the moment equations.")
    ranges = [_real(r, found) for r in ranges]
    theta, whole = ranges[0].symbol, domain.with_ranges(*ranges)
    single = (
        len(left) == 1
        and signs(factor(derivative(left[0], theta)), whole) in (POSITIVE, NEGATIVE)
        and is_continuous(left[0], theta, whole)
    )

    work.note(
        "Numerical root",
        "We found no formula for what is left. "
        + (
            "Its left side is strictly monotone, so it has at most one root."
            if single
            else "It is solved from the data; that it has just one root is not proved."
        ),
        display=tuple(Chain(q, sp.S.Zero) for q in equations),
    )
    return dict(zip((r.symbol for r in ranges), Root.over(sp.Tuple(*equations), ranges), strict=True))


def _real(r: Range, found: Inversion) -> Range:
    """The range over the reals, without the bounds that hold a parameter which was solved for."""
    lower, upper = (
        far if symbols(end) & set(found.solved) else end for end, far in ((r.lower, -sp.oo), (r.upper, sp.oo))
    )
    return replace(Range(r.symbol), lower=lower, upper=upper)
