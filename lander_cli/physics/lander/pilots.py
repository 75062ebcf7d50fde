"""Chooses between the built-in pilots. `apollo` exists only in the extended loop."""

from lander_cli.numerics.jit import inlined
from lander_cli.physics.lander import apollo, autopilot
from lander_cli.physics.lander.autopilot import Plan
from lander_cli.physics.lander.box import Box
from lander_cli.physics.lander.model import Craft, Extras, Model
from lander_cli.world.ground import Ground


@inlined
def tuned(
    extras: Extras | None, route: Plan, model: Model, box: Box, fuel: float, delay: float
) -> Plan:
    """Add the gains to a route. `delay` is that of the controls, in frames."""
    if extras is not None and route.apollo:
        return apollo.tune_plan(route, model, box, fuel, delay / model.rate)
    return autopilot.tune_plan(route, model, box, fuel)


@inlined
def ridge_for(
    extras: Extras | None, plan: Plan, ground: Ground, box: Box, x: float, vx: float
) -> float:
    """Return the height above the pad of the ground that the craft has yet to clear."""
    if extras is not None and plan.apollo:
        return apollo.ridge_ahead(plan, ground, box, x, vx)
    return autopilot.ridge_ahead(plan, ground, box, x, vx)


@inlined
def commands(
    model: Model, extras: Extras | None, plan: Plan, ridge: float, craft: Craft, lifting: float
) -> tuple[float, float, float]:
    """Return the throttle, the attitude and the strafe."""
    if extras is not None and plan.apollo:
        return apollo.guide(model, plan, ridge, craft, lifting)
    throttle, attitude = autopilot.guide(model, plan, ridge, craft, lifting)
    return throttle, attitude, 0.0
