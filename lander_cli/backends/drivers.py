"""Chooses what works a mission's controls: its script, its inputs or its pilot."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lander_cli.controls.driver import BuiltInPilot, Driver, recording_driver
from lander_cli.controls.pilot import Pilot, load_pilot, pilot_imports
from lander_cli.controls.pilot_driver import PilotDriver
from lander_cli.controls.pilot_guard import current_policy
from lander_cli.controls.pilot_sources import import_digests, source_digest
from lander_cli.controls.script import script_driver
from lander_cli.errors import LanderError, PilotError, quoted
from lander_cli.files import display_path
from lander_cli.flight.model import Flight
from lander_cli.flight.origin import FromPilot, FromScript, FromTable, Origin
from lander_cli.flight.reader import is_flight, load
from lander_cli.flight.recording import recorded_controls
from lander_cli.flight.signals import with_signals
from lander_cli.missions.loader import portable
from lander_cli.model.settings import BUILT_IN_PILOTS, Mission, SettingError
from lander_cli.physics.kind import Kind


def driver_for(
    kind: Kind[Any], mission: Mission, pilot: Pilot | None = None
) -> tuple[Driver, Origin]:
    """`kind` has the columns and the controls of the backend that is to fly."""
    try:
        return _driver_for(kind, mission, pilot)
    except SettingError as error:  # loading cannot check a script against an engine's controls
        where = f"mission {mission.name}: {error.key}"
        raise LanderError(error.cause, where, error.remedy) from None


@contextmanager
def pilot_watched(mission: Mission, pilot: Pilot | None) -> Iterator[dict[str, Any]]:
    """Surround a flight. Afterwards, what it yields holds the origin's keys for a pilot's file."""
    found: dict[str, Any] = {}
    spec = mission.python_pilot
    if pilot or not (spec and Path(spec).is_absolute() and current_policy().recorded):
        yield found
        return
    from lander_cli.controls.pilot_reads import watching

    pilot_imports.forget_libraries()
    with watching(spec) as needs:
        yield found
    found.update(digest=source_digest(spec), imports=import_digests(spec), needs=needs.listed())


def with_log(flight: Flight, driver: Driver) -> Flight:
    """Add what a pilot logged, as signals."""
    if not isinstance(driver, PilotDriver):
        return flight
    signals = driver.finish(len(flight))
    for name in (signal.name for signal in signals if signal.name in flight.arrays):
        cause = f"cannot log under the name {quoted(name)}, which the engine prints too"
        raise PilotError(cause, f"pilot {flight.mission.pilot}", f"Use another, such as my_{name}.")
    return with_signals(flight, flight.outline["t"], signals)


def _driver_for(kind: Kind[Any], mission: Mission, pilot: Pilot | None) -> tuple[Driver, Origin]:
    if pilot is None and mission.pilot in BUILT_IN_PILOTS:
        return BuiltInPilot(), FromPilot(mission.pilot)
    stored = portable(mission)
    if pilot is not None:
        return PilotDriver(kind, stored, pilot), FromPilot(stored.pilot)
    if (file := mission.pilot or mission.inputs) is None:
        return script_driver(kind, mission), FromScript()
    if not Path(file).is_absolute():  # only a mission taken from a flight is like this
        raise LanderError(
            f"names {quoted(file)}, but files that a flight names are never read",
            f"mission {mission.name}",
            "Replay the flight, or give the inputs or the pilot again.",
        )
    if mission.pilot is not None:
        return PilotDriver(kind, stored, load_pilot(file)), FromPilot(stored.pilot)
    return _inputs_driver(kind, mission, file), FromTable(stored.inputs)


def _inputs_driver(kind: Kind[Any], mission: Mission, path: str) -> Driver:
    from lander_cli.controls.table import table_driver

    if not is_flight(path):
        return table_driver(kind, mission, path)
    recording = load(path)
    if recording.origin.source == "game":
        cause = "is a recording of a game, which has keys and no controls"
        raise LanderError(cause, display_path(path), "Replay it with --game.")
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
    # An engine keeps its own time, in which a frame need not last 1 / sim.rate.
    both = mission.for_engine and recording.mission.for_engine
    by_frame = both and mission.sim.rate == recording.mission.sim.rate
    driver = recording_driver(kind, mission.sim, recorded_controls(recording, by_frame))
    return replace(driver, by_frame=by_frame)
