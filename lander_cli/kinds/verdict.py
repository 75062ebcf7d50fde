"""What a judge says of a flight."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import isnan
from typing import Any


@dataclass(frozen=True)
class Check:
    """One limit. `margin` is the room that was left, negative when the limit is broken.

    `passed` is None when the flight has no data to judge it by.
    """

    name: str
    value: float | bool | None
    limit: float | bool
    margin: float | None
    passed: bool | None
    unit: str = ""


@dataclass(frozen=True)
class Verdict:
    outcome: str
    reasons: tuple[str, ...] = ()
    checks: tuple[Check, ...] = ()
    touchdown: Mapping[str, float | None] | None = None


# The next two take plain numbers, or arrays of them with one entry a flight.


def below(name: str, value: Any, limit: Any, unit: str = "") -> Check:
    return Check(name, value, limit, limit - value, value < limit, unit)


def at_least(name: str, value: Any, limit: Any, unit: str = "") -> Check:
    return Check(name, value, limit, value - limit, value >= limit, unit)


def judged(check: Check, measured: bool = True) -> Check:
    """In plain Python values, with None for whatever an imported flight has no data for."""
    if not measured or (number := known(check.value)) is None:
        return replace(check, value=None, margin=None, passed=None)
    value = check.value if isinstance(check.value, bool) else number
    margin, passed = known(check.margin), bool(check.passed)
    return Check(check.name, value, check.limit, margin, passed, check.unit)


def known(value: Any) -> float | None:
    return None if isnan(value) else float(value)
