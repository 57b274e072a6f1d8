"""Types for formulas in signatures."""

from typing import TypeVar

import sympy as sp

# For a function that gives back the kind that it took: an expression, a vector, or anything else.
Formula = TypeVar("Formula", sp.Expr, sp.Tuple, sp.Basic)
