"""`Root` and `Argmax` in a tree. All the coordinates of a point come from one solution."""

from __future__ import annotations

from typing import Any

from symstat.core.nodes.implicit import Argmax, Implicit
from symstat.numeric.data.observations import Observations
from symstat.numeric.evaluate.compiler import Bound, build
from symstat.numeric.evaluate.long_solutions import long_solution
from symstat.numeric.evaluate.scope import Compiled, Scope
from symstat.numeric.optimize.maxima import argmax
from symstat.numeric.roots.equations import solve, solved_once


@build.register(Implicit)
def _implicit(node: Implicit, bound: Bound) -> Compiled:
    method = argmax if isinstance(node, Argmax) else solve

    def point(s: Scope) -> tuple[Any, ...]:
        is_long = not s.still and any(isinstance(column, Observations) for column in s.data.values())
        return tuple((is_long and long_solution(node, s)) or method(node.args[0], node.ranges, s))

    solution = solved_once(node, point, zero_is_rounded=True)
    return lambda s: solution(s)[node.coordinate]
