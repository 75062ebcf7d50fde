"""Verdicts on imported logs, with their estimated values, unknown craft and own verdicts."""

from collections.abc import Mapping
from dataclasses import replace

from lander_cli.model.settings import Mission, limits_of, setting
from lander_cli.model.verdict import Check, Verdict


def limits_within(verdict: Verdict, mission: Mission, sizes: Mapping[str, float]) -> list[Check]:
    """Return the checks that would turn if a column were off at touchdown by its size."""
    reach = {name: sizes.get(limit.measure, 0.0) for name, limit, _ in limits_of(mission)}
    return [
        check
        for check in verdict.checks
        if check.margin is not None and abs(check.margin) < reach.get(check.name, 0.0)
    ]


def allow_for_uncertainty(
    verdict: Verdict, mission: Mission, uncertainty: Mapping[str, float] | None
) -> Verdict:
    """Leave unjudged each limit that lies within the uncertainty of the column that it bounds.

    Such a check keeps its value and margin, but is no longer a reason. The outcome stays that of
    the best estimate.
    """
    if not uncertainty:
        return verdict
    doubtful = {check.name for check in limits_within(verdict, mission, uncertainty)}
    return replace(
        verdict,
        reasons=tuple(reason for reason in verdict.reasons if reason not in doubtful),
        checks=tuple(replace(c, passed=None) if c.name in doubtful else c for c in verdict.checks),
    )


def for_unknown_craft(verdict: Verdict) -> Verdict:
    """A log without a mission has neither the default craft nor its gravity, so it cannot tip."""
    tipped = verdict.reasons == ("tipped",)
    return replace(verdict, outcome="LANDED", reasons=()) if tipped else verdict


def with_logged_outcome(
    verdict: Verdict, mission: Mission, outcome: str | None, reason: str | None
) -> Verdict:
    """No limit undoes a crash that the log reports.

    Any other outcome is a simulator's, by its own rules. Only limits that were changed from their
    defaults apply besides.
    """
    if outcome is None:
        return verdict
    if outcome == "CRASHED":
        return replace(verdict, outcome=outcome, reasons=verdict.reasons or (reason or "reported",))
    usual = type(setting(mission, "limits"))()
    checks = tuple(c for c in verdict.checks if c.limit != getattr(usual, c.name, c.limit))
    reasons = tuple(check.name for check in checks if check.passed is False)
    return replace(
        verdict, outcome="CRASHED" if reasons else outcome, reasons=reasons, checks=checks
    )


def is_only_likely(verdict: Verdict) -> bool:
    """Whether the outcome hangs on a limit that lies within the uncertainty."""
    return not verdict.reasons and any(
        check.passed is None and check.margin is not None for check in verdict.checks
    )
