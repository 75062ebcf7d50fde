"""The keys in which two missions differ."""

from typing import Any

from lander_cli.comparison.differences import KeysChanged, Moved
from lander_cli.missions.layers import brief, dotted
from lander_cli.model.settings import Mission


def key_changes(before: Mission, after: Mission, stale: bool = False) -> list[KeysChanged]:
    """Return the missions' one difference, if they have any."""
    return [KeysChanged(keys, stale)] if (keys := changed_keys(before, after)) else []


def changed_keys(before: Mission, after: Mission) -> tuple[Moved, ...]:
    if before == after:
        return ()
    old, new = (dict(dotted(_indexed(mission.model_dump()))) for mission in (before, after))
    # Only videos use the theme, and the backend decides whether an engine flies. An array of tables
    # that was empty is named by its entries.
    unnamed = {
        "theme",
        "engine_protocol",
        *(key.partition(".0.")[0] for key in old | new if ".0." in key),
    }
    return tuple(
        Moved(key, brief(old.get(key)), brief(new.get(key)))
        for key in old | new
        if old.get(key) != new.get(key) and key not in unnamed
    )


def _indexed(values: dict[str, Any]) -> dict[str, Any]:
    """Turn each array of tables into a table by index, to name a change such as script.2.at."""
    return {
        key: dict(enumerate(value))
        if isinstance(value, list | tuple) and value and isinstance(value[0], dict)
        else value
        for key, value in values.items()
    }
