"""The first crossing of a function that need not be monotone."""

from __future__ import annotations

from symstat.core.nodes.implicit import Least


class FirstRoot(Least):
    """The least point of one real range at which e1 is at least 0, or else its top.

    e1 may fall again after its crossing.
    """
