"""Causes that are known without a fit: the keys in which two missions differ."""

from collections.abc import Mapping, Sequence
from typing import Any

from lander_cli.analysis.causes import car_law, craft_law
from lander_cli.analysis.causes.cause import SETTING, Cause, Value
from lander_cli.flight.model import Flight
from lander_cli.missions.layers import brief
from lander_cli.missions.values import value_at
from lander_cli.model.settings import Mission, limits_of

JUDGING = ("limits", "expect", "score")  # the tables and keys that only judge a flight
_GROUND = ("terrain.points", "terrain.pads")


def setting_causes(keys: Sequence[str], expected: Flight, actual: Flight) -> list[Cause]:
    """Return a cause for each of these keys, but for those that only follow from another."""
    keys = own_keys(keys, expected, actual)
    old, new = ({key: _plain(value_at(f.mission, key)) for key in keys} for f in (expected, actual))
    return [Cause(SETTING, key, old[key], new[key], _unit(actual, key)) for key in keys]


def own_keys(keys: Sequence[str], expected: Flight, actual: Flight) -> list[str]:
    """Leave out the keys that loading a mission fills in from others."""
    if any(key == "seed" or key.startswith("terrain.") for key in keys if key not in _GROUND):
        keys = [key for key in keys if key not in _GROUND]
    if "start.fuel" in keys:
        keys = [key for key in keys if key != "craft.fuel_capacity"]
    if sum(key.startswith("limits.") for key in keys) > 1:
        keys = [key for key in keys if key != "limits.enforced"]
    return list(dict.fromkeys(_resized(key, expected, actual) or key for key in keys))


def with_values(mission: Mission, values: Mapping[str, Any]) -> Mission:
    """Set keys of a mission's tables. Nothing is checked, since undoing a drag takes a negative."""
    for key, value in values.items():
        name, field = key.split(".")
        table = getattr(mission, name).model_copy(update={field: value})
        mission = mission.model_copy(update={name: table})
    return mission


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
