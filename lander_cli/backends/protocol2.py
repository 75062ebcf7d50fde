"""Engine protocol 2: one process for many flights, stepped in a closed loop."""

import hashlib
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from lander_cli.backends.engines.channel import Channel, as_quote
from lander_cli.backends.engines.greeting import Greeting, read_greeting
from lander_cli.backends.engines.program import EngineError, Program
from lander_cli.backends.engines.simulation import EngineSimulation
from lander_cli.backends.runner import (
    driver_for,
    recording_end,
    recording_origin,
    require_fork,
    require_replayable,
    with_log,
)
from lander_cli.controls.driver import CueDriver, Driver, recording_driver
from lander_cli.controls.pilot import Pilot
from lander_cli.errors import LanderError, quoted, suggest
from lander_cli.flight.engine_kind import engine_kind
from lander_cli.flight.header import Origin
from lander_cli.flight.model import Flight
from lander_cli.flight.signals import carry_signals
from lander_cli.model.settings import Mission, SettingError
from lander_cli.physics.kind import Kind

# The engines that this process has running, by `Protocol2.session` and thread. They are kept here
# because a worker gets a new copy of the `Protocol2` with each chunk of work.
_running: dict[tuple[str, int], tuple[Channel, Greeting]] = {}


@dataclass(frozen=True)
class Protocol2(Program):
    session: str = field(default_factory=lambda: os.urandom(8).hex())

    def simulate(self, mission: Mission, pilot: Pilot | None = None) -> Flight:
        driver, origin = self._driver(mission, pilot)
        with self._flying(mission) as simulation:
            driver.drive(simulation, mission.sim.last_frame)
        if mission.inputs:
            origin = replace(origin, digest=inputs_digest(driver, simulation.frame))
        return with_log(simulation.flight(origin), driver)

    def simulate_recording(self, flight: Flight, mission: Mission) -> Flight:
        require_replayable(flight)
        driver = self._recording(flight, mission)
        until = recording_end(flight, mission)
        if flight.origin.engine_outcome:  # it did not break off, even if that was STOPPED
            until = mission.sim.last_frame
        with self._flying(mission) as simulation:
            driver.drive(simulation, until)
        return carry_signals(flight, simulation.flight(recording_origin(flight, mission)))

    def fork(self, flight: Flight, mission: Mission, pilot: Pilot | None, at: float) -> Flight:
        require_fork(flight, at)
        kept, (driver, origin) = self._recording(flight, mission), self._driver(mission, pilot)
        with self._flying(mission) as simulation:
            kept.drive(simulation, int(mission.sim.frame_at(at)))
            driver.drive(simulation, mission.sim.last_frame)
        forked = with_log(simulation.flight(replace(origin, source="fork", at=float(at))), driver)
        return carry_signals(flight, forked, at)

    def kind_for(self, mission: Mission) -> Kind[Any]:
        greeting = self._connection()[1]
        return engine_kind(mission.kind, greeting.columns, greeting.ranges)

    def start(self, mission: Mission) -> EngineSimulation:
        """Begin a flight, which ends any that is under way."""
        with self._named(mission):
            return EngineSimulation(*self._connection(), mission)

    def close(self) -> bytes | None:
        """End this thread's engine. Returns what `Channel.close` does."""
        connection = _running.pop((self.session, threading.get_ident()), None)
        return connection[0].close() if connection else b""

    def finish(self) -> None:
        """End the engine, and refuse rows that came after its last answer."""
        if rest := (self.close() or b"").strip():
            remedy = "Print one row for each value of a step, and none after an outcome."
            raise self.error(f"printed {as_quote(rest)} after its last flight", remedy)

    def _connection(self) -> tuple[Channel, Greeting]:
        key = self.session, threading.get_ident()
        if key not in _running or not _running[key][0].alive:
            self.close()
            channel = Channel(self)
            try:
                _running[key] = channel, read_greeting(channel)
            except BaseException:
                channel.kill()
                raise
        return _running[key]

    @contextmanager
    def _flying(self, mission: Mission) -> Iterator[EngineSimulation]:
        simulation = self.start(mission)
        with self._named(mission):
            yield simulation

    @contextmanager
    def _named(self, mission: Mission) -> Iterator[None]:
        """Name the flight in an engine's error. The next flight then gets a new process."""
        try:
            yield
        except (EngineError, KeyboardInterrupt, SystemExit) as error:
            if connection := _running.pop((self.session, threading.get_ident()), None):
                connection[0].kill()
            if not isinstance(error, EngineError):
                raise
            raise EngineError(
                error.cause, f"{error.where}, flight {mission.name}", error.remedy
            ) from None

    def _driver(self, mission: Mission, pilot: Pilot | None) -> tuple[Driver, Origin]:
        with self._named(mission):
            kind = self.kind_for(mission)
        return engine_driver(kind, mission, pilot)

    def _recording(self, flight: Flight, mission: Mission) -> CueDriver:
        """Replay by frame, since an engine keeps its own time."""
        with self._named(mission):
            kind = self.kind_for(mission)
        frames = dict(flight.arrays)
        if flight.origin.protocol == 2:
            frames["t"] = frames["frame"] / flight.mission.sim.rate
        for name in flight.controls:
            if name not in kind.stored_controls and np.nan_to_num(frames[name]).any():
                cause = f"has no control {quoted(name)}, which the flight used"
                raise self.error(cause, suggest(name, kind.stored_controls))
        unused = dict.fromkeys(kind.stored_controls, np.zeros(len(flight)))
        return recording_driver(kind, mission.sim, unused | frames)


def engine_driver(
    kind: Kind[Any], mission: Mission, pilot: Pilot | None = None
) -> tuple[Driver, Origin]:
    """Return the driver for an engine's own controls, which the loader could not check."""
    try:
        return driver_for(mission, pilot, kind)
    except SettingError as error:
        raise LanderError(
            error.cause, f"mission {mission.name}: {error.key}", error.remedy
        ) from None


def inputs_digest(driver: Driver, frames: int) -> str:
    """Hash the part of a mission's `inputs` that a flight of this many frames used."""
    assert isinstance(driver, CueDriver)
    used = driver.cues.frames < frames
    cells = np.column_stack((driver.cues.frames[used], driver.cues.values[used]))
    return hashlib.sha256(
        np.where(np.isnan(cells), np.inf, cells).astype("<f8").tobytes()
    ).hexdigest()
