"""`verify`: hold stored flights against today's physics. It never writes."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lander_cli.analysis.causes.api import Examined, diagnose
from lander_cli.backends.engine import Engine, running
from lander_cli.backends.resimulator import (
    NEEDS_ENGINE,
    Resimulator,
    can_refly,
    files_behind,
    mission_beside,
    mission_in,
)
from lander_cli.comparison.flights import explain
from lander_cli.errors import LanderError, suppress_warnings
from lander_cli.files import PathLike
from lander_cli.flight.discovery import Sources, as_sources, find_sources, label_of, take_shard
from lander_cli.flight.model import Flight, same_frames
from lander_cli.flight.reader import IsSweep, as_flight
from lander_cli.flight.tolerance import Bounds, Tolerance
from lander_cli.gate.overrides import overrides_by_kind, tolerance_by_kind
from lander_cli.gate.repeatability import disagreement
from lander_cli.gate.results import Report, Result, request_for, worst_first
from lander_cli.gate.staleness import Staleness, staleness
from lander_cli.missions.loader import change_mission
from lander_cli.missions.overrides import Overrides, Settings
from lander_cli.model.settings import Mission
from lander_cli.workers.pool import Progress, parallel_map

_NO_ENGINE_VERDICT = "not compared: the engine's own verdict, which `lander accept` will store"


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
    engine_protocol: int | None = None,
    engine_timeout: float | None = None,
    only: Sequence[str] | None = None,
    shard: str | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Report[Result]:
    """Fly each stored flight or sweep again, and compare it. The results come worst first.

    Args:
        flights: A flight, a file or a folder, or several of them.
        overrides: Mission keys to change: a mapping of dotted keys, or "KEY=VALUE" texts.
        config: A partial mission file, applied before `overrides`.
        atol: The absolute error allowed: a number, a mapping by column, or "COLUMN=N" texts.
        rtol: The relative error allowed, in the same forms.
        ignore: Columns to leave out of the comparison.
        refly: Let scripts and the autopilot react, and pass a flight whose outcome is the same.
        engine: The command of another program to do the simulating.
        engine_protocol: 2 if the engine speaks protocol 2, and the mission does not say so.
        engine_timeout: Seconds that the engine may take for each flight. The default is 60.
        only: Globs; only flights whose path, or a tail of it, matches one are taken.
        shard: "I/N" takes every Nth flight, starting from the Ith.
        jobs: The number of workers. None picks a number that suits the work.
        scheduler: The address of a Dask cluster to work on.
        progress: Called with the number of items done, and their total.
    """
    sources = as_sources(flights)
    changes, tolerance = Overrides(overrides, config), Tolerance.of(atol, rtol, ignore)
    everything = find_sources(sources, only, missions=True, config=config)
    found, part = take_shard(everything, shard)
    with running(engine, engine_timeout, engine_protocol) as program:
        resimulator = Resimulator(overrides_by_kind(changes, everything), program)
        verifier = Verifier(resimulator, tolerance_by_kind(tolerance, everything), refly)
        examined = parallel_map(
            verifier.result_for, found, jobs, progress, scheduler=scheduler, files=files_behind
        )
        results, causes = diagnose(examined, found, resimulator, refly)
    request = request_for(sources, only, overrides, config, tolerance)
    request = replace(request, refly=refly, engine=bool(engine), engine_protocol=engine_protocol)
    return Report("verify", worst_first(results), request, part, causes=causes)


@dataclass(frozen=True)
class Verifier:
    resimulator: Resimulator
    tolerance: Tolerance
    refly: bool = False

    def result_for(self, source: Flight | Path) -> Examined:
        path = label_of(source)
        toml = None if isinstance(source, Flight) else mission_beside(source)
        try:
            if toml and not os.path.lexists(path):
                with suppress_warnings():
                    name = mission_in(toml, self.resimulator.protocol_for(None)).name
                note = f"{toml} has no flight yet"
                return Result(path, "stale", False, name=name, other=str(toml), notes=(note,)), None
            try:
                stored = as_flight(source)
            except IsSweep:
                from lander_cli.gate.sweep_baseline import verify_sweep

                return verify_sweep(Path(path), self.resimulator, self.tolerance, self.refly), None
            result, actual = self.examine(path, stored, toml)
            if result.passed or result.caveat:
                return result, None
            from lander_cli.analysis.causes.inquiry import verified_clue

            return result, verified_clue(result, stored, actual, self.resimulator, self.tolerance)
        except LanderError as error:
            return Result(path, "error", False, error.about(path)), None

    def examine(self, path: str, stored: Flight, toml: Path | None) -> tuple[Result, Flight]:
        """Return the result, and the flight that the stored one was held against."""
        if stored.origin.protocol == 2 and not self.resimulator.engine:
            remedy = "Name it with --engine COMMAND, or in LANDER_ENGINE."
            raise LanderError(
                "was simulated by an engine of protocol 2, and needs it", path, remedy
            )
        with suppress_warnings():
            mission = self._mission_of(stored, toml)
            keys, today, notes = (
                staleness(stored, mission, self.tolerance) if mission else Staleness()
            )
            if mission and keys:
                change_mission(stored.mission, self.resimulator.changes)  # to report a bad override
                # A user's pilot is code, which only `run` and `accept` will run.
                actual = today or (
                    stored if mission.python_pilot else self.resimulator.simulate(mission)
                )
                result = explain(path, stored, actual, self.tolerance)
                result = replace(result, status="stale", passed=False, changed_keys=keys)
            else:
                result, actual = self._replayed(path, stored, today)
        if stored.origin.engine and not self.resimulator.engine and not result.passed:
            notes = (*notes, NEEDS_ENGINE)
            result = replace(result, caveat=NEEDS_ENGINE, acceptable=False)
        if toml or notes:
            result = replace(
                result, other=str(toml) if toml else None, notes=(*result.notes, *notes)
            )
        return result, actual

    def _mission_of(self, stored: Flight, toml: Path | None) -> Mission | None:
        """Return the mission whose script, inputs or pilot must still give the stored controls."""
        if toml and not stored.origin.unrepeatable:
            return mission_in(toml, stored.mission.engine_protocol)
        ours = not (stored.origin.engine or self.resimulator.engine)
        return stored.mission if ours and can_refly(stored) and not self.refly else None

    def _replayed(self, path: str, stored: Flight, today: Flight | None) -> tuple[Result, Flight]:
        """`today` is the flight's mission flown again without any override, if that was done."""
        resimulator = self.resimulator
        reflown = self.refly and can_refly(stored)
        today = None if resimulator.changes or resimulator.engine else today

        def fly(engine: Engine | None) -> Flight:
            on = replace(resimulator, engine=engine)
            return on.refly(stored) if reflown else on.replay(stored)

        actual = (
            today if today and (reflown or same_frames(stored, today)) else fly(resimulator.engine)
        )
        imported, skipped = stored.origin.source == "import", self._skipped(stored, actual)
        ignored = (*self.tolerance.ignored, *(name for names in skipped.values() for name in names))
        result = explain(
            path, stored, actual, tolerance := replace(self.tolerance, ignored=ignored)
        )
        notes = [f"not compared, because {why}: {', '.join(s)}" for why, s in skipped.items() if s]
        notes += [*result.notes, *(actual.origin.notes or () if actual.origin.engine else ())]
        if resimulator.engine and stored.origin.engine and not stored.origin.protocol:
            notes.append(_NO_ENGINE_VERDICT)
        if result.status == "close" and not imported and result.frames != result.stored_frames:
            result = replace(result, status="drifted", passed=False)
        if result.status == "identical":
            if resimulator.changes or imported or _same_judgement(stored, actual):
                return replace(result, notes=tuple(notes)), actual
            result = replace(result, status="drifted", passed=False)
            notes.append(
                "no frame moved, but the touchdown or an event is now measured differently"
            )
        engine = None if result.passed else resimulator.engine
        if engine and (caveat := disagreement(engine, fly, actual, tolerance)):
            return replace(result, notes=(caveat, *notes), caveat=caveat, acceptable=False), actual
        if reflown:
            result = replace(result, refly_outcome=actual.outcome)
        elif not result.passed:
            if actual.duration > stored.duration + 1.0 / stored.mission.sim.rate:
                result = replace(result, controls_ran_out=stored.duration)
            if can_refly(stored):
                result = replace(result, refly_outcome=(today or resimulator.refly(stored)).outcome)
        lacks_engine = bool(stored.origin.engine and not resimulator.engine)
        if self.refly and not reflown and not result.passed:
            notes.append("--refly does not apply: its controls are a recording, which cannot react")
        passed = result.passed or (reflown and not lacks_engine and result.status == "drifted")
        ours = not (imported or lacks_engine)
        return replace(result, passed=passed, notes=tuple(notes), acceptable=ours), actual

    def _skipped(self, stored: Flight, actual: Flight) -> dict[str, list[str]]:
        """Return the columns that cannot be compared, by the reason."""
        # What an import worked out for itself says nothing of the program that it came from.
        derived = [name for name in stored.origin.derived or () if name not in self.tolerance.atol]
        skipped = {
            "the import derived them": derived,
            "they are only recorded": [c.name for c in stored.columns if c.role == "signal"],
        }
        if actual.origin.protocol == 2 and stored.origin.protocol != 2:
            skipped["protocol 2 has no text columns"] = [c.name for c in stored.columns if c.labels]
            skipped["only the engine has them"] = [
                n for n in actual.arrays if n not in stored.arrays
            ]
        return skipped


def _same_judgement(stored: Flight, actual: Flight) -> bool:
    return (stored.verdict, stored.events) == (actual.verdict, actual.events)
