"""What every backend offers, and the three ways to fly, which are the same on all of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Literal, Protocol, TypeVar

from lander_cli.backends.drivers import driver_for, pilot_watched, with_log
from lander_cli.backends.lines import Lines
from lander_cli.controls.driver import CueDriver, Driver, recording_driver
from lander_cli.controls.pilot import Pilot
from lander_cli.errors import LanderError, quoted
from lander_cli.flight.model import Flight, with_rules
from lander_cli.flight.origin import ByHand, Forked, FromPilot, FromTable, Imported, Origin, Played
from lander_cli.flight.recording import recorded_controls, stopped_at, with_recording
from lander_cli.flight.signals import carry_signals
from lander_cli.missions.overrides import Overrides
from lander_cli.model.settings import Mission, setting
from lander_cli.physics.fleet import SweepSupport, Tally
from lander_cli.physics.kind import Kind, Simulation
from lander_cli.rules.mission_rules import rules_of

T = TypeVar("T")


class Run(Protocol):
    """One flight under way on a backend."""

    @property
    def simulation(self) -> Simulation: ...

    def marked(self, origin: Origin) -> Origin:
        """Add to the controls' origin what the backend has said so far."""

    def flight(self, origin: Origin) -> Flight:
        """Return the flight so far, judged by all but its rules."""


class Backend(ABC):
    """Whatever simulates. It supplies a flight's schema, its frames and its verdict.

    A backend can be pickled. Each process or thread that uses it starts what it needs.
    """

    in_process: ClassVar[bool] = False  # whether it works here, with kernels that may be compiled

    @abstractmethod
    def kind_for(self, mission: Mission) -> Kind[Any]:
        """Return the columns and controls of this mission's flights, or refuse the mission."""

    @abstractmethod
    def start(self, mission: Mission) -> Run:
        """Begin a flight, which may end any that is under way."""

    @abstractmethod
    def can_replay(self, origin: Origin) -> bool:
        """Whether it can stand in for whatever simulated a stored flight."""

    @abstractmethod
    def sweep_support(self, mission: Mission) -> SweepSupport: ...

    @abstractmethod
    def case_tally(self, mission: Mission, flight: Flight | None) -> Tally:
        """Return a flight as a row of a sweep. With none, a blank row of the same columns."""

    def adopt(self, changes: Overrides, mission: Mission | None = None) -> Overrides:
        """Add to overrides what makes a mission, such as this loaded one, this backend's."""
        return changes if mission and mission.for_engine else changes.for_engine()

    def afresh(self) -> AbstractContextManager["Backend"]:
        """Open the same backend again, in a state in which it has flown nothing."""
        return nullcontext(self)

    def cross_check(self, test: Callable[[], T | None]) -> T | None:
        """Return the fault that a test of its repeatability finds, unless it is known to repeat."""
        return test()

    def as_its_own(self, flight: Flight | None) -> Flight | None:
        """Return a flight that lander's own physics has just flown, if it would give the same."""
        return None

    def moved(self, root: Path, copy: Path, main: str | None = None) -> "Backend":
        """Return the same program as it is in a copy of its repository, with a game at `main`."""
        raise LanderError("needs --game or --engine, whose source it tries", "--since", "Give one.")

    def within(self, seconds: float) -> "Backend":
        """Return it with no more than this time for a flight."""
        return self

    def measuring(self, lines: Lines | None) -> "Backend":
        """Return it so that its replays add to `lines`, if it can tell which it executes."""
        return self

    def forget_sources(self) -> None:
        """Have the next flight see the program's files as they will be then."""
        self.close()

    def close(self) -> None:  # noqa: B027
        """End whatever this thread has started. The next flight starts it again."""

    def finish(self) -> None:
        """Close it after the last flight, and raise LanderError if it ends badly."""
        self.close()

    @property
    def finish_in_workers(self) -> Callable[[], None] | None:
        """What another process must call after its last flight."""
        return None if self.in_process else self.finish

    def simulate(self, mission: Mission, pilot: Pilot | None = None) -> Flight:
        """Fly a resolved mission with its own controls, or with this pilot."""
        with self._flying(mission), pilot_watched(mission, pilot) as sources:
            driver, origin = driver_for(self.kind_for(mission), mission, pilot)
            run = self.start(mission)
            driver.drive(run.simulation, mission.sim.last_frame)
        if sources and isinstance(origin, FromPilot):
            origin = replace(origin, **sources, folder=str(Path(mission.pilot or "").parent))
        origin = self._with_digest(origin, driver, run.simulation.frame)
        self._check_clock(flight := run.flight(origin), driver)
        return with_rules(with_log(flight, driver))

    def replay(self, flight: Flight, mission: Mission) -> Flight:
        """Fly a flight's recorded controls under `mission`, which is its own or a changed copy."""
        self.require_replayable(flight)
        with self._flying(mission):
            driver, run = self._recording(flight, mission), self.start(mission)
            driver.drive(run.simulation, _recording_end(flight, mission))
        again = with_recording(flight, run.flight(_recording_origin(flight, mission)))
        return with_rules(carry_signals(flight, again))

    def fork(self, flight: Flight, mission: Mission, pilot: Pilot | None, at: float) -> Flight:
        """Replay a flight until a time, and then hand over to the mission's controls."""
        if not 0.0 <= at < flight.duration:
            remedy = f"Choose 0 to {flight.duration:g}."
            raise LanderError(f"{at:g} s is outside the flight", "--at", remedy)
        self.require_replayable(flight)
        with self._flying(mission), pilot_watched(mission, pilot) as sources:
            driver, origin = driver_for(self.kind_for(mission), mission, pilot)
            kept, run = self._recording(flight, mission), self.start(mission)
            kept.drive(run.simulation, int(mission.sim.frame_at(at)))
            driver.drive(run.simulation, mission.sim.last_frame)
        forked = with_log(run.flight(Forked(origin.name, **sources, at=float(at))), driver)
        return with_rules(carry_signals(flight, forked, at))

    def require_able(self, origin: Origin, where: str) -> None:
        """Raise NeedsEngine unless it can stand in for whatever simulated a flight."""
        if self.can_replay(origin):
            return
        if isinstance(origin, Played):
            remedy = "Name it with --game, or in LANDER_GAME."
            raise NeedsEngine(
                f"is a recording of the game {quoted(origin.name)}, and needs it", where, remedy
            )
        raise NeedsEngine("was simulated by an engine, and needs it", where)

    def option_at_fault(self, origin: Origin) -> Literal["engine", "game"]:
        """Return the option to add or to leave out, for a flight that it cannot replay."""
        return "game" if isinstance(origin, Played) else "engine"

    @abstractmethod
    def require_able_to_sweep(self, of_engine: bool, where: Path) -> None:
        """Raise LanderError unless it can stand in for whatever simulated a stored sweep."""

    def refuse_unused(self, changes: Overrides) -> None:  # noqa: B027
        """Raise LanderError for a key that it would never read."""

    def require_replayable(self, flight: Flight) -> None:
        where = f"flight {flight.name}"
        self.require_able(flight.origin, where)
        if not flight.replayable and setting(flight.mission, "lunarlander"):
            cause = "was flown by Gymnasium's own physics, which lander cannot replay"
            raise LanderError(cause, where, "Use `lander check` or `lander diff` on it.")
        if not flight.replayable:
            cause = "is imported telemetry with no mission or no controls, so nothing can replay it"
            raise LanderError(
                cause, where, "Import it again with --mission and its control columns."
            )

    def _flying(self, mission: Mission) -> AbstractContextManager[None]:
        """Surround one flight, to name it in errors and to tidy up after them."""
        return nullcontext()

    def _recording(self, flight: Flight, mission: Mission) -> CueDriver:
        return recording_driver(self.kind_for(mission), mission.sim, recorded_controls(flight))

    def _check_clock(self, flight: Flight, driver: Driver) -> None:  # noqa: B027
        """Raise LanderError if the flight did not keep the time by which it was driven."""

    def _with_digest(self, origin: Origin, driver: Driver, frames: int) -> Origin:
        """Add what will later show, without flying, whether the mission gives the same controls."""
        return origin


