"""A drive's state is one array: the columns of a row, and then what a row does not show."""

from collections import namedtuple
from typing import Any

import numpy as np

from lander_cli.numerics.angles import sincos, wrap
from lander_cli.numerics.jit import Entry, Floats, inlined
from lander_cli.numerics.scalars import greater
from lander_cli.numerics.slots import accessors
from lander_cli.physics.fleet import table_of
from lander_cli.physics.rover.columns import COLUMNS
from lander_cli.physics.rover.course import Course, clearance
from lander_cli.physics.rover.dynamics import Car, CarControls
from lander_cli.physics.rover.settings import RoverMission

_SLOT_NAMES = (
    *(column.name for column in COLUMNS),
    *("sin", "cos"),  # of the heading
    *("traction", "surface_drag"),  # of the surface under the car
    "same_for",  # the metres that it can go before the surface may change
    "clear_for",  # the metres that it can go before it may strike anything
    "next_decision",  # the frame on which the built-in driver decides again
    *("peak_slip", "peak_square"),  # the most of any row so far: slip, and speed squared
)
_SLOTS = len(_SLOT_NAMES)
slot: Any = namedtuple("slot", _SLOT_NAMES)(*range(_SLOTS))
load_car, store_car = accessors(Car, _SLOT_NAMES)
load_controls, store_controls = accessors(CarControls, _SLOT_NAMES)


def launch(mission: RoverMission, course: Course, count: int = 1) -> tuple[Floats, Floats]:
    """Return each drive's first state, and its gap to the nearest obstacle. A start needs a gap."""
    states = table_of((getattr(mission.start, name, 0.0) for name in _SLOT_NAMES), count)
    gaps = table_of([mission.craft.radius], count).ravel()
    (_place.interpreted if count == 1 else _place)(course, states.ravel(), gaps)
    return states, gaps


@Entry
def _place(course: Course, states: Floats, gaps: Floats) -> None:
    """Complete each state from its start keys, and replace each car's radius by its gap."""
    for case in range(len(gaps)):
        state = states[case * _SLOTS : (case + 1) * _SLOTS]
        state[slot.heading] = wrap(state[slot.heading])
        state[slot.sin], state[slot.cos] = sincos(state[slot.heading])
        note_peaks(state)
        gaps[case] = clearance(course, gaps[case], state[slot.x], state[slot.y])


@inlined
def note_peaks(state: Floats) -> None:
    square = state[slot.vx] * state[slot.vx] + state[slot.vy] * state[slot.vy]
    state[slot.peak_slip] = greater(state[slot.peak_slip], state[slot.slip])
    state[slot.peak_square] = greater(state[slot.peak_square], square)


def peaks_in(states: Floats) -> dict[str, Any]:
    """Return the peak slip and speed of one state, or of each."""
    slip, square = states[..., slot.peak_slip], states[..., slot.peak_square]
    return {"peak_slip": slip, "peak_speed": np.sqrt(square)}
