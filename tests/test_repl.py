import inspect
import os
import subprocess
import sys

import pytest

import symstat as ss
from symstat.result.worked import Worked

SESSION = """\
m = Model("theta*x^(theta-1)", support="0 < x < 1", params="theta > 0")
m.umvue()
m.umvue("thetta")
m.umvue(theta)
Normal(0, 1)
Uniform(low=0, high="b").crlb()
why()
m.mle().latex("answer")
m.mle?
get_ipython().Completer.use_jedi = False
get_ipython().complete("m.um")[1]
"""


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    env = {**os.environ, "IPYTHONDIR": str(tmp_path_factory.mktemp("ipython")), "PAGER": "cat"}
    run = subprocess.run(
        [sys.executable, "-m", "symstat"], input=SESSION, capture_output=True, text=True, env=env
    )
    assert run.returncode == 0, run.stderr
    return run.stdout


@pytest.mark.parametrize(
    "expected",
    [
        "Tab after m.",
        "-(n - 1)/sum(log(X)), for n > 1",
        "InputError: The name 'thetta' is not declared. Did you mean 'theta'?",
        'A formula goes in quotes, as in "theta".',
        "Name its arguments: mean=, var=, sd=",
        "cannot be interchanged",
        r"\[ \boxed{-\frac{n}",
        "The maximum likelihood estimator of the target.",
        "umvue']",
    ],
)
def test_the_prompt(session, expected):
    assert expected in " ".join(session.split())


def test_a_mistake_shows_no_traceback(session):
    assert "Traceback" not in session and "question.py" not in session


def kinds(base):
    return [base, *(kind for child in base.__subclasses__() for kind in kinds(child))]


def test_every_question_explains_itself():
    members = [(kind, name) for kind in (ss.Model, ss.Document, *kinds(Worked)) for name in dir(kind)]
    public = [(kind, name) for kind, name in members if name[0] != "_" and callable(getattr(kind, name))]
    assert [
        f"{kind.__name__}.{name}" for kind, name in public if not inspect.getdoc(getattr(kind, name))
    ] == []
