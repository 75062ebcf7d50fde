"""Where a flight's controls came from, and what its engine said, if one simulated it."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from math import inf, isfinite
from pathlib import Path
from typing import Any, ClassVar, Literal

from pydantic import TypeAdapter

Ranges = tuple[tuple[str, float, float], ...]  # each control's name, least and greatest value
Digests = tuple[tuple[str, str], ...]  # each file's name and SHA-256
Needs = tuple[tuple[str, str, str], ...]  # how each is found, its name, and its digest or version


@dataclass(frozen=True)
class EngineRun:
    """What an engine said of a flight, besides its rows and its events."""

    protocol: int | None = None
    engine_outcome: str | None = None  # None if lander ended the flight
    engine_reason: str | None = None
    controls: Ranges = ()
    ground: tuple[tuple[float, float], ...] = ()  # if the engine described it
    notes: tuple[str, ...] = ()  # what was doubtful in its rows
    greeting: dict[str, str] | None = None  # whatever else its greeting held, as JSON

    @property
    def is_game(self) -> bool:
        """Whether a real game said it, in its own units. Every engine has controls."""
        return self.protocol is not None and not self.controls


class _Unsaid:
    """What an origin has, unless it says otherwise."""

    name: str | None = None  # of the pilot or the file
    derived: tuple[str, ...] = ()  # the columns that were worked out from others
    own_keys: tuple[str, ...] = ()  # those in which its mission departs from that mission's file


@dataclass(frozen=True)
class Origin(_Unsaid):
    """One of the types below, which `source` names."""

    source: str = field(kw_only=True)
    # Whether a mission file could give these controls again.
    repeatable: ClassVar[bool] = True

    engine: EngineRun | None = field(default=None, kw_only=True)
    # The bases of its mission that had a flight of their own, by name.
    flown_bases: tuple[str, ...] = field(default=(), kw_only=True)

    def summary(self) -> dict[str, Any]:
        """Return the origin as a flight file holds it."""
        own = asdict(self)
        if Path(own.get("folder") or "").is_absolute():
            del own["folder"]
        own |= {"engine": True, **own["engine"]} if self.engine else {}
        return {key: value for key, value in own.items() if value not in (None, ())}


@dataclass(frozen=True)
class FromScript(Origin):
    source: Literal["script"] = field(default="script", kw_only=True)


@dataclass(frozen=True)
class FromPilot(Origin):
    source: Literal["pilot"] = field(default="pilot", kw_only=True)

    name: str | None = None
    digest: str | None = None  # of a Python pilot's file
    imports: Digests = ()  # the modules beside it
    needs: Needs = ()  # all that it read or imported
    # Its folder. A file gives the way there from its own, and no other folder.
    folder: str | None = field(default=None, compare=False)


@dataclass(frozen=True)
class FromTable(Origin):
    source: Literal["table"] = field(default="table", kw_only=True)

    name: str | None = None
    digest: str | None = None  # of the part of it that an engine's flight used


@dataclass(frozen=True)
class Forked(Origin):
    """A recording until the time `at`, and then the pilot or the table that is named."""

    source: Literal["fork"] = field(default="fork", kw_only=True)

    name: str | None = None
    digest: str | None = None
    imports: Digests = ()
    needs: Needs = ()
    at: float = 0.0


@dataclass(frozen=True)
class Recording:
    rows: dict[str, tuple[float, ...]]  # `t` and each control, at each change and at the end
    stopped: bool  # whether it was broken off there

    def __post_init__(self) -> None:
        times, columns = self.rows.get("t", ()), self.rows.values()
        whole = all(len(each) == len(times) and all(map(isfinite, each)) for each in columns)
        if not (times and whole and times[0] == 0.0 and list(times) == sorted(times)):
            raise ValueError("a recording has times in order, and a value of each control at each")


@dataclass(frozen=True)
class ByHand(Origin):
    source: Literal["hand"] = field(default="hand", kw_only=True)
    repeatable = False

    own_keys: tuple[str, ...] = ()
    recording: Recording | None = None  # what was flown, once the rows are a replay that differs


@dataclass(frozen=True)
class Imported(Origin):
    source: Literal["import"] = field(default="import", kw_only=True)
    repeatable = False

    name: str | None = None
    mission: str | None = None  # the one that it was given, so that it can be replayed
    derived: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # what was derived, assumed or left out
    # For each column that was estimated, how far its value at touchdown may be off.
    uncertainty: dict[str, float] | None = None
    # The log's own verdict, where that stands: any log's crash, and whatever Gymnasium said.
    outcome: Literal["LANDED", "CRASHED", "OUT_OF_BOUNDS", "TIMEOUT", "STOPPED"] | None = None
    reason: Literal["tipped"] | None = None  # for that crash, if the rows show it and no words do
    own_keys: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not all(0.0 <= size < inf for size in (self.uncertainty or {}).values()):
            raise ValueError("an uncertainty is a finite size")

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"notes": self.notes}


# The columns that lander adds to a game's flight, each only if it has something to say.
PLAYED_COLUMNS = (WAIT, LIMIT, VSYNC, DIALOGS, SAVED) = (
    "frame_wait",  # the ms that the game has waited
    "frame_limit",  # the most frames a second that a pygame game asks for
    "frame_vsync",  # whether it leaves that to the screen
    "frame_dialogs",  # how many a page has stopped for
    "saved_data",  # what the game has saved by its outcome
)


@dataclass(frozen=True)
class Played(Origin):
    """A real game was played, and `tape` holds all that it took from outside."""

    source: Literal["game"] = field(default="game", kw_only=True)
    repeatable = False

    name: str | None = None  # of the game's file
    tape: str = field(default="", repr=False)
    start: float | None = None  # the time on that tape of the first row, in ms
    # Where in the source each row's random numbers were drawn. That only explains a difference.
    draws: str = field(default="", repr=False, compare=False)
    doubt: str | None = None  # why it is no baseline: its game did not repeat it
    own_keys: tuple[str, ...] = ()


_TYPES = {
    each.source: each
    for each in (FromScript, FromPilot, FromTable, Forked, ByHand, Imported, Played)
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


def with_folder(origin: Origin, convert: Callable[[str], str | None]) -> Origin:
    """Convert the path of a pilot's folder, on its way to or from a file."""
    if isinstance(origin, FromPilot) and origin.folder is not None:
        return replace(origin, folder=convert(origin.folder))
    return origin


def notes_of(origin: Origin) -> tuple[str, ...]:
    """Return what an import derived or left out, or what was doubtful in an engine's rows."""
    if isinstance(origin, Played) and origin.doubt:
        return (f"not a baseline: {origin.doubt}",)
    if isinstance(origin, Imported):
        return origin.notes
    return origin.engine.notes if origin.engine else ()


def engine_ground(origin: Origin) -> tuple[tuple[float, float], ...]:
    """Return the ground as the flight's engine described it, if it did."""
    return origin.engine.ground if origin.engine else ()
