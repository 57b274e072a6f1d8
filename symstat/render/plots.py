"""Labelled curves on Matplotlib axes. Nothing here knows about models."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import sympy as sp

from symstat.core.steps import Step
from symstat.numeric.libraries import np
from symstat.render.latex import latex
from symstat.render.solutions import Writer

Label = object
"""A `str` is shown as it stands. A `Step`, or anything that a step can hold, is typeset."""


@dataclass(frozen=True)
class Curve:
    """`y` is the heights at `x`, or a function of the array `x`. A nan leaves a gap."""

    x: Any
    y: Any
    label: Label = None
    style: Literal["line", "dashed", "stems", "steps", "dots"] = "line"


@dataclass(frozen=True)
class Mark:
    """A point; a vertical line when `y` is None, and a horizontal one when `x` is."""

    x: float | None
    y: float | None = None
    label: Label = None


@dataclass(frozen=True)
class Shade:
    """An interval of the horizontal axis. An infinite end reaches the edge of the picture."""

    lower: float
    upper: float
    label: Label = None


class _MathText(Writer):
    def words(self, words: str) -> str:
        return words.replace("$", r"\$")

    def formula(self, thing: object) -> str:
        return "$" + re.sub(r"\\([lg]e)(?![a-z])", r"\\\1q", latex(thing, self.context)) + "$"


def _write(place: Any, label: Label, context: tuple[sp.Symbol, ...]) -> None:
    """Matplotlib sets only part of LaTeX; a formula beyond that is shown as plain text."""
    from matplotlib.mathtext import MathTextParser

    step = label if isinstance(label, Step) else Step("", "{}", (label,))
    shown = _MathText(context).sentence(step)
    typeset = not isinstance(label, str)
    if typeset:
        try:
            MathTextParser("path").parse(shown)
        except ValueError:
            typeset = False
    place.set(text=shown if typeset else Writer(context).sentence(step), parse_math=typeset, usetex=False)


def _trace(ax: Any, curve: Curve) -> Any:

    x = np.asarray(curve.x, dtype=float)
    y = np.broadcast_to(np.asarray(curve.y(x) if callable(curve.y) else curve.y, dtype=float), x.shape)
    y = np.where(np.isfinite(y), y, np.nan)
    looks: dict[str, dict[str, Any]] = {
        "line": {},
        "dashed": {"linestyle": "--"},
        "steps": {"drawstyle": "steps-post"},
    }
    (line,) = ax.plot(x, y, **looks.get(curve.style, {"linestyle": "", "marker": "o", "markersize": 4}))
    if curve.style == "stems":
        ax.vlines(x, 0, y, color=line.get_color(), linewidth=1)
    return line


def _cut_poles(ax: Any, lines: list[Any]) -> None:
    """Leave out the tip of a curve that shoots off at its end, which would flatten the rest."""

    whole = [y[np.isfinite(y)] for y in (line.get_ydata() for line in lines)]
    inner = [y[len(y) // 25 : len(y) - len(y) // 25] for y in whole if len(y)]
    if not inner or len(lines) < len(ax.lines):
        return
    low, high = min(y.min() for y in inner), max(y.max() for y in inner)
    bottom, top = min(y.min() for y in whole if len(y)), max(y.max() for y in whole if len(y))
    room = high - low
    if room > 0 and top - bottom > 4 * room:
        ax.set_ylim(max(bottom, low - room / 2) - room / 20, min(top, high + room / 2) + room / 20)


def _mark(ax: Any, mark: Mark) -> Any:
    if mark.x is not None and mark.y is not None:
        return ax.plot([float(mark.x)], [float(mark.y)], "o", color="black", markersize=5, zorder=3)[0]
    rule, place = (ax.axvline, mark.x) if mark.y is None else (ax.axhline, mark.y)
    return rule(float(place), color="0.4", linestyle=":", linewidth=1)  # type: ignore[arg-type]


def draw(
    *items: Curve | Mark | Shade,
    title: Label = None,
    xlabel: Label = None,
    ylabel: Label = None,
    context: Iterable[sp.Symbol] = (),
    ax: Any = None,
) -> Any:
    """Draw on `ax`, or on a new figure, and return the axes. What has a label joins the legend."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
        ax.spines[["top", "right"]].set_visible(False)
    symbols = tuple(context)
    drawn = [(_trace(ax, item), item.label) for item in items if isinstance(item, Curve)]
    if all(isinstance(item, Curve) and item.style in ("line", "dashed") for item in items):
        _cut_poles(ax, [line for line, _ in drawn])
    drawn += [(_mark(ax, item), item.label) for item in items if isinstance(item, Mark)]
    left, right = ax.get_xlim()
    for shade in (item for item in items if isinstance(item, Shade)):
        ends = max(float(shade.lower), left), min(float(shade.upper), right)
        drawn.append((ax.axvspan(*ends, color="0.5", alpha=0.18, linewidth=0), shade.label))
        ax.set_xlim(left, right)
    for place, label in ((ax.title, title), (ax.xaxis.label, xlabel), (ax.yaxis.label, ylabel)):
        if label is not None:
            _write(place, label, symbols)
    old = ax.get_legend()
    kept = list(zip(old.legend_handles, old.get_texts(), strict=True)) if old else []
    named = [(artist, label) for artist, label in drawn if label is not None]
    if named:
        handles = [artist for artist, _ in (*kept, *named)]
        texts = ax.legend(handles, [" "] * len(handles), frameon=False).get_texts()
        for place, (_, was) in zip(texts, kept, strict=False):
            place.set(text=was.get_text(), parse_math=was.get_parse_math(), usetex=False)
        for place, (_, label) in zip(texts[len(kept) :], named, strict=True):
            _write(place, label, symbols)
    return ax
