"""Statistics of a chain, which may read X_{i-1} beside X_i."""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp

from symstat.core.chains import Markov
from symstat.core.errors import InputError
from symstat.core.experiment import INDEX
from symstat.core.nodes.neighbours import skips_the_first
from symstat.core.nodes.samples import Observation, Product, Total, columns
from symstat.notation.scope import Scope


@dataclass(frozen=True)
class ChainScope(Scope):
    @property
    def chain(self) -> Markov:
        return next(s for s in self.samples if isinstance(s, Markov))

    def declared(self, name: str) -> sp.Expr | None:
        found = super().declared(name)
        return INDEX if found is None and name == "i" else found

    def size_of(self, body: sp.Basic) -> sp.Expr:
        if any(node.index.has(INDEX) for node in body.atoms(Observation)):
            raise InputError("A sum over a chain may read X_i and X_{i-1}, and no other neighbour.")
        return self.chain.steps if skips_the_first(body) else super().size_of(body)

    def position(self, body: sp.Basic, index: sp.Expr) -> sp.Expr:
        known = index == 0 and body == self.chain.x and not self.chain.first
        return index if known else super().position(body, index)

    def observation(self, column: sp.Expr, index: sp.Expr) -> sp.Expr:
        chain = self.chain
        if column == chain.x and index == INDEX - 1:
            return chain.before
        if column == chain.x and index == 0 and isinstance(chain.start, sp.Expr):
            return chain.start
        return super().observation(column, index)

    def series(self, term: sp.Expr, limits: tuple[sp.Expr, ...], adding: bool) -> sp.Expr | None:
        """A sum or product over i of X_{i-1} and X_i, or of X_i and X_{i+1}, up to the last observation."""
        chain, (i, low, high) = self.chain, limits
        picked = {o: o.index - i for o in term.atoms(Observation) if o.index.has(i)}
        last = chain.size - high
        rule = {o: o.body if k == last else chain.before for o, k in picked.items()}
        body = term.xreplace(rule)
        if not all(k == last or (k == last - 1 and o.body == chain.x) for o, k in picked.items()):
            return None
        if body.has(i) or chain.before not in columns(body):
            return None
        whole = (Total if adding else Product)(body, chain.steps)
        if low + last == (2 if chain.first else 1):
            return whole
        if chain.first and low + last == 1:
            raise InputError(
                f"{chain.x.name}_0 has no value here. Start from i = 2, or state it, as in x_0 = 0."
            )
        if low + last != 2:
            return None
        return whole - chain.at(body, 1) if adding else whole / chain.at(body, 1)
