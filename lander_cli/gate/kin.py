"""What the other flights mean for writing a change into one flight's mission file."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from lander_cli.errors import LanderError
from lander_cli.flight.discovery import find_flights, mission_beside
from lander_cli.flight.metadata import SWEEP_KEY
from lander_cli.flight.model import Flight
from lander_cli.flight.reader import load
from lander_cli.gate.mission_edit import MissionEdit, settings_of
from lander_cli.missions.layers import CONTROL_KEYS
from lander_cli.missions.loader import Recipe
from lander_cli.missions.overrides import Overrides
from lander_cli.reports.report import Request
from lander_cli.tables.footer import metadata_in


@dataclass(frozen=True)
class Kin:
    readers: Mapping[str, Sequence[Path]]  # the stored flights that come from each real file
    together: Mapping[str, Path]  # those that are being accepted, by their real paths
    taken: frozenset[str]  # the changed keys that some flight does not vary
    takes_controls: bool  # whether the changes give controls, and some flight is no recording

    @classmethod
    def of(
        cls,
        flights: Sequence[Path],
        changes: Overrides,
        together: Collection[Path] = (),
        others: Sequence[Path] = (),
    ) -> "Kin":
        """Look at a command's flights, at all that lie in their folders, and at `others`."""
        readers: dict[str, list[Path]] = {}
        taken, keys, named = set(), set(changes.given_keys()), set(flights)
        for path in {_real(path): path for path in (*_near(flights), *others, *flights)}.values():
            with suppress(LanderError):  # it is reported when its turn comes
                recipe, varied = _source_of(path)
                taken |= keys.difference(varied) if path in named else set()
                layers = (*recipe.own, *recipe.changes) if recipe and path.exists() else ()
                for file in {os.path.realpath(layer.path) for layer in layers if layer.path}:
                    readers.setdefault(file, []).append(path)
        controls = any(key.partition(".")[0] in CONTROL_KEYS for key in keys)
        steered = controls and not all(map(_is_recording, flights))
        return cls(readers, {_real(path): path for path in together}, frozenset(taken), steered)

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


def unfiltered(request: Request) -> list[Path]:
    """Return the flights that a command's paths hold, if `--only` has left some out."""
    return find_flights(request.paths, missions=True, config=request.config) if request.only else []


def heirs_left_out(
    request: Request, flights: Sequence[Path], changes: Overrides
) -> Iterator[tuple[Path, tuple[str, ...]]]:
    """Yield each flight whose mission, once edited, would change others than `flights`."""
    others, named = unfiltered(request), set(flights)
    if named.issuperset((*_near(flights), *others)):
        return
    kin = Kin.of(flights, changes, flights, others)
    for path in flights:
        readers = kin.readers.get(os.path.realpath(toml := path.with_suffix(".toml")), ())
        with suppress(LanderError):  # it is reported when its turn comes
            if not all(map(kin.is_accepted, readers)) and (edit := MissionEdit.of(toml, changes)):
                heirs = (str(heir) for heir in kin.heirs(path, edit) if not kin.is_accepted(heir))
                yield path, tuple(heirs)


def loses_controls(flight: Flight, changes: Overrides) -> bool:
    """Whether the changes would replace controls that nothing else holds."""
    return not flight.origin.repeatable and changes.replace_controls(flight.kind.settings)


def _is_recording(path: Path) -> bool:
    try:
        return not load(path).origin.repeatable
    except LanderError:  # a sweep, or a flight that is yet to be written
        return False


def _near(flights: Sequence[Path]) -> list[Path]:
    folders = dict.fromkeys(path.parent for path in flights)
    return [path for folder in folders for path in sorted(folder.glob("*.parquet"))]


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
    return EditedSweep.recipe_of(stored), stored.about.varied
