"""Many drives of one mission at once, for sweeps.

The mission may hold, in place of any number in BATCH_TABLES, an array with a value for each drive.
"""

from collections.abc import Collection

import numpy as np

from lander_cli.kinds.cues import Cues
from lander_cli.kinds.rover.autopilot import habits_of, plan_for
from lander_cli.kinds.rover.columns import COLUMNS
from lander_cli.kinds.rover.course import Course, clearance, course_of
from lander_cli.kinds.rover.dynamics import Model, model_of
from lander_cli.kinds.rover.settings import RoverMission
from lander_cli.kinds.rover.simulation import fly_until
from lander_cli.kinds.rover.state import SLOTS, START_KEYS, X, Y, begin, peaks_in
from lander_cli.kinds.sweeping import Arrays, all_within, last_rows, table_of
from lander_cli.numerics.jit import Entry, Floats

BATCH_TABLES = ("start", "physics", "craft", "weather", "ground", "driver", "limits")


def can_batch(mission: RoverMission, keys: Collection[str]) -> bool:
    """Whether drives that differ in these keys share their course and clock."""
    return all_within(keys, BATCH_TABLES)


def fly_fleet(mission: RoverMission, cues: Cues | None, count: int) -> tuple[Arrays, Arrays]:
    """Each drive's last row, with its peaks; and for each key to blame, those that cannot start."""
    course, last_frame = course_of(mission), mission.sim.last_frame
    starts = table_of([getattr(mission.start, key) for key in START_KEYS], count)
    radii = table_of([mission.craft.radius], count).ravel()
    states, gaps = np.empty((count, SLOTS)), np.empty(count)
    _launch(course, starts.ravel(), radii, states.ravel(), gaps)

    models, habits = (table_of(of(mission), count).tolist() for of in (model_of, habits_of))
    places = starts[:, :2].tolist()
    for case in np.flatnonzero(gaps > 0.0).tolist():
        model = Model._make(models[case])
        if cues is not None:
            cues.fired[0] = 0
        pilot = plan_for(model, course, places[case], habits[case]) if cues is None else cues
        fly_until(model, course, pilot, states[case], None, last_frame)
    return {**last_rows(COLUMNS, states), **peaks_in(states)}, {"start.x": gaps <= 0.0}


@Entry
def _launch(course: Course, starts: Floats, radii: Floats, states: Floats, gaps: Floats) -> None:
    keys = len(START_KEYS)
    for case in range(len(gaps)):
        state = states[case * SLOTS : (case + 1) * SLOTS]
        begin(starts[case * keys : (case + 1) * keys], state)
        gaps[case] = clearance(course, radii[case], state[X], state[Y])
