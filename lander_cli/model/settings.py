"""The mission keys that every kind shares."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    Strict,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    WrapValidator,
)

from lander_cli.numerics.jit import floor

MAX_FRAMES = 10_000_000
EXACT_INTEGER = 2**53  # a float64, and so JavaScript, may round any larger one

BUILT_IN_PILOTS = ("auto", "apollo")

T = TypeVar("T")
# An array. Only its first fault is reported, since listing a million takes a long time.
Entries = Annotated[tuple[T, ...], Field(fail_fast=True)]

# Strict, so that `true` or "9.8" is never quietly taken for a number.
Number = Annotated[float, Strict()]
Positive = Annotated[float, Field(strict=True, gt=0)]
NotNegative = Annotated[float, Field(strict=True, ge=0)]
# Within this many metres a float64 still resolves a micrometre, which contact relies on.
FARTHEST = 1e9
Coordinate = Annotated[float, Field(strict=True, ge=-FARTHEST, le=FARTHEST)]
Share = Annotated[float, Field(strict=True, ge=0, le=1)]
Size = Annotated[float, Field(strict=True, ge=0, le=1e6)]
Seconds = Annotated[float, Field(strict=True, ge=0, le=1e9)]
Signed = Annotated[float, Field(strict=True, ge=-1e6, le=1e6)]
CaseSeed = Annotated[int, Field(strict=True, ge=0, lt=2**32)]
Flag = Annotated[bool, Strict()]
Source = str | Annotated[int, Strict()]  # a table's column: its header, or its number from 1


def _param(value: Any, check: ValidatorFunctionWrapHandler) -> Any:
    """Take text, a boolean or an array as it is, and check anything else as a number.

    An integer that a float would round stays an integer.
    """
    if isinstance(value, list | tuple):
        return [each if type(each) is int else _param(each, check) for each in value]
    exact = type(value) is int and EXACT_INTEGER < abs(value) < 2**64
    return value if exact or isinstance(value, str | bool) else check(value)


Param = Annotated[
    Number,
    WrapValidator(_param),
    PlainSerializer(lambda value: value),
    WithJsonSchema({"type": ["number", "string", "boolean", "array"]}),
]


@dataclass(eq=False)
class SettingError(Exception):
    """A key whose value is impossible beside the others. The loader adds where it was written."""

    key: str
    cause: str
    remedy: str


class UnknownKey(SettingError):
    def __init__(self, key: str, remedy: str) -> None:
        super().__init__(key, "unknown key", remedy)


class Limit(NamedTuple):
    """Annotates a key of `[limits]` with the column, or other measure, that it bounds.

    A `max_` key bounds the measure's size, and a `min_` key its value.
    """

    measure: str
    unit: str = ""


class KeyTable(BaseModel):
    """One table of a mission file."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class RuleLimits(KeyTable):
    """The part of `[limits]` that every kind has: conditions by name."""

    always: dict[str, str] | None = None
    at_end: dict[str, str] | None = None
    # On an engine, the limits that count as rules. Loading fills in those that the user wrote.
    enforced: Entries[str] | None = None


class Sim(KeyTable):
    rate: Annotated[float, Field(strict=True, ge=1e-3, le=1e6)] = 60.0
    substeps: Annotated[int, Field(strict=True, ge=1, le=1000)] = 1
    max_time: Positive = 600.0
    integrator: Literal["semi-implicit", "trapezoid"] = "semi-implicit"
    pilot_rate: Positive | None = None  # a Python pilot's decisions a second

    def frame_at(self, t: Any) -> Any:
        """Return the frame of a time, or of an array of times, as a whole float.

        The nudge puts a time that is half a frame in decimal, but a hair less in binary, on the
        later frame.
        """
        nudged = t * self.rate + 0.5 + 1e-6
        return np.floor(nudged) if isinstance(nudged, np.ndarray) else floor(nudged)

    @property
    def last_frame(self) -> int:
        return int(self.frame_at(self.max_time))

    def is_over_at(self, t: Any) -> Any:
        """Whether a flight has timed out. An imported flight's rows need not be frames."""
        return self.frame_at(t) >= self.last_frame


