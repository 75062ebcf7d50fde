"""One flight on an engine, as a `Simulation` that every driver can fly."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from pydantic_core import to_json

from lander_cli.backends.engines.channel import Channel
from lander_cli.backends.engines.greeting import PROTOCOL, Greeting
from lander_cli.backends.engines.rows import EngineRows
from lander_cli.backends.engines.shadow import Shadow
from lander_cli.errors import InvalidMission, warn
from lander_cli.flight.engine_kind import engine_kind
from lander_cli.flight.engine_verdict import engine_verdict
from lander_cli.flight.model import Flight
from lander_cli.flight.origin import EngineRun, Origin
from lander_cli.missions.loader import portable
from lander_cli.model.schema import Event, Frames
from lander_cli.model.settings import EXACT_INTEGER, Mission
from lander_cli.model.verdict import Verdict
from lander_cli.numerics.jit import Floats, as_memoryviews
from lander_cli.physics.cues import Cues, are_conditional, due_cue

_LONGEST_STEP = 2048  # frames in one message


class EngineSimulation:
    verdict: Verdict | None = None

    def __init__(self, channel: Channel, greeting: Greeting, mission: Mission) -> None:
        if abs(mission.seed) >= EXACT_INTEGER:
            cause = f"cannot be {mission.seed} for an engine: JavaScript would round it"
            where, remedy = f"mission {mission.name}: seed", "Keep it below 2^53 in size."
            raise InvalidMission(cause, where, remedy).with_key("seed")
        if not mission.for_engine:
            mission = mission.model_copy(update={"engine_protocol": PROTOCOL})
        self.mission, self._greeting = portable(mission), greeting
        self.kind = engine_kind(mission.kind, greeting.columns, greeting.ranges)
        self._last_frame, self._names = mission.sim.last_frame, self.kind.stored_controls
        self._rows = EngineRows(channel.program, greeting, self.kind.outcomes)
        self._keys = ("frame", *self._rows.names, *self._names)
        self._has_sensors = getattr(mission, "faults", None) is not None
        self._sent: list[list[float]] = []  # the controls of each frame
        # The values in force, helpers included. A control that nothing sets is 0, if it can be.
        self._held = [np.nan if control.steers else 0.0 for control in self.kind.controls]
        self._controls = self._within_range(self._held)
        self._channel = channel
        channel.allow(channel.program.timeout)
        self._rows.ask(channel, b'{"start":%b}\n' % self.mission.model_dump_json().encode(), 1)

    @property
    def frame(self) -> int:
        return len(self._sent)

    @property
    def ended(self) -> bool:
        return self._rows.outcome is not None or len(self._sent) >= self._last_frame

    def row(self) -> dict[str, Any]:
        values = (len(self._sent), *self._rows.values[-1], *self._controls)
        return dict(zip(self._keys, values, strict=True))

    def present(self) -> Frames:
        return {
            c.name: np.array([v], c.dtype)
            for c, v in zip(self.kind.columns, self.row().values(), strict=True)
        }

    def sensed(self) -> dict[str, Any]:
        return self._shadow.sensed(self.row()) if self._has_sensors else self.row()

    def advance(self, cues: Cues | None, until: int) -> None:
        until = min(until, self._last_frame)
        if cues is None:
            self._shadow.require_pilot()
        elif until > self.frame + 1 and not are_conditional(cues) and self._is_fixed(cues):
            self._advance_blind(cues, until)
        if cues and are_conditional(cues):
            cues = as_memoryviews(cues)
        while self._rows.outcome is None and len(self._sent) < until:
            self._step([self._react(cues)])

    def frames(self) -> Frames:
        states = np.array(self._rows.values, np.float64).T
        controls = np.array([*self._sent, self._controls], np.float64).T
        columns = (np.arange(len(self._rows.values)), *states, *controls)
        return dict(zip(self._keys, map(np.ascontiguousarray, columns), strict=True))

    def events(self) -> tuple[Event, ...]:
        return tuple(self._rows.events)

    @property
    def simulation(self) -> "EngineSimulation":
        return self

    def marked(self, origin: Origin) -> Origin:
        return replace(origin, engine=self._said())

    def flight(self, origin: Origin) -> Flight:
        """Return the flight so far, and warn of anything doubtful in it."""
        columns, frames, entities = self._rows.record(self.kind.columns, self.frames())
        events = self.events()
        said = self._said(*self._remarks(frames))
        for note in said.notes:
            warn(f"{self.mission.name}: {note}")
        verdict = engine_verdict(self.mission, said, columns, frames, events)
        return Flight(
            self.mission, frames, verdict, replace(origin, engine=said), columns, events, entities
        )

    def _said(self, *notes: str) -> EngineRun:
        rows, ranges = self._rows, self._greeting.ranges
        return EngineRun(
            PROTOCOL,
            rows.outcome,
            rows.reason,
            ranges,
            rows.ground or (),
            notes,
            self._greeting.rest,
        )

    @cached_property
    def _shadow(self) -> Shadow:
        return Shadow(self.mission, self.kind.columns)

    def _is_fixed(self, cues: Cues) -> bool:
        """Whether no helper is on, now or later."""
        count = len(self._names)
        return bool(np.isnan(cues.values[:, count:]).all() and np.isnan(self._held[count:]).all())

    def _advance_blind(self, cues: Cues, until: int) -> None:
        """Send controls that do not depend on the state, many frames at a time."""
        due_at, count = np.maximum.accumulate(cues.frames), len(self._names)
        lows, highs = (np.array([ends[side] for ends in self._greeting.ranges]) for side in (1, 2))
        while not self.ended and (start := self.frame) < until:
            first = int(cues.fired[0])
            frames = np.arange(start, min(until, start + _LONGEST_STEP))
            fired = np.maximum(due_at.searchsorted(frames, side="right"), first)
            values = np.vstack((self._held, cues.values[first : fired[-1]]))[fired - first]
            self._step(np.clip(values[:, :count], lows, highs).tolist())
            last = self.frame - start - 1
            self._held, cues.fired[0] = values[last].tolist(), fired[last]

    def _react(self, cues: Cues | None) -> list[float]:
        """Return this frame's controls."""
        if cues is None:
            chosen = self._shadow.controls(self.row(), None)
            return self._within_range([chosen.get(name, 0.0) for name in self._names])
        row: Any = list(self.row().values()) if are_conditional(cues) else None
        if (cue := due_cue(cues, 0, len(self._sent), row)) >= 0:
            self._held = [float(cues.values[cue, at]) for at in range(len(self._held))]
        values = self._within_range(self._held)
        for at in range(len(values), len(self._held)):
            if (target := self._held[at]) == target:
                helper = self.kind.controls[at]
                steered = self._names.index(helper.steers or "")
                chosen = self._shadow.controls(self.row(), {helper.name: target})
                values[steered] = chosen[self._names[steered]]
                values = self._within_range(values)
        return values

    def _within_range(self, values: list[float]) -> list[float]:
        pairs = zip(values, self._greeting.ranges, strict=False)
        return [low if v < low else high if v > high else v for v, (_, low, high) in pairs]

    def _step(self, frames: list[list[float]]) -> None:
        """Send the controls of some frames, and keep those that the engine used."""
        step = dict(zip(self._names, zip(*frames, strict=True), strict=True))
        if patience := self._channel.program.patience:
            self._channel.allow(min(patience, self._channel.program.timeout))
        try:
            self._rows.ask(self._channel, b'{"step":%b}\n' % to_json(step), len(frames))
        finally:  # after a failure too, the rows so far are a flight
            self._sent += frames[: len(self._rows.values) - 1 - len(self._sent)]
            self._controls = self._sent[-1] if self._sent else self._controls

    def _remarks(self, frames: Frames) -> list[str]:
        step = other_step(frames["t"], rate := self.mission.sim.rate)
        if not step or np.ptp(np.diff(frames["t"][:-1])) > 0.01 * step:  # no rate suits uneven rows
            return []
        apart = f"its rows are {step:.4g} s apart, but sim.rate is {rate:g}"
        return [f"{apart}, so sim.max_time keeps the wrong time"]


def other_step(t: Floats, rate: float) -> float | None:
    """Return the mean time between rows, unless it is a frame's. The last may be part of one."""
    step = float(t[-2]) / (len(t) - 2) if len(t) > 2 else 1.0 / rate
    return step if abs(step * rate - 1.0) > 0.01 else None
