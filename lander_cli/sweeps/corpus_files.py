"""Stores one case of a sweep as a mission file, with its flight beside it."""

import os
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from lander_cli.errors import LanderError
from lander_cli.files import plain_name, write_bytes
from lander_cli.missions.layers import merge, seen_from
from lander_cli.missions.loader import load_mission
from lander_cli.missions.overrides import Overrides
from lander_cli.missions.toml_writer import toml_text
from lander_cli.model.settings import enforced_limits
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
    values: dict[str, Any] = merge([*recipe.own, *recipe.changes]) | {"name": path.stem}
    if flight.outcome in flight.kind.outcomes:
        values["expect"] = flight.outcome
    about = f"Kept from a sweep of {flight.name}, for: {'; '.join(adds) or 'its pair'}."
    if isinstance(terrain := values.get("terrain"), Mapping) and terrain.get("points"):
        values["terrain"] = {**terrain, "file": None} if terrain.get("file") else terrain
    if flight.mission.for_engine:  # or the limits of a built-in base would now be the user's
        values["limits"] = {
            **values.get("limits", {}),
            "enforced": list(enforced_limits(flight.mission)),
        }
    text = toml_text(seen_from(path.parent, values), about)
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
