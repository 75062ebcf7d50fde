"""A stored sweep as a baseline: its cases are flown again, and compared with its table."""

import os
import tempfile
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from lander_cli.backends.backend import NeedsEngine
from lander_cli.backends.resimulator import Resimulator
from lander_cli.comparison.comparison import Comparison
from lander_cli.comparison.differences import (
    CasesEdited,
    Difference,
    FlownAgain,
    Irreplaceable,
    NotFlown,
    Unchecked,
)
from lander_cli.comparison.missions import changed_keys, key_changes
from lander_cli.comparison.sweeps import compare_sweeps
from lander_cli.controls.pilot_guard import current_policy
from lander_cli.errors import LanderError, suppress_warnings
from lander_cli.files import display_path, plain_name
from lander_cli.flight.discovery import mission_beside
from lander_cli.flight.tolerance import Tolerance
from lander_cli.gate.staleness import changed_needs
from lander_cli.missions.loader import Recipe, portable
from lander_cli.missions.overrides import Overrides
from lander_cli.model.settings import Mission
from lander_cli.sweeps.api import cases_of, run_sweep
from lander_cli.sweeps.blocks import ENGINE_FAULT
from lander_cli.sweeps.case_table import CaseTable
from lander_cli.sweeps.cases import Cases
from lander_cli.sweeps.stored import StoredSweep
from lander_cli.version import code_digest


