"""No single call into FLINT may outlast the time limit, and threads may not share its precision."""

import re
import threading
from pathlib import Path

import flint
import pytest
import sympy as sp

import symstat as ss
from symstat.algebra.expressions.rational import factor, vanishes
from symstat.numeric.precision import ball_precision

x, y = sp.symbols("x y", positive=True)
many = sp.symbols("a:l", positive=True)


@pytest.mark.parametrize(
    "expr",
    [
        sp.Add(*many) ** 40 + 1,
        (((x + y) ** 40 + x) ** 40 + y) ** 40 + 1,
        (x + y) ** sp.Rational(10**9 + 1, 2) + 1,
        sp.Pow(3, x + 10**12, evaluate=False) + 1,
        sp.Mul(*((a + x + 1) ** 9 for a in many)) + 1,
    ],
)
def test_a_huge_polynomial_is_refused_before_it_is_made(expr):
    with pytest.raises(ss.Undecided, match="too large"):
        vanishes(expr)


def test_a_sparse_polynomial_of_huge_degree_is_left_unfactored():
    expr = sp.exp(sp.Rational(123456789, 10**9) * x) + sp.exp(x) + 1
    assert sp.expand(factor(expr) - expr) == 0
    assert vanishes(1 / expr + 1 / (expr + 1) - (2 * expr + 1) / (expr * (expr + 1)))


def test_a_binomial_tail_is_not_searched_for_factors():
    tail = sp.Add(*(sp.expand_func(sp.binomial(x, k)) * y**k * (1 - y) ** (20 - k) for k in range(21)))
    assert vanishes(factor(x * tail + tail) - tail * (x + 1))


def test_threads_take_turns_at_the_precision():
    before, seen = flint.ctx.prec, set()

    def work(bits):
        for _ in range(50):
            with ball_precision(bits):
                threading.Event().wait(0.0001)
                seen.add((bits, flint.ctx.prec))

    threads = [threading.Thread(target=work, args=(bits,)) for bits in (100, 200)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert seen == {(100, 100), (200, 200)}
    assert flint.ctx.prec == before


def test_the_precision_is_set_in_one_place():
    setting = re.compile(r"flint\.ctx\.(workprec|workdps|(prec|dps) *[-+*]?=[^=])")
    files = Path(ss.__file__).parent.rglob("*.py")
    assert [file.name for file in files if setting.search(file.read_text("utf-8"))] == ["precision.py"]
