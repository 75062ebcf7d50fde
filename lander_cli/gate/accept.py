"""`accept`: make today's physics the baseline, one whole file at a time."""

import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from lander_cli.backends import open_backend
from lander_cli.backends.backend import Backend, unused_by_replay
from lander_cli.backends.resimulator import Resimulator
from lander_cli.comparison.comparison import Comparison, Record
from lander_cli.comparison.differences import (
    CURED_BY_ACCEPT,
    EngineWarned,
    InputsPending,
    Irreplaceable,
    Outdated,
    Unchecked,
    Unrepeatable,
)
from lander_cli.comparison.flights import compare_flights
from lander_cli.comparison.missions import key_changes
from lander_cli.controls.pilot_guard import PilotPolicy
from lander_cli.errors import LanderError, PilotError, suppress_warnings
from lander_cli.files import PathLike, check_outputs, display_path, read_bytes, write_bytes
from lander_cli.flight.discovery import (
    Paths,
    as_paths,
    find_flights,
    mission_beside,
    take_shard,
    with_flown_bases,
)
from lander_cli.flight.model import Flight
from lander_cli.flight.origin import Imported
from lander_cli.flight.reader import IsSweep, load
from lander_cli.flight.tolerance import Bounds, Tolerance
from lander_cli.gate.dependencies import in_order, inputs_among, shared_links
from lander_cli.gate.kin import Kin, loses_controls, unfiltered
from lander_cli.gate.mission_edit import EditedResimulator, MissionEdit
from lander_cli.gate.overrides import overrides_by_kind, tolerance_by_kind
from lander_cli.gate.repeatability import disagreement
from lander_cli.gate.staleness import staleness_alone
from lander_cli.gate.summary import check_summary, write_summary
from lander_cli.missions.loader import change_mission, read_mission
from lander_cli.missions.overrides import Overrides, Settings
from lander_cli.reports.report import Report, Request, request_for, worst_first
from lander_cli.reports.results import WRITTEN, Action, Result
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
    game: PathLike | None = None,
    watch: PathLike | None = None,
    pilot_timeout: float | None = None,
    summary: PathLike | None = None,
    only: Sequence[str] | None = None,
    shard: str | None = None,
    jobs: int | None = 1,
    progress: Progress | None = None,
) -> Report[Result]:
    """Rewrite the flights that differ today, and write those that a folder's missions lack.

    A flight whose outcome would change is left as it is, unless `allow_flips`. Where a
    rewritten flight has a mission file beside it, `overrides` and `config` are written into that.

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
        game: A game's `.html` or `.py` file, which replays its recordings in place of an engine.
        watch: A script that defines that game's state function.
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
    request = request_for(sources, only, overrides, config, tolerance)
    request = request.on_engine(engine, engine_timeout).on_game(game, watch)
    request = replace(request, dry_run=dry_run, allow_flips=allow_flips)
    found, part = take_shard(everything, shard, contents=False)
    inputs, ours = inputs_among(everything), set(found)
    results: dict[Path, Result] = {}
    with open_backend(engine, engine_timeout, engine_protocol, game=game, watch=watch) as backend:
        backend.refuse_unused(changes)
        acceptor = Acceptor.of(request, everything, changes, backend, policy, together=found)
        for group in in_order(acceptor.kin.bases_first(inputs) if acceptor.kin else inputs):
            due = [path for path in group if path in ours]
            done = parallel_map(acceptor, due, jobs, progress, finish=backend.finish_in_workers)
            for path, result in zip(due, done, strict=True):
                results[path] = _with_pending_inputs(result, inputs[path], results, dry_run)
    if summary is not None and not dry_run:
        write_summary(summary, found)
    return Report("accept", worst_first(results[path] for path in found), request, part)


def _with_pending_inputs(
    result: Result, inputs: list[Path], results: Mapping[Path, Result], dry_run: bool
) -> Result:
    """Say so if a mission flew the controls of a flight that may yet be rewritten."""
    for path in inputs:
        if path not in results or (dry_run and results[path].action in WRITTEN):
            pending = InputsPending(str(path), dry_run=path in results)
            result = replace(result, comparison=result.comparison.plus(pending))
    return result


@dataclass(frozen=True, repr=False)
class Edited(Result):
    """The result of a flight whose mission file, `other`, took the overrides."""

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"edited": self.other}


@dataclass(frozen=True)
class Acceptor:
    resimulator: Resimulator
    tolerance: Tolerance
    allow_flips: bool
    dry_run: bool
    shared_links: Mapping[Path, Path]
    policy: PilotPolicy
    coming: frozenset[Path]  # the flights that are yet to be written
    staging: Path | None = None  # a folder that takes each file instead, under its whole path
    kin: Kin | None = None  # without it, each flight is accepted alone, and its folder is searched

    @classmethod
    def of(
        cls,
        request: Request,
        flights: Sequence[Path],
        changes: Overrides,
        backend: Backend,
        policy: PilotPolicy,
        together: Sequence[Path] = (),
    ) -> "Acceptor":
        """`flights` are all that the request names, and `together` those accepted in one go."""
        return cls(
            Resimulator(overrides_by_kind(changes, flights), backend),
            tolerance_by_kind(request.tolerance, flights),
            request.allow_flips,
            request.dry_run,
            shared_links(flights),
            policy,
            coming=frozenset(path.resolve() for path in flights if not path.exists()),
            kin=Kin.of(flights, changes, together, unfiltered(request)) if changes else None,
        )

    def place_for(self, path: Path) -> Path:
        """Return where to write a file."""
        if self.staging is None:
            return path
        return self.staging / (whole := path.resolve()).relative_to(whole.anchor)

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
            fly = partial(self._from_file, toml, edit := self._edit_of(toml))
            flight = fly(self.resimulator.backend)
            comparison = Comparison(str(path), (Outdated(),), actual=Record.of(flight))
            return self._saved(flight, fly, write, Result(comparison, str(toml), "created"), edit)
        try:
            stored = load(path)
        except IsSweep:
            return self._accept_sweep(path, toml, write)
        imported, backend = isinstance(stored.origin, Imported), self.resimulator.backend
        if imported or not backend.can_replay(stored.origin):
            why = Irreplaceable("import" if imported else backend.option_at_fault(stored.origin))
            found = Outdated(), why
            return Result(Comparison(str(path), found, Record.of(stored)), action="left")

        if loses_controls(stored, self.resimulator.changes):
            return self._passed_over(path, write)
        if not toml and (edits := staleness_alone(stored, self.tolerance).differences):
            return Result(Comparison(str(path), edits, *[Record.of(stored)] * 2), action="left")
        fly = partial(self._again, stored, toml, edit := self._edit_of(toml, stored))
        flight = fly(self.resimulator.backend)
        ignored = self.tolerance.ignored
        comparison = compare_flights(str(path), stored, flight, self.tolerance)
        comparison = comparison.plus(*key_changes(stored.mission, flight.mission, ignored=ignored))
        # Within a tolerance the numbers may move, but not the number of rows.
        then, now = (replace(each.origin, engine=None) for each in (stored, flight))
        alike = len(stored) == len(flight) and (then == now or "pilot" in ignored)
        result = self._decided(comparison, toml, alike)
        if result.action == "unchanged":
            return result
        return self._saved(flight, fly, write, result, edit)

    def _passed_over(self, path: Path, write: bool) -> Result:
        """A recording keeps its controls, and leaves the overrides to the other flights."""
        if not (self.kin and self.kin.takes_controls):
            cause = "is a recording, whose controls --set and --config cannot replace"
            raise LanderError(cause, remedy="Leave out inputs, pilot and script.")
        plain = replace(self, resimulator=replace(self.resimulator, changes=Overrides()))
        result = plain._accept(path, write)
        return replace(result, comparison=result.comparison.plus(Irreplaceable("controls")))

    def _again(
        self, stored: Flight, toml: Path | None, edit: MissionEdit | None, backend: Backend
    ) -> Flight:
        resimulator = replace(self.resimulator, backend=backend)
        if not toml:
            return resimulator.refly_or_replay(stored)
        if stored.origin.repeatable:
            return self._from_file(toml, edit, backend)
        reader, changes = EditedResimulator(Overrides(), backend, edit=edit), resimulator.changes
        if (mission := reader.read_for(stored, toml)).kind != stored.mission.kind:
            raise LanderError(
                f"was flown by hand, but {toml} is of another kind", remedy="Rename one of them."
            )
        # The keys that were tuned for a recording do not follow its file.
        given = changes.given_keys()
        if any(f"{key}.".startswith(f"{own}.") for key in given for own in stored.origin.own_keys):
            mission = change_mission(mission, backend.adopt(changes, mission))
        return backend.replay(stored, mission)

    def _saved(
        self,
        flight: Flight,
        fly: Callable[[Backend], Flight],
        write: bool,
        result: Result,
        edit: MissionEdit | None,
    ) -> Result:
        """Store a flight, unless its engine gives another in a new process, or then ends badly."""
        if fault := disagreement(self.resimulator.backend, fly, flight, self.tolerance):
            return replace(result, comparison=result.comparison.plus(fault), action="left")
        result = self._stored(result, edit, write, partial(flight.save, force=True))
        if not ((said := flight.origin.engine) and said.notes):
            return result
        return replace(result, comparison=result.comparison.plus(EngineWarned(said.notes)))

    def _accept_sweep(self, path: Path, toml: Path | None, write: bool) -> Result:
        from lander_cli.comparison.sweeps import compare_sweeps
        from lander_cli.gate.edited_sweep import EditedSweep
        from lander_cli.sweeps.stored import StoredSweep

        stored, changes = StoredSweep.open(path), self.resimulator.changes
        # A sweep passes over a key that it varies, as a kind does over one that it lacks.
        varied = set(changes.given_keys()).intersection(stored.about.varied)
        passes = varied <= (self.kin.taken if self.kin else set())
        resimulator = replace(self.resimulator, changes=changes.without(varied if passes else ()))
        baseline = EditedSweep(stored, resimulator, self.tolerance)
        if toml and changes and passes:
            baseline = baseline.with_changes_in(toml)
        with tempfile.TemporaryDirectory() as folder:
            first, second = Path(folder, "first"), Path(folder, "second")
            comparison, today = baseline.flown_again(first, stale=False), StoredSweep.open(first)
            proofs = [(each.about.needs, each.about.code) for each in (stored, today)]
            alike = proofs[0] == proofs[1] and not baseline.resimulator.changes
            result = self._decided(comparison, toml, alike)

            def unrepeatable() -> Unrepeatable | None:
                baseline.flown_again(second, stale=False)  # each sweep has a process of its own
                if compare_sweeps("", today, StoredSweep.open(second), self.tolerance).passed:
                    return None
                return Unrepeatable(keeps_state=False, frame=None, column=None)

            cross_check = self.resimulator.backend.cross_check
            if result.action == "rewritten" and (fault := cross_check(unrepeatable)):
                result = replace(result, comparison=comparison.plus(fault), action="left")
            return self._stored(
                result, baseline.edit, write, lambda place: write_bytes(place, read_bytes(first))
            )

    def _decided(self, comparison: Comparison, toml: Path | None, alike: bool) -> Result:
        """`alike` is whether the two records agree in all that the comparison does not cover."""
        action: Action = "rewritten"
        if comparison.passed and alike and not comparison.changed_keys:
            action = "unchanged"
        elif comparison.passed:
            comparison = comparison.plus(Outdated())
        refused = comparison.find(Irreplaceable) or (comparison.flipped and not self.allow_flips)
        # Writing it again would hide what cannot be checked, unless the file only lacks a record.
        doubts = [doubt for doubt in comparison.all(Unchecked) if doubt.why not in CURED_BY_ACCEPT]
        if (refused or doubts) and action == "rewritten":
            action = "left"
        return Result(comparison, str(toml) if toml else None, action)

    def _from_file(self, toml: Path, edit: MissionEdit | None, backend: Backend) -> Flight:
        reader = EditedResimulator(Overrides(), self.resimulator.backend, edit=edit)
        check_outputs([toml.with_suffix(".parquet")], (recipe := reader.recipe(toml)).files())
        try:
            flight = backend.simulate(reader.read(toml))
            return with_flown_bases(flight, recipe.own, self.coming)
        except PilotError as error:
            if error.__cause__ is None:
                raise
            remedy = f"`{command_line('run', toml)}` shows its traceback."
            raise LanderError(error.cause, error.where, remedy) from None

    def _edit_of(self, toml: Path | None, stored: Flight | None = None) -> MissionEdit | None:
        """Return what the overrides make of a mission file. A bad one is refused by its name."""
        changes, backend = self.resimulator.changes, self.resimulator.backend
        if not (toml and changes):
            return None
        if not stored or stored.origin.repeatable:
            read_mission(toml, backend.adopt(changes))
        else:
            adopted = backend.adopt(changes, stored.mission)
            change_mission(stored.mission, adopted, unused_by_replay(stored))
        return MissionEdit.of(toml, changes)

    def _stored(
        self, result: Result, edit: MissionEdit | None, write: bool, save: Callable[[Path], object]
    ) -> Result:
        """Write a flight or a sweep together with its edited mission, or neither."""
        if result.action not in WRITTEN:
            return result
        path = Path(result.path)
        if edit:
            self._protect_heirs(path, edit)
        if write:
            with edit.written_to(self.place_for(edit.path)) if edit else nullcontext():
                save(self.place_for(path))
        return Edited(result.comparison, result.other, result.action) if edit else result

    def _protect_heirs(self, path: Path, edit: MissionEdit) -> None:
        """Refuse an edit that would leave another flight stale."""
        kin = self.kin or Kin.of([path], self.resimulator.changes)
        trial = replace(self, dry_run=True, kin=replace(kin, readers={}))
        for heir in kin.heirs(path, edit):
            if self.staging:  # `review` accepts one at a time
                remedy = "Accept that one first, and reload."
            elif not kin.is_accepted(heir):
                remedy = "Accept both with one `lander accept`, which must not be sharded."
            elif (tried := trial(heir)).passed:
                continue
            elif tried.flipped and not self.allow_flips:
                remedy = "The outcome of that one changes, which needs --allow-flips."
            else:
                remedy = "That one cannot be accepted; see to it first."
            cause = f"editing {display_path(edit.path)} would leave {display_path(heir)} stale"
            raise LanderError(cause, remedy=remedy)
