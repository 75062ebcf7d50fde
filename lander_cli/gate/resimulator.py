"""The ways to fly a stored flight again, on our physics or on an engine's."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lander_cli.errors import LanderError
from lander_cli.files import PathLike
from lander_cli.flight.model import Flight
from lander_cli.kinds.settings import Mission
from lander_cli.missions.loader import Recipe, change_mission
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
    """Return X.toml for X.parquet, even if it is a broken link: opening it will say so."""
    stem, suffix = os.path.splitext(path)  # noqa: PTH122 (twice as quick as `with_suffix`)
    toml = f"{stem}.toml"
    return Path(toml) if suffix == ".parquet" and os.path.lexists(toml) else None


def files_behind(source: Flight | Path) -> list[PathLike]:
    """Return every file that decides the result for a flight, or would if it were there."""
    if isinstance(source, Flight):
        return []
    files: list[PathLike] = [source, source.parent / f"{source.stem}.toml"]
    with suppress(LanderError):  # it is reported when its turn comes
        files += Recipe.of(toml).sources() if (toml := mission_beside(source)) else ()
    return files
