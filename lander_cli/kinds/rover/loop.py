"""The frame loop: take the controls, record a row, and step along the course."""

from lander_cli.kinds.cues import Cues, due_cue
from lander_cli.kinds.rover import state as slot
from lander_cli.kinds.rover.autopilot import Plan, guide
from lander_cli.kinds.rover.columns import CRASHED, DRIVING, FINISHED
from lander_cli.kinds.rover.course import (
    HORIZON,
    NEVER,
    Course,
    clearance,
    first_strike,
    progress,
    surface_at,
)
from lander_cli.kinds.rover.dynamics import Car, Controls, Model, roll
from lander_cli.numerics.angles import sincos, wrap
from lander_cli.numerics.jit import Entry, Floats, inlined
from lander_cli.numerics.scalars import lesser

# A distance known to be free is used up this much faster than it is driven, for rounding's sake.
_CAUTION = 2.0


@Entry
def advance(
    model: Model, course: Course, cues: Cues, plan: Plan, state: Floats, rows: Floats, count: int
) -> None:
    """Drive up to `count` frames, writing each to a row of `rows`. A plan with a period is
    followed in place of the cues. At the last waypoint the state is FINISHED, whatever the limits.
    """
    first = int(state[slot.FRAME])
    for frame in range(first, first + count):
        if plan.period == 0:
            cue = due_cue(cues, frame, state)
            if cue >= 0:
                for control in range(slot.STATE - slot.THROTTLE):
                    state[slot.THROTTLE + control] = cues.values[cue, control]
        elif frame >= state[slot.NEXT_DECISION]:
            _decide(model, course, plan, state, frame)
        for column in range(slot.STATE + 1):
            rows[frame - first, column] = state[column]

        state[slot.STATE], part = DRIVING, 1.0
        for substep in range(int(model.substeps)):
            share = _step(model, course, state)
            if share != NEVER:
                part = (substep + share) / model.substeps
                break
        state[slot.FRAME], state[slot.T] = frame + 1.0, (frame + part) / model.rate
        if state[slot.STATE] != DRIVING:
            return


@inlined
def _decide(model: Model, course: Course, plan: Plan, state: Floats, frame: int) -> None:
    _feel_surface(model, course, state)
    x, y, reached = state[slot.X], state[slot.Y], int(state[slot.WAYPOINT])
    traction, drag = state[slot.TRACTION], state[slot.SURFACE_DRAG]
    controls = guide(model, course, plan, _car_in(state), x, y, reached, traction, drag)
    state[slot.THROTTLE], state[slot.BRAKE], state[slot.STEER], state[slot.HANDBRAKE] = controls
    state[slot.NEXT_DECISION] = (frame // plan.period + 1) * plan.period


@inlined
def _step(model: Model, course: Course, state: Floats) -> float:
    """One substep. Returns the share of it that passed before the drive ended, or NEVER."""
    _feel_surface(model, course, state)
    controls = Controls(
        state[slot.THROTTLE], state[slot.BRAKE], state[slot.STEER], state[slot.HANDBRAKE]
    )
    car = roll(model, _car_in(state), controls, state[slot.TRACTION], state[slot.SURFACE_DRAG])
    x, y, dx, dy = state[slot.X], state[slot.Y], car.vx * model.h, car.vy * model.h

    gone, strike = _CAUTION * (abs(dx) + abs(dy)), NEVER
    if state[slot.CLEAR_FOR] <= gone:
        state[slot.CLEAR_FOR] = lesser(clearance(course, model.radius, x, y, HORIZON), HORIZON)
        if state[slot.CLEAR_FOR] <= gone:
            strike = first_strike(course, model.radius, x, y, dx, dy)
    state[slot.CLEAR_FOR] -= gone
    state[slot.SAME_FOR] -= gone
    reached, finish = progress(course, int(state[slot.WAYPOINT]), x, y, dx, dy, strike)

    share, heading, sin, cos = lesser(strike, finish), car.heading, car.sin, car.cos
    if share != NEVER:
        dx, dy = dx * share, dy * share
        heading = wrap(state[slot.HEADING] + car.yaw_rate * model.h * share)
        sin, cos = sincos(heading)
        state[slot.STATE] = CRASHED if finish == NEVER else FINISHED
    state[slot.X], state[slot.Y], state[slot.VX], state[slot.VY] = x + dx, y + dy, car.vx, car.vy
    state[slot.HEADING], state[slot.SIN], state[slot.COS] = heading, sin, cos
    state[slot.YAW_RATE], state[slot.SLIP], state[slot.WAYPOINT] = car.yaw_rate, car.slip, reached
    return share


@inlined
def _feel_surface(model: Model, course: Course, state: Floats) -> None:
    if state[slot.SAME_FOR] <= 0.0:
        surface = surface_at(model, course, state[slot.X], state[slot.Y])
        state[slot.TRACTION], state[slot.SURFACE_DRAG], state[slot.SAME_FOR] = surface


@inlined
def _car_in(state: Floats) -> Car:
    return Car(
        state[slot.VX],
        state[slot.VY],
        state[slot.HEADING],
        state[slot.SIN],
        state[slot.COS],
        state[slot.YAW_RATE],
        state[slot.SLIP],
    )
