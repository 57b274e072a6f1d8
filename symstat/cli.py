"""The command line: `symstat derive` works through one model."""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.metadata import version

from symstat.core.errors import InputError, NotApplicable, Undecided
from symstat.model import Model
from symstat.render.solutions import TexWriter, Writer
from symstat.result.report import Report
from symstat.result.worked import Worked

OK, UNDECIDED, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130
Part = tuple[str, str, Worked]  # its name, how it ended, and the working

_PARTS: dict[str, Callable[[Model, argparse.Namespace], Worked]] = {
    "likelihood": lambda m, o: m.likelihood(),
    "sufficient": lambda m, o: m.sufficient(),
    "minimal_sufficient": lambda m, o: m.minimal_sufficient(),
    "exponential_family": lambda m, o: m.exponential_family(),
    "score": lambda m, o: m.score(),
    "information": lambda m, o: m.information(),
    "crlb": lambda m, o: m.crlb(o.target),
    "mle_equations": lambda m, o: m.mle_equations(),
    "mle": lambda m, o: m.mle(o.target),
    "rao_blackwell": lambda m, o: m.rao_blackwell(o.estimator),
    "umvue": lambda m, o: m.umvue(o.target),
}
_PREAMBLE = r"""\documentclass{article}
\usepackage{amsmath}
\addtolength{\textwidth}{3cm}\addtolength{\hoffset}{-1.5cm}
\addtolength{\textheight}{3cm}\addtolength{\voffset}{-1.5cm}
\setlength{\parindent}{0pt}\setlength{\emergencystretch}{3em}
\begin{document}"""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="symstat", description="Symbolic derivations for mathematical statistics."
    )
    parser.add_argument("--version", action="version", version=f"symstat {version('symstat')}")
    derive = parser.add_subparsers(dest="command", required=True).add_parser(
        "derive",
        help="sufficiency, exponential form, information, the MLE and the UMVUE, with the steps",
        epilog='example: symstat derive "theta*x^(theta-1)" --support "0 < x < 1" --params "theta > 0"',
        allow_abbrev=False,
    )
    add = derive.add_argument
    add("density", help="the pdf or pmf of one observation, as plain text or LaTeX")
    add("--support", help="such as '0 < x < 1' or 'x = 0, 1, ...'")
    add("--params", help="the unknowns, such as 'mu real; sigma > 0'")
    add("--known", help="constants, such as 'm = 1, 2, ...'")
    add("--covariates", help="known values that differ by observation, such as 't > 0'")
    add("--latent", help="variables of the support that are not observed")
    add("--n", help="the sample size: a whole number or a name (default: n)")
    add("--normalize", action="store_true", help="derive the constant of the density")
    add("--target", help="the function of the parameters to estimate (default: the parameters)")
    add("--estimator", help="a statistic to improve by Rao-Blackwell, such as 'I(X1 = 0)'")
    add("--only", metavar="PARTS", help=f"some of {', '.join(_PARTS)}, with commas between")
    add("--time-limit", type=float, metavar="SECONDS", help="for each part (default: 10)")
    style = derive.add_mutually_exclusive_group()
    style.add_argument("--latex", action="store_true", help="print a LaTeX document")
    style.add_argument("--json", action="store_true", help="print one JSON object")
    return parser


def _chosen(options: argparse.Namespace) -> list[str]:
    if options.only is None:
        return [name for name in _PARTS if name != "rao_blackwell" or options.estimator is not None]
    names = options.only.replace("-", "_").replace(",", " ").split()
    if not names or not set(names) <= set(_PARTS):
        raise InputError(f"--only takes some of {', '.join(_PARTS)}.")
    if "rao_blackwell" in names and options.estimator is None:
        raise InputError("rao_blackwell needs --estimator.")
    return names


def _model(options: argparse.Namespace) -> Model:
    """The model, with every argument read, so that bad input prints nothing else."""
    names = ("density", "support", "params", "known", "covariates", "latent", "n", "normalize", "time_limit")
    model = Model(**{name: getattr(options, name) for name in names})
    if not model.params:
        raise InputError("Declare the unknown parameters with --params.")
    question = model._question("")
    for name, reader in (("target", question.target), ("estimator", question.estimator)):
        if getattr(options, name) is not None:
            try:
                question.run(partial(reader, getattr(options, name)))
            except InputError as error:
                raise InputError(f"In --{name}: {error}") from None
            except (NotApplicable, Undecided):
                continue  # each part that needs it will say so
    return model


def _worked(model: Model, names: list[str], options: argparse.Namespace) -> Iterator[Part]:
    for name in names:
        try:
            yield name, "answered", _PARTS[name](model, options)
        except NotApplicable as error:
            yield name, "not_applicable", error.derivation
        except Undecided as error:
            yield name, "undecided", error.derivation


def _derive(options: argparse.Namespace) -> int:
    names, model = _chosen(options), _model(options)
    report: dict[str, dict[str, object]] = {}
    if not options.json:
        print(f"{_PREAMBLE}\n\\section*{{Model}}\n{model.latex()}" if options.latex else model)
    status, shown = OK, Report(TexWriter if options.latex else Writer)
    for name, ending, worked in _worked(model, names, options):
        status = UNDECIDED if ending == "undecided" else status
        if options.json:
            report[name] = {"status": ending, **worked.as_dict()}
        else:
            print("\n" + shown.section(worked), flush=True)
    if options.json:
        print(json.dumps({"model": {"text": str(model), "latex": model.latex()}, "parts": report}, indent=2))
    elif options.latex:
        print(r"\end{document}")
    return status


def _shielded(arguments: Sequence[str]) -> list[str]:
    """argparse takes `-theta<x<theta` for an option; with a space before it, it is a value."""
    return [f" {a}" if a.startswith("-") and a[1:2] != "-" and a != "-h" else a for a in arguments]


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(_shielded(sys.argv[1:] if arguments is None else arguments))
    try:
        return _derive(options)
    except (InputError, NotApplicable, Undecided) as error:
        print(f"symstat: {error}", file=sys.stderr)
        return UNDECIDED if isinstance(error, Undecided) else BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # the reader, such as head, has gone; without this Python complains again as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return OK
