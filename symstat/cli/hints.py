"""What the prompt adds to Python's own errors, for the slips of a newcomer."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterable, Iterator
from typing import Any

import symstat
from symstat.model.base import ModelBase
from symstat.model.guesses import advice
from symstat.result.worked import Worked

_OURS = (ModelBase, Worked, symstat.Document)


def is_our_method(thing: object) -> bool:
    return inspect.ismethod(thing) and isinstance(thing.__self__, _OURS)


def _arguments(function: Any) -> str:
    """Without their types. One that has to be named ends in `=`."""
    slots = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    shown = (p.name + ("=" if p.kind is p.KEYWORD_ONLY else "") for p in slots if p.kind is not p.VAR_KEYWORD)
    return ", ".join(shown)


def uncalled(method: Any) -> str:
    """In place of `<bound method ...>`."""
    summary = " ".join((inspect.getdoc(method) or "").partition("\n\n")[0].split())
    return f"Add parentheses to call {method.__name__}({_arguments(method)}). {summary}".strip()


def _descendants(kinds: Iterable[type]) -> Iterator[type]:
    for kind in kinds:
        yield kind
        yield from _descendants(kind.__subclasses__())


def _wrong_call(error: TypeError) -> str | None:
    if re.search(r"for \^: .*'Result'", str(error)):
        return f"{error}. Outside quotes a power is written **."
    call = re.fullmatch(r"(?:(\w+)\.)?(\w+)\(\) ((?:got|missing|takes) .*)", str(error))
    if call is None:
        return None
    owner, name, complaint = call.groups()
    kind = next((kind for kind in _descendants(_OURS) if kind.__name__ == owner), None)
    function = getattr(kind if owner else symstat, name, None) if kind or not owner else None
    if function is None:
        return None
    name = owner.removesuffix("Base") if name == "__init__" else name
    advice = "Name its arguments" if complaint.startswith("takes 0 positional") else "Its arguments are"
    return f"{name}() {complaint}. {advice}: {_arguments(function)}."


def _wrong_attribute(error: AttributeError) -> str | None:
    if inspect.isfunction(error.obj) and error.obj.__module__.startswith("symstat."):
        return f"Call it first, as in {error.obj.__name__}().{error.name}"
    if not isinstance(error.obj, _OURS) or error.name is None:
        return None
    hint = advice(error.name, dir(error.obj)) or "Tab after the dot lists them."
    return f"{str(error).removesuffix(hint).rstrip('. ')}. {hint}"


def _unquoted(error: NameError, line: str, known: Iterable[object]) -> str | None:
    names = {name for m in known if isinstance(m, ModelBase) for name in m._setting.scope.names}
    models = (name for name in symstat.__all__ if name[0].isupper() and name != "Document")
    in_a_model = re.search(rf"\b({'|'.join(models)})\(.*\b{error.name}\b", line)
    if in_a_model or (names and error.name in (*names, "Xbar", "X1")):
        return f'{error}. A formula goes in quotes, as in "{error.name}".'
    return None


def explained(error: Exception, line: str, known: Iterable[object]) -> str | None:
    """A better message, if the error is a slip in using symstat. `known` are the user's variables."""
    if isinstance(error, NameError):
        return _unquoted(error, line, known)
    if isinstance(error, AttributeError):
        return _wrong_attribute(error)
    return _wrong_call(error) if isinstance(error, TypeError) else None
