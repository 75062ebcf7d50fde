"""Flies many cases at once under a `@lander.batched` pilot."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lander_cli.controls.pilot import Pilot
from lander_cli.controls.pilot_driver import LARGEST_SIGNAL, LOG, Briefed, next_decision
from lander_cli.errors import quoted
from lander_cli.model.schema import Control
from lander_cli.model.settings import Mission
from lander_cli.numerics.jit import Floats
from lander_cli.physics import kind_for
from lander_cli.physics.cues import NO_CUES
from lander_cli.physics.fleet import Fleet


def fly_batched(fleet: Fleet, mission: Mission, pilot: Pilot) -> None:
    """Fly every flight to its end. Raises PilotError if the pilot fails on any of them."""
    kind = kind_for(mission)
    briefed = Briefed(kind, mission, pilot)
    guard, helpers = briefed.guard, {c.steers: c.name for c in kind.controls if c.steers}
    frame, going = 0, int(fleet.going().sum())
    # Cases that have ended stay in the arrays, and whatever the pilot makes of them is unused.
    with guard.timed(), np.errstate(all="ignore"):
        while going:
            state = SimpleNamespace(**fleet.sensed())
            try:
                guard.beacon[0] = guard.mark
                answer = briefed.step(state)
                guard.beacon[0] = 0
            except BaseException as error:
                guard.blame(error, f"at frame {frame}")
            guard.check(f"at frame {frame}")
            for control, given in briefed.settings(answer, frame):
                fleet.hold(control.name, _values(briefed, control, given, fleet, frame))
                if control.name in helpers:
                    fleet.hold(helpers[control.name], np.array(np.nan))
            if LOG in answer:
                _check_log(briefed, answer[LOG], fleet, frame)
            due = min(next_decision(mission.sim, frame), mission.sim.last_frame)
            frame, going = due, fleet.advance(NO_CUES, due - frame)


def _values(pilot: Briefed, control: Control, given: Any, fleet: Fleet, frame: int) -> Floats:
    values, going = np.asarray(given), fleet.going()
    if not _are_numbers(values, len(going)):
        cause = f"{control.name} is {quoted(given)}"
        raise pilot.error(frame, cause, "Return a number, or an array with one for each case.")
    if not ((finite := np.isfinite(values)).all() or (finite | ~going).all()):
        raise pilot.error(frame, f"{control.name} is not finite", "Return a finite number.")
    return values.astype(np.float64, copy=False).clip(control.low, control.high)


def _check_log(pilot: Briefed, log: object, fleet: Fleet, frame: int) -> None:
    """A sweep keeps no signals, but a case must fail on a log that would fail it alone."""
    for name, given in pilot.logged(log, frame):
        values, going = np.asarray(given), fleet.going()
        if not _are_numbers(values, len(going)) or (going & (abs(values) > LARGEST_SIGNAL)).any():
            raise pilot.bad_signal(name, given, frame)


def _are_numbers(values: NDArray[Any], count: int) -> bool:
    return values.dtype.kind in "biuf" and values.shape in ((), (1,), (count,))
