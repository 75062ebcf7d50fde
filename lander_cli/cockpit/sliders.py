"""Which of a mission's keys can be tuned, with their units and the reach of their sliders."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from lander_cli.missions.loader import Recipe
from lander_cli.model.settings import KeyTable, Mission, sets_any

Slider = dict[str, Any]

_TABLES = ("physics", "rocket", "air", "legs", "weather", "limits")
# Keys that the loader refuses without another, as opposed to those that it calls ineffective.
_NEEDS = {
    "limits.min_hits": "paddle",
    "limits.max_spin": "physics.turn_accel or legs",
    "legs.stroke": "legs.crush_accel or legs.stiffness",
}
_TYPED_ONLY = ("radius", "gust_seed")  # no scale suits them
_SIGNED = ("wind",)
_BY_UNIT = {
    "m": "radius stroke scale_height ceiling turn_radius",
    "m/s": "wind gusts exhaust_speed friction_fade turn_fade slip_fade max_speed max_peak_speed "
    "max_vertical_speed max_horizontal_speed max_rest_speed",
    "m/s²": "gravity max_accel side_accel crush_accel braking handbraking",
    "1/s": "throttle_rate spin_damping drag damping turn_damping grip slip_decay",
    "1/s²": "stiffness",
    "°": "max_tilt max_slope",
    "°/s": "turn_rate max_spin",
    "°/s²": "turn_accel",
    "1/m": "slip_gain",
    "s": "max_time",
    "kg": "dry_mass",
    "N": "max_thrust",
    "kg/m³": "density",
    "m²": "drag_area",
    "per m/s": "fuel_per_dv",
}
_UNITS = {name: unit for unit, names in _BY_UNIT.items() for name in names.split()}


def sliders_for(recipe: Recipe, mission: Mission, first: Mission) -> dict[str, Slider]:
    """Return a slider for each key that takes effect in this tuning of the `first` mission.

    Each has a `type`, a `unit`, the `reach` of its scale (or None), and its `usual` and present
    `value`, which are false if unset. Only an engine knows which keys it reads, so it gets its
    `params`, and the keys that the user wrote.
    """
    own = dict(_own_sliders(recipe, mission, first))
    if not mission.for_engine:
        return own
    layers = (*recipe.own, *recipe.changes)
    written = {key: each for key, each in own.items() if any(up.has(key) for up in layers)}
    return dict(_param_sliders(mission, first)) | written


def _own_sliders(recipe: Recipe, mission: Mission, first: Mission) -> Iterator[tuple[str, Slider]]:
    ineffective = recipe.kind.ineffective_keys(mission)
    for title in _TABLES:
        if (table := getattr(mission, title, None)) is None or title in ineffective:
            continue
        for name, schema in _schemas(table.__class__).items():
            key, bounds = f"{title}.{name}", schema.get("anyOf", [schema])[0]
            if key in ineffective or (key in _NEEDS and not sets_any(mission, _NEEDS[key])):
                continue
            if bounds["type"] not in ("number", "integer", "boolean"):
                continue
            usual, value = getattr(getattr(first, title), name), getattr(table, name)
            braking = mission.kind == "rover" and name == "friction"  # elsewhere a coefficient
            reach = _reach(usual or 0, bounds.get("maximum"), name in _SIGNED or (usual or 0) < 0)
            slider = {
                "type": bounds["type"],
                "optional": "anyOf" in schema,
                "unit": "m/s²" if braking else _UNITS.get(name, ""),
                "reach": None if name in _TYPED_ONLY else reach,
                "usual": False if usual is None else usual,
                "value": False if value is None else value,
            }
            yield key, slider


def _param_sliders(mission: Mission, first: Mission) -> Iterator[tuple[str, Slider]]:
    params: dict[str, Any] = first.params
    for name, usual in params.items():
        if isinstance(usual, float | bool) and name.isidentifier():
            slider = {
                "type": "boolean" if isinstance(usual, bool) else "number",
                "optional": False,
                "unit": "",
                "reach": _reach(usual, None, signed=usual <= 0),
                "usual": usual,
                "value": mission.params.get(name, False),
            }
            yield f"params.{name}", slider


def _reach(usual: float, most: float | None, signed: bool) -> tuple[float, float]:
    """The page's scale is cubic, so the usual value lies half way to this end."""
    end = 1 if most == 1 else min(8 * abs(usual) or 100, most or 1e308)
    return -end if signed else 0, end


@cache
def _schemas(table: type[KeyTable]) -> dict[str, Any]:
    return dict(table.model_json_schema()["properties"])
