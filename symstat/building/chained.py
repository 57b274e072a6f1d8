"""Build the setting of `X_i | X_{i-1} ~ ...`, with a value of X_0 or a law of X_1."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from symstat.algebra.signs.deciding import decide
from symstat.building.arguments import Arguments
from symstat.building.drawn import from_statements, words_in
from symstat.building.lookup import template_of
from symstat.building.setting import Setting
from symstat.core.chains import Markov
from symstat.core.domain import Domain, Range
from symstat.core.errors import InputError
from symstat.core.experiment import Experiment
from symstat.core.law import Law
from symstat.core.nodes.neighbours import Earlier, Previous
from symstat.core.nodes.samples import Variable
from symstat.notation.reading import read
from symstat.notation.sampling import Drawn, Member, Statements
from symstat.notation.scope import Scope

LAST, _OPENING = "laststate", "openingstate"  # the names under which the two laws are built
WIDE_STATES = ("{x} = 0, 1, ...", "{x} integer", "{x} > 0", "{x} real")


def _lag(draw: Drawn, by: str = "1") -> re.Pattern[str]:
    name, i = draw.variable
    return re.compile(rf"(?<![A-Za-z])(?:{name}|{name.lower()})_?[{{(\[]\s*{i}\s*[-−]\s*{by}\s*[}})\]]")


def _looks_back(draw: Drawn) -> bool:
    given = any(g.name == draw.variable.name for g in draw.given)
    return given or any(_lag(draw, r"\d+").search(a.text) for a in draw.law.arguments)


def is_chain(stated: Statements) -> bool:
    return any(map(_looks_back, stated.draws))


def from_chain(stated: Statements, given: Arguments) -> Setting:
    step = next(filter(_looks_back, stated.draws))
    name, i = step.variable
    firsts = [d for d in stated.draws if d is not step]
    shape = f"{name}_i | {name}_{{i-1}} ~ ..."
    far = any(_lag(step, r"(?!1\b)\d+").search(a.text) for a in step.law.arguments)
    if far or not i.isalpha() or any(g != Member(name, f"{i}-1") for g in step.given if g.name == name):
        raise InputError(f"Each observation of a chain is given the one before it alone, as in {shape}")
    if given.latent or any(d.variable != Member(name, "1") for d in firsts):
        raise InputError(f"A chain has one variable, and one statement {shape}, beside its start.")
    if len(firsts) + len(stated.starts) != 1 or any(m.subscript != "0" for m, _ in stated.starts):
        raise InputError(
            f"Say once how the chain starts: by a value, as in {name}_0 = 0, or by a law, as in "
            f"{name}_1 ~ N(0, 1)."
        )
    if any(span.name != i or span.first != ("2" if firsts else "1") for span in stated.indices):
        raise InputError(f"The transitions are numbered {i} = {2 if firsts else 1}, ..., n.")
    sizes = {span.last for span in stated.indices} | ({str(given.n)} if given.n is not None else set())
    if len(sizes - {"n"}) > 1:
        raise InputError(f"The statement gives the size of the sample, so leave out n={given.n!r}.")
    step = step._replace(size=min(sizes - {"n"}, default="n"), given=())
    start = firsts[0] if firsts else stated.starts[0][1]
    faults = []
    for states in _states(step):
        try:
            if found := _on_states(states, step, start, stated, replace(given, n=None)):
                return found
        except InputError as fault:
            faults.append(str(fault).replace(LAST, f"{name}_{{{i}-1}}").replace(_OPENING, f"{name}_1"))
    raise InputError(faults[0] if faults else "The first observation and the later ones are not of one kind.")


def _states(step: Drawn) -> Iterator[str]:
    """Ranges that the chain may never leave, the narrowest first."""
    starts = step.law.family.lower().startswith(("geom", "nb", "neg"))
    template = template_of(step.law, "0" if starts else None)
    values = {slot: str(value) for slot, (value, _) in template.slots.items()}
    own = template.support.format(**{slot: f"({value})" for slot, value in values.items()}, x=LAST)
    if not _lag(step).search(own):
        yield own
    discrete = "..." in own or "integer" in own or " in " in own or "=" in re.sub("[<>]=", "", own)
    yield from (wide.format(x=LAST) for wide in (WIDE_STATES[:2] if discrete else WIDE_STATES[2:]))


def _with_last(step: Drawn, value: str) -> Drawn:
    arguments = (a._replace(text=_lag(step).sub(lambda _: f" {value} ", a.text)) for a in step.law.arguments)
    return step._replace(law=step.law._replace(arguments=tuple(arguments)))


def _on_states(
    states: str, step: Drawn, start: Drawn | str, stated: Statements, given: Arguments
) -> Setting | None:
    """The chain, if it stays in these states."""
    draws = [_with_last(step, LAST)]
    if isinstance(start, Drawn):
        draws.append(start._replace(variable=Member(_OPENING), size="1"))
    plain = replace(stated, draws=draws, indices=[], starts=[])
    setting = from_statements(plain, replace(given, covariates=[given.covariates, states]))
    if isinstance(start, Drawn):
        return chained(setting, setting.experiment.samples[1].law)
    value = start_value(start, setting)
    if is_a_known_state(value, setting):
        return chained(setting, value)
    return _on_states(states, step, _with_last(step, f"({start})"), stated, given)


def start_value(source: str, setting: Setting) -> sp.Expr:
    try:
        value = read(source, Scope(setting.scope.names))
    except InputError as fault:
        hint = " Declare it with known= or params=." if words_in(source) else ""
        raise InputError(f"In the start of the chain: {fault}{hint}") from None
    if not isinstance(value, sp.Expr) or value.has(*setting.experiment.samples[0].columns):
        raise InputError("The start of a chain is a number or a constant.")
    return value


def _last(e: Experiment) -> Range:
    return next(r for r in e.samples[0].covariates if r.symbol.name == LAST)


def is_a_known_state(value: sp.Expr, setting: Setting) -> bool:
    e = setting.experiment
    states = _last(e)
    whole = not states.integer or bool(value.is_integer)
    return whole and not value.free_symbols & {*e.theta} and bool(decide(states.relation(value), e.domain))


def _within(inner: Range, outer: Range, domain: Domain) -> bool:
    if inner.discrete != outer.discrete or (outer.integer and not inner.symbol.is_integer):
        return False
    if (points := inner.points()) is not None:
        return all(decide(outer.relation(point), domain) for point in points)
    ends = ((inner.lower, outer.lower, sp.Ge), (inner.upper, outer.upper, sp.Le))
    return outer.values is None and all(
        b.is_infinite or (not a.is_infinite and decide(order(a, b), domain)) for a, b, order in ends
    )


def chained(setting: Setting, start: sp.Expr | Law) -> Setting | None:
    """From a sample whose covariate `LAST` is the observation before; None if it can leave that range."""
    e = setting.experiment
    rows, last = e.samples[0], _last(e)
    laws = [rows.law, *([start] if isinstance(start, Law) else [])]
    if last.bound_symbols & {*e.theta} or not all(_within(law.support, last, e.domain) for law in laws):
        return None
    covariates = tuple(r for r in rows.covariates if r is not last)
    if covariates and isinstance(start, Law):
        raise InputError("A chain with covariates needs a known start among its states, as in X_0 = 0.")
    x = Variable(rows.law.variable.name, **last.symbol.assumptions0)
    before = (Earlier if isinstance(start, Law) else Previous).of(x)
    chain = Markov(
        size=rows.size,
        covariates=covariates,
        states=replace(last, symbol=x),
        start=start.xreplace({start.variable: x}) if isinstance(start, Law) else start,
        transition=rows.law.xreplace({rows.law.variable: x, last.symbol: before}),
    )
    if setting.hypotheses:
        raise InputError(f"The transition is not proved to be a density for every {LAST} in its range.")
    fixed = {} if rows.size.is_Symbol else {"n": rows.size}
    return replace(setting, experiment=replace(e, samples=(chain,)), fixed=fixed, steps=())
