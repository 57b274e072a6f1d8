"""The information matrices of 36 families, beside SymPy, `sympy.stats` and, if it is installed, Maxima.

A peer gets minus the Hessian of the log-density to integrate or sum, and to simplify. Its answer counts if
it is in closed form and has the right value at the case's points.
"""

import importlib
import select
import shutil
import statistics
import subprocess
import time
from contextlib import suppress

import numpy as np
import sympy as sp
from benchmarks.questions import asked
from benchmarks.timing import in_new_process, milliseconds, table
from problems import CASES, model_of
from sympy import stats
from sympy.printing.str import StrPrinter

SECONDS = 12
_NAMES = [case["id"] for case in CASES]
CHOSEN = CASES[_NAMES.index("information/bernoulli/total") : _NAMES.index("information/burr-xii/total") + 1]

# The parameters of each case, then its constants, in the order that `sympy.stats` takes.
VARIABLES = {
    "bernoulli": lambda p: (stats.Bernoulli, p),
    "binomial": lambda p, k: (stats.Binomial, k, p),
    "poisson": lambda a: (stats.Poisson, a),
    "geometric": lambda p: (stats.Geometric, p),
    "negative-binomial": lambda p, r: (stats.NegativeBinomial, r, p),
    "logarithmic-series": lambda p: (stats.Logarithmic, p),
    "exponential-rate": lambda a: (stats.Exponential, a),
    "normal": lambda a, v: (stats.Normal, a, sp.sqrt(v)),
    "normal-theta-theta2": lambda a: (stats.Normal, a, a),
    "gamma": lambda a, b: (stats.Gamma, a, b),
    "beta": lambda a, b: (stats.Beta, a, b),
    "power": lambda a: (stats.Beta, a, 1),
    "pareto-known-scale": lambda a, c: (stats.Pareto, c, a),
    "lomax": lambda a, b: (stats.Lomax, a, b),
    "rayleigh": lambda s: (stats.Rayleigh, s),
    "maxwell": lambda s: (stats.Maxwell, s),
    "weibull": lambda k, b: (stats.Weibull, b, k),
    "lognormal": lambda a, s: (stats.LogNormal, a, s),
    "inverse-gaussian": lambda a, b: (stats.GaussianInverse, a, b),
    "inverse-gamma": lambda a, b: (stats.GammaInverse, a, b),
    "laplace-location": lambda a, b: (stats.Laplace, a, b),
    "laplace-scale": lambda b: (stats.Laplace, 0, b),
    "cauchy": lambda a, b: (stats.Cauchy, a, b),
    "logistic": lambda a, b: (stats.Logistic, a, b),
    "gumbel": lambda a, b: (stats.Gumbel, b, a),
    "levy": lambda c: (stats.Levy, 0, c),
    "kumaraswamy": lambda a, b: (stats.Kumaraswamy, a, b),
    "log-logistic": lambda a, b: (stats.LogLogistic, a, b),
    "von-mises": lambda a, k: (stats.VonMises, a, k),
    "nakagami": lambda m, w: (stats.Nakagami, m, w),
}


def problem(case):
    """The experiment, with a plain symbol for its variable."""
    e = model_of(case)["m"]._setting.experiment
    (sample,) = e.samples
    (r,) = sample.support
    x = sp.Symbol("x", **r.symbol.assumptions0)
    return e, sample.density.xreplace({r.symbol: x}), r.xreplace({r.symbol: x})


def is_right(case, numbers_at):
    return all(
        np.allclose(np.array(numbers_at(p["at"]), complex) * p["at"]["n"], np.array(p["value"], float), 1e-6)
        for p in case["points"]
    )


def by_sympy(case, stated, route):
    """The seconds taken, or None for a miss."""
    e, density, r = stated
    for late in ("integrals.heurisch", "integrals.manualintegrate", "integrals.meijerint", "physics.units"):
        importlib.import_module(f"sympy.{late}")  # SymPy would load these on the clock
    start, family = time.perf_counter(), case["id"].split("/")[1]
    with suppress(Exception):  # a failure of SymPy's is a miss, like any other
        hessian = sp.hessian(sp.expand_log(sp.log(density)), e.theta)
        if route == "stats":
            kind, *arguments = VARIABLES[family](*e.theta, *(k.symbol for k in e.known))
            variable = kind("V", *arguments)
            found = hessian.applyfunc(lambda h: sp.simplify(stats.E(-h.subs(r.symbol, variable))))
        else:
            over = sp.summation if r.discrete else sp.integrate
            found = hessian.applyfunc(lambda h: sp.simplify(over(-h * density, (r.symbol, r.lower, r.upper))))
        taken = time.perf_counter() - start

        def numbers_at(at):
            return [*found.subs({s: sp.Rational(str(at[s.name])) for s in found.free_symbols}).evalf()]

        if not found.has(sp.Integral, sp.Sum, sp.meijerg) and is_right(case, numbers_at):
            return taken
    return None


