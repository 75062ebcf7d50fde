"""The mission of the next attempt: the user's own, without its controls, and as it was tuned."""

import json
from typing import Any

from lander_cli.errors import LanderError, quoted
from lander_cli.files import PathLike
from lander_cli.kinds.settings import Mission, RuleLimits
from lander_cli.missions.layers import CONTROL_KEYS, Layer
from lander_cli.missions.loader import Recipe
from lander_cli.missions.overrides import Overrides

_TABLES = ("physics", "rocket", "limits")
_PANEL = "tuning"  # as messages name it
_BY_HAND = dict.fromkeys((*CONTROL_KEYS, "table"), "the controls are yours") | {"keys": ""}


class Tuning:
    def __init__(self, source: Mission | PathLike, overrides: Overrides) -> None:
        own = Recipe.of(source).own
        unset = Layer(dict.fromkeys(CONTROL_KEYS, False), own[-1].source, resolved=own[-1].resolved)
        self._recipe = Recipe((*own, unset)).changed(overrides)
        self.mission = self._recipe.build({}, _PANEL, _BY_HAND)
        self._sliders = _sliders(self._recipe, self.mission)
        self._values: dict[str, Any] = {}

    def sliders(self) -> list[dict[str, Any]]:
        """Return each key's `type`, bounds, first value (`usual`) and present `value`; false if
        unset.
        """
        return [
            slider | {"key": key, "value": self._values.get(key, slider["usual"])}
            for key, slider in self._sliders.items()
        ]

    def set(self, key: str, value: bool | float) -> None:
        """Move a slider. A value that the mission refuses changes nothing."""
        if key not in self._sliders:
            raise LanderError(f"has no slider {quoted(key)}", _PANEL)
        values, usual = self._values | {key: value}, self._sliders[key]["usual"]
        if value == usual and (value is False) == (usual is False):
            del values[key]
        self.mission = self._recipe.build(values, _PANEL, _BY_HAND)
        self._values = values

    def config(self) -> str:
        """Return a partial mission of the sliders that were moved, here or by the command's
        overrides.
        """
        tables: dict[str, str] = {}
        for slider in self.sliders():
            key = slider["key"]
            if key in self._values or any(layer.has(key) for layer in self._recipe.changes):
                table, name = key.split(".")
                tables[table] = tables.get(table, "") + f"{name} = {json.dumps(slider['value'])}\n"
        if not tables:
            raise LanderError("nothing has been changed", _PANEL, "Move a slider first.")
        return "\n".join(f"[{table}]\n{lines}" for table, lines in tables.items())


def _sliders(recipe: Recipe, mission: Mission) -> dict[str, dict[str, Any]]:
    ineffective, sliders = recipe.kind.ineffective_keys(mission), {}
    for name in _TABLES:
        if (table := getattr(mission, name, None)) is None or name in ineffective:
            continue
        values = table.model_dump()
        for key, schema in table.model_json_schema()["properties"].items():
            if f"{name}.{key}" not in ineffective and key not in RuleLimits.model_fields:
                bounds, value = schema.get("anyOf", [schema])[0], values[key]
                sliders[f"{name}.{key}"] = {
                    "type": bounds["type"],
                    "optional": "anyOf" in schema,
                    "low": bounds.get("minimum", 0),
                    "high": bounds.get("maximum"),
                    "usual": False if value is None else value,
                }
    for name, value in mission.params.items() if mission.engine_protocol else ():
        if isinstance(value, float) and name.isidentifier():
            slider = {"type": "number", "optional": False, "low": min(2 * value, 0), "high": None}
            sliders[f"params.{name}"] = slider | {"usual": value}
    return sliders
