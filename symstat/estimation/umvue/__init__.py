"""Best unbiased estimators: solve E g(T) = target for a complete sufficient T."""

from symstat.estimation.umvue.lehmann_scheffe import umvue, unbiased_function

__all__ = ["umvue", "unbiased_function"]
