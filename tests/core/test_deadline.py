import threading

import pytest
import sympy as sp

from symstat.core.budget import limited
from symstat.core.deadline import within
from symstat.core.derivation import Work
from symstat.core.errors import Undecided


def forever():
    while True:
        pass


def test_a_limit_keeps_the_steps_so_far():
    def work():
        Work().note("First", "A step.")
        forever()

    with pytest.raises(Undecided) as caught:
        within(0.2, work)
    assert [step.rule for step in caught.value.steps] == ["First"]


def test_a_limit_stops_sympy_and_the_next_call_is_right():
    x, y, z = sp.symbols("x y z")
    with pytest.raises(Undecided):
        within(0.1, lambda: [sp.expand((x + y + z + k) ** 60) for k in range(10**6)])
    assert within(60, lambda: sp.expand((x + 1) ** 2)) == x**2 + 2 * x + 1


def test_a_limit_works_in_a_thread():
    seen = []

    def ask():
        with pytest.raises(Undecided) as caught:
            within(0.05, forever)
        seen.append(str(caught.value))

    thread = threading.Thread(target=ask)
    thread.start()
    thread.join()
    assert seen == ["No answer within the time limit of 0.05 s."]


def test_an_inner_limit_does_not_take_the_outer_one():
    def inner():
        try:
            limited(10**12, forever)
        except Undecided:
            return "taken"

    with pytest.raises(Undecided):
        within(0.05, inner)


def test_ctrl_c_passes_through():
    def interrupted():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        within(60, interrupted)
