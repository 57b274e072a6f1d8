"""An experiment in groups, written out for a few of them as an ordinary one."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import sympy as sp

from symstat.core.claims.general import Claim
from symstat.core.domain import Range
from symstat.core.errors import Undecided
from symstat.core.experiment import Experiment, Independent
from symstat.core.groups import Cells, Grouped, grouping
from symstat.core.nodes.implicit import Argmax
from symstat.core.nodes.indices import (
    Across,
    Each,
    InGroup,
    MaxOver,
    MeanOver,
    Member,
    MinOver,
    Peak,
    ProductOver,
    Square,
    SumOver,
    differs,
    in_group,
    name_parts,
)
from symstat.core.nodes.samples import Observation, Variable, columns, nodes, observed

_COMBINED = {SumOver: sp.Add, ProductOver: sp.Mul, MinOver: sp.Min, MaxOver: sp.Max}


def block_matrix(blocks: list[list[Any]], entries: Any) -> list[list[Any]]:
    """The rows of a matrix of blocks. `entries` lists the values of an `Each`, or the rows of a `Square`."""
    rows: list[list[Any]] = []
    for a, line in enumerate(blocks):
        parts = []
        for block in line:
            found = entries(block)
            if isinstance(block, Each):
                found = [[entry] for entry in found] if isinstance(line[a], Square) else [found]
            parts.append(found if isinstance(block, (Each, Square)) else [[found]])
        rows += ([entry for part in pieces for entry in part] for pieces in zip(*parts, strict=True))
    return rows


@dataclass(frozen=True)
class FewGroups:
    """The first `count` groups. Unless they are `all` that there are, the last of some cells is the rest."""

    grouped: Experiment
    count: int
    all: bool = True

    @property
    def _groups(self) -> Grouped:
        return grouping(self.grouped)

    @property
    def places(self) -> range:
        return range(1, self.count + 1)

    @cached_property
    def _everywhere(self) -> dict[sp.Basic, sp.Expr]:
        size = self._groups.size
        return {size: sp.Integer(self.count)} if self.all and size.is_Symbol else {}

    @cached_property
    def _members(self) -> list[Member]:
        ranges = self.grouped.params + self.grouped.known
        return [r.symbol for r in ranges if isinstance(r.symbol, Member) and r.symbol != self._groups.index]

    @cached_property
    def names(self) -> list[dict[sp.Basic, sp.Expr]]:
        """For each group, what its members and its variable become."""
        g, found = self._groups, []
        for place in self.places:
            rule: dict[sp.Basic, sp.Expr] = {g.index: sp.Integer(place), **self._everywhere}
            rule |= {m: sp.Symbol(m.name_in(place), **m.assumptions0) for m in self._members}
            rule |= {x: Variable(f"{name_parts(x.name)[0]}{place}", **x.assumptions0) for x in g.variables}
            found.append(rule)
        if isinstance(g, Cells):
            for symbol, total in (
                (g.variables[0], g.total),
                *([(g.probabilities, sp.S.One)] if g.probabilities else []),
            ):
                found[-1][symbol] = total - sp.Add(*(rule[symbol] for rule in found[:-1]))
        return found

    def ranges(self, declared: tuple[Range, ...]) -> tuple[Range, ...]:
        found: list[Range] = []
        for r in declared:
            if isinstance(self._groups, Cells) and r.symbol == self._groups.probabilities:
                found += self._simplex(r, sp.S.One)
            elif r.symbol in self._members:
                found += (r.xreplace(rule) for rule in self.names)
            elif r.symbol not in (self._groups.index, *self._everywhere):
                found.append(r.xreplace(self._everywhere))
        return tuple(found)

    def _simplex(self, r: Range, total: sp.Expr) -> list[Range]:
        parts = [r.xreplace(rule).symbol for rule in self.names[:-1]]
        return [replace(r, symbol=part, upper=total - sp.Add(*parts[:k])) for k, part in enumerate(parts)]

    @cached_property
    def experiment(self) -> Experiment:
        g, e = self._groups, self.grouped
        samples: tuple[Independent, ...]
        if isinstance(g, Cells):
            scale = replace(self, all=True).written(g.scale)
            density = sp.powsimp(sp.Mul(scale, *(g.within.density.xreplace(rule) for rule in self.names)))
            support = tuple(self._simplex(g.support[0], g.total))
            samples = (Independent.of(density, support, g.within.size),)
        else:
            samples = tuple(g.within.xreplace(rule) for rule in self.names)
        return Experiment(samples, self.ranges(e.params), self.ranges(e.known))

    def written(self, expr: Any, place: int | None = None) -> Any:
        """A formula in the ordinary experiment. `place` is the value of the index, where that is free."""
        if isinstance(expr, Across):
            return self._across(expr)
        if isinstance(expr, Peak):
            ranges = self.ranges(expr.ranges)
            point = Argmax.over(self.written(expr.args[0]), ranges)
            return self.written(expr.args[2], place).xreplace(
                {r.symbol: v for r, v in zip(ranges, point, strict=True)}
            )
        if not expr.args:
            return (self.names[place - 1] if place else self._everywhere).get(expr, expr)
        args = [self.written(arg, place) for arg in expr.args]
        return observed(*args) if isinstance(expr, Observation) else expr.func(*args)

    def _across(self, node: Across) -> Any:
        if isinstance(node, MeanOver):
            return self.written(node.definition())
        if (last := self.written(node.size)) not in self.places:
            raise Undecided("{} cannot be written out for {} groups.", node, self.count)
        if isinstance(node, InGroup):
            return self.written(node.body, int(last))
        values = [self.written(node.body, place) for place in range(1, last + 1)]
        if isinstance(node, Square):
            vector = sp.Matrix([self.written(node.args[4], place) for place in range(1, last + 1)])
            return (sp.diag(*values) + self.written(node.args[3]) * vector * vector.T).tolist()
        return values if isinstance(node, Each) else _COMBINED[type(node)](*values)

    def parts(self, value: Any) -> list[Any]:
        """The entries of a vector, with each family in full."""
        if isinstance(value, (tuple, sp.Tuple)):
            return [entry for part in value for entry in self.parts(part)]
        if isinstance(value, Each):
            return self.written(value)
        return (
            [self.written(value, place) for place in self.places] if differs(value) else [self.written(value)]
        )

    def parts_paired(self, left: sp.Expr, right: sp.Expr) -> list[tuple[sp.Expr, sp.Expr]]:
        """The two sides of an equation, in each group if it is one about a family."""
        places = self.places if differs(left) else [None]
        return [(self.written(left, place), self.written(right, place)) for place in places]

    def whole(self, value: Any) -> Any:
        """A number, vector or matrix in full."""
        if isinstance(value, (Square, sp.MatrixBase)):
            blocks = [[value]] if isinstance(value, Square) else value.tolist()
            return sp.ImmutableMatrix(block_matrix(blocks, self.written))
        if not isinstance(value, sp.Basic):
            return value
        parts = self.parts(value)
        return sp.Tuple(*parts) if parts[1:] else parts[0]

    def restored(self, expr: Any) -> Any:
        """A formula of the ordinary experiment in indexed names. One that mixes groups in a node has none."""
        g, rule = self._groups, dict[sp.Basic, sp.Expr]()
        general = [
            {ours: theirs for theirs, ours in names.items() if isinstance(ours, sp.Symbol)}
            for names in self.names
        ]
        for place, names in enumerate(general, 1):
            rule |= {
                ours: in_group(theirs, g.index, sp.Integer(place))
                for ours, theirs in names.items()
                if theirs in self._members
            }
        if isinstance(g, Cells) and not self.all:
            for member in (m for m in self._members if m != g.probabilities):
                named = sp.Add(*(rule[names[member]] for names in self.names[:-1]))
                rule[self.names[-1][member]] = SumOver(member, g.index, g.size) - named
        for node in nodes(expr):
            rule[node] = self._restored_node(node, general, rule)
        return expr.xreplace(rule)

    def _restored_node(self, node: sp.Expr, general: list[dict[Any, Any]], rule: dict[Any, Any]) -> sp.Expr:
        for place, names in enumerate(general, 1):
            if columns(node.args[0]) <= names.keys() and node.atoms(Variable) <= names.keys():
                return in_group(node.xreplace({**rule, **names}), self._groups.index, sp.Integer(place))
        raise Undecided("{} mixes the observations of several groups.", node)


@dataclass(frozen=True)
class WrittenOut(Claim):
    """The answer makes `claim` in the ordinary experiment of a few groups."""

    few: FewGroups
    claim: Claim | None
