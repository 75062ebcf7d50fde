"""A flight's inputs as something to vary: a game's events, or an engine's controls."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate, cycle, islice, pairwise
from math import ceil
from random import Random
from typing import Any, Self

import numpy as np

from lander_cli.backends.games.tape import Tape
from lander_cli.flight.model import Flight
from lander_cli.flight.origin import FromTable, Played
from lander_cli.model.verdict import Verdict

_SECOND = 60  # frames, about
_PRESSES = {"keydown": "keyup", "pointerdown": "pointerup", "mousedown": "mouseup"}
_PYGAME_PRESSES = {768: 769, 1025: 1026}  # the numbers of its events of keys and buttons


@dataclass(frozen=True)
class Inputs(ABC):
    """What drives a flight, with an entry for each frame. The craft is there from frame `first`."""

    source: Flight
    frames: tuple[Any, ...]
    seed: int
    first: int = 0

    @abstractmethod
    def recording(self) -> Flight:
        """Return a flight that holds nothing true but these inputs, for a backend to replay."""

    @abstractmethod
    def idle(self, start: int, stop: int) -> Self:
        """Let go of everything over these frames."""

    @abstractmethod
    def presser(self, random: Random) -> Callable[[int, int], Self]:
        """Choose a key or a control's value. Return what holds it between two frames."""

    @abstractmethod
    def shifted(self, at: int, by: int) -> Self:
        """Make all from a frame on come later, or earlier."""

    @abstractmethod
    def frame_of(self, t: float) -> int:
        """Return a frame that is at, or somewhat after, a time of the flight."""

    def cut(self, stop: int) -> Self:
        return replace(self, frames=self.frames[: max(stop, self.first + 2)])

    def varied(self, random: Random) -> Callable[[float], Self]:
        """Choose a change. Return what makes a share of it, where 0 is none and 1 is all."""
        span = max(len(self.frames) - self.first, 2)
        # What decides an outcome lies mostly near the end.
        at = self.first + int(span * (1.0 - random.random() ** 2))
        size, sign = (
            random.choice((3, 10, 30, 100, 300)) * (0.5 + random.random()),
            random.choice((-1, 1)),
        )
        longer = self.shifted(len(self.frames), 5 * _SECOND)
        press, seed, way = longer.presser(random), random.getrandbits(31), random.random()
        if way < 0.15:
            return lambda share: replace(longer, seed=seed)
        if way < 0.3:
            return lambda share: longer.shifted(at, round(sign * size * share / 3))
        if way < 0.5:
            return lambda share: longer.idle(max(at - round(size * share), self.first), at)
        if way < 0.85:
            return lambda share: press(max(at - round(size * share), self.first), at)
        # Hold one thing from early on, for as long as it takes to meet an edge or run dry.
        start, endless = (
            self.first + int(span * random.random() ** 2),
            longer.shifted(len(self.frames), 30 * _SECOND),
        )
        held = endless.idle(start, len(endless.frames)).presser(random)
        return lambda share: held(start, start + round(share**3 * (len(endless.frames) - start)))


@dataclass(frozen=True)
class GameInputs(Inputs):
    """Each frame is a tuple of events. `presses` are the pairs of events that the corpus has."""

    presses: tuple[tuple[Any, Any], ...] = ()

    def recording(self) -> Flight:
        origin, mission = self.source.origin, self.source.mission
        assert isinstance(origin, Played)
        tape = _tape_of(self.source)
        times = [0.0, *(time for time, _ in tape.frames)]
        steps = islice(cycle(b - a for a, b in pairwise(times)), len(self.frames))
        frames = [
            (round(t, 3), list(events))
            for t, events in zip(accumulate(steps), self.frames, strict=True)
        ]
        tape = replace(tape, setup=tape.setup | {"seed": self.seed}, frames=frames)
        return replace(
            self.source, mission=tape.fitted(mission), origin=replace(origin, tape=tape.packed())
        )

    def frame_of(self, t: float) -> int:
        times = [time for time, _ in _tape_of(self.source).frames]
        # Before its craft appears, a game may be in a menu for as many frames as have no row.
        menu = max(len(times) - self.first - len(self.source), 0)
        return self.first + menu + ceil(1050 * t * len(times) / max(times[-1], 1.0))

    def idle(self, start: int, stop: int) -> Self:
        if stop <= start:
            return self
        held = {_key_of(e): e for events in self.frames[:start] for e in events if _key_of(e)}
        releases = tuple(filter(None, map(_release_of, held.values())))
        # What is not a key or a button, such as a resize, still happens.
        kept = [tuple(e for e in events if not _key_of(e)) for events in self.frames[start:stop]]
        return replace(self, frames=(*self.frames[:start], *kept, *self.frames[stop:]))._with(
            start, releases
        )

    def presser(self, random: Random) -> Callable[[int, int], Self]:
        if not self.presses:
            return self.idle
        down, up = random.choice(self.presses)

        def press(start: int, stop: int) -> Any:
            frames = (
                tuple(e for e in events if not (start <= at < stop and _key_of(e) == _key_of(down)))
                for at, events in enumerate(self.frames)
            )
            return (
                replace(self, frames=tuple(frames))._with(start, (down,))._with(stop, (up,))
                if start < stop
                else self
            )

        return press

    def shifted(self, at: int, by: int) -> Self:
        start = max(at + min(by, 0), self.first)
        crowded = tuple(event for events in self.frames[start:at] for event in events)
        frames = *self.frames[:start], *[()] * by, *self.frames[at:]
        return replace(self, frames=frames)._with(start, crowded, before=True)

    def _with(self, at: int, events: tuple[Any, ...], before: bool = False) -> Self:
        if not events or at >= len(self.frames):
            return self
        own = events + self.frames[at] if before else self.frames[at] + events
        return replace(self, frames=(*self.frames[:at], own, *self.frames[at + 1 :]))


