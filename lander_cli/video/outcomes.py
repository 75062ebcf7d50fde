"""How a flight ended, for the colours of its picture."""

from lander_cli.flight.model import Flight
from lander_cli.model.verdict import RuleCheck


def success_of(flight: Flight) -> str:
    """Return the outcome that missions of this kind usually expect."""
    return str(type(flight.mission).model_fields["expect"].default)


def succeeded(flight: Flight) -> bool:
    return flight.outcome == success_of(flight)


def breaks_a_rule(flight: Flight) -> bool:
    return any(isinstance(check, RuleCheck) and check.passed is False for check in flight.checks)
