"""Likelihood-ratio, score and Wald tests about the groups, and their exact laws for normal means."""

from __future__ import annotations

from dataclasses import dataclass, replace

import sympy as sp

from symstat.algebra.expressions.terms import ONE, ZERO, base_and_exponent, depends_on, linear, split
from symstat.algebra.signs.deciding import decide
from symstat.algebra.statistics.layout import Layout, ranges_of
from symstat.core.claims.general import Claim
from symstat.core.claims.inference import Freedom, OfFits, Rank, Size, TailProbability
from symstat.core.derivation import Derivation, Work
from symstat.core.errors import Undecided
from symstat.core.experiment import Experiment
from symstat.core.groups import Cells
from symstat.core.nodes import quantiles
from symstat.core.nodes.indices import InGroup, differs, name_parts
from symstat.core.nodes.samples import Mean, Observation, Total, is_random
from symstat.core.steps import Chain, Label, Named
from symstat.groups.asking import finished, granted, require_named_groups
from symstat.groups.information import Inverse, of_one_group
from symstat.groups.likelihood import gradient, group_term, log_scale
from symstat.groups.mle import Point, at_point, estimates, fitted
from symstat.inference.hypotheses import Hypotheses
from symstat.inference.testing.procedures import Claimed, Test
from symstat.probability.families.additive import Binomial, Normal, Poisson, recognise

_LIMITS = {"lr": "Wilks' theorem", "wald": "Asymptotic normality", "score": "Central limit theorem"}


@dataclass(frozen=True)
class Null:
    """It gives the parameters `fixed` their values, and makes the `tied` ones the same in every group.

    Or it sets one `gap`, a function of a few members or of sums, to 0.
    """

    fixed: tuple[tuple[sp.Symbol, sp.Expr], ...] = ()
    tied: tuple[sp.Symbol, ...] = ()
    gap: sp.Expr | None = None

    @staticmethod
    def of(layout: Layout, statement: sp.Basic, work: Work) -> Null:
        fixed, tied, parts, unknown = {}, [], sp.And.make_args(statement), depends_on(*layout.e.theta)
        for part in parts:
            if not isinstance(part, sp.Eq):
                raise work.stuck("With indexed parameters, the null hypothesis must be equations.")
            left, right = part.args if part.lhs in layout.e.theta else part.args[::-1]
            if left in layout.own and isinstance(right, InGroup) and right.body == left:
                tied.append(left)
            elif left in layout.e.theta and not unknown(right) and (left in layout.own or not differs(right)):
                fixed[left] = right
            elif len(parts) == 1 and not differs(part):
                return Null(gap=part.lhs - part.rhs)
            else:
                raise work.stuck("We cannot fit the model under {}.", part)
        groups = layout.groups
        if isinstance(groups, Cells) and groups.chances:
            value = fixed.get(groups.chances, 1 / layout.count)
            if not layout.is_zero(layout.total(value) - 1):
                work.require(sp.Eq(layout.total(value), 1), "as probabilities add to 1")
            return Null(((groups.chances, value),))
        return Null(tuple(fixed.items()), tuple(tied))

    def df(self, layout: Layout) -> sp.Expr:
        if self.gap is not None:
            return ONE
        bound = isinstance(layout.groups, Cells) and layout.groups.chances is not None
        own = layout.count - 1 if bound else layout.count
        return len(self.tied) * (layout.count - 1) + sum(own if p in layout.own else 1 for p, _ in self.fixed)

    def boundary(self, layout: Layout) -> tuple[tuple[sp.Expr, sp.Expr], ...]:
        """Some parameters in terms of the others."""
        if self.gap is None:
            return (*self.fixed, *((p, layout.at(p, ONE)) for p in self.tied))
        hidden = layout.hidden(self.gap)
        for node, letter in hidden.letters.items():
            line = linear(hidden.hide(self.gap), letter) if isinstance(node, InGroup) else None
            if line and node.body in layout.own and 0 not in layout.signs(hidden.restore(line[0])):
                return ((node, hidden.restore(-line[1] / line[0])),)
        return ()

    def gaps(self, layout: Layout) -> tuple[sp.Expr, ...]:
        return tuple(p - value for p, value in self.boundary(layout)) if self.gap is None else (self.gap,)


