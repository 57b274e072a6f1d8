"""The data as a few letters with ranges, so that a posterior is algebra in the parameters alone."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

import sympy as sp

from symstat.algebra.expressions.logarithms import with_logs_joined
from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.size import shortest, size
from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import coefficients, depends_on, order_key, split, symbols, terms
from symstat.algebra.signs.conditions import fewest
from symstat.algebra.signs.deciding import assuming, decide, is_nonnegative, is_positive
from symstat.algebra.simplify.tidy import tidy
from symstat.algebra.statistics.stand_ins import StandIns
from symstat.algebra.statistics.sums import expand_sums
from symstat.algebra.statistics.support import data_domain
from symstat.core.claims.general import Claim
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Domain, Range
from symstat.core.errors import NotApplicable, SymstatError, Undecided
from symstat.core.experiment import Experiment
from symstat.core.nodes.implicit import is_closed_form
from symstat.core.nodes.samples import Mean, SampleVariance, Total, is_random, nodes
from symstat.core.steps import Condition, Step, mapped
from symstat.estimation.cells import with_cells_summed
from symstat.estimation.plug_in import require_of_data

V = TypeVar("V")


class Letters:
    """The statistics of a `StandIns`, and further letters for formulas in them, such as max(max(X), b)."""

    def __init__(self, e: Experiment) -> None:
        self.e, self.stand_ins = e, StandIns(e)
        self._named: dict[sp.Symbol, sp.Expr] = {}
        self._ranges: list[Range] = []
        self._facts: list[sp.Basic] = []

    def abstract(self, expr: sp.Expr) -> sp.Expr:
        return self.stand_ins.abstract(expand_sums(expr, data_domain(self.e))) if nodes(expr) else expr

    @property
    def domain(self) -> Domain:
        """Where the constants and the letters live."""
        fixed = (r for r in self.stand_ins.domain.ranges if r.symbol not in self.e.theta)
        return assuming(Domain((*fixed, *self._ranges)), *self._facts)

    def name(self, value: sp.Expr, name: str = "r", positive: bool = False) -> sp.Symbol:
        """One letter for a formula. That of a maximum or a minimum keeps its bounds."""
        for letter, known in self._named.items():
            if known == value:
                return letter
        domain = self.domain
        positive = positive or is_positive(value, domain)
        kind = "positive" if positive else "nonnegative" if is_nonnegative(value, domain) else "real"
        letter = sp.Dummy(name, **{kind: True}, **({"integer": True} if value.is_integer else {}))
        r = Range(letter) if kind == "real" else Range(letter, sp.S.Zero, lower_closed=not positive)
        if isinstance(value, (sp.Max, sp.Min)):
            order = sp.Ge if isinstance(value, sp.Max) else sp.Le
            self._facts += [order(letter, bound) for bound in value.args]
        self._named[letter] = value
        self._ranges.append(r)
        return letter

    def learn_sign(self, value: sp.Expr) -> None:
        """A combination of means has the sign of that of their terms, as log(1 + exp(x)) - x has."""
        means = {s: m for s in symbols(value) if isinstance(m := self.stand_ins.restore(s), Mean)}
        value = split(factor(value), depends_on(*means))[1]
        parts = terms(value, depends_on(*means))
        if len(means) < 2 or parts.keys() != means.keys() or len({m.size for m in means.values()}) > 1:
            return
        body, domain = sp.Add(*(c * means[s].body for s, c in parts.items())), self.e.full_domain
        for way in (1, -1):
            if not is_positive(way * value, self.domain) and is_positive(way * body, domain):
                self._facts.append(way * value > 0)

    def spelt(self, expr: sp.Basic) -> sp.Basic:
        while not symbols(expr).isdisjoint(self._named):
            expr = expr.xreplace(self._named)
        return expr

    def plain(self, thing: Any) -> Any:
        """Anything that a step can hold, in the statistics, quickly."""
        rule = self._sums()
        return mapped(thing, lambda expr: self.spelt(expr).xreplace(rule))

    def _in_sums(self, value: sp.Expr) -> sp.Expr:
        return value.xreplace(self._sums())

    def _sums(self) -> dict[sp.Symbol, sp.Expr]:
        """The statistic of each letter. A mean is a sum over n, unless it is that of a real variable."""
        rule = {}
        for r in self.stand_ins.ranges:
            node = self.stand_ins.restore(r.symbol)
            summed = isinstance(node, Mean) and not (node.body.is_Symbol and r.lower == -sp.oo)
            rule[r.symbol] = Total(*node.args) / node.size if summed else node
        return rule

    def written(self, value: Any) -> Any:
        """A value in the statistics, in its shortest form."""
        if isinstance(value, sp.Tuple):
            return sp.Tuple(*map(self.written, value))
        if not is_closed_form(value) or not isinstance(value, (sp.Expr, sp.MatrixBase)):
            return self.plain(value)
        if value.is_Matrix:
            return value.applyfunc(self.written)
        forms = [self.stand_ins.written(form) for form in reversed(with_cells_summed(value, self.stand_ins))]
        forms += [*self._in_one_exponential(value), *self._in_one_logarithm(value)]
        best = self._with_sample_variances(value) or shortest([*forms, self._in_sums(value)])
        held = {letter: self.written(self._named[letter]) for letter in symbols(value) & set(self._named)}
        return with_logs_joined(best.xreplace(held))

    def _in_one_logarithm(self, value: sp.Expr) -> Iterator[sp.Expr]:
        """log(r + c) - log(r) as log(1 + c/r), so that a long r is written once."""
        logs = sorted(calls(value, sp.log), key=size)
        if len(logs) == 2:  # each has a value, so both arguments are positive
            (low, high), q = logs, sp.Dummy(real=True)
            if not (form := factor(value.xreplace({high: low + q}))).has(low):
                gap, r = map(self.stand_ins.written, (factor(high.args[0] - low.args[0]), low.args[0]))
                yield self.stand_ins.written(form).xreplace({q: sp.log(1 + gap / r)})

    def _in_one_exponential(self, value: sp.Expr) -> Iterator[sp.Expr]:
        """A ratio of integrals may hold two exponentials only through their quotient."""
        if len(pair := sorted(calls(value, sp.exp), key=order_key)) == 2:
            q, other = sp.Dummy(positive=True), sp.Dummy(positive=True)
            for a, b in (pair, pair[::-1]):
                if other not in symbols(form := factor(value.xreplace({a: q * other, b: other}))):
                    quotient = sp.exp(self.stand_ins.written(a.args[0] - b.args[0]))
                    yield self.stand_ins.written(form).xreplace({q: quotient})

    def _with_sample_variances(self, value: sp.Expr) -> sp.Expr | None:
        """In S2, if its divisor cancels one of the formula's."""
        spreads = {v: node for v, node in self._sample_variances().items() if v in symbols(value)}
        if not spreads:
            return None
        scaled = tidy(value.xreplace({v: v * (s.size - 1) / s.size for v, s in spreads.items()}), self.domain)
        return self.stand_ins.restore(scaled.xreplace(spreads)) if size(scaled) < size(value) else None

    def _sample_variances(self) -> dict[sp.Symbol, sp.Expr]:
        means = {v: nodes(self.stand_ins.restore(v).body)[0] for v in self.stand_ins.variances}
        return {v: SampleVariance(*mean.args) for v, mean in means.items() if is_random(mean)}

    def conditions(self, needs: Iterable[Condition]) -> tuple[Condition, ...]:
        """In the statistics, without those that every sample meets."""
        work, reasons = Work(), {self.spelt(c.relation): c.reason for c in needs}
        reasons = {need: why for need, why in reasons.items() if not is_proved(need, self.stand_ins.domain)}
        for reason in dict.fromkeys(reasons.values()):
            require_of_data(work, self.stand_ins, (r for r, why in reasons.items() if why == reason), reason)
        spreads = {self.stand_ins.restore(v): node for v, node in self._sample_variances().items()}
        stated = {_stated(c.relation, spreads): c.reason for c in reversed(work.conditions)}
        return tuple(Condition(*pair) for pair in reversed(stated.items()))

    def steps(self, steps: Iterable[Step]) -> tuple[Step, ...]:
        return tuple(map(self.plain, steps))

    def restored(self, found: Derivation[V], claim: Claim | None = None) -> Derivation[V]:
        """A derivation in the letters, as one in the statistics."""
        value = self.written(found.value)
        steps = self.steps(
            replace(step, display=_put(step.display, found.value, value)) for step in found.steps
        )
        return Derivation(value, self.conditions(found.conditions), steps, claim)

    def explained(self, error: SymstatError, work: Work) -> SymstatError:
        """The same error with the working before it, in the statistics."""
        if not isinstance(error, (NotApplicable, Undecided)):
            return error
        steps = self.steps((*(step for step in work.steps if step not in error.steps), *error.steps))
        reason = (error.reason.text, *self.plain(error.reason.parts))
        if isinstance(error, Undecided):
            return Undecided(*reason, steps=steps)
        provisos = self.conditions(fewest(error.provisos, self.domain))
        return NotApplicable(*reason, steps=steps, claim=error.claim, provisos=provisos)


