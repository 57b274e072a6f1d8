"""Fisher information, the regularity that it needs, and the bounds and distances that are built on it."""

from symstat.estimation.information.fisher import (
    information,
    information_matrix,
    variance_stabilizer,
)

__all__ = ["information", "information_matrix", "variance_stabilizer"]
