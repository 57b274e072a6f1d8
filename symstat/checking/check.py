"""`check()`: test what an answer claims, from the density alone."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import sympy as sp

from symstat.checking import of_decisions, of_likelihood, of_moments, of_statistics
from symstat.checking.averages import with_sample
from symstat.checking.cases import Case, cases, meets, parts_of
from symstat.checking.findings import Finding
from symstat.core import claims
from symstat.core.derivation import Derivation
from symstat.core.errors import Undecided
from symstat.core.experiment import Experiment
from symstat.numeric.errors import Divergent, Undefined


@dataclass(frozen=True)
class Check:
    """True when the answer was confirmed. Otherwise it was `refuted`, or could not be tested."""

    confirmed: bool
    detail: str
    refuted: bool = False

    def __bool__(self) -> bool:
        return self.confirmed

    def __repr__(self) -> str:
        return self.detail


@dataclass(frozen=True)
class _Plan:
    """A test, the sample sizes to try it at, how many points must agree, and whether it reads a sample."""

    test: Callable[[Any, Experiment, Any, Case], Finding]
    sizes: tuple[int, ...] = (3, 2, 4, 5)
    points: int = 2
    on_sample: bool = False


def _sufficient(claim: claims.Sufficient, e: Experiment, value: Any, case: Case) -> Finding:
    return of_statistics.sufficiency(e, sp.Tuple(*parts_of(value)), claim.minimal, case)


_PLANS: dict[type, _Plan] = {
    claims.OfLikelihood: _Plan(of_likelihood.of_likelihood, points=3, on_sample=True),
    claims.ExponentialPart: _Plan(of_likelihood.exponential_part, (6, 3, 4), points=3, on_sample=True),
    claims.Maximiser: _Plan(of_likelihood.maximiser, (7, 4, 12), points=4, on_sample=True),
    claims.MomentMatch: _Plan(of_likelihood.moment_match, (12, 25, 40), on_sample=True),
    claims.Pitman: _Plan(of_likelihood.pitman, on_sample=True),
    claims.Sufficient: _Plan(_sufficient, (5, 7)),
    claims.Decision: _Plan(of_decisions.decision, (5, 4)),
    claims.Moment: _Plan(of_moments.moment, (3, 2, 4, 6, 9)),
    claims.OfLaw: _Plan(of_moments.of_law, (3, 2, 4, 6)),
    claims.Information: _Plan(of_moments.information),
    claims.Bound: _Plan(of_moments.bound, (3, 4)),
    claims.Efficiency: _Plan(of_moments.efficiency, (3, 4, 6, 9)),
    claims.Stabilizer: _Plan(of_moments.stabilizer),
    claims.Divergence: _Plan(of_moments.divergence),
    claims.ConditionalMean: _Plan(of_moments.conditional_mean, (3, 4, 6)),
    claims.Unbiased: _Plan(of_moments.unbiased, (3, 4, 6, 9)),
}
_MOST_TRIES = 24
_PATIENCE = 3  # seconds after which one agreeing point will do


def check(e: Experiment, derivation: Derivation[Any]) -> Check:
    """Test the derivation's claim at a few seeded points."""
    plan = _PLANS.get(type(derivation.claim))
    if plan is None:
        return Check(False, "Not confirmed: this answer makes no claim that can be tested numerically.")
    agreed: list[tuple[Case, Finding]] = []
    doubt = "no point that meets the conditions was found"
    start = time.monotonic()
    by_counterexample = derivation.value is False
    with np.errstate(all="ignore"):
        for case, finding in _findings(plan, e, derivation):
            if finding.outcome == "differs":
                return Check(False, f"Refuted: at {case}, {finding.what}.", refuted=True)
            spent = time.monotonic() - start
            if finding.outcome == "unclear":
                doubt = finding.what
                if spent > _PATIENCE * (1 if agreed else 2.5):
                    break
                continue
            agreed.append((case, finding))
            if len(agreed) == plan.points or by_counterexample or spent > _PATIENCE:
                return Check(True, _confirmed(e, agreed))
    if agreed:
        return Check(True, _confirmed(e, agreed) + f" At the other points tried, {doubt}.")
    return Check(False, f"Not confirmed, and not refuted: {doubt}.")


def _findings(plan: _Plan, e: Experiment, derivation: Derivation[Any]) -> Iterator[tuple[Case, Finding]]:
    claim, value = derivation.claim, derivation.value
    stated = [value, *(getattr(claim, field.name) for field in fields(claim))]  # type: ignore[arg-type]
    exprs = [part for entry in stated for part in _expressions(entry)]
    for case in cases(e, derivation.conditions, exprs, plan.sizes, each=_MOST_TRIES // len(plan.sizes)):
        try:
            if plan.on_sample:
                case = with_sample(e, case)
            if meets(case, derivation.conditions):
                yield case, plan.test(claim, e, value, case)
        except Divergent as error:
            yield (
                case,
                Finding("differs", f"the expectation does not exist ({str(error).rstrip('.').lower()})"),
            )
        except (Undecided, Undefined) as error:  # a point that cannot be computed confirms nothing
            yield case, Finding("unclear", str(error)[0].lower() + str(error)[1:].rstrip("."))


def _expressions(entry: Any) -> list[sp.Basic]:
    if isinstance(entry, (tuple, list, sp.MatrixBase)):
        return [part for item in entry for part in _expressions(item)]
    return [entry] if isinstance(entry, sp.Basic) else []


def _confirmed(e: Experiment, agreed: list[tuple[Case, Finding]]) -> str:
    findings = [finding for _, finding in agreed]
    methods = " and ".join(dict.fromkeys(finding.method for finding in findings if finding.method))
    sizes = sorted({case.size(size) for case, _ in agreed for size in e.sizes[:1]})
    where = f"{len(agreed)} points" if len(agreed) > 1 else "1 point"
    where += f" ({e.sizes[0].name} = {', '.join(map(str, sizes))})" if sizes else ""
    tolerance = max(finding.tolerance or 0 for finding in findings)
    tightness = f", to a relative {tolerance:.0e}" if tolerance else ""
    if findings[0].what.startswith("a counterexample"):
        return f"Confirmed at {where} by {findings[0].what}."
    return f"Confirmed at {where} by {methods}{tightness}: the answer agrees with {findings[0].what}."
