"""A derivation, and the worksheet on which a rule writes one."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import sympy as sp

from symstat.core.claims.general import Claim, Refusal
from symstat.core.deadline import record
from symstat.core.errors import NotApplicable, Undecided
from symstat.core.steps import Condition, Step

T = TypeVar("T", covariant=True)
V = TypeVar("V")


@dataclass(frozen=True)
class Derivation(Generic[T]):
    """An answer, what it needs, how it was reached, and what it asserts."""

    value: T
    conditions: tuple[Condition, ...] = ()
    steps: tuple[Step, ...] = ()
    claim: Claim | None = None


class Work:
    """Collects the steps and conditions of one derivation while it is carried out."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.conditions: list[Condition] = []

    def note(
        self, rule: str, text: str, *parts: object, display: object | None = None, routine: bool = False
    ) -> None:
        step = Step(rule, text, parts, display, routine=routine)
        if step not in self.steps or rule == "Cases":
            self.steps.append(step)
            record(step)

    def require(self, relation: sp.Basic, reason: str = "") -> None:
        if relation is not sp.true and all(c.relation != relation for c in self.conditions):
            self.conditions.append(Condition(relation, reason))

    def use(self, other: Derivation[V], steps: bool = True, routine: bool = False) -> V:
        """Take over another derivation's conditions, and its steps unless told not to; return its value.

        With `routine` it is a side calculation, whose steps show only when every step is asked for.
        """
        for step in other.steps if steps else ():
            if step not in self.steps:
                self.steps.append(replace(step, routine=True) if routine else step)
            elif not (routine or step.routine):
                self.steps[self.steps.index(step)] = step
        for condition in other.conditions:
            self.require(condition.relation, condition.reason)
        return other.value

    def done(self, value: V, claim: Claim | None = None) -> Derivation[V]:
        return Derivation(value, tuple(self.conditions), tuple(self.steps), claim)

    def refuse(self, claim: Refusal, message: str, *parts: Any) -> NotApplicable:
        """The error to raise when the steps so far prove `claim`, under the conditions so far."""
        return NotApplicable(message, *parts, steps=self.steps, claim=claim, provisos=self.conditions)

    def stuck(self, message: str, *parts: Any) -> Undecided:
        return Undecided(message, *parts, steps=self.steps)
