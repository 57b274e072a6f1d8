"""The time limit of a question. It can end a question in `Undecided`, and never chooses a route.

The clock is read whenever work is counted (`budget`). SymPy's own loops count nothing, so where threads
exist a timer backs that up: a little after the limit it raises in the working thread, as Ctrl-C would.
"""

from __future__ import annotations

import _thread
import ctypes
import math
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, TypeVar

from symstat.core import budget
from symstat.core.errors import Undecided
from symstat.core.steps import Step

T = TypeVar("T")

_GRACE = 0.25  # seconds past the limit that the timer leaves for the question to stop by itself
_REPEAT = 0.05  # an exception that lands in a finaliser is lost, so the timer insists
_QUIET, _TICK = 1.5, 0.5  # seconds before progress is shown, and between its lines
progress: Callable[[], Any] | None = None  # the front end's maker of something with show() and clear()
_trail: ContextVar[list[Step] | None] = ContextVar("trail", default=None)


class _Expired(BaseException):
    """Not an `Exception`, so that no handler on the way can take it."""


def record(step: Step) -> None:
    """Remember a step, so that a question that runs out of time can say how far it got."""
    trail = _trail.get()
    if trail is not None:
        trail.append(step)


def within(seconds: float | None, job: Callable[[], T]) -> T:
    """Return `job()`, or raise `Undecided` after `seconds`. None is no limit.

    A question that is asked inside another runs on that one's clock.
    """
    if _trail.get() is not None:
        return job()
    trail: list[Step] = []
    line = progress() if progress else None
    start, limit, next_line = time.monotonic(), math.inf if seconds is None else seconds, _QUIET

    def poll() -> None:
        nonlocal next_line
        spent = time.monotonic() - start
        if spent >= limit:
            raise _Expired
        if line and spent >= next_line:
            next_line = spent + _TICK
            line.show(spent, seconds, trail[-1] if trail else None)

    timer, outer = _Timer(), budget.meter()
    try:
        try:
            _trail.set(trail)
            budget.current.set(budget.Meter(poll))
            timer.start(limit + _GRACE)
            return job()
        finally:
            timer.running = False  # set before any call, as an exception can arrive only at one
            timer.stop()
    except _Expired:
        raise Undecided("No answer within the time limit of {} s.", f"{seconds:g}", steps=trail) from None
    finally:
        _trail.set(None)
        budget.current.set(outer)
        if line:
            line.clear()


class _Timer:
    """Raises `_Expired` in the thread that made it."""

    def __init__(self) -> None:
        self.running = True
        self._worker = threading.get_ident()
        self._gate, self._stopped = threading.Lock(), threading.Lock()
        self._stopped.acquire()

    def start(self, seconds: float) -> None:
        if seconds < threading.TIMEOUT_MAX:
            with suppress(RuntimeError):  # there are no threads here, as in a browser
                # `Thread.start` would wait for the timer to run, which takes as long as a small question.
                _thread.start_new_thread(self._watch, (seconds,))

    def stop(self) -> None:
        with self._gate:  # an exception already on its way arrives here
            self._stopped.release()

    def _watch(self, wait: float) -> None:
        while not self._stopped.acquire(timeout=wait):
            with self._gate:
                if not self.running:
                    return
                if not self._is_importing():
                    interrupt = ctypes.pythonapi.PyThreadState_SetAsyncExc
                    interrupt(ctypes.c_ulong(self._worker), ctypes.py_object(_Expired))
            wait = _REPEAT

    def _is_importing(self) -> bool:
        """A module whose import is interrupted stays broken for the rest of the process."""
        frame = sys._current_frames().get(self._worker)
        while frame and frame.f_code is not within.__code__:
            if frame.f_globals.get("__name__") == "importlib._bootstrap":
                return True
            frame = frame.f_back
        return False