class NeedsEngine(LanderError):
    def __init__(self, cause: str, where: object = "", remedy: str = "") -> None:
        super().__init__(
            cause, where, remedy or "Name it with --engine COMMAND, or in LANDER_ENGINE."
        )


def unused_by_replay(flight: Flight) -> dict[str, str]:
    """Return the keys that shape only the controls or the terrain, which a replay has fixed."""
    unpiloted, piloted = (
        flight.kind.ineffective_keys(flight.mission.model_copy(update={"pilot": pilot}))
        for pilot in (None, "auto")
    )
    keys = ["seed", "keys", "table", "sim.pilot_rate", *(k for k in unpiloted if k not in piloted)]
    keys += [] if rules_of(flight.mission) else ["params"]
    if flight.kind.seeds_physics(flight.mission):
        keys.remove("seed")
    return dict.fromkeys(keys, "a replay flies the recorded controls")


def _recording_end(flight: Flight, mission: Mission) -> int:
    """Return the last frame that a replay may reach: the recording's own, if that broke off."""
    end, sim = stopped_at(flight), mission.sim
    return sim.last_frame if end is None else min(int(sim.frame_at(end)), sim.last_frame)


def _recording_origin(flight: Flight, mission: Mission) -> Origin:
    origin = flight.origin
    # Under another mission these are no longer the controls that its script or pilot would give.
    recorded = isinstance(origin, FromTable | ByHand)
    if recorded or (mission is flight.mission and not isinstance(origin, Imported)):
        return replace(origin, engine=None) if origin.engine else origin
    return FromTable(flight.name)
