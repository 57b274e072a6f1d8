"""A cursor over tokens, and errors that point at one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from symstat.core.errors import InputError
from symstat.notation.ambiguity import Fork, takes_second
from symstat.notation.tokens import Token, fault, tokenize

BRACKETS = {"(": ")", "[": "]", "{": "}"}


def level(tokens: Sequence[Token], first: int = 0) -> Iterator[int]:
    """The positions of the tokens from `first` to the end of the enclosing bracket, but for nested ones."""
    depth = 0
    for position in range(first, len(tokens)):
        text = tokens[position].text
        depth -= text in (")", "]", "}") or text.startswith("end ")
        if depth < 0:
            return
        if depth == 0:
            yield position
        depth += text in BRACKETS or text.startswith("begin ")


class Stream:
    """Reads the tokens of `text`, or only those that are given."""

    def __init__(self, text: str, tokens: Sequence[Token] | None = None) -> None:
        self.text = text
        if tokens is None:
            self.tokens = tokenize(text)
        else:
            end = tokens[-1].end if tokens else len(text)
            self.tokens = [*tokens, Token("end", "", end, end, True)]
        self.at = 0
        self._located: InputError | None = None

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
        if opening.text in ("|", "given") and not self.sees(closing):
            raise self.error(
                "This bar is not closed. For an absolute value write abs(...). For 'given', write "
                "E(W | ...) or P(A | B), or pass given=, as in distribution('X1', given='sum(X) = t').",
                opening,
            )
        if self.token.kind == "end":
            raise self.error("This bracket is never closed.", opening)
        self.expect(closing)

    def finish(self) -> None:
        if self.sees("~"):
            raise self.error(
                "A ~ states a law: it belongs in Model(...) or in a prior. For a product, write *."
            )
        if self.sees("given"):
            raise self.error("To condition, write E(W | ...) or P(A | B), or pass given=.")
        if self.token.kind != "end":
            closing = self.sees(*BRACKETS.values())
            raise self.error(
                "This bracket was never opened." if closing else f"Unexpected '{self.token.text}'."
            )

    def level(self) -> Iterator[int]:
        return level(self.tokens, self.at)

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

    def source(self, first: int, last: int | None = None) -> str:
        """The text of the tokens from position `first` up to `last`, or up to here."""
        return self.text[self.tokens[first].start : self.tokens[(self.at if last is None else last) - 1].end]

    def takes_second(
        self, token: Token, question: str, readings: tuple[str, str], usual: bool = False
    ) -> bool:
        """Which of two readings of the text at `token` to take; see `ambiguity`."""
        try:
            return takes_second(Fork(self.text, token.start, question, usual), readings)
        except InputError as error:
            self._located = error
            raise
