"""Formulas as source code. Nothing that the user typed reaches it but as an identifier."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

import sympy as sp

from symstat.core.domain import Range
from symstat.core.errors import Undecided
from symstat.core.nodes.implicit import Root
from symstat.core.nodes.samples import Column, Index, Observation, SampleNode
from symstat.export.languages import Language
from symstat.export.vocabulary import SPELLINGS
from symstat.notation.tokens import key

_TOOLS = ("np", "special", "integrate", "optimize", "root", "pick")
_EXACT = 2**53


class Writer:
    """Statistics become the `lines` before a formula. The user's names come first, and ours give way."""

    def __init__(self, language: type[Language], symbols: Iterable[sp.Symbol]) -> None:
        self.language = language
        self.names: dict[sp.Basic, str] = {}
        self._taken = set(language.reserved)
        for symbol in symbols:
            self.names[symbol] = self.fresh(symbol.name)
        self.tools = {tool: self.fresh(tool) for tool in _TOOLS}
        self.used: set[str] = set()
        self.lines: list[str] = []
        self.broadcasts = True  # false once an integral, a series or a root needs single values
        self.spans = False  # whether a statistic holds a name
        self._bound: list[sp.Basic] = []
        self._in_statistic = False
        writer = self

        class Printer(language.printer):  # type: ignore[name-defined]
            def _print(self, expr: Any, **options: Any) -> str:
                own = writer._own(expr) if isinstance(expr, sp.Basic) else None
                return super()._print(expr, **options) if own is None else own

        self._printer = Printer()

    def fresh(self, wanted: str) -> str:
        name = re.sub(
            r"[^A-Za-z0-9_]", "", wanted if wanted.isidentifier() and wanted.isascii() else key(wanted)
        )
        name = name if name[:1].isalpha() else "v" + name
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name

    def filled(self, template: str, *parts: str) -> str:
        self.used.update(re.findall(r"\{([a-z]+)\}", template))
        return template.format(*parts, **self.tools)

    def form(self, name: str, *parts: str) -> str:
        return self.filled(self.language.forms[name], *parts)

    def code(self, expr: sp.Basic) -> str:
        return self._printer._print(expr)

    def _own(self, expr: sp.Basic) -> str | None:
        """None for arithmetic, which is left to SymPy."""
        if expr in self.language.constants:
            return self.filled(self.language.constants[expr])
        if isinstance(expr, (sp.Symbol, SampleNode)):
            name = self.names[expr] if expr in self.names else self._statistic(expr)
            return self.form("across", name) if self._in_statistic and not isinstance(expr, Column) else name
        if isinstance(expr, sp.Rational):
            if max(abs(expr.p), expr.q) >= _EXACT:
                return str(sp.Float(expr, 17))
            return str(expr.p) if expr.q == 1 else f"{expr.p}/{expr.q}"
        if isinstance(expr, sp.Pow):
            return self._power(expr)
        if isinstance(expr, (sp.Add, sp.Mul)):
            return None
        if isinstance(expr, sp.Rel):
            return f"({self.code(expr.lhs)} {expr.rel_op} {self.code(expr.rhs)})"
        if isinstance(expr, (sp.And, sp.Or)):
            return "(" + (" & " if isinstance(expr, sp.And) else " | ").join(map(self.code, expr.args)) + ")"
        if isinstance(expr, sp.Not):
            return f"({self.form('not', self.code(expr.args[0]))})"
        if isinstance(expr, sp.Piecewise):
            rest = self.form("nan")
            for value, case in reversed(expr.args):
                value = self.code(value)
                rest = value if case is sp.true else self.form("choose", self.code(case), value, rest)
            return rest
        if isinstance(expr, (sp.Integral, sp.Sum, Root)) and not self._in_statistic:
            return self._root(expr) if isinstance(expr, Root) else self._total(expr)
        return self._call(expr)

    def _power(self, power: sp.Pow) -> str:
        if power.exp == sp.S.Half:
            return self.form("sqrt", self.code(power.base))
        base, k = (self.code(part) for part in power.args)
        base, k = (f"({shown})" if re.search(r"[-+*/^ ]", shown) else shown for shown in (base, k))
        return f"{base}{('**', '^')[self.language.column]}{k}"

    def _call(self, call: sp.Basic) -> str:
        template = SPELLINGS.get(type(call), (None, None))[self.language.column]
        arguments = [*call.args, sp.S.Zero][:2] if isinstance(call, sp.LambertW) else call.args
        if isinstance(call, (sp.Max, sp.Min)) and len(arguments) > 2:
            arguments = [arguments[0], call.func(*arguments[1:], evaluate=False)]
        if (
            template is None
            or len({*re.findall(r"\{(\d)\}", template)}) != len(arguments)
            or (isinstance(call, (sp.polygamma, sp.expint)) and not arguments[0].is_Integer)
            or (self.language.column and call.has(sp.I) and not isinstance(call, (sp.exp, sp.log)))
        ):
            raise self._missing(call)
        return self.filled(template, *map(self.code, arguments))

    def _missing(self, part: sp.Basic) -> Undecided:
        return Undecided(f"We have no {self.language.__name__} for {{}}. function() evaluates it.", part)

    def _statistic(self, node: sp.Basic) -> str:
        """It is computed once, unless it holds a variable of integration or an unknown."""
        if type(node) not in self.language.statistics or isinstance(node.args[0], sp.Tuple):
            raise self._missing(node)
        outer, self._in_statistic = self._in_statistic, False
        for index in node.args[0].atoms(Index) - self.names.keys():
            self.names[index] = self.fresh("i")
            size = node.args[1] if isinstance(node, Observation) else node.args[-1]
            self.lines.append(self.form("assign", self.names[index], self.form("index", self.code(size))))
            self.broadcasts = False
        rank = self.code(node.args[1])
        self._in_statistic = True
        body = self.code(node.args[0])
        self._in_statistic = outer
        self.spans |= any(
            not isinstance(s, Column) and s not in node.args[1:] for s in node.args[0].free_symbols
        )
        shown = self.filled(self.language.statistics[type(node)], body, rank)
        if node.has(*self._bound):
            return shown
        self.names[node] = self.fresh(f"s{len(self.lines) + 1}")
        self.lines.append(self.form("assign", self.names[node], shown))
        return self.names[node]

    def _within(self, variable: sp.Symbol, body: sp.Basic) -> tuple[str, str]:
        if variable not in self.names:
            self.names[variable] = self.fresh(variable.name)
        self.broadcasts = False
        self._bound.append(variable)
        shown = self.code(body)
        self._bound.pop()
        return self.names[variable], shown

    def _total(self, total: sp.Basic) -> str:
        body, (variable, lower, upper), *more = total.args
        endless = isinstance(total, sp.Sum) and (lower.is_infinite or upper.is_infinite)
        if more or endless or (isinstance(total, sp.Integral) and body.has(sp.Piecewise)):
            raise self._missing(total)
        (name, term), ends = self._within(variable, body), (self.code(lower), self.code(upper))
        if isinstance(total, sp.Sum):
            return self.form("sum", name, term, *ends)
        if self.language.column == 0:  # a Python float raises where NumPy's gives inf
            term = f"({self.form('function', name, term)})({self.filled('{np}.float64({0})', name)})"
        return self.form("integral", self.form("function", name, term), *ends)

    def _root(self, root: Root) -> str:
        """The search runs over the whole line, which is mapped to the range of the unknown."""
        r, *more = root.ranges
        if more or r.discrete or root.equations[0].has(sp.Piecewise):
            raise self._missing(root)
        if root not in self.names:
            z = sp.Dummy("z", real=True)
            equation = self.form("function", *self._within(r.symbol, root.equations[0]))
            name, place = self._within(z, _onto(r, z))
            found = self.filled("{root}({0})", self.form("function", name, f"({equation})({place})"))
            shown = f"({self.form('function', name, place)})({found})"
            if root.has(*self._bound):
                return shown
            self.names[root] = self.fresh(r.symbol.name + "_root")
            self.lines.append(self.form("assign", self.names[root], shown))
        return self.names[root]


def _onto(r: Range, z: sp.Symbol) -> sp.Expr:
    if r.lower.is_infinite:
        return z if r.upper.is_infinite else r.upper - sp.exp(z)
    return r.lower + (sp.exp(z) if r.upper.is_infinite else (r.upper - r.lower) / (1 + sp.exp(-z)))