@dataclass(frozen=True)
class EngineInputs(Inputs):
    """Each frame is a tuple of the controls' values."""

    def recording(self) -> Flight:
        flight, rows = self.source, np.arange(len(self.frames) + 1)
        values = np.array([*self.frames, self.frames[-1]], np.float64).T
        arrays = {
            "frame": rows,
            "t": rows / flight.mission.sim.rate,
            **dict(zip(flight.controls, values, strict=True)),
        }
        said = flight.origin.engine and replace(flight.origin.engine, engine_outcome=None)
        mission = flight.mission.model_copy(update={"seed": self.seed})
        columns = tuple(column for column in flight.columns if column.declared)
        arrays |= {c.name: np.zeros(len(rows), c.dtype) for c in columns if c.name not in arrays}
        return Flight(
            mission, arrays, Verdict("STOPPED"), FromTable(flight.name, engine=said), columns
        )

    def frame_of(self, t: float) -> int:
        return ceil(t * len(self.source) / max(self.source.duration, 1e-9))

    def idle(self, start: int, stop: int) -> Self:
        return self._set(
            start,
            stop,
            {at: min(max(0.0, low), high) for at, (low, high) in enumerate(self._ranges)},
        )

    def presser(self, random: Random) -> Callable[[int, int], Self]:
        low, high = self._ranges[at := random.randrange(len(self._ranges))]
        value = random.choice((low, high, high, random.uniform(low, high)))
        return lambda start, stop: self._set(start, stop, {at: value})

    def shifted(self, at: int, by: int) -> Self:
        held = self.frames[min(at, len(self.frames) - 1)]
        frames = *self.frames[: max(at + min(by, 0), 1)], *[held] * by, *self.frames[max(at, 1) :]
        return replace(self, frames=frames[: self.source.mission.sim.last_frame])

    @property
    def _ranges(self) -> list[tuple[float, float]]:
        ends = {control.name: (control.low, control.high) for control in self.source.kind.controls}
        return [ends[name] for name in self.source.controls]

    def _set(self, start: int, stop: int, values: dict[int, float]) -> Self:
        own = (
            tuple(values.get(at, v) for at, v in enumerate(each))
            for each in self.frames[start:stop]
        )
        return replace(self, frames=(*self.frames[:start], *own, *self.frames[max(stop, start) :]))


def inputs_of(flights: Sequence[Flight]) -> list[Inputs]:
    tapes = {flight: _tape_of(flight) for flight in flights if isinstance(flight.origin, Played)}
    events = (event for tape in tapes.values() for _, each in tape.frames for event in each)
    pairs = {_key_of(e): (e, up) for e in events if (up := _release_of(e)) and not e.get("repeat")}
    found: list[Inputs] = []
    for flight in flights:
        if tape := tapes.get(flight):
            frames = tuple(tuple(events) for _, events in tape.frames)
            found.append(
                GameInputs(flight, frames, tape.setup["seed"], tape.first, tuple(pairs.values()))
            )
        elif len(flight) > 2 and flight.controls:
            table = np.nan_to_num([flight.arrays[name][:-1] for name in flight.controls]).T
            found.append(
                EngineInputs(flight, tuple(map(tuple, table.tolist())), flight.mission.seed)
            )
    return found


@lru_cache(maxsize=32)
def _tape_of(flight: Flight) -> Tape:
    return Tape.unpacked(getattr(flight.origin, "tape", ""), flight.name)


def _key_of(event: Any) -> tuple[Any, ...] | None:
    """Return which key or button an event presses or releases, if it does."""
    kind, values = event.get("type"), event.get("values", {})
    if kind in (*_PRESSES, *_PRESSES.values(), "keypress"):
        return kind[:3], event.get("code"), event.get("button")
    if event.get("number") in (*_PYGAME_PRESSES, *_PYGAME_PRESSES.values()):
        return values.get("key"), values.get("button")
    return None


def _release_of(event: Any) -> Any:
    if event.get("type") in _PRESSES:
        return event | {"type": _PRESSES[event["type"]], "repeat": False}
    number = _PYGAME_PRESSES.get(event.get("number"))
    return event | {"number": number} if number else None
