"""The ways to fly a stored flight again, on any backend."""

from dataclasses import dataclass, field
from pathlib import Path

from lander_cli.backends.backend import Backend, unused_by_replay
from lander_cli.backends.built_in import BUILT_IN
from lander_cli.files import display_path
from lander_cli.flight.model import Flight
from lander_cli.flight.origin import FromPilot, FromScript
from lander_cli.missions.layers import CONTROL_KEYS
from lander_cli.missions.loader import change_mission, portable, read_mission, restore_mission
from lander_cli.missions.overrides import Overrides
from lander_cli.missions.values import with_keys_of
from lander_cli.model.settings import BUILT_IN_PILOTS, Mission


@dataclass(frozen=True)
class Resimulator:
    """Today's physics, with a command's overrides."""

    changes: Overrides
    backend: Backend = BUILT_IN
    _last: list[Flight] = field(default_factory=list, init=False, compare=False)

    def replay(self, flight: Flight) -> Flight:
        """Replay the recorded controls, which cannot react to a change."""
        if self.changes.replace_controls(flight.kind.settings):
            return self.refly(flight)
        ineffective = {} if can_refly(flight) else unused_by_replay(flight)
        return self.backend.replay(flight, self._changed(flight, ineffective))

    def replay_unchanged(self, flight: Flight) -> Flight:
        """Replay without the overrides. Asked again for the same flight, it does not fly again."""
        if not (self._last and self._last[0] is flight):
            self._last[:] = flight, Resimulator(Overrides(), self.backend).replay(flight)
        return self._last[1]

    def refly(self, flight: Flight) -> Flight:
        """Fly the stored script or the built-in pilot again, so that it reacts to a change."""
        return self.backend.simulate(self._changed(flight))

    def refly_or_replay(self, flight: Flight) -> Flight:
        return self.refly(flight) if can_refly(flight) else self.replay(flight)

    def read(self, toml: Path) -> Mission:
        """Return a file's mission as the backend would fly it, without the overrides."""
        return read_mission(toml, self.backend.adopt(Overrides()))

    def read_for(self, flight: Flight, toml: Path) -> Mission:
        """Return a file's mission for a recording, which keeps its controls and its own keys."""
        mission = portable(self.read(toml))
        if mission.kind != flight.mission.kind:
            return mission
        own = (*CONTROL_KEYS, "table", *flight.origin.own_keys)
        return restore_mission(with_keys_of(mission, flight.mission, own), display_path(toml))

    def _changed(self, flight: Flight, ineffective: dict[str, str] | None = None) -> Mission:
        changes = self.backend.adopt(self.changes, flight.mission)
        return change_mission(flight.mission, changes, ineffective)


def can_refly(flight: Flight) -> bool:
    origin = flight.origin
    built_in = isinstance(origin, FromPilot) and origin.name in BUILT_IN_PILOTS
    return built_in or isinstance(origin, FromScript)
