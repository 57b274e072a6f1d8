"""Statistics, compared by the partitions that they make of the sample space."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import sympy as sp

from symstat.algebra import refutation
from symstat.algebra.conditions import require, require_nonzero
from symstat.algebra.derivative import JUMPS, KINKS
from symstat.algebra.elimination import express, labelled, with_signs
from symstat.algebra.independence import finite_points, span
from symstat.algebra.monotone import beyond, direction, folds
from symstat.algebra.powers import normal
from symstat.algebra.rational import factor
from symstat.algebra.signs import decide, is_negative, is_positive, range_of
from symstat.algebra.size import size
from symstat.algebra.special import calls
from symstat.algebra.sums import expand_sums, total
from symstat.algebra.terms import ONE, ZERO, cached, expanded, holding, order_key, symbols, terms
from symstat.algebra.trials import flattened, sample_number
from symstat.algebra.zero import is_zero
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Domain, Range
from symstat.core.experiment import Experiment
from symstat.core.functions import Indicator
from symstat.core.samples import (
    Aggregate,
    Maximum,
    Median,
    Minimum,
    Observation,
    OrderStatistic,
    Product,
    Sorted,
    Total,
    columns,
    is_random,
    map_nodes,
    nodes,
    observed,
    written_out,
)
from symstat.core.steps import Chain
from symstat.estimation.support import data_domain

Parts = tuple[sp.Expr, ...]

_WRITTEN = 24  # the largest sample whose sums are written out
_SOME_FUNCTION = sp.Function("g", real=True)


@dataclass(frozen=True)
class Statistic:
    """A function of the data. Two that are functions of each other say the same."""

    written: Parts
    experiment: Experiment

    @staticmethod
    def of(value: sp.Basic, e: Experiment) -> Statistic:
        return Statistic(tuple(dict.fromkeys(filter(is_random, flattened(value)))), e)

    @property
    def value(self) -> sp.Basic:
        return whole(self.written)

    @property
    def parts(self) -> Parts:
        """The parts in sums of simple terms."""
        return tuple(expand_sums(part, self.experiment.full_domain) for part in self.written)

    def recovered_from(self, other: Statistic) -> Derivation[bool] | None:
        """A proof that this is a function of the other, by solving for it."""
        return _recovered(self, other)

    def function_of(self, other: Statistic) -> Derivation[bool] | None:
        """A proof that this is a function of the other, or that it is not."""
        return _compared(self, other)

    def varies(self) -> Derivation[bool] | None:
        """A proof that this is not constant, or that it is."""
        found = self.function_of(Statistic((), self.experiment))
        return found and replace(found, value=not found.value)

    def lean(self) -> Statistic:
        """Without the parts that the others determine, whatever the constants."""
        kept = list(self.written)
        for part in reversed(self.written if len(kept) > 1 else ()):
            others = tuple(p for p in kept if p != part)
            found = _recovered(replace(self, written=(part,)), replace(self, written=others))
            if found and not found.conditions:
                kept.remove(part)
        return replace(self, written=tuple(kept))


def whole(parts: Sequence[sp.Basic]) -> sp.Basic:
    """One part as itself, several as a vector, and none as a constant."""
    return ZERO if not parts else parts[0] if len(parts) == 1 else sp.Tuple(*parts)


def is_function_of(t: sp.Basic, u: sp.Basic, e: Experiment) -> bool | None:
    """Whether T is a function of U, for all large n and general constants; None if we cannot tell."""
    found = Statistic.of(t, e).function_of(Statistic.of(u, e))
    return found and found.value


@cached
def _compared(t: Statistic, u: Statistic) -> Derivation[bool] | None:
    if found := _recovered(t, u):
        return found
    e = t.experiment
    targets, givens = t.parts, u.lean().parts
    for method in (refutation.by_enumeration, refutation.by_rank, refutation.by_pair):
        if found := method(targets, givens, e):
            return found
    return None


@cached
def _recovered(t: Statistic, u: Statistic) -> Derivation[bool] | None:
    e = t.experiment
    if set(t.parts) <= set(u.parts):
        return Derivation(True)
    for targets, givens in _spellings(t.parts, u.parts, e):
        if found := _solved(targets, givens, t, u):
            return found
    return None


def _spellings(t: Parts, u: Parts, e: Experiment) -> Iterator[tuple[Parts, Parts]]:
    """The two statistics in nodes; for a small sample, also in its observations or order statistics."""
    t, u = _given_order(t, u, e)
    both = _in_common_sums(map_nodes(sp.Tuple(*t, *u), lambda node: _in_extremes(node, e)), e)
    yield tuple(_in_counts(part, e) for part in both[: len(t)]), tuple(both[len(t) :])
    if not any(s.size.is_Integer and s.size <= _WRITTEN for s in e.samples):
        return
    both = sp.Tuple(*t, *u)
    ranked = calls(both, (Minimum, Maximum, Median, OrderStatistic, Sorted))
    for in_order in (True, False) if ranked and not calls(both, Observation) else (False,):
        yield tuple(tuple(p for part in side for p in _written(part, e, in_order)) for side in (t, u))  # type: ignore[misc]


def _given_order(t: Parts, u: Parts, e: Experiment) -> tuple[Parts, Parts]:
    """Add to the givens each symmetric function that an order statistic among them determines."""
    lists = [part for part in u if isinstance(part, Sorted)]
    if not lists:
        return t, u
    known: dict[sp.Basic, sp.Basic] = {}

    def mark(node: sp.Expr) -> sp.Expr:
        if isinstance(node, Aggregate) and is_random(node) and not any(map(is_random, nodes(node.body))):
            sample = e.samples[sample_number(node, e)]
            for given in (g for g in lists if sample_number(g, e) == sample_number(node, e)):
                labels = labelled(flattened(given.body), e.full_domain)
                if express(flattened(node.body), labels, sample.columns, data_domain(e)):
                    return known.setdefault(node, _SOME_FUNCTION(sp.Dummy(real=True)))
        return node

    targets = tuple(map_nodes(part, mark) for part in t)
    targets = tuple(part for part in targets if not _is_symmetric(part, lists, e))
    return targets, tuple(part if part in lists else map_nodes(part, mark) for part in u)


def _is_symmetric(part: sp.Expr, lists: list[sp.Expr], e: Experiment) -> bool:
    """Whether a part that is written in the observations of a small sample is a function of their order."""
    found = [node for node in nodes(part) if is_random(node)]
    if not found or not all(isinstance(node, Observation) and node.index.is_Integer for node in found):
        return False
    x, n = found[0].body, e.sample_of(found[0].body).size
    if not n.is_Integer or Sorted(x, n) not in lists or any(node.body != x for node in found):
        return False
    swaps = (
        {Observation(x, 1): Observation(x, i), Observation(x, i): Observation(x, 1)} for i in range(2, n + 1)
    )
    return all(is_zero(part - part.xreplace(swap), e.full_domain) for swap in swaps)


def _in_extremes(node: sp.Expr, e: Experiment) -> sp.Expr:
    """Write the extreme of a function that falls and then rises in the least and greatest observation."""
    if not isinstance(node, (Minimum, Maximum)) or node.body.is_Symbol:
        return node
    body, n, domain = node.body, node.size, data_domain(e)
    if isinstance(body, sp.Max if isinstance(node, Maximum) else sp.Min):
        return body.func(*(expand_sums(node.func(arg, n), domain) for arg in body.args))
    if len(columns(body)) != 1 or nodes(body):
        return node
    (x,) = columns(body)
    r = range_of(x, domain)
    for fold in folds(body, r, domain):
        if (fold.image + x).has(x) or not is_zero(body - body.xreplace({x: fold.image}), domain):
            continue
        half = beyond(fold, r, domain)
        outer, c = normal(body, half), fold.centre
        if way := direction(outer, x, half):
            farthest = sp.Max(Maximum(x, n) - c, c - Minimum(x, n), evaluate=False)
            distance = farthest if (way > 0) == isinstance(node, Maximum) else Minimum(fold.distance, n)
            return outer.xreplace({x: c + distance})
    return node


def _in_common_sums(both: sp.Tuple, e: Experiment) -> sp.Tuple:
    """Remove the linear relations among the terms of the sums."""
    domain, rule = data_domain(e), {}
    both = map_nodes(
        both,
        lambda node: total(_one_sided(node.body, domain), node.size) if isinstance(node, Total) else node,
    )
    for i, s in enumerate(e.samples):
        sums = [k for k in nodes(both) if isinstance(k, Total) and is_random(k) and not nodes(k.body)]
        bodies = sorted(
            (k.body for k in sums if sample_number(k, e) == i), key=lambda b: (size(b), order_key(b))
        )
        ranges = tuple(range_of(c, domain) for c in (*(r.symbol for r in s.covariates), *s.variables))
        if not bodies or (finite_points(ranges) is None and all(b.is_polynomial() for b in bodies)):
            continue
        found = span(bodies, ranges, domain)
        basis = [Total(bodies[j], s.size) for j in found.basis]
        for body, weights, c in zip(bodies, found.weights, found.constants, strict=True):
            if not found.pivots or not any(map(symbols, weights)):
                rule[Total(body, s.size)] = c * s.size + sp.Add(*map(sp.Mul, weights, basis))
    return both.xreplace(rule)


def _one_sided(body: sp.Expr, domain: Domain) -> sp.Expr:
    """Write the indicators of opposite statements about one column with one of them."""
    rule = {}
    for switch in calls(body, Indicator):
        relation = switch.condition
        if not relation.is_Relational:
            continue
        relation = relation.canonical
        opposite = relation.rel_op in ("!=", ">", ">=")
        x, edge = (relation := relation.negated if opposite else relation).args
        if x.is_Symbol and relation.rel_op != "==" and not (r := range_of(x, domain)).discrete:
            relation = x < edge  # the edge has no probability
        elif x.is_Symbol and relation.rel_op != "==" and r.integer and edge.is_Integer:
            edge -= relation.rel_op == "<"
            relation = sp.Eq(x, edge) if edge == r.lower else x <= edge
        rule[switch] = 1 - Indicator(relation) if opposite else Indicator(relation)
    if not rule:
        return body
    parts = []
    for key, c in terms(body.xreplace(rule), is_random).items():
        at = [p for p in sp.Mul.make_args(key) if isinstance(p, Indicator) and isinstance(p.condition, sp.Eq)]
        there = at[0] * (key / at[0]).xreplace(dict([at[0].condition.args])) if at else key
        parts.append(c * (key if there.has(sp.nan, sp.zoo) else there))
    return sp.Add(*parts)


def _in_counts(part: sp.Expr, e: Experiment) -> sp.Expr:
    """On two points, a symmetric function is one of the sum."""

    def counted(node: sp.Expr) -> sp.Expr:
        sample = e.samples[sample_number(node, e)]
        if isinstance(node, (Observation, Total)) or sample.covariates or e.support_moves():
            return node
        points = finite_points(sample.support) or ()
        if len(sample.variables) != 1 or len(points) != 2:
            return node
        return _SOME_FUNCTION(Total(sample.variables[0], sample.size), *nodes(node.body))

    return map_nodes(part, counted)


def _written(part: sp.Expr, e: Experiment, in_order: bool) -> list[sp.Expr]:
    """A part in the observations, or in the order statistics, which then take the observations' names."""

    def write(node: sp.Expr) -> sp.Basic:
        if not isinstance(node, Aggregate) or not node.size.is_Integer or node.size > _WRITTEN:
            return node
        n, sample = int(node.size), e.samples[sample_number(node, e)]
        values = [observed(node.body, i + 1) for i in range(n)]
        if n == 1:
            return values[0]
        if isinstance(node, (Total, Product)):
            return written_out(node)
        if in_order and len(sample.columns) == 1 and node.body.is_Symbol:
            if isinstance(node, (Sorted, Median)):
                return (
                    sp.Tuple(*values)
                    if isinstance(node, Sorted)
                    else (values[n // 2] + values[(n - 1) // 2]) / 2
                )
            return values[_rank(node) - 1]
        if isinstance(node, Sorted) and not isinstance(node.body, sp.Tuple) and n <= 6:
            return sp.Tuple(*(sp.Add(*(v**k for v in values)) for k in range(1, n + 1)))
        if isinstance(node, Median) and n == 2:
            return written_out(node)
        name = sp.Function(f"{type(node).__name__}{node.args[1:]}", real=True)
        return name(*flattened(sp.Tuple(*values)))

    return flattened(map_nodes(part, write))


def _rank(node: sp.Expr) -> int:
    return int(1 if isinstance(node, Minimum) else node.size if isinstance(node, Maximum) else node.rank)


def _solved(targets: Parts, givens: Parts, t: Statistic, u: Statistic) -> Derivation[bool] | None:
    """Name the nodes, and solve for them."""
    e = t.experiment
    names, domain = _named(sp.Tuple(*givens, *targets), e)
    unknowns = [name for node, name in names.items() if is_random(node)]
    both = sp.Tuple(*targets, *givens).xreplace(names)
    if both.has(sp.nan, sp.zoo):
        return None
    continuous = not any(r.discrete for s in e.samples for r in s.support)
    smooth = continuous and not calls(sp.Tuple(*givens), (*JUMPS, sp.Min, sp.Max))
    data = set(unknowns)

    def may_divide(divisor: sp.Expr) -> bool:
        # An analytic function of freely varying data is 0 with no probability.
        random = [node for node, name in names.items() if name in symbols(divisor) & data]
        kinds = {
            Observation if isinstance(k, Observation) else Aggregate
            for k in random
            if not isinstance(k, Total)
        }
        return not random or (smooth and len(kinds) < 2)

    for parts, hidden in _with_switches_named(both, unknowns, domain):
        labels = labelled(parts[len(targets) :], domain)
        found = express(parts[: len(targets)], labels, unknowns + hidden, domain, may_divide)
        if found is None or any(symbols(d) & set(hidden) for d in found.divisors):
            continue
        work, back = Work(), {name: node for node, name in names.items()}
        for n in (s.size for s in e.samples):
            if n.is_Symbol and any(p.xreplace({n: ONE}).has(sp.zoo, sp.nan) for p in both):
                require(work, n > 1, e.domain, "so that the statistic is defined")
        for divisor in found.divisors:
            if symbols(divisor).isdisjoint(unknowns):
                require_nonzero(work, divisor.xreplace(back), e.domain, "we divide by it")
        values = sp.Tuple(*found.values)
        plain = symbols(values) <= {
            *labels,
            *symbols(sp.Tuple(*t.written, *u.written)),
            *(names[k] for k in names if not is_random(k)),
        }
        if (
            plain
            and len(values) == len(t.written)
            and len(labels) == len(u.written)
            and not values.has(_SOME_FUNCTION)
        ):
            _note_formulas(work, values.xreplace(back), list(labels), t, u)
        else:
            work.note("Solve", "Solving for it shows that {} is a function of {}.", t.value, u.value)
        return work.done(True)
    return None


def _note_formulas(work: Work, values: sp.Tuple, labels: list[sp.Symbol], t: Statistic, u: Statistic) -> None:
    taken = {s.name for s in symbols(sp.Tuple(*t.written, *u.written))} | {
        r.symbol.name for r in t.experiment.domain.ranges
    }
    stem = next((c for c in "uvwz" if not any(name[0] == c for name in taken)), "u")
    short = [sp.Dummy(f"{stem}_{i + 1}" if len(labels) > 1 else stem, real=True) for i in range(len(labels))]
    formulas = values.xreplace(dict(zip(labels, short, strict=True)))
    work.note(
        "Solve", "Write {}. Then", Chain(whole(short), u.value), display=Chain(t.value, whole(formulas))
    )


def _named(expr: sp.Basic, e: Experiment) -> tuple[dict[sp.Expr, sp.Symbol], Domain]:
    """A symbol for each node, and a domain in which they have their ranges."""
    found = sorted(nodes(expr), key=lambda node: (isinstance(node, Maximum), order_key(node)))
    names = {node: with_signs("a", node, e.full_domain) for node in found}
    domain = e.domain
    for node, name in names.items():
        if isinstance(node, (Total, Product, Sorted)) or not node.body.is_Symbol:
            continue
        r = range_of(node.body, data_domain(e))
        if any(map(columns, (r.lower, r.upper))):
            continue
        least = names.get(Minimum(node.body, node.size)) if isinstance(node, Maximum) else None
        domain = domain.over(
            Range(name, least or r.lower, r.upper, bool(least) or r.lower_closed, r.upper_closed)
        )
    return names, domain


def _with_switches_named(
    both: sp.Tuple, unknowns: list[sp.Symbol], domain: Domain
) -> Iterator[tuple[sp.Tuple, list[sp.Symbol]]]:
    """The parts as they are, and then with each call that we cannot undo as one more unknown."""
    kinds = (*KINKS, *JUMPS, sp.core.function.AppliedUndef)
    if not calls(both, kinds):
        yield both, []
        return
    yield normal(both, domain), []
    names: dict[object, sp.Symbol] = {}
    varies = holding(*unknowns)

    def name(call: sp.Expr) -> sp.Expr:
        if not varies(call):
            return call
        if not isinstance(call, (sp.Min, sp.Max)):
            return names.setdefault(call, with_signs("b", call, domain))
        way = 1 if isinstance(call, sp.Max) else -1
        shift, scale, args = _greatest([way * arg for arg in call.args], unknowns, domain)
        if len(args) > 1:
            args = frozenset([names.setdefault(args, with_signs("b", sp.Max(*args, evaluate=False), domain))])
        return way * (shift + scale * next(iter(args)))

    rule = {call: name(call) for call in _outermost(both, kinds)}
    yield both.xreplace(rule), list(names.values())


def _outermost(expr: sp.Basic, kinds: tuple[type, ...]) -> list[sp.Expr]:
    return (
        [expr] if isinstance(expr, kinds) else [call for arg in expr.args for call in _outermost(arg, kinds)]
    )


def _greatest(
    args: list[sp.Expr], unknowns: list[sp.Symbol], domain: Domain
) -> tuple[sp.Expr, sp.Expr, frozenset[sp.Expr]]:
    """A maximum as shift + scale * max(arguments), in one spelling."""
    flat = []
    while args:
        c, core = (arg := args.pop()).as_coeff_Mul()
        if isinstance(core, sp.Abs) and c > 0:
            args += [c * core.args[0], -c * core.args[0]]
        elif isinstance(core, sp.Max if c > 0 else sp.Min):
            args += [c * inner for inner in core.args]
        elif arg not in flat:
            flat.append(arg)
    for arg in list(flat):
        if any(other != arg and decide(other >= arg, domain) for other in flat):
            flat.remove(arg)
    lines = [terms(arg, holding(*unknowns)) for arg in flat]
    key = min((k for line in lines for k in line if k is not ONE), key=order_key, default=ONE)
    line = next(line for line in lines if key in line)
    scale = (
        line[key] if is_positive(line[key], domain) else -line[key] if is_negative(line[key], domain) else ONE
    )
    shift = line.get(ONE, ZERO)
    return shift, scale, frozenset(expanded(factor((arg - shift) / scale)) for arg in flat)
