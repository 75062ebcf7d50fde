"""`--set` and `--config` as an edit of a mission file, which is flown before it is written."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from lander_cli.backends.resimulator import Resimulator
from lander_cli.errors import LanderError
from lander_cli.files import check_writable, decode, display_path, read_bytes, write_bytes
from lander_cli.gate.toml_editor import edited
from lander_cli.missions.catalogue import is_builtin
from lander_cli.missions.layers import (
    Layer,
    dotted,
    merge,
    read_layer,
    seen_from,
    with_paths_from,
)
from lander_cli.missions.loader import Recipe
from lander_cli.missions.overrides import Overrides
from lander_cli.missions.toml_text import parse_toml
from lander_cli.model.settings import Mission


@dataclass(frozen=True)
class MissionEdit:
    path: Path
    before: bytes
    after: bytes
    values: Mapping[str, Any]  # as `after` reads

    @classmethod
    def of(cls, toml: Path, changes: Overrides, kept: Collection[str] = ()) -> "MissionEdit | None":
        """Return the edit after which the file alone gives what it now gives with the changes.

        That is None if they change nothing. The dotted keys in `kept` are left as they are.
        """
        before, recipe = read_bytes(toml), Recipe.of(toml)
        layers = [_without(layer, kept) for layer in recipe.changed(changes).changes]
        if (wanted := settings_of(Recipe(recipe.own, tuple(layers)))) == settings_of(recipe):
            return None
        source, remedy = display_path(toml), "Make the change by hand, and accept without it."
        if is_builtin(Path(os.path.realpath(toml))):
            remedy = "Replace the link by a file that names that mission as its base."
            raise LanderError("is a link to a built-in mission", source, remedy)
        own = read_layer(toml)
        old, new = (seen_from(toml.parent, merge(each)) for each in ([own], [own, *layers]))
        after = edited(before, old, new, source)
        values = with_paths_from(toml.parent, parse_toml(decode(after, source), source))
        edit = cls(toml, before, after, values)
        if settings_of(edit.applied_to(recipe)) != wanted:
            raise LanderError("would not read as the change, once edited", source, remedy)
        return edit

    def applied_to(self, recipe: Recipe) -> Recipe:
        """Return a recipe as it will be read once the file is edited."""
        own, changes = (tuple(map(self._layer, each)) for each in (recipe.own, recipe.changes))
        return Recipe(own, changes)

    def _layer(self, layer: Layer) -> Layer:
        if not layer.path or os.path.realpath(layer.path) != os.path.realpath(self.path):
            return layer
        values = {key: value for key, value in self.values.items() if key not in ("base", "name")}
        if "name" in layer.values:  # a base gives none
            values["name"] = self.values.get("name", layer.values["name"])
        return replace(layer, values=values)

    @contextmanager
    def written_to(self, place: Path) -> Iterator[None]:
        """Write the file, and undo that if the block cannot write its flight."""
        check_writable(place)
        if read_bytes(self.path) not in (self.before, self.after):
            cause = "was changed while it was being flown"
            raise LanderError(cause, display_path(self.path), "Accept again.")
        with undone_on_error(place, self.before, self.after):
            yield


@contextmanager
def undone_on_error(place: Path, before: bytes, after: bytes) -> Iterator[None]:
    write_bytes(place, after)
    try:
        yield
    except LanderError:
        write_bytes(place, before)
        raise


@dataclass(frozen=True)
class EditedResimulator(Resimulator):
    """Reads missions as they will be after an edit."""

    edit: MissionEdit | None = field(default=None, kw_only=True)

    def recipe(self, toml: Path) -> Recipe:
        return self.edit.applied_to(Recipe.of(toml)) if self.edit else Recipe.of(toml)

    def read(self, toml: Path) -> Mission:
        return self.recipe(toml).changed(self.backend.adopt(Overrides())).build({}, "")


def settings_of(recipe: Recipe) -> dict[str, str]:
    """Return all that a recipe sets, in a form in which only the same settings are equal."""
    values = seen_from(Path(), merge([*recipe.own, *recipe.changes]))
    return {key: repr(_plain(value)) for key, value in dotted(values)}


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _plain(value[name]) for name in sorted(value)}
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value


def _without(layer: Layer, keys: Collection[str]) -> Layer:
    if not any(map(layer.has, keys)):
        return layer
    rest = Overrides({key: value for key, value in dotted(layer.values) if key not in keys})
    return replace(layer, values=merge(rest.layers(Mission)))