class MaximaPrinter(StrPrinter):
    NAMES = {"Abs": "abs", "besseli": "bessel_i"}

    def _print_Symbol(self, symbol):
        return f"v_{symbol.name}"

    def _print_Function(self, call):
        name = type(call).__name__
        return f"{self.NAMES.get(name, name)}({self.stringify(call.args, ', ')})"

    def _print_Pi(self, _):
        return "%pi"

    def _print_Infinity(self, _):
        return "inf"

    def _print_NegativeInfinity(self, _):
        return "minf"


def by_maxima(case):
    """As `by_sympy`. Its own clock is too coarse, so we time the reply from a new process that has loaded."""
    (e, density, r), show = problem(case), MaximaPrinter().doprint
    facts = [part for k in (*e.params, *e.known, r) for part in bounds_of(k, show)]
    facts += [f"declare({show(k.symbol)}, integer)" for k in e.known if k.integer]
    x, ends, theta = show(r.symbol), f"{show(r.lower)}, {show(r.upper)}", ", ".join(map(show, e.theta))
    mean = f"simplify_sum(sum(-h*f, {x}, {ends}))" if r.discrete else f"integrate(-h*f, {x}, {ends})"
    lines = (
        f"{'$ '.join(facts)}$ f: {show(density)}$ H: hessian(ev(log(f), logexpand=super), [{theta}])$ "
        f"R: matrixmap(lambda([h], ratsimp({mean})), H)$"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0, "start_new_session": True}
    with subprocess.Popen(["maxima", "--very-quiet"], **pipes) as maxima:

        def reply(command):
            """The text up to our mark, or None if Maxima asks a question or takes too long."""
            maxima.stdin.write(f'{command} print("END" )$ ?finish\\-output()$\n'.encode())
            text, end = "", time.perf_counter() + SECONDS
            while not text.rstrip().endswith("END"):
                if (
                    "Is " in text
                    or not select.select([maxima.stdout], [], [], max(end - time.perf_counter(), 0))[0]
                ):
                    return None
                text += maxima.stdout.read(65536).decode()
            return text

        def numbers_at(at):
            values = ", ".join(f"v_{name} = {value}" for name, value in at.items())
            text = reply(f"print(float(subst([{values}], flatten(args(R)))))$")
            return [
                float(v) for v in text[text.index("[") + 1 : text.rindex("]")].replace(" ", "").split(",")
            ]

        try:
            reply("display2d: false$ linel: 9999$ load(simplify_sum)$ hessian(z^2, [z])$")
            start = time.perf_counter()
            done = reply(lines)
            taken = time.perf_counter() - start
            with suppress(ValueError, AttributeError):  # what is not a number is not in closed form
                return taken if done and is_right(case, numbers_at) else None
            return None
        finally:
            maxima.kill()


def bounds_of(r, show):
    for end, sign, closed in ((r.lower, ">", r.lower_closed), (r.upper, "<", r.upper_closed)):
        if end.is_finite:
            yield f"assume({show(r.symbol)} {sign}{'=' * closed} {show(end)})"


def main():
    ours = [in_new_process(asked, case, start="spawn")[0] for case in CHOSEN]
    peers = {
        name: [in_new_process(by_sympy, c, problem(c), route, seconds=SECONDS, start="spawn") for c in CHOSEN]
        for name, route in (("`integrate`, `summation`", "plain"), ("`sympy.stats.E`", "stats"))
    }
    peers["the faster of those two"] = [
        min(filter(None, pair), default=None) for pair in zip(*peers.values(), strict=True)
    ]
    if shutil.which("maxima"):
        peers["Maxima"] = [by_maxima(case) for case in CHOSEN]
    mean = statistics.geometric_mean
    rows = [["symstat", len(ours), milliseconds(mean(ours)), "", ""]]
    for name, times in peers.items():
        mine, theirs = (
            mean(side) for side in zip(*(p for p in zip(ours, times, strict=True) if p[1]), strict=True)
        )
        rows.append(
            [name, sum(map(bool, times)), milliseconds(theirs), milliseconds(mine), f"{theirs / mine:.2g}"]
        )
    table(["tool", "right, in closed form", "its ms on those", "symstat's ms on those", "ratio"], rows)
