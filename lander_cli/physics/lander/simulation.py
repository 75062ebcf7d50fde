"""One lander flight under way: its state, the rows so far, and the calls into the loop."""

from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np

from lander_cli.errors import InvalidMission, warn
from lander_cli.model.schema import Event, Frames
from lander_cli.numerics.angles import sincos, wrap
from lander_cli.numerics.jit import Floats, count_steps, use_compiled
from lander_cli.physics.array_simulation import ArraySimulation
from lander_cli.physics.cues import Cues, no_cues
from lander_cli.physics.lander import faults as fault
from lander_cli.physics.lander import loop
from lander_cli.physics.lander.autopilot import Plan
from lander_cli.physics.lander.box import Box, box_of
from lander_cli.physics.lander.faults import Faults, faults_of, noise
from lander_cli.physics.lander.judge import find_events, judge
from lander_cli.physics.lander.legs.impacts import MOST_IMPACTS, RECORD_SLOTS, events_of
from lander_cli.physics.lander.legs.outline import CONTACT_SLOTS, MOST_CONTACTS
from lander_cli.physics.lander.model import (
    COLUMNS,
    CONTROLS,
    FLYING,
    PLAIN_COLUMNS,
    STATES,
    Extras,
    Model,
    is_extended,
    model_of,
    slot,
)
from lander_cli.physics.lander.pilots import tuned
from lander_cli.physics.lander.routes import route_for
from lander_cli.physics.lander.settings import LanderMission
from lander_cli.physics.lander.standing import warn_if_it_would_tip
from lander_cli.physics.lander.status import GOING, INVALID_KEYS, OVERFLOW, TOUCHED, launch
from lander_cli.world.ground import Ground

NO_CUES = no_cues(len(CONTROLS))
NO_PLAN = Plan(np.zeros(1), 0.0, 0.0, 0.0, period=0)
READINGS = {
    "x": fault.NOISE_X,
    "y": fault.NOISE_Y,
    "altitude": fault.NOISE_Y,
    "vx": fault.NOISE_VX,
    "vy": fault.NOISE_VY,
    "angle": fault.NOISE_ANGLE,
}
# The most steps in one call into the loop. Between calls, Ctrl-C is heard and numba may take over.
_STEPS_INTERPRETED, _STEPS_COMPILED = 10_000, 2_000_000
_FRAMES_BOUND = 500


def extras_for(mission: LanderMission, impacts: int) -> Extras | None:
    """Return what the extended loop needs, with room to log this many impacts; or None."""
    if not is_extended(mission):
        return None
    log = np.empty(RECORD_SLOTS * (impacts if mission.legs else 1))
    return Extras(np.empty(MOST_CONTACTS * CONTACT_SLOTS), log)


