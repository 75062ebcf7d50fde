"""One frame of Gymnasium's craft. The flight ends at rest, or when the hull touches."""

from math import nan

from lander_cli.numerics.jit import Floats, inlined
from lander_cli.numerics.scalars import greater
from lander_cli.physics.lander.box import Box
from lander_cli.physics.lander.drive import Drive
from lander_cli.physics.lander.legs.motion import is_at_rest
from lander_cli.physics.lander.legs.outline import HULL, LEFT, RIGHT, turning_of
from lander_cli.physics.lander.lunarlander.flight import (
    Disturbance,
    first_phases,
    fly,
    is_windy,
    kicked,
    scatter_at,
    turned,
    wave,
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


@inlined
def lunar_frame(
    model: Model, extras: Extras, box: Box, ground: Ground, drive: Drive, state: Floats
) -> int:
    """Like `step_frame`, but it leaves `altitude` as it was."""
    frame, status = state[slot.frame], GOING
    chance = _disturbance(model, state)
    for substep in range(model.substeps):
        began, before = state[slot.t], load_craft(state, 0, 1)
        craft = fly(model, turning_of(model, box), before, drive, chance)
        if not state[slot.idle]:
            craft = kicked(model, craft, hold(model, box, ground, craft, extras.contacts, state))
        craft = turned(model, craft)
        store_craft(craft, state, 0, 1)
        if abs(craft.angle - before.angle) > 180.0:
            state[slot.turns] += 1.0 if craft.angle < before.angle else -1.0
        state[slot.t] = (frame + (substep + 1) / model.substeps) / model.rate
        touches = _is_near(ground, box, craft) and meet_ground(model, extras, box, ground, state)
        over = False
        if touches or not state[slot.idle] or state[slot.touching]:
            over = _is_over(craft, began, state)
            state[slot.idle] = not touches and _are_legs_idle(state)
        if over or substep + 1 == model.substeps:
            status = status_at(model, ground, craft, frame + 1.0, over)
            break
    state[slot.frame], state[slot.locked] = frame + 1.0, 0.0
    state[slot.state] = FLYING if state[slot.fuel] > 0.0 else OUT_OF_FUEL
    if model.features.gusts:
        update_wind(model, state, 0, 1)
    return status


@inlined
def _disturbance(model: Model, state: Floats) -> Disturbance:
    along, across = scatter_at(model, state[slot.frame])
    if not is_windy(model) or int(state[slot.touching]) & (LEFT | RIGHT):
        return Disturbance(along, across, 0.0, 0.0)
    (wind, torque), blown = first_phases(model), state[slot.blown]
    state[slot.blown] = blown + 1.0
    wind, torque = wave(wind + blown), wave(torque + blown)
    return Disturbance(along, across, model.wind_power * wind, model.turbulence_power * torque)


@inlined
def _is_near(ground: Ground, box: Box, craft: Craft) -> bool:
    """Whether anything may touch."""
    reach = greater(1.1 * box.radius + 0.1, HULL_REACH)
    lowest, left, right = craft.y - reach, craft.x - reach, craft.x + reach
    return lowest <= ground.top and lowest <= highest_between(ground, left, right)


@inlined
def _are_legs_idle(state: Floats) -> bool:
    folded = state[slot.stroke_left] + state[slot.stroke_right]
    idle: bool = (
        folded + state[slot.slack_left] + state[slot.slack_right] + state[slot.touching] == 0.0
    )
    return idle


@inlined
def _is_over(craft: Craft, began: float, state: Floats) -> bool:
    wrecked = state[slot.touching] >= HULL
    slow = craft.vx * craft.vx + craft.vy * craft.vy <= _ASLEEP_SPEED * _ASLEEP_SPEED
    if wrecked or not (slow and abs(craft.spin) <= _ASLEEP_SPIN and state[slot.impacts] > 0.0):
        state[slot.still_since] = nan
    elif not state[slot.still_since] >= 0.0:
        state[slot.still_since] = began
    rests = is_at_rest(state)
    if rests:
        state[slot.vx] = state[slot.vy] = state[slot.spin] = 0.0
    return wrecked or rests
