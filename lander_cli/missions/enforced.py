"""Which of an engine's limits count as rules: those that the user wrote."""

from collections.abc import Sequence

from lander_cli.errors import quoted, suggest
from lander_cli.missions.catalogue import is_builtin
from lander_cli.missions.layers import Layer, lookup
from lander_cli.model.settings import Mission, RuleLimits, SettingError, setting

_KEY = "limits.enforced"


def with_enforced(mission: Mission, layers: Sequence[Layer]) -> Mission:
    """Fill in `limits.enforced`. A layer that gives it replaces what the layers before it wrote."""
    limits = setting(mission, "limits")
    fields = {
        k: v for k, v in type(limits).model_fields.items() if k not in RuleLimits.model_fields
    }
    names: set[str] = set()
    for layer in (layer for layer in layers if not (layer.path and is_builtin(layer.path))):
        given = {name: lookup(layer.values, f"limits.{name}") for name in fields}
        if layer.sets(_KEY):
            names = set(lookup(layer.values, _KEY))
        elif layer.resolved:  # it has every key, so only a number that is not the default tells
            names |= {k for k, v in given.items() if type(v) is float and v != fields[k].default}
        else:
            names |= {name for name, value in given.items() if value is not None}
    for name in sorted(names - fields.keys()):
        raise SettingError(_KEY, f"{quoted(name)} is not a limit", suggest(name, fields))
    in_force = (
        k for k in fields if k in names and (v := getattr(limits, k)) is not None and v is not False
    )
    return mission.model_copy(
        update={"limits": limits.model_copy(update={"enforced": tuple(in_force)})}
    )