class InputTable(KeyTable):
    """How to read `inputs`, where its header does not tell."""

    map: dict[str, Source] = Field(default_factory=dict)
    scale: dict[str, Number] = Field(default_factory=dict)
    offset: dict[str, Number] = Field(default_factory=dict)
    decimal: str | None = None
    rows: str | None = None
    rate: Positive | None = None
    sort: Flag = False
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    sheet: str | None = None


class Mission(KeyTable):
    """All that decides a flight. Each kind adds its own tables."""

    kind: str = "lander"
    name: Annotated[str, Field(min_length=1, max_length=200)] = "mission"
    inputs: str | None = None
    pilot: str | None = None
    expect: str = ""
    score: str | None = None
    # How videos look: a built-in theme or a file. It has no effect on the flight.
    theme: Annotated[str, Field(min_length=1, max_length=4096)] | None = None
    seed: Annotated[int, Field(strict=True, ge=-(2**63), lt=2**63)] = 0
    sim: Sim = Sim.model_construct()
    # Set by a mission that is written for an engine, and by `--engine`.
    engine_protocol: Annotated[int, Field(strict=True, ge=2, le=2)] | None = None
    params: dict[str, Param] = Field(default_factory=dict)
    keys: dict[str, dict[str, Number]] = Field(default_factory=dict)
    table: InputTable | None = None
    script: Annotated[list[dict[str, Any]], Field(fail_fast=True)] | None = None

    @property
    def for_engine(self) -> bool:
        """Whether an engine flies it, with its own columns, controls, ground and verdict."""
        return self.engine_protocol is not None

    @property
    def python_pilot(self) -> str | None:
        """`pilot`, unless that is a built-in one."""
        return None if self.pilot in BUILT_IN_PILOTS else self.pilot


def setting(mission: Mission, key: str, unset: Any = None) -> Any:
    """Return the value of a dotted key, or `unset` if the key or its table is unset."""
    value: Any = mission
    for name in key.split("."):
        if (value := getattr(value, name)) is None:
            return unset
    return value


def sets_any(mission: Mission, keys: str) -> bool:
    """Whether the mission sets one of these dotted keys, which are joined by " or "."""
    return any(setting(mission, key) is not None for key in keys.split(" or "))


def limits_of(mission: Mission) -> list[tuple[str, Limit, Any]]:
    """Return the name, annotation and value of each annotated limit that the mission sets."""
    limits = setting(mission, "limits")
    found = ((name, note, getattr(limits, name)) for name, note in _limit_notes(limits.__class__))
    return [limit for limit in found if limit[2] is not None and limit[2] is not False]


@cache
def _limit_notes(table: type[KeyTable]) -> list[tuple[str, Limit]]:
    notes = ((name, note) for name, field in table.model_fields.items() for note in field.metadata)
    return [(name, note) for name, note in notes if isinstance(note, Limit)]


def enforced_limits(mission: Mission) -> tuple[str, ...]:
    """Return the limits that count as rules. Without an engine, they decide the outcome instead."""
    return tuple(setting(mission, "limits.enforced", ())) if mission.for_engine else ()


def check_length(sim: Sim) -> None:
    frames = sim.max_time * sim.rate
    if frames > MAX_FRAMES:
        raise SettingError(
            "sim.max_time",
            f"{sim.max_time:g} s at {sim.rate:g} frames a second is over the limit of "
            f"{MAX_FRAMES:,} frames",
            "Lower sim.max_time or sim.rate.",
        )
    if sim.last_frame < 1:
        raise SettingError(
            "sim.max_time", "is shorter than one frame", "Raise sim.max_time or sim.rate."
        )
