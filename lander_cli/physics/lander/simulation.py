"""One lander flight under way: a fleet of one, whose rows and events are kept."""

from collections.abc import Callable, Mapping
from typing import Any

from lander_cli.errors import InvalidMission, warn
from lander_cli.model.schema import Event, Frames
from lander_cli.numerics.angles import sincos
from lander_cli.physics.array_simulation import ArraySimulation
from lander_cli.physics.cues import Cues
from lander_cli.physics.lander.fleet import LanderFleet
from lander_cli.physics.lander.judge import find_events, judge
from lander_cli.physics.lander.legs.impacts import MOST_IMPACTS, events_of
from lander_cli.physics.lander.model import COLUMNS, FLYING, STATES, slot
from lander_cli.physics.lander.settings import LanderMission
from lander_cli.physics.lander.status import GOING, INVALID_KEYS, OVERFLOW, TOUCHED

_FIRST_ROWS = 5000
_FRAMES_BOUND = 500  # that a stepper takes between two looks at whether to compile


class LanderSimulation(ArraySimulation):
    def __init__(self, mission: LanderMission) -> None:
        self._mission, self._fleet = mission, LanderFleet(mission, impacts=MOST_IMPACTS)
        super().__init__(mission, COLUMNS, self._fleet.states[0])
        # Loading has refused an impossible start, unless the mission describes an engine's game.
        self._fleet.statuses[0] = GOING
        self._fleet.keep_rows(min(self._last_frame + 1, _FIRST_ROWS))
        self._status = GOING
        self._events: tuple[Event, ...] = ()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _state=state["_fleet"].states[0])  # a copy of a view is no view

    @property
    def ended(self) -> bool:
        return self._status != GOING

    def sensed(self) -> dict[str, Any]:
        noisy = self._fleet.noisy
        return self._read_row(self._fleet.sensed_states()[0] if noisy else self._state)

    def advance(self, cues: Cues | None, until: int) -> None:
        until = min(until, self._last_frame)
        while self._status == GOING and (frames := until - self.frame) > 0:
            if not self._fleet.advance(cues, min(frames, self._room())):
                self._conclude()

    def stepper(self, cues: Cues) -> Callable[[int], bool]:
        """Return `advance` for many short calls with these cues. Each returns `ended`."""
        kernel: Callable[[int], int]  # with its arguments, while there is room for its rows
        frame = bound_until = 0

        def advance(until: int) -> bool:
            nonlocal kernel, frame, bound_until
            if until > bound_until:
                self.advance(cues, until)
                if self._status == GOING:
                    frames = min(self._room(), _FRAMES_BOUND)
                    kernel, bound_until = self._fleet.stepper(cues), until + frames
            elif not kernel(until - frame):
                self._conclude()
            frame = until
            return self._status != GOING

        return advance

    def impose(self, row: Mapping[str, float]) -> None:
        state, before, self._events = self._state, self.frame, ()
        self._status = self._fleet.statuses[0] = GOING
        super().impose(row)
        self._fleet.skip_frames(before, self.frame)
        if self._mission.legs:
            state[slot.impacts] = state[slot.idle] = 0.0
        state[slot.sin], state[slot.cos] = sincos(state[slot.angle])
        state[slot.state] = FLYING

    def frames(self) -> Frames:
        rows = self._fleet.rows
        rows[:, self.frame] = self._state[: len(rows)]
        return self._named(rows[:, : self.frame + 1])

    def events(self) -> tuple[Event, ...]:
        if (extras := self._fleet.extras) and self._mission.legs:
            return events_of(self._mission, extras.log, self._state, self._status == TOUCHED)
        return self._events

    def _room(self) -> int:
        """Return how many more frames fit, besides the row of the present state. At least one."""
        if (needed := self.frame + 1) >= self._fleet.rows.shape[1]:
            self._fleet.keep_rows(min(4 * needed, self._last_frame + 1))
        return int(self._fleet.rows.shape[1]) - needed

    def _conclude(self) -> None:
        self._status = int(self._fleet.statuses[0])
        if self._status == OVERFLOW:
            raise InvalidMission(
                f"the state stopped being finite at frame {self.frame}",
                f"mission {self._mission.name}",
                "Look for a speed, thrust or gravity that is far too large.",
            ).with_key(INVALID_KEYS[OVERFLOW])
        mission = self._mission
        if not (self._status == TOUCHED or mission.legs):
            return
        row = self.present()
        self._events = () if mission.legs else find_events(row)
        self.verdict = judge(mission, row, self.events())
        if self.verdict.outcome in STATES:
            self._state[slot.state] = STATES.index(self.verdict.outcome)
        if mission.legs and (impacts := int(self._state[slot.impacts])) > MOST_IMPACTS:
            warn(
                f"{mission.name} struck the ground {impacts:,} times; all were judged, but those "
                f"from number {MOST_IMPACTS:,} on are stored as one event"
            )
