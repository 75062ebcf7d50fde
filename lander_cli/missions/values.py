"""Reads any key of a loaded mission, and carries keys from one mission to another."""

from collections.abc import Iterable
from typing import Any

from lander_cli.model.settings import Mission


def value_at(mission: Mission, key: str) -> Any:
    """Return the value of a dotted key, which may index an array; None if there is none."""
    value: Any = mission
    for part in key.split("."):
        if isinstance(value, list | tuple):
            value = value[int(part)] if part.isdecimal() and int(part) < len(value) else None
        else:
            value = value.get(part) if isinstance(value, dict) else getattr(value, part, None)
    return value


def keys_apart(mission: Mission, source: Mission) -> tuple[str, ...]:
    """Return the keys, or the keys of a table, in which a mission departs from its source."""
    ours, theirs, keys = mission.model_dump(), source.model_dump(), []
    for key, value in ours.items():
        if isinstance(value, dict) and isinstance(other := theirs.get(key), dict):
            keys += [f"{key}.{k}" for k in value | other if value.get(k) != other.get(k)]
        elif value != theirs.get(key):
            keys.append(key)
    return tuple(keys)


def with_keys_of(mission: Mission, other: Mission, keys: Iterable[str]) -> dict[str, Any]:
    """Return a mission's values, but another's for keys such as `keys_apart` gives."""
    values, kept = mission.model_dump(), other.model_dump()
    for table, _, name in (key.partition(".") for key in keys):
        if not (name and isinstance(values.get(table), dict) and isinstance(kept.get(table), dict)):
            values |= {table: kept[table]} if table in kept else {}
        elif name in kept[table]:
            values[table][name] = kept[table][name]
        else:
            values[table].pop(name, None)
    return values
