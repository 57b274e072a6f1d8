"""Which arguments prove which claim."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from symstat.core.arguments import Argument, Earlier
from symstat.core.budget import SECOND
from symstat.core.claims import general
from symstat.core.derivation import Derivation
from symstat.core.experiment import Experiment
from symstat.solutions.page import Page

Writer = Callable[[Page, Any, Any], None]
_WORK_FOR_AN_ARGUMENT = 4 * SECOND

# By the type of the claim, or of the value where there is no claim. The lightest argument comes first.
WRITERS: dict[type, tuple[Writer, ...]] = {
    # The design card
    # Laws, limits, tests, intervals, Bayes and risk
}

# Yes-or-no questions, by `Decision.question`.
DECISIONS: dict[str, tuple[Writer, ...]] = {}


def argued(
    e: Experiment, derivation: Derivation[Any], subjects: Sequence[Any], earlier: Earlier
) -> Argument | None:
    """The first argument for an answer or a refusal that goes through."""
    claim, value = derivation.claim, derivation.value
    if isinstance(claim, general.Decision):
        writers = DECISIONS.get(claim.question, ())
    else:
        kinds = (*type(claim).__mro__, *type(value).__mro__)
        writers = next((WRITERS[kind] for kind in kinds if kind in WRITERS), ())
    for write in writers:
        page = Page(e, derivation, subjects, earlier)
        if page.attempt(partial(_written, write, page, claim, value), _WORK_FOR_AN_ARGUMENT):
            return page.argument()
    return None


def _written(write: Writer, page: Page, claim: object, value: object) -> bool:
    write(page, claim, value)
    return True
