"""Stores one case of a sweep as a mission file, with its flight beside it."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from lander_cli.errors import LanderError
from lander_cli.files import plain_name, write_bytes
from lander_cli.missions.layers import merge
from lander_cli.missions.loader import load_mission
from lander_cli.missions.overrides import Overrides
from lander_cli.missions.toml_writer import toml_text
from lander_cli.sweeps.cases import Cases


def store_case(
    cases: Cases, settings: Mapping[str, float], stem: Path, adds: Sequence[str]
) -> Path:
    """Return the flight's path. No file is replaced, and the mission needs no base."""
    flight = cases.simulate(cases.mission(settings))
    path = _unused(stem)
    if cases.pilot is not None:  # a function has no file for a mission to name
        flight.save(path)
        return path
    recipe = cases.recipe.changed(Overrides(settings))
    values = merge([*recipe.own, *recipe.changes]) | {"name": path.stem}
    if flight.outcome in flight.kind.outcomes:
        values["expect"] = flight.outcome
    about = f"Kept from a sweep of {flight.name}, for: {'; '.join(adds) or 'its pair'}."
    text = toml_text(_seen_from(path.parent, values), about)
    write_bytes(toml := path.with_suffix(".toml"), text.encode(errors="replace"))
    try:
        cases.simulate(load_mission(toml)).save(path)
    except LanderError:
        toml.unlink()
        raise
    return path


def _unused(stem: Path) -> Path:
    name = plain_name(stem.name.replace(".", "_"), "").name
    paths = (stem.with_name(f"{name}{f'-{n}' * (n > 1)}.parquet") for n in count(1))
    return next(p for p in paths if not any(map(os.path.lexists, (p, p.with_suffix(".toml")))))


def _seen_from(folder: Path, values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values with the files that they name relative to a folder."""

    def relative(file: str) -> str:
        with suppress(ValueError):  # on Windows, no relative path leads to another drive
            file = os.path.relpath(file, folder.resolve()) if Path(file).is_absolute() else file
        return Path(file).as_posix()

    result = {key: value for key, value in values.items() if key != "base"}
    files = "inputs", "pilot", "theme"
    result |= {key: relative(v) for key in files if isinstance(v := values.get(key), str)}
    if isinstance(terrain := values.get("terrain"), Mapping) and terrain.get("file"):
        file = None if terrain.get("points") else relative(terrain["file"])
        result["terrain"] = {**terrain, "file": file}
    return result
