"""`accept`: make today's physics the baseline, one whole file at a time."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lander_cli.backends.engine import running
from lander_cli.backends.resimulator import NEEDS_ENGINE, Resimulator, mission_beside, mission_in
from lander_cli.comparison.flights import changed_keys, explain
from lander_cli.controls.pilot_guard import PilotPolicy
from lander_cli.errors import LanderError, PilotError, suppress_warnings
from lander_cli.files import PathLike, check_outputs, display_path
from lander_cli.flight.discovery import Paths, as_paths, find_flights, take_shard
from lander_cli.flight.header import Origin
from lander_cli.flight.model import Flight
from lander_cli.flight.reader import IsSweep, load
from lander_cli.flight.tolerance import Bounds, Tolerance
from lander_cli.gate.dependencies import in_order, inputs_among, shared_links
from lander_cli.gate.overrides import overrides_by_kind, tolerance_by_kind
from lander_cli.gate.results import Report, Result, request_for, worst_first
from lander_cli.gate.summary import check_summary, write_summary
from lander_cli.missions.loader import Recipe
from lander_cli.missions.overrides import Overrides, Settings
from lander_cli.model.settings import Mission
from lander_cli.text import command_line
from lander_cli.workers.pool import Progress, parallel_map


def accept(
    paths: Paths,
    *,
    overrides: Settings | None = None,
    config: PathLike | None = None,
    atol: Bounds = None,
    rtol: Bounds = None,
    ignore: Sequence[str] | None = None,
    allow_flips: bool = False,
    dry_run: bool = False,
    engine: str | None = None,
    engine_protocol: int | None = None,
    engine_timeout: float | None = None,
    pilot_timeout: float | None = None,
    summary: PathLike | None = None,
    only: Sequence[str] | None = None,
    shard: str | None = None,
    jobs: int | None = 1,
    progress: Progress | None = None,
) -> Report[Result]:
    """Rewrite the flights that differ today, and write those that a folder's missions lack.

    A flight whose outcome would change is left as it is, unless `allow_flips`.

    Args:
        paths: Flights, mission files, and folders to search for them.
        overrides: Mission keys to change: a mapping of dotted keys, or "KEY=VALUE" texts.
        config: A partial mission file, applied before `overrides`.
        atol: Leave a flight alone if it is within this absolute error, as `verify` takes it.
        rtol: The same, for a relative error.
        ignore: Columns whose changes are no reason to rewrite a flight.
        allow_flips: Also rewrite flights whose outcome changes.
        dry_run: Only report what would be written.
        engine: The command of another program to do the simulating.
        engine_protocol: 2 if the engine speaks protocol 2, and the mission does not say so.
        engine_timeout: Seconds that the engine may take for each flight. The default is 60.
        pilot_timeout: Seconds that a Python pilot's own code may take in each flight.
        summary: A text file that keeps one line for each flight, to be read in a pull request.
        only: Globs; only flights whose path, or a tail of it, matches one are taken.
        shard: "I/N" takes every Nth flight, starting from the Ith.
        jobs: The number of workers. None picks a number that suits the work.
        progress: Called with the number of items done, and their total.
    """
    sources = as_paths(paths)
    changes = Overrides(overrides, config)
    everything = find_flights(sources, only, missions=True, config=config)
    check_summary(summary)
    policy = PilotPolicy(pilot_timeout)
    tolerance = Tolerance.of(atol, rtol, ignore)
    shared = tolerance_by_kind(tolerance, everything)
    found, part = take_shard(everything, shard, contents=False)
    inputs, ours = inputs_among(everything), set(found)
    results: dict[Path, Result] = {}
    with running(engine, engine_timeout, engine_protocol) as program:
        resimulator = Resimulator(overrides_by_kind(changes, everything), program)
        acceptor = _Acceptor(
            resimulator, shared, allow_flips, dry_run, shared_links(everything), policy
        )
        for group in in_order(inputs):
            due = [path for path in group if path in ours]
            for path, result in zip(due, parallel_map(acceptor, due, jobs, progress), strict=True):
                results[path] = _with_caveat(result, inputs[path], results, dry_run)
    if summary is not None and not dry_run:
        write_summary(summary, found)
    request = request_for(sources, only, overrides, config, tolerance)
    request = replace(request, engine=bool(engine), engine_protocol=engine_protocol)
    request = replace(request, dry_run=dry_run, allow_flips=allow_flips)
    return Report("accept", worst_first(results[path] for path in found), request, part)


def _with_caveat(
    result: Result, inputs: list[Path], results: Mapping[Path, Result], dry_run: bool
) -> Result:
    """Say so if a mission flew the controls of a flight that may yet be rewritten."""
    for path in inputs:
        if path not in results or (dry_run and results[path].action in ("rewritten", "created")):
            why = "a real run would write first" if path in results else "another shard may write"
            result = replace(result, notes=(*result.notes, f"its inputs are {path}, which {why}"))
    return result


@dataclass(frozen=True)
class _Acceptor:
    resimulator: Resimulator
    tolerance: Tolerance
    allow_flips: bool
    dry_run: bool
    shared_links: Mapping[Path, Path]
    policy: PilotPolicy

    def __call__(self, path: Path) -> Result:
        try:
            owner = self.shared_links.get(path)
            with suppress_warnings(), self.policy.applied():
                result = self._accept(path, write=not (self.dry_run or owner))
            if owner and result.action == "rewritten":
                cause = f"is a link to the flight of {display_path(owner)}, which it would replace"
                raise LanderError(cause, remedy="Remove the link, and accept again.")
        except LanderError as error:
            return Result(str(path), "error", False, error.about(path), action="left")
        return result

    def _accept(self, path: Path, write: bool) -> Result:
        try:
            result, flight = self._decide(path)
        except IsSweep:
            from lander_cli.gate.sweep_baseline import accept_sweep

            self._refuse_overrides(mission_beside(path))
            return accept_sweep(path, self.resimulator, self.tolerance, self.allow_flips, not write)
        if flight is None:
            return result
        if write:
            flight.save(path)
        remarks = flight.origin.notes or () if flight.origin.engine else ()
        return replace(result, notes=(*result.notes, *remarks))

    def _decide(self, path: Path) -> tuple[Result, Flight | None]:
        """Return the result to report, and the flight to write if there is one."""
        toml = mission_beside(path)
        if toml and not os.path.lexists(path):
            flight = self._from_file(toml, None)
            result = explain(str(path), flight, flight, Tolerance())
            made = replace(result, status="stale", stored_outcome=None, stored_frames=None)
            return replace(made, other=str(toml), action="created"), flight

        stored = load(path)
        if reason := self._not_ours(stored):
            left = Result(str(path), "stale", False, name=stored.name, notes=(reason,))
            return replace(left, stored_outcome=stored.outcome, action="left"), None
        toml = None if stored.origin.unrepeatable else toml
        flight = (
            self._from_file(toml, stored.mission)
            if toml
            else self.resimulator.refly_or_replay(stored)
        )
        keys = changed_keys(stored.mission, flight.mission)
        result = explain(str(path), stored, flight, self.tolerance)
        result = replace(result, other=str(toml) if toml else None, changed_keys=keys)
        if result.status == "flipped" and not self.allow_flips:
            return replace(result, action="left"), None
        if result.passed:
            alike = (stored.verdict, stored.events) == (flight.verdict, flight.events)
            # Within a tolerance the margins may move, but not the number of rows.
            alike = alike if result.status == "identical" else len(stored) == len(flight)
            if alike and not keys and _same_origin(stored.origin, flight.origin):
                return replace(result, action="unchanged"), None
            result = replace(result, status="stale")
        return replace(result, passed=True, action="rewritten"), flight

    def _refuse_overrides(self, toml: Path | None) -> None:
        if toml and self.resimulator.changes:
            raise LanderError(
                f"is flown from {toml}, so --set and --config would leave it stale",
                remedy="Make the change in that file, and accept without them.",
            )

    def _from_file(self, toml: Path, stored: Mission | None) -> Flight:
        self._refuse_overrides(toml)
        check_outputs([toml.with_suffix(".parquet")], Recipe.of(toml).files())
        try:
            return self.resimulator.simulate(
                mission_in(toml, self.resimulator.protocol_for(stored))
            )
        except PilotError as error:
            if error.__cause__ is None:
                raise
            remedy = f"`{command_line('run', toml)}` shows its traceback."
            raise LanderError(error.cause, error.where, remedy) from None

    def _not_ours(self, stored: Flight) -> str | None:
        if stored.origin.source == "import":
            return "imported telemetry is never replaced by a simulation"
        if stored.origin.engine and not self.resimulator.engine:
            return NEEDS_ENGINE
        return None


def _same_origin(stored: Origin, today: Origin) -> bool:
    """An older flight need not be rewritten just to record that its pilot imports nothing."""
    return replace(stored, imports=stored.imports or None) == replace(
        today, imports=today.imports or None
    )
