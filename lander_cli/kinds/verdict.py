"""What a judge says of a flight."""

from collections.abc import Mapping
from dataclasses import dataclass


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
