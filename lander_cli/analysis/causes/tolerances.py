"""What rounding may cover, and the tolerance that would pass a flight which differs by it alone."""

import numpy as np

from lander_cli.analysis.causes.cause import rounded_up
from lander_cli.comparison.comparison import Comparison
from lander_cli.flight.model import Flight
from lander_cli.numerics.jit import Floats

_COARSE_DECIMALS = 2  # a column with no more than these moves in whole steps, as pixels do
_LARGEST_ATOL = 0.09  # a larger one could let a pixel or a count through


def by_whole_steps(old: Floats, new: Floats) -> bool:
    """Whether a count, or a position in pixels, differs by one or more. A start may lie between."""
    coarse = any((np.round(side, _COARSE_DECIMALS) == side)[1:].all() for side in (old, new))
    return coarse and bool((abs(new - old)[1:] > 0.99 * 10.0**-_COARSE_DECIMALS).any())


def least_atol(comparison: Comparison, expected: Flight, actual: Flight) -> float | None:
    """Return the least `--atol` of one digit that covers every error, if the rest is the same."""
    errors = [error.error for error in comparison.largest_errors]
    old, new = ([event.name for event in flight.events] for flight in (expected, actual))
    if comparison.flipped or len(expected) != len(actual) or old != new or None in errors:
        return None
    atol = rounded_up(max(filter(None, errors), default=1e-16))
    return atol if atol <= _LARGEST_ATOL else None
