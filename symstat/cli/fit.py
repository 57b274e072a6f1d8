"""`symstat fit` estimates from a data file."""

from __future__ import annotations

import argparse
import json
from typing import Any

from symstat.cli.common import OK, declare_model, model_from
from symstat.core.claims.estimation import UnboundedLikelihood
from symstat.core.errors import InputError, NotApplicable
from symstat.core.fits import ACCEPT_LOCAL, OnlyLocal

NO_ESTIMATE = 1


def declare(commands: argparse._SubParsersAction) -> None:
    fit = commands.add_parser(
        "fit",
        help="maximum likelihood estimates and standard errors from a CSV file",
        epilog='example: symstat fit "lam*exp(-lam*x)" times.csv --support "x > 0" --params "lam > 0"',
        allow_abbrev=False,
    )
    fit.set_defaults(run=_fit, undecided=NO_ESTIMATE)
    declare_model(fit)
    add = fit.add_argument
    add("file", nargs="?", help="a CSV file, with a column for each variable and covariate")
    add("--data", metavar="FILE", help="the same, as an option")
    add("--method", help="newton, scoring or em (default: newton, where the likelihood is smooth)")
    add("--status", metavar="COLUMN", help="is 1 where the value was observed, and 0 where right-censored")
    add("--at", metavar="VALUES", help="constants, and parameters to hold fixed, such as 'm = 10; c = 2'")
    add("--start", metavar="VALUES", help="such as 'a = 1; b = 2' (default: found by a search)")
    add("--local", action="store_true", help="accept a peak although the likelihood is higher elsewhere")
    add("--max-iterations", type=int, metavar="COUNT")
    add("--peaks", action="store_true", help="list the local maxima instead")
    style = fit.add_mutually_exclusive_group()
    style.add_argument("--steps", action="store_true", help="print the working and the iterations too")
    style.add_argument("--latex", action="store_true", help="print the working as LaTeX")
    style.add_argument("--json", action="store_true", help="print one JSON object")


def _values(text: str | None, option: str) -> dict[str, str] | None:
    if text is None:
        return None
    pairs = [
        [side.strip() for side in part.split("=")]
        for part in text.replace(",", ";").split(";")
        if part.strip()
    ]
    if not all(len(pair) == 2 and all(pair) for pair in pairs) or len(dict(pairs)) < len(pairs):
        raise InputError(f"{option} takes one value for each name, as in 'a = 1.5; b = 2'.")
    return dict(pairs)


def _fit(options: argparse.Namespace) -> int:
    if (options.file is None) == (options.data is None):
        raise InputError("Give one data file, after the density or with --data.")
    model, path = model_from(options), options.file or options.data
    shared = {"status": options.status, "at": _values(options.at, "--at")}
    chosen = {name: getattr(options, name) for name in ("method", "local", "max_iterations")}
    found: Any
    try:
        if options.peaks:
            found = model.peaks(path, **shared)
        else:
            found = model.fit(path, start=_values(options.start, "--start"), **chosen, **shared)
    except (OnlyLocal, NotApplicable) as error:
        if isinstance(error, NotApplicable) and not isinstance(error.claim, UnboundedLikelihood):
            raise
        advice = ACCEPT_LOCAL.format
        raise InputError(str(error).replace(advice("local=True"), advice("--local"))) from None
    if options.json:
        print(json.dumps(({"peaks": list(found)} if options.peaks else {}) | found.as_dict(), indent=2))
    else:
        print(found.latex() if options.latex else found.text() if options.steps else found)
    return OK
