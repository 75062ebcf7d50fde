"""Flying a mission, and flying a stored flight again."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lander_cli.controls.driver import BuiltInPilot, Driver, recording_driver
from lander_cli.controls.pilot import Pilot, load_pilot
from lander_cli.controls.pilot_driver import PilotDriver
from lander_cli.controls.pilot_sources import import_digests, source_digest
from lander_cli.controls.script import script_driver
from lander_cli.errors import LanderError, quoted
from lander_cli.files import display_path
from lander_cli.flight.disk_frames import FrameWriter
from lander_cli.flight.header import Origin
from lander_cli.flight.model import Flight, with_rules
from lander_cli.flight.reader import is_flight, load
from lander_cli.flight.signals import carry_signals, with_signals
from lander_cli.missions.loader import portable
from lander_cli.model.settings import BUILT_IN_PILOTS, Mission
from lander_cli.physics import kind_for, kind_named
from lander_cli.physics.kind import Kind, Simulation
from lander_cli.rules.mission_rules import rules_of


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


def simulate(mission: Mission, pilot: Pilot | None = None) -> Flight:
    """Fly a resolved mission with its own controls."""
    driver, origin = driver_for(mission, pilot)
    simulation, writer = start_simulation(mission)
    driver.drive(simulation, mission.sim.last_frame)
    return with_rules(with_log(finish_flight(mission, simulation, writer, origin), driver))


def simulate_recording(flight: Flight, mission: Mission) -> Flight:
    """Fly a flight's recorded controls under `mission`, which is its own or a changed copy."""
    require_replayable(flight)
    simulation, writer = start_simulation(mission)
    driver = recording_driver(kind_for(mission), mission.sim, flight.outline)
    driver.drive(simulation, recording_end(flight, mission))
    replayed = finish_flight(mission, simulation, writer, recording_origin(flight, mission))
    return with_rules(carry_signals(flight, replayed))


def require_replayable(flight: Flight) -> None:
    if not flight.replayable:
        raise LanderError(
            "is imported telemetry with no mission or no controls, so nothing can replay it",
            f"flight {flight.name}",
            "Import it again with --mission and its control columns.",
        )


def recording_end(flight: Flight, mission: Mission) -> int:
    """Return the last frame that a replay may reach: the recording's own, if that was stopped."""
    if flight.outcome != "STOPPED":
        return mission.sim.last_frame
    return min(int(mission.sim.frame_at(flight.duration)), mission.sim.last_frame)


def recording_origin(flight: Flight, mission: Mission) -> Origin:
    origin = flight.origin
    # Under another mission these are no longer the controls that its script or pilot would give.
    recorded = origin.source in ("table", "hand")
    if recorded or (mission is flight.mission and origin.source != "import"):
        return origin.without_engine()
    return Origin("table", flight.name)


def require_fork(flight: Flight, at: float) -> None:
    if not 0.0 <= at < flight.duration:
        raise LanderError(
            f"{at:g} s is outside the flight", "--at", f"Choose 0 to {flight.duration:g}."
        )
    require_replayable(flight)


def require_own_physics(mission: Mission) -> None:
    if mission.engine_protocol:
        remedy = "Name it with --engine COMMAND, or in LANDER_ENGINE."
        raise LanderError("needs its engine, of protocol 2", f"mission {mission.name}", remedy)


def fork(flight: Flight, mission: Mission, pilot: Pilot | None, at: float) -> Flight:
    """Replay a flight until a time, and then hand over to the mission's controls."""
    require_fork(flight, at)
    driver, origin = driver_for(mission, pilot)
    simulation, writer = start_simulation(mission)
    kept = recording_driver(kind_for(mission), mission.sim, flight.outline)
    kept.drive(simulation, int(mission.sim.frame_at(at)))
    driver.drive(simulation, mission.sim.last_frame)
    origin = replace(origin, source="fork", at=float(at))
    forked = with_log(finish_flight(mission, simulation, writer, origin), driver)
    return with_rules(carry_signals(flight, forked, at))


def with_log(flight: Flight, driver: Driver) -> Flight:
    """Add what a pilot logged, as signals."""
    if not isinstance(driver, PilotDriver):
        return flight
    signals = driver.finish(len(flight))
    return with_signals(flight, flight.outline["t"], signals)


def start_simulation(mission: Mission) -> tuple[Simulation, FrameWriter]:
    require_own_physics(mission)
    kind = kind_named(mission.kind)
    if kind.stream is None:
        return kind.start(mission), FrameWriter(())  # which is handed no block
    writer = FrameWriter(kind.columns_for(mission))
    return kind.stream(mission, writer.take), writer


def finish_flight(
    mission: Mission, simulation: Simulation, writer: FrameWriter, origin: Origin
) -> Flight:
    frames, events = simulation.frames(), simulation.events()
    verdict = simulation.verdict or kind_named(mission.kind).judge(mission, frames, events)
    return Flight(portable(mission), writer.finish(frames), verdict, origin, events=events)


def driver_for(
    mission: Mission, pilot: Pilot | None, engine: Kind[Any] | None = None
) -> tuple[Driver, Origin]:
    """`engine` is the kind as an engine of protocol 2 has it."""
    if engine is None:
        require_own_physics(mission)
    if pilot is None and mission.pilot in BUILT_IN_PILOTS:
        return BuiltInPilot(), Origin("pilot", mission.pilot)
    kind, stored = engine or kind_for(mission), portable(mission)
    if pilot is not None:
        return PilotDriver(kind, stored, pilot), Origin("pilot", stored.pilot)
    if (file := mission.pilot or mission.inputs) is None:
        return script_driver(kind, mission), Origin("script")
    if not Path(file).is_absolute():  # only a mission taken from a flight is like this
        raise LanderError(
            f"names {quoted(file)}, but files that a flight names are never read",
            f"mission {mission.name}",
            "Replay the flight, or give the inputs or the pilot again.",
        )
    if mission.pilot is not None:
        driver = PilotDriver(kind, stored, load_pilot(file))
        digest, imports = source_digest(file), import_digests(file)
        return driver, Origin("pilot", stored.pilot, digest, imports=imports)
    return _inputs_driver(kind, mission, file), Origin("table", stored.inputs)


def _inputs_driver(kind: Kind[Any], mission: Mission, path: str) -> Driver:
    from lander_cli.controls.table import table_driver

    if not is_flight(path):
        return table_driver(kind, mission, path)
    recording = load(path)
    if recording.mission.kind != mission.kind:
        cause = f"holds the controls of a {recording.mission.kind} mission"
        raise LanderError(cause, display_path(path), f"Use a {mission.kind} flight.")
    needed = [c.name for c in kind.controls if not (c.steers or c.needs)]
    if lacking := [name for name in needed if name not in recording.arrays]:
        raise LanderError(
            f"has no control {lacking[0]}", display_path(path), "Use a flight that has."
        )
    if all(np.isnan(recording.outline[name]).all() for name in needed):
        cause = "was imported without controls"
        raise LanderError(
            cause, display_path(path), "Import it again, and --map its control columns."
        )
    return recording_driver(kind, mission.sim, recording.outline)
