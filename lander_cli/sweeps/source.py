"""The mission file that a sweep came from, and the overrides that it was given."""

import os
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from lander_cli.files import PathLike, as_name, as_text
from lander_cli.missions.catalogue import find_mission, is_builtin
from lander_cli.missions.layers import Layer, path_from, read_layer, seen_from, with_paths_from
from lander_cli.missions.loader import Recipe
from lander_cli.missions.overrides import FOR_ENGINE


class Source(BaseModel):
    """Files are named from the sweep's own folder, so that they can move together."""

    mission: str  # a file, or a built-in's name
    changes: list[str | dict[str, Any]]  # a config's file, or values

    @classmethod
    def of(cls, recipe: Recipe, sweep: PathLike) -> "Source | None":
        """Returns None unless the recipe can be read again, and a user's file is behind it."""
        if (path := recipe.own[-1].path) is None or not recipe.sources():
            return None
        folder = Path(sweep).parent

        def named(file: Path) -> str:
            return as_text(path_from(folder, str(file.absolute())))

        changes = [
            named(layer.path) if layer.path else seen_from(folder, layer.values)
            for layer in recipe.changes
            if layer.values and layer is not FOR_ENGINE
        ]
        name = path.stem if is_builtin(path) else named(path)
        return cls(
            mission=name if is_builtin(path) or "/" in name else f"./{name}", changes=changes
        )

    def files(self, sweep: Path) -> list[Path]:
        """Return the mission's file, unless it is built in, and then the configs."""
        names = [self.mission] * ("/" in self.mission) + [
            c for c in self.changes if isinstance(c, str)
        ]
        return [_beside(sweep, name) for name in names]

    def recipe(self, sweep: Path) -> Recipe:
        mission = (
            _beside(sweep, self.mission) if "/" in self.mission else find_mission(self.mission)
        )
        changes = (
            read_layer(_beside(sweep, each))
            if isinstance(each, str)
            else Layer(with_paths_from(sweep.parent.resolve(), each), f"the overrides of {sweep}")
            for each in self.changes
        )
        return Recipe(Recipe.of(mission).own, tuple(changes))


def _beside(sweep: Path, name: str) -> Path:
    return Path(os.path.normpath(sweep.parent.resolve() / as_name(name)))
