"""Parts of the parameter set: the submodel that equations cut out, and the range of a target."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import sympy as sp

from symstat.algebra.expressions.derivative import derivative
from symstat.algebra.expressions.rational import factor_list
from symstat.algebra.expressions.size import size
from symstat.algebra.expressions.terms import depends_on, substituted, symbols
from symstat.algebra.signs.conditions import require_nonzero
from symstat.algebra.signs.deciding import assuming, decide, is_nonzero
from symstat.algebra.signs.monotone import extent
from symstat.algebra.signs.powers import normal
from symstat.algebra.signs.zero import is_zero
from symstat.algebra.solve.equations import roots
from symstat.calculus.pieces import inner_point
from symstat.core.budget import cached
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Domain, Range, in_dependency_order
from symstat.core.errors import InputError
from symstat.core.experiment import Experiment

Rule = Mapping[sp.Symbol, sp.Expr]


@dataclass(frozen=True)
class Restriction:
    """The submodel, and each parameter that it lacks in terms of those that it keeps."""

    experiment: Experiment
    pairs: tuple[tuple[sp.Symbol, sp.Expr], ...]

    @property
    def rule(self) -> dict[sp.Symbol, sp.Expr]:
        return dict(self.pairs)


@cached
def restricted(e: Experiment, gaps: tuple[sp.Expr, ...]) -> Derivation[Restriction]:
    """The model in which each gap is 0. An equation that the others imply removes nothing."""
    work = Work()
    rule: dict[sp.Symbol, sp.Expr] = {}
    for gap in sorted(gaps, key=lambda gap: (len(symbols(gap) & set(e.theta)), size(gap))):
        gap = normal(gap.xreplace(rule), e.domain)
        if is_zero(gap, e.domain):
            continue
        e, step = _eliminated(e, gap, work)
        rule = {theta: value.xreplace(step) for theta, value in rule.items()} | step
    return work.done(Restriction(e, tuple(rule.items())))


def range_of_target(e: Experiment, target: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """Bounds on a function of the parameters, which are infinite where we find none."""
    return extent(target, in_dependency_order(e.params), e.domain) or (-sp.oo, sp.oo)


def at_values(e: Experiment, rule: Rule, params: Sequence[Range] | None = None) -> Experiment:
    """The experiment with values put in for some parameters."""
    samples = tuple(s.xreplace(rule) for s in e.samples)
    kept = [r.xreplace(rule) for r in e.params if r.symbol not in rule] if params is None else params
    return replace(e, samples=samples, params=tuple(kept))


def _eliminated(e: Experiment, gap: sp.Expr, work: Work) -> tuple[Experiment, dict[sp.Symbol, sp.Expr]]:
    """Solve for one parameter, whose range then binds the others."""
    present, unmet = [r for r in reversed(e.params) if r.symbol in symbols(gap)], 0
    bound = [(r, proviso) for r in present if _binds(e, gap, r, proviso := Work())]
    for r, proviso in sorted(bound, key=lambda pair: len(pair[1].conditions)):
        if (found := roots(gap, r.symbol, e.domain)) is None:
            continue
        options = [o for root, needs in found if (o := _substituted(e, r, root, needs)) is not None]
        if not options and proviso.conditions:
            continue
        unmet += not options
        if len(options) == 1 and not any(map(depends_on(*e.theta), options[0][1].facts)):
            root, domain = options[0]
            if r.integer and depends_on(*e.theta)(root) and not root.is_integer:
                continue
            work.use(proviso.done(None))
            for fact in domain.facts:
                work.require(fact, "so that the hypothesis is possible")
            for old in e.known:
                if (new := domain.range_of(old.symbol)) and new != old:
                    work.require(new.relation(), "so that the hypothesis is possible")
            kept = [domain.range_of(theta) for theta in e.theta if theta != r.symbol]
            return at_values(e, {r.symbol: root}, [k for k in kept if k]), {r.symbol: root}
    if unmet or not present:
        raise InputError("No parameter value in the declared range meets the hypothesis.")
    text = "We cannot solve {} for one of the parameters, by one formula that holds for all the others."
    raise work.stuck(text, sp.Eq(gap, 0, evaluate=False))


def _binds(e: Experiment, gap: sp.Expr, r: Range, work: Work) -> bool:
    """Whether the equation restricts r whatever the other parameters are, as a*b = 0 does not where a = 0.

    It does if the gap or its slope is somewhere non-zero. Constants that could spoil that become conditions.
    """
    x = r.symbol
    if symbols(gap) == {x}:
        return True
    top = sp.Mul(*(base for base, k in factor_list(gap)[1] if not k.is_negative))  # with simple roots
    places = [x, *(p for p in (sp.S.Zero, sp.S.One, inner_point(r)) if decide(r.relation(p), e.domain))]
    values = [substituted(f, {x: p}) for f in (derivative(gap, x), derivative(top, x), top) for p in places]
    values = [value for value in values if value != 0 and not value.has(sp.nan, sp.zoo)]
    if any(is_nonzero(value, e.domain) for value in values):
        return True
    for value in values:
        if not depends_on(*e.theta)(value) and symbols(value):
            require_nonzero(work, value, e.domain, "so that the hypothesis restricts the parameters")
            return True
    return False


def _substituted(e: Experiment, r: Range, root: sp.Expr, needs: sp.Basic) -> tuple[sp.Expr, Domain] | None:
    """The domain of the other symbols in which the root is in its range; None if there is none."""
    rule = {r.symbol: root}
    if r.integer and root.is_integer is False:
        return None
    others, facts = [], [needs, r.relation(root)]
    for other in (o for o in e.domain.ranges if o.symbol != r.symbol):
        moved = other.xreplace(rule)
        if other.symbol in moved.bound_symbols:  # as for q < 1 - p, with p = q
            facts.append(moved.relation())
            lower, upper = (
                end if other.symbol not in symbols(end) else wide
                for end, wide in ((moved.lower, -sp.oo), (moved.upper, sp.oo))
            )
            moved = replace(moved, lower=lower, upper=upper)
        elif moved != other and moved.lower.is_finite and moved.upper.is_finite:
            facts.append(moved.lower <= moved.upper)
        others.append(moved)
    domain = Domain(in_dependency_order(tuple(others)))
    parts = [part for fact in facts for part in sp.And.make_args(fact)]
    for _ in range(2):  # a later bound may let an earlier fact become one too
        domain = Domain(domain.ranges)
        for part in parts:
            if decide(part, domain) is False:
                return None
            domain = assuming(domain, part)
    return root, domain
