"""The page's words: a mission's goal, how to read its picture, and the result of an attempt."""

from typing import Any

from lander_cli.flight.model import Flight
from lander_cli.model.settings import Mission
from lander_cli.rules.mission_rules import SCORE, Rule, rules_of
from lander_cli.text import number
from lander_cli.video.guides import guide_for
from lander_cli.video.overlay.card import card_rows

_ENGINE_NOTES = (
    "The game's own columns are in its own units. The mission's limits are only measured.",
    "Only the engine knows which keys it reads, so only those that you wrote can be tuned.",
)


def briefing(mission: Mission) -> dict[str, Any]:
    """Return the `goal` in a sentence, the `terms` that it has to meet, and `notes` on the view."""
    goal, terms, units, notes = guide_for(mission)
    if mission.for_engine:
        goal = "Play by the game's own rules: its engine gives the verdict."
        terms, notes = [], list(_ENGINE_NOTES)
    terms.append(f"The attempt ends after {number(mission.sim.max_time, 's')}")
    terms += map(_rule_term, rules_of(mission))
    if mission.expect != _success(mission):
        terms.append(f"To pass, this mission expects the outcome {mission.expect}")
    return {"goal": goal, "terms": terms, "notes": [units, *notes]}


def result_of(flight: Flight) -> dict[str, Any]:
    """Return what the page lists of an attempt."""
    mission, rows = flight.mission, card_rows(flight)
    first_check = len(rows) - len(flight.checks)
    # An engine gives a reason for a success too.
    succeeded = flight.outcome == _success(mission)
    reasons = [row._replace(passed=succeeded) for row in rows[:first_check]]
    checks = [
        row._replace(passed=None) if mission.for_engine and check not in flight.rules else row
        for check, row in zip(flight.checks, rows[first_check:], strict=True)
    ]
    return {
        "outcome": flight.outcome,
        "passed": flight.passed,
        "expected": None if mission.expect == _success(mission) else mission.expect,
        "duration": flight.duration,
        "score": None if mission.score is None else number(flight.score),
        "limits": [row._asdict() for row in (*reasons, *checks)],
    }


def _rule_term(rule: Rule) -> str:
    if rule.key == SCORE:
        return f"Score, the higher the better: {rule.text}"
    return f"{'Always' if rule.always else 'At the end'}: {rule.text} ({rule.name})"


def _success(mission: Mission) -> str:
    return str(type(mission).model_fields["expect"].default)
