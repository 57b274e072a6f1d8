"""Printing indexed names, the statistics of one group, and sums over the groups."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import sympy as sp

from symstat.core.nodes import samples
from symstat.core.nodes.indices import (
    Across,
    Each,
    GroupIndex,
    IndexedVariable,
    InGroup,
    MaxOver,
    MeanOver,
    Member,
    MinOver,
    Peak,
    ProductOver,
    Square,
    SumOver,
    all_equal,
    differs,
    in_group,
    name_parts,
)
from symstat.render.names import latex_name
from symstat.render.textbook import Textbook

_WITHIN = {
    SumOver: samples.Total,
    MeanOver: samples.Total,
    ProductOver: samples.Product,
    MinOver: samples.Minimum,
    MaxOver: samples.Maximum,
}
_WORDS = {SumOver: "sum", MeanOver: "mean", ProductOver: "prod", MinOver: "min", MaxOver: "max"}
_WORDS_WITHIN = {kind: _WORDS[outer] for outer, kind in _WITHIN.items()} | {
    samples.Total: "sum",
    samples.Mean: "mean",
    samples.Median: "median",
    samples.SampleVariance: "S2",
    samples.Sorted: "order",
    samples.OrderStatistic: "order",
}


def _variable_of(expr: object) -> IndexedVariable | None:
    """The variable of a statistic of one group."""
    found = samples.columns(expr.body) if isinstance(expr, samples.SampleNode) else ()
    return next((x for x in found if isinstance(x, IndexedVariable)), None)


def _overall(node: Across) -> sp.Expr | None:
    """The term of a node that runs over every observation of every group."""
    body = node.body
    if type(body) is _WITHIN[type(node)]:
        return body.body
    single = any(len(x.letters) == 1 for x in body.atoms(IndexedVariable))
    return body if single and samples.is_random(body) else None


def _is_plain(term: sp.Expr | None) -> bool:
    return isinstance(term.body if isinstance(term, samples.Observation) else term, IndexedVariable)


def is_open(expr: sp.Basic) -> bool:
    """Whether its LaTeX would swallow a factor that follows it."""
    if isinstance(expr, InGroup):
        return isinstance(expr.body, (samples.Total, samples.Product))
    if isinstance(expr, MeanOver):
        return not _is_plain(_overall(expr))
    return type(expr) in _WORDS


class WithIndices(Textbook):
    """`group` is the number of the group that is being printed, where it is not the index."""

    group: str | None = None

    @contextmanager
    def _in_group(self, group: str | None) -> Iterator[None]:
        before, self.group = self.group, group
        yield
        self.group = before

    def _print(self, expr: Any, **settings: Any) -> str:
        if isinstance(expr, sp.Rel) and (family := all_equal(expr)) is not None:
            index, size = expr.lhs.args[1:]
            first, last = (self._print(in_group(family, index, place)) for place in (sp.S.One, size))
            chain = f"{first} = {self.SIGNS['...']} = {last}"
            return chain if isinstance(expr, sp.Eq) else f"{self.SIGNS['not']} {self.bracketed(chain)}"
        if isinstance(expr, InGroup):
            with self._in_group(self._print(expr.place)):
                return self._print(expr.body)
        if isinstance(expr, MeanOver) and expr.args[3] != 1 and _overall(expr) is None:
            return self.bracketed(self._print(expr.definition()))
        if isinstance(expr, Across):
            with self._in_group(None):
                return self._block(expr) if isinstance(expr, (Each, Square)) else self._across(expr)
        if isinstance(expr, GroupIndex):
            return self.group or expr.name
        if isinstance(expr, Member):
            stem, letter, square = name_parts(expr.name)
            return self._indexed(stem, [self.group or letter], bool(square))
        if isinstance(expr, IndexedVariable):
            stem, letters, _ = name_parts(self.column_name(expr) if self.inside else expr.name)
            within = [(self.inside and self.inside[-1]) or letters[1]] if letters[1:] else []
            return self._indexed(stem, [self.group or letters[0], *within])
        if (x := _variable_of(expr)) is not None:
            if isinstance(expr, samples.Observation) or expr.size == 1:
                with self.running(self._print(expr.args[-1])):
                    shown = self._print(expr.body)
                return shown if expr.body.is_Symbol else self.bracketed(shown)
            return self._within(expr, x)
        return super()._print(expr, **settings)

    def _term(self, body: sp.Basic, letter: str = "") -> str:
        with self.running(letter):
            return self._print(body)

    def _indexed(self, stem: str, marks: list[str], square: bool = False) -> str:
        raise NotImplementedError

    def _within(self, node: samples.Aggregate, x: IndexedVariable) -> str:
        raise NotImplementedError

    def _across(self, node: Across) -> str:
        raise NotImplementedError

    def _block(self, node: Across) -> str:
        raise NotImplementedError


class IndicesInText(WithIndices):
    def _indexed(self, stem: str, marks: list[str], square: bool = False) -> str:
        joined = "".join(marks)
        short = joined.isalnum() and len(marks) in (1, len(joined))
        return (f"{stem}_{joined}" if short else f"{stem}[{', '.join(marks)}]") + ("^2" if square else "")

    def _within(self, node: samples.Aggregate, x: IndexedVariable) -> str:
        rank = [self._print(node.rank)] if isinstance(node, samples.OrderStatistic) else []
        return f"{_WORDS_WITHIN[type(node)]}({', '.join([self._term(node.body), x.letters[1], *rank])})"

    def _across(self, node: Across) -> str:
        word, term = _WORDS[type(node)], _overall(node)
        if term is None:
            return f"{word}({self._print(node.body)}, {node.index.name})"
        if _is_plain(term):
            stem = name_parts(term.atoms(IndexedVariable).pop().capital)[0]
            return f"{stem}bar" if word == "mean" else f"{word}({stem})"
        return f"{word}({self._term(term)})"

    def _block(self, node: Across) -> str:
        size, body = self._print(node.size), self._print(node.body)
        if isinstance(node, Each):
            return body if node.body == 0 else f"each({body}, {node.index.name}, 1, {size})"
        ones = sp.Symbol(
            f"ones({size}, {size})" if node.args[4] == 1 else f"outer({self._print(node.args[4])})"
        )
        diagonal = sp.Symbol(f"diag({body}, {node.index.name}, 1, {size})") if node.body != 0 else sp.S.Zero
        return self._signed([part for part in (diagonal, node.args[3] * ones) if part != 0] or [diagonal])

    def _print_Peak(self, node: Peak) -> str:
        shown = f"argmax({self._print(node.args[0])}; {self._print(node.ranges)})"
        return f"{shown}[{self._print(node.args[2])}]" if node.ranges[1:] else shown


class IndicesInLatex(WithIndices):
    def _indexed(self, stem: str, marks: list[str], square: bool = False) -> str:
        below = "".join(marks) if all(len(mark) == 1 for mark in marks) else ",".join(marks)
        return latex_name(stem, below) + ("^{2}" if square else "")

    def _enclosed(self, part: sp.Expr, letter: str = "") -> str:
        shown = self._term(part, letter)
        return self.bracketed(shown) if part.is_Add or shown.startswith("-") else shown

    def _within(self, node: samples.Aggregate, x: IndexedVariable) -> str:
        group, letter = self.group or x.letters[0], x.letters[1]
        word, size, stem = _WORDS_WITHIN[type(node)], self._print(node.size), name_parts(x.capital)[0]
        if node.body == x and word in ("mean", "S2"):
            return latex_name(f"{stem}_bar", group) if word == "mean" else f"S_{{{group}}}^{{2}}"
        if letter in self.inside:
            letter += "'"
        term = self._enclosed(node.body, letter)
        if word in ("min", "max"):
            return rf"\{word}_{{{letter}}} {term}"
        if word in ("sum", "prod", "mean"):
            whole = rf"\{'prod' if word == 'prod' else 'sum'}_{{{letter}=1}}^{{{size}}} {term}"
            return rf"\frac{{1}}{{{size}}} {whole}" if word == "mean" else whole
        rank = f",({self._print(node.rank)})" if isinstance(node, samples.OrderStatistic) else ""
        return rf"\operatorname{{{word}}}_{{{letter}{rank}}} {self.bracketed(term)}"

    def _across(self, node: Across) -> str:
        word, letter = _WORDS[type(node)], node.index.name
        if word == "mean" and not is_open(node):
            return latex_name(f"{name_parts(node.atoms(IndexedVariable).pop().capital)[0]}_bar")
        if word == "mean":
            count = node.args[3]
            whole = SumOver(count, node.index, node.size) if differs(count) else count * node.size
            return rf"\frac{{1}}{{{self._print(whole)}}} {self._print(SumOver(*node.args[:3]))}"
        limits = (
            f"_{{{letter}}}" if word in ("min", "max") else f"_{{{letter}=1}}^{{{self._print(node.size)}}}"
        )
        return rf"\{word}{limits} {self._enclosed(node.body)}"

    def _block(self, node: Across) -> str:
        size, body = self._print(node.size), self._print(node.body)
        if node.body == 0 and not any(node.args[3:4]):
            return "0"
        every = f"_{{{node.index.name}=1}}^{{{size}}}"
        if isinstance(node, Each):
            return self.bracketed(body) + every
        diagonal = rf"\operatorname{{diag}}{self.bracketed(body)}{every}"
        if (shift := node.args[3]) == 0:
            return diagonal
        sign, shift = ("-", -shift) if shift.could_extract_minus_sign() else ("+", shift)
        vector = r"\mathbf{1}" if node.args[4] == 1 else self.bracketed(self._print(node.args[4]))
        return rf"{diagonal} {sign} {self._enclosed(shift)}\, {vector}{vector}^{{\top}}"

    def _print_Peak(self, node: Peak) -> str:
        shown = rf"\operatorname*{{arg\,max}}_{{{self._print(node.ranges)}}} {self._enclosed(node.args[0])}"
        return f"{self.bracketed(shown)}_{{{self._print(node.args[2])}}}" if node.ranges[1:] else shown
