"""The series of a sample mean, whose terms may contain estimates."""

from __future__ import annotations

from collections import Counter
from functools import partial, reduce
from itertools import combinations_with_replacement
from typing import Any

import sympy as sp

from symstat.algebra.expressions.derivative import JUMPS, derivative
from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import ONE, depends_on, symbols
from symstat.algebra.statistics.sums import expand_sums, varies
from symstat.core.domain import Domain
from symstat.core.errors import Undecided
from symstat.core.experiment import Sample
from symstat.core.law import Law
from symstat.core.nodes.samples import Mean, Total, nodes
from symstat.core.outcomes import answer_or_none
from symstat.core.steps import Chain, Named
from symstat.estimation.information.differentiability import switches
from symstat.estimation.large_samples.expansion import Expansion
from symstat.estimation.large_samples.series import CONSTANT, ROOT, NeedsMoreTerms, Series, order, raised
from symstat.estimation.large_samples.smoothness import mean_slope, require_dominated, with_signs
from symstat.probability.moments.cumulants import mean_of
from symstat.probability.sampling.distribution import distribution


class NoMean(Undecided):
    """The terms of `node`, a sample mean, have no expectation."""

    node: sp.Expr

    def masked(self, w: sp.Expr, u: sp.Symbol, domain: Domain) -> sp.Expr:
        """W with u for that mean."""
        g, n = self.node.args
        return expand_sums(w, domain).xreplace({Total(g, n): n * u})


def of_mean(x: Expansion, g: sp.Expr, sample: Sample, sharp: bool = True) -> Series:
    """The law of large numbers, and where it is wanted and holds, the central limit theorem."""
    if x.varies_with_n(g):
        return _with_estimates(x, g, sample)
    if not depends_on(*sample.variables)(g):
        return Series.of(x.averaged(g, sample))
    node = Mean(g, sample.size)
    if proof := x.no_mean(g, sample):
        x.work.steps += proof.steps
        return _stable(x, g, sample)
    centre = x.mean(g, sample)
    if sharp and x.depth and ((sample, g),) not in x.without_clt:
        if x.no_mean(g**2, sample):
            x.infinite_variance[node] = centre
        else:
            square = mean_of(g**2, sample, x.domain)
            z = x.standardised(((sample, g),))
            if square.conditions:
                x.conditional.add(z)
            x.use(square, steps=False)
            found = x.add(Series.of(centre), Series.of(z / x.ratios.get(sample.size, ONE), ROOT))
            text = "The terms have a finite variance, so this tends to a normal variable with mean 0."
            scaled = (node - x.tidied(centre)) * sample.size / sp.sqrt(x.n)
            x.work.note("Central limit theorem", text, display=Chain(z, scaled))
            return found
    found = Series.tending_to(centre)
    x.work.note("Law of large numbers", "", display=Chain(node, x.written(found)))
    return found


def _stable(x: Expansion, g: sp.Expr, sample: Sample) -> Series:
    """With no mean, the sum over a power of n may still have one law for every n."""
    node, n = Mean(g, sample.size), sample.size
    for power in () if sample.covariates else (1, 2):
        if (found := answer_or_none(partial(distribution, x.e, Total(g, n) / n**power))) is None:
            break
        law = found.value
        if not (found.conditions or law.atoms or n in symbols(sp.Tuple(law.density, law.support.packed()))):
            c = x.new("C", **law.variable.assumptions0)
            limit = Law(law.ranges, law.density).xreplace({law.variable: c})
            x.others[node], x.dependent[c] = (limit,), sample
            text = "The terms have no mean. For every {}, {} has this density."
            shown = Chain(Named("f", c), limit.density)
            x.work.note("Stable law", text, n, Chain(c, node / n ** (power - 1)), display=shown)
            return Series.of(c * x.ratios.get(n, ONE) ** (power - 1), order(power - 1))
    error = NoMean("The terms of {} have no mean, and its limit law is not known.", node, steps=x.work.steps)
    error.node = node
    raise error


def plug_in_form(
    x: Expansion, g: sp.Expr
) -> tuple[sp.Expr, dict[sp.Symbol, sp.Expr], dict[sp.Symbol, Series]]:
    """A function of one observation with symbols for the statistics in it; their limits; and their errors."""
    inner: dict[sp.Expr, sp.Symbol] = {}

    def masked(part: Any) -> Any:
        if not x.varies_with_n(part):
            return part
        if isinstance(part, sp.Expr) and not varies(part):
            return inner.setdefault(part, sp.Dummy("u", real=True))
        return part.func(*map(masked, part.args))

    body, centre, steps = masked(g), {}, {}
    for part, u in inner.items():
        centre[u], steps[u] = x.about_limit(x.of(part))
        if x.is_random(centre[u]):
            raise x.work.stuck("The terms {} contain {}, which does not tend to a constant.", g, part)
    return body, centre, {u: step for u, step in steps.items() if step.size}


def _with_estimates(x: Expansion, g: sp.Expr, sample: Sample) -> Series:
    """Expand each term about the limits of the statistics in it."""
    body, centre, steps = plug_in_form(x, g)
    body = with_signs(body)

    def at_limit(h: sp.Expr, sharp: bool) -> Series:
        h = h.xreplace(centre)
        if h.has(sp.nan, sp.zoo):
            raise x.work.stuck("The terms {} are not smooth at the limit.", g)
        found = of_mean(x, h, sample, sharp)
        if x.is_random(sp.Tuple(*(c for at, c in found.terms if at != ROOT))):
            raise x.work.stuck("The terms {} have no mean near the limit.", g)
        return found

    parts = [at_limit(body, True)]
    size = x.add(*(Series((), step.size) for step in steps.values())).size
    if size is None:
        return parts[0]
    kinked = any(switches(body, *steps))
    if not x.depth and not any(map(depends_on(*steps), calls(body, JUMPS))):
        require_dominated(x, body, centre, sample)
        parts.append(Series((), CONSTANT))
        text = (
            "The terms are continuous in the estimates, and have an integrable bound near their limits. So "
            "the law of large numbers holds uniformly there."
        )
    elif kinked:
        parts += [step.scaled(mean_slope(x, body, u, centre, sample)) for u, step in steps.items()]
        parts += [Series((), size), Series((), ROOT)]
        text = (
            "The terms have kinks or jumps, but their expectation is smooth in the estimates, and is "
            "expanded instead."
        )
    else:
        most = min(x.depth, 2)
        require_dominated(x, body, centre, sample)  # a pole may cancel in the derivatives
        for k in range(1, most + 1):
            for by in combinations_with_replacement(steps, k):
                repeats = sp.Mul(*map(sp.factorial, Counter(by).values()))
                change = reduce(derivative, by, body)
                slope = at_limit(change, k < most)
                if k == most:
                    require_dominated(x, change, centre, sample)
                parts.append(x.multiply(slope, *(steps[u] for u in by)).scaled(1 / repeats))
        parts.append(Series((), raised(size, most)))
        text = (
            "Expand each term about the limits of the estimates. Its last derivative has an integrable bound "
            "there, so the remainder is small."
        )
    found = x.add(*parts)
    if found.error and x.compare(found.error, CONSTANT) > 0:
        raise NeedsMoreTerms
    if nodes(g):
        shown = Chain(Mean(g, sample.size), x.written(found))
        x.work.note("Estimates within a sum", text, display=shown)
    return found
