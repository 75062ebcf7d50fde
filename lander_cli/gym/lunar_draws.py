"""What differs between the episodes of `LunarLander-v0`: the hills, the push and the wind."""

from typing import NamedTuple

from lander_cli.numerics.angles import sincos, wrap
from lander_cli.numerics.jit import Floats, Integers, entry, inlined, kernel
from lander_cli.numerics.random import Stream, threefry
from lander_cli.numerics.scalars import greater
from lander_cli.physics.lander.flights import PARAMETER_SLOTS, Flights, state_slice
from lander_cli.physics.lander.lunarlander.lanes import OWN_KEYS
from lander_cli.physics.lander.model import MODEL_FIELDS, slot
from lander_cli.physics.lander.status import GOING
from lander_cli.world.ground import find_segments, ground_of

# Gymnasium's world, in metres, and its steps in a second.
WIDTH, HEIGHT, RATE = 20.0, 40.0 / 3.0, 50.0
PAD, PAD_LEVEL = (8.0, 12.0), HEIGHT / 4.0
HIGHEST_HILL = 0.99 * HEIGHT / 2.0
PUSH = 4.0332  # the most speed along each axis at the start: 1,000 N for one step
_SPIN = 6.417  # °/s for each m/s of the push, since the legs start out of place and lag it

# The keys of a row of `Draws.values`.
KEYS = (
    *(f"start.{name}" for name in ("x", "y", "vx", "vy", "angle", "spin")),
    *OWN_KEYS,
    "lunarlander.episode",
)
_STATE_SLOTS = tuple(getattr(slot, key.partition(".")[2]) for key in KEYS[:6])
_MODEL_SLOTS = tuple(MODEL_FIELDS.index(key.partition(".")[2]) for key in KEYS[6:])


class Draws(NamedTuple):
    """Each array but `start` has an entry, or a row, for each lane."""

    seeds: Integers
    rounds: Integers
    numbers: Integers
    weather: Floats  # the gravity, wind and turbulence of the episodes to come
    values: Floats
    start: Floats  # the state from which every episode's is made
    key_low: int
    key_high: int


@entry(compiles_in=1.2)
def draw_each(flights: Flights, draws: Draws, lanes: Integers, across: float, up: float) -> None:
    for lane in lanes:
        draw_episode(flights, draws, lane, across, up)


@kernel
def draw_episode(flights: Flights, draws: Draws, lane: int, across: float, up: float) -> None:
    """Start a lane's next episode, with a push of up to these speeds."""
    key, start, values = Stream(draws.key_low, draws.key_high), draws.start, draws.values
    draws.rounds[lane] += 1
    number = draws.numbers[lane] = threefry(key, draws.rounds[lane], draws.seeds[lane])[0]
    key = Stream(key.high, key.low)
    first, second = _shares(key, number, 0)
    vx, vy = across * (2.0 * first - 1.0), up * (2.0 * second - 1.0)
    # As in Gymnasium, one step has passed since the push.
    pushed = vx / RATE, vy / RATE, vx, vy, _SPIN * vx / RATE, _SPIN * vx
    state = flights.states[state_slice(flights, lane)]
    for at in range(len(start)):
        state[at] = start[at]
    for index, at in enumerate(_STATE_SLOTS):
        state[at] = values[lane, index] = start[at] + pushed[index]
    state[slot.angle] = wrap(state[slot.angle])
    state[slot.sin], state[slot.cos] = sincos(state[slot.angle])
    for index, at in enumerate(_MODEL_SLOTS):
        value = draws.weather[lane, index] if index < 3 else float(number)
        flights.parameters[lane * PARAMETER_SLOTS + at] = values[lane, 6 + index] = value
    flights.statuses[lane] = GOING
    _raise_hills(flights, lane, key, number)


@inlined
def _raise_hills(flights: Flights, lane: int, key: Stream, number: int) -> None:
    """Each of 11 points is 0.33 of the sum of three heights in a ring of 12. Five are the pad's."""
    (a, b), (c, d) = _shares(key, number, 1), _shares(key, number, 2)
    (e, f), (g, _) = _shares(key, number, 3), _shares(key, number, 4)
    shares = g, a, b, c, 0.5, 0.5, 0.5, 0.5, 0.5, d, e, f, g
    ground, top = ground_of(flights.grounds, lane), 0.0
    for point in range(11):
        total = shares[point] + shares[point + 1] + shares[point + 2]
        ground.ys[point + 1] = height = 0.33 * (HEIGHT / 2.0) * total
        top = greater(top, height)
    ground.ys[0], ground.ys[12], flights.grounds.tops[lane] = ground.ys[1], ground.ys[11], top
    find_segments(ground.xs, ground.ys, ground.slopes, ground.low_xs, ground.low_ys)


@inlined
def _shares(key: Stream, number: int, index: int) -> tuple[float, float]:
    first, second = threefry(key, index, number)
    return first / 2.0**32, second / 2.0**32
