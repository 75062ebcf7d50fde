"""The keys that do something in a mission, and the buttons that stand for them on the page."""

from collections.abc import Mapping
from typing import Any

from lander_cli.controls.keyboard import STEP, Bindings, bindings_for
from lander_cli.errors import LanderError
from lander_cli.model.settings import Mission, SettingError
from lander_cli.physics.kind import Kind

# For an engine's controls that no key works: pairs for those that go both ways, and single keys.
_SPARE_PAIRS = (("ArrowLeft", "ArrowRight"), ("KeyZ", "KeyX"), ("KeyJ", "KeyL"), ("KeyK", "KeyI"))
_SPARE_KEYS = ("ArrowUp", "Space", "ArrowDown", *(f"Digit{digit}" for digit in "1234567890"))

# In the order in which they are shown.
_LABELS = {
    ("turn", -1.0): "Turn left",
    ("turn", 1.0): "Turn right",
    ("steer", -1.0): "Left",
    ("steer", 1.0): "Right",
    ("move", -1.0): "Left",
    ("move", 1.0): "Right",
    ("strafe", -1.0): "Slide left",
    ("strafe", 1.0): "Slide right",
    ("throttle", 1.0): "Fire",
    ("brake", 1.0): "Brake",
    ("throttle", -1.0): "Reverse",
    ("handbrake", 1.0): "Handbrake",
    ("throttle_step", -0.5): "Less thrust",
    ("throttle_step", 0.5): "More thrust",
}
_RANKS = {action: rank for rank, action in enumerate(_LABELS)}


def working_keys(kind: Kind[Any], mission: Mission) -> Bindings:
    """Return the bindings that can take effect, with spare keys for an engine's own controls."""
    try:
        bindings = bindings_for(kind, mission)
    except SettingError as error:  # the loader cannot check keys against an engine's controls
        where = f"mission {mission.name}: {error.key}"
        raise LanderError(error.cause, where, error.remedy) from None
    ranges = {c.name: (c.low, c.high) for c in kind.controls if c.steers is None}
    if kind.pointer and getattr(mission, "paddle", None) is None:
        del ranges["move"]

    def works(action: str, value: float) -> bool:
        if action not in ranges:
            return action.removesuffix(STEP) in ranges
        return ranges[action][0] < 0 if value < 0 else ranges[action][1] > 0

    keys = {
        key: actions
        for key, actions in bindings.items()
        if not actions or any(works(*action) for action in actions.items())
    }
    if mission.for_engine:
        _add_spare_keys(keys, ranges)
    return {key: actions for key, actions in keys.items() if actions}


def _add_spare_keys(
    keys: dict[str, Mapping[str, float]], ranges: Mapping[str, tuple[float, float]]
) -> None:
    bound = {action for actions in keys.values() for action in actions}
    for name, (low, high) in ranges.items():
        if name in bound:
            continue
        values = (low, high) if low < 0 < high else (high if high > 0 else low,)
        choices = _SPARE_PAIRS if len(values) == 2 else [(key,) for key in _SPARE_KEYS]
        if spare := next((each for each in choices if keys.keys().isdisjoint(each)), None):
            keys |= {key: {name: value} for key, value in zip(spare, values, strict=True)}


def buttons_for(kind: Kind[Any], mission: Mission, keys: Bindings) -> list[dict[str, Any]]:
    """Return a button for each thing that keys do: its `label`, its `codes`, and its `thumb`.

    The left thumb steers, and the right does the rest. With nothing else to do, they share it.
    """
    codes: dict[tuple[tuple[str, float], ...], list[str]] = {}
    for key, controls in keys.items():
        codes.setdefault(tuple(controls.items()), []).append(key)
    steering = {c.name for c in kind.controls if c.low < 0 < c.high and c.name != "throttle"}
    only_steers = all(actions[0][0] in steering for actions in codes)
    buttons = []
    for actions in sorted(codes, key=lambda actions: _RANKS.get(actions[0], len(_RANKS))):
        name, value = actions[0]
        left = name in steering and not (only_steers and value > 0)
        label = ", ".join(_label(mission, *action) for action in actions)
        buttons.append(
            {"label": label, "codes": codes[actions], "thumb": "left" if left else "right"}
        )
    return buttons


def _label(mission: Mission, action: str, value: float) -> str:
    if (mission.kind, action, value) == ("rover", "throttle", 1.0):
        return "Drive"
    words = action.replace("_", " ").capitalize()
    return _LABELS.get((action, value), words if value == 1 else f"{words} {value:g}")
