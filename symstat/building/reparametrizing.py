"""The same family in other parameters."""

from __future__ import annotations

from typing import Any

from symstat.building.setting import Setting


def reparametrized(setting: Setting, equations: Any, params: Any) -> Setting:
    raise NotImplementedError
