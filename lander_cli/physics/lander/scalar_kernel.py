"""Advances a fleet one flight at a time, under any controls.

It is compiled from the same lines as plain, as extended with the physics that is opt-in, and for
Gymnasium's craft.
"""

from math import isnan
from typing import NamedTuple

from lander_cli.numerics.jit import Floats, entry, inlined
from lander_cli.physics.cues import Cues, due_cue
from lander_cli.physics.lander.autopilot import Plan
from lander_cli.physics.lander.box import Box
from lander_cli.physics.lander.delay import Ring, after_delay, delay_of, deliver
from lander_cli.physics.lander.drive import faultless
from lander_cli.physics.lander.faults import Faults
from lander_cli.physics.lander.flights import (
    Flights,
    load_parameters,
    parameters_start,
    ring_of,
    state_slice,
)
from lander_cli.physics.lander.legs.outline import altitude_of_feet, body_in
from lander_cli.physics.lander.lunarlander.step import lunar_frame
from lander_cli.physics.lander.model import (
    COLUMNS,
    CONTROL_SLOTS,
    PLAIN_COLUMNS,
    Common,
    Extras,
    Model,
    load_craft,
    slot,
    specialised,
)
from lander_cli.physics.lander.pilots import commands, ridge_for
from lander_cli.physics.lander.routes import Routes, plan_of
from lander_cli.physics.lander.sensors import as_sensed, errors_at
from lander_cli.physics.lander.status import GOING
from lander_cli.physics.lander.steering import turn_towards
from lander_cli.physics.lander.step import is_down, shut_down, step_frame
from lander_cli.rules.watch import Watch, note_rows, rule_count
from lander_cli.world.ground import Ground, ground_of

_COLUMN_COUNT, _PLAIN_COLUMN_COUNT = len(COLUMNS), len(PLAIN_COLUMNS)


class Rows(NamedTuple):
    """Where each frame's row goes. Column c of row k is `cells[c × length + k]`.

    Under rules these are a few rows, which are used again and again. Otherwise row k is frame k,
    and a length of 0 keeps none.
    """

    cells: Floats
    length: int


@entry(compiles_in=5)
def advance_plain(
    common: Common,
    flights: Flights,
    cues: Cues,
    routes: Routes,
    watch: Watch,
    rows: Rows,
    frames: int,
) -> int:
    """Take up to this many frames of each flight that is GOING, and return how many still are.

    Routes whose period is not 0 are flown by the built-in pilot, in place of the cues. After
    contact the state is CRASHED, until the judge finds that it was a landing.
    """
    return _advance(
        None, None, specialised(common, None), flights, cues, routes, watch, rows, frames
    )


@entry(compiles_in=10)
def advance_extended(
    extras: Extras,
    common: Common,
    flights: Flights,
    cues: Cues,
    routes: Routes,
    watch: Watch,
    rows: Rows,
    frames: int,
) -> int:
    """Like `advance_plain`, for a mission that `is_extended`."""
    return _advance(extras, None, common, flights, cues, routes, watch, rows, frames)


@entry(compiles_in=14)
def advance_lunarlander(
    extras: Extras,
    common: Common,
    flights: Flights,
    cues: Cues,
    routes: Routes,
    watch: Watch,
    rows: Rows,
    frames: int,
) -> int:
    """Like `advance_plain`, for a mission with `[lunarlander]`."""
    return _advance(extras, extras, common, flights, cues, routes, watch, rows, frames)


@inlined
def _advance(
    extras: Extras | None,
    hinged: Extras | None,
    common: Common,
    flights: Flights,
    cues: Cues,
    routes: Routes,
    watch: Watch,
    rows: Rows,
    frames: int,
) -> int:
    statuses, going = flights.statuses, 0
    (cells, length), watched = rows, rule_count(watch) > 0
    columns = _PLAIN_COLUMN_COUNT if extras is None else _COLUMN_COUNT
    model, faults, box = load_parameters(flights, 0, common)
    for flight in range(len(statuses)):
        if statuses[flight] != GOING:
            continue
        if parameters_start(flights, flight):
            model, faults, box = load_parameters(flights, flight, common)
        state, ring = flights.states[state_slice(flights, flight)], ring_of(flights, flight)
        plan = plan_of(extras, routes, flight, model, box, faults.delay)
        ground, first = ground_of(flights.grounds, flight), int(state[slot.frame])
        status, row = GOING, 0 if watched else first
        for frame in range(first, first + frames):
            if plan.period == 0:
                cue = due_cue(cues, flight, frame, state)
                for control in range(cues.values.shape[1] if cue >= 0 else 0):
                    state[CONTROL_SLOTS[control]] = cues.values[cue, control]
            elif is_down(model, state):
                shut_down(state)
            elif frame >= state[slot.next_decision]:
                _decide(model, extras, box, ground, faults, plan, state, frame)
            if not isnan(state[slot.attitude]):
                _steer(model, faults, ring, state, frame)
            if length:
                for column in range(columns):
                    cells[column * length + row] = state[column]
            row += 1

            drive = faultless(state[slot.throttle], state[slot.turn], state[slot.strafe])
            if faults.present:
                drive = deliver(model, faults, ring, frame, float(frame), drive)
            if hinged is not None:
                status = lunar_frame(model, hinged, box, ground, drive, state)
                state[slot.altitude] = altitude_of_feet(ground, box, body_in(state, 0.0))
            else:
                status = step_frame(model, extras, box, ground, drive, state)
            if watched and (row == length or status != GOING or frame + 1 == first + frames):
                note_rows(watch, flight, cells, length, row)
                row = 0
            if status != GOING:
                break
        statuses[flight] = status
        going += status == GOING
    return going


@inlined
def _decide(
    model: Model,
    extras: Extras | None,
    box: Box,
    ground: Ground,
    faults: Faults,
    plan: Plan,
    state: Floats,
    frame: int,
) -> None:
    """Let the built-in pilot set the controls, from what its sensors read."""
    errors = errors_at(faults, frame)
    sensed = as_sensed(load_craft(state, 0, 1), errors)
    ridge = ridge_for(extras, plan, ground, box, sensed.x, sensed.vx)
    throttle, attitude, strafe = commands(model, extras, plan, ridge, sensed, state[slot.locked])
    state[slot.throttle], state[slot.strafe] = throttle, strafe
    state[slot.attitude] = attitude - errors.angle
    state[slot.next_decision] = (frame // plan.period + 1) * plan.period


@inlined
def _steer(model: Model, faults: Faults, ring: Ring, state: Floats, frame: int) -> None:
    """Set `turn` from `attitude`, allowing for the turns that are still on their way."""
    craft = load_craft(state, 0, 1)
    angle, spin = craft.angle, craft.spin
    if faults.delay > 0.0:
        angle, spin = after_delay(model, craft, ring, frame, delay_of(model, faults))
    state[slot.turn] = turn_towards(model, craft, state[slot.attitude], angle, spin)
