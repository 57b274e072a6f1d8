"""Functions and laws of which only declared facts are known."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

import sympy as sp


@dataclass(frozen=True)
class Declared:
    """A smooth function of one argument, with its `sign` (1 or -1) if it has one.

    One with an `integrand` is the integral of that from `anchor` up to its argument; or, if `direction`
    is -1, from its argument up to `anchor`.
    """

    name: str
    argument: str
    sign: int = 0
    integrand: Declared | None = None
    anchor: sp.Expr | None = None
    direction: int = 1

    def __call__(self, z: sp.Expr, order: int = 0) -> sp.Expr:
        """The function, or one of its derivatives, at z. The order -1 stands for its inverse."""
        if order > 0 and self.integrand:
            return self.direction * self.integrand(z, order - 1)
        return _kind(self, order)(z)

    @property
    def slope(self) -> int:
        """1 or -1 if it is known to increase or to decrease, and otherwise 0."""
        return self.direction * self.integrand.sign if self.integrand else 0


class UnknownFunction(sp.Function):
    """A declared function at a point. Each function and order has a subclass, named as it prints."""

    declared: ClassVar[Declared]
    order: ClassVar[int]
    is_real = True

    @classmethod
    def eval(cls, z: sp.Expr) -> sp.Expr | None:
        if isinstance(z, UnknownFunction) and z.declared == cls.declared and {z.order, cls.order} == {0, -1}:
            return z.args[0]
        if cls.order == -1 and z == 0:
            return cls.declared.anchor
        return sp.S.Zero if cls.order == 0 and z == cls.declared.anchor else None

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return 1 / self.declared(self, 1) if self.order == -1 else self.declared(self.args[0], self.order + 1)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return self.declared, (self.args[0], self.order)


@cache
def _kind(declared: Declared, order: int) -> Any:
    name = f"{declared.name}^-1" if order == -1 else declared.name + "'" * order
    facts: dict[str, object] = {"declared": declared, "order": order}
    if order == 0 and declared.sign:
        facts["is_positive" if declared.sign > 0 else "is_negative"] = True
    if (
        order == -1
        and declared.direction == 1
        and declared.anchor is not None
        and declared.anchor.is_nonnegative
    ):
        facts["is_positive"] = True
    return type(name, (UnknownFunction,), facts)


class UnknownLaw(sp.Function):
    """`UnknownLaw(x, mean, m2, m3, ...)` is any density on the line with that mean and central moments."""

    @property
    def moments(self) -> tuple[sp.Expr, ...]:
        return self.args[1:]
