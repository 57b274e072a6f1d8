"""Numbers from expressions: evaluation, quadrature, summation, optimisation, simulation and data.

The modules imported here add their kinds of node to `compiler.build`. Some of them call on evaluation in
turn, so evaluation does not import them.
"""

from symstat.numeric import aggregates, calculus, densest, edges, implicit, laws  # noqa: F401
