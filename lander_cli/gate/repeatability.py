"""Whether a backend agrees with itself. If it does not, no change is to blame for a drift."""

from collections.abc import Callable
from dataclasses import replace

from lander_cli.backends.backend import Backend
from lander_cli.comparison.differences import Unrepeatable
from lander_cli.comparison.flights import compare_flights
from lander_cli.flight.model import Flight
from lander_cli.flight.tolerance import Tolerance


def disagreement(
    backend: Backend, fly: Callable[[Backend], Flight], first: Flight, tolerance: Tolerance
) -> Unrepeatable | None:
    """Fly again in a new process, and return any difference from the `first` flight.

    If two new processes agree with each other, the first one must have kept something from an
    earlier flight.
    """
    return backend.cross_check(lambda: _disagreement(backend, fly, first, tolerance))


def _disagreement(
    backend: Backend, fly: Callable[[Backend], Flight], first: Flight, tolerance: Tolerance
) -> Unrepeatable | None:
    with backend.afresh() as fresh:
        second = fly(fresh)
    if (place := where_apart(first, second, tolerance)) is None:
        return None
    with backend.afresh() as fresh:
        agree = where_apart(second, fly(fresh), replace(tolerance, atol={}, rtol={})) is None
    return Unrepeatable(agree, *place)


def where_apart(a: Flight, b: Flight, tolerance: Tolerance) -> tuple[int, str | None] | None:
    """Return the frame and, if it is in one, the column where two flights differ; or None."""
    comparison = compare_flights("", a, b, tolerance)
    if comparison.passed:
        return None
    first = comparison.first_divergence
    return (first.frame, first.column) if first else (len(a) - 1, None)