@dataclass(frozen=True)
class Exact:
    """`statistic` has the chi-square or the F law with these degrees of freedom, and this noncentrality."""

    statistic: sp.Expr
    df: tuple[sp.Expr, ...]
    shift: sp.Expr

    @property
    def name(self) -> str:
        return "F" if self.df[1:] else "ChiSquared"

    def function(self, kind: str, *arguments: sp.Expr, noncentral: bool = False) -> sp.Expr:
        family = "Noncentral" * noncentral + ("F" if self.df[1:] else "ChiSquared")
        return getattr(quantiles, family + kind)(*self.df, *([self.shift] if noncentral else []), *arguments)


@dataclass(frozen=True, kw_only=True)
class GroupTest(Test):
    """It rejects for large values. With `by_limit` its critical value is that of the chi-square limit."""

    alpha: sp.Expr
    freedom: sp.Expr
    fit: OfFits
    exact: Exact | None
    by_limit: bool

    def _cutoff(self) -> sp.Expr:
        if self.doubt:
            raise self.doubt
        if self.exact and not self.by_limit:
            return self.exact.function("Quantile", 1 - self.alpha)
        return quantiles.ChiSquaredQuantile(self.freedom, 1 - self.alpha)

    def region(self) -> sp.Basic:
        w = self.exact.statistic if self.exact and not self.by_limit else self.statistic
        return sp.Gt(w, self._cutoff(), evaluate=False)

    def claim(self, part: sp.Basic) -> Claim | None:
        if part == self.statistic and self.method in _LIMITS:
            return self.fit
        if self.by_limit:
            return replace(self.fit, what="region")
        return Size(self.function(), self.boundaries, self.alpha, sp.false, part)

    def p_value(self, work: Work, exact: bool) -> Claimed:
        if self.exact and (exact or not self.by_limit):
            w = self.exact.statistic
            work.note(
                "P-value",
                "It is the null probability of a value of {} as large as that observed.",
                Label("F" if self.exact.df[1:] else "Q"),
            )
            return 1 - self.exact.function("CDF", w), TailProbability(w, self.boundaries[0])
        if exact or self.doubt:
            raise self.doubt or work.stuck("We cannot find the exact null law of the statistic.")
        work.note("P-value", "It is approximate, being the tail of that limit law.")
        return 1 - quantiles.ChiSquaredCDF(self.freedom, self.statistic), replace(self.fit, what="p-value")

    def ratio(self, work: Work) -> Claimed:
        layout = granted(Layout(self.e), work)
        whole = sp.exp(-self.statistic / 2)
        value = whole if self.exact else layout.neat(sp.exp(layout.expanded(-self.statistic / 2)))
        work.note("Likelihood ratio", "The statistic is minus twice the logarithm of the ratio.")
        return value, replace(self.fit, what="ratio")

    def power(self, work: Work) -> sp.Expr:
        if self.exact is None or self.by_limit:
            raise work.stuck("The power is available for the exact tests of normal means.")
        work.note("Power", "Off the null the law is noncentral, with the noncentrality {}.", self.exact.shift)
        return 1 - self.exact.function("CDF", self._cutoff(), noncentral=True)

    def local_power(self, work: Work) -> Claimed:
        raise work.stuck("Local power is not available for indexed parameters.")

    def df(self, work: Work) -> Claimed:
        work.conditions = [c for c in work.conditions if not is_random(c.relation)]
        if self.exact and not self.by_limit:
            value = sp.Tuple(*self.exact.df) if self.exact.df[1:] else self.exact.df[0]
            return value, Freedom(self.exact.name, self.exact.statistic, self.boundaries[0])
        work.note("Degrees of freedom", "Count the parameters that the null's equations remove.")
        return self.freedom, Rank(self.fit.gaps, self.boundaries[0])


