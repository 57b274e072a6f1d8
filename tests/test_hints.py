import pytest

import symstat as ss
from symstat.cli import hints

NAMES = {**vars(ss), "m": ss.Exponential(mean="theta")}


def hint(line):
    with pytest.raises((NameError, TypeError, AttributeError)) as slip:
        eval(line, dict(NAMES))  # noqa: S307
    return hints.explained(slip.value, line, NAMES.values())


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Poisson(mean=lam)", 'in quotes, as in "lam"'),
        ("m.umvue(theta)", 'in quotes, as in "theta"'),
        ("Normal(mu=0, sigma=1)", "are: mean=, var=, sd="),
        ("Model(pdf=1)", "density, support, params"),
        ("Document(name='a')", "title, author"),
        ("m.interval(confidence=0.95)", "target, method, level"),
        ("m.test()", "are: null"),
        ("m.mle().evaluate(1, 2, 3)", "data, digits"),
        ("m.mle.show()", "mle().show"),
        ("m.MLE()", "Did you mean mle?"),
        ("m.confidence_interval()", "Ask .interval()"),
        ("m.lrt()", "method='lr'"),
        ("m.mom()", "moment_estimator()"),
        ("m.mle().evalute()", "Did you mean evaluate"),
        ("m.umveu()", "umvue"),
        ("m.mle()^2", "**"),
    ],
)
def test_a_slip_gets_a_hint(line, expected):
    assert expected in hint(line)


@pytest.mark.parametrize("line", ["nothing", "len()", "[].add", "(lambda: 0)(1)"])
def test_other_errors_are_left_alone(line):
    assert hint(line) is None


def test_a_question_without_parentheses_says_how_to_ask():
    assert hints.uncalled(NAMES["m"].mle).startswith("Add parentheses to call mle(target). The maximum")
