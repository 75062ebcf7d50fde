"""The frame loop: take the controls, record a row, and step along the course."""

from lander_cli.numerics.angles import sincos, wrap
from lander_cli.numerics.jit import Floats, entry, inlined
from lander_cli.numerics.scalars import NEVER, lesser
from lander_cli.physics.cues import Cues, due_cue
from lander_cli.physics.rover.autopilot import DrivePlan, guide
from lander_cli.physics.rover.columns import CRASHED, DRIVING, FINISHED
from lander_cli.physics.rover.course import (
    HORIZON,
    Course,
    clearance,
    first_strike,
    progress,
    surface_at,
)
from lander_cli.physics.rover.dynamics import CarModel, integrate_substep
from lander_cli.physics.rover.state import (
    load_car,
    load_controls,
    note_peaks,
    slot,
    store_car,
    store_controls,
)

# A step uses up this many more metres than it covers of a distance that is known to be free. That
# is more than rounding can add to it, anywhere near a course.
_CAUTION = 1e-5


@entry(compiles_in=3)
def advance(
    model: CarModel,
    course: Course,
    cues: Cues,
    plan: DrivePlan,
    drive: int,
    state: Floats,
    rows: Floats,
    count: int,
) -> None:
    """Drive up to `count` frames, writing each to a row of `rows`, if that has columns. A plan
    with a period is followed in place of the cues. At the last waypoint the state is FINISHED,
    whatever the limits.
    """
    first = int(state[slot.frame])
    for frame in range(first, first + count):
        if plan.period == 0:
            cue = due_cue(cues, drive, frame, state)
            if cue >= 0:
                for control in range(slot.state - slot.throttle):
                    state[slot.throttle + control] = cues.values[cue, control]
        elif frame >= state[slot.next_decision]:
            _decide(model, course, plan, state, frame)
        for column in range(rows.shape[1]):
            rows[frame - first, column] = state[column]

        state[slot.state], part = DRIVING, 1.0
        for substep in range(int(model.substeps)):
            share = _step(model, course, state)
            if share != NEVER:
                part = (substep + share) / model.substeps
                break
        state[slot.frame], state[slot.t] = frame + 1.0, (frame + part) / model.rate
        note_peaks(state)
        if state[slot.state] != DRIVING:
            return


@inlined
def _decide(model: CarModel, course: Course, plan: DrivePlan, state: Floats, frame: int) -> None:
    _feel_surface(model, course, state)
    x, y, reached = state[slot.x], state[slot.y], int(state[slot.waypoint])
    traction, drag = state[slot.traction], state[slot.surface_drag]
    car, free = load_car(state, 0, 1), state[slot.clear_for]
    controls = guide(model, course, plan, car, x, y, reached, traction, drag, free)
    store_controls(controls, state, 0, 1)
    state[slot.next_decision] = (frame // plan.period + 1) * plan.period


@inlined
def _step(model: CarModel, course: Course, state: Floats) -> float:
    """Take one substep. Returns the share of it that passed before the drive ended, or NEVER."""
    _feel_surface(model, course, state)
    controls = load_controls(state, 0, 1)
    car = integrate_substep(
        model, load_car(state, 0, 1), controls, state[slot.traction], state[slot.surface_drag]
    )
    x, y, dx, dy = state[slot.x], state[slot.y], car.vx * model.h, car.vy * model.h

    gone, strike = abs(dx) + abs(dy) + _CAUTION, NEVER
    if state[slot.clear_for] <= gone:
        state[slot.clear_for] = lesser(clearance(course, model.radius, x, y, HORIZON), HORIZON)
        if state[slot.clear_for] <= gone:
            strike = first_strike(course, model.radius, x, y, dx, dy)
    state[slot.clear_for] -= gone
    state[slot.same_for] -= gone
    reached, finish = progress(course, int(state[slot.waypoint]), x, y, dx, dy, strike)

    share, heading = lesser(strike, finish), state[slot.heading]
    store_car(car, state, 0, 1)
    if share != NEVER:
        dx, dy = dx * share, dy * share
        state[slot.heading] = wrap(heading + car.yaw_rate * model.h * share)
        state[slot.sin], state[slot.cos] = sincos(state[slot.heading])
        state[slot.state] = CRASHED if finish == NEVER else FINISHED
    state[slot.x], state[slot.y], state[slot.waypoint] = x + dx, y + dy, reached
    return share


@inlined
def _feel_surface(model: CarModel, course: Course, state: Floats) -> None:
    if state[slot.same_for] <= 0.0:
        surface = surface_at(model, course, state[slot.x], state[slot.y])
        state[slot.traction], state[slot.surface_drag], state[slot.same_for] = surface
