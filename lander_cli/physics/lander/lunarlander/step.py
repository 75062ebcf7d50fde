"""One frame of Gymnasium's craft. The flight ends at rest, or when the hull touches."""

from math import nan, sqrt

from lander_cli.numerics.jit import Floats, inlined
from lander_cli.numerics.scalars import greater
from lander_cli.physics.lander.box import Box
from lander_cli.physics.lander.drive import Drive
from lander_cli.physics.lander.legs.motion import is_at_rest
from lander_cli.physics.lander.legs.outline import HULL, LEFT, RIGHT, turning_of
from lander_cli.physics.lander.lunarlander.flight import (
    Disturbance,
    fly,
    is_windy,
    kicked,
    scatter_at,
    turned,
    wind_at,
)
from lander_cli.physics.lander.lunarlander.legs import hold, meet_ground
from lander_cli.physics.lander.lunarlander.shape import HULL_REACH
from lander_cli.physics.lander.model import (
    FLYING,
    OUT_OF_FUEL,
    Craft,
    Extras,
    Model,
    load_craft,
    slot,
    store_craft,
)
from lander_cli.physics.lander.status import GOING, status_at
from lander_cli.physics.lander.wind import update_wind
from lander_cli.world.ground import Ground, highest_between

_ASLEEP_SPEED, _ASLEEP_SPIN = 0.01, 2.0  # m/s and °/s, below which Box2D takes a body for still
# When a side engine starts or stops, this share of its impulse shakes Box2D's hull on its legs.
_JOLT = 0.3


@inlined
def lunar_frame(
    model: Model, extras: Extras, box: Box, ground: Ground, drive: Drive, state: Floats
) -> int:
    """Like `step_frame`, but it leaves `altitude` as it was."""
    frame, status = state[slot.frame], GOING
    gust = wind_at(model, state[slot.blown]) if _feels_wind(model, state) else (0.0, 0.0)
    chance = Disturbance(*scatter_at(model, frame), *gust)
    state[slot.blown] += _feels_wind(model, state)
    for substep in range(model.substeps):
        began, before = state[slot.t], load_craft(state, 0, 1)
        craft = fly(model, turning_of(model, box), before, drive, chance)
        if not state[slot.idle]:
            craft = kicked(model, craft, hold(model, box, ground, craft, extras.contacts, state))
        craft = turned(model, craft)
        _move(craft, (frame + (substep + 1) / model.substeps) / model.rate, state)
        touches = _is_near(ground, box, craft) and meet_ground(model, extras, box, ground, state)
        over = False
        if touches or not state[slot.idle] or state[slot.touching]:
            over = _is_over(craft, _JOLT * abs(craft.side - before.side) * model.h, began, state)
            state[slot.idle] = not touches and _are_legs_idle(state)
        if over or substep + 1 == model.substeps:
            status = status_at(model, ground, craft, frame + 1.0, over)
            break
    _end_frame(state)
    if model.features.gusts:
        update_wind(model, state, 0, 1)
    return status


@inlined
def is_free(ground: Ground, box: Box, craft: Craft, state: Floats) -> bool:
    """Whether the ground has no part in a frame that would leave the craft like this."""
    return state[slot.idle] != 0.0 and not _is_near(ground, box, craft)


@inlined
def free_frame(model: Model, ground: Ground, craft: Craft, state: Floats) -> int:
    """Do what `lunar_frame` would, for a frame of `fly_lanes` that `is_free`."""
    state[slot.blown] += is_windy(model)
    _move(craft, (state[slot.frame] + 1.0) / model.rate, state)
    _end_frame(state)
    return status_at(model, ground, craft, state[slot.frame], False)


@inlined
def _feels_wind(model: Model, state: Floats) -> bool:
    return is_windy(model) and int(state[slot.touching]) & (LEFT | RIGHT) == 0


@inlined
def _move(craft: Craft, t: float, state: Floats) -> None:
    if abs(craft.angle - state[slot.angle]) > 180.0:
        state[slot.turns] += 1.0 if craft.angle < state[slot.angle] else -1.0
    store_craft(craft, state, 0, 1)
    state[slot.t] = t


@inlined
def _end_frame(state: Floats) -> None:
    state[slot.frame], state[slot.locked] = state[slot.frame] + 1.0, 0.0
    state[slot.state] = FLYING if state[slot.fuel] > 0.0 else OUT_OF_FUEL


@inlined
def _is_near(ground: Ground, box: Box, craft: Craft) -> bool:
    """Whether anything may touch."""
    reach = greater(1.1 * box.radius + 0.1, HULL_REACH)
    lowest, left, right = craft.y - reach, craft.x - reach, craft.x + reach
    return lowest <= ground.top and lowest <= highest_between(ground, left, right)


@inlined
def _are_legs_idle(state: Floats) -> bool:
    folded = state[slot.stroke_left] + state[slot.stroke_right]
    slack = state[slot.slack_left] + state[slot.slack_right]
    segments = state[slot.segments_left] + state[slot.segments_right]
    idle: bool = folded + slack + segments + state[slot.touching] == 0.0
    return idle


@inlined
def _is_over(craft: Craft, jolt: float, began: float, state: Floats) -> bool:
    wrecked = state[slot.touching] >= HULL
    slow = sqrt(craft.vx * craft.vx + craft.vy * craft.vy) + jolt <= _ASLEEP_SPEED
    if wrecked or not (slow and abs(craft.spin) <= _ASLEEP_SPIN and state[slot.impacts] > 0.0):
        state[slot.still_since] = nan
    elif not state[slot.still_since] >= 0.0:
        state[slot.still_since] = began
    rests = is_at_rest(state)
    if rests:
        state[slot.vx] = state[slot.vy] = state[slot.spin] = 0.0
    return wrecked or rests
