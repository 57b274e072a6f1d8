"""SymPy evaluates a formula again as it is unpickled, which would turn a step's j >= 0 into True."""

from __future__ import annotations

import io
import pickle
from functools import partial
from typing import Any

import sympy as sp

_SHOWN_UNEVALUATED = (sp.Add, sp.Mul, sp.Pow, sp.exp, sp.log, sp.Abs, sp.Min, sp.Max, sp.Rel)


class _Verbatim(pickle.Pickler):
    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, _SHOWN_UNEVALUATED):
            return partial(thing.func, evaluate=False), thing.args
        return NotImplemented


def verbatim(thing: object) -> bytes:
    file = io.BytesIO()
    _Verbatim(file).dump(thing)
    return file.getvalue()
