"""The ways to fly a stored flight again, on our physics or on an engine's."""

import os
from dataclasses import dataclass
from pathlib import Path

from lander_cli.flight import flying
from lander_cli.flight.engine import Engine
from lander_cli.flight.record import Flight
from lander_cli.kinds.settings import Mission
from lander_cli.missions.loading import change_mission
from lander_cli.missions.overrides import Overrides

NEEDS_ENGINE = "another program simulated it; name that with --engine"


@dataclass(frozen=True)
class Today:
    """Today's physics, with a command's overrides."""

    changes: Overrides
    engine: Engine | None = None

    def fly(self, mission: Mission) -> Flight:
        return (self.engine or flying).fly(mission)

    def replay(self, flight: Flight) -> Flight:
        """The recorded controls, which are blind to whatever has changed."""
        if self.changes.replace_controls(flight.kind.settings):
            return self.refly(flight)
        idle = {} if can_refly(flight) else flying.unused_by_replay(flight)
        mission = change_mission(flight.mission, self.changes, idle)
        return (self.engine or flying).fly_recording(flight, mission)

    def refly(self, flight: Flight) -> Flight:
        """The stored script or the built-in pilot, which react."""
        return self.fly(change_mission(flight.mission, self.changes))

    def refly_or_replay(self, flight: Flight) -> Flight:
        return self.refly(flight) if can_refly(flight) else self.replay(flight)


def can_refly(flight: Flight) -> bool:
    origin = flight.origin
    return origin.source == "script" or (origin.source, origin.name) == ("pilot", "auto")


def mission_beside(path: Path) -> Path | None:
    toml = path.parent / f"{path.stem}.toml"
    return toml if path.suffix == ".parquet" and os.path.isfile(toml) else None
