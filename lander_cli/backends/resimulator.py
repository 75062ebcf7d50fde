"""The ways to fly a stored flight again, on our physics or on an engine's."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lander_cli.backends import runner
from lander_cli.backends.engine import Engine
from lander_cli.errors import LanderError
from lander_cli.files import PathLike
from lander_cli.flight.model import Flight
from lander_cli.missions.loader import Recipe, change_mission, read_mission
from lander_cli.missions.overrides import Overrides
from lander_cli.model.settings import BUILT_IN_PILOTS, Mission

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
        mission = self._changed(flight, ineffective)
        return (self.engine or runner).simulate_recording(flight, mission)

    def refly(self, flight: Flight) -> Flight:
        """Fly the stored script or the built-in pilot again, so that it reacts to a change."""
        return self.simulate(self._changed(flight))

    def refly_or_replay(self, flight: Flight) -> Flight:
        return self.refly(flight) if can_refly(flight) else self.replay(flight)

    def _changed(self, flight: Flight, ineffective: dict[str, str] | None = None) -> Mission:
        protocol = (
            self.engine.protocol if self.engine and not flight.mission.engine_protocol else None
        )
        return change_mission(flight.mission, self.changes.for_protocol(protocol), ineffective)

    def protocol_for(self, stored: Mission | None) -> int | None:
        """Return the engine protocol that was asked for, or else that of a stored mission."""
        return (self.engine and self.engine.protocol) or (
            stored.engine_protocol if stored else None
        )


def mission_in(toml: Path, protocol: int | None) -> Mission:
    return read_mission(toml, Overrides().for_protocol(protocol))


def can_refly(flight: Flight) -> bool:
    origin = flight.origin
    return origin.source == "script" or (
        origin.source == "pilot" and origin.name in BUILT_IN_PILOTS
    )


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
