"""Flies one flight with a Python pilot, and keeps what it logs."""

from collections.abc import Callable, Iterator, Mapping
from math import isfinite, nan
from types import SimpleNamespace
from typing import Any

import numpy as np

from lander_cli.controls.briefing import briefed, warn_of_unread_params
from lander_cli.controls.pilot import Pilot, is_batched
from lander_cli.controls.pilot_guard import PilotGuard, current_policy
from lander_cli.errors import PilotError, Terminated, quoted, suggest, warn
from lander_cli.model.schema import Column, Control
from lander_cli.model.settings import Mission, Sim
from lander_cli.numerics.jit import Floats
from lander_cli.physics.cues import Cues, make_cues
from lander_cli.physics.kind import Kind, Simulation
from lander_cli.rules.mission_rules import touchdown_columns

LOG = "log"
MAX_SIGNALS, MAX_NAME, LARGEST_SIGNAL = 50, 100, 1e100
_PLAIN = frozenset((float, int))


class Briefed:
    """A pilot that has been shown its mission, and has returned its `step`."""

    def __init__(self, kind: Kind[Any], mission: Mission, pilot: Pilot) -> None:
        self.kind, shown = kind, briefed(mission)
        self.guard = PilotGuard(f"pilot {mission.pilot}")
        self.controls = {control.name: control for control in kind.controls}
        self._signals: set[str] = set()
        # A signal must not take the place of anything that a rule or the score can read.
        self._taken = [*(kind.all_columns or kind.columns), *touchdown_columns(mission)]
        with self.guard.call("before the flight"):
            self.step = pilot(shown)
        if not callable(self.step):
            remedy = "A pilot takes the mission and returns step(state)."
            raise PilotError(
                f"returned {quoted(self.step)}, not a function", self.guard.where, remedy
            )

    def error(self, frame: int, cause: str, remedy: str) -> PilotError:
        return PilotError(cause, f"{self.guard.where}, frame {frame}", remedy)

    def settings(self, answer: object, frame: int) -> Iterator[tuple[Control, Any]]:
        """Yield each control that an answer sets, with its value as it was given."""
        if not isinstance(answer, Mapping):
            cause = f"step returned {quoted(answer)}"
            raise self.error(frame, cause, 'Return a mapping: {"throttle": 0.5}.')
        for name, value in answer.items():
            if control := self.controls.get(name):
                if control.steers in answer:
                    raise self.error(frame, f"sets both {name} and {control.steers}", "Keep one.")
                yield control, value
            elif name != LOG:
                needs = self.kind.lacking_controls.get(name)
                remedy = f"It needs {needs}." if needs else suggest(str(name), self.controls)
                raise self.error(frame, f"unknown control {quoted(name)}", remedy)

    def logged(self, log: object, frame: int) -> Iterator[tuple[str, Any]]:
        """Yield each signal of an answer's log, with its value as it was given, or NaN for None."""
        signals = self._signals
        if not isinstance(log, Mapping) or self.kind.several_rows:
            remedy = 'For a lander or a rover, return "log": {"tgo": 3.5}.'
            raise self.error(frame, f"cannot log {quoted(log)}", remedy)
        for name, value in log.items():
            if name not in signals:
                valid = isinstance(name, str) and 0 < len(name) <= MAX_NAME and name.isprintable()
                cause = f"cannot log under the name {quoted(name)}"
                if not valid or len(signals) == MAX_SIGNALS:
                    remedy = f"Use up to {MAX_SIGNALS} names of {MAX_NAME} characters."
                    raise self.error(frame, cause, remedy)
                if any(name == column.name for column in self._taken):
                    remedy = f"The flight has a value of that name. Use another, such as my_{name}."
                    raise self.error(frame, cause, remedy)
                signals.add(name)
            yield name, nan if value is None else value

    def bad_signal(self, name: str, value: object, frame: int) -> PilotError:
        return self.error(frame, f"logs {name} = {quoted(value)}", "Log a finite number, or None.")


def next_decision(sim: Sim, frame: int) -> int:
    """Return the first frame after this one on which a Python pilot decides."""
    if sim.pilot_rate is None or sim.pilot_rate >= sim.rate:
        return frame + 1
    count = int(frame * sim.pilot_rate / sim.rate)
    while (due := sim.frame_at(min(count / sim.pilot_rate, 1e9 / sim.rate))) <= frame:
        count += 1
    return int(due)


