"""Try each inner proof of the algebra at points of its domain, as it is made: `pytest --audit`.

The provers are wrapped from outside, so the product has no hook, and a question's work is not spent.
"""

import importlib
import pkgutil
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field
from unittest import mock

import sympy as sp
from audit.points import points, sign, truth, value, within
from flint import arb

import symstat
from symstat.algebra.limits import asymptotics
from symstat.algebra.limits.asymptotics import S
from symstat.algebra.signs import conditions, monotone, powers, zero
from symstat.algebra.signs import deciding as signs
from symstat.algebra.simplify import tidy
from symstat.algebra.statistics import sums
from symstat.core.domain import Domain
from symstat.numeric.precision import ball_precision

BITS, FAR_BITS = 128, 1024


def wrong_sign(found, expr, domain, _depth):
    if len(found) < 3 and not expr.is_Number:
        for point in points(domain, expr):
            if (seen := sign(value(expr, point))) is not None:
                yield point, seen not in found


def not_zero(found, expr, domain, _cases):
    if found:
        yield from changed_value(sp.S.Zero, expr, domain)


def changed_value(found, expr, domain):
    if isinstance(expr, sp.Expr) and found != expr:
        for point in points(domain, expr, found):
            if (gap := value(found, point) - value(expr, point)).is_finite():
                yield point, not gap.contains(0)


def changed_truth(found, statement, domain):
    for point in points(domain, statement, found):
        if None not in (verdicts := {truth(found, point), truth(statement, point)}):
            yield point, len(verdicts) > 1


def lost_point(found, domain, *statements):
    for point in points(domain, *statements) if found != domain else ():
        if all(truth(statement, point) for statement in statements):
            inside = [within(r, value(r.symbol, point), point) for r in found.ranges]
            yield point, False in (*inside, *(truth(fact, point) for fact in found.facts))


def wrong_direction(found, expr, x, domain):
    r = signs.range_of(x, domain)
    drawn = points(domain, expr, x) if found and not any(x in o.bound_symbols for o in domain.ranges) else []
    for point, other in zip(drawn, drawn[1:], strict=False):
        moved = {**point, x: other[x]}
        step, change = (sign(value(e, moved) - value(e, point)) for e in (x, expr))
        if step and change is not None and within(r, value(x, moved), point):
            yield point, step * change != found


def _far_out(domain, *exprs):
    """Each point, and the values there at two large values of S, neither of them whole."""
    for point in points(domain, *exprs, count=3, awkward=False):
        with ball_precision(FAR_BITS):
            found = [[value(e, {**point, S: arb(2) ** k + 0.375}) for e in exprs] for k in (40, 120)]
        if all(ball.is_zero() or ball.rel_accuracy_bits() > 20 for row in found for ball in row):
            yield point, *found


def _stays_away(near, far, target):
    """An error that is not small, and has not shrunk even as a logarithm would."""
    return abs(far - target) > (abs(target) or 1) / 20 and abs(far - target) > abs(near - target) * 0.8


def wrong_leading_term(term, expr, domain):
    for point, near, far in _far_out(domain, expr, term.scale(), term.coefficient) if term else ():
        yield point, _stays_away(near[0] / near[1], far[0] / far[1], far[2])


def wrong_bound(term, expr, domain):
    for point, near, far in _far_out(domain, expr, term.coefficient * term.scale()) if term else ():
        yield point, abs(far[0]) > 1000 * far[1] * (1 + abs(near[0] / near[1]) if near[1] else 1)


def wrong_limit(found, expr, x, end, side, domain):
    if found is None:
        return
    moved = expr.xreplace(asymptotics.towards(x, end, side))
    for point, near, far in _far_out(domain, moved, sp.sign(found) if found.is_infinite else found):
        if found.is_infinite:
            yield point, far[0] * far[1] <= near[0] * far[1]
        else:
            yield point, _stays_away(near[0], far[0], far[1])


def _against_borderline(term, domain):
    """The term over 1/(S log S), the smallest one of its form that is not integrable."""
    return _far_out(domain, term.coefficient * term.scale() * S * sp.log(S))


def wrong_divergence(found, term, domain):
    for point, (near,), (far,) in _against_borderline(term, domain) if found else ():
        yield point, abs(far) <= abs(near) * 0.99


def wrong_convergence(needs, term, domain):
    for point, (near,), (far,) in _against_borderline(term, domain) if needs is not None else ():
        if truth(sp.S(needs), point):
            yield point, abs(far) > abs(near)


# Each prover, and a trial that yields the points at which it could judge, and whether they refute.
TRIALS = {
    "sign": (signs, "_signs", wrong_sign),
    "narrowed domain": (signs, "assuming", lost_point),
    "zero": (zero, "_is_zero", not_zero),
    "normal form": (powers, "normal", changed_value),
    "expanded sums": (sums, "expand_sums", changed_value),
    "tidied form": (tidy, "_tidy", changed_value),
    "plain condition": (conditions, "plainly", changed_truth),
    "direction": (monotone, "direction", wrong_direction),
    "leading term": (asymptotics, "leading", wrong_leading_term),
    "upper bound": (asymptotics, "dominating", wrong_bound),
    "limit": (asymptotics, "limit", wrong_limit),
    "divergence": (asymptotics, "diverges", wrong_divergence),
    "convergence": (asymptotics, "integrable", wrong_convergence),
}


def _brief(arguments):
    def brief(domain):
        return [*(r.relation() for r in domain.ranges), *domain.facts]

    return [brief(argument) if isinstance(argument, Domain) else argument for argument in arguments]


@dataclass
class Audit:
    """How many distinct proofs of each kind were judged at some point, and those that were refuted."""

    tried: Counter = field(default_factory=Counter)
    refuted: list = field(default_factory=list)
    seen: set = field(default_factory=set)

    def watching(self, kind, prover, trial):
        def watched(*arguments):
            found = prover(*arguments)
            if (key := hash((kind, found, arguments))) not in self.seen:
                self.seen.add(key)
                with ball_precision(BITS):
                    verdicts = list(trial(found, *arguments))
                self.tried[kind] += bool(verdicts)
                for point in [point for point, refutes in verdicts if refutes][:1]:
                    self.refuted.append(f"{kind} {found} of {_brief(arguments)} is false at {point}")
            return found

        return watched


@contextmanager
def auditing():
    """Put the watched provers in place of the plain ones, in every module that imports them."""
    names = [found.name for found in pkgutil.walk_packages(symstat.__path__, "symstat.")]
    modules = [importlib.import_module(name) for name in names if not name.endswith("__main__")]
    audit, patches = Audit(), []
    for kind, (home, name, trial) in TRIALS.items():
        prover = getattr(home, name)
        watched = audit.watching(kind, prover, trial)
        patches += [mock.patch.object(m, name, watched) for m in modules if vars(m).get(name) is prover]
    for patch in patches:
        patch.start()
    try:
        yield audit
    finally:
        for patch in patches:
            patch.stop()
