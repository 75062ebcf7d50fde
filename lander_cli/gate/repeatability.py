"""Whether an engine agrees with itself. If it does not, no change is to blame for a drift."""

from collections.abc import Callable
from dataclasses import replace

from lander_cli.backends.engine import Engine
from lander_cli.comparison.flights import explain
from lander_cli.flight.model import Flight
from lander_cli.flight.tolerance import Tolerance


def disagreement(
    engine: Engine, fly: Callable[[Engine], Flight], first: Flight, tolerance: Tolerance
) -> str | None:
    """Fly again in a new process, and describe any difference from the `first` flight.

    If two new processes agree with each other, the first one must have kept something from an
    earlier flight.
    """
    with engine.afresh() as fresh:
        second = fly(fresh)
    if (place := difference(first, second, tolerance)) is None:
        return None
    if first.origin.protocol == 2:
        with engine.afresh() as fresh:
            if difference(second, fly(fresh), replace(tolerance, atol={}, rtol={})) is None:
                return f"the engine keeps state between flights: a new process differs {place}"
    return f"the engine is not deterministic: the same controls again differ {place}"


def difference(a: Flight, b: Flight, tolerance: Tolerance) -> str | None:
    """Say where two flights differ, or return None if they agree."""
    result = explain("", a, b, tolerance)
    if result.passed:
        return None
    if divergence := result.first_divergence:
        return f"from frame {divergence.frame}, in {divergence.column}"
    return f"at frame {len(a) - 1}, in its verdict or its events"
