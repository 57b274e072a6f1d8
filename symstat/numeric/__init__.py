"""Numbers: evaluation, quadrature, summation, optimisation and data."""
