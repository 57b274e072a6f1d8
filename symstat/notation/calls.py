r"""Calls of functions as they are typeset: `\ln^2 x`, `\Phi^{-1}(p)`, `\psi^{(1)}(a)`, `\log 2\pi`."""

from __future__ import annotations

import sympy as sp

from symstat.notation.parser import Parser, spelling_of
from symstat.notation.stream import BRACKETS
from symstat.notation.tokens import Token
from symstat.notation.vocabulary import FUNCTIONS, INVERSES, PREFIXES, derivative_of, power

_QUESTION = "Is this inside the function?"


def call(parser: Parser) -> sp.Expr:
    name = spelling_of(parser.token.text)
    start, order, raised = parser.advance(), sp.S.Zero, sp.S.One
    while parser.accept("'"):
        order += 1
    if parser.accept("^"):
        first = parser.at
        with parser.nested():
            raised = parser.sign() * parser.number(parser.atom(), start)
        script = [t.text for t in parser.tokens[first : parser.at]]
        if script[:2] == ["{", "("] and script[-2:] == [")", "}"] and not raised.is_negative:
            order, raised = order + raised, sp.S.One
        elif raised == -1 and name in INVERSES:
            name, raised = INVERSES[name], sp.S.One
        elif raised == -1 and name not in ("Gamma", "gamma", "Beta", "beta", "B", "zeta"):
            raise parser.error(
                f"Is this the inverse of {name}? For the reciprocal, write 1/{name}(...).", start
            )
    function, least, most = FUNCTIONS[name]
    arguments = _arguments(parser, start)
    if not least <= len(arguments) <= most:
        count = (
            f"{least} or {most} arguments" if least < most else f"{most} argument{'s' if most > 1 else ''}"
        )
        raise parser.error(f"{name} takes {count}.", start)
    for argument in arguments:
        for part in argument if name == "hyper" and isinstance(argument, sp.Tuple) else [argument]:
            parser.number(part, start)
    try:
        return power(
            derivative_of(name, order, [parser.number(a, start) for a in arguments])
            if order
            else function(*arguments),
            raised,
        )
    except (ValueError, ZeroDivisionError) as error:
        raise parser.error(f"{name}: {error}", start) from None


def _arguments(parser: Parser, name: Token) -> list[sp.Basic]:
    typeset, first = parser.text.startswith("\\", name.start), parser.at
    if not parser.sees(*BRACKETS):
        return [_unbracketed(parser, name, typeset)]
    unseen = parser.text[parser.token.start] == "{" and parser.ahead().text not in BRACKETS
    arguments = parser.arguments()
    if typeset and unseen and parser.sees("^") and len(arguments) == 1:  # \log{s}^2 is set as log s²
        place, mark = parser.at, parser.advance()
        inside = power(parser.number(arguments[0], name), parser.exponent())
        base, script = parser.source(first, place), parser.source(place)
        readings = f"({name.text}{base}){script}", f"{name.text}({base}{script})"
        if parser.takes_second(mark, _QUESTION, readings):
            return [inside]
        parser.at = place
    return arguments


def _unbracketed(parser: Parser, name: Token, typeset: bool) -> sp.Expr:
    """Factors with nothing between them, as in sin 2x; and those that typesetting leaves in doubt."""
    with parser.nested(bar_closes=parser.bar_closes):
        first, start, sign = parser.at, parser.token, parser.sign()
        value = sign * parser.number(parser.factor(), start)
        while True:
            token = parser.token
            word = token.kind == "name" and parser.starts_operand() and token.text not in (r"\sum", r"\prod")
            named = word and token.text not in PREFIXES
            if named and not token.spaced:
                value *= parser.number(parser.factor(), start)
                continue
            # \log 2 \pi, \exp -x/a and \log p(1 - p) look like one argument.
            loose = (named and (value.is_number or sign < 0)) or (parser.sees("/") and sign < 0)
            loose |= parser.sees("(") and not token.spaced
            if not typeset or not (loose or word or parser.sees("/")):
                return value
            divides = parser.sees("/")
            inside = parser.source(first)
            after = parser.text[token.start : parser.ahead(int(divides)).end]
            after += ("..." if parser.ahead(1 + divides).kind != "end" else "") + BRACKETS.get(after[-1], "")
            readings = f"{name.text}({inside}) {after}", f"{name.text}({inside} {after})"
            if not parser.takes_second(token, _QUESTION, readings, usual=not loose):
                return value
            parser.accept("/")
            factor = parser.number(parser.factor(), start)
            value = value / factor if divides else value * factor
