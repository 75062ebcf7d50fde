"""`engine-check`: try an engine against the protocol, and say what to fix."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from lander_cli.analysis.causes.lawfulness import lawfulness_of
from lander_cli.backends import open_backend
from lander_cli.backends.engines.engine import Engine
from lander_cli.backends.engines.program import EngineError
from lander_cli.controls.driver import CueDriver, cues_for
from lander_cli.errors import suppress_warnings
from lander_cli.files import PathLike
from lander_cli.flight.engine_kind import shared_with
from lander_cli.flight.model import Flight
from lander_cli.flight.origin import FromScript, notes_of
from lander_cli.flight.tolerance import Tolerance
from lander_cli.gate.repeatability import where_apart
from lander_cli.missions.layers import Layer
from lander_cli.missions.loader import Recipe
from lander_cli.missions.overrides import Overrides, Settings
from lander_cli.model.schema import first_contact_of
from lander_cli.model.settings import Mission
from lander_cli.physics import kind_named
from lander_cli.reports.lawfulness import law_in_words
from lander_cli.reports.notes import place_of
from lander_cli.text import counted

_SEED = "Draw random numbers from the mission's seed, and never read the clock."
_MOST_FRAMES = 3000  # of each trial flight
_FRAMES_A_SETTING = 10  # for which the trial controls hold


@dataclass(frozen=True)
class EngineFinding:
    name: str
    passed: bool | None  # None for a warning
    detail: str


def check_engine(
    engine: str,
    *,
    mission: PathLike | None = None,
    overrides: Settings | None = None,
    engine_protocol: int | None = None,
    engine_timeout: float = 10.0,
) -> list[EngineFinding]:
    """Fly some trial flights on an engine, and say what to fix. A broken protocol ends the list.

    Args:
        engine: The command that starts it.
        mission: A TOML file or a built-in's name. The default is a mission with no keys set.
        overrides: Mission keys to change: a mapping of dotted keys, or "KEY=VALUE" texts.
        engine_protocol: Not needed. The only protocol is 2.
        engine_timeout: Seconds that the engine may take for each flight.
    """
    trial = Recipe((Layer({"name": "trial"}, "the trial mission"),))
    findings: list[EngineFinding] = []
    with open_backend(engine, engine_timeout, engine_protocol) as backend, suppress_warnings():
        assert isinstance(backend, Engine)
        recipe = (Recipe.of(mission) if mission else trial).changed(
            backend.adopt(Overrides(overrides))
        )
        try:
            findings += _findings(backend, recipe.build({}, ""))
        except EngineError as error:
            findings.append(EngineFinding("protocol", False, f"{error.cause}. {error.remedy}"))
            backend.close()
    return findings


def _findings(engine: Engine, mission: Mission) -> Iterator[EngineFinding]:
    kind = engine.kind_for(mission)
    states = ", ".join(c.name for c in kind.columns[1:] if c.role == "state")
    yield EngineFinding(
        "greeting", True, f"columns {states}; controls {', '.join(kind.stored_controls)}"
    )
    first = _trial(engine, mission, varied=True)
    yield EngineFinding("flight", True, f"with varied controls, {_ending(first)}")
    with closing(Engine(engine.program)) as fresh:  # how it exits is a finding of its own
        yield (repeated := _alike("determinism", first, _trial(fresh, mission, varied=True), _SEED))
    idle = _trial(engine, mission, varied=False)
    if repeated.passed:
        _trial(engine, mission, varied=True, frames=len(first) // 2)  # to start in mid-flight
        remedy = "Reset every variable and random generator in start."
        yield (reset := _alike("restart", first, _trial(engine, mission, varied=True), remedy))
        if reset.passed:
            remedy = "Take one frame for each value of a step, however many there are."
            yield _alike("steps", first, _trial(engine, mission, varied=True, singly=True), remedy)
    yield from (EngineFinding("rows", None, note) for note in notes_of(idle.origin))
    yield from _doubts(idle, first)
    if repeated.passed:  # it is no fault if none fits
        yield EngineFinding("law", True, law_in_words(lawfulness_of(first)))
    try:
        if engine.end():
            yield EngineFinding("exit", True, "it exits when its input ends")
        else:
            yield EngineFinding("exit", False, "it went on after its input ended. Exit then.")
    except EngineError as error:
        yield EngineFinding("exit", False, f"{error.cause}. {error.remedy}")


def _trial(
    engine: Engine, mission: Mission, varied: bool, frames: int = _MOST_FRAMES, singly: bool = False
) -> Flight:
    """Fly with no controls, or with each moving between the ends and the middle of its range."""
    simulation = engine.start(mission)
    starts = np.arange(0, frames, _FRAMES_A_SETTING)
    given = {
        control.name: np.take(
            (0.0, control.high, 0.0, control.low, 0.0), np.arange(len(starts)) + at, mode="wrap"
        )
        for at, control in enumerate(simulation.kind.controls)
        if varied and not control.steers
    }
    driver = CueDriver(cues_for(simulation.kind.controls, starts.astype(np.float64), given))
    for until in range(1, frames + 1) if singly else [frames]:
        driver.drive(simulation, until)
    return simulation.flight(FromScript())


def _doubts(idle: Flight, varied: Flight) -> Iterator[EngineFinding]:
    """Warn of what the protocol allows, but is probably not meant."""
    base, rows = kind_named(idle.mission.kind), idle.arrays
    shared = [column.name for column in shared_with(base, idle.columns)]
    for own in (c for c in base.columns if c.name in rows and c.name not in shared and c.unit):
        detail = f"{own.name} is not in {own.unit}, so no limit, gauge or built-in pilot reads it"
        yield EngineFinding("units", None, detail)
    if hasattr(idle.mission, "terrain") and len(idle) > 4:
        middle = len(idle) // 2
        early, late = np.diff(rows["y"][: middle + 1])[[0, -1]]
        if late > max(early, 0.0):
            detail = "y grows while the craft falls. Report y up, in metres: (GROUND - y) / SCALE."
            yield EngineFinding("axes", None, detail)
        if not any(first_contact_of(flight.events) for flight in (idle, varied)):
            detail = 'no row had "event": "contact", so touchdowns cannot be measured'
            yield EngineFinding("events", None, detail)
    for axis in (axis for axis in "xy" if f"v{axis}" in shared):
        if not _agrees(varied.arrays, axis):
            detail = f"v{axis} is not the speed of {axis}. Check its sign and its unit."
            yield EngineFinding("axes", None, detail)
    if not (idle.origin.engine and idle.origin.engine.engine_outcome):
        detail = f"with no controls it gave no outcome in {counted(len(idle) - 1, 'frame')}"
        yield EngineFinding("ending", None, detail)


def _agrees(rows: Any, axis: str) -> bool:
    moved, expected = np.diff(rows[axis]), rows[f"v{axis}"][1:] * np.diff(rows["t"])
    return bool(np.median(np.abs(moved - expected)) <= 0.3 * np.median(np.abs(moved)) + 1e-9)


def _alike(name: str, a: Flight, b: Flight, remedy: str) -> EngineFinding:
    if place := where_apart(a, b, Tolerance()):
        return EngineFinding(name, False, f"the same controls differ {place_of(*place)}. {remedy}")
    return EngineFinding(name, True, "the same controls give the same bits")


def _ending(flight: Flight) -> str:
    return f"{flight.outcome} after {counted(len(flight) - 1, 'frame')}"