@dataclass(frozen=True)
class SweepBaseline:
    stored: StoredSweep
    resimulator: Resimulator
    tolerance: Tolerance

    def verified(self, refly: bool) -> Comparison:
        self._require_backend()
        if self._today.python_pilot or self.stored.mission.python_pilot:
            return self._without_flying()
        with tempfile.TemporaryDirectory() as folder:
            comparison = self.flown_again(Path(folder, "sweep"), stale=True)
        return comparison.plus(FlownAgain(None, counts=True)) if refly else comparison

    def flown_again(self, output: Path, stale: bool) -> Comparison:
        """Write today's table to `output`, and compare. A changed mission may make it `stale`.

        It is the stored cases that are compared, whatever has become of their table. Unless it
        is to be `stale`, `output` then gets the cases that the table has today.
        """
        self._require_backend()
        stored, changes = self.stored, self.resimulator.changes
        if not self._files and (file := stored.mission.inputs or stored.mission.python_pilot):
            remedy = f"Put its mission beside it, as {stored.path.stem}.toml."
            raise LanderError(f"was flown with {file}, which it does not hold", stored.path, remedy)
        varied = tuple(key for key in changes.given_keys() if key in stored.about.varied)
        recipe, changes = self._files or stored.recipe(), changes.without(varied)
        self._fly(recipe, changes, self._table, output)
        comparison = compare_sweeps(
            str(stored.path), stored, StoredSweep.open(output), self.tolerance
        )
        if self._edited_table and not stale:
            self._fly(recipe, changes, self._edited_table, output)
        return comparison.plus(
            *self._about_its_mission(stale),
            *[Unchecked("varied", varied)] * bool(varied),
            *[Irreplaceable("against")] * ("against_outcome" in stored.columns),
        )

    def _fly(
        self, recipe: Recipe, changes: Overrides, table: CaseTable | None, output: Path
    ) -> None:
        stored = self.stored
        with suppress_warnings():
            cases = self._cases(recipe, changes, table)
            total = stored.cases // (self._table.rows if self._table else 1) * cases.rows
            today = run_sweep(cases, total, output, home=stored.path, thresholds=stored.thresholds)
        for fault in (each for each in today.invalid_cases if each.key == ENGINE_FAULT):
            raise LanderError(fault.error, f"{stored.path}, case {fault.first[0]}")

    def mission_today(self) -> Mission:
        """Return a mission like its cases', from its files if it has any."""
        return portable(self._today)

    @property
    def lost(self) -> tuple[str, ...]:
        """The files that it came from, and that are gone."""
        source, path = self.stored.about.source, self.stored.path
        if not source or self._files or "mission" in self.tolerance.ignored:
            return ()
        return tuple(display_path(file) for file in source.files(path) if not os.path.lexists(file))

    def _without_flying(self) -> Comparison:
        """A table holds no controls to replay. It stands only if nothing behind it has changed."""
        about = self.stored.about
        found = self._about_its_mission(stale=True)
        if self._files and (spec := self._today.python_pilot) and not found:
            found += (
                changed_needs(about.needs, spec) if "pilot" not in self.tolerance.ignored else ()
            )
        same_physics = about.code == code_digest() and not (
            about.engine or self.resimulator.changes
        )
        if not found:
            proven = self._files and about.needs and same_physics
            lost = Unchecked("unsourced", (self.stored.mission.pilot or "",))
            found.append(NotFlown() if proven else Unchecked("pilot") if self._files else lost)
        itself = compare_sweeps(str(self.stored.path), self.stored, self.stored, self.tolerance)
        if "against_outcome" in self.stored.columns and "against" not in self.tolerance.ignored:
            found.append(Unchecked("against"))
        return itself.plus(*found)

    def _about_its_mission(self, stale: bool) -> list[Difference]:
        keys = key_changes(self.stored.mission, self.mission_today(), stale, self.tolerance.ignored)
        doubts = [Unchecked("source", self.lost)] * bool(self.lost)
        if (namesake := self._namesake) and not self._files:
            doubts.append(Unchecked("unsourced", (display_path(namesake),)))
        file = self._table.file if self._table and "cases" not in self.tolerance.ignored else None
        if file and not os.path.lexists(file):
            doubts.append(Unchecked("cases", (display_path(file),)))
        edited = [CasesEdited(self._edited_table.name)] if self._edited_table else []
        return [*keys, *edited, *doubts]

    @cached_property
    def _table(self) -> CaseTable | None:
        return self.stored.case_table()

    @cached_property
    def _edited_table(self) -> CaseTable | None:
        """The table of cases as its file has it today, if that is not what was flown."""
        flown = self._table
        if (
            not (flown and flown.file and os.path.lexists(flown.file))
            or "cases" in self.tolerance.ignored
        ):
            return None
        cases = self._cases(self._files or self.stored.recipe(), Overrides(), flown.file)
        today = cases.draw(np.arange(cases.rows))  # with whole numbers rounded, as they are stored
        same = set(cases.tabled) == set(flown.columns) and all(
            np.array_equal(today[key], values) for key, values in flown.columns.items()
        )
        return None if same else cases.table

    @property
    def _namesake(self) -> Path | None:
        """A sweep of format 1 names no file. One of its mission's name may be what it came from."""
        path = self.stored.path.parent / plain_name(self.stored.mission.name, ".toml")
        old = self.stored.about.format_version == 1 and "mission" not in self.tolerance.ignored
        return path if old and os.path.isfile(path) else None

    def _require_backend(self) -> None:
        path, of_engine = self.stored.path, bool(self.stored.about.engine)
        self.resimulator.backend.require_able_to_sweep(of_engine, path)
        if not of_engine and self._today.for_engine:
            raise NeedsEngine("has a mission that is now written for an engine", path)

    @cached_property
    def _files(self) -> Recipe | None:
        """The mission that it came from, unless another lies beside it."""
        path, source = self.stored.path, self.stored.about.source
        toml, files = mission_beside(path), source.files(path) if source else []
        if toml and os.path.realpath(toml) not in map(os.path.realpath, files[:1]):
            return Recipe.of(toml)
        if namesake := self._namesake:
            with suppress(LanderError):
                if not changed_keys(
                    self.stored.mission, portable(self._template(recipe := Recipe.of(namesake)))
                ):
                    return recipe
        usable = (
            source and "mission" not in self.tolerance.ignored and all(map(os.path.lexists, files))
        )
        return source.recipe(path) if source and usable else None

    @cached_property
    def _today(self) -> Mission:
        return self._template(self._files) if self._files else self.stored.mission

    def _template(self, recipe: Recipe) -> Mission:
        with suppress_warnings():
            marked = Overrides().for_engine() if self.stored.about.engine else Overrides()
            return self._cases(recipe, marked).template(checked="")

    def _cases(
        self, recipe: Recipe, changes: Overrides, table: CaseTable | Path | None = None
    ) -> Cases:
        about, backend = self.stored.about, self.resimulator.backend
        found = cases_of(
            recipe, about.vary, about.sample_seed, changes, backend, table=table or self._table
        )
        timeout = current_policy().timeout
        return replace(
            found, blind=about.blind, pilot_fails=about.pilot_fails, pilot_timeout=timeout
        )
