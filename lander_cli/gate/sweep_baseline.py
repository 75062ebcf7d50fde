"""A stored sweep as a baseline: its cases are flown again, and compared with its table."""

import os
import tempfile
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from lander_cli.backends.backend import NeedsEngine
from lander_cli.backends.resimulator import Resimulator
from lander_cli.comparison.comparison import Comparison
from lander_cli.comparison.differences import (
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
        """Write today's table to `output`, and compare. A changed mission may make it `stale`."""
        self._require_backend()
        stored, changes = self.stored, self.resimulator.changes
        if not self._files and (file := stored.mission.inputs or stored.mission.python_pilot):
            remedy = f"Put its mission beside it, as {stored.path.stem}.toml."
            raise LanderError(f"was flown with {file}, which it does not hold", stored.path, remedy)
        varied = tuple(key for key in changes.given_keys() if key in stored.about.vary)
        with suppress_warnings():
            cases = self._cases(self._files or stored.recipe(), changes.without(varied))
            today = run_sweep(
                cases, stored.cases, output, home=stored.path, thresholds=stored.thresholds
            )
        for fault in (each for each in today.invalid_cases if each.key == ENGINE_FAULT):
            raise LanderError(fault.error, f"{stored.path}, case {fault.first[0]}")
        comparison = compare_sweeps(
            str(stored.path), stored, StoredSweep.open(output), self.tolerance
        )
        return comparison.plus(
            *self._about_its_mission(stale),
            *[Unchecked("varied", varied)] * bool(varied),
            *[Irreplaceable("against")] * ("against_outcome" in stored.columns),
        )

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
        return [*keys, *doubts]

    @property
    def _namesake(self) -> Path | None:
        """A sweep of format 1 names no file. One of its mission's name may be what it came from."""
        path = self.stored.path.parent / plain_name(self.stored.mission.name, ".toml")
        old = self.stored.about.format_version == 1 and "mission" not in self.tolerance.ignored
        return path if old and os.path.isfile(path) else None

    def _require_backend(self) -> None:
        path, ours = self.stored.path, self.resimulator.backend.in_process
        if self.stored.about.engine and ours:
            raise NeedsEngine("was simulated by an engine, and needs it", path)
        if not (self.stored.about.engine or ours):
            raise LanderError("is a sweep of lander's own physics", path, "Leave out --engine.")
        if ours and self._today.for_engine:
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

    def _cases(self, recipe: Recipe, changes: Overrides) -> Cases:
        about = self.stored.about
        found = cases_of(recipe, about.vary, about.sample_seed, changes, self.resimulator.backend)
        timeout = current_policy().timeout
        return replace(
            found, blind=about.blind, pilot_fails=about.pilot_fails, pilot_timeout=timeout
        )
