"""Everything that a flight holds besides its frames."""

from dataclasses import asdict
from typing import Any, NamedTuple

from lander_cli.flight.engine_kind import engine_kind
from lander_cli.flight.entities import NO_ENTITIES, EntityIndex
from lander_cli.flight.origin import Origin
from lander_cli.model.schema import Column, Event
from lander_cli.model.settings import Mission
from lander_cli.model.verdict import Verdict
from lander_cli.physics import kind_named
from lander_cli.physics.kind import Kind


def kind_of(mission: Mission, origin: Origin, columns: tuple[Column, ...]) -> Kind[Any]:
    """Return a flight's kind, which for an engine's has that engine's columns and controls."""
    if mission.for_engine and origin.engine and origin.engine.protocol:
        own = tuple(column for column in columns if column.declared)
        return engine_kind(mission.kind, own, origin.engine.controls)
    return kind_named(mission.kind)


class Header(NamedTuple):
    mission: Mission
    verdict: Verdict
    origin: Origin
    columns: tuple[Column, ...]
    events: tuple[Event, ...]
    entities: EntityIndex = NO_ENTITIES.index

    @property
    def kind(self) -> Kind[Any]:
        return kind_of(self.mission, self.origin, self.columns)

    def findings(self) -> dict[str, Any]:
        """Return all but the mission and the origin, as a flight file holds it."""
        return {
            **asdict(self.verdict),
            "columns": [
                c.summary() | {"labels": []} if c.role == "extra" else c.summary()
                for c in self.columns
            ],
            "events": [asdict(event) for event in self.events],
        }
