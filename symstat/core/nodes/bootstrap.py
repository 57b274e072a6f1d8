"""The end of a bootstrap interval, which has a value only once the data are resampled."""

import sympy as sp


class Bootstrap(sp.Function):
    """`Bootstrap(W, p)` is the bound for the estimator W that leaves the chance p below it."""

    is_real = True
