"""`verify`: hold stored flights against today's physics. It never writes."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lander_cli.batch.explaining import changed_keys, explain
from lander_cli.batch.finding import Paths, Shard, find_flights
from lander_cli.batch.reflying import Today, can_refly, mission_beside
from lander_cli.batch.results import Moved, Report, Result, request_for, worst_first
from lander_cli.batch.workers import Progress, mapped
from lander_cli.controls.pilot import source_digest
from lander_cli.errors import LanderError, quietly
from lander_cli.files import PathLike
from lander_cli.flight.comparing import first_divergence
from lander_cli.flight.engine import engine_for, held_to, planned_controls
from lander_cli.flight.flying import as_flight, fly
from lander_cli.flight.record import Flight
from lander_cli.flight.tolerance import Bounds, Tolerance
from lander_cli.kinds.settings import Mission
from lander_cli.missions.loading import load_mission, portable
from lander_cli.missions.overrides import Overrides, Settings


def verify(
    flights: Flight | Paths,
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
    results: Iterable[Result]
    if isinstance(flights, Flight):
        results, flights = [verifier.result_for(flights)], []
    else:
        found = find_flights(flights, only, shard, missions=True, config=config)
        results = mapped(verifier.result_for, found, jobs, progress, scheduler=scheduler)
    request = request_for(flights, only, overrides, config)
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
            if toml and stored.origin.source != "import":
                mission = load_mission(toml)
                if keys := changed_keys(stored.mission, portable(mission)) or _changed_controls(
                    stored, mission
                ):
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
        result, notes = explain(path, stored, actual, self.tolerance), []
        if result.status == "identical":
            if (
                today.changes
                or actual.verdict == stored.verdict
                or stored.origin.source == "import"
            ):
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
        passed = result.passed or (self.refly and result.status == "drifted")
        return replace(result, passed=passed, notes=tuple(notes)), actual


def _changed_controls(stored: Flight, mission: Mission) -> tuple[Moved, ...]:
    """Whether the mission's inputs, script or pilot would now answer the same states otherwise."""
    if mission.pilot not in (None, "auto"):
        edited = source_digest(mission.pilot) != stored.origin.digest
        return (Moved("pilot", stored.mission.pilot, "the file was edited"),) if edited else ()
    if stored.origin.engine:
        controls = held_to(planned_controls(mission)[0], len(stored))
        arrays = {**stored.arrays, **{name: np.array(values) for name, values in controls.items()}}
        parted = first_divergence(stored, replace(stored, arrays=arrays))
    else:
        parted = first_divergence(stored, fly(mission))
    # If a state parts first, it is the physics that changed, and other controls follow from that.
    if parted is None or parted.column not in stored.kind.stored_controls:
        return ()
    key = "inputs" if mission.inputs else "pilot" if mission.pilot else "script"
    before = f"{parted.column} {parted.expected} at frame {parted.frame}"
    return (Moved(key, before, str(parted.actual)),)
