"""One flight by hand, stepped to keep up with a clock."""

from math import ceil

import numpy as np

from lander_cli.backends.backend import Backend
from lander_cli.backends.built_in import BUILT_IN
from lander_cli.backends.engines.program import EngineError
from lander_cli.cockpit.buttons import working_keys
from lander_cli.controls.driver import cues_for
from lander_cli.controls.keyboard import Keyboard
from lander_cli.flight.model import Flight, with_rules
from lander_cli.flight.origin import ByHand, engine_ground
from lander_cli.model.schema import concatenate
from lander_cli.model.settings import Mission
from lander_cli.model.verdict import Verdict

Place = tuple[float, float]  # in the world

_BY_HAND = ByHand()
# Painting must not slow down as a flight goes on, so it sees only the latest rows.
# They go one at a time, or a camera that depends on them would jump.
_MOST_ROWS = 3000
_LONGEST_FALL = 10_000  # frames


class Attempt:
    """A frame is simulated as soon as the clock enters it. A picture then lies between two known
    states, so it is smooth at any rate or speed, and a key shows in the very next one."""

    def __init__(self, mission: Mission, backend: Backend = BUILT_IN) -> None:
        self._run = backend.start(mission)
        self.mission, self.kind, self._simulation = (
            mission,
            backend.kind_for(mission),
            self._run.simulation,
        )
        self.bindings = working_keys(self.kind, mission)
        self.keyboard = Keyboard(self.bindings, self.kind.stored_controls, mission.sim.rate)
        self._pointer: Place | None = None  # where it is pressed
        self._tap: Place | None = None  # the same since the last frame, even if released again
        self.clock = 0.0  # seconds of flight, which run on after its end
        self._rows = self._simulation.present()

    @property
    def frame(self) -> int:
        return self._simulation.frame

    @property
    def ended(self) -> bool:
        return self._simulation.ended

    def point(self, place: Place | None) -> None:
        """Press or move the pointer, or with None release it."""
        self._pointer, self._tap = place, place or self._tap

    def release_all(self) -> None:
        self.keyboard.release_all()
        self.point(None)

    def advance(self, seconds: float) -> None:
        self.clock += seconds
        before, due = self.frame, ceil(self.clock * self.mission.sim.rate - 1e-6)
        while not self.ended and self.frame < due:
            controls = self.keyboard.next_frame()
            place, self._tap = self._pointer or self._tap, None
            if self.kind.pointer and place:
                controls |= dict(zip(self.kind.pointer, (1.0, *place), strict=True))
            given = {name: np.array([value]) for name, value in controls.items()}
            cues = cues_for(self.kind.controls, np.zeros(1), given)
            settled = self.keyboard.settled and place == self._pointer
            self._simulation.advance(cues, due if settled else self.frame + 1)
        if self.frame > before:
            self._note_present(before)

    def lately(self) -> Flight:
        """Return enough of the flight so far to paint its present."""
        origin, columns, events = (
            self._run.marked(_BY_HAND),
            self.kind.columns,
            self._simulation.events(),
        )
        return Flight(self.mission, self._rows, Verdict("STOPPED"), origin, columns, events)

    def flight(self, origin: ByHand = _BY_HAND) -> Flight:
        """End the attempt, and return its whole flight."""
        return with_rules(self._run.flight(origin))

    def _note_present(self, before: int) -> None:
        newest = int(self._rows["frame"].searchsorted(before))
        first = newest if self.kind.several_rows else max(newest + 2 - _MOST_ROWS, 0)
        kept = {name: values[first:] for name, values in self._rows.items()}
        self._rows = concatenate([kept, self._simulation.present()])
        for name in self.kind.stored_controls:  # a row holds the controls that follow it
            self._rows[name][newest - first :] = self._rows[name][-1]


def scene_of(mission: Mission, backend: Backend) -> Flight:
    """Return a flight from which a painter can lay out the mission's scenery.

    An engine that does not tell its terrain shows where the ground is only when a craft gets there,
    so one is dropped first.
    """
    attempt = Attempt(mission, backend)
    start = attempt.lately()
    if not mission.for_engine or engine_ground(start.origin) or mission.kind != "lander":
        return start
    try:
        attempt.advance(_LONGEST_FALL / mission.sim.rate)
    except EngineError:  # a pilot may never meet this fault, and is told of it if they do
        backend.close()
        return start
    return attempt.lately()
