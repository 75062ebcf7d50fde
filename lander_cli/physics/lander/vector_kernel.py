"""Flies a fleet under a built-in pilot side by side, so that vector units take several at once.

Each of WIDTH lanes holds one flight, and takes the next when that one ends. The loops over lanes
have no branches, and are right only for a substep in free flight. A lane that is near the ground,
standing on it or about to end takes that substep alone, through the ordinary `step`, so the bits
are the same. A craft with legs leaves its lane at the first contact, and comes to rest alone.
There is no physics here, and no field of the model or the craft is listed.
"""

from lander_cli.numerics.jit import Floats, entry, inlined, kernel, prefer_wide_vectors
from lander_cli.numerics.scalars import lesser
from lander_cli.physics.lander.altimeter import Altimeter, measure_altitudes
from lander_cli.physics.lander.autopilot import Plan
from lander_cli.physics.lander.box import Box
from lander_cli.physics.lander.clearance import motion_between
from lander_cli.physics.lander.contact import stays_clear
from lander_cli.physics.lander.delay import delay_of, deliver, send, sent, turn_sent
from lander_cli.physics.lander.drive import Drive, faultless
from lander_cli.physics.lander.dynamics import integrate_substep, rotate
from lander_cli.physics.lander.faults import apply_faults, load_faults
from lander_cli.physics.lander.flights import Flights, load_parameters, state_slice
from lander_cli.physics.lander.lanes import (
    ALONE,
    DRIVE,
    DRIVE_TURN,
    ERRORS,
    FAULTS,
    FLIGHT,
    LATER_ANGLE,
    LATER_SPIN,
    LEAST,
    MODEL,
    PLAN,
    RIDGE,
    WIDTH,
    Lanes,
    fill_lane,
    load_drive,
    load_errors,
    load_plan,
    ring_in,
    store_drive,
)
from lander_cli.physics.lander.model import (
    SLOTS,
    Common,
    Extras,
    Features,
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
from lander_cli.physics.lander.routes import Routes, route_of
from lander_cli.physics.lander.sensors import READINGS, as_sensed, drawn_noise
from lander_cli.physics.lander.status import GOING, status_at
from lander_cli.physics.lander.steering import turn_towards
from lander_cli.physics.lander.step import is_down, shut_down, step
from lander_cli.physics.lander.wind import gust_number, update_wind, wind_at
from lander_cli.rules.interpreter import evaluate
from lander_cli.rules.watch import Watch, rule_count
from lander_cli.world.ground import Ground, Grounds, ground_of

_NO_FEATURES = Features()
_FRAME = slot.frame * WIDTH


@entry(compiles_in=7)
def finish_plain(
    common: Common,
    flights: Flights,
    routes: Routes,
    watch: Watch,
    lanes: Lanes,
    altimeter: Altimeter,
) -> None:
    """Fly each flight whose status is GOING from its start to its end.

    They must all have the same box, and ground of the same width.
    """
    _finish(None, common, flights, routes, watch, lanes, altimeter)


@entry(compiles_in=12)
def finish_extended(
    extras: Extras,
    common: Common,
    flights: Flights,
    routes: Routes,
    watch: Watch,
    lanes: Lanes,
    altimeter: Altimeter,
) -> None:
    """Like `finish_plain`, for a mission that `is_extended`."""
    _finish(extras, common, flights, routes, watch, lanes, altimeter)


@inlined
def _finish(
    extras: Extras | None,
    common: Common,
    flights: Flights,
    routes: Routes,
    watch: Watch,
    lanes: Lanes,
    altimeter: Altimeter,
) -> None:
    cells, statuses, grounds = lanes.cells, flights.statuses, flights.grounds
    box, plan = load_parameters(flights, 0, common)[2], route_of(routes, 0)
    waiting, flying, tick, count, rules = 0, 0, 0, len(statuses), rule_count(watch)
    for lane in range(WIDTH):  # idle lanes compute too
        fill_lane(extras, common, flights, routes, watch, lanes, lane, waiting)
        cells[FLIGHT + lane] = -1.0
    while waiting < count or flying > 0:
        # Flights enter only here, so that all of them decide on the same frames.
        for lane in range(WIDTH if flying < WIDTH else 0):
            while waiting < count and cells[FLIGHT + lane] < 0.0:
                if statuses[waiting] == GOING:
                    fill_lane(extras, common, flights, routes, watch, lanes, lane, waiting)
                    flying += 1
                waiting += 1
        for reading in range(READINGS):
            if lanes.noisy >> reading & 1:
                _disturb(cells, reading)
        _sense(extras, box, grounds, routes, plan, cells)
        _decide(extras, common, plan, cells)
        for _ in range(plan.period):
            tick += 1
            if lanes.delay:
                _look_ahead(extras, common, lanes, tick)
            _steer(extras, common, cells, lanes.delay > 0)
            if lanes.faulty:
                _deliver(common, lanes, tick)
            if rules:
                _observe(common.rate, box, grounds, lanes, watch, altimeter)
            for substep in range(common.substeps):
                alone = _step_all(extras, common, box, grounds.joined, cells, substep)
                for lane in range(WIDTH):
                    if alone == 0:
                        break
                    if cells[ALONE + lane] != 0.0:
                        flight, alone = int(cells[FLIGHT + lane]), alone - 1
                        status = _step_one(extras, common, box, flights, lanes, lane, tick, substep)
                        if status != GOING:
                            statuses[flight], cells[FLIGHT + lane] = status, -1.0
                            flying -= 1
                            for rule in range(rules):
                                least = cells[LEAST + rule * WIDTH + lane]
                                watch.least[flight * rules + rule] = least
            if extras is not None and common.features.gusts:
                _blow(common, cells)


@kernel
def _disturb(cells: Floats, reading: int) -> None:
    """Draw each lane's error in one reading."""
    prefer_wide_vectors()
    errors = cells[ERRORS + reading * WIDTH :]
    for lane in range(WIDTH):
        faults, frame = load_faults(cells, FAULTS + lane, WIDTH), cells[_FRAME + lane]
        errors[lane] = drawn_noise(faults, int(frame), reading)


@inlined
def _sense(
    extras: Extras | None, box: Box, grounds: Grounds, routes: Routes, plan: Plan, cells: Floats
) -> None:
    """Do the part of each pilot's decision that cannot be vectorised."""
    if len(routes.pad_xs) == 1:
        for lane in range(WIDTH):
            _find_ridge(extras, box, grounds.joined, plan, cells, lane)
        return
    for lane in range(WIDTH):
        flight = int(cells[FLIGHT + lane])
        if flight >= 0:
            ground, route = ground_of(grounds, flight), route_of(routes, flight)
            _find_ridge(extras, box, ground, route, cells, lane)


@inlined
def _find_ridge(
    extras: Extras | None, box: Box, ground: Ground, route: Plan, cells: Floats, lane: int
) -> None:
    craft = as_sensed(load_craft(cells, lane, WIDTH), load_errors(cells, ERRORS + lane, WIDTH))
    plan = load_plan(cells, PLAN + lane, WIDTH, route)
    cells[RIDGE + lane] = ridge_for(extras, plan, ground, box, craft.x, craft.vx)


@kernel
def _decide(extras: Extras | None, common: Common, plan: Plan, cells: Floats) -> None:
    prefer_wide_vectors()
    # With both pilots in one loop, the compiler finds that vectors would not pay.
    if extras is not None and plan.apollo:
        _decide_lanes(extras, common, Plan(*plan[:5], 1, *plan[6:]), cells)
    else:
        _decide_lanes(extras, common, Plan(*plan[:5], 0, *plan[6:]), cells)


@inlined
def _decide_lanes(extras: Extras | None, common: Common, plan: Plan, cells: Floats) -> None:
    prefer_wide_vectors()
    for lane in range(WIDTH):
        errors = load_errors(cells, ERRORS + lane, WIDTH)
        craft = as_sensed(load_craft(cells, lane, WIDTH), errors)
        model = load_model(cells, MODEL + lane, WIDTH, specialised(common, extras))
        gains, locked = (
            load_plan(cells, PLAN + lane, WIDTH, plan),
            cells[slot.locked * WIDTH + lane],
        )
        throttle, attitude, strafe = commands(
            model, extras, gains, cells[RIDGE + lane], craft, locked
        )
        cells[slot.throttle * WIDTH + lane] = throttle
        cells[slot.attitude * WIDTH + lane] = attitude - errors.angle
        cells[slot.strafe * WIDTH + lane] = strafe
        store_drive(faultless(throttle, 0.0, strafe), cells, DRIVE + lane, WIDTH)


@kernel
def _look_ahead(extras: Extras | None, common: Common, lanes: Lanes, tick: int) -> None:
    """Do what `after_delay` does, for every lane at once."""
    prefer_wide_vectors()
    cells, one = lanes.cells, common.rate / common.rate  # see `_step_lanes`
    for lane in range(WIDTH):
        craft = load_craft(cells, lane, WIDTH)
        cells[LATER_ANGLE + lane], cells[LATER_SPIN + lane] = craft.angle, craft.spin
    for age in range(lanes.delay, 0, -1):
        for _ in range(common.substeps):
            for lane in range(WIDTH):
                model = load_model(cells, MODEL + lane, WIDTH, specialised(common, extras))
                angle, spin = cells[LATER_ANGLE + lane], cells[LATER_SPIN + lane]
                turn = turn_sent(ring_in(lanes, lane), tick - age)
                faster, turned = rotate(model, load_craft(cells, lane, WIDTH), spin, turn)
                on_its_way = age <= load_faults(cells, FAULTS + lane, WIDTH).delay
                cells[LATER_ANGLE + lane] = (angle + turned if on_its_way else angle) * one
                if model.features.inertia:
                    cells[LATER_SPIN + lane] = (faster if on_its_way else spin) * one


@kernel
def _steer(extras: Extras | None, common: Common, cells: Floats, delayed: bool) -> None:
    """Set each lane's `turn`, which completes the drive that it has without faults."""
    prefer_wide_vectors()
    for lane in range(WIDTH):
        model = load_model(cells, MODEL + lane, WIDTH, specialised(common, extras))
        attitude, craft = cells[slot.attitude * WIDTH + lane], load_craft(cells, lane, WIDTH)
        later = cells[LATER_ANGLE + lane], cells[LATER_SPIN + lane]
        angle, spin = later if delayed else (craft.angle, craft.spin)
        turn = turn_towards(model, craft, attitude, angle, spin)
        cells[slot.turn * WIDTH + lane] = cells[DRIVE_TURN + lane] = turn


@kernel
def _deliver(common: Common, lanes: Lanes, tick: int) -> None:
    """Do what `deliver` does, a step at a time, so that most of it takes vectors."""
    prefer_wide_vectors()
    cells, delayed = lanes.cells, lanes.delay > 0
    if delayed:
        for lane in range(WIDTH):
            send(ring_in(lanes, lane), tick, _asked(cells, lane))
        for lane in range(WIDTH if lanes.one_delay else 0):
            store_drive(sent(ring_in(lanes, lane), tick - lanes.delay), cells, DRIVE + lane, WIDTH)
        for lane in range(0 if lanes.one_delay else WIDTH):
            model = load_model(cells, MODEL + lane, WIDTH, common)
            then = tick - delay_of(model, load_faults(cells, FAULTS + lane, WIDTH))
            store_drive(sent(ring_in(lanes, lane), then), cells, DRIVE + lane, WIDTH)
    for lane in range(WIDTH):
        late, prompt = load_drive(cells, DRIVE + lane, WIDTH), _asked(cells, lane)
        faults, frame = load_faults(cells, FAULTS + lane, WIDTH), cells[_FRAME + lane]
        drive = apply_faults(faults, frame, late if delayed else prompt)
        store_drive(drive, cells, DRIVE + lane, WIDTH)


@inlined
def _asked(cells: Floats, lane: int) -> Drive:
    throttle, turn = cells[slot.throttle * WIDTH + lane], cells[slot.turn * WIDTH + lane]
    return faultless(throttle, turn, cells[slot.strafe * WIDTH + lane])


@inlined
def _observe(
    rate: float, box: Box, grounds: Grounds, lanes: Lanes, watch: Watch, altimeter: Altimeter
) -> None:
    """Complete each lane's row, and lower its least room under each rule."""
    prefer_wide_vectors()
    cells, one = lanes.cells, rate / rate  # see `_step_lanes`
    for lane in range(WIDTH if lanes.times else 0):
        cells[slot.t * WIDTH + lane] = cells[_FRAME + lane] / rate
    if lanes.altitudes:
        measure_altitudes(altimeter, grounds, box, cells)
    for rule in range(rule_count(watch)):
        evaluate(watch.rules, rule, cells, WIDTH, WIDTH)
        least = cells[LEAST + rule * WIDTH :]
        for lane in range(WIDTH):
            least[lane] = lesser(least[lane], watch.rules.registers[lane]) * one


@kernel
def _blow(common: Common, cells: Floats) -> None:
    """Set each lane's wind. The few that are due a new draw get it one by one."""
    prefer_wide_vectors()
    due = 0
    for lane in range(WIDTH):
        model, gust = load_model(cells, MODEL + lane, WIDTH, common), load_gust(cells, lane, WIDTH)
        frame = cells[_FRAME + lane]
        cells[slot.wind * WIDTH + lane] = wind_at(model, gust, frame)
        cells[ALONE + lane] = gust_number(model, frame) - gust.gust_number
        due += cells[ALONE + lane] != 0.0
    for lane in range(WIDTH if due else 0):
        if cells[ALONE + lane] != 0.0:
            model = load_model(cells, MODEL + lane, WIDTH, common)
            update_wind(model, cells, lane, WIDTH)


@inlined
def _step_all(
    extras: Extras | None, common: Common, box: Box, ground: Ground, cells: Floats, substep: int
) -> int:
    """Take the substep in every lane that is in free flight. Returns how many others there are."""
    prefer_wide_vectors()
    # A vector computes both sides of every branch. With constant features, one side is dropped.
    if extras is None and common.features == _NO_FEATURES:
        return _step_lanes(Common(_NO_FEATURES, *common[1:]), box, ground, cells, substep)
    if extras is not None and is_simple(common):
        return _step_lanes(as_simple(common), box, ground, cells, substep)
    return _step_lanes(specialised(common, extras), box, ground, cells, substep)


@inlined
def _step_lanes(common: Common, box: Box, ground: Ground, cells: Floats, substep: int) -> int:
    prefer_wide_vectors()
    # The compiler turns "store the new value or the old" into a masked store, which is slow without
    # AVX-512. A factor that it cannot know to be 1 prevents that, and changes no bit.
    one = common.rate / common.rate
    count, tick = 0, 1.0 if substep + 1 == common.substeps else 0.0
    for lane in range(WIDTH):
        model, before = (
            load_model(cells, MODEL + lane, WIDTH, common),
            load_craft(cells, lane, WIDTH),
        )
        drive = load_drive(cells, DRIVE + lane, WIDTH)
        after, turned = integrate_substep(model, before, drive, True)
        frame, motion = cells[_FRAME + lane], motion_between(before, after, turned)
        free = (
            stays_clear(load_clearing(cells, lane, WIDTH), box, motion)
            & (status_at(model, ground, after, frame + 1.0, False) == GOING)
            & (cells[slot.locked * WIDTH + lane] == 0.0)
        )
        alone = (not free) & (cells[FLIGHT + lane] >= 0.0)
        cells[ALONE + lane] = 1.0 if alone else 0.0
        count += alone
        store_craft(after if free else before, cells, lane, WIDTH, one)
        cells[_FRAME + lane] = (frame + tick if free else frame) * one
    return count


@inlined
def _step_one(
    extras: Extras | None,
    common: Common,
    box: Box,
    flights: Flights,
    lanes: Lanes,
    lane: int,
    tick: int,
    substep: int,
) -> int:
    """Take one lane's substep through `step`. Returns the status."""
    cells, flight = lanes.cells, int(lanes.cells[FLIGHT + lane])
    state, ground = flights.states[state_slice(flights, flight)], ground_of(flights.grounds, flight)
    for at in range(SLOTS):
        state[at] = cells[at * WIDTH + lane]
    model = load_model(cells, MODEL + lane, WIDTH, specialised(common, extras))
    drive = load_drive(cells, DRIVE + lane, WIDTH)
    while True:
        status = step(model, extras, box, ground, drive, state, substep)
        if status != GOING or not is_down(model, state):
            break
        substep = (substep + 1) % common.substeps
        if substep == 0:
            shut_down(state)
            tick, drive = tick + 1, faultless(0.0, 0.0, 0.0)
            if lanes.faulty:
                faults, ring = load_faults(cells, FAULTS + lane, WIDTH), ring_in(lanes, lane)
                drive = deliver(model, faults, ring, tick, state[slot.frame], drive)
    for at in range(SLOTS):
        cells[at * WIDTH + lane] = state[at]
    return status
