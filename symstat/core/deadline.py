"""The time limit.

A timer thread raises an exception inside the thread that is working, as Ctrl-C would. That needs no
signals, works in any thread, and stops SymPy's own loops as well as ours.
"""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

from symstat.core.errors import Undecided
from symstat.core.steps import Step

T = TypeVar("T")

_REPEAT = 0.05  # an exception that lands in a finaliser is lost, so the timer insists
_trail: ContextVar[list[Step] | None] = ContextVar("trail", default=None)


def record(step: Step) -> None:
    """Remember a step, so that a question that runs out of time can say how far it got."""
    trail = _trail.get()
    if trail is not None:
        trail.append(step)


def within(seconds: float | None, work: Callable[[], T]) -> T:
    """Return `work()`, or raise `Undecided` after `seconds`. Limits nest; None is no limit."""
    if seconds is None:
        return work()

    class Expired(BaseException):
        """Not an `Exception`, so that no handler on the way, nor an inner limit, can take it."""

    worker = ctypes.c_ulong(threading.get_ident())
    interrupt = ctypes.pythonapi.PyThreadState_SetAsyncExc
    gate, finished = threading.Lock(), threading.Event()
    running = True

    def watch() -> None:
        wait = seconds
        while not finished.wait(min(wait, threading.TIMEOUT_MAX)):
            with gate:
                if not running:
                    return
                interrupt(worker, ctypes.py_object(Expired))
            wait = _REPEAT

    outer = _trail.get()
    trail: list[Step] = [] if outer is None else outer
    _trail.set(trail)
    try:
        try:
            threading.Thread(target=watch, daemon=True).start()
            return work()
        finally:
            running = False
            with gate:  # an exception already on its way arrives here, inside the outer try
                finished.set()
    except Expired:
        raise Undecided("No answer within the time limit of {} s.", f"{seconds:g}", steps=trail) from None
    finally:
        _trail.set(outer)
