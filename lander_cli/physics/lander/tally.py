"""The lander's columns in a sweep's table."""

import numpy as np

from lander_cli.physics.fleet import Arrays, SweepSupport, Tally, slack_of
from lander_cli.physics.lander import fleet
from lander_cli.physics.lander.box import box_of, tipping_angle
from lander_cli.physics.lander.judge import OUTCOMES, assess, ending_of
from lander_cli.physics.lander.piloted_fleet import LanderFleet
from lander_cli.physics.lander.settings import LanderMission


def tally(mission: LanderMission, endings: Arrays) -> Tally:
    outcome, broken, checks, touchdown, on_pad, rest = assess(mission, endings)
    columns = {
        name if name == "miss_distance" else f"touchdown_{name}": values
        for name, values in touchdown.items()
    }
    columns["on_pad"] = on_pad
    columns |= {f"rest_{name}": values for name, values in rest.items()}
    slack = np.where(np.isnan(touchdown["t"]) | broken["hull"], -1.0, np.inf)
    if rest:
        slack[np.isnan(rest["t"])] = -1.0
    box = box_of(mission)
    sizes = {"require_pad": box.half_width, "overturn": tipping_angle(box, 0.0)}
    for check, _ in checks:
        columns[f"margin_{check.name}"] = np.asarray(check.margin)
        slack = np.fmin(slack, slack_of(check, sizes.get(check.name, check.limit)))
    return Tally(outcome, broken, columns, slack)


SWEEP_SUPPORT = SweepSupport(
    outcomes=OUTCOMES[:-1],  # no case is ever STOPPED
    can_batch=fleet.can_batch,
    uses_simd=fleet.uses_simd,
    simulate=fleet.simulate_fleet,
    ending_of=ending_of,
    tally=tally,
    spreads=("miss_distance", "touchdown_fuel", "touchdown_t"),
    piloted=LanderFleet,
    resolve=fleet.resolve,
    most_together=fleet.most_together,
)
