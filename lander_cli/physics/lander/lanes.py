"""The memory of the vector lanes: which flight each holds, and where its numbers lie."""

from math import inf
from typing import NamedTuple

import numpy as np

from lander_cli.numerics.jit import Floats, inlined, kernel
from lander_cli.numerics.slots import accessors, slotted_fields
from lander_cli.physics.lander.autopilot import Plan
from lander_cli.physics.lander.delay import Ring, forget, ring_frames, ring_size
from lander_cli.physics.lander.drive import Drive, faultless
from lander_cli.physics.lander.faults import Faults
from lander_cli.physics.lander.flights import (
    BOX_AT,
    FAULTS_AT,
    Flights,
    load_parameters,
    parameters_start,
    state_slice,
)
from lander_cli.physics.lander.model import SLOTS, Common, Extras, slot
from lander_cli.physics.lander.routes import Routes, plan_of
from lander_cli.physics.lander.sensors import READINGS, Errors, errors_at, noise_size
from lander_cli.rules.interpreter import SPAN, reads
from lander_cli.rules.watch import Watch, assign_row, rule_count

WIDTH = SPAN

# Slot s of lane k is cells[s × WIDTH + k]. The state comes first, and then these.
MODEL = SLOTS * WIDTH
FAULTS = MODEL + FAULTS_AT * WIDTH
PLAN = MODEL + BOX_AT * WIDTH
ERRORS = PLAN + len(slotted_fields(Plan)) * WIDTH
DRIVE = ERRORS + len(Errors._fields) * WIDTH
DRIVE_TURN = DRIVE + Drive._fields.index("turn") * WIDTH
FLIGHT = DRIVE + len(Drive._fields) * WIDTH  # which flight this is; -1 in an idle lane
RIDGE = FLIGHT + WIDTH
ALONE = RIDGE + WIDTH  # 1 if the lane must take this substep alone, through `step`
LATER_ANGLE = ALONE + WIDTH  # under a delay: when this frame's `turn` reaches the craft
LATER_SPIN = LATER_ANGLE + WIDTH
LEAST = LATER_SPIN + WIDTH  # the least room so far under each rule

load_plan, _store_plan = accessors(Plan)
load_errors, _store_errors = accessors(Errors)
load_drive, store_drive = accessors(Drive)


class Lanes(NamedTuple):
    """The lanes, and which of the slower work any of their flights needs."""

    cells: Floats
    rings: Floats  # interleaved. All lanes count their frames together, from the kernel's start.
    ring_frames: int
    delay: int  # the longest
    one_delay: bool  # every flight has that one
    faulty: bool
    noisy: int  # a bit for each reading
    times: bool  # a rule reads `t`
    altitudes: bool  # a rule reads `altitude`


def empty_lanes(faults: Faults, delay: int, watch: Watch) -> Lanes:
    cells, frames = _on_a_cache_line(LEAST + rule_count(watch) * WIDTH), ring_frames(delay)
    rings = _on_a_cache_line(ring_size(frames) * WIDTH)
    noisy = sum(1 << each for each in range(READINGS) if np.any(noise_size(faults, each)))
    read = reads(watch.rules, slot.t), reads(watch.rules, slot.altitude)
    one_delay = bool(np.all(faults.delay >= delay))
    return Lanes(cells, rings, frames, delay, one_delay, bool(np.any(faults.present)), noisy, *read)


def _on_a_cache_line(size: int) -> Floats:
    """Allocate numbers so that no vector of them straddles two lines."""
    room = np.zeros(size + 8)
    start = -room.ctypes.data % 64 // 8
    return room[start : start + size]


@kernel
def fill_lane(
    extras: Extras | None,
    common: Common,
    flights: Flights,
    routes: Routes,
    watch: Watch,
    lanes: Lanes,
    lane: int,
    flight: int,
) -> None:
    cells, state, start = (
        lanes.cells,
        flights.states[state_slice(flights, flight)],
        parameters_start(flights, flight),
    )
    for at in range(SLOTS):
        cells[at * WIDTH + lane] = state[at]
    for at in range(BOX_AT):
        cells[MODEL + at * WIDTH + lane] = flights.parameters[start + at]
    model, faults, box = load_parameters(flights, flight, common)
    plan = plan_of(extras, routes, flight, model, box, faults.delay)
    _store_plan(plan, cells, PLAN + lane, WIDTH)
    _store_errors(errors_at(faults, 0), cells, ERRORS + lane, WIDTH)
    store_drive(faultless(0.0, 0.0, 0.0), cells, DRIVE + lane, WIDTH)
    forget(ring_in(lanes, lane), 0, lanes.ring_frames)
    for rule in range(rule_count(watch)):
        cells[LEAST + rule * WIDTH + lane] = inf
    assign_row(watch, lane, flight)
    cells[FLIGHT + lane] = flight


@inlined
def ring_in(lanes: Lanes, lane: int) -> Ring:
    return Ring(lanes.rings, lane, WIDTH, lanes.ring_frames)
