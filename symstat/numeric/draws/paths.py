"""Paths of a chain, drawn one observation after another."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import sympy as sp

from symstat.core.chains import Markov
from symstat.numeric.draws.sampler import Sampler
from symstat.numeric.evaluate.arrays import Array, Arrays
from symstat.numeric.libraries import np


def paths(chain: Markov, values: Mapping[sp.Symbol, Any], uniforms: Array, covariates: Arrays) -> Array:
    """A path for each row of `uniforms`."""
    count, size = uniforms.shape
    opening, step = Sampler(chain.opening, values), Sampler(chain.step, values)
    drawn = np.empty((count, size))
    for i in range(size):
        given = {k: np.full(count, column[i]) for k, column in covariates.items()}
        given |= {chain.before: drawn[:, i - 1]} if i else {}
        drawn[:, i] = (step if i else opening).draw(uniforms[:, [i]], given)[chain.x]
    return drawn