def _under(layout: Layout, null: Null, work: Work) -> Point:
    """The MLE under the null, from the smaller model that it leaves."""
    if null.gap is not None:
        raise work.stuck("We cannot fit the model under {}. Ask for method='wald'.", Chain(null.gap, ZERO))
    taken = {r.symbol.name for r in layout.e.domain.ranges}
    common = {}
    for p in null.tied:
        stem, _, square = name_parts(p.name)
        common[p] = (sp.Dummy if stem + square in taken else sp.Symbol)(stem + square, **p.assumptions0)
    rule = {**dict(null.fixed), **common}
    params = tuple(r.xreplace(rule) for r in layout.e.params if r.symbol not in dict(null.fixed))
    for r in layout.e.params:
        if r.symbol in dict(null.fixed) and not decide(inside := r.xreplace(rule).relation(), layout.domain):
            work.require(inside, "so that the null is inside the range")
    if not params:
        return rule
    if isinstance(layout.groups, Cells):
        raise work.stuck("We cannot fit the Dirichlet model under this null.")
    smaller = Layout(replace(layout.e, samples=(layout.groups.xreplace(rule),), params=params), layout.facts)
    found = work.use(_fit(smaller), routine=True)
    point = {p: rule.get(p, p).xreplace(found) for p in layout.e.theta}
    work.note("Null fit", "Under the null, the likelihood is greatest at", display=estimates(point, "tilde"))
    return point


def _fit(layout: Layout) -> Derivation[Point]:
    work = Work()
    return work.done(fitted(layout, work))


def _free(layout: Layout, work: Work, closure: bool) -> Point:
    """With `closure`, an estimate may lie at an end of its range: a supremum does not mind that."""
    found = _fit(layout)
    if closure:
        kept = (c for c in found.conditions if not _is_discrete_end(layout, c.relation))
        found = replace(found, conditions=tuple(kept))
    point = work.use(found, routine=True)
    work.note("Free fit", "With no restriction, the likelihood is greatest at", display=estimates(point))
    return point


def _is_discrete_end(layout: Layout, relation: sp.Basic) -> bool:
    """Whether counts can fail it only by equality. Their likelihood has a finite limit there."""
    parts = sp.And.make_args(relation)
    strict = all(isinstance(part, (sp.Gt, sp.Lt)) and is_random(part) for part in parts)
    return layout.groups.discrete and strict and all(-1 not in layout.signs(p.gts - p.lts) for p in parts)


def _ratio_statistic(layout: Layout, free: Point, restricted: Point, work: Work) -> sp.Expr:
    term, scale = group_term(layout, work), log_scale(layout)
    gain = term.xreplace(free) - term.xreplace(restricted)
    value = layout.neat(2 * (layout.total(gain) + scale.xreplace(free) - scale.xreplace(restricted)))
    text = "The log-likelihood is the sum over {} of {}. Twice the difference of its two maxima is"
    work.note("Likelihood ratio", text, layout.index, term, display=value)
    return value


def _score_statistic(layout: Layout, restricted: Point, work: Work) -> sp.Expr:
    groups, trial = layout.groups, Work()
    inverse = Inverse.of(layout, trial, restricted)
    work.use(trial.done(None), routine=True)
    u = gradient(layout, layout.total(group_term(layout, work)) + log_scale(layout))
    shift = (
        groups.total if isinstance(groups, Cells) and groups.chances else ZERO
    )  # a constant changes nothing
    general = u.general.xreplace(restricted).applyfunc(lambda entry: layout.tidy(entry - shift))
    u = replace(u, general=general, shared=u.shared.xreplace(restricted).applyfunc(layout.expanded))
    value = layout.neat(inverse.form(u, u))
    text = (
        "There, the score of group {} is {}. With the inverse of the information between two scores, the "
        "statistic is"
    )
    work.note(
        "Score", text, layout.index, sp.Tuple(*general) if general.rows != 1 else general[0], display=value
    )
    return value


def _wald_statistic(layout: Layout, null: Null, free: Point, work: Work) -> sp.Expr:
    trial = Work()
    inverse, gaps = Inverse.of(layout, trial), null.gaps(layout)
    work.use(trial.done(None), routine=True)
    if len(gaps) != 1:
        raise work.stuck("The Wald test is available for one equation, or one family of them.")
    (gap,) = gaps
    if not differs(gap):
        variance = layout.neat(inverse.form(*[gradient(layout, gap)] * 2))
        value = layout.neat(at_point(layout, gap**2 / variance, free))
        text = "The estimate of {} has about the variance {}. Its square over that, at the MLE, is"
        work.note("Wald statistic", text, gap, variance, display=value)
        return value
    (p,) = null.tied or [p for p, _ in null.fixed]
    place, groups = layout.own.index(p), layout.groups
    if any(inverse.link[:, place]) and not (isinstance(groups, Cells) and groups.chances):
        raise work.stuck("The estimates of the groups are correlated. Ask for method='lr' or 'score'.")
    weight = layout.tidy(1 / inverse.own[place, place].xreplace(free))
    centre = layout.neat(layout.sum(weight * free[p]) / layout.sum(weight)) if null.tied else p - gap
    value = layout.neat(layout.sum(weight * (free[p] - centre) ** 2))
    work.note(
        "Wald statistic",
        "The estimate of {} has the weight {}, so the statistic is",
        p,
        weight,
        display=value,
    )
    return value


