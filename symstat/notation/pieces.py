"""Indicators, membership of a set, and functions that are given by cases."""

from __future__ import annotations

import sympy as sp

from symstat.core.errors import InputError
from symstat.core.nodes.functions import Indicator
from symstat.notation.clauses import opens_clause, read_list, read_set
from symstat.notation.layout import is_clause, separated
from symstat.notation.parser import RELATIONS, Parser
from symstat.notation.stream import level
from symstat.notation.vocabulary import is_in


def membership(parser: Parser) -> sp.Basic:
    """The set that comes next, as a packed range."""
    return read_set(parser).packed()


def _conditions(parser: Parser, *stops: str) -> sp.Basic:
    """Conditions with commas between, among them lists: `x = 0, 1, ...` and `a, b > 0`."""
    found: list[sp.Basic] = []
    waiting: list[sp.Expr] = []
    while not (found and not waiting and parser.sees(*stops)):
        start, first = parser.token, parser.at
        if (
            start.kind == "name"
            and parser.ahead().text == ","
            and parser.scope.declared(start.text) is not None
        ):
            waiting.append(parser.scalar())
        else:
            condition = parser.condition(parser.expression(), start)
            listed = parser.sees("...") or (parser.sees(",") and not opens_clause(parser))
            if listed and parser.tokens[first + 1].text == "=":
                parser.at = first
                subject, _ = parser.scalar(), parser.advance()
                condition = is_in(subject, read_list(parser))
            shared = parser.scope.declared(start.text) if start.kind == "name" else None
            if waiting and (shared is None or parser.tokens[first + 1].text not in (*RELATIONS, "in")):
                raise parser.error("Give each name its own condition here.", start)
            found += _for_each(parser, first, waiting) + [condition]
            waiting = []
        if not parser.accept(",", ";"):
            break
        parser.accept("and")
    return sp.And(*found)


def _for_each(parser: Parser, first: int, subjects: list[sp.Expr]) -> list[sp.Basic]:
    """The condition that was read from `first`, read again with each subject in the place of its own."""
    end, name, found = parser.at, parser.tokens[first], []
    for subject in subjects:
        parser.tokens[first], parser.at = name._replace(text="it"), first
        with parser.nested(parser.scope.naming("it", subject)):
            found.append(parser.expression())
    parser.tokens[first], parser.at = name, end
    return found


def indicator(parser: Parser) -> sp.Expr:
    r"""I(x > 0), I_{x > 0}, I_{\{x > 0\}} and I_{(0, 1)}(x)."""
    name = parser.advance()
    subscripted = parser.accept("_")
    braces = 0
    while parser.ahead(braces).text == "{":
        braces += 1
    stated = any(is_clause(parser.tokens, parser.at + depth) for depth in range(1, max(braces, 1) + 2))
    if subscripted and not stated:
        braced = parser.sees("{") and (
            parser.ahead().kind == "name" or parser.ahead().text in ("(", "[", "{")
        )
        parser.at += braced
        span = read_set(parser)
        if braced:
            parser.expect("}")
        return Indicator(is_in(parser.number(parser.atom(), name), span))
    opening = parser.token
    if not parser.accept("(", "[", "{"):
        raise parser.error("Expected the condition of the indicator here, in brackets.")
    doubled = opening.text == "{" and is_clause(parser.tokens, parser.at + 1) and parser.accept("{")
    condition = _conditions(parser, ")", "]", "}")
    for closing in ("}" if doubled else "") + {"(": ")", "[": "]", "{": "}"}[opening.text]:
        parser.close(opening, closing)
    if subscripted and parser.sees("(") and parser.ahead().kind == "name" and parser.ahead(2).text == ")":
        argument = parser.scope.declared(parser.ahead().text)
        parser.at += 3 * (argument is None or condition.has(argument) or not condition.free_symbols)
    return Indicator(condition)


def cases(parser: Parser) -> sp.Expr:
    opening, arms, rest = parser.advance(), [], []
    closing = opening.text.replace("begin", "end") if opening.kind == "op" else "}"
    if closing == "}":
        parser.expect("{")
    end = max(level(parser.tokens, parser.at), default=parser.at - 1) + 1
    parser.tokens[parser.at : end] = separated(parser.tokens[parser.at : end])
    while not parser.sees(closing) and parser.token.kind != "end":
        parser.accept("&")
        start = parser.token
        if start.kind == "name" and parser.ahead().text == "=" and parser.scope.declared(start.text) is None:
            parser.at += 2  # a name for the value, as in q = 1 - p
        value, marks = parser.scalar(), parser.at
        while parser.accept(",", ";", "&", ":", "if", "for"):
            pass
        if parser.accept("otherwise"):
            rest.append((value, sp.true))
            parser.accept(",", ";")
        elif parser.at == marks:
            raise parser.error("Expected '&' and then the condition for this value.")
        else:
            arms.append((value, _conditions(parser, "row", closing)))
        if not parser.accept("row"):
            break
    parser.close(opening, closing)
    return _first_that_holds(arms + rest)


def piecewise(parser: Parser) -> sp.Expr:
    name, arms = parser.advance(), parser.arguments()
    if not all(isinstance(arm, sp.Tuple) and len(arm) == 2 for arm in arms):
        raise InputError("Write Piecewise((value, condition), ...).")
    pairs = (arm.args for arm in arms)
    return _first_that_holds([(parser.number(value, name), parser.condition(c, name)) for value, c in pairs])


def _first_that_holds(arms: list[tuple[sp.Expr, sp.Basic]]) -> sp.Expr:
    return sp.Piecewise(*arms, (0, True), evaluate=False)
