"""Proofs that a claimed formula or event is the derived one."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from symstat.algebra.signs.deciding import is_positive
from symstat.algebra.signs.zero import is_zero
from symstat.algebra.simplify.tidy import tidy
from symstat.algebra.statistics.sums import expand_sums
from symstat.core.budget import SECOND, limited
from symstat.core.domain import Domain
from symstat.core.errors import Undecided
from symstat.core.nodes.functions import Indicator, NormalCDF, NormalQuantile
from symstat.core.nodes.quantiles import TCDF, ChiSquaredQuantile, GammaQuantile, TQuantile
from symstat.core.nodes.samples import Column, Maximum, Minimum, Observation, nodes

WORK_FOR_A_PROOF = 1.5 * SECOND
ORDERS = (sp.Lt, sp.Le, sp.Gt, sp.Ge)


def proved_equal(ours: Sequence[sp.Basic], theirs: Sequence[sp.Basic], domain: Domain) -> bool:
    pairs = zip(map(_one_table, ours), map(_one_table, theirs), strict=True)
    try:
        return limited(WORK_FOR_A_PROOF, lambda: all(_equal(a, b, domain) for a, b in pairs))
    except Undecided:  # the verdict then says that it is numerical
        return False


def _one_table(value: sp.Basic) -> sp.Basic:
    """With chi-square points as gamma points, and one tail of each symmetric law in terms of the other."""
    value = value.replace(
        lambda part: isinstance(part, Maximum) and isinstance(part.body, sp.Abs), _larger_extreme
    )
    value = value.replace(ChiSquaredQuantile, lambda k, p: 2 * GammaQuantile(k / 2, p))
    left = (call for call in value.atoms(NormalCDF, TCDF) if call.args[-1].could_extract_minus_sign())
    value = value.xreplace({call: 1 - call.func(*call.args[:-1], -call.args[-1]) for call in left})
    lower = (q for q in value.atoms(NormalQuantile, TQuantile) if 2 * q.args[-1].as_coeff_Add()[0] < 1)
    return value.xreplace({q: -q.func(*q.args[:-1], 1 - q.args[-1]) for q in lower})


def _larger_extreme(largest_size: Maximum) -> sp.Expr:
    (inside,), size = largest_size.body.args, largest_size.size
    return sp.Max(Maximum(inside, size), -Minimum(inside, size))


def _equal(a: sp.Basic, b: sp.Basic, domain: Domain) -> bool:
    if a == b or not isinstance(a, sp.Expr):
        return a == b
    events = isinstance(a, Indicator) and isinstance(b, Indicator)
    if (events and _same_event(a.condition, b.condition, domain)) or is_zero(a - b, domain):
        return True
    return (a - b).has(Indicator) and is_zero(*_observed_as_symbols(a - b, domain))


def _observed_as_symbols(expr: sp.Expr, domain: Domain) -> tuple[sp.Expr, Domain]:
    """Each observation or extreme as any value of its column, so that a case such as max(X) < 2 bounds it."""
    rule = {}
    for node in nodes(expr):
        if isinstance(node, (Observation, Minimum, Maximum)) and (r := domain.range_of(node.body)):
            if any(isinstance(bound, Column) for bound in r.bound_symbols):
                continue
            rule[node] = sp.Dummy(**node.body.assumptions0)
            domain = domain.with_ranges(replace(r, symbol=rule[node]))
    expr = expr.xreplace({node: rule.get(node, node) for node in nodes(expr)})
    # As two bounds, an equation in whole numbers narrows a range when it fails too.
    equations = (i.condition for i in expr.atoms(Indicator) if isinstance(i.condition, sp.Eq))
    whole = (eq.args for eq in equations if (eq.lhs - eq.rhs).is_integer)
    bounds = {Indicator(sp.Eq(a, b)): Indicator(a >= b) - Indicator(a >= b + 1) for a, b in whole}
    return expr.xreplace(bounds), domain


def _same_event(one: sp.Basic, other: sp.Basic, domain: Domain) -> bool:
    """Inequalities are the same if their sides differ in proportion."""
    one, other = _two_sided(one), _two_sided(other)
    if isinstance(one, (sp.And, sp.Or)) and one.func == other.func and len(one.args) == len(other.args) < 4:
        return any(
            all(a == b or _same_event(a, b, domain) for a, b in zip(one.args, order, strict=True))
            for order in itertools.permutations(other.args)
        )
    if not (isinstance(one, ORDERS) and isinstance(other, ORDERS)) or len(one.rel_op) != len(other.rel_op):
        return False
    ratio = tidy(expand_sums((one.gts - one.lts) / (other.gts - other.lts), domain), domain)
    return not ratio.has(Column) and is_positive(ratio, domain) and is_positive(1 / ratio, domain)


def _two_sided(event: sp.Basic) -> sp.Basic:
    """|a| > c as a > c or -a > c, and |a| < c as a < c and -a < c."""
    for side in event.args if isinstance(event, ORDERS) else ():
        scale, size = side.as_independent(sp.Abs, as_Add=False)
        if isinstance(size, sp.Abs) and scale.is_positive:
            signed = (sign * scale * size.args[0] for sign in (1, -1))
            halves = (
                event.func(*(s if a == side else a for a in event.args), evaluate=False) for s in signed
            )
            return (sp.Or if side == event.gts else sp.And)(*halves)
    return event
