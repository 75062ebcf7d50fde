"""The verdict on a drive, from its last row, its peaks and its mission alone."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from lander_cli.model.schema import Event, Frames, events_where, last_row, speeds
from lander_cli.model.verdict import Check, Verdict, below, single_check
from lander_cli.physics.rover.columns import COLUMNS, FINISHED
from lander_cli.physics.rover.settings import RoverMission

OUTCOMES = ("FINISHED", "CRASHED", "TIMEOUT")


def find_events(frames: Frames) -> tuple[Event, ...]:
    """Return the `end` of a drive that reached its last waypoint or struck an obstacle."""
    return events_where("end", frames["state"] >= FINISHED, COLUMNS, frames)


def judge(mission: RoverMission, frames: Frames, events: Sequence[Event] = ()) -> Verdict:
    return judge_row(mission, ending_of(frames))


def ending_of(frames: Frames, events: Sequence[Event] = ()) -> dict[str, Any]:
    """Return the last row, with the peak slip and speed. A peak is NaN only if every row's is."""
    measured = {"peak_slip": frames["slip"], "peak_speed": speeds(frames)}
    peaks = {name: float(np.fmax.reduce(values)) for name, values in measured.items()}
    return last_row(frames) | peaks


def judge_row(mission: RoverMission, row: Mapping[str, float]) -> Verdict:
    if row["state"] < FINISHED and not mission.sim.is_over_at(row["t"]):
        return Verdict("STOPPED")
    checks = tuple(single_check(check) for check, counts in limit_checks(mission, row) if counts)
    broken = broken_by(mission, row)
    reasons = tuple(reason for reason, applies in broken.items() if applies)
    return Verdict(OUTCOMES[int(outcome_of(has_arrived(mission, row), broken))], reasons, checks)


# The rest take plain numbers, or arrays of them with one entry a drive.


def has_arrived(mission: RoverMission, row: Mapping[str, Any]) -> Any:
    return np.greater_equal(row["waypoint"], max(len(mission.waypoint), 1))


def limit_checks(mission: RoverMission, row: Mapping[str, Any]) -> list[tuple[Check, Any]]:
    """Return each limit, and whether it applies.

    Limits at the finish do not apply to a drive that never gets there, except a time that has
    already run out.
    """
    limits, arrived = mission.limits, has_arrived(mission, row)
    late = limits.max_time is not None and row["t"] >= limits.max_time
    measured = (
        ("max_time", row["t"], "s", arrived | late),
        ("max_slip", row["slip"], "", arrived),
        ("max_speed", speeds(row), "m/s", arrived),
        ("max_peak_slip", row["peak_slip"], "", True),
        ("max_peak_speed", row["peak_speed"], "m/s", True),
    )
    return [
        (below(name, value, limit, unit), counts)
        for name, value, unit, counts in measured
        if (limit := getattr(limits, name)) is not None
    ]


def broken_by(mission: RoverMission, row: Mapping[str, Any]) -> dict[str, Any]:
    """Whether each reason applies."""
    broken = {"obstacle": ~has_arrived(mission, row) & (row["state"] >= FINISHED)}
    for check, counts in limit_checks(mission, row):
        broken[check.name] = counts & (np.asarray(check.margin) <= 0.0)
    return broken


def outcome_of(arrived: Any, broken: Mapping[str, Any]) -> Any:
    """Return an index into OUTCOMES.

    Arriving late is a timeout, and breaking another limit a crash.
    """
    crashed = np.any([applies for name, applies in broken.items() if name != "max_time"], axis=0)
    return np.where(crashed, 1, np.where(~arrived | broken.get("max_time", False), 2, 0))
