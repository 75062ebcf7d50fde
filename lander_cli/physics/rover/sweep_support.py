"""Which drives can be one fleet, and their columns in a sweep's table."""

from collections.abc import Collection

import numpy as np

from lander_cli.model.schema import speeds
from lander_cli.physics.fleet import Arrays, SweepSupport, Tally, slack_of
from lander_cli.physics.rover.fleet import RoverFleet
from lander_cli.physics.rover.judge import (
    OUTCOMES,
    broken_by,
    ending_of,
    has_arrived,
    limit_checks,
    outcome_of,
)
from lander_cli.physics.rover.settings import RoverMission

_BATCH_TABLES = ("start", "physics", "craft", "weather", "ground", "driver", "limits")


def can_batch(mission: RoverMission, keys: Collection[str]) -> bool:
    """Whether drives that differ in these keys share their course and clock."""
    return all(key.partition(".")[0] in _BATCH_TABLES for key in keys)


def tally(mission: RoverMission, rows: Arrays) -> Tally:
    arrived, broken = has_arrived(mission, rows), broken_by(mission, rows)
    at_finish = {"finish_t": rows["t"], "finish_speed": speeds(rows), "finish_slip": rows["slip"]}
    # Of those that never arrive, the worst got least far.
    slack = np.where(arrived, np.inf, rows["waypoint"] / max(len(mission.waypoint), 1) - 2.0)
    margins = {}
    for check, counts in limit_checks(mission, rows):
        margins[f"margin_{check.name}"] = np.where(counts, np.asarray(check.margin), np.nan)
        slack = np.where(arrived, np.minimum(slack, slack_of(check, check.limit)), slack)
    columns = {"end_x": rows["x"], "end_y": rows["y"], "waypoints": rows["waypoint"] * 1.0}
    columns |= {name: np.where(arrived, values, np.nan) for name, values in at_finish.items()}
    return Tally(outcome_of(arrived, broken).astype(np.int8), broken, columns | margins, slack)


SWEEP_SUPPORT = SweepSupport(
    outcomes=OUTCOMES,
    can_batch=can_batch,
    fleet=RoverFleet,
    tally=tally,
    spreads=("finish_t", "finish_speed"),
    ending_of=ending_of,
)
