"""Which landers can fly as one fleet, and their columns in a sweep's table."""

import sys
from collections.abc import Collection

import numpy as np

from lander_cli.model.settings import BUILT_IN_PILOTS, setting
from lander_cli.physics.fleet import Arrays, SweepSupport, Tally, slack_of
from lander_cli.physics.lander.box import box_of, tipping_angle
from lander_cli.physics.lander.delay import ring_frames, ring_size
from lander_cli.physics.lander.fleet import LanderFleet, is_short_enough
from lander_cli.physics.lander.judge import OUTCOMES, assess, ending_of
from lander_cli.physics.lander.model import BATCH_KEYS
from lander_cli.physics.lander.settings import LanderMission
from lander_cli.world import terrain

_FLOATS_IN_A_FLEET = 4_000_000  # for its terrain and routes; and as many for delayed controls
_FLOATS_A_POINT = 6  # of a terrain and its route
_DELAY = "faults.control_delay"


def can_batch(mission: LanderMission, keys: Collection[str]) -> bool:
    """Whether flights that differ in these keys share their box, their clock and their width."""
    known = BATCH_KEYS | terrain.BATCH_KEYS
    return all(key in known or key.startswith(("limits.", "faults.")) for key in keys)


def most_together(mission: LanderMission, drawn: Arrays) -> int:
    fitting = max(_FLOATS_IN_A_FLEET // len(mission.terrain.ground.xs), 1)
    if terrain.varies(mission.terrain, drawn):
        fitting = max(fitting // _FLOATS_A_POINT, 1)
    elif (
        "start.x" not in drawn
        or 0 < len(mission.target_pads) <= fitting
        or mission.pilot not in BUILT_IN_PILOTS
    ):
        fitting = sys.maxsize  # they have few routes
    ring = ring_size(ring_frames(_longest_delay(mission, drawn)))
    return min(fitting, max(_FLOATS_IN_A_FLEET // ring, 1))


def flies_in_vectors(mission: LanderMission) -> bool:
    steps = mission.sim.last_frame * mission.sim.substeps
    return mission.pilot in BUILT_IN_PILOTS and is_short_enough(steps, _longest_delay(mission, {}))


def _longest_delay(mission: LanderMission, drawn: Arrays) -> int:
    seconds = drawn.get(_DELAY, setting(mission, _DELAY, 0.0))
    longest = np.fmax.reduce(np.ravel(seconds), initial=0.0)
    return int(mission.sim.frame_at(min(longest, mission.sim.max_time)))


def resolve(
    mission: LanderMission, keys: Collection[str], count: int
) -> tuple[LanderMission, Arrays]:
    if not terrain.varies(mission.terrain, keys):
        return mission, {}
    each, unfit = terrain.resolve_terrains(mission.terrain, mission.seed, count)
    return mission.model_copy(update={"terrain": each}), {"terrain.pad_width": unfit}


def tally(mission: LanderMission, endings: Arrays) -> Tally:
    outcome, broken, checks, touchdown, on_pad, rest = assess(mission, endings)
    columns = {
        name if name == "miss_distance" else f"touchdown_{name}": values
        for name, values in touchdown.items()
    }
    columns["on_pad"] = on_pad
    columns |= {f"rest_{name}": values for name, values in rest.items()}
    slack = np.where(np.isnan(touchdown["t"]) | broken["hull"], -1.0, np.inf)
    slack[np.isnan(rest["t"]) if rest else broken["tipped"]] = -1.0
    box = box_of(mission)
    sizes = {"require_pad": box.half_width, "overturn": tipping_angle(box, 0.0)}
    for check, _ in checks:
        columns[f"margin_{check.name}"] = np.asarray(check.margin)
        slack = np.fmin(slack, slack_of(check, sizes.get(check.name, check.limit)))
    return Tally(outcome, broken, columns, slack)


SWEEP_SUPPORT = SweepSupport(
    outcomes=OUTCOMES[:-1],  # no case is ever STOPPED
    spreads=("miss_distance", "touchdown_fuel", "touchdown_t"),
    ending_of=ending_of,
    tally=tally,
    can_batch=can_batch,
    fleet=LanderFleet,
    flies_in_vectors=flies_in_vectors,
    resolve=resolve,
    most_together=most_together,
)
