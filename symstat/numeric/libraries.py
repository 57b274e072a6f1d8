"""NumPy, SciPy and pandas, imported on first use, as a symbolic question needs none of them.

A module that takes them from here must not touch them while it is itself being imported.
"""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, cast

__all__ = ["Array", "elementwise", "np", "optimize", "pd", "quietly", "special", "stats"]

Array = Any
F = TypeVar("F", bound=Callable[..., Any])


class _Deferred:
    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # doctest and `inspect` look for such names on everything
            raise AttributeError(name)
        value = getattr(importlib.import_module(self._module), name)
        setattr(self, name, value)
        return value


if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from scipy import optimize, special, stats
    from scipy.optimize import elementwise
else:
    np, elementwise = _Deferred("numpy"), _Deferred("scipy.optimize.elementwise")
    pd = _Deferred("pandas")
    optimize, special, stats = (_Deferred(f"scipy.{name}") for name in ("optimize", "special", "stats"))


def quietly(function: F) -> F:
    """For a function that expects overflow and nan on its arrays, so NumPy need not warn of them."""

    @functools.wraps(function)
    def quiet(*arguments: Any, **options: Any) -> Any:
        with np.errstate(all="ignore"):
            return function(*arguments, **options)

    return cast(F, quiet)
