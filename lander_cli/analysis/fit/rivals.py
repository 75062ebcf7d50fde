"""Terms that a mission leaves out, and for which the free keys could be making up.

Their effect can hide in a log's noise, and still move a value by many times its error.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from math import hypot
from typing import NamedTuple

import numpy as np

from lander_cli.analysis.fit.keys import free_key
from lander_cli.analysis.fit.search import settled
from lander_cli.analysis.fit.trial import Trial
from lander_cli.analysis.fit.uncertainty import standard_errors
from lander_cli.missions.loader import change_mission
from lander_cli.missions.overrides import Overrides
from lander_cli.model.settings import Mission, setting

_DRAG, _WIND, _DELAY = "physics.drag", "physics.wind", "faults.control_delay"
_SHOWN = 3.0  # standard errors from 0, for a term that the flights show
_MATTERS = 0.01  # the share of a value by which such a term may move it


class Doubts(NamedTuple):
    errors: list[float | None]  # of the free keys
    missing: dict[str, tuple[float, float]]  # terms that must be fitted too: a value and its error
    unsettled: Sequence[str] = ()  # the terms that were tried, if they more than double an error


def doubts_on(trial: Trial, fixed: Collection[str]) -> Doubts:
    """Fit again with those terms free, but for the keys `fixed`, and see how the values move."""
    errors, count = standard_errors(trial), len(trial.keys)
    missions = [recording.mission for recording in trial.recordings]
    names = _left_out(missions, fixed)
    # lander's own flights are reproduced exactly, which leaves nothing room to hide.
    if not (names and any(recording.foreign for recording in trial.recordings)):
        return Doubts(errors, {})
    zeros = dict.fromkeys(names, 0.0)
    mission = change_mission(missions[0], Overrides(zeros), dict.fromkeys(names, ""))
    rate = max(each.sim.rate for each in missions)
    keys = [*trial.keys, *(free_key(mission, name, rate) for name in names)]
    wider = settled(replace(trial, keys=keys, values=np.append(trial.values, [*zeros.values()])))
    wide_errors, shifts = standard_errors(wider), abs(wider.values[:count] - trial.values).tolist()
    shown = {
        name: (value, error)
        for name, value, error in zip(
            names, wider.values[count:].tolist(), wide_errors[count:], strict=True
        )
        if error is not None and abs(value) > _SHOWN * error
    }
    biased = any(
        error is not None and shift > max(error, _MATTERS * abs(value))
        for error, shift, value in zip(errors, shifts, trial.values, strict=True)
    )
    widened = [
        None if error is None or wide is None else max(error, hypot(wide, shift))
        for error, wide, shift in zip(errors, wide_errors[:count], shifts, strict=True)
    ]
    doubled = any(
        error is not None and (wide is None or wide > max(2.0 * error, _MATTERS * abs(value)))
        for error, wide, value in zip(errors, widened, trial.values, strict=True)
    )
    return Doubts(widened, shown if biased else {}, names if doubled else ())


def _left_out(missions: Sequence[Mission], fixed: Collection[str]) -> list[str]:
    """Return the keys of a lander's optional terms that nothing sets. A rover has none."""
    if any(mission.kind != "lander" for mission in missions):
        return []
    in_air = all(setting(each, _DRAG, 0.0) or getattr(each, "air", None) for each in missions)
    names = (_DRAG, _DELAY, *[_WIND] * (in_air or _DRAG in fixed))
    used = {name for name in names for each in missions if setting(each, name, 0.0)}
    return [name for name in names if name not in used and name not in fixed]
