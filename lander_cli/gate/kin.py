"""What the other flights mean for writing a change into one flight's mission file."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from lander_cli.errors import LanderError
from lander_cli.flight.discovery import mission_beside
from lander_cli.flight.metadata import SWEEP_KEY
from lander_cli.gate.mission_edit import MissionEdit, settings_of
from lander_cli.missions.loader import Recipe
from lander_cli.missions.overrides import Overrides
from lander_cli.tables.footer import metadata_in


@dataclass(frozen=True)
class Kin:
    readers: Mapping[str, Sequence[Path]]  # the stored flights that come from each real file
    together: Mapping[str, Path]  # those that are being accepted, by their real paths
    taken: frozenset[str]  # the changed keys that some flight does not vary

    @classmethod
    def of(
        cls,
        flights: Sequence[Path],
        changes: Overrides,
        together: Collection[Path] = (),
        others: Sequence[Path] = (),
    ) -> "Kin":
        """Look at a command's flights, at all that lie in their folders, and at `others`."""
        folders = dict.fromkeys(path.parent for path in flights)
        near = [path for folder in folders for path in sorted(folder.glob("*.parquet"))]
        readers: dict[str, list[Path]] = {}
        taken, keys, named = set(), set(changes.given_keys()), set(flights)
        for path in {_real(path): path for path in (*near, *others, *flights)}.values():
            with suppress(LanderError):  # it is reported when its turn comes
                recipe, varied = _source_of(path)
                taken |= keys.difference(varied) if path in named else set()
                layers = (*recipe.own, *recipe.changes) if recipe and path.exists() else ()
                for file in {os.path.realpath(layer.path) for layer in layers if layer.path}:
                    readers.setdefault(file, []).append(path)
        return cls(readers, {_real(path): path for path in together}, frozenset(taken))

    def heirs(self, path: Path, edit: MissionEdit) -> Iterator[Path]:
        """Yield the other flights whose missions change with an edit of this flight's."""
        for other in self.readers.get(os.path.realpath(edit.path), ()):
            recipe = _source_of(other)[0] if _real(other) != _real(path) else None
            if recipe and settings_of(edit.applied_to(recipe)) != settings_of(recipe):
                yield other

    def is_accepted(self, path: Path) -> bool:
        return _real(path) in self.together

    def bases_first(self, inputs: dict[Path, list[Path]]) -> dict[Path, list[Path]]:
        """Let each flight also wait for those of its bases, so that it inherits their edits."""
        waits = {path: list(others) for path, others in inputs.items()}
        for path in inputs:
            toml = os.path.realpath(path.with_suffix(".toml"))
            for heir in self.readers.get(toml, ()):
                if heir in waits and os.path.realpath(heir.with_suffix(".toml")) != toml:
                    waits[heir].append(path)
        try:
            TopologicalSorter(waits).prepare()
        except CycleError:  # then each file gets the edit for itself
            return inputs
        return waits


def _real(path: Path) -> str:
    """Return one name for a flight, however its folder was reached."""
    return str(Path(os.path.realpath(path.parent), path.name))


def _source_of(path: Path) -> tuple[Recipe | None, Collection[str]]:
    """Return what a flight or a sweep is made from today, and the keys that it varies."""
    toml = mission_beside(path)
    if not (os.path.isfile(path) and SWEEP_KEY in (metadata_in(path) or {})):
        return Recipe.of(toml) if toml else None, ()
    from lander_cli.gate.edited_sweep import EditedSweep
    from lander_cli.sweeps.stored import StoredSweep

    stored = StoredSweep.open(path)
    return EditedSweep.recipe_of(stored), stored.about.vary
