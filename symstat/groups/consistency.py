"""Consistency as n grows, where n is the number of groups or the size of each."""

from __future__ import annotations

import sympy as sp

from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.terms import base_and_exponent, components, depends_on, split, symbols
from symstat.algebra.limits.asymptotics import limit
from symstat.algebra.statistics.layout import Layout
from symstat.core.claims.bayes import Ranked
from symstat.core.derivation import Derivation, Work
from symstat.core.errors import InputError
from symstat.core.experiment import Experiment
from symstat.core.groups import Cells
from symstat.core.nodes.functions import Expected, Variance
from symstat.core.nodes.indices import InGroup, across
from symstat.core.nodes.samples import is_random
from symstat.core.steps import Chain
from symstat.estimation.large_samples import consistency as plain
from symstat.groups import moments
from symstat.groups.asking import asked, finished, granted, of_named_groups
from symstat.groups.groupwise import is_somewhere_nonzero


def _growing(layout: Layout) -> sp.Symbol:
    groups = layout.groups
    if isinstance(groups, Cells) and groups.total.is_Symbol:
        return groups.total
    sizes = [size for size in (layout.count, layout.size) if isinstance(size, sp.Symbol)]
    named = [size for size in sizes if size.name in ("n", f"n_{layout.index.name}")] or sizes
    if len(named) != 1:
        raise InputError("Limits are in n. Give that name to the size that grows, as in j = 1, ..., n.")
    return named[0]


def _limit(layout: Layout, expr: sp.Expr, n: sp.Symbol, work: Work) -> sp.Expr:
    hidden = layout.hidden(expr)
    moving = any(not isinstance(node, InGroup) and node.has(n) for node in hidden.letters)
    found = None if moving else limit(hidden.hide(expr), n, sp.oo, -1, hidden.domain)
    if found is None or any(isinstance(node, InGroup) and node.body == n for node in hidden.letters):
        raise work.stuck("We cannot find the limit of {}.", expr)
    return hidden.restore(found)


def _of_one(
    layout: Layout, w: sp.Expr, target: sp.Expr, n: sp.Symbol, work: Work
) -> tuple[bool, Ranked | None]:
    roots = [part for part in sp.Mul.make_args(w) if is_random(part)]
    power = base_and_exponent(roots[0])[1] if len(roots) == 1 else sp.S.One
    if power.is_Rational and power != 1 and power.p in (1, -1) and layout.signs(w / roots[0] * target) == {1}:
        target, w = (target * roots[0] / w) ** (1 / power), roots[0].base
        scale = split(factor(target), depends_on(n))[1]
        w, target = w / scale, factor(target / scale)
        text = "A power is continuous and one-to-one, so it is enough to compare {} with {}."
        work.note("Continuous mapping", text, w, target)
    trial = Work()
    mean, variance = (
        trial.use(asked(rule, layout.e, w), routine=True) for rule in (moments.expectation, moments.variance)
    )
    work.use(
        Derivation(
            None, tuple(c for c in trial.conditions if n not in symbols(c.relation)), tuple(trial.steps)
        )
    )
    if any(
        n in symbols(c.relation) and not _eventually(layout, c.relation, n, work) for c in trial.conditions
    ):
        raise work.stuck("The moments of {} were found only for some sizes.", w)
    work.note(
        "Moments", "The estimator has", display=(Chain(Expected(w), mean), Chain(Variance(w), variance))
    )
    here, claim = granted(layout, work), Ranked((((w - target) ** 2, variance + (mean - target) ** 2),))
    spread = _limit(here, variance, n, work)
    fixed = not w.has(n) and not target.has(n) and not isinstance(layout.groups, Cells)
    if fixed and is_somewhere_nonzero(here, spread):
        work.note(
            "Consistency",
            "Its law stays the same as {} grows, and is no constant. So it is not consistent.",
            n,
        )
        return False, claim
    if spread != 0:
        raise work.stuck("The variance of {} does not tend to 0, which does not settle the question.", w)
    bias = here.neat(_limit(here, here.neat(mean - target), n, work))
    text = (
        "As {} grows, the variance tends to 0 and the bias to {}. So by Chebyshev's inequality the error "
        "tends to that in probability"
    )
    if here.is_zero(bias):
        work.note("Chebyshev's inequality", text + ".", n, sp.S.Zero)
        return True, claim
    if not is_somewhere_nonzero(here, bias):
        raise work.stuck("We cannot tell whether the bias, which tends to {}, is 0.", bias)
    work.note("Chebyshev's inequality", text + ", and the estimator is not consistent.", n, bias)
    return False, claim


def _eventually(layout: Layout, relation: sp.Basic, n: sp.Symbol, work: Work) -> bool:
    return (
        isinstance(relation, (sp.Gt, sp.Ge, sp.Lt, sp.Le))
        and _limit(layout, relation.gts - relation.lts, n, work) == sp.oo
    )


def is_consistent(e: Experiment, w: sp.Basic, target: sp.Basic) -> Derivation[bool]:
    layout, work = Layout(e), Work()
    if len(components(w)) != len(components(target)):
        raise InputError("The estimator and the target differ in length. Say what is estimated with target=.")
    n, nodes = _growing(layout), across(sp.Tuple(w, target))
    if n == layout.size and all(isinstance(node, InGroup) for node in nodes):
        return of_named_groups(plain.is_consistent, layout, w, target)
    claim = None
    for part, aim in zip(components(w), components(target), strict=True):
        answer, claim = _of_one(layout, part, aim, n, work)
        if not answer:
            return finished(layout, work, False, claim)
    return finished(layout, work, True, claim)
