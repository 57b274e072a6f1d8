"""How names are spelt on the page."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Container, Iterable
from itertools import chain, count

import sympy as sp
from sympy.printing.latex import greek_letters_set, tex_greek_dictionary

LABEL = re.compile(r"\b([fghLUW])\b")  # in our own sentences, these letters are always labels
_SQUARED = re.compile(r"(sigma|tau|s)2")
_SPELLINGS = {"ell": r"\ell", "lam": r"\lambda", "lamda": r"\lambda"}
_ACCENTS = {"hat": r"\hat", "bar": r"\bar", "tilde": r"\tilde"}
_PROSE = {
    **{c: "\\" + c for c in "&%$#_{}"},
    **{c: f"${c}$" for c in "<>|"},
    "\\": r"\textbackslash{}",
    "^": r"\^{}",
    "~": r"\~{}",
    "é": r"\'e",
    "–": "--",
    "—": "---",
}


class Numbered(sp.Symbol):
    """A name such as sigma2 that stands beside sigma1, and so is not a square."""

    @staticmethod
    def suits(name: str, others: Container[str]) -> bool:
        return bool(_SQUARED.fullmatch(name)) and (f"{name[:-1]}1" in others or f"{name[:-1]}_1" in others)


def root_name(symbol: sp.Basic) -> str | None:
    """`sigma` for a symbol that was declared as `sigma^2`."""
    return symbol.name[:-2] if symbol.is_Symbol and symbol.name.endswith("^2") else None


def printed_root(symbol: sp.Basic, others: Container[str]) -> str | None:
    """`sigma` for a symbol that LaTeX shows as sigma squared."""
    if not symbol.is_Symbol or isinstance(symbol, Numbered) or Numbered.suits(symbol.name, others):
        return None
    square = _SQUARED.fullmatch(symbol.name) and symbol.name[:-1] not in others
    return symbol.name[:-1] if square else root_name(symbol)


def prose(words: str) -> str:
    """Words as LaTeX text, whatever characters they hold."""
    return "".join(_PROSE.get(c, c) for c in words)


def _word(word: str) -> str:
    if word in _SPELLINGS:
        return _SPELLINGS[word]
    if word in tex_greek_dictionary:
        return tex_greek_dictionary[word]
    if word in greek_letters_set:
        return "\\" + word
    if word.isascii() and word.isalnum():
        return word if len(word) == 1 or word.isdigit() else rf"\mathrm{{{word}}}"
    if len(word) == 1 and (greek := re.fullmatch(r"GREEK (\w+) LETTER (\w+)", unicodedata.name(word, ""))):
        return _word(greek[2].lower() if greek[1] == "SMALL" else greek[2].title())
    return rf"\text{{{prose(word)}}}"


def latex_name(name: str, subscript: str = "") -> str:
    """theta_hat, mu1 or I_n in LaTeX, with a further subscript if one is given."""
    if name.endswith("'") and name != "'":
        return latex_name(name[:-1], subscript) + "'"
    if re.fullmatch(r"\\?[A-Za-z]+(_\{\w+\})?", name):  # SymPy users often name a symbol in LaTeX
        name = re.sub(r"[\\{}]", "", name)
    head, *marks = name.split("_") if name.strip("_") == name else [name]
    if numbered := re.fullmatch(r"(.*\D)(\d+)", head):
        head, marks = numbered[1], [numbered[2], *marks]
    shown = _word(head)
    for accent in (m for m in marks if m in _ACCENTS):
        shown = f"{_ACCENTS[accent]}{{{shown}}}"
    below = [_word(m) for m in marks if m and m not in _ACCENTS] + [subscript] * bool(subscript)
    return f"{shown}_{{{','.join(below)}}}" if below else shown


def label_name(name: str, context: Iterable[sp.Symbol]) -> str:
    """The name of one of our labels, such as the factor g; it wears a tilde if the user has that name."""
    return f"{name}_tilde" if LABEL.fullmatch(name) and any(s.name == name for s in context) else name


def dummy_names(symbols: list[sp.Symbol]) -> dict[sp.Symbol, str]:
    """A readable name for each dummy that no other of the symbols has."""
    taken = {s.name for s in symbols if not s.is_Dummy}
    names = {}
    for dummy in (s for s in symbols if s.is_Dummy):
        own = [] if dummy.name.startswith(("Dummy_", "_")) else [dummy.name]
        spare = chain(own, "kjlr" if dummy.is_integer else "uvwtsz", (f"u{k}" for k in count(1)))
        names[dummy] = next(name for name in spare if name not in taken)
        taken.add(names[dummy])
    return names
