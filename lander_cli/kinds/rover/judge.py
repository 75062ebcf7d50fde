"""The verdict on a drive, from its last row and its mission alone."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lander_cli.kinds.protocol import Frames, last_row
from lander_cli.kinds.rover.columns import FINISHED
from lander_cli.kinds.rover.settings import RoverMission
from lander_cli.kinds.series import speeds
from lander_cli.kinds.verdict import Check, Verdict

OUTCOMES = ("FINISHED", "CRASHED", "TIMEOUT")


def judge(mission: RoverMission, frames: Frames) -> Verdict:
    return judge_row(mission, last_row(frames))


def judge_row(mission: RoverMission, row: Mapping[str, float]) -> Verdict:
    sim, arrived = mission.sim, has_arrived(mission, row)
    if row["state"] < FINISHED and not sim.is_over_at(row["t"]):
        return Verdict("STOPPED")
    checks = tuple(check.judged() for check in limit_checks(mission, row)) if arrived else ()
    broken = broken_by(mission, row)
    reasons = tuple(reason for reason, applies in broken.items() if applies)
    return Verdict(OUTCOMES[int(outcome_of(arrived, broken))], reasons, checks)


# The rest take plain numbers, or arrays of them with one entry a drive.


def has_arrived(mission: RoverMission, row: Mapping[str, Any]) -> Any:
    return np.greater_equal(row["waypoint"], max(len(mission.waypoint), 1))


def limit_checks(mission: RoverMission, row: Mapping[str, Any]) -> list[Check]:
    measured = (
        ("max_time", row["t"], "s"),
        ("max_slip", row["slip"], ""),
        ("max_speed", speeds(row), "m/s"),
    )
    return [
        Check.below(name, value, limit, unit)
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