def advance_until(
    model: Model,
    extras: Extras | None,
    box: Box,
    ground: Ground,
    faults: Faults,
    pilot: Cues | Plan,
    state: Floats,
    rows: Floats,
    until: int,
) -> int:
    """Run the loop up to frame `until` in short calls, and return the status."""
    controls = (pilot, NO_PLAN) if isinstance(pilot, Cues) else (NO_CUES, pilot)
    advance = partial(loop.advance_extended, extras) if extras else loop.advance
    # Steering ahead of a delay looks at each frame of it, and about 16 of those cost one step.
    status, cost = GOING, model.substeps * (1 + int(min(faults.delay, model.last_frame)) // 16)
    while status == GOING and (start := int(state[slot.frame])) < until:
        steps = _STEPS_COMPILED if use_compiled() else _STEPS_INTERPRETED
        stop = min(until, start + max(steps // cost, 1))
        status = advance(model, box, ground, faults, *controls, state, rows, stop)
        count_steps((int(state[slot.frame]) - start) * cost)
    return status


class LanderSimulation(ArraySimulation):
    def __init__(self, mission: LanderMission) -> None:
        super().__init__(mission, COLUMNS, launch(mission)[0][0])
        self._mission, self._box, self._ground = mission, box_of(mission), mission.terrain.ground
        self._model, self._faults = model_of(mission), faults_of(mission)
        self._extras = extras_for(mission, MOST_IMPACTS)
        self._width = len(COLUMNS if self._extras else PLAIN_COLUMNS)
        self._rows: Floats = np.empty((self._width, min(self._last_frame + 1, 5000)))
        self._status = GOING
        self._events: tuple[Event, ...] = ()

    @property
    def ended(self) -> bool:
        return self._status != GOING

    def sensed(self) -> dict[str, Any]:
        row = self._read_row(self._state)
        if self._faults.present:
            for name, reading in READINGS.items():
                row[name] += noise(self._faults, self.frame, reading)
            row["angle"] = wrap(row["angle"])
        return row

    def advance(self, cues: Cues | None, until: int) -> None:
        constants = self._model, self._extras, self._box, self._ground, self._faults
        pilot, until = self._plan if cues is None else cues, min(until, self._last_frame)
        while self._status == GOING and self.frame < until:
            stop = min(until, self.frame + self._room())
            self._status = advance_until(*constants, pilot, self._state, self._rows, stop)
            self._conclude()

    def stepper(self, cues: Cues) -> Callable[[int], bool]:
        """Return `advance` for many short calls with these cues. Each returns `ended`."""
        entry, first = (
            (loop.advance_extended, [self._extras]) if self._extras else (loop.advance, [])
        )
        constants = *first, self._model, self._box, self._ground, self._faults, cues, NO_PLAN
        bound: Callable[[int], int]  # the loop with its arguments, while `rows` has room
        bound_until = 0

        def advance(until: int) -> bool:
            nonlocal bound, bound_until
            if until > bound_until:
                self.advance(cues, until)
                if self._status == GOING:
                    frames = min(self._room(), _FRAMES_BOUND)
                    count_steps(frames * self._model.substeps)
                    bound = entry.bound(*constants, self._state, self._rows)
                    bound_until = self.frame + frames
            elif (status := bound(until)) != GOING:
                self._status = status
                self._conclude()
            return self._status != GOING

        return advance

    def impose(self, row: Mapping[str, float]) -> None:
        state, self._status, self._events = self._state, GOING, ()
        before = self.frame
        super().impose(row)
        self._room()
        self._rows[:, before : self.frame] = 0.0  # frames that it never saw have no controls
        if self._mission.legs:
            state[slot.impacts] = 0.0
        state[slot.sin], state[slot.cos] = sincos(state[slot.angle])
        state[slot.state] = FLYING

    def frames(self) -> Frames:
        self._rows[:, self.frame] = self._state[: self._width]
        return self._named(self._rows[:, : self.frame + 1])

    def events(self) -> tuple[Event, ...]:
        if self._extras and self._mission.legs:
            return events_of(self._mission, self._extras.log, self._state, self._status == TOUCHED)
        return self._events

    @cached_property
    def _plan(self) -> Plan:
        route, fuel = route_for(self._mission, self._box), self._mission.start.fuel
        return tuned(self._extras, route, self._model, self._box, fuel, self._faults.delay)

    def _room(self) -> int:
        """Return how many more frames fit, besides the row of the present state. At least one."""
        size, frame = self._rows.shape[1], self.frame
        if frame + 1 >= size:
            rows = np.empty((self._width, min(4 * (frame + 1), self._last_frame + 1)))
            rows[:, :size] = self._rows
            self._rows = rows
        return int(self._rows.shape[1]) - 1 - frame

    def _conclude(self) -> None:
        if self._status == OVERFLOW:
            raise InvalidMission(
                f"the state stopped being finite at frame {self.frame}",
                f"mission {self._mission.name}",
                "Look for a speed, thrust or gravity that is far too large.",
            ).with_key(INVALID_KEYS[OVERFLOW])
        mission = self._mission
        if self._status == GOING or not (self._status == TOUCHED or mission.legs):
            return
        row = self.present()
        self._events = () if mission.legs else find_events(row)
        self.verdict = judge(mission, row, self.events())
        if self.verdict.outcome in STATES:
            self._state[slot.state] = STATES.index(self.verdict.outcome)
        if self.verdict.outcome == "LANDED" and not mission.legs:
            warn_if_it_would_tip(mission, self._box, float(self._state[slot.x]))
        if mission.legs and (impacts := int(self._state[slot.impacts])) > MOST_IMPACTS:
            warn(
                f"{mission.name} struck the ground {impacts:,} times; all were judged, but those "
                f"from number {MOST_IMPACTS:,} on are stored as one event"
            )
