"""`verify`: hold stored flights against today's physics. It never writes."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lander_cli.analysis.causes.api import Examined, diagnose
from lander_cli.analysis.causes.sessions import without_followers
from lander_cli.backends import open_backend
from lander_cli.backends.backend import Backend
from lander_cli.backends.resimulator import Resimulator, can_refly
from lander_cli.comparison.comparison import Comparison, Record
from lander_cli.comparison.differences import (
    CannotReact,
    ControlsRanOut,
    Difference,
    EngineWarned,
    FlownAgain,
    Gap,
    Inherited,
    Irreplaceable,
    LengthChanged,
    NoFlight,
    NotCompared,
    OnlyAside,
    Unchecked,
    Unrepeatable,
    ValuesDiffer,
)
from lander_cli.comparison.flights import compare_flights
from lander_cli.comparison.missions import changed_keys
from lander_cli.errors import LanderError, suppress_warnings
from lander_cli.files import PathLike
from lander_cli.flight.discovery import (
    Sources,
    as_sources,
    find_sources,
    label_of,
    mission_beside,
    take_shard,
)
from lander_cli.flight.model import Flight, same_frames
from lander_cli.flight.origin import Imported
from lander_cli.flight.reader import IsSweep, as_flight
from lander_cli.flight.tolerance import Bounds, Tolerance
from lander_cli.gate.dependencies import files_behind
from lander_cli.gate.kin import heirs_left_out, loses_controls
from lander_cli.gate.overrides import overrides_by_kind, tolerance_by_kind
from lander_cli.gate.repeatability import disagreement
from lander_cli.gate.staleness import follows, staleness, staleness_alone
from lander_cli.missions.loader import change_mission
from lander_cli.missions.overrides import Overrides, Settings
from lander_cli.model.settings import Mission
from lander_cli.reports.report import Report, request_for, worst_first
from lander_cli.reports.results import Result
from lander_cli.rules.language import names_in
from lander_cli.rules.mission_rules import rules_of
from lander_cli.workers.parallel import Progress, parallel_map

_LONGEST_SEARCH = 86_400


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
    game: PathLike | None = None,
    watch: PathLike | None = None,
    since: str | None = None,
    search: float | None = None,
    keep_found: PathLike | None = None,
    strict: bool = False,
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
        ignore: Columns, or other parts of a record, to leave out of the comparison.
        refly: Let scripts and the autopilot react, and pass a flight whose outcome is the same.
        engine: The command of another program to do the simulating.
        engine_protocol: Not needed. The only protocol is 2.
        engine_timeout: Seconds that the engine may take for each flight. The default is 60.
        game: A game's `.html` or `.py` file, which replays its recordings in place of an engine.
        watch: A script that defines that game's state function.
        since: A git revision. The report then says what each hunk of the diff from it does.
        search: Seconds in which to look for a new flight on which the two builds differ.
        keep_found: A folder for such flights, as the old build flies them.
        strict: Fail if no flight executes a new or changed line of a game.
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
    _check_since(
        since, search, keep_found, strict, bool(engine), bool(game), bool(changes or shard or refly)
    )
    revision = changed = None
    if since is not None:
        from lander_cli.analysis.changes.api import Revision, examine

        revision = Revision.of(since, game, watch, everything)
    with open_backend(engine, engine_timeout, engine_protocol, game=game, watch=watch) as backend:
        backend.refuse_unused(changes)
        resimulator = Resimulator(overrides_by_kind(changes, everything), backend)
        verifier = Verifier(resimulator, tolerance_by_kind(tolerance, everything), refly)
        examined: Iterable[Examined] = parallel_map(
            verifier.compare,
            found,
            jobs,
            progress,
            scheduler=scheduler,
            files=files_behind,
            finish=backend.finish_in_workers,
        )
        if game:
            examined = without_followers(examined, found)
        compared, names, causes = diagnose(examined, found, resimulator, refly)
        if revision:
            backend.finish()
            verified, allowed = dict(zip(found, compared, strict=True)), verifier.tolerance
            changed = examine(
                revision, verified, backend, verifier.held, allowed, search, keep_found
            )
    request = request_for(sources, only, overrides, config, tolerance)
    request = (
        replace(request, refly=refly, since=since, strict=strict)
        .on_engine(engine, engine_timeout)
        .on_game(game, watch)
    )
    files = [source for source in everything if isinstance(source, Path)]
    heirs = dict(heirs_left_out(request, files, resimulator.changes)) if changes else {}
    compared = [_with_heirs(each, heirs.get(Path(each.path))) for each in compared]
    results = (
        Result(comparison, _mission_path(source), causes=own)
        for source, comparison, own in zip(found, compared, names, strict=True)
    )
    return Report("verify", worst_first(results), request, part, causes=causes, since=changed)


def _with_heirs(comparison: Comparison, heirs: tuple[str, ...] | None) -> Comparison:
    return comparison.plus(Inherited(heirs)) if heirs and not comparison.passed else comparison


def _check_since(
    since: str | None,
    search: float | None,
    keep_found: PathLike | None,
    strict: bool,
    engine: bool,
    game: bool,
    altered: bool,
) -> None:
    needs = {
        "--since": (since is not None, "--game or --engine", engine or game),
        "--search": (search is not None, "--since", since is not None),
        "--keep-found": (keep_found is not None, "--search", search is not None),
        "--strict": (strict, "--since and --game", since is not None and game),
    }
    for option, (given, other, there) in needs.items():
        if given and not there:
            raise LanderError(f"cannot take effect without {other}", option, "Add that.")
    if search is not None and not 0.0 < search <= _LONGEST_SEARCH:
        raise LanderError(
            f"cannot be {search:g}", "--search", f"Give up to {_LONGEST_SEARCH:,} seconds."
        )
    if since is not None and altered:
        cause = "cannot be used beside --set, --config, --refly or --shard"
        raise LanderError(
            cause, "--since", "Leave those out; for a project's default, add --no-refly."
        )


def _mission_path(source: Flight | Path) -> str | None:
    toml = None if isinstance(source, Flight) else mission_beside(source)
    return str(toml) if toml else None


@dataclass(frozen=True)
class Verifier:
    resimulator: Resimulator
    tolerance: Tolerance
    refly: bool = False

    def result_for(self, path: Path) -> Result:
        return Result(self.compare(path)[0], _mission_path(path))

    def compare(self, source: Flight | Path) -> Examined:
        path = label_of(source)
        toml = None if isinstance(source, Flight) else mission_beside(source)
        try:
            if toml and not os.path.lexists(path):
                with suppress_warnings():
                    name = self.resimulator.read(toml).name
                return Comparison(path, (NoFlight(str(toml)),), Record(name)), None
            try:
                stored = as_flight(source)
            except IsSweep:
                from lander_cli.gate.sweep_baseline import SweepBaseline
                from lander_cli.sweeps.stored import StoredSweep

                sweep = SweepBaseline(
                    StoredSweep.open(Path(path)), self.resimulator, self.tolerance
                )
                return sweep.verified(self.refly), None
            comparison, actual = self.examine(path, stored, toml)
            settled = comparison.passed or comparison.find(Irreplaceable)
            if not settled and loses_controls(stored, self.resimulator.changes):
                comparison = comparison.plus(Irreplaceable("controls"))
            no_change = comparison.status == "unchecked" or comparison.find(Unrepeatable)
            if comparison.passed or no_change:
                return comparison, None
            from lander_cli.analysis.causes.inquiry import verified_clue

            if comparison.status == "drifted" and stored.origin.source == "game":
                comparison = comparison.plus(*self._only_aside(stored, actual))
            tolerance = comparison.without_gaps(self.tolerance)
            return comparison, verified_clue(
                comparison, stored, actual, self.resimulator, tolerance
            )
        except LanderError as error:
            return Comparison.failed(path, error), None

    def examine(self, path: str, stored: Flight, toml: Path | None) -> tuple[Comparison, Flight]:
        """Return the comparison, and the flight that the stored one was held against."""
        resimulator = self.resimulator
        resimulator.backend.require_able(stored.origin, path)
        if doubt := getattr(stored.origin, "doubt", None):
            return Comparison(
                path, (Unchecked("unrepeated", (doubt,)),), *[Record.of(stored)] * 2
            ), stored
        with suppress_warnings():
            mission = self._mission_of(stored, toml)
            if mission and mission.for_engine and not stored.mission.for_engine:
                resimulator.backend.kind_for(mission)  # which lander's own physics refuses
            found = (
                staleness(stored, mission, self.tolerance)
                if mission
                else staleness_alone(stored, self.tolerance)
            )
            if not found.differences:
                comparison, actual = self._replayed(path, stored, found.today)
                return comparison.plus(*found.doubts), actual
            change_mission(stored.mission, resimulator.changes)  # to report a bad override
            today = found.today
            if resimulator.changes and (edited := mission or (today and today.mission)):
                mission, today = change_mission(edited, resimulator.changes), None
            actual = today or (self._flown(stored, mission) if mission else stored)
            comparison = compare_flights(path, stored, actual, self.tolerance)
            imported = [Irreplaceable("import")] * isinstance(stored.origin, Imported)
            return comparison.plus(*found.differences, *imported), actual

    def held(self, stored: Flight, actual: Flight, path: str = "") -> Comparison:
        """Compare a flight with a replay of it."""
        gaps = _gaps(stored, actual, self.tolerance)
        tolerance = Comparison(path, gaps).without_gaps(self.tolerance)
        return compare_flights(path, stored, actual, tolerance).plus(*gaps)

    def _only_aside(self, stored: Flight, actual: Flight) -> Iterator[OnlyAside]:
        from lander_cli.analysis.causes.firsts import asides

        if names := asides(stored, actual, self.tolerance):
            without = replace(self.tolerance, ignored=(*self.tolerance.ignored, *names))
            if replace(self, tolerance=without).held(stored, actual).passed:
                yield OnlyAside(names)

    def _mission_of(self, stored: Flight, toml: Path | None) -> Mission | None:
        """Return the mission that must still be the stored one, and give the stored controls."""
        if toml:
            read = self.resimulator
            return read.read(toml) if stored.origin.repeatable else read.read_for(stored, toml)
        return stored.mission if can_refly(stored) and not self.refly else None

    def _flown(self, stored: Flight, mission: Mission) -> Flight:
        """Return what a changed mission gives, or the stored flight if that cannot be known."""
        if stored.origin.repeatable:  # a user's pilot is code, which only `run` and `accept` run
            return stored if mission.python_pilot else self.resimulator.backend.simulate(mission)
        known = stored.replayable and mission.kind == stored.mission.kind
        return self.resimulator.backend.replay(stored, mission) if known else stored

    def _replayed(
        self, path: str, stored: Flight, today: Flight | None
    ) -> tuple[Comparison, Flight]:
        """`today` is the mission as lander's own physics flies it now, if that has been done."""
        resimulator, reflown = self.resimulator, self.refly and can_refly(stored)
        today = None if resimulator.changes else resimulator.backend.as_its_own(today)

        def fly(backend: Backend) -> Flight:
            on = replace(resimulator, backend=backend)
            return on.refly(stored) if reflown else on.replay(stored)

        usable = today and (reflown or same_frames(stored, today))
        actual = today if today and usable else fly(resimulator.backend)
        comparison = self.held(stored, actual, path)
        gaps = _gaps(stored, actual, self.tolerance)
        tolerance = comparison.without_gaps(self.tolerance)
        comparison = comparison.plus(*self._beyond_values(comparison, stored, actual))
        again = self._reacting(stored, actual) if comparison.passed and not reflown else None
        if again and (comparison.status == "identical" or not follows(stored, again, tolerance)):
            comparison, actual = compare_flights(path, stored, again, tolerance).plus(*gaps), again
        comparison = comparison.plus(*self._doubts(stored, actual))
        if comparison.status in ("identical", "unchecked") and not comparison.find(ValuesDiffer):
            return comparison, actual

        def unrepeatable() -> Unrepeatable | None:
            if self._repeats_unchanged(stored):
                return None
            return disagreement(resimulator.backend, fly, actual, tolerance)

        failed = comparison.status not in ("close", "unchecked")
        if failed and (fault := resimulator.backend.cross_check(unrepeatable)):
            return comparison.plus(fault), actual
        if reflown:
            return comparison.plus(FlownAgain(actual.outcome, counts=True)), actual
        if not failed:
            return comparison, actual
        return comparison.plus(*self._on_failure(stored, actual, today)), actual

    def _beyond_values(
        self, found: Comparison, stored: Flight, actual: Flight
    ) -> Iterator[Difference]:
        """Yield what a replay is held to, but two flights in a `diff` are not."""
        if (said := actual.origin.engine) and said.notes:
            yield EngineWarned(said.notes)
        if isinstance(stored.origin, Imported):
            yield Irreplaceable("import")
        elif found.status == "close" and len(actual) != len(stored):
            yield LengthChanged()

    def _reacting(self, stored: Flight, replayed: Flight) -> Flight | None:
        """Fly a script or the built-in pilot again, where staleness has not vouched for it."""
        if not can_refly(stored) or stored.mission.for_engine != replayed.mission.for_engine:
            return None
        on_engine = stored.mission.for_engine and stored.mission.pilot
        return self.resimulator.refly(stored) if self.resimulator.changes or on_engine else None

    def _repeats_unchanged(self, stored: Flight) -> bool:
        """Whether an engine gives the stored flight without the overrides, and so is repeatable."""
        if not self.resimulator.changes:
            return False
        try:
            return self.resimulator.replay_unchanged(stored).hash == stored.hash
        except LanderError:  # the overrides are what lets it fly
            return False

    def _doubts(self, stored: Flight, actual: Flight) -> Iterator[Unchecked]:
        """Yield what only a Python pilot could tell of a change."""
        changes, ignored = self.resimulator.changes, self.tolerance.ignored
        if isinstance(stored.origin, Imported) or changes.replace_controls(stored.kind.settings):
            return
        keys = [key.name for key in changed_keys(stored.mission, actual.mission)]
        signals = [c.name for c in stored.columns if c.role == "signal" and c.name not in ignored]
        if signals and (keys or stored.hash != actual.hash):
            read = {name for rule in rules_of(actual.mission) for name in names_in(rule.text)}
            if names := tuple(filter(read.__contains__, signals)):
                yield Unchecked("signal", names)
        params = tuple(key for key in keys if key.startswith("params."))
        if params and stored.mission.python_pilot and "pilot" not in ignored:
            yield Unchecked("params", params)

    def _on_failure(
        self, stored: Flight, actual: Flight, today: Flight | None
    ) -> Iterator[Difference]:
        """Yield what helps to read the failure of recorded controls, which are blind."""
        if stored.controls and actual.duration > stored.duration + 1.0 / stored.mission.sim.rate:
            yield ControlsRanOut(stored.duration)
        if can_refly(stored):
            yield FlownAgain((today or self.resimulator.refly(stored)).outcome, counts=False)
        elif self.refly:
            yield CannotReact()


def _gaps(stored: Flight, actual: Flight, tolerance: Tolerance) -> tuple[NotCompared, ...]:
    """Return the columns that cannot be compared, with the reasons."""
    gaps: dict[Gap, list[str]] = {
        # What an import worked out for itself says nothing of the program that it came from.
        "derived": [name for name in stored.origin.derived if name not in tolerance.atol],
        "signal": [column.name for column in stored.columns if column.role == "signal"],
    }
    if actual.mission.for_engine and not stored.mission.for_engine:
        gaps["text"] = [c.name for c in stored.columns if c.labels and c.declared]
        gaps["engine's own"] = [name for name in actual.arrays if name not in stored.arrays]
    return tuple(NotCompared(why, tuple(names)) for why, names in gaps.items() if names)
