"""Flights of the lander as arrays. Runs, sweeps, pilots and Gymnasium all fly through this."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lander_cli.numerics.jit import Entry, Floats, Integers
from lander_cli.physics.cues import NO_CUES, Cues
from lander_cli.physics.fleet import Arrays, columns_in, table_of
from lander_cli.physics.kind import used_columns
from lander_cli.physics.lander import scalar_kernel
from lander_cli.physics.lander.box import box_of
from lander_cli.physics.lander.delay import forget, ring_frames, ring_size, send
from lander_cli.physics.lander.drive import faultless
from lander_cli.physics.lander.faults import Faults, faults_of, load_faults
from lander_cli.physics.lander.flights import (
    BOX_AT,
    FAULTS_AT,
    Flights,
    parameter_fields,
    parameters_start,
    ring_of,
    state_slice,
)
from lander_cli.physics.lander.legs.impacts import RECORD_SLOTS
from lander_cli.physics.lander.legs.outline import CONTACT_SLOTS, HULL, MOST_CONTACTS
from lander_cli.physics.lander.model import (
    COLUMNS,
    PLAIN_COLUMNS,
    SLOTS_WITH_LEGS,
    STATES,
    WORST,
    Common,
    Extras,
    is_extended,
    model_of,
    slot,
)
from lander_cli.physics.lander.routes import NO_ROUTES, Routes, routes_for
from lander_cli.physics.lander.scalar_kernel import Rows
from lander_cli.physics.lander.sensors import add_noise
from lander_cli.physics.lander.settings import LanderMission
from lander_cli.physics.lander.status import GOING, INVALID_KEYS, OVERFLOW, TOUCHED, launch
from lander_cli.rules.interpreter import SPAN, reads
from lander_cli.rules.watch import UNWATCHED, Watch
from lander_cli.world.ground import Grounds
from lander_cli.world.ground_table import GroundTable

# The most steps in one call into a kernel. Between calls, Ctrl-C is heard and numba may take over.
_STEPS_INTERPRETED, _STEPS_COMPILED = 10_000, 2_000_000
_STEPS_ON_LEGS = 8  # interpreted; on the ground, one can cost as much as thousands in flight
_FEW_FRAMES = 400  # a flight is counted on to last this long, in the choice of whether to compile
# The vector kernel cannot be interrupted, so it takes only flights that are short enough.
_LONGEST_IN_VECTORS, _LONGEST_DELAY_IN_VECTORS = 1_000_000, 1000  # substeps; frames
_STATE_NAMES = np.array(STATES)
_NO_ROWS = Rows(np.zeros(0), 0)


class _Bound(NamedTuple):
    cues: Cues | None
    arguments: tuple[Any, ...]
    compiled: bool
    kernel: Callable[[int], int]


class LanderFleet:
    """Flights with one clock and the same features. How a flight is cut into calls, which others
    fly beside it and which kernel takes it never change its bits.

    For each key that `can_batch` accepts, the mission may hold an array with a value for each.

    Attributes:
        states: A row for each flight. `slot` names its numbers.
        statuses: Whether each is GOING, or how it ended.
        parameters: A row of `parameter_fields` for each flight, or one row that they share.
        grounds: The ground of each.
        common, flights, extras: All that a kernel needs. `reset` may replace `flights`.
        noisy: Whether any of their sensors has noise.
    """

    def __init__(
        self, mission: LanderMission, count: int = 1, watch: Watch = UNWATCHED, impacts: int = 1
    ) -> None:
        """`watch` is shown every row but each flight's last. `impacts` is how many are logged."""
        self._mission, self._watch = mission, watch
        self._at_start = True  # and no rows are kept, so the vector kernel may take them
        self.states, self.statuses = launch(mission, count)
        self.common, self.parameters = _parameters_of(mission, count)
        self.grounds = mission.terrain.grounds
        self._ground_table: GroundTable | None = None
        self._rings, self._ring_frames = np.zeros(0), 0
        self.extras, self._width = None, len(PLAIN_COLUMNS)
        if is_extended(mission):
            log = np.empty(RECORD_SLOTS * (impacts if mission.legs else 1))
            self.extras, self._width = (
                Extras(np.empty(MOST_CONTACTS * CONTACT_SLOTS), log),
                len(COLUMNS),
            )
        self._rows = Rows(np.empty(self._width * SPAN), SPAN) if len(watch.least) else _NO_ROWS
        self._bound: _Bound | None = None
        self._codes = self._labels = np.empty(0)
        self._refresh()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_bound": None, "flights": None}  # a copy of a view is no view

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._refresh()

    def reset(self, lanes: Integers, mission: LanderMission, new_ground: bool = False) -> None:
        """Start new flights in place of these, over the ground that they had or the mission's.

        The built-in pilots know the routes of the first flights only, so they cannot fly these.
        """
        self._routes, self._at_start, count = NO_ROUTES, False, len(self.statuses)
        self.states[lanes], self.statuses[lanes] = launch(mission, len(lanes))
        parameters, grounds = _parameters_of(mission, len(lanes))[1], mission.terrain.grounds
        changed = parameters.tobytes() != self.parameters.tobytes() or len(parameters) > 1
        if changed:
            if len(self.parameters) < count:
                self.parameters = self.parameters.repeat(count, axis=0)
            self.parameters[lanes] = parameters
        if new_ground:
            if count > 1:
                self._ground_table = self._ground_table or GroundTable(self.grounds, count)
                grounds = self._ground_table.put(lanes, grounds)
            self.grounds, changed = grounds, True
        if changed:
            self._refresh()
        self._rings.reshape(count, -1)[lanes] = 0.0

    def separate(self, grounds: Grounds) -> None:
        """Give each flight one of these grounds and a row of parameters, for a kernel to change."""
        self.grounds, self.parameters = (
            grounds,
            self.parameters[:1].repeat(len(self.states), axis=0),
        )
        self._refresh()

    def refill_delay(self, flight: int, controls: Floats) -> None:
        """Send off again the throttle, turn and strafe of each of a flight's frames so far."""
        ring = ring_of(self.flights, flight)
        for frame in range(max(len(controls) - ring.frames, 0), len(controls)):
            send(ring, frame, faultless(*controls[frame]))

    def hold(self, control: str, values: Floats) -> None:
        """Set a control of each flight that goes on. It holds until cues or a pilot change it."""
        np.copyto(self.states[:, getattr(slot, control)], values, where=self.going())

    def going(self) -> NDArray[np.bool_]:
        return np.equal(self.statuses, GOING)

    def advance(self, cues: Cues | None, frames: int) -> int:
        """Take up to this many frames of each flight, and return how many go on.

        With no cues, the built-in pilot flies.
        """
        at_start, self._at_start = self._at_start, False
        last_frame = self.common.last_frame
        if at_start and cues is None and frames >= last_frame and self._suits_vectors():
            self._finish_in_vectors()
            return 0
        if at_start:
            self._scalar_entry.expect(self._fewest_steps)
        return self.stepper(cues)(1) if frames == 1 else self._advance_in_turn(cues, frames)

    def stepper(self, cues: Cues | None) -> Callable[[int], int]:
        """Return the scalar kernel, with all of its arguments but the number of frames.

        It holds until the next `reset` or `keep_rows`.
        """
        entry, bound = self._scalar_entry, self._bound
        if not bound or bound.cues is not cues:
            pilot = (NO_CUES, self._routes) if cues is None else (cues, NO_ROUTES)
            assert cues is not None or self._routes.period
            flown = self.common, self.flights, *pilot, self._watch, self._rows
            arguments = *filter(None, [self.extras]), *flown
        elif entry.is_ready(*(arguments := bound.arguments), 0) == bound.compiled:
            return bound.kernel
        compiled = entry.is_ready(*arguments, 0)
        self._bound = _Bound(cues, arguments, compiled, entry.bound(*arguments))
        return self._bound.kernel

    def keep_rows(self, frames: int) -> None:
        """Make room for this many rows of a fleet of one."""
        rows = np.empty((self._width, frames))
        rows[:, : self._rows.length] = self.rows
        self._rows, self._bound, self._at_start = Rows(rows.ravel(), frames), None, False

    @property
    def rows(self) -> Floats:
        """The room for kept rows, as `[column, frame]`."""
        return self._rows.cells.reshape(self._width, self._rows.length)

    def skip_frames(self, first: int, stop: int) -> None:
        """Take note that a fleet of one has been moved past these frames, with no controls."""
        forget(ring_of(self.flights, 0), max(first, stop - self._ring_frames), stop)

    def sensed_states(self) -> Floats:
        """Return the states as each flight's sensors read them."""
        if not self.noisy:
            return self.states
        states = self.states.copy()
        _add_noise(self.flights._replace(states=states.ravel()))
        return states

    def sensed(self) -> Arrays:
        """Return new arrays of the columns, as each flight's sensors read them."""
        names, places = self._columns
        _gather(self.sensed_states(), places, table := np.empty((len(places), len(self.states))))
        row: dict[str, Any] = dict(zip(names, table, strict=True))
        # Text is slow to make, and changes only when a flight starts, ends or runs dry.
        if not np.array_equal(row["state"], self._codes):
            self._codes, self._labels = row["state"], _STATE_NAMES[row["state"].astype(np.intp)]
            self._labels.flags.writeable = False
        return row | {"frame": row["frame"].astype(np.int64), "state": self._labels}

    def endings(self, lanes: Integers | slice = slice(None)) -> Arrays:
        """Return what the judge needs of flights that have ended: see `judge.ending_of`."""
        states, touched = self.states[lanes], self.statuses[lanes] == TOUCHED
        last = columns_in(COLUMNS, states)
        if states.shape[1] < SLOTS_WITH_LEGS:
            # Contact ends these flights, so their last state is at it.
            at = {f"touchdown_{k}": np.where(touched, v, np.nan) for k, v in last.items()}
            return {**last, **at}
        kept = [*(f"touchdown_{name}" for name in last), *(f"worst_{name}" for name in WORST)]
        return {
            **last,
            **{name: states[:, getattr(slot, name)] for name in kept},
            "hull_touched": np.floor(states[:, slot.touched] / HULL),
            "rest_t": np.where(touched, states[:, slot.still_since], np.nan),
        }

    def overflowed(self) -> bool:
        """Whether a state has stopped being finite."""
        return OVERFLOW in self.statuses

    def invalid(self) -> Arrays:
        """Return, for each key that can make a flight invalid, the flights that it did."""
        return {key: self.statuses == status for status, key in INVALID_KEYS.items()}

    @cached_property
    def _routes(self) -> Routes:
        return routes_for(self._mission, box_of(self._mission), len(self.statuses))

    @cached_property
    def _columns(self) -> tuple[list[str], Integers]:
        names = [column.name for column in used_columns(COLUMNS, self._mission)]
        return names, np.array([getattr(slot, name) for name in names], np.int64)

    @property
    def _faults(self) -> Faults:
        """Each field is an array, like a column of `parameters`."""
        return Faults(*self.parameters.T[FAULTS_AT:BOX_AT])

    @property
    def _scalar_entry(self) -> Entry[..., int]:
        if self._mission.lunarlander:
            return scalar_kernel.advance_lunarlander
        return scalar_kernel.advance_extended if self.extras else scalar_kernel.advance_plain

    @property
    def _fewest_steps(self) -> int:
        return len(self.statuses) * min(self.common.last_frame, _FEW_FRAMES) * self._cost

    def _advance_in_turn(self, cues: Cues | None, frames: int) -> int:
        going = len(self.statuses)
        while frames > 0 and going:
            kernel = self.stepper(cues)
            steps = _STEPS_ON_LEGS if self._mission.legs else _STEPS_INTERPRETED
            steps = _STEPS_COMPILED if self._bound and self._bound.compiled else steps
            taken = min(frames, max(steps // (going * self._cost), 1))
            going, frames = kernel(taken), frames - taken
        return going

    def _refresh(self) -> None:
        """Work out all that follows from the parameters and the grounds."""
        self._delay, self.noisy, count = 0, False, len(self.statuses)
        if self._mission.faults is not None:
            faults = self._faults
            self._delay = int(min(np.max(faults.delay), self.common.last_frame))
            sizes = faults.position_noise, faults.velocity_noise, faults.angle_noise
            self.noisy = bool(np.any(sizes))
        if (frames := ring_frames(self._delay)) > self._ring_frames:
            self._grow_rings(frames)
        # Steering ahead of a delay looks at each frame of it, and about 16 of those cost one step.
        self._cost = self.common.substeps * (1 + self._delay // 16)
        tables = self.statuses, self.states.ravel(), self.parameters.ravel(), self._rings
        self.flights = Flights(*tables, self.grounds, self.states.size // count, self._ring_frames)
        self._bound = None

    def _grow_rings(self, frames: int) -> None:
        """A frame's place in a ring is its low bits, so copies of the old ring fill the new."""
        count = len(self.statuses)
        if self._ring_frames:
            rings = np.tile(self._rings.reshape(count, -1), frames // self._ring_frames).ravel()
        else:
            rings = np.zeros(count * ring_size(frames))
        self._rings, self._ring_frames = rings, frames

    def _suits_vectors(self) -> bool:
        # Lanes keep no `state`, and a craft with legs leaves its lane at the first contact.
        watch = self._watch
        if self._mission.lunarlander:
            return False
        if len(watch.least) and (self._mission.legs or reads(watch.rules, slot.state)):
            return False
        return is_short_enough(self.common.last_frame * self.common.substeps, self._delay)

    def _finish_in_vectors(self) -> None:
        """Interpreted, lanes are slower than the scalar kernel, which therefore stands in."""
        from lander_cli.physics.lander.altimeter import altimeter_for
        from lander_cli.physics.lander.lanes import empty_lanes
        from lander_cli.physics.lander.vector_kernel import finish_extended, finish_plain

        entry: Entry[..., None] = finish_extended if self.extras else finish_plain
        lanes = empty_lanes(self._faults, self._delay, self._watch)
        flown = self.common, self.flights, self._routes, self._watch, lanes
        arguments = *filter(None, [self.extras]), *flown, altimeter_for(self.grounds)
        entry.expect(0 if self._scalar_entry.is_loaded else self._fewest_steps)
        if entry.is_ready(*arguments):
            entry(*arguments)
        else:
            with entry.stood_in_for():
                self._advance_in_turn(None, self.common.last_frame)


def is_short_enough(steps: int, delay: int) -> bool:
    """Whether the vector kernel may take flights of up to this many substeps, and this delay."""
    return steps <= _LONGEST_IN_VECTORS and delay <= _LONGEST_DELAY_IN_VECTORS


def _parameters_of(mission: LanderMission, count: int) -> tuple[Common, Floats]:
    model, faults = model_of(mission), faults_of(mission.faults, mission.sim, mission.seed)
    fields = parameter_fields(model, faults, box_of(mission))
    rows = count if np.ndarray in map(type, fields) else 1
    return Common._make(model[: len(Common._fields)]), table_of(fields, rows)


@Entry
def _gather(states: Floats, places: Integers, table: Floats) -> None:
    for flight in range(len(states)):
        for column in range(len(places)):
            table[column, flight] = states[flight, places[column]]


@Entry
def _add_noise(flights: Flights) -> None:
    for flight in range(len(flights.statuses)):
        at = parameters_start(flights, flight) + FAULTS_AT
        add_noise(
            load_faults(flights.parameters, at, 1), flights.states[state_slice(flights, flight)]
        )
