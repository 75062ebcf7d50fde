"""Many flights of one mission as arrays: how a kind flies them, and how it judges them."""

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
from lander_cli.rules.watch import Watch

Arrays = Frames  # but each entry is a flight, not a frame


class Tally(NamedTuple):
    """The verdicts on many flights. Each array has one entry a flight."""

    outcome: NDArray[Any]  # indexes into `SweepSupport.outcomes`
    broken: Arrays  # for each reason, the flights that it applies to
    columns: Arrays  # floats (NaN where there is nothing to measure) and flags, by column name
    slack: Floats  # the tightest margin as a share of its limit; it ranks the worst flights
    kept: Any = True  # the flights that kept every rule, and whose pilot did not fail


class Fleet(Protocol):
    """Flights that advance together. One that has ended, or could not start, waits."""

    def advance(self, cues: Cues | None, frames: int) -> int:
        """Take up to this many frames of each flight, and return how many go on.

        The cues are `for_fleet`. With none, the built-in pilot flies.
        """

    def hold(self, control: str, values: Floats) -> None:
        """Set a control of each flight that goes on. Under `NO_CUES` it stays as it is."""

    def going(self) -> NDArray[np.bool_]: ...

    def sensed(self) -> Arrays:
        """Return new arrays of the columns, as each flight's sensors read them now."""

    def endings(self) -> Arrays:
        """Return what a judge needs: each flight's last row, and whatever the kind adds, such as
        the touchdown or the peak speed.
        """

    def invalid(self) -> Arrays:
        """Return, for each key that can make a flight invalid, the flights that it did."""


@dataclass(frozen=True)
class SweepSupport:
    """A kind's functions for sweeps. Each varied key of their mission may hold an array."""

    outcomes: tuple[str, ...]
    spreads: tuple[str, ...]  # columns whose percentiles are reported, besides each `margin_*`
    ending_of: Callable[[Frames, Sequence[Event]], dict[str, Any]]  # of one flight, as numbers
    tally: Callable[[Any, Arrays], Tally]  # judges endings
    # Whether flights that differ in just these keys can be one fleet.
    can_batch: Callable[[Any, Collection[str]], bool]
    # Starts this many flights. The watch is shown every row but the last of each.
    fleet: Callable[[Any, int, Watch], Fleet]
    # Whether a compiled fleet then runs without the GIL, so that threads can share the work.
    flies_in_vectors: Callable[[Any], bool] = lambda _: False
    # Takes a mission with arrays, their keys and the number of flights. Returns it with whatever
    # follows from those keys and, for each key that this finds invalid, the flights that it is in.
    resolve: Callable[[Any, Collection[str], int], tuple[Any, Arrays]] = lambda m, *_: (m, {})
    # The most flights that memory allows in one fleet, given each varied key's values.
    most_together: Callable[[Any, Arrays], int] = lambda *_: sys.maxsize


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
