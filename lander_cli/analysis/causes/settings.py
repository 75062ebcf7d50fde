"""Causes that are known without a fit: the keys in which two missions differ."""

from collections.abc import Sequence
from typing import Any

from lander_cli.analysis.causes import car_law, craft_law
from lander_cli.analysis.causes.cause import SETTING, Cause, Value
from lander_cli.comparison.comparison import Comparison
from lander_cli.flight.model import Flight
from lander_cli.missions.layers import CONTROL_KEYS, brief
from lander_cli.missions.values import value_at
from lander_cli.model.settings import limits_of

_NO_EFFECT = ("name", "expect", "craft.look", "craft.fuel_capacity")
_STEERING = (*CONTROL_KEYS, "params", "keys", "table", "driver")
_GROUND = ("terrain.points", "terrain.pads")


def setting_causes(keys: Sequence[str], expected: Flight, actual: Flight) -> list[Cause]:
    """Return a cause for each of these keys, but for those that only follow from another."""
    if any(key == "seed" or key.startswith("terrain.") for key in keys if key not in _GROUND):
        keys = [key for key in keys if key not in _GROUND]
    if "start.fuel" in keys:
        keys = [key for key in keys if key != "craft.fuel_capacity"]
    keys = list(dict.fromkeys(_resized(key, expected, actual) or key for key in keys))
    old, new = ({key: _plain(value_at(f.mission, key)) for key in keys} for f in (expected, actual))
    return [Cause(SETTING, key, old[key], new[key], _unit(actual, key)) for key in keys]


def can_matter(key: str, comparison: Comparison, expected: Flight, actual: Flight) -> bool:
    """Whether a change to this key can have made the flights differ as they do."""
    table, _, name = key.partition(".")
    steered = comparison.controls_divergence is not None
    if table == "limits":  # a pilot may plan by a limit; otherwise it only judges
        name = name.rpartition(".")[2]
        old, new = ({c.name: c for c in flight.checks}.get(name) for flight in (expected, actual))
        if old and new and isinstance(new.value, float) and isinstance(old.limit, float):
            return steered or (new.value < old.limit) != (new.value < new.limit)
        return steered or comparison.flipped or comparison.first_divergence is None
    return steered if table in _STEERING else key not in _NO_EFFECT


def _resized(key: str, *flights: Flight) -> str | None:
    """Return the array of tables that holds this key, if it has gained or lost entries."""
    table = key.partition(".")[0]
    arrays = [value_at(flight.mission, table) for flight in flights]
    return table if len({len(a) if isinstance(a, tuple) else 0 for a in arrays}) > 1 else None


def _plain(value: Any) -> Value:
    if value is None or isinstance(value, bool | int | float | str):
        return value
    try:
        return brief(value)
    except TypeError:  # a table, or an array of them
        if not isinstance(value, tuple):
            return "set"
        return "[1 entry]" if len(value) == 1 else f"[{len(value):,} entries]"


def _unit(flight: Flight, key: str) -> str:
    law = car_law.PARAMETERS if "heading" in flight.arrays else craft_law.PARAMETERS
    units = {parameter.key: parameter.unit for parameter in law}
    units |= {f"start.{column.name}": column.unit for column in flight.columns}
    units |= {f"limits.{name}": limit.unit for name, limit, _ in limits_of(flight.mission)}
    return "" if key == "limits.require_pad" else units.get(key, "")
