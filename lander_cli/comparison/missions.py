"""The keys in which two missions differ."""

from collections.abc import Collection
from typing import Any

from lander_cli.comparison.differences import KeysChanged, Moved
from lander_cli.comparison.fields import changed_fields
from lander_cli.missions.layers import brief
from lander_cli.model.settings import Mission


def key_changes(
    before: Mission, after: Mission, stale: bool = False, ignored: Collection[str] = ()
) -> list[KeysChanged]:
    """Return the missions' one difference, if they have any."""
    unscored = "score" in ignored  # the one key that `--ignore` can name
    keys = tuple(k for k in changed_keys(before, after) if not (unscored and k.name == "score"))
    return [KeysChanged(keys, stale)] if keys else []


def changed_keys(before: Mission, after: Mission) -> tuple[Moved, ...]:
    """Return each key whose value or type differs: to Python, 1 equals true."""
    if before is after or (before == after and _spelled(before) == _spelled(after)):
        return ()
    terrains = [getattr(mission, "terrain", None) for mission in (before, after)]
    old, new = (terrain and terrain.points for terrain in terrains)
    skipped = {"terrain": {"points"}} if old is new or old == new else {}  # many, and all floats
    old, new = (_indexed(mission.model_dump(exclude=skipped)) for mission in (before, after))
    changes = changed_fields(old, new)
    # The backend decides whether an engine flies, and no result depends on the theme of its videos.
    unnamed: set[tuple[str, ...]] = {("engine_protocol",), ("theme",)}
    unnamed |= {("limits", "enforced")} if before.for_engine != after.for_engine else set()
    return tuple(
        Moved(".".join(place), *_apart(old, new))
        for place, old, new in changes
        if place not in unnamed
    )


def _spelled(mission: Mission) -> str:
    return mission.model_dump_json(exclude={"terrain"})  # whose points are many, and all floats


def _apart(old: Any, new: Any) -> tuple[str, str]:
    return (
        (repr(old), repr(new))
        if type(old) is not type(new) and brief(old) == brief(new)
        else (brief(old), brief(new))
    )


def _indexed(values: dict[str, Any]) -> dict[str, Any]:
    """Turn each array of tables into a table by index, to name a change such as script.2.at."""
    return {
        key: dict(enumerate(value))
        if isinstance(value, list | tuple) and value and isinstance(value[0], dict)
        else value
        for key, value in values.items()
    }
