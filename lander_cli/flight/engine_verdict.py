"""Where an engine's own word on a flight overrules the mission's limits."""

from dataclasses import replace

from lander_cli.flight.header import Origin
from lander_cli.kinds.verdict import Verdict

AIRBORNE = "airborne"  # the reason for a flight that ended on something other than the ground


def with_engine_verdict(verdict: Verdict, origin: Origin) -> Verdict:
    """Under protocol 1 the limits decide, unless the craft struck something in the air."""
    if origin.engine_reason != AIRBORNE:
        return verdict
    return replace(verdict, outcome="CRASHED", reasons=(AIRBORNE, *verdict.reasons))
