"""Identities that every generated density must obey, and properties of reading text."""

import pytest
import sympy as sp
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

import symstat as ss
from symstat.algebra.signs.points import draw
from symstat.numeric.evaluate.evaluation import approximate


def seeded(examples):
    return settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


# The factors of a density on y > 0 with a parameter t > 0, and its tail beyond 1 where that is elementary.
KERNELS = [
    (["{t}", "exp(-{t}*{y})"], "exp(-{t})"),
    (["{t}^3/2", "{y}^2", "exp(-{t}*{y})"], None),
    (["{y}^({t} - 1)", "exp(-{y})", "1/Gamma({t})"], None),
    (["{t}", "(1 + {y})^(-{t} - 1)"], "2^(-{t})"),
    (["2*{y}/{t}", "exp(-{y}^2/{t})"], "exp(-1/{t})"),
    (["sqrt(2/(pi*{t}))", "exp(-{y}^2/(2*{t}))"], None),
]
# y as a function of x, the size of its derivative, and the ranges of x for y > 0 and for y > 1.
CHANGES = [
    ("{x}", "1", "{x} > 0", "{x} > 1"),
    ("{x}^2", "2*{x}", "{x} > 0", "{x} > 1"),
    ("1/{x}", "1/{x}^2", "{x} > 0", "0 < {x} < 1"),
    ("log({x})", "1/{x}", "{x} > 1", "{x} > e"),
    ("-log({x})", "1/{x}", "0 < {x} < 1", "0 < {x} < 1/e"),
    ("exp({x})", "exp({x})", "{x} real", "{x} > 0"),
    ("({x} - 2)/3", "1/3", "{x} > 2", "{x} > 5"),
]
PARAMETERS = [
    ("{p}", "{p} > 0"),
    ("1/{p}", "{p} > 0"),
    ("{p}^2", "{p} > 0"),
    ("{p}/(1 - {p})", "0 < {p} < 1"),
]


@st.composite
def models(choose):
    """A kernel that is transformed, reparameterised, perhaps truncated, rearranged and renamed."""
    factors, tail = choose(st.sampled_from(KERNELS))
    y, slope, whole, truncated = choose(st.sampled_from(CHANGES))
    t, params = choose(st.sampled_from(PARAMETERS))
    cut = tail is not None and choose(st.booleans())
    names = {
        "x": choose(st.sampled_from("xyw")),
        "p": choose(st.sampled_from(["a", "λ", "beta", "gamma", "N", "S"])),
    }
    names |= {"y": f"({y.format(**names)})", "t": f"({t.format(**names)})"}
    parts = choose(st.permutations([*factors, slope, *([f"1/({tail})"] if cut else [])]))
    density = choose(st.sampled_from(["*", " · ", r" \cdot "])).join(f"({part})" for part in parts)
    return ss.Model(
        density.format(**names), (truncated if cut else whole).format(**names), params.format(**names)
    )


@seeded(14)
@given(models())
def test_the_score_has_mean_zero_and_both_formulas_give_the_information(model):
    information, point = model.information(), {model.params[0]: 0.6, "n": 3}
    wanted = float(information.evaluate(at=point))
    assert float(model.expectation(model.score()).evaluate(at=point)) == pytest.approx(0, abs=1e-10)
    assert float(model.variance(model.score()).evaluate(at=point)) == pytest.approx(wanted)
    assert float(model.expectation(model.observed_information()).evaluate(at=point)) == pytest.approx(wanted)
    assert information.check()


@seeded(12)
@given(models())
def test_information_changes_by_the_squared_slope(model):
    (old,) = model.params
    changed = model.reparametrize(f"u = log({ss.text(old)})").information().evaluate(n=3, u="log(3/5)")
    assert float(changed) == pytest.approx(float(model.information().evaluate(n=3, at={old: 0.6})) * 0.6**2)


@seeded(12)
@given(models())
def test_a_printed_model_and_its_answers_can_be_typed_back(model):
    for answer in (model.score(), model.information(), model.minimal_sufficient()):
        for printed in (ss.text(answer.value), ss.latex(answer.value)):
            assert answer.verify(printed), printed


MODEL = ss.Model(
    "phi((x - mu)/sigma)/sigma", "x real", "mu real; sigma > 0", known="lambda > 0; k = 1, 2, ..."
)
ATOMS = "mu sigma lambda k n pi 2 3 1/2 X1 X2 Xbar S2 sum(X^2) max(X) min(X) mean(abs(X))"
UNARY = [
    sp.exp,
    sp.sqrt,
    sp.Abs,
    sp.atan,
    sp.gamma,
    sp.floor,
    lambda a: sp.log(1 + a**2),
    lambda a: -a,
    lambda a: 1 / a,
]
BINARY = [sp.Add, sp.Mul, lambda a, b: a - b, lambda a, b: a / b, lambda a, b: (1 + a**2) ** sp.atan(b)]
formulas = st.recursive(
    st.sampled_from([MODEL.parse(atom) for atom in ATOMS.split()]),
    lambda inner: (
        st.builds(lambda f, a: f(a), st.sampled_from(UNARY), inner)
        | st.builds(lambda f, a, b: f(a, b), st.sampled_from(BINARY), inner, inner)
    ),
    max_leaves=6,
)


@seeded(250)
@given(formulas)
def test_printing_then_parsing_is_the_identity(formula):
    assume(not formula.has(sp.nan, sp.zoo, sp.I, sp.re, sp.im, sp.arg, sp.atan2, sp.AccumBounds))
    e = MODEL._setting.experiment
    point = draw(e.domain, 1)[0] | {MODEL.n: sp.Integer(3)}
    data = {e.samples[0].variables[0]: [0.3, 1.7, 0.9]}
    for printed in (ss.text(formula), ss.latex(formula)):
        back = MODEL.parse(printed)
        wanted = pytest.approx(approximate(formula, point, data), nan_ok=True)
        assert back == formula or approximate(back, point, data) == wanted, printed


PIECES = r"""x x x a a 1 2 0 0.5 e oo + - * / ^ ! ( ) ( ) [ ] { } | , ; = < > in and or for if
    where otherwise ... _ f(x)
    exp( log I( I_ 1_ \frac \sqrt \sum \int \begin{cases} & \\ \end{cases} \quad \propto \over \choose \mid
    \left\{ \begin{array}{l} \end{array} \right. \mathbb{R} N \text{
    \begin{align} \cases
    ² √ $ . : on \hat"""


@seeded(600)
@given(
    st.text(max_size=30) | st.lists(st.sampled_from(PIECES.split()), max_size=12).map(" ".join),
    st.sampled_from(["", "f(x) = ", "a*exp(-a*x), ", r"f(x; a) = \begin{cases} 1 & "]),
    st.sampled_from([{}, {"params": "a > 0"}, {"support": "0 < x < 1", "params": "a > 0"}]),
)
def test_any_text_gives_a_model_or_an_input_error(text, opening, declared):
    try:
        model = ss.Model(opening + text, **declared)
    except ss.InputError as error:
        assert str(error)
    else:
        assert str(model).startswith("A sample")