def _normal_means(layout: Layout, null: Null, work: Work) -> tuple[Exact, dict[str, sp.Expr], Point] | None:
    """A linear hypothesis on normal means whose variances are known, or known up to one factor."""
    within, (x,) = layout.groups.within, layout.groups.variables
    placed = not isinstance(layout.groups, Cells) and recognise(
        within.density, within.support[0], layout.domain
    )
    law = placed.family if placed else None
    if not isinstance(law, Normal) or layout.own != (law.mean,) or depends_on(law.mean)(law.variance):
        return None
    mu, (spread, scale) = law.mean, split(law.variance, depends_on(*layout.shared))
    ranges = [
        (r.lower, r.upper, r.discrete) for r in ranges_of((mu, *layout.shared), layout.e) if r.symbol != mu
    ]
    free_scale = (
        layout.shared == (base_and_exponent(scale)[0],)
        and ranges == [(ZERO, sp.oo, False)]
        and not differs(scale)
    )
    r = layout.e.domain.range_of(mu)
    if (layout.shared and not free_scale) or any(p != mu for p, _ in null.fixed) or r != type(r)(mu):
        return None
    weight, mean = layout.size / spread, Observation(x, 1) if layout.size == 1 else Mean(x, layout.size)

    def squares(of: sp.Expr, pooled: sp.Expr) -> sp.Expr | None:
        if null.gap is None:
            return layout.sum(weight * (of - (pooled if null.tied else null.fixed[0][1])) ** 2)
        slopes = gradient(layout, null.gap)
        if any(
            map(
                depends_on(*layout.e.theta), sp.Tuple(*slopes.general, *(m[0] for m in slopes.named.values()))
            )
        ) or any(slopes.shared):
            return None
        unit = Inverse(layout, sp.Matrix([1 / weight]), sp.zeros(0, 1), sp.zeros(0, 0))
        return at_point(layout, null.gap, {mu: of}) ** 2 / layout.neat(unit.within(slopes, slopes))

    pooled = layout.sum(weight * mean) / layout.sum(weight) if differs(spread) else layout.mean(x)
    if (between := squares(mean, pooled)) is None:
        return None
    shift, df = squares(mu, layout.sum(weight * mu) / layout.sum(weight)) / scale, null.df(layout)
    if not layout.shared:
        text = "The means of the groups are independent normals. So under the null, by Cochran's theorem,"
        work.note(
            "Cochran's theorem",
            text,
            display=Chain(Chain(Label("Q"), between), Named("ChiSquared", df), relation="~"),
        )
        work.note(
            "Likelihood ratio",
            "The log-likelihood is quadratic, and twice the difference of its maxima is {}.",
            Label("Q"),
        )
        return Exact(between, (df,), shift), dict.fromkeys(_LIMITS, between), {mu: mean}
    if layout.size == 1:
        return None
    whole, rest = layout.sum(layout.size), layout.neat(layout.total(layout.size - 1))
    errors = layout.sum(Total((x - mean) ** 2, layout.size) / spread)
    work.require(
        rest > 0 if differs(layout.size) else layout.size > 1, "so that the variance can be estimated"
    )
    h, e = Label("SS_H"), Label("SS_E")
    text = "Least squares within the groups leaves the first of these, and the null adds the second."
    work.note("Sums of squares", text, display=(Chain(e, errors), Chain(h, between)))
    ratio = Chain(Named("lambda"), (1 + h / e) ** (-whole / 2))
    text = (
        "The likelihood is greatest when {} is the sum of squares over {}. So the ratio of its two maxima is"
    )
    work.note("Likelihood ratio", text, scale, whole, display=ratio)
    text = (
        "By Cochran's theorem, under the null the two are independent, and are {} times chi-squares with "
        "{} and {} degrees of freedom. So"
    )
    shown = Chain(Chain(Label("F"), rest * h / (df * e)), Named("F", df, rest), relation="~")
    work.note("Cochran's theorem", text, scale, rest, df, display=shown)
    work.note("F test", "The likelihood-ratio, score and Wald statistics all increase with {}.", Label("F"))
    statistics = {"lr": whole * sp.log(1 + between / errors), "wald": whole * between / errors}
    statistics["score"] = whole * between / (between + errors)
    variance = (errors / whole) ** (1 / base_and_exponent(scale)[1])
    return (
        Exact(rest * between / (df * errors), (df, rest), shift),
        statistics,
        {mu: mean, layout.shared[0]: variance},
    )


