"""A model as immutable data."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import sympy as sp

from symstat.core.domain import Domain, Range, in_dependency_order


@dataclass(frozen=True)
class Sample:
    """`size` independent observations with one density.

    `support` has a range for each `Variable`; a later one may be bounded by an earlier one. The density
    is zero outside the support, and holds no indicator that merely restates it. It is written with
    `Indicator`, never `Piecewise`, and with `exp`, never `NormalPDF`. Each range of `covariates` is
    that of a `Covariate`.
    """

    density: sp.Expr
    support: tuple[Range, ...]
    size: sp.Expr
    covariates: tuple[Range, ...] = ()

    @property
    def variables(self) -> tuple[sp.Symbol, ...]:
        return tuple(r.symbol for r in self.support)

    @property
    def columns(self) -> tuple[sp.Symbol, ...]:
        return tuple(r.symbol for r in self.support + self.covariates)

    @property
    def discrete(self) -> bool:
        return all(r.discrete for r in self.support)


@dataclass(frozen=True)
class Experiment:
    """Independent samples, and the ranges of their unknown parameters and known constants.

    Every symbol carries the SymPy assumptions (real, positive, integer, ...) that its range implies.
    """

    samples: tuple[Sample, ...]
    params: tuple[Range, ...]
    known: tuple[Range, ...] = ()

    @property
    def theta(self) -> tuple[sp.Symbol, ...]:
        """The parameters, in the order that vectors and matrices use."""
        return tuple(r.symbol for r in self.params)

    @property
    def sizes(self) -> tuple[sp.Symbol, ...]:
        """The sample sizes that are symbols."""
        return tuple(dict.fromkeys(s.size for s in self.samples if s.size.is_Symbol))

    @cached_property
    def domain(self) -> Domain:
        """The sizes, constants, parameters and covariates."""
        declared = self.known + self.params + tuple(r for s in self.samples for r in s.covariates)
        named = {r.symbol for r in declared}
        sizes = tuple(Range(n, sp.S.One, sp.oo, True, integer=True) for n in self.sizes if n not in named)
        return Domain(in_dependency_order(sizes + declared))

    @cached_property
    def full_domain(self) -> Domain:
        """The domain, with each variable in its support."""
        return self.domain.with_ranges(*(r for s in self.samples for r in s.support))

    def sample_of(self, column: sp.Symbol) -> Sample:
        return next(s for s in self.samples if column in s.columns)

    def support_moves(self) -> bool:
        """Whether a bound of some support holds a parameter."""
        return any(r.bound_symbols & set(self.theta) for s in self.samples for r in s.support)
