"""Many autopilot flights stepped side by side, so that the CPU's vector units take several at once.

Each of WIDTH lanes holds one flight, and takes the next when that one ends. The loops over lanes
have no branches, and are right only for a substep in free flight. A lane that is near the ground,
standing on it or about to end takes that substep alone, through the ordinary `step`, so the bits
are the same. A craft with legs leaves its lane at the first contact, and comes to rest alone.
There is no physics here, and no field of the model or the craft is listed.
"""

from math import inf

from lander_cli.numerics.jit import Entry, Floats, inlined, kernel, prefer_wide_vectors
from lander_cli.numerics.scalars import lesser
from lander_cli.physics.lander.altimeter import Altimeter, measure_altitudes
from lander_cli.physics.lander.autopilot import Plan
from lander_cli.physics.lander.box import Box
from lander_cli.physics.lander.clearance import motion_between
from lander_cli.physics.lander.contact import stays_clear
from lander_cli.physics.lander.delay import after_delay, arriving, delay_of
from lander_cli.physics.lander.dynamics import Drive, integrate_substep
from lander_cli.physics.lander.faults import (
    READINGS,
    apply_faults,
    as_sensed,
    drawn_noise,
    load_faults,
)
from lander_cli.physics.lander.lanes import (
    ALONE,
    CASE,
    DRIVE,
    DRIVE_TURN,
    ERRORS,
    FAULTS,
    LEAST,
    MODEL,
    PLAN,
    RIDGE,
    WIDTH,
    Fleet,
    Lanes,
    fill_lane,
    load_drive,
    load_errors,
    load_plan,
    ring_of,
    send,
    state_start,
    store_drive,
)
from lander_cli.physics.lander.loop import is_down, shut_down, step
from lander_cli.physics.lander.model import (
    SLOTS,
    Extras,
    Features,
    Model,
    as_simple,
    is_simple,
    load_clearing,
    load_craft,
    load_gust,
    load_model,
    slot,
    specialised,
    store_craft,
)
from lander_cli.physics.lander.pilots import commands, ridge_for
from lander_cli.physics.lander.routes import route_of
from lander_cli.physics.lander.status import GOING, status_at
from lander_cli.physics.lander.steering import turn_towards
from lander_cli.physics.lander.wind import gust_number, update_wind, wind_at
from lander_cli.rules.interpreter import Rules, aim, evaluate
from lander_cli.world.ground import Ground, Grounds, ground_of

_NO_FEATURES = Features()


@Entry
def simulate_lanes(
    model: Model, box: Box, fleet: Fleet, lanes: Lanes, rules: Rules, altimeter: Altimeter
) -> None:
    """Simulate each flight whose status is GOING to its end. `model` gives what all share."""
    _simulate(model, None, box, fleet, lanes, rules, altimeter)


@Entry
def simulate_extended_lanes(
    extras: Extras,
    model: Model,
    box: Box,
    fleet: Fleet,
    lanes: Lanes,
    rules: Rules,
    altimeter: Altimeter,
) -> None:
    """Like `simulate_lanes`, for a mission that `is_extended`."""
    _simulate(model, extras, box, fleet, lanes, rules, altimeter)


