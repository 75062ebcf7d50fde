"""Whether a flight can start, and whether it goes on. One flight and a fleet use the same rules."""

from math import isfinite

import numpy as np

from lander_cli.numerics.angles import sincos, wrap
from lander_cli.numerics.jit import Entry, Floats, Integers, inlined
from lander_cli.physics.fleet import table_of
from lander_cli.physics.lander.box import Box, altitude_of, box_of, standing_y, tipping_angle
from lander_cli.physics.lander.contact import Pose
from lander_cli.physics.lander.contact_class import is_sunk
from lander_cli.physics.lander.model import Craft, Model, slot, start_values
from lander_cli.physics.lander.settings import LanderMission
from lander_cli.physics.lander.wind import start_gusts
from lander_cli.world.ground import Ground, Grounds, ground_of, is_above

# TOUCHED is the first contact or, with legs, the rest.
GOING, TOUCHED, OUTSIDE, TIMED_OUT, OVERFLOW, STARTS_OUTSIDE, STARTS_SUNK, LONG_STROKE = range(8)
# The statuses that make a flight invalid, and the key that each is reported under.
INVALID_KEYS = {
    STARTS_OUTSIDE: "start.x",
    STARTS_SUNK: "start.y",
    LONG_STROKE: "legs.stroke",
    OVERFLOW: "overflow",
}


def launch(mission: LanderMission, count: int = 1) -> tuple[Floats, Integers]:
    """Return the first state of each of `count` flights, and its status."""
    states, statuses = table_of(start_values(mission), count), np.zeros(count, np.int64)
    place = _place.interpreted if count == 1 else _place
    place(mission.terrain.grounds, box := box_of(mission), states.ravel(), statuses)
    if mission.physics.gusts is not None:
        start_gusts(mission, states)
    if mission.legs is not None:
        states[:, slot.tip_margin] = tipping_angle(box, 0.0)
        too_long = np.asarray(mission.legs.stroke) > box.half_height
        statuses[too_long & (statuses == GOING)] = LONG_STROKE
    return states, statuses


@Entry
def _place(grounds: Grounds, box: Box, states: Floats, statuses: Integers) -> None:
    """Complete each state from its start keys, and mark the starts that are impossible."""
    size = len(states) // len(statuses)
    for case in range(len(statuses)):
        state = states[case * size : (case + 1) * size]
        x, ground = state[slot.x], ground_of(grounds, case)
        if state[slot.locked]:
            state[slot.y] = standing_y(ground, box, x)
            state[slot.vx] = state[slot.vy] = state[slot.angle] = state[slot.spin] = 0.0
        state[slot.angle] = wrap(state[slot.angle])
        sin, cos = state[slot.sin], state[slot.cos] = sincos(state[slot.angle])
        state[slot.altitude] = altitude_of(ground, box, x, state[slot.y], sin, cos)
        if not is_above(ground, x):
            statuses[case] = STARTS_OUTSIDE
        elif not state[slot.locked] and is_sunk(ground, box, Pose(x, state[slot.y], sin, cos)):
            statuses[case] = STARTS_SUNK


@inlined
def status_at(model: Model, ground: Ground, craft: Craft, frame: float, touched: bool) -> int:
    """Return the status of a flight that has reached this frame. Later rules take precedence."""
    status = GOING if frame < model.last_frame else TIMED_OUT
    status = status if is_above(ground, craft.x) else OUTSIDE
    status = TOUCHED if touched else status
    return status if isfinite(craft.x + craft.y + craft.vx + craft.vy + craft.accel) else OVERFLOW
