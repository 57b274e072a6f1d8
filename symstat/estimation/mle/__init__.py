"""Maximum likelihood. `estimator` directs the search; each other module is one kind of argument."""

from symstat.estimation.mle.estimator import mle

__all__ = ["mle"]