@inlined
def _simulate(
    model: Model,
    extras: Extras | None,
    box: Box,
    fleet: Fleet,
    lanes: Lanes,
    rules: Rules,
    altimeter: Altimeter,
) -> None:
    cells, statuses, plan = lanes.cells, fleet.statuses, route_of(fleet.routes, 0)
    waiting, flying, count, rule_count = 0, 0, len(statuses), len(rules.spans) - 1
    for lane in range(WIDTH):  # idle lanes compute too
        fill_lane(model, extras, box, fleet, waiting, cells, lane)
        cells[CASE + lane] = -1.0
    while waiting < count or flying > 0:
        # Flights enter only here, so that all of them decide on the same frames.
        for lane in range(WIDTH if flying < WIDTH else 0):
            while waiting < count and cells[CASE + lane] < 0.0:
                if statuses[waiting] == GOING:
                    fill_lane(model, extras, box, fleet, waiting, cells, lane)
                    aim(rules, lane, waiting)
                    for rule in range(rule_count):
                        cells[LEAST + rule * WIDTH + lane] = inf
                    flying += 1
                waiting += 1
        for reading in range(READINGS):
            if lanes.noisy >> reading & 1:
                _disturb(cells, reading)
        _sense(extras, box, fleet, plan, cells)
        _decide(model, extras, plan, cells)
        for _ in range(plan.period):
            _steer(model, extras, cells)
            if lanes.delayed:
                _deliver_late(model, extras, lanes)
            elif lanes.faulty:
                _deliver(cells)
            if rule_count:
                _observe(model.rate, box, fleet.grounds, lanes, rules, altimeter)
            for substep in range(model.substeps):
                alone = _step_all(model, extras, box, fleet.grounds.joined, cells, substep)
                for lane in range(WIDTH):
                    if alone == 0:
                        break
                    if cells[ALONE + lane] != 0.0:
                        case, alone = int(cells[CASE + lane]), alone - 1
                        statuses[case] = _step_one(model, extras, box, fleet, lanes, lane, substep)
                        if statuses[case] != GOING:
                            cells[CASE + lane] = -1.0
                            flying -= 1
                            for rule in range(rule_count):
                                least = cells[LEAST + rule * WIDTH + lane]
                                rules.least[case * rule_count + rule] = least
            if extras is not None and model.features.gusts:
                _blow(model, cells)


@kernel
def _disturb(cells: Floats, reading: int) -> None:
    """Draw each lane's error in one reading."""
    prefer_wide_vectors()
    errors = cells[ERRORS + reading * WIDTH :]
    for lane in range(WIDTH):
        faults, frame = load_faults(cells, FAULTS + lane, WIDTH), cells[slot.frame * WIDTH + lane]
        errors[lane] = drawn_noise(faults, int(frame), reading)


@kernel
def _sense(extras: Extras | None, box: Box, fleet: Fleet, plan: Plan, cells: Floats) -> None:
    """Do the part of each pilot's decision that cannot be vectorised."""
    if len(fleet.routes.pad_xs) == 1:
        for lane in range(WIDTH):
            _find_ridge(extras, box, fleet.grounds.joined, plan, cells, lane)
        return
    for lane in range(WIDTH):
        case = int(cells[CASE + lane])
        if case >= 0:
            ground, route = ground_of(fleet.grounds, case), route_of(fleet.routes, case)
            _find_ridge(extras, box, ground, route, cells, lane)


@inlined
def _find_ridge(
    extras: Extras | None, box: Box, ground: Ground, route: Plan, cells: Floats, lane: int
) -> None:
    craft = as_sensed(load_craft(cells, lane, WIDTH), load_errors(cells, ERRORS + lane, WIDTH))
    plan = load_plan(cells, PLAN + lane, WIDTH, route)
    cells[RIDGE + lane] = ridge_for(extras, plan, ground, box, craft.x, craft.vx)


@kernel
def _decide(model: Model, extras: Extras | None, plan: Plan, cells: Floats) -> None:
    prefer_wide_vectors()
    # With both pilots in one loop, the compiler finds that vectors would not pay.
    if extras is not None and plan.apollo:
        _decide_lanes(model, extras, Plan(*plan[:5], 1, *plan[6:]), cells)
    else:
        _decide_lanes(model, extras, Plan(*plan[:5], 0, *plan[6:]), cells)