def _doubt_of_limit(layout: Layout, work: Work) -> Undecided | None:
    """The limit needs a regular model, and much information about the parameters of each group."""
    within = layout.groups.within
    if layout.one.support_moves() or any(r.discrete for r in layout.e.params):
        return work.stuck(
            "The model is not regular, so the statistic has no chi-square limit that we can cite."
        )
    placed = recognise(within.density, within.support[0], layout.domain)
    counts = placed and (
        isinstance(placed.family, Poisson)
        or (isinstance(placed.family, Binomial) and placed.family.trials.free_symbols)
    )
    if layout.size.is_number and not counts:
        return work.stuck("The groups stay small, so the chi-square limit does not apply.")
    return None


def test(
    e: Experiment,
    null: sp.Basic,
    alternative: sp.Basic | None,
    method: str | None,
    alpha: sp.Expr,
    exact: bool = False,
    statistic: sp.Expr | None = None,
    given: sp.Basic | None = None,
    facts: tuple[sp.Basic, ...] = (),
) -> Derivation[Test]:
    layout, work = Layout(e).granting(facts), Work()
    if statistic is not None or method not in (None, "exact", *_LIMITS) or alternative not in (None, ~null):
        raise work.stuck(
            "With indexed parameters, the tests are lr, score and wald, against all alternatives."
        )
    stated = Null.of(layout, null, work)
    require_named_groups(layout, work, stated.gap)
    if stated.tied:
        work.require(layout.count > 1, "so that there are groups to compare")
    layout, df = granted(layout, work), stated.df(layout)
    free = restricted = law = doubt = None
    if normal := _normal_means(layout, stated, work):
        law, statistics, free = normal
        method = method or "exact"
        value, by_limit = (
            statistics.get(method, law.statistic),
            bool(law.df[1:]) and method != "exact" and not exact,
        )
        by_limit = by_limit and not layout.size.is_number
    elif exact or method == "exact":
        raise work.stuck("We cannot find the exact null law of the statistic.")
    else:
        method, by_limit = method or ("lr" if stated.gap is None else "wald"), True
        free = None if method == "score" else _free(layout, work, closure=method == "lr")
        restricted = None if method == "wald" else _under(layout, stated, work)
        if method == "lr":
            work.conditions = [c for c in work.conditions if not _is_discrete_end(layout, c.relation)]
        here = granted(layout, work)
        if free and restricted:
            value = _ratio_statistic(here, free, restricted, work)
        else:
            value = (
                _wald_statistic(here, stated, free, work)
                if free
                else _score_statistic(here, restricted or {}, work)
            )
        if (doubt := _doubt_of_limit(layout, work)) is None and method == "lr":
            of_one_group(layout, Work())  # it is found only where the model is regular
    if by_limit and not doubt:
        text = "Under the null, as the groups grow with their number fixed, the statistic tends in law to {}."
        work.note(_LIMITS[method], text, Named("ChiSquared", df))
    boundary = stated.boundary(layout)
    points = (point and tuple(point[p] for p in e.theta) for point in (free, restricted))
    fit = OfFits(method, stated.gaps(layout), 0, boundary, *points, alpha)
    found = GroupTest(
        e=e,
        hypotheses=Hypotheses(null, ~null),
        method=method,
        alpha=alpha,
        statistic=value,
        boundaries=(boundary,),
        doubt=doubt,
        freedom=df,
        fit=fit,
        exact=law,
        by_limit=by_limit,
    )
    return finished(layout, work, found)
