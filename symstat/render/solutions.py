"""Worked solutions and tables, as terminal text, LaTeX and Markdown."""

from __future__ import annotations

import string
import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import sympy as sp

from symstat.core.derivation import Condition
from symstat.core.steps import Named, Step
from symstat.render.display import LINE, displayed
from symstat.render.latex import latex, width
from symstat.render.names import LABEL, label_name, prose
from symstat.render.text import text

WIDTH = 100
_HELD = "\0"  # a space inside a short formula, where a line should not break


@dataclass(frozen=True)
class Table:
    """A `str` cell is prose."""

    columns: Sequence[str]
    rows: Sequence[Sequence[object]]


@dataclass(frozen=True)
class Solution:
    """A question, the steps taken, and how it ended, as a step whose rule is "Answer" or the like."""

    title: Step
    steps: Sequence[Step]
    outcome: Step
    conditions: Sequence[Condition] = ()


class Writer:
    """Plain text. Subclasses change the markup."""

    def __init__(self, context: Iterable[sp.Symbol] = ()) -> None:
        self.context = tuple(context)

    def words(self, words: str) -> str:
        return words

    def formula(self, thing: object) -> str:
        return text(thing, self.context)

    def inline(self, thing: object) -> str:
        return self.words(str(thing)) if isinstance(thing, (str, int)) else self.formula(thing)

    def sentence(self, step: Step, inline: Callable[[object], str] | None = None) -> str:
        parts, pieces = iter(step.parts), []
        for literal, field, _, _ in string.Formatter().parse(step.text):
            for i, run in enumerate(LABEL.split(literal)):
                renamed = i % 2 and label_name(run, self.context) != run
                pieces.append((inline or self.inline)(Named(run)) if renamed else self.words(run))
            if field is not None:
                pieces.append((inline or self.inline)(step.parts[int(field)] if field else next(parts)))
        return "".join(pieces)

    def conditions(self, conditions: Sequence[Condition], reasons: bool = True) -> str:
        return " and ".join(
            self.formula(c.relation) + (f" ({self.words(c.reason)})" if reasons and c.reason else "")
            for c in conditions
        )

    def table(self, table: Table) -> str:
        cells = [[self.inline(cell) for cell in row] for row in (table.columns, *table.rows)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        if sum(widths) + 2 * len(widths) > WIDTH + 20:  # one block for each row
            pad = max(map(len, cells[0][1:]))
            blocks = (
                [row[0], *(f"  {h:{pad}}  {c}" for h, c in zip(cells[0][1:], row[1:], strict=True))]
                for row in cells[1:]
            )
            return "\n".join(line for block in blocks for line in block)
        cells.insert(1, ["-" * w for w in widths])
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)

    def step(self, step: Step, label: str = "") -> str:
        def held(part: object) -> str:
            shown = self.inline(part)
            return shown if isinstance(part, str) or len(shown) > WIDTH / 2 else shown.replace(" ", _HELD)

        indent = " " * len(label)
        body = f"{step.rule}. " * bool(step.rule) + self.sentence(step, held)
        wrapper = textwrap.TextWrapper(WIDTH, label, indent, break_long_words=False, break_on_hyphens=False)
        lines = [wrapper.fill(body).replace(_HELD, " ")]
        if step.display is not None:
            shown = (
                self.table(step.display) if isinstance(step.display, Table) else self.formula(step.display)
            )
            lines.append(textwrap.indent(shown, indent + "    "))
        return "\n".join(lines)

    def steps(self, steps: Sequence[Step]) -> str:
        return "\n".join(self.step(step, f"{k:2}. ") for k, step in enumerate(steps, 1))

    def heading(self, title: Step) -> str:
        shown = self.sentence(title)
        return f"{shown}\n{'-' * min(len(shown), WIDTH)}"

    def solution(self, solution: Solution) -> str:
        parts = [self.heading(solution.title), self.steps(solution.steps), self.step(solution.outcome)]
        if solution.conditions:
            parts.append(f"Provided that {self.conditions(solution.conditions)}.")
        return "\n".join(filter(None, parts))


class TexWriter(Writer):
    def words(self, words: str) -> str:
        return prose(words)

    def formula(self, thing: object) -> str:
        shown = latex(thing, self.context)
        if isinstance(thing, sp.Tuple) and width(shown) > LINE / 3:  # so that a line may end inside it
            return "(" + ", ".join(map(self.formula, thing)) + ")"
        return f"${shown}$"

    def table(self, table: Table) -> str:
        def cell(thing: object) -> str:
            return (
                self.words(thing)
                if isinstance(thing, str)
                else rf"$\displaystyle {latex(thing, self.context)}$"
            )

        columns = zip(table.columns, *table.rows, strict=True)
        widths = (
            max(0.6 * len(c) if isinstance(c, str) else width(latex(c)) for c in column) for column in columns
        )
        if sum(1.5 + w for w in widths) > LINE:  # one block for each row
            blocks = ([(row[0], ""), *zip(table.columns[1:], row[1:], strict=True)] for row in table.rows)
            lines = (
                rf"\quad {cell(head)}: {cell(entry)}" if entry != "" else rf"\textbf{{{cell(head)}}}"
                for block in blocks
                for head, entry in block
            )
            return "\\begin{flushleft}\n" + " \\\\[1ex]\n".join(lines) + "\n\\end{flushleft}"
        rows = [" & ".join(map(cell, row)) + r" \\[2ex]" for row in table.rows]
        head = " & ".join(map(cell, table.columns)) + r" \\ \hline \noalign{\smallskip}"
        opening = rf"\begin{{center}}\begin{{tabular}}{{{'l' * len(table.columns)}}}"
        return "\n".join([opening, head, *rows, r"\end{tabular}\end{center}"])

    def step(self, step: Step, label: str = "") -> str:
        lines = [label + rf"\textbf{{{self.words(step.rule)}.}} " * bool(step.rule) + self.sentence(step)]
        if isinstance(step.display, Table):
            lines.append(self.table(step.display))
        elif step.display is not None:
            lines.append(rf"\[ {displayed(step.display, self.context)} \]")
        return "\n".join(lines)

    def steps(self, steps: Sequence[Step]) -> str:
        items = [self.step(step, r"\item{} ") for step in steps]
        return "\n".join([r"\begin{enumerate}", *items, r"\end{enumerate}"]) if items else ""

    def heading(self, title: Step) -> str:
        return rf"\subsection*{{{self.sentence(title)}}}"


class MarkdownWriter(TexWriter):
    """For notebooks, which set LaTeX formulas but not LaTeX prose."""

    def words(self, words: str) -> str:
        return "".join(f"&#{ord(c)};" if c in "\\`*_[]<>&$|#" else c for c in words)

    def table(self, table: Table) -> str:
        rows = [
            [self.inline(cell).replace("|", r"\vert ") for cell in row]
            for row in (table.columns, *table.rows)
        ]
        rows.insert(1, ["---"] * len(table.columns))
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)

    def step(self, step: Step, label: str = "") -> str:
        opening = label + f"**{self.words(step.rule)}.** " * bool(step.rule) + self.sentence(step)
        if isinstance(step.display, Table):
            return f"{opening}\n\n{self.table(step.display)}\n"
        return opening + ("" if step.display is None else f" $${latex(step.display, self.context)}$$") + "\n"

    def steps(self, steps: Sequence[Step]) -> str:
        return Writer.steps(self, steps)

    def heading(self, title: Step) -> str:
        return f"### {self.sentence(title)}\n"
