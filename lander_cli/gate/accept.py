"""`accept`: make today's physics the baseline, one whole file at a time."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from lander_cli.errors import LanderError, PilotError, suppress_warnings
from lander_cli.files import PathLike, check_outputs
from lander_cli.flight.model import Flight
from lander_cli.flight.reader import load
from lander_cli.flight.tolerance import Tolerance
from lander_cli.gate.discovery import Paths, Shard, as_paths, find_flights
from lander_cli.gate.explanation import changed_keys, explain
from lander_cli.gate.overrides import overrides_by_kind
from lander_cli.gate.resimulator import NEEDS_ENGINE, Resimulator, mission_beside
from lander_cli.gate.results import Report, Result, request_for, worst_first
from lander_cli.missions.loader import Recipe, load_mission
from lander_cli.missions.overrides import Overrides, Settings
from lander_cli.parallel.workers import Progress, parallel_map
from lander_cli.simulate.engine import engine_for
from lander_cli.text import command_line


def accept(
    paths: Paths,
    *,
    overrides: Settings | None = None,
    config: PathLike | None = None,
    allow_flips: bool = False,
    dry_run: bool = False,
    engine: str | None = None,
    engine_timeout: float | None = None,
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
        allow_flips: Also rewrite flights whose outcome changes.
        dry_run: Only report what would be written.
        engine: The command of another program to do the simulating.
        engine_timeout: Seconds that the engine may take for each flight. The default is 60.
        only: Globs; only flights whose path, or a tail of it, matches one are taken.
        shard: "I/N" takes every Nth flight, starting from the Ith.
        jobs: The number of workers. None picks a number that suits the work.
        progress: Called with the number of items done, and their total.
    """
    sources = as_paths(paths)
    changes = overrides_by_kind(Overrides(overrides, config), sources, only)
    acceptor = _Acceptor(
        Resimulator(changes, engine_for(engine, engine_timeout)), allow_flips, dry_run
    )
    found = find_flights(sources, only, shard, missions=True, config=config)
    # A mission that flies another flight's controls waits until that one has been rewritten.
    later = dict.fromkeys(path for path in found if _reads_a_flight(path))
    first = [path for path in found if path not in later]
    results = worst_first([*parallel_map(acceptor, first, jobs, progress), *map(acceptor, later)])
    request = request_for(sources, only, overrides, config)
    request = replace(request, engine=bool(engine), dry_run=dry_run, allow_flips=allow_flips)
    return Report("accept", results, request, Shard.parse(shard))


def _reads_a_flight(path: Path) -> bool:
    with suppress(LanderError):
        if toml := mission_beside(path):
            return any(Path(file).suffix == ".parquet" for file in Recipe.of(toml).files())
    return False


@dataclass(frozen=True)
class _Acceptor:
    resimulator: Resimulator
    allow_flips: bool
    dry_run: bool

    def __call__(self, path: Path) -> Result:
        try:
            with suppress_warnings():
                result, flight = self._decide(path)
            if flight is not None and not self.dry_run:
                flight.save(path)
        except LanderError as error:
            return Result(str(path), "error", False, error.about(path), action="left")
        return result

    def _decide(self, path: Path) -> tuple[Result, Flight | None]:
        """Return the result to report, and the flight to write if there is one."""
        toml = mission_beside(path)
        if toml and not os.path.lexists(path):
            flight = self._from_file(toml)
            result = explain(str(path), flight, flight, Tolerance())
            made = replace(result, status="stale", stored_outcome=None, stored_frames=None)
            return replace(made, other=str(toml), action="created"), flight

        stored = load(path)
        if reason := self._not_ours(stored):
            left = Result(str(path), "stale", False, name=stored.name, notes=(reason,))
            return replace(left, stored_outcome=stored.outcome, action="left"), None
        toml = None if stored.origin.unrepeatable else toml
        flight = self._from_file(toml) if toml else self.resimulator.refly_or_replay(stored)
        keys = changed_keys(stored.mission, flight.mission)
        result = explain(str(path), stored, flight, Tolerance())
        result = replace(result, other=str(toml) if toml else None, changed_keys=keys)
        if result.status == "flipped" and not self.allow_flips:
            return replace(result, action="left"), None
        if result.status == "identical":
            before, after = ((f.verdict, f.origin, f.events) for f in (stored, flight))
            if not keys and before == after:
                return replace(result, action="unchanged"), None
            result = replace(result, status="stale")
        return replace(result, passed=True, action="rewritten"), flight

    def _from_file(self, toml: Path) -> Flight:
        if self.resimulator.changes:
            raise LanderError(
                f"is flown from {toml}, so --set and --config would leave it stale",
                remedy="Make the change in that file, and accept without them.",
            )
        check_outputs([toml.with_suffix(".parquet")], Recipe.of(toml).files())
        try:
            return self.resimulator.simulate(load_mission(toml))
        except PilotError as error:
            remedy = f"`{command_line('run', toml)}` shows its traceback."
            raise LanderError(error.cause, error.where, remedy) from None

    def _not_ours(self, stored: Flight) -> str | None:
        if stored.origin.source == "import":
            return "imported telemetry is never replaced by a simulation"
        if stored.origin.engine and not self.resimulator.engine:
            return NEEDS_ENGINE
        return None
