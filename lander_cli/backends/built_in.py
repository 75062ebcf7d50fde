"""lander's own physics as a backend."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lander_cli.backends.backend import Backend, NeedsEngine, T
from lander_cli.errors import LanderError
from lander_cli.flight.disk_frames import FrameWriter
from lander_cli.flight.model import Flight
from lander_cli.flight.origin import Origin
from lander_cli.missions.loader import portable
from lander_cli.missions.overrides import Overrides
from lander_cli.model.schema import Event, Frames
from lander_cli.model.settings import Mission
from lander_cli.physics import kind_for, kind_named
from lander_cli.physics.fleet import SweepSupport, Tally
from lander_cli.physics.kind import Kind


@dataclass(frozen=True)
class BuiltIn(Backend):
    in_process = True

    def kind_for(self, mission: Mission) -> Kind[Any]:
        _require_own(mission)
        return kind_for(mission)

    def start(self, mission: Mission) -> "_Run":
        _require_own(mission)
        return _Run(mission)

    def can_replay(self, origin: Origin) -> bool:
        return origin.engine is None

    def require_able_to_sweep(self, of_engine: bool, where: Path) -> None:
        if of_engine:
            raise NeedsEngine("was simulated by an engine, and needs it", where)

    def adopt(self, changes: Overrides, mission: Mission | None = None) -> Overrides:
        return changes

    def cross_check(self, test: Callable[[], T | None]) -> T | None:
        return None  # it gives the same bits every time

    def as_its_own(self, flight: Flight | None) -> Flight | None:
        return flight

    def sweep_support(self, mission: Mission) -> SweepSupport:
        _require_own(mission)
        return sweep_support_of(mission)

    def case_tally(self, mission: Mission, flight: Flight | None) -> Tally:
        return tally_of(mission, flight.arrays if flight else None, flight.events if flight else ())


BUILT_IN = BuiltIn()


class _Run:
    def __init__(self, mission: Mission) -> None:
        self._mission, kind = mission, kind_named(mission.kind)
        if kind.stream is None:
            self._writer, self.simulation = FrameWriter(()), kind.start(mission)  # it gets no block
        else:
            self._writer = FrameWriter(kind.columns_for(mission))
            self.simulation = kind.stream(mission, self._writer.take)

    def marked(self, origin: Origin) -> Origin:
        return origin

    def flight(self, origin: Origin) -> Flight:
        mission, simulation = self._mission, self.simulation
        frames, events = simulation.frames(), simulation.events()
        verdict = simulation.verdict or kind_named(mission.kind).judge(mission, frames, events)
        return Flight(
            portable(mission), self._writer.finish(frames), verdict, origin, events=events
        )


def sweep_support_of(mission: Mission) -> SweepSupport:
    if (load := kind_named(mission.kind).sweep_support) is None:
        raise LanderError(
            f"a mission of {mission.kind} cannot be swept", remedy="Sweep a lander or a rover."
        )
    return load()


def tally_of(mission: Mission, frames: Frames | None, events: tuple[Event, ...]) -> Tally:
    """Judge rows in lander's own columns as a sweep of one. With none, the row is blank."""
    support = sweep_support_of(mission)
    frames = frames or {column.name: np.zeros(1) for column in kind_named(mission.kind).columns}
    ending = support.ending_of(frames, events)
    return support.tally(mission, {key: np.array([value], float) for key, value in ending.items()})


def _require_own(mission: Mission) -> None:
    if mission.for_engine:
        raise NeedsEngine("needs its engine", f"mission {mission.name}")
