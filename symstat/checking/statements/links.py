"""The links of a chain of working, and the verdict on all of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import sympy as sp

from symstat.checking.verify.verdict import Verdict, reason
from symstat.core.errors import Undecided
from symstat.core.law import Law
from symstat.core.steps import Chain, Step


@dataclass(frozen=True)
class Link:
    """Two terms and the sign between them. A law, as typed, has its `name`."""

    left: sp.Expr | Law
    sign: str
    right: sp.Expr | Law
    defines: bool = False  # the left is a new name for the right

    @property
    def shown(self) -> Chain:
        sides = (side.name if isinstance(side, Law) else side for side in (self.left, self.right))
        return Chain(*sides, relation=self.sign)


@dataclass(frozen=True, repr=False)
class StatementVerdict(Verdict):
    """True when every link is right. `links` has the verdict on each up to the first that is wrong.

    A link that could not be judged is None there. The other members are those of the wrong link: `right` is
    what its left side comes to, and at the counterexample that is `right_value`, and its right side is
    `claimed_value`.
    """

    links: tuple[Verdict | None, ...] = ()
    count: int = 1

    @property
    def first_wrong(self) -> int | None:
        """The number of the first false link, from 1, or None if all are true."""
        if None in self.links:
            raise Undecided(
                f"Link {len(self.links)} is wrong, but link {self.links.index(None) + 1} could not be judged."
            )
        return None if self.correct else len(self.links)

    @property
    def steps(self) -> tuple[Step, ...]:
        assumed = (reason("This assumes that {}, which is not proved.", h) for h in self.hypotheses)
        return (*self._place(), *filter(None, (self.cause, self.reason, self.slip)), *assumed)

    def _place(self) -> list[Step]:
        if self.correct or self.count == 1:
            return []
        unknown = [str(k) for k, link in enumerate(self.links, 1) if link is None]
        text = f"That is link {len(self.links)} of {self.count}"
        if unknown:
            return [reason(f"{text}; link {' and link '.join(unknown)} could not be judged.")]
        return [reason(text + ("; all before it is right." if len(self.links) > 1 else "."))]


def of_chain(verdicts: Sequence[Verdict | None], count: int) -> StatementVerdict:
    """From the verdicts on the links, which end at the first wrong one."""
    known = [v for v in verdicts if v is not None]
    last = known[-1]
    if last and count > 1:
        texts = ["Both links hold." if count == 2 else f"All {count} links hold."]
        parts: list[object] = []
        for k, v in enumerate(known, 1):
            if not v.proved or v.reason.parts:
                texts.append(f"Link {k}: {v.reason.text}")
                parts += v.reason.parts
        digits = min((v.digits for v in known if v.digits), default=None)
        why = reason(" ".join(texts), *parts)
        last = replace(last, reason=why, proved=digits is None, digits=digits, claim=None, cause=None)
    members: dict[str, Any] = {f.name: getattr(last, f.name) for f in fields(Verdict)}
    return StatementVerdict(**members, links=tuple(verdicts), count=count)