@inlined
def _decide_lanes(model: Model, extras: Extras | None, plan: Plan, cells: Floats) -> None:
    prefer_wide_vectors()
    for lane in range(WIDTH):
        errors = load_errors(cells, ERRORS + lane, WIDTH)
        craft = as_sensed(load_craft(cells, lane, WIDTH), errors)
        own = load_model(cells, MODEL + lane, WIDTH, specialised(model, extras))
        gains, locked = (
            load_plan(cells, PLAN + lane, WIDTH, plan),
            cells[slot.locked * WIDTH + lane],
        )
        throttle, attitude, strafe = commands(
            own, extras, gains, cells[RIDGE + lane], craft, locked
        )
        cells[slot.throttle * WIDTH + lane] = throttle
        cells[slot.attitude * WIDTH + lane] = attitude - errors.angle
        cells[slot.strafe * WIDTH + lane] = strafe
        store_drive(Drive(throttle, 0.0, 1.0, 0.0, strafe), cells, DRIVE + lane, WIDTH)


@kernel
def _steer(model: Model, extras: Extras | None, cells: Floats) -> None:
    """Set each lane's `turn`, which completes the drive that it has without faults."""
    prefer_wide_vectors()
    for lane in range(WIDTH):
        own = load_model(cells, MODEL + lane, WIDTH, specialised(model, extras))
        attitude, craft = cells[slot.attitude * WIDTH + lane], load_craft(cells, lane, WIDTH)
        turn = turn_towards(own, craft, attitude, craft.angle, craft.spin)
        cells[slot.turn * WIDTH + lane] = cells[DRIVE_TURN + lane] = turn


@kernel
def _deliver(cells: Floats) -> None:
    prefer_wide_vectors()
    for lane in range(WIDTH):
        faults, frame = load_faults(cells, FAULTS + lane, WIDTH), cells[slot.frame * WIDTH + lane]
        asked = load_drive(cells, DRIVE + lane, WIDTH)
        drive = apply_faults(faults, frame, asked.throttle, asked.turn, asked.strafe)
        store_drive(drive, cells, DRIVE + lane, WIDTH)


@kernel
def _deliver_late(model: Model, extras: Extras | None, lanes: Lanes) -> None:
    """Like `_deliver`, under a delay. As in `loop.py`, only extended missions steer ahead of it."""
    cells = lanes.cells
    for lane in range(WIDTH):
        own = load_model(cells, MODEL + lane, WIDTH, specialised(model, extras))
        faults, ring = load_faults(cells, FAULTS + lane, WIDTH), ring_of(lanes, lane)
        frame, delay = int(cells[slot.frame * WIDTH + lane]), delay_of(model, faults)
        if extras is not None and delay > 0 and cells[CASE + lane] >= 0.0:
            craft, attitude = load_craft(cells, lane, WIDTH), cells[slot.attitude * WIDTH + lane]
            angle, spin = after_delay(own, craft, ring, frame, delay)
            cells[slot.turn * WIDTH + lane] = turn_towards(own, craft, attitude, angle, spin)
        send(ring, frame, cells, lane, WIDTH)
        store_drive(arriving(own, faults, ring, frame), cells, DRIVE + lane, WIDTH)


@inlined
def _observe(
    rate: float, box: Box, grounds: Grounds, lanes: Lanes, rules: Rules, altimeter: Altimeter
) -> None:
    """Complete each lane's row, and lower its least room under each rule."""
    prefer_wide_vectors()
    cells, one = lanes.cells, rate / rate  # see `_step_lanes`
    for lane in range(WIDTH if lanes.times else 0):
        cells[slot.t * WIDTH + lane] = cells[slot.frame * WIDTH + lane] / rate
    if lanes.altitudes:
        measure_altitudes(altimeter, grounds, box, cells)
    for rule in range(len(rules.spans) - 1):
        evaluate(rules, rule, cells, WIDTH, WIDTH)
        least = cells[LEAST + rule * WIDTH :]
        for lane in range(WIDTH):
            least[lane] = lesser(least[lane], rules.registers[lane]) * one