class PilotDriver:
    def __init__(self, kind: Kind[Any], mission: Mission, pilot: Pilot) -> None:
        self._pilot, self._mission = Briefed(kind, mission, pilot), mission
        self._batched, self._warned = is_batched(pilot), False
        # The controls in force are one cue, which fires again at each decision.
        first = [0.0 if control.steers is None else nan for control in kind.controls]
        self._cue = make_cues(np.zeros(1, np.int64), np.array([first]))
        self._held: Any = self._cue.values[0].data
        self._places = {control.name: at for at, control in enumerate(kind.controls)}
        self._helpers = {c.steers: self._places[c.name] for c in kind.controls if c.steers}
        self._log: dict[str, dict[int, float]] = {}  # each signal's values, by frame
        self._names: set[str] = set()
        self._targets: list[tuple[str, int, float, float, int | None]] = []

    def drive(self, simulation: Simulation, until: int) -> None:
        guard, step, fired = self._pilot.guard, self._pilot.step, self._cue.fired.data
        sensed, advance = simulation.sensed, _stepper(simulation, self._cue)
        sim = self._mission.sim
        frame, until = simulation.frame, min(until, sim.last_frame)
        ended, every_frame = simulation.ended, sim.pilot_rate is None
        beacon, mark = guard.beacon, guard.mark
        with guard.timed():
            while not ended and frame < until:
                state = SimpleNamespace(**(_as_arrays(sensed()) if self._batched else sensed()))
                try:
                    beacon[0] = mark
                    answer = step(state)
                    beacon[0] = 0
                except BaseException as error:
                    guard.blame(error, f"at frame {frame}")
                if Terminated.received or guard.overdue:
                    guard.check(f"at frame {frame}")
                self._take(answer, frame)
                frame = frame + 1 if every_frame else min(next_decision(sim, frame), until)
                fired[0] = 0
                ended = advance(frame)
        guard.check(f"at frame {simulation.frame}")

    def finish(self, rows: int) -> dict[Column, Floats]:
        """Warn of unread `params`, and return the log. A value holds until the next is logged."""
        warn_of_unread_params(self._mission, current_policy(), self._pilot.guard.where)
        signals = {}
        for name, values in self._log.items():
            latest = np.searchsorted(list(values), np.arange(rows), side="right")
            signals[Column(name, role="signal")] = np.array([nan, *values.values()])[latest]
        return signals

    def _take(self, answer: Any, frame: int) -> None:
        held = self._held
        if type(answer) is not dict or answer.keys() != self._names:
            self._read_names(answer, frame)
        for name, at, low, high, helper in self._targets:
            value = answer[name]
            if type(value) in _PLAIN and low <= value <= high:
                held[at] = value
            else:
                held[at] = self._in_range(self._pilot.controls[name], value, frame)
            if helper is not None:
                held[helper] = nan
        if LOG in answer and LOG not in self._places:
            self._note(answer[LOG], frame)

    def _read_names(self, answer: Any, frame: int) -> None:
        """Check an answer's names, which are mostly those of the last, and note where each goes."""
        self._targets = [
            (c.name, self._places[c.name], c.low, c.high, self._helpers.get(c.name))
            for c, _ in self._pilot.settings(answer, frame)
        ]
        self._names = set(answer)

    def _in_range(self, control: Control, value: Any, frame: int) -> float:
        if (number := _number(value)) is None or not isfinite(number):
            cause = f"{control.name} is {quoted(value)}"
            raise self._pilot.error(frame, cause, "Return a finite number.")
        clamped = min(max(number, control.low), control.high)
        if clamped != number and not self._warned:
            self._warned = True
            warn(
                f"{self._pilot.guard.where}, frame {frame}: {control.name} {number:g} was clamped "
                f"to {clamped:g}; later values out of range are clamped too"
            )
        return clamped

    def _note(self, log: object, frame: int) -> None:
        for name, value in self._pilot.logged(log, frame):
            if (number := _number(value)) is None or abs(number) > LARGEST_SIGNAL:
                raise self._pilot.bad_signal(name, value, frame)
            self._log.setdefault(name, {})[frame] = number


def _stepper(simulation: Simulation, cues: Cues) -> Callable[[int], bool]:
    """Return a function that advances to a frame under these cues, and returns `ended`."""
    if own := getattr(simulation, "stepper", None):  # a quicker way to the same result
        return own(cues)  # type: ignore[no-any-return]

    def advance(until: int) -> bool:
        simulation.advance(cues, until)
        return simulation.ended

    return advance


def _as_arrays(row: Mapping[str, Any]) -> dict[str, Any]:
    return {name: np.array([v]) if np.isscalar(v) else v for name, v in row.items()}


def _number(value: Any) -> float | None:
    """Convert a number, or an array of one. Returns None for anything else."""
    try:
        number = value.item() if isinstance(value, np.ndarray) else value
        return None if isinstance(number, str | bytes) else float(number)
    except (TypeError, ValueError, OverflowError):
        return None
