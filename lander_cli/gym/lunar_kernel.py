"""A step of every lane of `LunarLander-v0` in one call: physics, rewards, endings and resets.

Gymnasium's angles are anticlockwise, and its first leg is the right one.
"""

from math import isnan, sqrt
from typing import Any, NamedTuple

from lander_cli.gym.episodes import ENDING, Observation
from lander_cli.gym.lunar_draws import HEIGHT, PAD_LEVEL, PUSH, RATE, WIDTH, Draws, draw_episode
from lander_cli.gym.recorder import Controls
from lander_cli.numerics.angles import RADIAN
from lander_cli.numerics.jit import Entry, Floats, Integers, entry, inlined
from lander_cli.numerics.scalars import clamp, lesser
from lander_cli.physics.lander.delay import deliver
from lander_cli.physics.lander.drive import faultless
from lander_cli.physics.lander.flights import (
    Flights,
    load_parameters,
    ring_of,
    state_slice,
)
from lander_cli.physics.lander.judge import OUTCOMES
from lander_cli.physics.lander.legs.outline import HULL, LEFT, RIGHT, turning_of
from lander_cli.physics.lander.lunarlander.flight import HULL_CENTRE, ORIGIN
from lander_cli.physics.lander.lunarlander.lanes import LANES, fill_lane, fly_lanes, result_in
from lander_cli.physics.lander.lunarlander.step import free_frame, is_free, lunar_frame
from lander_cli.physics.lander.model import Common, Extras, slot
from lander_cli.physics.lander.status import GOING, OUTSIDE, OVERFLOW, TOUCHED
from lander_cli.world.ground import ground_of

LANDED, CRASHED, OUT_OF_BOUNDS, TIMEOUT, NO_OUTCOME = range(len(OUTCOMES))
BAD_ACTION, NOT_FINITE = -1, -2
MAIN_COST, SIDE_COST = 0.3, 0.03
# The place that Gymnasium measures from, and the metres or m/s in a unit of its observations.
ZERO = WIDTH / 2.0, PAD_LEVEL + 0.6
UNITS = WIDTH / 2.0, HEIGHT / 2.0, 2.0 * RATE / WIDTH, 2.0 * RATE / HEIGHT
SPIN_UNIT = RATE / 20.0  # radians a second


class Lanes(NamedTuple):
    """Each array has an entry, or a row, for each lane."""

    actions: Floats  # a discrete action is in the first column
    kept: Controls  # the recorder's ring, of which a step fills one row
    over: Any
    shapings: Floats
    seen: Observation
    rewards: Floats
    flags: Any  # terminated and truncated, a row for each
    outcomes: Integers
    cells: Floats  # for `fly_lanes`, if they are `in_vectors`
    most_steps: int
    in_vectors: bool
    continuous: bool
    restarts: bool  # whether a lane that is over starts anew, or waits


@entry(compiles_in=8)
def step_lanes(
    common: Common, extras: Extras, flights: Flights, draws: Draws, lanes: Lanes, row: int
) -> int:
    """Return how many episodes have got an outcome, or BAD_ACTION with nothing changed."""
    actions, count, ended = lanes.actions, len(lanes.over), 0
    for lane in range(count):
        first, second = actions[lane, 0], actions[lane, 1]
        if isnan(first) or isnan(second) or not (lanes.continuous or 0.0 <= first <= 3.0):
            return BAD_ACTION
    model, _, box = load_parameters(flights, 0, common)
    for lane in range(count):
        if lane % LANES == 0:
            for each in range(lane, min(lane + LANES, count)):
                _take_action(common, flights, lanes, each, row)
            if lanes.in_vectors:
                fly_lanes(model, turning_of(model, box), lanes.cells, count - lane)
        state = flights.states[state_slice(flights, lane)]
        outcome, reward, cut_off = NO_OUTCOME, 0.0, False
        if not lanes.over[lane]:
            status = flights.statuses[lane] = _fly(common, extras, flights, lanes, lane, state)
            if status == OVERFLOW:
                return NOT_FINITE
            before, lanes.shapings[lane] = lanes.shapings[lane], _measure(state, lanes.seen, lane)
            cost = MAIN_COST * state[slot.throttle] + SIDE_COST * abs(state[slot.turn])
            reward, cut_off = (
                lanes.shapings[lane] - before - cost,
                state[slot.frame] >= lanes.most_steps,
            )
            if status != GOING:
                outcome, ended = _outcome(status, state), ended + 1
                reward = reward if outcome == TIMEOUT else ENDING if outcome == LANDED else -ENDING
            lanes.over[lane] = cut_off or status != GOING
        elif lanes.restarts:
            draw_episode(flights, draws, lane, PUSH, PUSH)
            lanes.shapings[lane], lanes.over[lane] = _measure(state, lanes.seen, lane), False
        lanes.rewards[lane], lanes.outcomes[lane] = reward, outcome
        lanes.flags[0, lane] = outcome < TIMEOUT
        lanes.flags[1, lane] = cut_off or outcome == TIMEOUT
    return ended


