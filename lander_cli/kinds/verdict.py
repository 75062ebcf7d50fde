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

    # These two take plain numbers, or arrays of them with one entry a flight.

    @classmethod
    def below(cls, name: str, value: Any, limit: Any, unit: str = "") -> "Check":
        return cls(name, value, limit, limit - value, value < limit, unit)

    @classmethod
    def at_least(cls, name: str, value: Any, limit: Any, unit: str = "") -> "Check":
        return cls(name, value, limit, value - limit, value >= limit, unit)

    def unjudged(self) -> "Check":
        return replace(self, value=None, margin=None, passed=None)

    def judged(self) -> "Check":
        """With None for each NaN, which stands for what an imported flight lacks."""
        if (number := known(self.value)) is None:
            return self.unjudged()
        value = self.value if isinstance(self.value, bool) else number
        return replace(self, value=value, margin=known(self.margin), passed=bool(self.passed))


def known(value: Any) -> float | None:
    return None if isnan(value) else float(value)


@dataclass(frozen=True)
class Verdict:
    outcome: str
    reasons: tuple[str, ...] = ()
    checks: tuple[Check, ...] = ()
    touchdown: Mapping[str, float | None] | None = None
