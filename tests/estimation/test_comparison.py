import sympy as sp
from likelihood_oracle import model

from symstat.core.budget import spend
from symstat.estimation import comparison


def same(m, cell, formula):
    return sp.simplify(cell - m.parse(formula)) == 0


def test_a_support_that_moves():
    m = model("1/t", "0<x<t", "t>0")
    table = m.compare(target="t", first="2*X1")
    assert same(m, table["MLE"]["bias"], "-t/(n + 1)")
    assert same(m, table["MLE"]["MSE"], "2*t^2/((n + 1)*(n + 2))")
    assert same(m, table["UMVUE"]["variance"], "t^2/(n*(n + 2))")
    assert same(m, table["moments"]["variance"], "t^2/(3*n)")
    assert same(m, table["first"]["MSE"], "t^2/3")
    assert table["UMVUE"]["efficiency"] == "does not apply"


def test_conditions_on_the_size_are_kept():
    m = model("l*exp(-l*x)", "x>0", "l>0")
    table = m.compare(target="l")
    assert same(m, table["UMVUE"]["efficiency"], "(n - 2)/n")
    assert "n > 2" in str(table)


def test_a_row_without_an_estimator_or_a_formula():
    table = model("1/(pi*(1+(x-t)^2))", "x real", "t real").compare(target="t", mean="Xbar")
    assert table["moments"]["estimator"] == "does not exist"
    assert table["MLE"]["bias"] == "no closed form"
    assert table["mean"]["bias"] == "does not exist"


def test_a_cell_that_never_ends_does_not_lose_the_table(monkeypatch):
    def endless(*arguments):
        while True:
            spend(1000)

    monkeypatch.setattr(comparison, "efficiency", endless)
    m = model("exp(-l)*l^x/x!", "x=0,1,...", "l>0")
    row = m.compare(target="l")["MLE"]
    assert row["efficiency"] == "undecided"
    assert same(m, row["variance"], "l/n")
