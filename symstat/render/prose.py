"""Words that stay words in LaTeX and Markdown, whatever characters they hold."""

from __future__ import annotations

import re
import unicodedata

from sympy.printing.latex import greek_letters_set, tex_greek_dictionary

_SIGNS = (
    "≤le ≥ge ≠ne ≈approx ∼sim ∞infty ±pm ×times ·cdot →to ∈in ∑sum ∏prod ∫int ∂partial √surd ∝propto ℓell"
)
_SPELT = {
    **{c: "\\" + c for c in "&%$#_{}"},
    **{c: f"${c}$" for c in "<>|"},
    **{sign[0]: f"$\\{sign[1:]}$" for sign in _SIGNS.split()},
    **{c: f"$^{{{k}}}$" for k, c in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
    **{c: f"$_{{{k}}}$" for k, c in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    **{
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "`": r"\`{}",
        '"': "''",
        "[": "{[}",
        "]": "{]}",
    },
    **{"…": r"\ldots{}", "–": "--", "—": "---", "−": "$-$", "′": "$'$", "µ": r"$\mu$", "ℝ": r"$\mathbf{R}$"},
}
_MARKUP = {"<": "&lt;", ">": "&gt;", "&": "&amp;", "$": "<span>&#36;</span>"}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)


def greek(letter: str) -> str | None:
    """The LaTeX of a Greek letter, given as a character or by name."""
    if len(letter) == 1 and (
        found := re.fullmatch(r"GREEK (\w+) .*?(\w+)(?: SYMBOL)?", unicodedata.name(letter, ""))
    ):
        letter = (found[2].title() if found[1] == "CAPITAL" else found[2].lower()).replace("amda", "ambda")
    return tex_greek_dictionary.get(letter) or ("\\" + letter if letter in greek_letters_set else None)


def _letter(c: str) -> str:
    if c in _SPELT:
        return _SPELT[c]
    if c.isspace() or unicodedata.category(c) in ("Cc", "Cf"):
        return " " if c.isspace() else ""
    if c.isascii():
        return c
    base, *marks = list(unicodedata.normalize("NFD", c))
    if marks and base.isascii() and all(mark in _ACCENTS for mark in marks):
        for mark in marks:
            base = f"\\{_ACCENTS[mark]}{{{base}}}"
        return base
    return f"${name}$" if not marks and (name := greek(c)) else c


def prose(words: str) -> str:
    r"""Words as LaTeX text.

    >>> print(prose("50% of Łukasz's θ_é"))
    50\% of Łukasz's $\theta$\_\'{e}
    """
    words = unicodedata.normalize("NFC", words)
    words = re.sub(r'(?<!\S)"(?=\S)', "“", words)
    words = re.sub(r"(?<![^\s(])-(?=\d)", "−", words)
    shown = (
        _letter(c) + ("{}" if c in "-," and words[k + 1 : k + 2] == c else "") for k, c in enumerate(words)
    )
    return "".join(shown).replace("$$", "${}$")


def markdown_text(words: str) -> str:
    """Words as Markdown text. A dollar sign stands in a span, where MathJax cannot pair it with another."""

    def escaped(found: re.Match[str]) -> str:
        c = found[0]  # a backslash before a bracket would open a formula
        return _MARKUP.get(c) or (f"&#{ord(c)};" if c in "\\[])" else "\\" + c)

    opens_a_list = r"^[-+=](?=[-+=]*(?: |$))|(?<=^\d)[.)](?= )"
    return re.sub(rf"[\\\[\]`*_|#~<>&$]|{opens_a_list}", escaped, re.sub(r"\s", " ", words))
