"""Where the reader is, in a terminal or a notebook, and what is shown there as work goes on or fails."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Iterable
from typing import Any

import sympy as sp

from symstat.core.errors import SymstatError
from symstat.core.steps import Step
from symstat.render.prose import markdown_text
from symstat.render.solutions import WIDTH, TerminalWriter, Writer


class Source(str):
    """Text that IPython shows as it stands, without quotes or doubled backslashes."""

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self)


def in_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return getattr(shell, "kernel", None) is not None


def _is_terminal(stream: Any) -> bool:
    """A host may put anything with `write`, or None, in the place of a stream."""
    is_open = hasattr(stream, "isatty") and not getattr(stream, "closed", False)
    return is_open and stream.isatty() and os.environ.get("TERM") != "dumb"


def terminal_writer(context: Iterable[sp.Symbol] = ()) -> Writer:
    """For standard output: bold and as wide as the window on a terminal, and plain elsewhere."""
    if not _is_terminal(sys.stdout):
        return Writer(context)
    plain = os.environ.get("NO_COLOR") or (os.name == "nt" and "WT_SESSION" not in os.environ)
    return (Writer if plain else TerminalWriter)(
        context, max(40, min(WIDTH, shutil.get_terminal_size().columns - 1))
    )


def display_markdown(source: str) -> None:
    from IPython.display import display

    display({"text/markdown": source, "text/plain": source}, raw=True)


class Progress:
    """One line that says how long a question has run and how far it is, and that goes when it ends."""

    def __init__(self) -> None:
        self._handle: Any = None
        self._length = 0

    def show(self, seconds: float, limit: float | None, last: Step | None) -> None:
        line = f"Working: {seconds:.0f} s" + (f" of {limit:g}" if limit else "")
        line += f"; last step: {last.rule}" if last and last.rule else ""
        if in_notebook():
            from IPython.display import DisplayHandle

            first, self._handle = self._handle is None, self._handle or DisplayHandle()
            (self._handle.display if first else self._handle.update)({"text/plain": line}, raw=True)
        elif _is_terminal(sys.stderr):
            line = line[: shutil.get_terminal_size().columns - 1]
            print("\r" + line.ljust(self._length), end="", file=sys.stderr, flush=True)
            self._length = max(self._length, len(line))

    def clear(self) -> None:
        if self._handle is not None:
            self._handle.update({"text/plain": ""}, raw=True)
        if self._length:
            print("\r" + " " * self._length, end="\r", file=sys.stderr, flush=True)


def error_markdown(error: SymstatError) -> str:
    """The worked reason, where there is one."""
    working = getattr(error, "derivation", None)
    if working is not None:
        return working.markdown()
    first, *rest = str(error).split("\n")
    return f"**{type(error).__name__}.** {markdown_text(first)}" + "".join(
        f"\n\n    {line}" if not k else f"\n    {line}" for k, line in enumerate(rest)
    )


def error_lines(error: SymstatError) -> list[str]:
    """What IPython shows in place of a traceback."""
    working, lines = getattr(error, "derivation", None), [f"{type(error).__name__}: {error}"]
    if working is not None and in_notebook():
        display_markdown(working.markdown())
    elif working is not None and working.steps:
        lines.append("(ss.why() shows the working.)")
    return ["\n".join(lines)]
