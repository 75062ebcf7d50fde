"""How a flight ended, for the colours of its picture."""

from lander_cli.flight.model import Flight


def success_of(flight: Flight) -> str:
    """Return the outcome that missions of this kind usually expect."""
    return str(type(flight.mission).model_fields["expect"].default)


def succeeded(flight: Flight) -> bool:
    return flight.outcome == success_of(flight)


def breaks_a_rule(flight: Flight) -> bool:
    return any(check.passed is False for check in flight.rules)
