"""Several worked solutions in a row, each step shown once."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import groupby

import sympy as sp

from symstat.core.steps import Step
from symstat.render.solutions import Writer
from symstat.result.worked import Worked


def _recalled(run: list[Step]) -> Step:
    """The conclusion of steps that were shown before, or else their rules."""
    if run[-1].text.startswith("So "):
        return replace(run[-1], rule="As above")
    rules = "; ".join(dict.fromkeys(step.rule for step in run if step.rule))
    return Step("As above", rules.replace("{", "{{").replace("}", "}}") + ".")


class Report:
    def __init__(self, writer: Callable[[tuple[sp.Symbol, ...]], Writer]) -> None:
        self._writer = writer
        self._shown: dict[object, list[Step]] = {}  # by model, since another may lead to the same words

    def section(self, worked: Worked, detail: str = "solution", letter: str = "") -> str:
        """The solution, with each run of steps that an earlier section showed cut to one line."""
        solution, e = worked._solution(), worked._setting.experiment
        steps: list[Step] = []
        shown = self._shown.setdefault((e.samples, e.params), [])
        visible = [s for s in solution.steps if detail == "full" or (detail == "solution" and not s.routine)]
        for seen, group in groupby(visible, lambda step: step in shown and step.rule != "Cases"):
            run = list(group)
            steps += [_recalled(run)] if seen and len(run) > 1 and any(step.rule for step in run) else run
        shown += visible
        title = solution.title
        if letter:  # as a part, since f, g and h in a sentence are labels
            title = replace(title, text="({}) " + title.text, parts=(letter, *title.parts))
        return worked._written(self._writer, detail, replace(solution, title=title, steps=steps))
