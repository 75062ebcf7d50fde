"""Many drives of one mission, and the verdict on each, for sweeps.

The mission may hold, in place of any number in _BATCH_TABLES, an array with a value for each drive.
"""

from collections import deque
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from lander_cli.kinds.cues import Cues
from lander_cli.kinds.rover.autopilot import habits_of, plan_for
from lander_cli.kinds.rover.columns import COLUMNS
from lander_cli.kinds.rover.course import Course, clearance, course_of
from lander_cli.kinds.rover.dynamics import Model, model_of
from lander_cli.kinds.rover.judge import (
    OUTCOMES,
    broken_by,
    has_arrived,
    limit_checks,
    outcome_of,
    speed_in,
)
from lander_cli.kinds.rover.settings import RoverMission
from lander_cli.kinds.rover.simulation import drive_until
from lander_cli.kinds.rover.state import first_state
from lander_cli.kinds.sweeping import Arrays, Sweeping, Tally
from lander_cli.numerics.jit import Entry, Floats

_BATCH_TABLES = ("start", "physics", "craft", "weather", "ground", "driver", "limits")


def can_batch(mission: RoverMission, keys: Collection[str]) -> bool:
    """Whether drives that differ in these keys share their course and clock."""
    return all(key.partition(".")[0] in _BATCH_TABLES for key in keys)


def drive_fleet(mission: RoverMission, cues: Cues | None, count: int) -> tuple[Arrays, Arrays]:
    """Each drive's last row; and for each key to blame, the drives that could not start."""
    course, last_frame = course_of(mission), mission.sim.last_frame
    rows, gaps = np.zeros((len(COLUMNS), count)), np.empty(count)
    cars = mission.craft.radius, mission.start.x, mission.start.y
    _measure_gaps(course, np.array(list(_each(cars, count))), gaps)
    groups = model_of(mission), dict(mission.start).values(), habits_of(mission)
    cases = zip(*(_each(fields, count) for fields in groups), strict=True)
    for case, (fields, start, habits) in enumerate(cases):
        model, state = Model(*fields), first_state(*start)
        if cues is not None:
            cues.fired[0] = 0
        if gaps[case] > 0.0:
            pilot = plan_for(model, course, start[:2], habits) if cues is None else cues
            deque(drive_until(model, course, pilot, state, last_frame), maxlen=0)
        rows[:, case] = state[: len(COLUMNS)]
    return {c.name: row for c, row in zip(COLUMNS, rows, strict=True)}, {"start.x": gaps <= 0.0}


def tally(mission: RoverMission, rows: Arrays) -> Tally:
    arrived, broken = has_arrived(mission, rows), broken_by(mission, rows)
    at_finish = {"finish_t": rows["t"], "finish_speed": speed_in(rows), "finish_slip": rows["slip"]}
    # Of those that never arrive, the worst got least far.
    slack = np.where(arrived, np.inf, rows["waypoint"] / max(len(mission.waypoint), 1) - 2.0)
    for check in limit_checks(mission, rows):
        at_finish[f"margin_{check.name}"] = margin = np.asarray(check.margin)
        share = margin / np.where(check.limit > 0.0, check.limit, 1.0)
        slack = np.where(arrived, np.minimum(slack, share), slack)
    columns = {"end_x": rows["x"], "end_y": rows["y"], "waypoints": rows["waypoint"] * 1.0}
    columns |= {name: np.where(arrived, values, np.nan) for name, values in at_finish.items()}
    return Tally(outcome_of(arrived, broken).astype(np.int8), broken, columns, slack)


@Entry
def _measure_gaps(course: Course, cars: Floats, gaps: Floats) -> None:
    for case in range(len(gaps)):
        gaps[case] = clearance(course, cars[case, 0], cars[case, 1], cars[case, 2])


def _each(fields: Iterable[Any], count: int) -> Iterable[Any]:
    """A tuple for each drive, from fields that are each one number or an array."""
    return zip(*(np.broadcast_to(field, count).tolist() for field in fields), strict=True)


SWEEPING = Sweeping(
    outcomes=OUTCOMES,
    can_batch=can_batch,
    side_by_side=lambda mission: False,
    fly=drive_fleet,
    tally=tally,
    spreads=("finish_t", "finish_speed"),
)
