"""The pilot `apollo`: braking, approach and vertical descent, by ZEM/ZEV guidance.

To reach a position r with the velocity w in a time T, the least-effort acceleration is

    a = 6 (r − position) / T² − (4 velocity + 2 w) / T

which is the zero-effort-miss, zero-effort-velocity law, and also the quadratic guidance of the
lunar module with a free final acceleration. The phases differ in their target:

- Entry, only high in an atmosphere. The craft coasts, engine first, while the air slows it.
- Braking. T is chosen so that the law gives a steady deceleration along the ground, ending over
  the pad. The same T brings the height down to a gate above the highest ground still to cross.
- Approach. The deceleration fades as the pad nears, so that the craft has time to come upright.
- Vertical descent. Once the craft is slow and over the pad, the gate drops to the ground.

Gravity, the body's curve and drag are taken off the result, and what is left is the thrust. The
engine's real strength is measured as it burns. In every phase the craft sinks no faster than it
could stop, and if the engine cannot do everything, that comes first.
"""

from math import sqrt

from lander_cli.numerics.angles import bearing
from lander_cli.numerics.jit import inlined, kernel
from lander_cli.numerics.scalars import clamp, greater, lesser
from lander_cli.physics.lander.autopilot import Plan, drift, mean_turn_rate, stepped
from lander_cli.physics.lander.box import Box
from lander_cli.physics.lander.dynamics import full_thrust
from lander_cli.physics.lander.forces import drag, gravity, quadratic_drag
from lander_cli.physics.lander.model import Craft, Model
from lander_cli.physics.lander.steering import approach
from lander_cli.world.ground import Ground, line_at, segment_at

_PLANNED = 0.8  # the share of its braking that it plans on; the rest corrects errors
_LEAST_UP = 0.8  # in the approach, the thrust upwards for each unit of thrust sideways
_TURN = 35.0  # degrees in a typical change of attitude


@kernel
def tune_plan(route: Plan, model: Model, box: Box, fuel: float, delay: float) -> Plan:
    """Add the gains to a route, for this craft, this much fuel and a delay in seconds."""
    vertical = clamp(model.max_vertical_speed, 0.01, 50.0)
    horizontal = clamp(model.max_horizontal_speed, 0.01, 40.0)
    turn_rate = mean_turn_rate(model, _TURN)
    turning = _TURN / turn_rate if turn_rate > 0.0 else 0.0
    spooling = 0.5 * model.h / greater(model.throttle_rate * model.h, 1e-300)
    least = greater(0.3, 1.5 * route.period / model.rate)
    lag = greater(least, 0.7 * turning) + delay
    throttle_lag = greater(least, spooling) + 1.2 * delay
    thrust, weight = full_thrust(model, fuel), model.gravity
    spare = sqrt(greater(thrust * thrust - weight * weight, 0.0))
    sideways = clamp(spare, 0.01, weight + 0.05)
    clearance = 2.0 + box.radius + 2.0 * vertical
    sink, creep = 0.45 * vertical, 0.4 * horizontal
    return Plan(*route[:6], clearance, sink, creep, lag, sideways, turn_rate, throttle_lag)


@inlined
def ridge_ahead(plan: Plan, ground: Ground, box: Box, x: float, vx: float) -> float:
    """Return the highest ground on the way to the pad, from here and from where it could stop."""
    stop = x + drift(plan, vx) / _PLANNED
    return greater(
        _highest_from(plan, ground, box, lesser(x, stop) - box.radius),
        _highest_from(plan, ground, box, greater(x, stop) + box.radius),
    )


@inlined
def _highest_from(plan: Plan, ground: Ground, box: Box, x: float) -> float:
    segment = segment_at(ground, x)
    if ground.xs[segment] <= plan.pad_x < ground.xs[segment + 1]:
        return 0.0
    here = line_at(ground, segment, x) - (plan.pad_y - box.half_height)
    return greater(here, plan.ridges[segment + 1 if x < plan.pad_x else segment - 1])


