"""The kinds of thing that can be simulated, and what the pipeline may ask of each."""

from dataclasses import replace
from functools import cache
from importlib import import_module
from typing import Any

from lander_cli.model.schema import Column
from lander_cli.model.settings import Mission
from lander_cli.physics.kind import Kind

# Each module has a `KIND`. It is imported only when a mission asks for it.
KINDS = {
    "lander": "lander_cli.physics.lander.kind",
    "bodies": "lander_cli.physics.bodies.kind",
    "rover": "lander_cli.physics.rover.kind",
}


@cache
def kind_named(name: str) -> Kind[Any]:
    kind: Kind[Any] = import_module(KINDS[name]).KIND
    return kind


def kind_for(mission: Mission) -> Kind[Any]:
    """Return the mission's kind, with just the columns and controls that this mission has."""
    return _with_columns(mission.kind, kind_named(mission.kind).columns_for(mission))


@cache
def _with_columns(name: str, columns: tuple[Column, ...]) -> Kind[Any]:
    kind, names = kind_named(name), [column.name for column in columns]
    added = [control for control in kind.optional_controls if control.name in names]
    return replace(
        kind, columns=columns, all_columns=kind.columns, controls=(*kind.controls, *added)
    )
