"""What a judge says of a flight."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from lander_cli.model.schema import known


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
class RuleCheck(Check):
    """One rule. `limit` is its text, `value` whether it held, and `t` when it had least room."""

    limit: str  # type: ignore[assignment]
    t: float | None = None


@dataclass(frozen=True)
class Verdict:
    outcome: str
    reasons: tuple[str, ...] = ()
    checks: tuple[Check | RuleCheck, ...] = ()
    touchdown: Mapping[str, float | None] | None = None
    score: float | None = None


# The next two take plain numbers, or arrays of them with one entry a flight.


def below(name: str, value: Any, limit: Any, unit: str = "") -> Check:
    return Check(name, value, limit, limit - value, value < limit, unit)


def at_least(name: str, value: Any, limit: Any, unit: str = "") -> Check:
    return Check(name, value, limit, value - limit, value >= limit, unit)


def single_check(check: Check, measured: bool = True) -> Check:
    """Convert one flight's check to plain values, with None for what the flight has no data for."""
    if not measured or (number := known(check.value)) is None:
        return replace(check, value=None, margin=None, passed=None)
    value = bool(check.value) if isinstance(check.limit, bool) else number
    return Check(
        check.name, value, check.limit, known(check.margin), bool(check.passed), check.unit
    )
