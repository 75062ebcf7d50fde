"""What a sweep needs from a kind: to simulate many cases at once, and to judge them as arrays."""

import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from lander_cli.model.schema import Column, Event, Frames
from lander_cli.model.verdict import Check
from lander_cli.numerics.jit import Floats
from lander_cli.physics.cues import Cues
from lander_cli.rules.interpreter import Rules

Arrays = Frames  # but each entry is a flight, not a frame


class Tally(NamedTuple):
    """The verdicts on many flights. Each array has one entry a flight."""

    outcome: NDArray[Any]  # indexes into `SweepSupport.outcomes`
    broken: Arrays  # for each reason, the flights that it applies to
    columns: Arrays  # floats (NaN where there is nothing to measure) and flags, by column name
    slack: Floats  # the tightest margin as a share of its limit; it ranks the worst flights
    kept: Any = True  # the flights that kept every rule, and whose pilot did not fail


class PilotedFleet(Protocol):
    """Many flights that advance together, each under its own controls. One that has ended waits."""

    def sensed(self) -> Arrays:
        """Return new arrays of the columns, as each flight's sensors read them now."""

    def set(self, control: str, values: Floats) -> None: ...

    def going(self) -> NDArray[np.bool_]: ...

    def advance(self, until: int) -> bool:
        """Simulate up to this frame, and return whether any flight goes on."""

    def endings(self) -> tuple[Arrays, Arrays]:
        """Return what `SweepSupport.simulate` does."""


@dataclass(frozen=True)
class SweepSupport:
    """A kind's functions for sweeps. Each varied key of their mission may hold an array.

    An *ending* is all that judging needs of a flight: its last row, and whatever the kind adds,
    such as the touchdown or the peak speed.
    """

    outcomes: tuple[str, ...]
    # Whether flights that differ in just these keys can go to `simulate` together.
    can_batch: Callable[[Any, Collection[str]], bool]
    # Whether compiled `simulate` then runs without the GIL, so that threads can share the work.
    uses_simd: Callable[[Any], bool]
    # Takes the mission, the cues (None for the built-in pilot), the number of flights, and rules
    # whose `least` it lowers by every row but the last. Returns the endings and, for each key that
    # can make a flight invalid, the flights that it did.
    simulate: Callable[[Any, Cues | None, int, Rules], tuple[Arrays, Arrays]]
    ending_of: Callable[[Frames, Sequence[Event]], dict[str, Any]]  # of one flight, as numbers
    tally: Callable[[Any, Arrays], Tally]  # judges endings
    spreads: tuple[str, ...]  # columns whose percentiles are reported, besides each `margin_*`
    # Takes what `simulate` does but the cues, and starts the flights for a batched pilot to fly.
    piloted: Callable[[Any, int, Rules], PilotedFleet] | None = None
    # Takes a mission with arrays, their keys and the number of flights. Returns it with whatever
    # follows from those keys and, for each key that this finds invalid, the flights that it is in.
    resolve: Callable[[Any, Collection[str], int], tuple[Any, Arrays]] = lambda m, *_: (m, {})
    # The most flights with these keys that memory allows in one batch.
    most_together: Callable[[Any, Collection[str]], int] = lambda *_: sys.maxsize


def table_of(fields: Iterable[Any], count: int) -> Floats:
    """Return a row for each flight, from fields that are each one number or an array."""
    columns = list(fields)
    if np.ndarray not in map(type, columns):
        return np.array([columns], np.float64).repeat(count, axis=0)
    table = np.empty((count, len(columns)))
    for index, column in enumerate(columns):
        table[:, index] = column
    return table


def columns_in(columns: Iterable[Column], states: Floats) -> Arrays:
    """Name the first slots of each state, which hold the columns."""
    return {column.name: states[:, index] for index, column in enumerate(columns)}


def slack_of(check: Check, size: Any) -> Any:
    """Return a check's margins as shares of `size`, which may be 0."""
    return np.asarray(check.margin) / np.where(size > 0.0, size, 1.0)
