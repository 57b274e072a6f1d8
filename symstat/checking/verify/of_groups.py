"""A claim about k groups: proved by the algebra of sums, or else judged on a few groups written out."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import sympy as sp

from symstat.algebra.expressions.terms import components
from symstat.algebra.statistics.few_groups import FewGroups, WrittenOut
from symstat.algebra.statistics.layout import Layout
from symstat.checking.check.of_groups import counts, is_about_one_group, written_out
from symstat.checking.verify import judge
from symstat.checking.verify.verdict import Verdict, reason
from symstat.core.derivation import Derivation
from symstat.core.errors import Undecided
from symstat.core.experiment import Experiment
from symstat.core.groups import one_group
from symstat.core.nodes.indices import Each, Peak, Square, across


def _is_proved(layout: Layout, right: Any, claimed: Any) -> bool:
    if right == claimed:
        return True
    if not all(
        isinstance(side, (sp.Expr, sp.Tuple)) and not side.has(Each, Square, Peak)
        for side in (right, claimed)
    ):
        return False
    ours, theirs = components(right), components(claimed)
    plain = len(ours) == len(theirs) and all(
        isinstance(part, sp.Expr) and not part.is_Matrix for part in (*ours, *theirs)
    )
    return plain and all(layout.is_zero(a - b) for a, b in zip(ours, theirs, strict=True))


def verify(e: Experiment, derivation: Derivation[Any], claimed: Any) -> Verdict:
    right = derivation.value
    if isinstance(derivation.claim, WrittenOut):
        derivation = replace(derivation, claim=None)
    if (
        isinstance(right, bool)
        or isinstance(claimed, bool)
        or (is_about_one_group(e, derivation) and not across(claimed))
    ):
        return judge.verify(one_group(e), derivation, claimed)
    symbols = (*(r.symbol for r in e.domain.ranges), *e.samples[0].columns)
    if _is_proved(Layout(e).granting(c.relation for c in derivation.conditions), right, claimed):
        why = reason("Its difference from the answer is 0, for any number of groups.")
        return Verdict(True, right, why, proved=True, claim=claimed, symbols=symbols)
    tried = counts(e, replace(derivation, value=(right, claimed)))
    tried = [*tried[:1], *(k + 1 for k in tried[:1] if k < tried[-1])]
    if not tried:
        raise Undecided("There are too many groups to write out, and the claim is not proved for them all.")
    for count in tried:
        few = FewGroups(e, count)
        theirs = written_out(few, replace(derivation, value=claimed))[1].value
        verdict = judge.verify(*written_out(few, derivation), theirs)
        if not verdict:
            why = replace(verdict.reason, text=f"Take {count} groups. {verdict.reason.text}")
            return replace(verdict, right=right, reason=why, claim=claimed)
    why = reason(f"It agrees with the answer for {' and for '.join(map(str, tried))} groups.")
    proved = verdict.proved and Layout(e).count.is_Integer
    return replace(verdict, right=right, reason=why, proved=proved, claim=claimed, symbols=symbols)
