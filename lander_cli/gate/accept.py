"""`accept`: make today's physics the baseline, one whole file at a time."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lander_cli.backends import open_backend
from lander_cli.backends.resimulator import Resimulator
from lander_cli.comparison.comparison import Comparison, Record
from lander_cli.comparison.differences import EngineWarned, InputsPending, Irreplaceable, Outdated
from lander_cli.comparison.flights import compare_flights
from lander_cli.comparison.missions import key_changes
from lander_cli.controls.pilot_guard import PilotPolicy
from lander_cli.errors import LanderError, PilotError, suppress_warnings
from lander_cli.files import PathLike, check_outputs, display_path, read_bytes, write_bytes
from lander_cli.flight.discovery import Paths, as_paths, find_flights, mission_beside, take_shard
from lander_cli.flight.model import Flight
from lander_cli.flight.origin import Imported
from lander_cli.flight.reader import IsSweep, load
from lander_cli.flight.tolerance import Bounds, Tolerance
from lander_cli.gate.dependencies import in_order, inputs_among, shared_links
from lander_cli.gate.overrides import overrides_by_kind, tolerance_by_kind
from lander_cli.gate.summary import check_summary, write_summary
from lander_cli.missions.loader import Recipe
from lander_cli.missions.overrides import Overrides, Settings
from lander_cli.reports.report import Report, request_for, worst_first
from lander_cli.reports.results import Action, Result
from lander_cli.text import command_line
from lander_cli.workers.parallel import Progress, parallel_map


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
        engine_protocol: Not needed. The only protocol is 2.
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
    with open_backend(engine, engine_timeout, engine_protocol) as backend:
        resimulator = Resimulator(overrides_by_kind(changes, everything), backend)
        acceptor = _Acceptor(
            resimulator, shared, allow_flips, dry_run, shared_links(everything), policy
        )
        for group in in_order(inputs):
            due = [path for path in group if path in ours]
            for path, result in zip(due, parallel_map(acceptor, due, jobs, progress), strict=True):
                results[path] = _with_pending_inputs(result, inputs[path], results, dry_run)
    if summary is not None and not dry_run:
        write_summary(summary, found)
    request = request_for(sources, only, overrides, config, tolerance)
    request = replace(request, engine=bool(engine), dry_run=dry_run, allow_flips=allow_flips)
    return Report("accept", worst_first(results[path] for path in found), request, part)


def _with_pending_inputs(
    result: Result, inputs: list[Path], results: Mapping[Path, Result], dry_run: bool
) -> Result:
    """Say so if a mission flew the controls of a flight that may yet be rewritten."""
    for path in inputs:
        if path not in results or (dry_run and results[path].action in ("rewritten", "created")):
            pending = InputsPending(str(path), dry_run=path in results)
            result = replace(result, comparison=result.comparison.plus(pending))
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
            return Result(Comparison.failed(str(path), error), action="left")
        return result

    def _accept(self, path: Path, write: bool) -> Result:
        toml = mission_beside(path)
        if toml and not os.path.lexists(path):
            flight = self._from_file(toml)
            comparison = Comparison(str(path), (Outdated(),), actual=Record.of(flight))
            return _saved(flight, path, write, Result(comparison, str(toml), "created"))
        try:
            stored = load(path)
        except IsSweep:
            return self._accept_sweep(path, toml, write)
        imported = isinstance(stored.origin, Imported)
        if imported or not self.resimulator.backend.can_replay(stored.origin):
            found = Outdated(), Irreplaceable("import" if imported else "engine")
            return Result(Comparison(str(path), found, Record.of(stored)), action="left")

        toml = toml if stored.origin.repeatable else None
        flight = self._from_file(toml) if toml else self.resimulator.refly_or_replay(stored)
        comparison = compare_flights(str(path), stored, flight, self.tolerance)
        comparison = comparison.plus(*key_changes(stored.mission, flight.mission))
        # Within a tolerance the margins may move, but not the number of rows.
        alike = len(stored) == len(flight)
        if comparison.status == "identical":
            alike = (stored.verdict, stored.events) == (flight.verdict, flight.events)
        result = self._decided(comparison, toml, alike and stored.origin == flight.origin)
        return _saved(flight, path, write, result) if result.action == "rewritten" else result

    def _accept_sweep(self, path: Path, toml: Path | None, write: bool) -> Result:
        from lander_cli.gate.sweep_baseline import flown_again
        from lander_cli.sweeps.stored import StoredSweep

        self._refuse_overrides(toml)
        with tempfile.TemporaryDirectory() as folder:
            stored, today = StoredSweep.open(path), Path(folder, "sweep")
            comparison = flown_again(stored, self.resimulator, self.tolerance, today, stale=False)
            result = self._decided(comparison, toml, alike=not self.resimulator.changes)
            if write and result.action == "rewritten":
                write_bytes(path, read_bytes(today))
        return result

    def _decided(self, comparison: Comparison, toml: Path | None, alike: bool) -> Result:
        """`alike` is whether the two records agree in all that the comparison does not cover."""
        action: Action = "rewritten"
        if comparison.passed and alike and not comparison.changed_keys:
            action = "unchanged"
        elif comparison.passed:
            comparison = comparison.plus(Outdated())
        refused = comparison.find(Irreplaceable) or (comparison.flipped and not self.allow_flips)
        if refused and action == "rewritten":
            action = "left"
        return Result(comparison, str(toml) if toml else None, action)

    def _refuse_overrides(self, toml: Path | None) -> None:
        if toml and self.resimulator.changes:
            raise LanderError(
                f"is flown from {toml}, so --set and --config would leave it stale",
                remedy="Make the change in that file, and accept without them.",
            )

    def _from_file(self, toml: Path) -> Flight:
        self._refuse_overrides(toml)
        check_outputs([toml.with_suffix(".parquet")], Recipe.of(toml).files())
        try:
            return self.resimulator.backend.simulate(self.resimulator.read(toml))
        except PilotError as error:
            if error.__cause__ is None:
                raise
            remedy = f"`{command_line('run', toml)}` shows its traceback."
            raise LanderError(error.cause, error.where, remedy) from None


def _saved(flight: Flight, path: Path, write: bool, result: Result) -> Result:
    if write:
        flight.save(path)
    if not ((said := flight.origin.engine) and said.notes):
        return result
    return replace(result, comparison=result.comparison.plus(EngineWarned(said.notes)))
