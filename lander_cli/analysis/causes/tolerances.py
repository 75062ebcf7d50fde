"""The tolerance that would pass a flight which differs by rounding alone."""

from lander_cli.analysis.causes.cause import rounded_up
from lander_cli.flight.model import Flight
from lander_cli.gate.results import Result


def least_atol(result: Result, expected: Flight, actual: Flight) -> float | None:
    """Return the least `--atol` of one digit that covers every error, if the rest is the same."""
    errors = [error.error for error in result.largest_errors]
    old, new = ([event.name for event in flight.events] for flight in (expected, actual))
    if result.flipped or len(expected) != len(actual) or old != new or None in errors:
        return None
    return rounded_up(max(filter(None, errors), default=1e-16))
