"""A mission's `[[script]]`: steps that fire in order, at a time or on a condition."""

from collections.abc import Mapping
from math import nan
from typing import Any

import numpy as np

from lander_cli.controls.driver import CueDriver, cues_for
from lander_cli.errors import LanderError, quoted, suggest, warn
from lander_cli.model.settings import Mission, SettingError, UnknownKey
from lander_cli.physics.kind import Kind
from lander_cli.rules.interpreter import Postfix
from lander_cli.rules.language import numeric_params, parse_condition

_LATEST = 1e15  # seconds; far beyond any flight


def script_driver(kind: Kind[Any], mission: Mission) -> CueDriver:
    """Validate a mission's script and return its driver. Raises SettingError."""
    steps = mission.script or ()
    times, conditions, latest = [], [], 0.0
    for index, step in enumerate(steps):
        key = f"script.{index}"
        _check_step(kind, key, step)
        if step.get("at", latest) < latest:
            raise SettingError(
                f"{key}.at",
                f"{step['at']:g} s comes after a step at {latest:g} s",
                "Times count from the start of the flight; put the steps in order.",
            )
        latest = step.get("at", latest)
        times.append(step.get("at", 0.0))
        conditions.append(_condition(kind, mission, key, step["when"]) if "when" in step else [])

    given = {
        control.name: np.array([step.get(control.name, nan) for step in steps], np.float64)
        for control in kind.controls
    }
    frames = mission.sim.frame_at(np.array(times, np.float64))

    def review(fired: int, last_frame: int) -> None:
        if fired < len(steps):
            trigger = "at" if "at" in steps[fired] else "when"
            rest = len(steps) - fired - 1
            warn(
                f"script step {fired + 1} ({trigger} = {quoted(steps[fired][trigger])}) never fired"
                + (f", nor did the {rest} after it" if rest else "")
                + f": the flight ended at frame {last_frame}"
            )

    return CueDriver(cues_for(kind.controls, frames, given, conditions), review)


def _check_step(kind: Kind[Any], key: str, step: Mapping[str, Any]) -> None:
    ranges = {"at": (0.0, _LATEST)} | {c.name: (c.low, c.high) for c in kind.controls}
    for name, value in step.items():
        if name == "when":
            continue
        if needs := kind.lacking_controls.get(name):
            raise SettingError(f"{key}.{name}", f"needs {needs}", "Set that, or remove this.")
        if name not in ranges:
            raise UnknownKey(f"{key}.{name}", suggest(name, ["when", *ranges]))
        low, high = ranges[name]
        if type(value) not in (int, float) or not low <= value <= high:
            raise SettingError(
                f"{key}.{name}",
                f"cannot be {quoted(value)}",
                f"Give a number from {low:g} to {high:g}.",
            )
    if ("at" in step) == ("when" in step):
        raise SettingError(
            key,
            "needs exactly one of at and when",
            'Give a time (at = 4.5) or a condition (when = "altitude < 40").',
        )
    for control in kind.controls:
        if control.name in step and control.steers in step:
            raise SettingError(key, f"sets both {control.name} and {control.steers}", "Keep one.")


def _condition(kind: Kind[Any], mission: Mission, key: str, text: object) -> Postfix:
    used, every = kind.columns_for(mission), kind.all_columns or kind.columns
    numbers = numeric_params(mission.params)
    try:
        return parse_condition(str(text), [c if c in used else None for c in every], numbers)
    except LanderError as error:
        raise SettingError(f"{key}.when", error.cause, error.remedy) from None
