"""Where a flight's controls came from, and what its engine said, if one simulated it."""

from dataclasses import asdict, dataclass, field, fields
from functools import cache
from math import inf
from typing import Any, ClassVar

from pydantic import TypeAdapter

Ranges = tuple[tuple[str, float, float], ...]  # each control's name, least and greatest value
Digests = tuple[tuple[str, str], ...]  # each file's name and SHA-256


@dataclass(frozen=True)
class EngineRun:
    """What an engine said of a flight, besides its rows and its events."""

    protocol: int | None = None
    engine_outcome: str | None = None  # None if lander ended the flight
    engine_reason: str | None = None
    controls: Ranges = ()
    ground: tuple[tuple[float, float], ...] = ()  # if the engine described it
    notes: tuple[str, ...] = ()  # what was doubtful in its rows


class _Unsaid:
    """What an origin has, unless it says otherwise."""

    name: str | None = None  # of the pilot or the file
    derived: tuple[str, ...] = ()  # the columns that were worked out from others


@dataclass(frozen=True)
class Origin(_Unsaid):
    """One of the types below, which `source` names."""

    source: ClassVar[str]
    # Whether a mission file could give these controls again.
    repeatable: ClassVar[bool] = True

    engine: EngineRun | None = field(default=None, kw_only=True)

    def summary(self) -> dict[str, Any]:
        """Return the origin as a flight file holds it."""
        own = {each.name: getattr(self, each.name) for each in fields(self)}
        own |= {"engine": True, **asdict(self.engine)} if self.engine else {}
        return {"source": self.source} | {k: v for k, v in own.items() if v not in (None, ())}


@dataclass(frozen=True)
class FromScript(Origin):
    source = "script"


@dataclass(frozen=True)
class FromPilot(Origin):
    source = "pilot"

    name: str | None = None
    digest: str | None = None  # of a Python pilot's file
    imports: Digests = ()  # the modules beside it


@dataclass(frozen=True)
class FromTable(Origin):
    source = "table"

    name: str | None = None
    digest: str | None = None  # of the part of it that an engine's flight used


@dataclass(frozen=True)
class Forked(Origin):
    """A recording until the time `at`, and then the pilot or the table that is named."""

    source = "fork"

    name: str | None = None
    digest: str | None = None
    imports: Digests = ()
    at: float = 0.0


@dataclass(frozen=True)
class ByHand(Origin):
    source, repeatable = "hand", False


@dataclass(frozen=True)
class Imported(Origin):
    source, repeatable = "import", False

    name: str | None = None
    mission: str | None = None  # the one that it was given, so that it can be replayed
    derived: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # what was derived, assumed or left out
    # For each column that was estimated, how far its value at touchdown may be off.
    uncertainty: dict[str, float] | None = None

    def __post_init__(self) -> None:
        if not all(0.0 <= size < inf for size in (self.uncertainty or {}).values()):
            raise ValueError("an uncertainty is a finite size")

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"notes": self.notes}


_TYPES = {
    each.source: each for each in (FromScript, FromPilot, FromTable, Forked, ByHand, Imported)
}
_adapter = cache(TypeAdapter)


def origin_in(summary: Any) -> Origin:
    """Undo `summary`. Raises ValueError, or pydantic's subclass of it."""
    if not isinstance(summary, dict) or str(summary.get("source")) not in _TYPES:
        raise ValueError("its metadata has no valid origin.source")
    engine = _adapter(EngineRun).validate_python(summary) if summary.get("engine") else None
    origin: Origin = _adapter(_TYPES[summary["source"]]).validate_python(
        summary | {"engine": engine}
    )
    return origin


def notes_of(origin: Origin) -> tuple[str, ...]:
    """Return what an import derived or left out, or what was doubtful in an engine's rows."""
    return (
        origin.notes
        if isinstance(origin, Imported)
        else origin.engine.notes
        if origin.engine
        else ()
    )


def engine_ground(origin: Origin) -> tuple[tuple[float, float], ...]:
    """Return the ground as the flight's engine described it, if it did."""
    return origin.engine.ground if origin.engine else ()
