"""The regularity conditions of likelihood theory."""

from __future__ import annotations

from itertools import combinations_with_replacement

import sympy as sp

from symstat.algebra.expressions.derivative import derivative
from symstat.algebra.expressions.terms import depends_on, symbols
from symstat.algebra.signs.conditions import require_generic, under
from symstat.algebra.signs.deciding import assuming, decide, is_continuous, is_positive
from symstat.algebra.signs.points import range_of
from symstat.algebra.signs.zero import is_zero
from symstat.algebra.solve.equations import solutions
from symstat.algebra.statistics.normal_form import log_density, normal_form
from symstat.core.claims.estimation import IRREGULAR
from symstat.core.claims.general import Decision
from symstat.core.derivation import Derivation, Work
from symstat.core.errors import NotApplicable
from symstat.core.experiment import Experiment
from symstat.core.nodes.implicit import is_closed_form
from symstat.core.outcomes import answer_or_refusal
from symstat.estimation.elimination import eliminated
from symstat.estimation.information.differentiability import jumps, switches
from symstat.estimation.information.fisher import information_matrix
from symstat.estimation.nonzero import is_somewhere_nonzero
from symstat.probability.laws.coordinates import Pool
from symstat.probability.moments.cumulants import mean_of


def is_regular(e: Experiment) -> Derivation[bool]:
    """An open parameter set, a fixed support, smoothness, derivatives under the integral, and information."""
    work = Work()
    checks = (_open_and_fixed, _smooth, _informative)
    return work.done(all(check(e, work) for check in checks), Decision("is_regular"))


def _open_and_fixed(e: Experiment, work: Work) -> bool:
    for r in e.params:
        if r.discrete or r.lower_closed or r.upper_closed:
            work.note("Parameter set", "The range {} is not open, so the family is not regular.", r)
            return False
    for r in (r for sample in e.samples for r in sample.support if r.bound_symbols & set(e.theta)):
        work.note("Support", "The support {} moves with the parameter, so the family is not regular.", r)
        return False
    work.note("Parameter set", "The parameter set is open, and the support is fixed.")
    return True


def _smooth(e: Experiment, work: Work) -> bool:
    domain = e.full_domain
    for sample in e.samples:
        log_f = log_density(sample, domain)
        for p in e.theta:
            slope = derivative(log_f, p)
            turning = list(switches(log_f, p))
            for rough in (log_f, slope, derivative(slope, p)) if turning else ():
                for point, jump in jumps(rough, p, list(switches(rough, p)), domain) or ():
                    inside = assuming(domain, range_of(p, domain).relation(point))
                    if is_somewhere_nonzero(work, jump, e, inside, "otherwise it may be smooth"):
                        work.note(
                            "Smoothness",
                            "The log-density has a kink or jump at {}, so the family is not regular.",
                            sp.Eq(p, point),
                        )
                        return False
            if turning or not all(
                is_continuous(g, p, domain) for g in (slope, *(derivative(slope, q) for q in e.theta))
            ):
                raise work.stuck("We cannot tell whether the log-density is smooth in {}.", p)
    work.note("Smoothness", "The log-density has continuous first and second derivatives in the parameters.")
    return True


def _informative(e: Experiment, work: Work) -> bool:
    found = answer_or_refusal(lambda: information_matrix(e), *IRREGULAR)
    needs = found.provisos if isinstance(found, NotApplicable) else found.conditions
    if any(depends_on(*e.theta)(c.relation) for c in needs):
        raise work.stuck("We cannot tell whether the information is finite for every parameter value.")
    if isinstance(found, NotApplicable):
        work.use(Derivation(None, needs, found.steps))
        work.note("Information", "The information is not finite, so the family is not regular.")
        return False
    matrix, domain = work.use(found), e.full_domain
    pivots, _ = eliminated(matrix, [], domain)
    if where := _singular_somewhere(pivots, e):
        work.note("Information", "The information is singular {}, so the family is not regular.", *where)
        return False
    for pivot in pivots:
        require_generic(work, pivot, e, domain, "otherwise the information is singular")
    domain = under(domain, work)
    if normal_form(e).separates:
        work.note(
            "Differentiation", "In an exponential family, derivatives of every order pass under the integral."
        )
    else:
        _identities(e, matrix, work)
    if not all(is_positive(pivot, domain) for pivot in pivots) and not has_independent_scores(e):
        raise work.stuck("We cannot tell whether the information is positive definite everywhere.")
    work.note("Information", "The information is finite and positive definite, so the family is regular.")
    return True


def _singular_somewhere(pivots: list[sp.Expr], e: Experiment) -> tuple[object] | None:
    for pivot in pivots:
        if pivot == 0:
            return ("everywhere",)
        for r in (
            r for r in e.params if r.symbol in symbols(pivot) and not is_positive(pivot, e.full_domain)
        ):
            for root in solutions(pivot, r.symbol, e.domain) or ():
                if (
                    root.is_real
                    and decide(r.relation(root), e.domain)
                    and is_zero(pivot.xreplace({r.symbol: root}), e.domain)
                ):
                    return (sp.Eq(r.symbol, root),)
    return None


def has_independent_scores(e: Experiment) -> bool:
    """In an exponential family the information is J' Var(T) J, with J the Jacobian of eta."""
    form = normal_form(e)
    if not form.separates or not form.t_independent() or form.pivots:
        return False
    jacobian = sp.Matrix([[derivative(eta, p) for p in e.theta] for eta in form.eta])
    return all(is_positive(pivot, e.domain) for pivot in eliminated(jacobian.T * jacobian, [], e.domain)[0])


def _identities(e: Experiment, matrix: sp.MatrixBase, work: Work) -> None:
    """Continuous information lets one derivative pass; the second is checked by working out both sides."""
    if not is_closed_form(matrix) or not all(
        is_continuous(entry, p, e.full_domain) for entry in matrix for p in e.theta
    ):
        raise work.stuck("We cannot tell whether derivatives pass under the integral.")
    for (i, a), (j, b) in combinations_with_replacement(enumerate(e.theta), 2):
        hessians = ((derivative(derivative(log_density(s, e.full_domain), a), b), s) for s in e.samples)
        mean = sp.Add(*(Pool(s).add(mean_of(h, s, e.domain).value) for h, s in hessians))
        if not is_zero(mean + matrix[i, j], e.full_domain):
            raise work.stuck("We cannot tell whether second derivatives pass under the integral.")
    text = (
        "The information is continuous, and equals minus the mean second derivative, so both "
        "derivatives pass under the integral."
    )
    work.note("Differentiation", text)
