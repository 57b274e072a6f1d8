"""A precedence parser that builds SymPy expressions. It evaluates no text."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise

import sympy as sp
from sympy.logic.boolalg import Boolean

from symstat.core.errors import InputError
from symstat.core.samples import Column, OrderStatistic, Variable
from symstat.notation.scope import Scope
from symstat.notation.tokens import GREEK, Token, fault, key, tokenize
from symstat.notation.vocabulary import FUNCTIONS, INVERSES, PREFIXES, decimal, power

DEEPEST = 40
RELATIONS = {"<": sp.Lt, "<=": sp.Le, ">": sp.Gt, ">=": sp.Ge, "=": sp.Eq, "!=": sp.Ne}
BRACKETS = {"(": ")", "[": "]", "{": "}"}
_FENCES = {
    "|": ("|", sp.Abs),
    "|(": (")|", sp.Abs),
    "floor(": (")floor", sp.floor),
    "ceiling(": (")ceiling", sp.ceiling),
}
_LETTER = re.compile(r"[A-Za-z](?:_[0-9]+|_[a-z]|[0-9]+|bar)?")


class Parser:
    """Reads one text. `forms` are the constructs with a grammar of their own, by their first token."""

    def __init__(self, text: str, scope: Scope, forms: Mapping[str, Callable[[Parser], sp.Basic]]) -> None:
        self.text, self.scope, self.forms = text, scope, forms
        self.tokens = tokenize(text)
        self.at = 0
        self.depth = 0
        self._located: InputError | None = None
        self.bar_closes = False  # whether a `|` after an operand ends something, or opens |...|

    # The stream of tokens

    @property
    def token(self) -> Token:
        return self.tokens[self.at]

    def ahead(self, count: int = 1) -> Token:
        return self.tokens[min(self.at + count, len(self.tokens) - 1)]

    def advance(self) -> Token:
        token = self.token
        self.at += token.kind != "end"
        return token

    def sees(self, *operators: str) -> bool:
        return self.token.kind == "op" and self.token.text in operators

    def accept(self, *operators: str) -> bool:
        seen = self.sees(*operators)
        self.at += seen
        return seen

    def expect(self, operator: str) -> None:
        if not self.accept(operator):
            raise self.error(f"Expected '{operator}' here.")

    def close(self, opening: Token, closing: str) -> None:
        if self.token.kind == "end":
            raise self.error("This bracket is never closed.", opening)
        self.expect(closing)

    def finish(self) -> None:
        if self.token.kind != "end":
            closing = self.sees(*BRACKETS.values())
            raise self.error(
                "This bracket was never opened." if closing else f"Unexpected '{self.token.text}'."
            )

    def level(self) -> Iterator[int]:
        """The positions of the tokens from here to the end of the enclosing bracket, but for nested ones."""
        depth = 0
        for position in range(self.at, len(self.tokens)):
            text = self.tokens[position].text
            depth -= text in (")", "]", "}") or text.startswith("end ")
            if depth < 0:
                return
            if depth == 0:
                yield position
            depth += text in BRACKETS or text.startswith("begin ")

    def error(self, message: str, token: Token | None = None) -> InputError:
        self._located = fault(self.text, (token or self.token).start, message)
        return self._located

    @contextmanager
    def blaming(self, token: Token) -> Iterator[None]:
        """Give this place to the errors that have none."""
        try:
            yield
        except InputError as error:
            if error is self._located:
                raise
            raise self.error(str(error), token) from None

    @contextmanager
    def nested(self, scope: Scope | None = None, bar_closes: bool = False) -> Iterator[None]:
        if self.depth >= DEEPEST:
            raise self.error(f"The text is nested more than {DEEPEST} deep.")
        saved = self.scope, self.bar_closes, self.depth
        self.scope, self.bar_closes, self.depth = scope or self.scope, bar_closes, self.depth + 1
        yield
        self.scope, self.bar_closes, self.depth = saved

    def number(self, value: sp.Basic, token: Token) -> sp.Expr:
        """`value`, which began at `token`, if arithmetic may be done on it."""
        if not isinstance(value, sp.Expr) or value.is_Matrix:
            hint = " Write I(...) for its indicator." if is_condition(value) else ""
            raise self.error(f"A single number is needed here.{hint}", token)
        return value

    def condition(self, value: sp.Basic, token: Token) -> sp.Basic:
        if not is_condition(value):
            raise self.error("A condition, such as x > 0, is needed here.", token)
        return value

    # The grammar, from the loosest binding to the tightest

    def expression(self) -> sp.Basic:
        return self._joined(("or",), sp.Or, lambda: self._joined(("and", "&"), sp.And, self._comparison))

    def _joined(self, words: tuple[str, ...], join: type, part: Callable[[], sp.Basic]) -> sp.Basic:
        parts = [(self.token, part())]
        while is_condition(parts[0][1]) and self.accept(*words):
            parts.append((self.token, part()))
        return join(*(self.condition(p, t) for t, p in parts)) if len(parts) > 1 else parts[0][1]

    def _comparison(self) -> sp.Basic:
        if self.accept("not"):
            with self.nested():
                start = self.token
                return sp.Not(self.condition(self._comparison(), start))
        start, left = self.token, self.sum()
        if self.accept("in"):
            return self.forms["in"](self)(self.number(left, start))
        links: list[sp.Basic] = []
        while self.sees(*RELATIONS):
            operator, after, right = self.advance(), self.token, self.sum()
            if isinstance(left, sp.Tuple) and isinstance(right, sp.Tuple) and operator.text == "=":
                if len(left) != len(right):
                    raise self.error("These vectors differ in length.", operator)
                links += map(sp.Eq, left, right)
                continue
            sides = self.number(left, start), self.number(right, after)
            if any(side.is_extended_real is False or side is sp.nan for side in sides):
                raise self.error("Only real numbers can be compared.", operator)
            links.append(RELATIONS[operator.text](*sides))
            start, left = after, right
        return sp.And(*links) if links else left

    def scalar(self) -> sp.Expr:
        start = self.token
        return self.number(self.sum(), start)

    def sum(self) -> sp.Basic:
        start, first = self.token, self.product()
        if not self.sees("+", "-"):
            return first
        terms = [self.number(first, start)]
        while self.sees("+", "-"):
            start = self.token
            terms.append(self.number(self.product(), start))
        return sp.Add(*terms)

    def product(self) -> sp.Basic:
        sign = self._sign()
        factors = [(self.token, self.factor())]
        divisor = None
        while True:
            if self.sees("*", "/"):
                dividing, inner = self.advance().text == "/", self._sign()
                start, value = self.token, self.factor()
                sign, divisor = sign * inner, start if dividing else None
                if dividing and self.number(value, start) == 0:
                    raise self.error("This divides by zero.", start)
                factors.append((start, 1 / value if dividing else value))
            elif self.starts_operand():
                if divisor and not self.token.spaced and (divisor.text not in BRACKETS or self.sees("(")):
                    raise self.error("Is this factor above or below the line? Write a/(b*c) or (a/b)*c.")
                if self.token.kind == "number" and self.tokens[self.at - 1].kind == "number":
                    raise self.error("An operator is missing between these numbers.")
                start, before = self.token, factors[-1][1]
                factors.append((start, value := self.factor()))
                divisor = None
                if start.text == "(" and not start.spaced and self._is_rank(before, value):
                    raise self.error(
                        "Is this an order statistic? Write X_(k), or X*(k) for a product.", start
                    )
            else:
                break
        if len(factors) == 1 and sign == 1:
            return factors[0][1]
        arrays = [value for _, value in factors if value.is_Matrix or isinstance(value, sp.Tuple)]
        array = arrays[0] if arrays else None
        scale = sp.Mul(sign, *(self.number(value, start) for start, value in factors if value is not array))
        if array is None:
            return scale
        return (
            array * scale
            if array.is_Matrix
            else sp.Tuple(*(scale * self.number(v, self.token) for v in array))
        )

    def _is_rank(self, before: sp.Basic, value: sp.Basic) -> bool:
        """Whether `before(value)` looks like X(1) or X(n)."""
        whole = isinstance(value, sp.Expr) and value.is_integer and not value.has(Column)
        return bool(whole and self.scope.samples and isinstance(before, Variable))

    def _sign(self) -> int:
        sign = 1
        while self.sees("+", "-"):
            sign *= -1 if self.advance().text == "-" else 1
        return sign

    def starts_operand(self) -> bool:
        kind, text = self.token[:2]
        if kind != "op":
            return kind != "end" and text != r"\d"
        return (
            not self.bar_closes
            if text == "|"
            else text in BRACKETS or text in _FENCES or text[:6] == "begin "
        )

    def factor(self) -> sp.Basic:
        start, value = self.token, self.atom()
        while self.sees("!", "^"):
            operator, base = self.advance(), self.number(value, start)
            with self.blaming(operator):
                if operator.text == "^":
                    value = power(base, self.exponent(guarded=base is sp.E))
                elif self.sees("!"):
                    raise self.error("Double factorials are not supported; write (x!)! for a repeated one.")
                else:
                    value = FUNCTIONS["factorial"][0](base)
        return value

    def exponent(self, guarded: bool = False) -> sp.Expr:
        """What follows `^`: one signed operand, itself perhaps raised."""
        with self.nested(bar_closes=self.bar_closes):
            sign, start = self._sign(), self.token
            value = self.number(self.atom(), start)
            if self.accept("^"):
                value = power(value, self.exponent())
            elif self.sees("!") and start.text != "{":
                raise self.error("Write (a^b)! or a^(b!).")
            loose = start.text not in BRACKETS and (guarded or sign < 0)
            if loose and self.starts_operand() and not self.token.spaced:
                raise self.error("Is this factor in the exponent? Write e^(a*b) or e^a*b.")
            return sign * value

    def atom(self) -> sp.Basic:
        token = self.token
        with self.blaming(token):
            if token.kind == "number":
                return decimal(self.advance().text)
            if token.kind == "name":
                return self._named()
            if token.text in BRACKETS:
                return self._group()
            if token.text in _FENCES:
                closing, function = _FENCES[self.advance().text]
                with self.nested(bar_closes=closing == "|"):
                    inside = self.scalar()
                self.close(token, closing)
                return function(inside)
            if token.text.startswith("begin ") and token.text in self.forms:
                with self.nested():
                    return self.forms[token.text](self)
        raise self.error("The text ends too early." if token.kind == "end" else f"Unexpected '{token.text}'.")

    def arguments(self) -> list[sp.Basic]:
        """A bracketed list."""
        if not self.sees(*BRACKETS):
            raise self.error("Expected '(' here.")
        opening, items = self.advance(), []
        with self.nested():
            while not self.sees(BRACKETS[opening.text]):
                items.append(self.expression())
                if self.sees("choose", "over"):
                    above, word, below = self.number(items.pop(), opening), self.advance(), self.scalar()
                    items.append(
                        above / below if word.text == "over" else FUNCTIONS["binomial"][0](above, below)
                    )
                if not self.accept(","):
                    break
        self.close(opening, BRACKETS[opening.text])
        return items

    def _group(self) -> sp.Basic:
        opening = self.advance()
        rows = opening.text == "[" and all(self.tokens[i].text in ("[", "]", ",") for i in self.level())
        self.at -= 1
        items = self.arguments()
        if rows and items:
            return self.matrix([list(r) if isinstance(r, sp.Tuple) else [r] for r in items], opening)
        if not items and opening.text != "[":
            raise self.error("These brackets are empty.", opening)
        return items[0] if len(items) == 1 and self.tokens[self.at - 2].text != "," else sp.Tuple(*items)

    def matrix(self, rows: list[list[sp.Basic]], start: Token) -> sp.Basic:
        if len({len(row) for row in rows}) > 1:
            raise self.error("The rows of this matrix differ in length.", start)
        return sp.ImmutableMatrix([[self.number(entry, start) for entry in row] for row in rows])

    def _named(self) -> sp.Basic:
        name, following = self.token.text, self.ahead()
        spelling = name if name[0] == "\\" else key(name)
        declared = spelling in self.scope.names
        called = following.kind == "op" and following.text in BRACKETS
        if not declared:
            if spelling in self.forms and (called or name[0] == "\\" or (name, following.text) == ("I", "_")):
                with self.nested():
                    return self.forms[spelling](self)
            marked = following.text == "'" or (following.text == "^" and not self.scope.invent)
            if spelling in FUNCTIONS and (called or spelling in PREFIXES or (marked and len(name) > 1)):
                return self._call(spelling)
        value = self.scope.meaning(name)
        if value is None:
            if not self._split_letters():
                needs = spelling in FUNCTIONS or spelling in self.forms
                hint = f" As a function it needs brackets: {name}(...)." if needs else ""
                raise self.error(self.scope.undeclared(name).replace(f" Did you mean '{name}'?", "") + hint)
            return self._named()
        self.advance()
        indexed = self.sees("[") and not self.token.spaced and bool(self.scope.samples)
        if isinstance(value, Column) and (indexed or self.accept("_")):
            return self._member(value)
        return value

    def _split_letters(self) -> bool:
        """Read `abx` as `a b x`, if each letter has a meaning."""
        token = self.token
        pieces = _LETTER.findall(token.text)
        if len(pieces) < 2 or "".join(pieces) != token.text or token.text in GREEK.values():
            return False
        if any(self.scope.declared(piece) is None and piece != "e" for piece in pieces):
            return False
        if any(key(a) not in self.scope.names and a.isupper() and b.islower() for a, b in pairwise(pieces)):
            return False  # Sn and Xm look like subscripts
        rest = (Token("name", piece, token.start) for piece in pieces[1:])
        self.tokens[self.at : self.at + 1] = [token._replace(text=pieces[0]), *rest]
        return True

    def _member(self, column: sp.Expr) -> sp.Expr:
        """X[k] and X_{k} are observations; X_(k) and X_{(k)} are order statistics."""
        ranked = self.sees("(") or (self.sees("{") and self.ahead().text == "(")
        start = self.token
        index = self.scope.position(column, self.number(self.atom(), start))
        if ranked:
            return OrderStatistic(column, index, self.scope.size_of(column))
        return self.scope.observation(column, index)

    def _call(self, name: str) -> sp.Expr:
        start, raised = self.advance(), sp.S.One
        if name == "psi" and self.accept("'"):
            name = "trigamma"
        if self.accept("^"):
            with self.nested():
                raised = self._sign() * self.number(self.atom(), start)
            if raised == -1 and name in INVERSES:
                name, raised = INVERSES[name], sp.S.One
        function, least, most = FUNCTIONS[name]
        arguments = self.arguments() if self.sees(*BRACKETS) else [self.run()]
        if not least <= len(arguments) <= most:
            count = f"{least} or {most} arguments" if least < most else f"{most} argument{'s' * (most > 1)}"
            raise self.error(f"{name} takes {count}.", start)
        for argument in arguments:
            for part in argument if name == "hyper" and isinstance(argument, sp.Tuple) else [argument]:
                self.number(part, start)
        try:
            return power(function(*arguments), raised)
        except (ValueError, ZeroDivisionError) as error:
            raise self.error(f"{name}: {error}", start) from None

    def run(self) -> sp.Expr:
        """An argument with no brackets: factors with nothing between them, as in sin 2x."""
        with self.nested(bar_closes=self.bar_closes):
            start = self.token
            value = self._sign() * self.number(self.factor(), start)
            while self.token.kind == "name" and not self.token.spaced and self.token.text not in PREFIXES:
                value *= self.number(self.factor(), start)
            return value


def is_condition(value: object) -> bool:
    return isinstance(value, Boolean) and not isinstance(value, sp.Expr)