def is_proved(relation: sp.Basic, domain: Domain) -> bool:
    """As `decide`, and a quadratic in real symbols is positive if completing its squares leaves it so."""
    if decide(relation, domain):
        return True
    if not relation.is_Relational or relation.rel_op not in "<>" or nodes(relation):
        return False
    least = relation.gts - relation.lts
    for x in sorted(symbols(least), key=order_key):
        parts = coefficients(least, x) or []
        if not x.is_nonnegative and len(parts) == 3 and is_positive(parts[2], domain):
            least = factor(parts[0] - parts[1] ** 2 / (4 * parts[2]))
    return is_positive(least, domain)


def _stated(relation: sp.Basic, spreads: dict[sp.Expr, sp.Expr]) -> sp.Basic:
    """In S2 or in sums, where that is plainer."""
    if not relation.is_Relational:
        return relation
    if relation.lhs in spreads and relation.rhs == 0:
        return relation.func(spreads[relation.lhs], 0, evaluate=False)
    sums = {node: Total(*node.args) / node.size for node in nodes(relation) if isinstance(node, Mean)}
    return shortest(
        [relation, relation.func(*(side.xreplace(sums) for side in relation.args), evaluate=False)]
    )


def _put(display: object, old: object, new: object) -> object:
    """So that the last line of the working reads as the answer does."""
    return mapped(display, lambda expr: new if expr == old else expr)
