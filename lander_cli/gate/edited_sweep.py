"""A stored sweep under `--set` and `--config`, which go into the mission file beside it."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from lander_cli.backends.resimulator import Resimulator
from lander_cli.errors import LanderError, suppress_warnings
from lander_cli.flight.tolerance import Tolerance
from lander_cli.gate.mission_edit import MissionEdit, settings_of
from lander_cli.gate.sweep_baseline import SweepBaseline
from lander_cli.missions.loader import Recipe
from lander_cli.missions.overrides import Overrides
from lander_cli.sweeps.stored import StoredSweep


@dataclass(frozen=True)
class EditedSweep(SweepBaseline):
    edit: MissionEdit | None = None

    @classmethod
    def recipe_of(cls, stored: StoredSweep) -> Recipe | None:
        """Return the files and the overrides that a sweep is flown from, if it has any."""
        return cls(stored, Resimulator(Overrides()), Tolerance())._files

    def with_changes_in(self, toml: Path) -> "EditedSweep":
        """Return the sweep as the edited file gives it. The keys that it varies are passed over.

        Where the sweep's own overrides would hide the edit, the changes are added to those too.
        """
        varied, recipe = self.stored.about.varied, self._files
        if recipe is None:
            cause = f"is not flown from {toml}, since a file is gone or --ignore names the mission"
            raise LanderError(cause, remedy="Put the file back, or leave out --ignore mission.")
        changes = self.resimulator.changes.without(varied)
        with suppress_warnings():
            self._cases(recipe, changes).template()  # which refuses a bad override by its name
        edit = MissionEdit.of(toml, changes, varied)
        wanted = settings_of(recipe.changed(changes))
        given = settings_of(edit.applied_to(recipe) if edit else recipe)
        hidden = any(wanted.get(k) != given.get(k) for k in wanted | given if k not in varied)
        resimulator = replace(self.resimulator, changes=changes if hidden else Overrides())
        return replace(self, resimulator=resimulator, edit=edit)

    @cached_property
    def _files(self) -> Recipe | None:
        recipe = super()._files
        return self.edit.applied_to(recipe) if self.edit and recipe else recipe
