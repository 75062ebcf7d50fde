"""The mission file that a sweep came from, and the overrides that it was given."""

import os
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field

from lander_cli.files import PathLike, as_name, as_text
from lander_cli.missions.catalogue import find_mission, is_builtin
from lander_cli.missions.layers import Layer, path_from, read_layer, seen_from, with_paths_from
from lander_cli.missions.loader import Recipe
from lander_cli.missions.overrides import FOR_ENGINE
from lander_cli.sweeps.case_table import MAX_KEYS, MAX_ROWS, CaseTable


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

        changes = [
            _name_from(sweep, layer.path) if layer.path else seen_from(folder, layer.values)
            for layer in recipe.changes
            if layer.values and layer is not FOR_ENGINE
        ]
        name = path.stem if is_builtin(path) else _name_from(sweep, path)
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


class TableSource(BaseModel):
    """A table of cases. Its values are those of the sweep's first rows."""

    keys: Annotated[tuple[str, ...], Field(min_length=1, max_length=MAX_KEYS)]
    rows: Annotated[int, Field(ge=1, le=MAX_ROWS)]
    sharing: Annotated[int, Field(ge=1, le=MAX_ROWS)]  # the cases that fly each random draw
    file: str | None

    @classmethod
    def of(cls, table: CaseTable, sharing: int, sweep: PathLike) -> "TableSource":
        file = _name_from(sweep, table.file) if table.file else None
        return cls(keys=tuple(table.columns), rows=table.rows, sharing=sharing, file=file)

    def path(self, sweep: Path) -> Path | None:
        return _beside(sweep, self.file) if self.file else None


def _name_from(sweep: PathLike, file: Path) -> str:
    return as_text(path_from(Path(sweep).parent, str(file.absolute())))


def _beside(sweep: Path, name: str) -> Path:
    return Path(os.path.normpath(sweep.parent.resolve() / as_name(name)))
