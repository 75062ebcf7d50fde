"""`verify`: hold stored flights against today's physics. It never writes."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lander_cli.batch.explaining import changed_keys, explain
from lander_cli.batch.finding import Shard, Sources, as_sources, find_sources
from lander_cli.batch.reflying import Today, can_refly, mission_beside
from lander_cli.batch.results import Moved, Report, Result, request_for, worst_first
from lander_cli.batch.workers import Progress, mapped
from lander_cli.controls.pilot import source_digest
from lander_cli.errors import LanderError, quietly
from lander_cli.files import PathLike
from lander_cli.flight.comparing import first_divergence
from lander_cli.flight.engine import engine_for, held_to, planned_controls, table_controls
from lander_cli.flight.flying import as_flight, fly
from lander_cli.flight.record import Flight
from lander_cli.flight.tolerance import Bounds, Tolerance
from lander_cli.kinds.protocol import Frames
from lander_cli.kinds.settings import Mission
from lander_cli.missions.loading import change_mission, load_mission, portable
from lander_cli.missions.overrides import Overrides, Settings


def verify(
    flights: Sources,
    *,
    overrides: Settings | None = None,
    config: PathLike | None = None,
    atol: Bounds = None,
    rtol: Bounds = None,
    ignore: Sequence[str] | None = None,
    refly: bool = False,
    engine: str | None = None,
    engine_timeout: float | None = None,
    only: Sequence[str] | None = None,
    shard: str | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Report[Result]:
    """Replay each flight's controls and compare the frames. The results come worst first."""
    today = Today(Overrides(overrides, config), engine_for(engine, engine_timeout))
    verifier = Verifier(today, Tolerance.of(atol, rtol, ignore), refly)
    sources = as_sources(flights)
    found = find_sources(sources, only, shard, missions=True, config=config)
    results = mapped(verifier.result_for, found, jobs, progress, scheduler=scheduler)
    request = request_for(sources, only, overrides, config, verifier.tolerance)
    request = replace(request, refly=refly, engine=bool(engine))
    return Report("verify", worst_first(results), request, Shard.parse(shard))


@dataclass(frozen=True)
class Verifier:
    today: Today
    tolerance: Tolerance
    refly: bool = False

    def result_for(self, source: Flight | Path) -> Result:
        path = source.name if isinstance(source, Flight) else str(source)
        toml = None if isinstance(source, Flight) else mission_beside(source)
        try:
            if toml and not os.path.lexists(path):
                with quietly():
                    name = load_mission(toml).name
                note = f"{toml} has no flight yet"
                return Result(path, "stale", False, name=name, other=str(toml), notes=(note,))
            return self.examine(path, as_flight(source), toml)[0]
        except LanderError as error:
            return Result(path, "error", False, error.about(path))

    def examine(self, path: str, stored: Flight, toml: Path | None) -> tuple[Result, Flight]:
        """The result, and the flight that the stored one was held against."""
        with quietly():
            if toml and not stored.origin.unrepeatable:
                mission = load_mission(toml)
                if keys := changed_keys(stored.mission, portable(mission)) or _changed_controls(
                    stored, mission
                ):
                    change_mission(
                        stored.mission, self.today.changes
                    )  # a bad one is still an error
                    # A user's pilot is code, which only `run` and `accept` will run.
                    own_pilot = mission.pilot not in (None, "auto")
                    actual = stored if own_pilot else self.today.fly(mission)
                    result = explain(path, stored, actual, self.tolerance)
                    stale = replace(result, status="stale", passed=False, changed_keys=keys)
                    return replace(stale, other=str(toml)), actual
            result, actual = self._replayed(path, stored)
        return replace(result, other=str(toml)) if toml else result, actual

    def _replayed(self, path: str, stored: Flight) -> tuple[Result, Flight]:
        today, reflown = self.today, self.refly and can_refly(stored)
        actual = today.refly(stored) if reflown else today.replay(stored)
        imported, tolerance = stored.origin.source == "import", self.tolerance
        # What an import worked out for itself says nothing of the program that it came from.
        derived = tuple(name for name in stored.origin.derived or () if name not in tolerance.atol)
        tolerance = replace(tolerance, ignored=tolerance.ignored + derived)
        result, notes = explain(path, stored, actual, tolerance), []
        if result.status == "close" and not imported and result.frames != result.stored_frames:
            result = replace(result, status="drifted", passed=False)
        if result.status == "identical":
            if today.changes or imported or actual.verdict == stored.verdict:
                return result, actual
            result = replace(result, status="drifted", passed=False)
            notes.append("no frame moved, but the touchdown is now measured differently")
        if reflown:
            result = replace(result, refly_outcome=actual.outcome)
        elif not result.passed:
            if actual.duration > stored.duration + 1.0 / stored.mission.sim.rate:
                result = replace(result, controls_ran_out=stored.duration)
            if can_refly(stored):
                result = replace(result, refly_outcome=today.refly(stored).outcome)
        if stored.origin.engine and not today.engine and not result.passed:
            notes.append("another program simulated it; name that with --engine")
        if derived:
            notes.append(f"not compared, because the import derived them: {', '.join(derived)}")
        passed = result.passed or (self.refly and result.status == "drifted")
        ours = not imported and bool(today.engine or not stored.origin.engine)
        return replace(result, passed=passed, notes=tuple(notes), acceptable=ours), actual


def _changed_controls(stored: Flight, mission: Mission) -> tuple[Moved, ...]:
    """Whether the mission's inputs, script or pilot would now answer the same states otherwise."""
    if mission.pilot not in (None, "auto"):
        edited = source_digest(mission.pilot) != stored.origin.digest
        return (Moved("pilot", stored.mission.pilot, "the file was edited"),) if edited else ()
    key = "inputs" if mission.inputs else "pilot" if mission.pilot else "script"
    if stored.origin.engine:
        return _parting(key, stored, planned_controls(mission)[0])
    if mission.inputs and (moved := _parting(key, stored, table_controls(mission))):
        return moved
    parted = first_divergence(stored, fly(mission))
    # If a state parts first, it is the physics that changed, and other controls follow from that.
    if parted is None or parted.column not in stored.kind.stored_controls:
        return ()
    return (
        Moved(
            key, f"{parted.column} {parted.expected} at frame {parted.frame}", str(parted.actual)
        ),
    )


def _parting(key: str, stored: Flight, controls: Frames) -> tuple[Moved, ...]:
    """Where controls that were fixed in advance first differ from the stored ones."""
    frames = stored.outline["frame"]
    lasting = np.diff(frames, append=frames[-1] + 1)  # controls hold between stored frames
    for name, new in held_to(controls, int(frames[-1]) + 1).items():
        old = np.repeat(stored.outline[name], lasting)
        if len(rows := np.flatnonzero((old != new) & ~np.isnan(new))):
            return (Moved(key, f"{name} {old[rows[0]]} at frame {rows[0]}", str(new[rows[0]])),)
    return ()