@Entry
def measure_each(states: Floats, chosen: Integers, seen: Observation, shapings: Floats) -> None:
    """Write the observations of some lanes, and their shaping. `states` is flat."""
    size = len(states) // len(shapings)
    for lane in chosen:
        shapings[lane] = _measure(states[lane * size : (lane + 1) * size], seen, lane)


@inlined
def engines_for(continuous: bool, first: float, second: float) -> tuple[float, float]:
    """Return the main engine's power for an action, and a side engine's, to the right."""
    if not continuous:
        return 1.0 if first == 2.0 else 0.0, first - 2.0 if first != 0.0 else 0.0
    main = 0.5 * (lesser(first, 1.0) + 1.0) if first > 0.0 else 0.0
    return main, clamp(second, -1.0, 1.0) if abs(second) > 0.5 else 0.0


@inlined
def _take_action(common: Common, flights: Flights, lanes: Lanes, lane: int, row: int) -> None:
    """Put a lane's controls in force, as they are kept."""
    state, kept = flights.states[state_slice(flights, lane)], lanes.kept
    main, side = engines_for(lanes.continuous, lanes.actions[lane, 0], lanes.actions[lane, 1])
    kept[row, lane, 0], kept[row, lane, 1], kept[row, lane, 2] = main, side, side
    state[slot.throttle] = kept[row, lane, 0]
    state[slot.turn] = state[slot.strafe] = kept[row, lane, 1]
    if lanes.in_vectors:
        fill_lane(load_parameters(flights, lane, common)[0], state, lanes.cells, lane % LANES)


@inlined
def _fly(
    common: Common, extras: Extras, flights: Flights, lanes: Lanes, lane: int, state: Floats
) -> int:
    model, faults, box = load_parameters(flights, lane, common)
    ground, craft = ground_of(flights.grounds, lane), result_in(lanes.cells, lane % LANES)
    if lanes.in_vectors and is_free(ground, box, craft, state):
        return free_frame(model, ground, craft, state)
    drive = faultless(state[slot.throttle], state[slot.turn], state[slot.strafe])
    if faults.present:
        frame = state[slot.frame]
        drive = deliver(model, faults, ring_of(flights, lane), int(frame), frame, drive)
    return lunar_frame(model, extras, box, ground, drive, state)


@inlined
def _outcome(status: int, state: Floats) -> int:
    if status == TOUCHED:
        return CRASHED if state[slot.touching] >= HULL else LANDED
    return OUT_OF_BOUNDS if status == OUTSIDE else TIMEOUT


@inlined
def _measure(state: Floats, seen: Observation, lane: int) -> float:
    """Write a lane's observation, and return the score whose change a step earns."""
    sin, cos, spin = state[slot.sin], state[slot.cos], state[slot.spin] * RADIAN
    x = (state[slot.x] + ORIGIN * sin - ZERO[0]) * (1.0 / UNITS[0])
    y = (state[slot.y] + ORIGIN * cos - ZERO[1]) * (1.0 / UNITS[1])
    vx = (state[slot.vx] + HULL_CENTRE * spin * cos) * (1.0 / UNITS[2])
    vy = (state[slot.vy] - HULL_CENTRE * spin * sin) * (1.0 / UNITS[3])
    angle = 0.0 - (state[slot.angle] + 360.0 * state[slot.turns]) * RADIAN
    touching = int(state[slot.touching])
    right, left = 1.0 if touching & RIGHT else 0.0, 1.0 if touching & LEFT else 0.0
    seen[lane, 0], seen[lane, 1], seen[lane, 2], seen[lane, 3] = x, y, vx, vy
    seen[lane, 4], seen[lane, 5] = angle, 0.0 - spin * (1.0 / SPIN_UNIT)
    seen[lane, 6], seen[lane, 7] = right, left
    away: float = sqrt(x * x + y * y) + sqrt(vx * vx + vy * vy) + abs(angle)
    return 10.0 * (right + left) - 100.0 * away
