"""The verdict on a drive, from its last row and its mission alone."""

from collections.abc import Mapping
from dataclasses import replace
from math import isnan
from typing import Any

import numpy as np

from lander_cli.kinds.protocol import Frames
from lander_cli.kinds.rover.columns import FINISHED
from lander_cli.kinds.rover.settings import RoverMission
from lander_cli.kinds.verdict import Check, Verdict

OUTCOMES = ("FINISHED", "CRASHED", "TIMEOUT")


def judge(mission: RoverMission, frames: Frames) -> Verdict:
    return judge_row(mission, {name: float(column[-1]) for name, column in frames.items()})


def judge_row(mission: RoverMission, row: Mapping[str, float]) -> Verdict:
    sim, arrived = mission.sim, has_arrived(mission, row)
    if row["state"] < FINISHED and sim.frame_at(row["t"]) < sim.last_frame:
        return Verdict("STOPPED")
    checks = tuple(map(_judged, limit_checks(mission, row))) if arrived else ()
    broken = broken_by(mission, row)
    reasons = tuple(reason for reason, applies in broken.items() if applies)
    return Verdict(OUTCOMES[int(outcome_of(arrived, broken))], reasons, checks)


def _judged(check: Check) -> Check:
    """In plain Python values, with None where an imported row has no data."""
    value: Any = check.value
    if isnan(value):
        return replace(check, value=None, margin=None, passed=None)
    room = float(check.limit - value)
    return replace(check, value=float(value), margin=room, passed=bool(check.passed))


# The rest take plain numbers, or arrays of them with one entry a drive.


def has_arrived(mission: RoverMission, row: Mapping[str, Any]) -> Any:
    return np.greater_equal(row["waypoint"], max(len(mission.waypoint), 1))


def speed_in(row: Mapping[str, Any]) -> Any:
    return np.sqrt(row["vx"] * row["vx"] + row["vy"] * row["vy"])


def limit_checks(mission: RoverMission, row: Mapping[str, Any]) -> list[Check]:
    measured = (
        ("max_time", row["t"], "s"),
        ("max_slip", row["slip"], ""),
        ("max_speed", speed_in(row), "m/s"),
    )
    return [
        Check(name, value, limit, limit - value, value < limit, unit)
        for name, value, unit in measured
        if (limit := getattr(mission.limits, name)) is not None
    ]


def broken_by(mission: RoverMission, row: Mapping[str, Any]) -> dict[str, Any]:
    """Whether each reason applies."""
    arrived = has_arrived(mission, row)
    limits = {c.name: arrived & (np.asarray(c.margin) <= 0.0) for c in limit_checks(mission, row)}
    return {"obstacle": ~arrived & (row["state"] >= FINISHED), **limits}


def outcome_of(arrived: Any, broken: Mapping[str, Any]) -> Any:
    """An index into OUTCOMES. To arrive late is a timeout, and out of control a crash."""
    crashed = np.any([applies for name, applies in broken.items() if name != "max_time"], axis=0)
    return np.where(crashed, 1, np.where(~arrived | broken.get("max_time", False), 2, 0))
