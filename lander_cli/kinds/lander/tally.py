"""The judge's verdict on many flights at once, from the last row of each."""

import numpy as np

from lander_cli.kinds.lander import fleet
from lander_cli.kinds.lander.box import Box, box_of
from lander_cli.kinds.lander.columns import LANDED
from lander_cli.kinds.lander.contact import Pose
from lander_cli.kinds.lander.footing import footing
from lander_cli.kinds.lander.judge import TOUCHDOWN, limit_checks, miss_distance, room_on_pad
from lander_cli.kinds.lander.settings import LanderMission
from lander_cli.kinds.sweeping import Arrays, Sweeping, Tally, slack_of
from lander_cli.numerics.angles import sincos
from lander_cli.numerics.ground import Ground, is_above
from lander_cli.numerics.jit import Entry, Floats

OUTCOMES = ("LANDED", "CRASHED", "OUT_OF_BOUNDS", "TIMEOUT")


def tally(mission: LanderMission, rows: Arrays) -> Tally:
    ground, box = mission.terrain.ground, box_of(mission.craft.width, mission.craft.height)
    touched = rows["state"] >= LANDED
    row = {name: np.where(touched, rows[name], np.nan) for name in (*TOUCHDOWN, "y")}
    found = np.full((4, len(touched)), np.nan)
    _survey(ground, box, row["x"], row["y"], row["angle"], found)
    sin, cos, hull, slope = found
    room = room_on_pad(mission, box, Pose(row["x"], row["y"], sin, cos))  # type: ignore[arg-type]
    checks = limit_checks(mission, row, slope, room)

    broken = {"hull": hull == 1.0} | {c.name: touched & ~np.asarray(c.passed) for c in checks}
    crashed = np.any(list(broken.values()), axis=0)
    outcome = np.where(touched, crashed, np.where(is_above(ground, rows["x"]), 3, 2))  # type: ignore[arg-type]
    columns = {f"touchdown_{name}": row[name] for name in TOUCHDOWN}
    columns |= {"miss_distance": miss_distance(mission, row["x"]), "on_pad": room >= 0.0}
    columns |= {f"margin_{check.name}": np.asarray(check.margin) for check in checks}

    slack = np.where(touched & ~broken["hull"], np.inf, -1.0)
    for check in checks:
        size = box.half_width if check.name == "require_pad" else check.limit
        slack = np.fmin(slack, slack_of(check, size))
    return Tally(outcome.astype(np.int8), broken, columns, slack)


@Entry
def _survey(
    ground: Ground, box: Box, xs: Floats, ys: Floats, angles: Floats, found: Floats
) -> None:
    for case in range(len(xs)):
        if xs[case] == xs[case]:  # NaN marks a flight that ended in the air
            sin, cos = sincos(angles[case])
            hull, slope = footing(ground, box, Pose(xs[case], ys[case], sin, cos))
            found[0, case], found[1, case] = sin, cos
            found[2, case], found[3, case] = 1.0 if hull else 0.0, slope


SWEEPING = Sweeping(
    outcomes=OUTCOMES,
    can_batch=fleet.can_batch,
    side_by_side=fleet.side_by_side,
    fly=fleet.fly_fleet,
    tally=tally,
    spreads=("miss_distance",),
)
