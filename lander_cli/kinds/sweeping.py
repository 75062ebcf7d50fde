"""What a sweep asks of a kind: to fly many cases at once, and to judge them as arrays."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lander_cli.kinds.cues import Cues
from lander_cli.kinds.protocol import Column
from lander_cli.kinds.verdict import Check
from lander_cli.numerics.jit import Floats

Arrays = Mapping[str, NDArray[Any]]


class Tally(NamedTuple):
    """The verdicts of many flights. Each array has one entry a flight."""

    outcome: NDArray[Any]  # indexes into `Sweeping.outcomes`
    broken: Arrays  # for each reason, the flights that it applies to
    columns: Arrays  # floats (NaN where there is nothing to measure) and flags, by column name
    slack: Floats  # the tightest margin as a share of its limit; it ranks the worst flights


@dataclass(frozen=True)
class Sweeping:
    """A mission given to these may hold an array, with a value a flight, for each batched key."""

    outcomes: tuple[str, ...]
    # Whether flights that differ in just these keys can be flown by `fly`, rather than one by one.
    can_batch: Callable[[Any, Collection[str]], bool]
    # Whether compiled `fly` then spends its time without the GIL, so that threads will do.
    side_by_side: Callable[[Any], bool]
    # (mission, cues or None for the built-in pilot, count) -> each flight's last row; and for each
    # key to blame, the flights that could not be flown.
    fly: Callable[[Any, Cues | None, int], tuple[Arrays, Arrays]]
    tally: Callable[[Any, Arrays], Tally]  # from each flight's last row
    spreads: tuple[str, ...]  # columns whose percentiles are reported, besides each `margin_*`
    # What `fly` would give for a flight that was flown alone, if that is more than its last row.
    ending: Callable[[Arrays], Arrays] = lambda frames: {k: v[-1:] for k, v in frames.items()}


def all_within(keys: Collection[str], tables: Collection[str]) -> bool:
    return all(key.partition(".")[0] in tables for key in keys)


def table_of(fields: Iterable[Any], count: int) -> Floats:
    """A row for each flight, from fields that are each one number or an array."""
    columns = list(fields)
    table = np.empty((count, len(columns)))
    for index, column in enumerate(columns):
        table[:, index] = column
    return table


def last_rows(columns: Iterable[Column], states: Floats) -> Arrays:
    """From a state for each flight, which begins with its columns."""
    return {column.name: states[:, index] for index, column in enumerate(columns)}


def slack_of(check: Check, size: Any) -> Any:
    """Its margins, as shares of a size that may be 0."""
    return np.asarray(check.margin) / np.where(size > 0.0, size, 1.0)
