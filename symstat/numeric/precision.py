"""The one way to set FLINT's precision, which all the threads of a process share."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import flint

_turn = threading.RLock()


@contextmanager
def ball_precision(bits: int) -> Iterator[None]:
    """Work on balls with this many bits. Other threads wait, so keep the block short."""
    with _turn:
        before = flint.ctx.prec
        try:
            flint.ctx.prec = bits
            yield
        finally:
            flint.ctx.prec = before