@kernel
def _blow(model: Model, cells: Floats) -> None:
    """Set each lane's wind. The few that are due a new draw get it one by one."""
    prefer_wide_vectors()
    due = 0
    for lane in range(WIDTH):
        own, gust = load_model(cells, MODEL + lane, WIDTH, model), load_gust(cells, lane, WIDTH)
        frame = cells[slot.frame * WIDTH + lane]
        cells[slot.wind * WIDTH + lane] = wind_at(own, gust, frame)
        cells[ALONE + lane] = gust_number(model, frame) - gust.gust_number
        due += cells[ALONE + lane] != 0.0
    for lane in range(WIDTH if due else 0):
        if cells[ALONE + lane] != 0.0:
            own = load_model(cells, MODEL + lane, WIDTH, model)
            update_wind(own, cells, lane, WIDTH)


@inlined
def _step_all(
    model: Model, extras: Extras | None, box: Box, ground: Ground, cells: Floats, substep: int
) -> int:
    """Take the substep in every lane that is in free flight. Returns how many others there are."""
    prefer_wide_vectors()
    # A vector computes both sides of every branch. With constant features, one side is dropped.
    if extras is None and model.features == _NO_FEATURES:
        return _step_lanes(Model(_NO_FEATURES, *model[1:]), box, ground, cells, substep)
    if extras is not None and is_simple(model):
        return _step_lanes(as_simple(model), box, ground, cells, substep)
    return _step_lanes(specialised(model, extras), box, ground, cells, substep)


@inlined
def _step_lanes(model: Model, box: Box, ground: Ground, cells: Floats, substep: int) -> int:
    prefer_wide_vectors()
    # The compiler turns "store the new value or the old" into a masked store, which is slow without
    # AVX-512. A factor that it cannot know to be 1 prevents that, and changes no bit.
    one = model.rate / model.rate
    count, tick = 0, 1.0 if substep + 1 == model.substeps else 0.0
    for lane in range(WIDTH):
        own, before = load_model(cells, MODEL + lane, WIDTH, model), load_craft(cells, lane, WIDTH)
        after, turned = integrate_substep(own, before, load_drive(cells, DRIVE + lane, WIDTH))
        frame, motion = cells[slot.frame * WIDTH + lane], motion_between(before, after, turned)
        free = (
            stays_clear(load_clearing(cells, lane, WIDTH), box, motion)
            & (status_at(own, ground, after, frame + 1.0, False) == GOING)
            & (cells[slot.locked * WIDTH + lane] == 0.0)
        )
        alone = (not free) & (cells[CASE + lane] >= 0.0)
        cells[ALONE + lane] = 1.0 if alone else 0.0
        count += alone
        store_craft(after if free else before, cells, lane, WIDTH, one)
        cells[slot.frame * WIDTH + lane] = (frame + tick if free else frame) * one
    return count


@kernel
def _step_one(
    model: Model,
    extras: Extras | None,
    box: Box,
    fleet: Fleet,
    lanes: Lanes,
    lane: int,
    substep: int,
) -> int:
    """Take one lane's substep through `step`. Returns the status."""
    cells, case = lanes.cells, int(lanes.cells[CASE + lane])
    state, ground = fleet.states[state_start(fleet, case) :], ground_of(fleet.grounds, case)
    for at in range(SLOTS):
        state[at] = cells[at * WIDTH + lane]
    own = load_model(cells, MODEL + lane, WIDTH, specialised(model, extras))
    drive = load_drive(cells, DRIVE + lane, WIDTH)
    while True:
        status = step(own, extras, box, ground, drive, state, substep)
        if status != GOING or not is_down(own, state):
            break
        substep = (substep + 1) % model.substeps
        if substep == 0:
            shut_down(state)
            drive = Drive(0.0, 0.0, 1.0, 0.0, 0.0)
            if lanes.faulty:
                ring, frame = ring_of(lanes, lane), int(state[slot.frame])
                send(ring, frame, state, 0, 1)
                drive = arriving(own, load_faults(cells, FAULTS + lane, WIDTH), ring, frame)
    for at in range(SLOTS):
        cells[at * WIDTH + lane] = state[at]
    return status
