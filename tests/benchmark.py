"""Times of first questions: `python tests/benchmark.py`. Needs a system that can fork.

Each measurement runs in a new process after the imports, one at a time, and includes building the model.
"""

import argparse
import gc
import multiprocessing
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import suppress

import numpy as np
import sympy as sp
from problems import CASES, answer, model_of

import symstat as ss

SYMPY_SECONDS = 12


def in_new_process(job, seconds=60):
    """What the job returns, or None if it is not done in time."""
    with multiprocessing.get_context("fork").Pool(1) as pool, suppress(multiprocessing.TimeoutError):
        return pool.apply_async(*job).get(seconds)
    return None


def ours(case):
    start = time.perf_counter()
    with suppress(ss.NotApplicable, ss.InputError):  # for some cases that is the answer
        answer(case)
    return time.perf_counter() - start


def sympys(case):
    """Minus the Hessian, integrated or summed and then simplified; None without a closed form."""
    e = model_of(case)["m"]._setting.experiment
    (sample,), start = e.samples, time.perf_counter()
    (r,) = sample.support
    hessian = sp.hessian(sp.expand_log(sp.log(sample.density)), e.theta)
    over = sp.summation if r.discrete else sp.integrate
    with suppress(Exception):  # a failure of SymPy's is a miss, like any other
        found = hessian.applyfunc(
            lambda h: sp.simplify(over(-h * sample.density, (r.symbol, r.lower, r.upper)))
        )
        return None if found.has(sp.Integral, sp.Sum, sp.meijerg) else time.perf_counter() - start
    return None


def line(name, seconds):
    median, p95 = np.percentile(seconds, [50, 95], method="inverted_cdf") * 1000
    most = max(seconds) * 1000
    print(f"{name:24}{len(seconds):5}  median {median:5.0f} ms  p95 {p95:5.0f} ms  most {most:5.0f} ms")


def topics():
    times = defaultdict(list)
    for case in CASES:
        times["fresh" if "/fresh-" in case["id"] else case["id"].split("/")[0]].append(
            in_new_process((ours, [case]))
        )
    for topic in sorted(times):
        line(topic, times[topic])
    line("all", [t for part in times.values() for t in part])


def against_sympy():
    """The information matrices from the Bernoulli family to Burr XII."""
    names = [case["id"] for case in CASES]
    chosen = CASES[names.index("information/bernoulli/total") : names.index("information/burr-xii/total") + 1]
    pairs = [(in_new_process((ours, [c])), in_new_process((sympys, [c]), SYMPY_SECONDS)) for c in chosen]
    both = [pair for pair in pairs if pair[1] is not None]
    mean = statistics.geometric_mean
    print(f"symstat closes {len(pairs)}, geometric mean {mean(a for a, _ in pairs) * 1000:.0f} ms")
    quick, slow = (mean(side) * 1000 for side in zip(*both, strict=True))
    print(f"SymPy closes {len(both)}, geometric mean {slow:.0f} ms; symstat on those, {quick:.0f} ms")


def command_line():
    model = ["theta*x^(theta-1)", "--support", "0 < x < 1", "--params", "theta > 0"]
    for name, arguments in (
        ("import", ["-c", "import symstat"]),
        ("symstat derive", ["-m", "symstat", "derive", *model]),
    ):
        times = []
        for _ in range(7):
            start = time.perf_counter()
            subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
            times.append(time.perf_counter() - start)
        line(name, times)


def data():
    for name, m in (
        ("closed-form MLE", ss.Normal(mean="a", sd="b")),
        ("implicit MLE", ss.Weibull(shape="a", scale="b")),
    ):
        estimator = m.mle()
        for size in (10**2, 10**4, 10**6):
            sample = np.random.default_rng(0).weibull(1.7, size)
            start = time.perf_counter()
            try:
                estimator.evaluate(sample)
                taken = f"{(time.perf_counter() - start) * 1000:7.0f} ms"
            except ss.Undecided:
                taken = "past the time limit"
            print(f"{name:24}{size:8} observations {taken}")


PARTS = {part.__name__: part for part in (topics, against_sympy, command_line, data)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(PARTS))
    z = sp.Dummy(positive=True)
    sp.factor(sp.diff(z**z + sp.gamma(z), z, 2))  # SymPy imports some of its modules on first use
    gc.freeze()
    for name in parser.parse_args().parts or PARTS:
        PARTS[name]()
