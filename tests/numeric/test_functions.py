"""Each function's array and ball forms agree with its precise one, over its whole domain."""

import itertools
import math
import random

import numpy as np
import pytest
import sympy as sp
from flint import arb

import symstat as ss
from symstat.core.budget import SECOND, limited
from symstat.core.nodes import quantiles
from symstat.core.nodes.functions import BetaCDF, GammaCDF, Indicator, NormalPDF
from symstat.numeric.data.exact import exact
from symstat.numeric.errors import Undefined
from symstat.numeric.evaluate.arrays import log_on_arrays, on_arrays
from symstat.numeric.evaluate.evaluation import evaluate
from symstat.numeric.evaluate.functions import FUNCTIONS
from symstat.numeric.precision import ball_precision

GRID = [-30.5, -3, -1.5, -1, -0.25, 0, 0.001, 0.25, 0.5, 0.875, 1, 2, 2.5, 7, 180.5]
POINTS = 50
A, B, C, Z = SYMBOLS = sp.symbols("a b c z", real=True)
APART = (sp.And, sp.Or, sp.Not, Indicator, sp.UnevaluatedExpr, sp.Mod, sp.hyper)
ARITIES = dict.fromkeys((sp.Add, sp.Mul, sp.Pow, sp.Min, sp.Max, sp.beta), 2)
ARITIES |= dict.fromkeys((sp.Heaviside, sp.DiracDelta, sp.log, NormalPDF), 1)


def calls():
    for kind, forms in FUNCTIONS.items():
        if forms.array and kind not in APART:
            known = (ARITIES | quantiles.ARITIES).get(kind)
            yield from (kind(*SYMBOLS[:count]) for count in ([known] if known else kind.nargs.args))
    yield from (sp.hyper([], [A], B), sp.hyper([A], [B], C), sp.hyper([A, B], [C], Z))


def precisely(call, point):
    """The value; nan where it is not real, and None at a pole or where mpmath gives up."""
    try:
        return limited(SECOND / 25, lambda: evaluate(call, point, digits=10))
    except ss.Undecided:
        return None
    except Undefined as error:
        return None if "no finite value" in str(error) else math.nan


@pytest.mark.parametrize("call", list(calls()), ids=str)
def test_the_forms_of_a_function_agree(call):
    symbols, forms = SYMBOLS[: len(call.free_symbols)], FUNCTIONS[type(call)]
    rows = list(itertools.product(GRID, repeat=len(symbols)))
    rows = [row for row in rows if not forms.reliable or forms.reliable(*row)]
    rows = random.Random(0).sample(rows, min(POINTS, len(rows)))
    arrays = dict(zip(symbols, np.array(rows, float).T, strict=True))
    faults, compared = [], 0
    for row, plain, log in zip(rows, on_arrays(call, arrays), log_on_arrays(call, arrays), strict=True):
        if (right := precisely(call, dict(zip(symbols, row, strict=True)))) is None:
            continue
        compared += 1
        if right is math.nan:
            if np.isfinite(plain) and not isinstance(call, sp.loggamma):
                faults.append((row, "not real", plain))
            continue
        if plain != pytest.approx(float(right), rel=1e-8, abs=1e-13 if abs(right) < 1e-9 else 0):
            faults.append((row, right, plain))
        if forms.log and 0 < right < math.inf and log != pytest.approx(float(sp.log(right)), abs=1e-8):
            faults.append((row, "log", right, log))
        if forms.ball:
            with ball_precision(100):
                ball = forms.ball(*(arb(exact(v)) for v in row))
                if ball.is_finite() and not ball.overlaps(arb(str(right)) * arb(1, 1e-9)):
                    faults.append((row, "ball", right, ball))
    assert not faults, faults[:8]
    assert compared > len(rows) / 5


@pytest.mark.parametrize(
    "text",
    [
        "ChiSquaredCDF(2, c)",
        "GammaCDF(1, c)",
        "GammaCDF(3/2, c)",
        "GammaCDF(a, c)",
        "BetaCDF(2, 1, c)",
        "BetaCDF(1/2, 1/2, c)",
        "BetaCDF(a, 2, c)",
        "FCDF(2, 4, c)",
        "NoncentralChiSquaredCDF(2, 1, c)",
        "NoncentralFCDF(2, 4, 1, c)",
    ],
)
def test_no_mass_lies_outside_the_support(text):
    model = ss.Gamma(shape="a", rate=1, known="c real")
    cdf = model.expectation(text)
    assert [cdf.evaluate(c=c, a=1.5) for c in (-5, -2, -0.5, 0)] == [0] * 4
    assert cdf.evaluate(c=10**12, a=1.5) == pytest.approx(1)
    assert model.expectation(text.replace(" c)", " -2)")).value == 0
    (c,) = (symbol for symbol in cdf.value.free_symbols if symbol.name == "c")
    assert evaluate(cdf.value.diff(c), dict.fromkeys(cdf.value.free_symbols, 1.5) | {c: -0.5}) == 0


def test_the_tails_of_counts_hold_beyond_their_ends():
    assert evaluate(1 - GammaCDF(A + 1, 2), {A: -3}) == 0
    assert [evaluate(1 - BetaCDF(A + 1, 5 - A, B), {A: k, B: 0.3}) for k in (-4, 9)] == [0, 1]


@pytest.mark.parametrize("kind", quantiles.CDFS)
@pytest.mark.parametrize("p", [-0.5, 1.5])
def test_a_quantile_needs_a_probability(kind, p):
    shapes = [3] * (quantiles.ARITIES.get(kind, 1) - 1)
    with pytest.raises(ss.InputError):
        evaluate(kind(*shapes, Z), {Z: p})


def test_mpmath_serves_where_scipy_does_not():
    assert on_arrays(sp.zeta(A, B), {A: np.array([0.5, 2, -1]), B: 1}) == pytest.approx(
        [-1.4603545088, math.pi**2 / 6, -1 / 12]
    )
    assert on_arrays(sp.harmonic(A, B), {A: 2, B: 0.5}) == pytest.approx(1 + 0.5**0.5)
    assert on_arrays(sp.hyper([A], [B], Z), {A: 180.5, B: 2, Z: -1}) == pytest.approx(0.005404319416)


def test_scipy_is_not_handed_a_series_that_it_would_not_finish():
    assert np.isnan(on_arrays(quantiles.NoncentralChiSquaredCDF(A, B, B), {A: 1e4, B: 1e15}))
    assert on_arrays(sp.hyper([A], [B], Z), {A: 1e-300, B: 1e-300, Z: 1e15}) == np.inf
