"""`Root` and `Argmax` in a tree. All the coordinates of a point come from one solution."""

from __future__ import annotations

from typing import Any

from symstat.core.nodes.implicit import Argmax, Implicit
from symstat.numeric.data.observations import Observations
from symstat.numeric.evaluate.compiler import Bound, build, remembered, varying
from symstat.numeric.evaluate.long_solutions import long_solution
from symstat.numeric.evaluate.scope import Compiled, Scope
from symstat.numeric.optimize.maxima import argmax
from symstat.numeric.roots.equations import solve


def _on_long_sample(node: Implicit, s: Scope) -> Any:
    if s.still or not any(isinstance(column, Observations) for column in s.data.values()):
        return None
    return long_solution(node, s)


@build.register(Implicit)
def _implicit(node: Implicit, bound: Bound) -> Compiled:
    method = argmax if isinstance(node, Argmax) else solve
    definition, ranges, reads = node.args[0], node.ranges, sorted(varying(node), key=str)

    def point(s: Scope) -> Any:
        # Each value on the way has guarded itself, so what the search cancels is no loss.
        lost, depth = s.watch.lost, s.watch.depth
        try:
            found = _on_long_sample(node, s) or method(definition, ranges, s)
        finally:
            vanished = s.watch.vanished
            s.watch.lost, s.watch.vanished, s.watch.depth = lost, False, depth
        s.watch.vanished = vanished and not all(found)
        return tuple(found)

    def coordinate(s: Scope) -> Any:
        key = (*node.args[:2], *((type(v), v) for v in map(s.values.get, reads)))
        return remembered(s.cache, key, point, s)[node.coordinate]

    return coordinate
