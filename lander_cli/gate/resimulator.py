"""The ways to fly a stored flight again, on our physics or on an engine's."""

import os
from dataclasses import dataclass
from pathlib import Path

from lander_cli.flight.model import Flight
from lander_cli.kinds.settings import Mission
from lander_cli.missions.loader import change_mission
from lander_cli.missions.overrides import Overrides
from lander_cli.simulate import runner
from lander_cli.simulate.engine import Engine

NEEDS_ENGINE = "another program simulated it; name that with --engine"


@dataclass(frozen=True)
class Resimulator:
    """Today's physics, with a command's overrides."""

    changes: Overrides
    engine: Engine | None = None

    def simulate(self, mission: Mission) -> Flight:
        return (self.engine or runner).simulate(mission)

    def replay(self, flight: Flight) -> Flight:
        """Replay the recorded controls, which cannot react to a change."""
        if self.changes.replace_controls(flight.kind.settings):
            return self.refly(flight)
        ineffective = {} if can_refly(flight) else runner.unused_by_replay(flight)
        mission = change_mission(flight.mission, self.changes, ineffective)
        return (self.engine or runner).simulate_recording(flight, mission)

    def refly(self, flight: Flight) -> Flight:
        """Fly the stored script or the built-in pilot again, so that it reacts to a change."""
        return self.simulate(change_mission(flight.mission, self.changes))

    def refly_or_replay(self, flight: Flight) -> Flight:
        return self.refly(flight) if can_refly(flight) else self.replay(flight)


def can_refly(flight: Flight) -> bool:
    origin = flight.origin
    return origin.source == "script" or (origin.source, origin.name) == ("pilot", "auto")


def mission_beside(path: Path) -> Path | None:
    toml = path.parent / f"{path.stem}.toml"
    return toml if path.suffix == ".parquet" and os.path.isfile(toml) else None
