"""An engine as a backend: one process for many flights, stepped in a closed loop."""

import os
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from lander_cli.backends.backend import Backend
from lander_cli.backends.engines.channel import Channel
from lander_cli.backends.engines.greeting import Greeting, NoGreeting, connect
from lander_cli.backends.engines.program import DEFAULT_TIMEOUT, EngineError, Program
from lander_cli.backends.engines.simulation import EngineSimulation, other_step
from lander_cli.backends.engines.sweep_rows import engine_support, engine_tally
from lander_cli.controls.driver import CueDriver, Driver, inputs_digest, recording_driver
from lander_cli.errors import LanderError, quoted, suggest
from lander_cli.flight.engine_kind import engine_kind
from lander_cli.flight.model import Flight
from lander_cli.flight.origin import FromTable, Origin, Played
from lander_cli.flight.recording import recorded_controls
from lander_cli.model.settings import Mission
from lander_cli.physics import kind_named
from lander_cli.physics.fleet import SweepSupport, Tally
from lander_cli.physics.kind import Kind

# The engines that this process has running, by `Engine.session` and thread. They are kept here
# because a worker gets a new copy of the `Engine` with each chunk of work.
_running: dict[tuple[str, int], tuple[Channel, Greeting]] = {}
_silent: dict[str, NoGreeting] = {}  # by session; each flight would wait for the same error


@dataclass(frozen=True)
class Engine(Backend):
    program: Program
    session: str = field(default_factory=lambda: os.urandom(8).hex())

    @classmethod
    def of(cls, command: str, timeout: float | None, patience: float | None = None) -> "Engine":
        return cls(Program(command, DEFAULT_TIMEOUT if timeout is None else timeout, patience))

    def kind_for(self, mission: Mission) -> Kind[Any]:
        greeting = self._connection(mission)[1]
        return engine_kind(mission.kind, greeting.columns, greeting.ranges)

    def start(self, mission: Mission) -> EngineSimulation:
        with self._flying(mission):
            return EngineSimulation(*self._connection(mission), mission)

    def can_replay(self, origin: Origin) -> bool:
        return not isinstance(origin, Played)

    def require_able_to_sweep(self, of_engine: bool, where: Path) -> None:
        if not of_engine:
            raise LanderError("is a sweep of lander's own physics", where, "Leave out --engine.")

    def sweep_support(self, mission: Mission) -> SweepSupport:
        return engine_support(mission, self.kind_for(mission))

    def case_tally(self, mission: Mission, flight: Flight | None) -> Tally:
        return engine_tally(mission, flight.kind if flight else self.kind_for(mission), flight)

    @contextmanager
    def afresh(self) -> Iterator["Engine"]:
        with closing(Engine(self.program)) as fresh:
            yield fresh
            fresh.finish()

    def moved(self, root: Path, copy: Path, main: str | None = None) -> "Engine":
        return Engine(replace(self.program, moved=(root, copy)))

    def within(self, seconds: float) -> "Engine":
        timeout = min(self.program.timeout, 6 * seconds)  # it may have to build itself first
        return replace(self, program=replace(self.program, timeout=timeout))

    def forget_sources(self) -> None:
        _silent.pop(self.session, None)
        self.close()

    def close(self) -> None:
        with suppress(EngineError):
            self.end()

    def finish(self) -> None:
        self.end()

    def end(self) -> bool:
        """End this thread's process, as `Channel.close` does."""
        connection = _running.pop((self.session, threading.get_ident()), None)
        return connection[0].close() if connection else True

    def _connection(self, mission: Mission) -> tuple[Channel, Greeting]:
        if kind_named(mission.kind).several_rows:
            raise LanderError(
                f"cannot fly a {mission.kind} mission: an engine prints one row a frame",
                "--engine",
                "Leave it out, or choose other flights with --only.",
            )
        if error := _silent.get(self.session):
            raise NoGreeting(*error.args)
        key = self.session, threading.get_ident()
        if key not in _running or not _running[key][0].alive:
            self.finish()
            try:
                _running[key] = connect(self.program)
            except NoGreeting as error:
                _silent[self.session] = error
                raise
        return _running[key]

    @contextmanager
    def _flying(self, mission: Mission) -> Iterator[None]:
        """Name the flight in an engine's error. The next flight then gets a new process."""
        try:
            yield
        except (EngineError, KeyboardInterrupt, SystemExit) as error:
            if connection := _running.pop((self.session, threading.get_ident()), None):
                connection[0].kill()
            if not isinstance(error, EngineError):
                raise
            where = f"{self.program.name}, flight {mission.name}"
            raise EngineError(error.cause, where, error.remedy) from None

    def _recording(self, flight: Flight, mission: Mission) -> CueDriver:
        """Replay by frame, since an engine keeps its own time."""
        kind, frames = self.kind_for(mission), recorded_controls(flight, flight.mission.for_engine)
        for name in flight.controls:
            if name not in kind.stored_controls and np.nan_to_num(frames.get(name, 0.0)).any():
                cause = f"has no control {quoted(name)}, which the flight used"
                raise self.program.error(cause, suggest(name, kind.stored_controls))
        unused = dict.fromkeys(kind.stored_controls, np.zeros(len(frames["t"])))
        return recording_driver(kind, mission.sim, {**unused, **frames})

    def _check_clock(self, flight: Flight, driver: Driver) -> None:
        """Refuse controls that were given by the time, if the engine keeps another."""
        step = other_step(flight.arrays["t"], flight.mission.sim.rate)
        timed = isinstance(driver, CueDriver) and not driver.by_frame and driver.cues.frames.any()
        if step and timed:
            cause = (
                f"has rows {step:.4g} s apart, not 1 / sim.rate, so controls came at wrong times"
            )
            remedy = f"Set sim.rate = {1 / step:.4g} or, if its steps vary, time them with `when`."
            raise EngineError(cause, f"{self.program.name}, flight {flight.name}", remedy)

    def _with_digest(self, origin: Origin, driver: Driver, frames: int) -> Origin:
        if isinstance(origin, FromTable) and isinstance(driver, CueDriver):
            return replace(origin, digest=inputs_digest(driver.cues, frames))
        return origin
