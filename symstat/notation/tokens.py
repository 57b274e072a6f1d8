"""Plain text, Unicode and LaTeX become one stream of numbers, names and operators."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from symstat.core.errors import InputError

MOST_CHARACTERS = 10_000

_SMALL = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma"
GREEK = dict(zip("αβγδεζηθικλμνξοπρστυφχψω", f"{_SMALL} tau upsilon phi chi psi omega".split(), strict=True))
GREEK |= {letter.upper(): name.title() for letter, name in GREEK.items()}

_WORDS = {"in", "and", "or", "not", "for", "if", "where", "otherwise"}
ADJECTIVES = {"real", "integer", "positive", "negative", "nonnegative"}


def _table(text: str) -> dict[str, str]:
    """Read lines of the form `meaning: spelling spelling ...`."""
    rows = (line.strip().split(": ") for line in text.strip().splitlines())
    return {spelling: meaning for meaning, spellings in rows for spelling in spellings.split()}


_OPERATORS = _table(
    r"""
    +: +
    -: - − – ‐ ‑
    +-: ± \pm
    *: * · × ⋅ ∗ • \cdot \times \ast
    /: / ÷ ⁄ ∕ \div
    ^: ^ **
    _: _
    !: !
    ': ' ′
    =: = ==
    !=: != ≠ \ne \neq
    <: < \lt
    >: > \gt
    <=: <= ≤ ⩽ ≦ \le \leq \leqslant
    >=: >= ≥ ⩾ ≧ \ge \geq \geqslant
    (: (
    ): )
    [: [ \lbrack
    ]: ] \rbrack
    {: { \{ \lbrace
    }: } \} \rbrace
    |: | \vert
    |(: \left| \lvert \bigl| \Bigl|
    )|: \right| \rvert \bigr| \Bigr|
    floor(: ⌊ \lfloor
    )floor: ⌋ \rfloor
    ceiling(: ⌈ \lceil
    )ceiling: ⌉ \rceil
    given: \mid ∣
    ,: ,
    ;: ;
    &: &
    row: \\
    ...: ... .. … ⋯ \dots \ldots \cdots \dotsc
    in: ∈ \in
    and: ∧ \land \wedge
    or: ∨ \lor \vee
    choose: \choose
    over: \over
    """
)
# Commands that take their arguments in their own way; the parser knows them by these spellings.
_FORMS = _table(
    r"""
    \frac: \frac \dfrac \tfrac \cfrac
    \binom: \binom \dbinom \tbinom
    \sqrt: \sqrt √
    \sum: \sum ∑
    \prod: \prod ∏
    \int: \int ∫
    """
)
_NAMES = _table(
    r"""
    oo: ∞ \infty
    I: 𝟙 𝕀
    theta: \vartheta
    phi: \varphi
    epsilon: \varepsilon
    rho: \varrho
    P: \Pr
    ell: ℓ
    """
)
_SILENT = re.compile(
    r"(?:[\s$~\u200b\ufeff\u2061\u2062]|\\[,;:! ()\[\]]|\\(?:left|right)\."
    r"|\\(?:left|right|[bB]igg?[lr])(?![a-zA-Z|])"
    r"|\\(?:q?quad|[bB]igg?|displaystyle|textstyle|limits|middle)(?![a-zA-Z]))+"
)
_RAISED, _LOWERED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁿˣ", "₀₁₂₃₄₅₆₇₈₉ₙᵢⱼₖ"
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+(?:\.(?!\.)[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    r"|(?P<name>[A-Za-z][A-Za-z0-9]*(?:_[A-Za-z0-9]+)*)"
    r"|\\(?:bar|overline)\s*(?:\{\s*(?P<bar>[A-Za-z])\s*\}|(?P<bare_bar>[A-Za-z]))"
    r"|\\(?P<edge>begin|end)\{(?P<environment>[a-zA-Z]+)\}"
    r"|\\(?:text|textrm|mbox|operatorname|math(?:rm|bb|bf|it|sf|ds|bbm))\s*"
    r"(?:\{(?P<font>[^{}]*)\}|(?P<letter>[A-Z1]))"
    rf"|(?P<raised>[{_RAISED}]+|[¼½¾⅓⅔])"
    r"|(?P<other>\\(?:left|right|[bB]ig[lr])\||\\[A-Za-z]+|\\.|\*\*|[<>=!]=|\.\.\.?|.)",
    re.DOTALL,
)
_SUBSCRIPT = re.compile(rf"_\{{\s*([A-Za-z0-9]+)\s*\}}|_([0-9]+|[A-Za-z])|([{_LOWERED}]+)")
# Word processors paste formulas in mathematical italics.
_STYLED = {code: unicodedata.normalize("NFKC", chr(code)) for code in (0x210E, *range(0x1D400, 0x1D538))}
_STYLED |= {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0x1D6A8, 0x1D7CE)}
_DIGITS = re.compile("[0-9]+")


class Token(NamedTuple):
    kind: str  # "number", "name", "op" or "end"
    text: str
    start: int
    spaced: bool = False


def fault(text: str, place: int, message: str) -> InputError:
    """An error that shows the text with a caret under the place."""
    first = max(0, place - 50)
    shown = re.sub(r"\s", " ", text[first : place + 30])
    return InputError(f"{message}\n    {shown}\n    {' ' * (place - first)}^")


def key(name: str) -> str:
    """One spelling for all the ways to write a name: `mu1`, `mu_1`, `\\mu_{1}` and `μ₁`."""
    if name.isascii() and name.isalnum():
        return name
    letters = unicodedata.normalize("NFKC", name)
    return "".join(GREEK.get(c, c) for c in letters if c not in "\\_{}^")


def tokenize(text: str) -> list[Token]:
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"The text has {len(text)} characters; the limit is {MOST_CHARACTERS}.")
    if lost := re.search(r"[\a\b\f\v]|\t(?=heta|au|imes|ext|an|frac)|\r(?=ho|ight)|\n(?=u\b)", text):
        raise fault(text, lost.start(), "Python took a backslash here for an escape: write r'...' for LaTeX.")
    if mixed := re.search("[0-9] ?[¼½¾⅓⅔]", text):
        raise fault(text, mixed.start(), "Write a mixed number as a sum, such as (2 + 1/2), or put in a *.")
    if grouped := re.search("[0-9],0[0-9][0-9](?![0-9])", text):
        raise fault(text, grouped.start(), "Write numbers without commas: a comma separates two values.")
    return [*_scan(text.translate(_STYLED), 0, len(text)), Token("end", "", len(text), True)]


def _scan(text: str, at: int, end: int) -> Iterator[Token]:
    while at < end:
        gap = _SILENT.match(text, at, end)
        if gap and (at := gap.end()) == end:
            return
        match = _TOKEN.match(text, at, end)
        assert match
        start, at, spaced = at, match.end(), gap is not None
        if match["number"]:
            yield Token("number", match[0], start, spaced)
        elif match["edge"]:
            yield Token("op", f"{match['edge']} {match['environment']}", start, spaced)
        elif match["raised"]:
            if match[0][0] in _RAISED:
                yield Token("op", "^", start)
            yield Token("op", "(", start)
            plain = unicodedata.normalize("NFKC", match[0])
            yield from (token._replace(start=start) for token in _scan(plain, 0, len(plain)))
            yield Token("op", ")", start)
        elif match["font"] is not None and not match["font"].isalnum():
            yield from (token._replace(spaced=True) for token in _scan(text, *match.span("font")))
        elif match[0] in _OPERATORS:
            yield Token("op", _OPERATORS[match[0]], start, spaced)
        elif match[0] in _FORMS:
            yield Token("name", _FORMS[match[0]], start, spaced)
        elif (name := _name(match, text)) in _WORDS or name in ADJECTIVES:
            yield Token("op", name, start, spaced)
        else:
            if text[at : at + 1] in ("\u0304", "\u0305"):
                name, at = name + "bar", at + 1
            elif match["other"] and match[0][0] != "\\" and (digits := _DIGITS.match(text, at, end)):
                name, at = name + digits[0], digits.end()
            if subscript := _SUBSCRIPT.match(text, at, end):
                name, at = f"{name}_{key(subscript[subscript.lastindex or 0])}", subscript.end()
            yield Token("name", name, start, spaced)


def _name(match: re.Match[str], text: str) -> str:
    if match["name"]:
        return match[0]
    if letter := match["bar"] or match["bare_bar"]:
        return letter + "bar"
    if word := match["font"] or match["letter"]:
        return "I" if word == "1" else word
    if match[0] in _NAMES:
        return _NAMES[match[0]]
    if match[0] in ("Ȳ", "ȳ"):
        return unicodedata.normalize("NFD", match[0])[0] + "bar"
    name = key(match[0])
    if not (name.isascii() and name.isalpha()):
        raise fault(text, match.start(), f"Unexpected character {match[0]!r}.")
    return name