@inlined
def guide(
    model: Model, plan: Plan, ridge: float, craft: Craft, lifting: float
) -> tuple[float, float, float]:
    """Return the throttle, attitude and strafe. `lifting` is 1 until the craft has lifted clear."""
    thrust, weight = _measured_thrust(model, craft), model.gravity
    dx, height = plan.pad_x - craft.x, craft.y - plan.pad_y
    falling = -gravity(model, craft.y, craft.vx)[1]

    # 1 until the craft is slow, and it and its stopping point are over the pad; then 0.
    miss = greater(abs(dx), abs(dx - drift(plan, craft.vx))) / plan.room
    away = clamp(greater(miss, abs(craft.vx) / plan.creep) - 1.0, lifting, 1.0)
    above = height - away * (ridge + plan.clearance)  # the gate
    cleared = clamp(1.5 + above * (2.0 / plan.clearance), 0.0, 1.0)

    carried = clamp(1.0 - falling / (weight + 1e-9), 0.0, 1.0)  # the share that its speed holds up
    across, seconds, braking = _along_ground(plan, thrust, carried, dx, craft.vx, cleared)
    # It stops its fall gently near the ground. From far up that would waste fuel.
    slowing = greater(lesser(0.5 * (thrust - weight), 2.0 * weight + 0.3 + 0.002 * above), 0.01)
    safe = _to_stop_at_gate(plan, slowing, above, craft.vy, away)
    least = falling + _to_stop_at_gate(plan, 1.7 * slowing, above, craft.vy, away)
    glide = (-6.0 * above / seconds - 4.0 * craft.vy + 2.0 * plan.sink) / seconds
    up = falling + safe + away * greater(glide - safe, 0.0)
    if model.features.drag:
        air_x, air_y = drag(model, craft)
        across, up = across - air_x, up - air_y

    # Outside braking it leans only so far, so pushing sideways takes some thrust upwards too.
    most = plan.sideways + braking * thrust
    across = clamp(across, -most, most)
    up = clamp(up, (1.0 - braking) * _LEAST_UP * lesser(abs(across), falling), thrust)
    up = greater(up, 0.0)
    # If the engine cannot do both, braking may borrow the thrust that the descent has to spare.
    least = clamp(least, lesser(up, greater(falling, 0.0)), up)
    most = greater(sqrt(greater(thrust * thrust - least * least, 0.0)), 0.15 * thrust)
    across = clamp(across, -most, most)
    up = lesser(up, sqrt(greater(thrust * thrust - across * across, 0.0)))

    # Over the pad, side thrusters take what they can, and the craft stays upright.
    strafing, strafe = (1.0 - away) * model.side_accel, 0.0
    if model.features.strafe:
        wanted = clamp(across * craft.cos - up * craft.sin, -strafing, strafing)
        strafe = wanted / greater(model.side_accel, 1e-9)
    leaning = across - clamp(across, -0.7 * strafing, 0.7 * strafing)
    rising = greater(up, (1.0 - braking) * (0.5 * weight + 0.01))
    coasts = model.features.atmosphere and _is_entering(model, plan, craft) & (falling + safe < 0.0)
    attitude = bearing(-craft.vx if coasts else leaning, -craft.vy if coasts else rising)
    # Be within the limit on tilt by touchdown, with time to spare.
    seconds_left = height / greater(-craft.vy, 1.5 * plan.sink) - plan.throttle_lag
    tilt = greater(0.5 * plan.turn_rate * seconds_left, 0.0) + 0.4 * model.max_tilt
    if (craft.vy > -plan.sink) | (craft.vy * craft.vy < 4.0 * slowing * height):
        tilt += away * 90.0  # it can still stop above the ground
    attitude = attitude if coasts else clamp(attitude, -tilt, tilt)

    # The thrust along the present axis that comes nearest, with more care for the height.
    sin, cos = craft.sin, craft.cos
    push = (0.25 * across * sin + up * cos) / (0.25 * sin * sin + cos * cos)
    throttle = stepped(clamp(push / thrust, 0.0, 1.0), 4096.0)
    throttle = 0.0 if throttle < 0.5 * model.min_throttle else greater(throttle, model.min_throttle)
    return 0.0 if coasts else throttle, stepped(attitude, 64.0), stepped(strafe, 4096.0)


@inlined
def _is_entering(model: Model, plan: Plan, craft: Craft) -> bool:
    """Whether the craft is high up, and falling faster than the air below will let it."""
    square = craft.vx * craft.vx + craft.vy * craft.vy
    fast = quadratic_drag(model, plan.pad_y, craft.fuel) * square > 2.0 * model.gravity
    return fast & (craft.vy < 0.0) & (craft.y - plan.pad_y > 0.3 * model.scale_height)


@inlined
def _measured_thrust(model: Model, craft: Craft) -> float:
    """Return the acceleration at full throttle, going by what the engine gave in the last step."""
    if craft.accel > 0.0:
        return craft.accel / greater(craft.level, model.min_throttle)
    return greater(full_thrust(model, craft.fuel), 1e-9)


@inlined
def _along_ground(
    plan: Plan, thrust: float, carried: float, dx: float, vx: float, cleared: float
) -> tuple[float, float, float]:
    """Return the acceleration along x, the time to go, and 1 while braking or 0 in the approach."""
    side = 1.0 if dx > 0.0 else -1.0
    distance, closing = greater(abs(dx) - 0.05 * plan.room, 0.0), side * vx
    lag, gentle = 2.0 * plan.lag, _PLANNED * plan.sideways

    # The steady deceleration that stops over the pad, unless a gentle one will do. In orbit it
    # costs nothing to wait, so there the craft coasts until it needs most of its engine.
    needed = 0.5 * closing * abs(closing) / greater(distance - closing * lag, plan.room)
    slowing = clamp(needed, greater(gentle, _PLANNED * carried * thrust), gentle + 2.0 * thrust)
    speed, rate = approach(distance, slowing, lag)
    accel = (speed * cleared - closing) / plan.lag - rate * closing * cleared
    accel = lesser(accel, (1.0 - carried) * plan.sideways if carried < 0.5 else 0.0)

    pace = greater(greater(closing, (1.0 - carried) * speed), plan.creep)
    seconds = distance / pace + 0.5 * pace / slowing + 2.5 * lag
    return side * accel, seconds, clamp(slowing / plan.sideways - 1.0, 0.0, 1.0)


@inlined
def _to_stop_at_gate(plan: Plan, slowing: float, above: float, vy: float, away: float) -> float:
    """Return the upward acceleration that keeps to a speed from which it can stop at the gate."""
    # On the way up only gravity stops it.
    slowing = slowing if above > 0.0 else 0.3 * slowing
    speed, rate = approach(abs(above), slowing, 2.0 * plan.throttle_lag)
    wanted = (-speed if above > 0.0 else speed) - (1.0 - away) * plan.sink
    return (wanted - vy) / plan.throttle_lag - rate * vy
