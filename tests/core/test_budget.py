import pytest

from symstat.core.budget import cached, limited, meter, spend
from symstat.core.errors import Undecided


def cost(job):
    start = meter().spent
    job()
    return meter().spent - start


def test_a_remembered_result_costs_what_it_first_did():
    @cached
    def costly(k):
        spend(k)
        return k

    assert cost(lambda: costly(50)) == cost(lambda: costly(50)) == 51
    with pytest.raises(Undecided):
        limited(40, lambda: costly(50))


def test_an_inner_limit_does_not_take_the_outer_one():
    def inner():
        try:
            return limited(1000, lambda: spend(500))
        except Undecided:
            return "taken"

    assert limited(2000, inner) is None
    with pytest.raises(Undecided):
        limited(100, inner)


def test_a_limit_that_ends_is_charged_in_full_and_no_more():
    def exhausted():
        with pytest.raises(Undecided):
            limited(100, lambda: spend(10**6))

    assert cost(exhausted) == 100
