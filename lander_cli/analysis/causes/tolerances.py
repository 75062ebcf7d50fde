"""The tolerance that would pass a flight which differs by rounding alone."""

from lander_cli.analysis.causes.cause import rounded_up
from lander_cli.comparison.comparison import Comparison
from lander_cli.flight.model import Flight


def least_atol(comparison: Comparison, expected: Flight, actual: Flight) -> float | None:
    """Return the least `--atol` of one digit that covers every error, if the rest is the same."""
    errors = [error.error for error in comparison.largest_errors]
    old, new = ([event.name for event in flight.events] for flight in (expected, actual))
    if comparison.flipped or len(expected) != len(actual) or old != new or None in errors:
        return None
    return rounded_up(max(filter(None, errors), default=1e-16))
