"""Everything that a flight holds besides its frames."""

from dataclasses import asdict, dataclass
from math import inf
from typing import Any, Literal, NamedTuple

from lander_cli.flight.engine_kind import engine_kind
from lander_cli.model.schema import Column, Event
from lander_cli.model.settings import Mission
from lander_cli.model.verdict import Verdict
from lander_cli.physics import kind_named
from lander_cli.physics.kind import Kind


@dataclass(frozen=True)
class Origin:
    """Where a flight's controls came from."""

    source: Literal["script", "pilot", "table", "fork", "import", "hand"]
    name: str | None = None  # of the pilot or the file
    digest: str | None = None  # of a Python pilot's source; under protocol 2, also of `inputs`
    at: float | None = None  # the time at which a fork left the flight that it came from
    mission: str | None = None  # the mission that an import was given, so that it can be replayed
    derived: tuple[str, ...] | None = None  # the columns that an import worked out from others
    notes: tuple[str, ...] | None = None  # what an import or an engine derived or left out
    engine: bool | None = None  # True if another program did the simulating
    protocol: int | None = None  # the engine's
    engine_outcome: str | None = None  # what the engine itself called the ending
    engine_reason: str | None = None  # the reason that it gave; under protocol 1, only AIRBORNE
    # Under protocol 2: each control's name and range, and the ground if the engine described it.
    controls: tuple[tuple[str, float, float], ...] | None = None
    ground: tuple[tuple[float, float], ...] | None = None
    imports: tuple[tuple[str, str], ...] | None = None  # a pilot's modules, and their digests
    # For each column that an import estimated, how far its value at touchdown may be off.
    uncertainty: dict[str, float] | None = None

    def __post_init__(self) -> None:
        if not all(0.0 <= size < inf for size in (self.uncertainty or {}).values()):
            raise ValueError("an uncertainty is a finite size")

    @property
    def unrepeatable(self) -> bool:
        """Whether no mission file could produce it again, not even one of the same name."""
        return self.source in ("import", "hand")

    def without_engine(self) -> "Origin":
        """Return the origin of the same controls, for a flight that something else simulates."""
        if not self.engine:
            return self
        return Origin(self.source, self.name, self.digest, self.at, imports=self.imports)

    def summary(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value is not None}


def kind_of(mission: Mission, origin: Origin, columns: tuple[Column, ...]) -> Kind[Any]:
    """Return a flight's kind. Under protocol 2 it has the engine's columns and controls."""
    if origin.protocol == 2:
        own = tuple(column for column in columns if column.role != "signal")
        return engine_kind(mission.kind, own, origin.controls or ())
    return kind_named(mission.kind)


class Header(NamedTuple):
    mission: Mission
    verdict: Verdict
    origin: Origin
    columns: tuple[Column, ...]
    events: tuple[Event, ...] | None  # None if they must be read from the frames, as in format 1

    @property
    def kind(self) -> Kind[Any]:
        return kind_of(self.mission, self.origin, self.columns)
