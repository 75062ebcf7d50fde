"""Many drives of one mission at once, for sweeps.

The mission may hold, in place of any number in BATCH_TABLES, an array with a value for each drive.
"""

from collections.abc import Collection

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.physics.cues import Cues
from lander_cli.physics.fleet import Arrays, columns_in, table_of
from lander_cli.physics.rover.autopilot import driver_settings_of, plan_for
from lander_cli.physics.rover.columns import COLUMNS
from lander_cli.physics.rover.course import course_of
from lander_cli.physics.rover.dynamics import Model, model_of
from lander_cli.physics.rover.settings import RoverMission
from lander_cli.physics.rover.simulation import advance_until
from lander_cli.physics.rover.state import launch, peaks_in, slot
from lander_cli.rules.interpreter import Rules, note_flight

BATCH_TABLES = ("start", "physics", "craft", "weather", "ground", "driver", "limits")


def can_batch(mission: RoverMission, keys: Collection[str]) -> bool:
    """Whether drives that differ in these keys share their course and clock."""
    return all(key.partition(".")[0] in BATCH_TABLES for key in keys)


def simulate_fleet(
    mission: RoverMission, cues: Cues | None, count: int, rules: Rules
) -> tuple[Arrays, Arrays]:
    """Return each drive's ending, and the drives that cannot start, by the key that is at fault."""
    course, last_frame = course_of(mission), mission.sim.last_frame
    states, gaps = launch(mission, course, count)
    models, habits = (
        table_of(of(mission), count).tolist() for of in (model_of, driver_settings_of)
    )
    places = states[:, [slot.x, slot.y]].tolist()
    for case in np.flatnonzero(gaps > 0.0).tolist():
        model = Model._make(models[case])
        if cues is not None:
            cues.fired[0] = 0
        pilot = plan_for(model, course, places[case], habits[case]) if cues is None else cues
        pieces: list[Floats] | None = [] if len(rules.least) else None
        advance_until(model, course, pilot, states[case], pieces, last_frame)
        for rows in pieces or ():
            note_flight(rules, case, rows.T.copy(), len(rows))
    return {**columns_in(COLUMNS, states), **peaks_in(states)}, {"start.x": gaps <= 0.0}
