"""`verify()`: judge a claimed answer against the derived one."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import mpmath
import sympy as sp
from sympy.logic.boolalg import Boolean

from symstat.algebra.derivative import JUMPS, KINKS
from symstat.algebra.powers import normal
from symstat.algebra.signs import assuming, decide, is_nonzero
from symstat.algebra.solving import roots
from symstat.algebra.sums import expand_sums
from symstat.algebra.tidy import tidy
from symstat.algebra.zero import is_zero
from symstat.checking.cases import Case, parts_of
from symstat.checking.probes import Probes
from symstat.checking.slips import likely_slip
from symstat.checking.verdict import Verdict
from symstat.core import claims
from symstat.core.deadline import within
from symstat.core.derivation import Derivation
from symstat.core.domain import Domain, Range
from symstat.core.errors import InputError, Undecided
from symstat.core.experiment import Experiment
from symstat.core.functions import Indicator
from symstat.core.implicit import Root, is_closed_form
from symstat.core.samples import Column, Variable, columns, nodes
from symstat.core.steps import Step
from symstat.numeric.compiler import varying
from symstat.numeric.errors import Undefined
from symstat.numeric.evaluation import evaluate, holds
from symstat.numeric.scope import context

_PROOF_SECONDS = 1.5
_LEVEL = sp.Dummy(real=True)


def verify(e: Experiment, derivation: Derivation[Any], claimed: Any) -> Verdict:
    """Whether `claimed` is a right answer to the question that the derivation answers."""
    claim, right = derivation.claim, derivation.value
    claimed = bool(claimed) if claimed is sp.true or claimed is sp.false else claimed
    if isinstance(claimed, bool) and isinstance(right, Boolean) and not isinstance(right, sp.Expr):
        claimed = sp.S(claimed)  # the answer is a condition, such as a natural parameter space
    if isinstance(right, bool) or isinstance(claimed, bool):
        verdict = _yes_or_no(right, claimed)
    elif isinstance(claim, claims.Sufficient):
        from symstat.checking.partitions import as_sufficient

        verdict = as_sufficient(e, derivation, claimed, claim.minimal)
    elif not isinstance(right, (sp.Basic, sp.MatrixBase, tuple, int)):
        raise InputError("This answer is not a formula. Verify one of its parts.")
    else:
        verdict = _as_formula(e, derivation, claimed)
    named = (column for sample in e.samples for column in sample.columns)
    return replace(verdict, symbols=(*(r.symbol for r in e.domain.ranges), *named))


def _reason(text: str, *parts: object) -> Step:
    return Step("Verification", text, parts)


def _yes_or_no(right: Any, claimed: Any) -> Verdict:
    if not isinstance(claimed, bool):
        raise InputError("This is a yes-or-no question: the claim must be True or False.")
    if not isinstance(right, bool):
        raise InputError("This is not a yes-or-no question: the claim must be a formula.")
    return Verdict(claimed == right, right, _reason("The derivation settles it."), proved=True)


def _shape(value: Any) -> tuple[int, ...]:
    if isinstance(value, sp.MatrixBase):
        return tuple(k for k in value.shape if k > 1)
    if isinstance(value, (tuple, list, sp.Tuple)) and len(value):
        return (len(value),) * (len(value) > 1) + _shape(value[0])
    return ()


def _described(shape: tuple[int, ...]) -> str:
    return ("a single value", "a vector of {} entries", "a {} by {} matrix")[min(len(shape), 2)].format(
        *shape
    )


def _domain(e: Experiment, derivation: Derivation[Any]) -> Domain:
    return assuming(e.full_domain, *(c.relation for c in derivation.conditions))


def _as_formula(e: Experiment, derivation: Derivation[Any], claimed: Any) -> Verdict:
    right = derivation.value
    if _shape(claimed) != _shape(right):
        shapes = _described(_shape(claimed)), _described(_shape(right))
        return Verdict(False, right, _reason("The claim is {}, but the answer is {}.", *shapes), proved=True)
    ours, theirs = parts_of(right), parts_of(claimed)
    if any(isinstance(a, sp.Expr) != isinstance(b, sp.Expr) for a, b in zip(ours, theirs, strict=True)):
        raise InputError("The claim and the answer must both be formulas, or both be conditions.")
    if ours == theirs:
        return Verdict(True, right, _reason("It is the answer itself."), proved=True)
    comparison = _Comparison(e, derivation, ours, theirs)
    verdict = comparison.verdict()
    if not verdict and (allowed := _allowed_variant(e, derivation, claimed, comparison.bases)):
        return allowed
    return (
        verdict if verdict else replace(verdict, slip=likely_slip(e, derivation, claimed, comparison.bases))
    )


class _Comparison:
    """Two lists of formulas, compared at many points and then, if they agree, symbolically."""

    def __init__(
        self, e: Experiment, derivation: Derivation[Any], ours: list[sp.Expr], theirs: list[sp.Expr]
    ) -> None:
        self.e, self.derivation, self.ours, self.theirs = e, derivation, ours, theirs
        self.quick = is_closed_form(ours + theirs)
        self.digits = 30 if self.quick else 13
        self.probes = Probes(e, derivation.conditions, ours + theirs)
        self.bases = list(itertools.islice(self.probes.ordinary(), 16 if self.quick else 4))
        self.tied = False

    def _cases(self) -> Iterator[tuple[Case, bool]]:
        """Each case, and whether it is an ordinary one."""
        claim = self.derivation.claim
        is_density = claim == claims.OfLikelihood("likelihood") or getattr(claim, "what", "") == "pdf"
        yield from ((case, True) for case in self.bases)
        edges = itertools.chain(
            self.probes.special(self.bases, not is_density), self.probes.edges(self.bases)
        )
        yield from ((case, False) for case in itertools.islice(edges, 200 if self.quick else 8))
        if self.quick and _switches(self.ours) != _switches(self.theirs):
            yield from ((case, False) for case in self.probes.thresholds(self.bases))

    def verdict(self) -> Verdict:
        right, gaps = self.derivation.value, 0
        passed: list[Case] = []
        for case, ordinary in self._cases():
            try:
                ours = self._values(self.ours, case)
            except (Undefined, Undecided):  # the answer itself says nothing here
                continue
            try:
                theirs = self._values(self.theirs, case)
            except Undecided:
                continue
            except Undefined:
                if ordinary:
                    return self._refuted(case, None, ours)
                gaps += 1  # textbooks leave such cases as n = 1 unsaid
                continue
            if not self._same(theirs, ours) and not self._ties(case):
                return self._refuted(case, theirs, ours)
            passed.append(case)
        agreed = len(passed)
        aside = " It has no value in some boundary cases, which the answer covers." * bool(gaps)
        if self.tied:
            return Verdict(
                True, right, _reason("It gave the greatest likelihood on all {} samples tried.", agreed)
            )
        if self._proved():
            return Verdict(True, right, _reason("It is proved equal to the answer." + aside), proved=True)
        if agreed < 3:
            raise Undecided("The claim could be neither proved nor compared at enough points.")
        for gate in _switches(self.ours) ^ _switches(self.theirs):
            if isinstance(gate, Indicator) and self._untried(gate, passed):
                raise Undecided(
                    "The claim agrees at every point tried, but {} was the same at all of them.", gate
                )
        text = "It agrees with the answer to {} digits at {} points, which is strong evidence but no proof."
        return Verdict(True, right, _reason(text + aside, self.digits - 2, agreed))

    def _untried(self, gate: Indicator, passed: list[Case]) -> bool:
        """Whether an indicator that may take both values took only one."""
        if columns(gate) or gate.free_symbols - {*passed[0].values, *passed[0].data}:
            return False  # it stands inside a sum
        seen = {
            value for case in passed if (value := holds(gate.condition, case.values, case.data)) is not None
        }
        return len(seen) == 1 and decide(gate.condition, _domain(self.e, self.derivation)) is None

    def _values(self, parts: list[sp.Expr], case: Case) -> list[Any]:
        found = evaluate(tuple(parts), case.values, case.data, self.digits)
        return [x for entry in found for x in (entry if isinstance(entry, tuple) else (entry,))]

    def _same(self, a: Sequence[Any], b: Sequence[Any]) -> bool:
        ctx = context()
        with ctx.workdps(self.digits + 5):
            pairs = list(zip(map(ctx.convert, a), map(ctx.convert, b), strict=False))
            return len(a) == len(b) and all(
                x == y or (ctx.isfinite(y) and abs(x - y) <= abs(y) * ctx.mpf(10) ** (2 - self.digits))
                for x, y in pairs
            )

    def _ties(self, case: Case) -> bool:
        """Whether the claim is the target at another point where the likelihood is as great."""
        claim, e = self.derivation.claim, self.e
        if not isinstance(claim, claims.Maximiser) or (
            claim.unique and not any(r.discrete for r in e.params)
        ):
            return False
        from symstat.checking.density import in_closure, log_likelihood

        targets, best = parts_of(claim.target), dict(zip(e.theta, claim.point, strict=True))
        options = {theta: [value] for theta, value in best.items()}
        for target, said in zip(targets, self.theirs, strict=True):
            free = [r for r in e.params if target.has(r.symbol)]
            if len(free) != 1:
                return False
            (r,) = free
            solved = roots(target - _LEVEL, r.symbol, e.domain) or [
                (Root.over(sp.Tuple(target - _LEVEL), [Range(r.symbol, r.lower, r.upper)])[0], sp.true)
            ]
            places = [(root / Indicator(exists)).xreplace({_LEVEL: said}) for root, exists in solved]
            pull = 0 if r.discrete else sp.Rational(1, 10**self.digits)  # rounding must not leave the support
            inwards = [
                root + (best[r.symbol] - root) * pull for root in places if not root.has(sp.zoo, sp.nan)
            ]
            options[r.symbol] = [said] if target == r.symbol else inwards
        checks = [in_closure(r) for r in e.params]
        checks += [sp.Eq(sp.frac(r.symbol, evaluate=False), 0, evaluate=False) for r in e.params if r.integer]
        allowed = sp.Piecewise((log_likelihood(e), sp.And(*checks)), (-sp.oo, True), evaluate=False)

        def height(point: Iterable[sp.Expr]) -> list[Any] | None:
            try:
                return self._values([sp.Subs(allowed, e.theta, tuple(point))], case)
            except Undefined:
                return None

        top, heights = height(best.values()), map(height, itertools.product(*options.values()))
        self.tied |= (tie := any(top and there and self._same(there, top) for there in heights))
        return tie

    def _proved(self) -> bool:
        def proof() -> bool:
            domain = _domain(self.e, self.derivation)
            pairs = zip(self.ours, self.theirs, strict=True)
            return all(a == b or (isinstance(a, sp.Expr) and is_zero(a - b, domain)) for a, b in pairs)

        try:
            return within(_PROOF_SECONDS, proof)
        except Undecided:  # the verdict then says that it is numerical
            return False

    def _refuted(self, case: Case, theirs: list[Any] | None, ours: list[Any]) -> Verdict:
        whole = sp.Tuple(*self.ours, *self.theirs)
        read = varying(whole) | {column for node in nodes(whole) for column in node.atoms(Column)}
        shown = Case(
            {k: v for k, v in case.values.items() if k in read},
            {k: v for k, v in case.data.items() if k in read},
        )
        where = {**shown.values, **{k: tuple(v) for k, v in shown.data.items()}}
        digits = next(
            (d for d in (6, 10, 15) if not theirs or _text(theirs, d) != _text(ours, d)), self.digits
        )
        said = "has no real value" if theirs is None else f"is {_text(theirs, digits)}"
        place = f"At {shown}, the" if where else "The"
        reason = _reason("{} claim {}, but the answer is {}.", place, said, _text(ours, digits))
        claimed, right = [
            side[0] if side and len(side) == 1 else side and tuple(side) for side in (theirs, ours)
        ]
        return Verdict(False, self.derivation.value, reason, False, where, claimed, right)


def _switches(parts: Sequence[sp.Basic]) -> set[sp.Basic]:
    return sp.Tuple(*parts).atoms(*JUMPS, *KINKS)


def _text(values: Sequence[Any], digits: int) -> str:
    texts = [str(x) if isinstance(x, bool) else mpmath.nstr(x, digits) for x in values]
    return texts[0] if len(texts) == 1 else f"({', '.join(texts)})"


def _allowed_variant(
    e: Experiment, derivation: Derivation[Any], claimed: Any, points: list[Case]
) -> Verdict | None:
    """The verdict on a claim that differs from the answer only as the question allows."""
    claim, right = derivation.claim, derivation.value
    ours, theirs, domain = parts_of(right), parts_of(claimed), _domain(e, derivation)
    equations = claimed if isinstance(claimed, sp.Tuple) else (claimed,)
    if claim == claims.OfLikelihood("equations") and all(isinstance(part, sp.Eq) for part in equations):
        ratios = [
            tidy(sp.cancel(expand_sums(b / a, domain)), domain) for a, b in zip(ours, theirs, strict=True)
        ]
        if all(is_nonzero(ratio, domain) and is_nonzero(1 / ratio, domain) for ratio in ratios):
            text = "Each equation is ours times a factor that is never zero, so the solutions are the same."
            return Verdict(True, right, _reason(text), proved=True)
    natural = isinstance(claim, claims.ExponentialPart) and claim.what == "statistic"
    if natural and not sp.Tuple(*theirs).has(*e.theta):
        from symstat.checking.partitions import affinely_related

        if affinely_related(e, ours, theirs, points):
            text = "On the samples tried it is a one-to-one linear function of ours, which serves as well."
            return Verdict(True, right, _reason(text))
    if isinstance(claim, claims.Stabilizer) and not theirs[0].has(Variable):
        (theta,) = e.theta
        said = normal(theirs[0], domain)
        flat = (said.diff(theta) / ours[0].diff(theta)).diff(theta)
        smooth = not any(call.has(theta) for call in _switches([said]) - _switches(ours))  # slopes miss jumps
        if smooth and said.has(theta) and (same := _Comparison(e, derivation, [sp.S.Zero], [flat]).verdict()):
            text = (
                "It is the answer up to a constant factor and a shift, so it too makes the variance constant."
            )
            return Verdict(True, right, _reason(text), same.proved)
    return None
