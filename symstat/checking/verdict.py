"""What `verify()` returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import sympy as sp

from symstat.core.steps import Step
from symstat.render.solutions import Writer


@dataclass(frozen=True)
class Verdict:
    """True when the claim is right.

    `reason` says how that is known; `proved` is false when agreement was only found numerically. A wrong
    claim has the `right` answer, the likely `slip`, and a `counterexample`: values by symbol, and a tuple of
    observations by column. There the claim is `claimed_value` and the answer is `right_value`.
    """

    correct: bool
    right: Any
    reason: Step
    proved: bool = False
    counterexample: dict[sp.Symbol, Any] | None = None
    claimed_value: Any = None
    right_value: Any = None
    slip: Step | None = None
    symbols: tuple[sp.Symbol, ...] = field(default=(), repr=False)

    def __bool__(self) -> bool:
        return self.correct

    @property
    def steps(self) -> tuple[Step, ...]:
        answer = ("yes" if self.right else "no") if isinstance(self.right, bool) else self.right
        mended = () if self.correct else (Step("Answer", "The right answer is {}.", (answer,)),)
        return (self.reason, *mended, *filter(None, [self.slip]))

    def __repr__(self) -> str:
        writer = Writer(self.symbols)
        return " ".join(["Right." if self.correct else "Wrong.", *map(writer.sentence, self.steps)])
