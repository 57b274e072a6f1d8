"""Several worked solutions in a row, each step shown once."""

from __future__ import annotations

from dataclasses import replace
from itertools import groupby

from symstat.core.steps import Step
from symstat.render.solutions import Writer
from symstat.result.worked import Worked


class Report:
    def __init__(self, writer: type[Writer]) -> None:
        self._writer = writer
        self._shown: list[Step] = []

    def section(self, worked: Worked) -> str:
        """The solution, with each run of steps that an earlier section showed cut to one line."""
        solution, steps = worked._solution(), []
        for seen, group in groupby(solution.steps, self._shown.__contains__):
            run = list(group)
            rules = "; ".join(dict.fromkeys(step.rule for step in run if step.rule))
            steps += [Step("As above", "{}.", (rules,))] if seen and rules else run
        self._shown += solution.steps
        return self._writer(worked._setting.symbols).solution(replace(solution, steps=steps))
