"""The engine's own steps as sentences that run on, for a question with no elementary argument."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from symstat.core.arguments import Line
from symstat.core.steps import Step

_THEOREM = re.compile(r"(theorem|lemma|criterion|inequality|identity|method|formula|principle)$")
_RESULT = re.compile(r"(integral|series|sum|rule)$")
_PROPER = re.compile(r"[A-Z]\w*(-[A-Z]|'s?\b)|Gaussian|Bessel|Fermi|Euler|Stein|Pitman|Bayes|Taylor|Wald")
_PLAIN_OPENINGS = ("The", "This", "It", "A", "An", "For", "Each", "Every")
_SENTENCES_IN_A_PARAGRAPH = 5


def _cited(rule: str) -> str:
    """A theorem's name, as it stands inside a sentence."""
    return rule if "'" in rule else "the " + (rule if _PROPER.match(rule) else rule[0].lower() + rule[1:])


def worded(step: Step, before: Step | None = None) -> Step:
    """With the name of its rule in the sentence, if that is a theorem or the step has no words of its own."""
    if not step.rule or (before and before.rule == step.rule) or step.rule.lower() in step.text.lower():
        return step
    rule = step.rule.replace("{", "{{").replace("}", "}}")
    if not step.text:
        return replace(
            step, text=f"By {_cited(rule)}," if _THEOREM.search(rule) or _RESULT.search(rule) else "Then"
        )
    if _THEOREM.search(rule):
        first = step.text.split(" ")[0]
        if first in _PLAIN_OPENINGS:
            return replace(step, text=f"By {_cited(rule)}, {first.lower()}{step.text[len(first) :]}")
        if first == "So":
            return replace(step, text=f"So, by {_cited(rule)},{step.text[2:]}")
        return replace(step, text=f"Apply {_cited(rule)}. {step.text}")
    return step


def as_lines(steps: Sequence[Step]) -> Iterator[Line]:
    """Each display joins its sentence, and a long run of steps is cut into paragraphs."""
    run, before = 0, None
    for step, after in zip(steps, [*steps[1:], None], strict=False):
        text, parts = worded(step, before).text, step.parts
        opens = step.rule == "Cases" or (run >= _SENTENCES_IN_A_PARAGRAPH and text[:1].isupper())
        if step.display is not None:
            text = text[:-1] + ":" if text.endswith(".") else text
            goes_on = after is not None and worded(after, step).text[:1].islower()
            text, parts = f"{text} {{{len(parts)}:display}}{',' if goes_on else '.'}", (*parts, step.display)
        yield Line(step.rule, text, parts, opens_paragraph=opens)
        run, before = 1 if opens else run + 1, step
