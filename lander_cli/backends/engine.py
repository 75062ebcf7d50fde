"""Lets another program do the simulating. docs/engines.md gives both protocols."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from lander_cli.backends.engines.program import DEFAULT_TIMEOUT
from lander_cli.backends.protocol1 import Protocol1
from lander_cli.backends.protocol2 import Protocol2
from lander_cli.controls.pilot import Pilot
from lander_cli.errors import LanderError
from lander_cli.flight.model import Flight, with_rules
from lander_cli.model.settings import Mission
from lander_cli.physics import kind_named


@dataclass(frozen=True)
class Engine:
    """An outside program that simulates. It has the same three ways to fly as `runner`.

    A mission's `engine_protocol` chooses how it is spoken to. `protocol` is the one that was asked
    for, if any.
    """

    first: Protocol1
    second: Protocol2
    protocol: int | None = None

    def simulate(self, mission: Mission, pilot: Pilot | None = None) -> Flight:
        return with_rules(self.speaking(mission).simulate(mission, pilot))

    def simulate_recording(self, flight: Flight, mission: Mission) -> Flight:
        return with_rules(self.speaking(mission).simulate_recording(flight, mission))

    def fork(self, flight: Flight, mission: Mission, pilot: Pilot | None, at: float) -> Flight:
        return with_rules(self.speaking(mission).fork(flight, mission, pilot, at))

    def speaking(self, mission: Mission) -> Protocol1 | Protocol2:
        if kind_named(mission.kind).several_rows:
            raise LanderError(
                f"cannot fly a {mission.kind} mission: an engine prints one row a frame",
                "--engine",
                "Leave it out, or choose other flights with --only.",
            )
        if mission.engine_protocol and self.protocol == 1:
            raise LanderError(
                "is for protocol 2", f"mission {mission.name}", "Leave out --engine-protocol."
            )
        return self.second if mission.engine_protocol else self.first

    @contextmanager
    def afresh(self) -> Iterator["Engine"]:
        """Yield the same engine in a new process, which has flown nothing."""
        fresh = replace(self, second=Protocol2(self.second.command, self.second.timeout))
        try:
            yield fresh
        finally:
            fresh.second.close()


def engine_for(
    command: str | None, timeout: float | None, protocol: int | None = None
) -> Engine | None:
    for option, value in ("--engine-timeout", timeout), ("--engine-protocol", protocol):
        if command is None and value is not None:
            raise LanderError("cannot take effect without --engine", option, "Leave it out.")
    if protocol not in (None, 1, 2):
        raise LanderError(f"cannot be {protocol}", "--engine-protocol", "Give 1 or 2.")
    if command is None:
        return None
    timeout = DEFAULT_TIMEOUT if timeout is None else timeout
    return Engine(Protocol1(command, timeout), Protocol2(command, timeout), protocol)


@contextmanager
def running(
    command: str | None, timeout: float | None, protocol: int | None
) -> Iterator[Engine | None]:
    """Yield the engine that a command's options name, if any, and end its process afterwards."""
    engine = engine_for(command, timeout, protocol)
    try:
        yield engine
        if engine:
            engine.second.finish()
    finally:
        if engine:
            engine.second.close()
