"""Tests and the examples of the docs have ample time. Their plots open no window, and are closed."""

import os
import sys

import pytest

import symstat

os.environ["MPLBACKEND"] = "Agg"
symstat.set_time_limit(300)  # no test may fail for the speed of the machine


@pytest.fixture(autouse=True)
def _figures_closed():
    yield
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")
