"""`verify()`: judge a claimed answer against the derived one."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import sympy as sp
from sympy.logic.boolalg import Boolean

from symstat.checking.oracles.cases import parts_of
from symstat.checking.verify.comparison import Comparison, is_copy
from symstat.checking.verify.partitions import as_sufficient
from symstat.checking.verify.restating import qualified, restated
from symstat.checking.verify.slips import likely_slip
from symstat.checking.verify.unbiased import explained
from symstat.checking.verify.variants import VARIANTS
from symstat.checking.verify.verdict import Verdict, reason
from symstat.core.claims import general as claims
from symstat.core.derivation import Derivation
from symstat.core.errors import InputError
from symstat.core.experiment import Experiment
from symstat.core.steps import Step
from symstat.notation.parser import is_condition

_MIXED = "The claim and the answer must both be formulas, or both be conditions."


def verify(e: Experiment, derivation: Derivation[Any], claimed: Any) -> Verdict:
    """Whether `claimed` is a right answer to the question that the derivation answers."""
    claim, right = derivation.claim, derivation.value
    if claimed == sp.Tuple():
        raise InputError("The claim is empty.")
    claimed = bool(claimed) if claimed is sp.true or claimed is sp.false else claimed
    if isinstance(claimed, bool) and isinstance(right, Boolean) and not isinstance(right, sp.Expr):
        claimed = sp.S(claimed)  # the answer is a condition, such as a natural parameter space
    if isinstance(right, bool) or isinstance(claimed, bool):
        verdict = _yes_or_no(derivation, claimed)
    elif isinstance(claim, claims.Sufficient):
        verdict = as_sufficient(e, derivation, claimed, claim.minimal)
    elif not isinstance(right, (sp.Basic, sp.MatrixBase, tuple, int)):
        raise InputError("This answer is not a formula. Verify one of its parts.")
    else:
        narrowed, claimed = qualified(e, derivation, claimed)
        claimed = restated(e, derivation, claimed)
        verdict = _as_formula(e, narrowed, claimed)
        if verdict and (added := narrowed.conditions[len(derivation.conditions) :]):
            where = sp.And(*(c.relation for c in added))
            why = reason(verdict.reason.text + " It was judged only for {}.", *verdict.reason.parts, where)
            verdict = replace(verdict, reason=why)
    named = (column for sample in e.samples for column in sample.columns)
    return replace(verdict, claim=claimed, symbols=(*(r.symbol for r in e.domain.ranges), *named))


def _yes_or_no(derivation: Derivation[Any], claimed: Any) -> Verdict:
    right = derivation.value
    if not isinstance(claimed, bool):
        raise InputError("This is a yes-or-no question: the claim must be True or False.")
    if not isinstance(right, bool):
        raise InputError("This is not a yes-or-no question: the claim must be a formula.")
    needs = sp.And(*(c.relation for c in derivation.conditions))
    why = (
        reason("The derivation settles it.")
        if needs is sp.true
        else reason("The derivation settles it, for {}.", needs)
    )
    cause: Step | None = derivation.steps[-1] if derivation.steps and claimed != right else None
    return Verdict(claimed == right, right, why, proved=True, cause=cause)


def _shape(value: Any) -> tuple[int, ...]:
    if isinstance(value, sp.MatrixBase):
        return tuple(k for k in value.shape if k > 1)
    if isinstance(value, (tuple, list, sp.Tuple)) and len(value):
        return ((len(value),) if len(value) > 1 else ()) + _shape(value[0])
    return ()


def _is_condition(value: Any) -> bool:
    return any(map(is_condition, value if isinstance(value, (tuple, sp.Tuple)) else [value]))


def _described(shape: tuple[int, ...]) -> str:
    return ("a single value", "a vector of {} entries", "a {} by {} matrix")[min(len(shape), 2)].format(
        *shape
    )


def _as_formula(e: Experiment, derivation: Derivation[Any], claimed: Any) -> Verdict:
    right = derivation.value
    if _shape(claimed) != _shape(right):
        if _is_condition(claimed) != _is_condition(right):
            raise InputError(_MIXED)
        shapes = _described(_shape(claimed)), _described(_shape(right))
        return Verdict(False, right, reason("The claim is {}, but the answer is {}.", *shapes), proved=True)
    ours, theirs = parts_of(right), parts_of(claimed)
    if isinstance(right, sp.Eq) != isinstance(claimed, sp.Eq) and not isinstance(
        derivation.claim, claims.OfLikelihood
    ):
        ours, theirs = ([side] if isinstance(side, sp.Eq) else parts_of(side) for side in (right, claimed))
    if any(isinstance(a, sp.Expr) != isinstance(b, sp.Expr) for a, b in zip(ours, theirs, strict=True)):
        raise InputError(_MIXED)
    if is_copy(ours, theirs):
        return Verdict(True, right, reason("It is the answer itself."), proved=True)
    comparison = Comparison(e, derivation, ours, theirs)
    if verdict := comparison.verdict():
        return verdict
    claim = derivation.claim
    if type(claim) in VARIANTS and (other := VARIANTS[type(claim)](e, derivation, claimed)) is not None:
        return other
    verdict = replace(verdict, slip=likely_slip(e, derivation, claimed, comparison.bases))
    return (
        explained(e, derivation, claim.target, claimed, verdict)
        if isinstance(claim, claims.Unbiased)
        else verdict
    )
