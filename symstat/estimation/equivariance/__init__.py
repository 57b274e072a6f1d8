"""Location and scale groups, and the estimators that move with them."""

from symstat.estimation.equivariance.estimators import is_equivariant, pitman

__all__ = ["is_equivariant", "pitman"]
