"""`verify`: hold stored flights against today's physics. It never writes."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lander_cli.batch.explaining import explain
from lander_cli.batch.finding import Shard, Sources, as_sources, find_sources, label_of
from lander_cli.batch.mixing import shared_among
from lander_cli.batch.reflying import NEEDS_ENGINE, Today, can_refly, mission_beside
from lander_cli.batch.results import Report, Result, request_for, worst_first
from lander_cli.batch.staleness import stale_keys
from lander_cli.batch.workers import Progress, mapped
from lander_cli.errors import LanderError, quietly
from lander_cli.files import PathLike
from lander_cli.flight.engine import engine_for
from lander_cli.flight.flying import as_flight
from lander_cli.flight.record import Flight
from lander_cli.flight.tolerance import Bounds, Tolerance
from lander_cli.missions.loading import change_mission, load_mission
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
    sources = as_sources(flights)
    changes = shared_among(Overrides(overrides, config), sources, only)
    today = Today(changes, engine_for(engine, engine_timeout))
    verifier = Verifier(today, Tolerance.of(atol, rtol, ignore), refly)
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
        path = label_of(source)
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
                if keys := stale_keys(stored, mission):
                    # A bad override is still an error.
                    change_mission(stored.mission, self.today.changes)
                    # A user's pilot is code, which only `run` and `accept` will run.
                    own_pilot = mission.python_pilot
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
            notes.append(NEEDS_ENGINE)
        if derived:
            notes.append(f"not compared, because the import derived them: {', '.join(derived)}")
        passed = result.passed or (self.refly and result.status == "drifted")
        ours = not imported and bool(today.engine or not stored.origin.engine)
        return replace(result, passed=passed, notes=tuple(notes), acceptable=ours), actual
