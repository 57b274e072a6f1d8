"""What `Model(...)` was given, before any of it is read."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from symstat.notation.statement import Meaning


@dataclass(frozen=True)
class Arguments:
    """Each is as the user gave it: text, SymPy, a list or a mapping of them, or None."""

    density: Any = None
    support: Any = None
    params: Any = None
    known: Any = None
    covariates: Any = None
    latent: Any = None
    var: Any = None
    n: Any = None
    normalize: bool = False
    functions: Any = None
    atoms: Any = None
    meaning: Meaning | None = None  # of `density`, where a keyword such as cdf= gave it
