"""The verdict on a flight that an engine simulated."""

from collections.abc import Sequence
from dataclasses import replace
from math import hypot
from typing import Any

import numpy as np

from lander_cli.flight.engine_kind import shared_with, standard_events, standard_frames
from lander_cli.flight.origin import EngineRun
from lander_cli.model.schema import Column, Event, Frames, first_contact_of
from lander_cli.model.settings import MAX_FRAMES, Mission, enforced_limits, limits_of, setting
from lander_cli.model.verdict import Check, Verdict
from lander_cli.physics import kind_named


def with_engine_crash(verdict: Verdict, said: EngineRun | None) -> Verdict:
    """Limits judge a flight in lander's own columns, but cannot undo its engine's crash."""
    if not (said and said.engine_reason):
        return verdict
    return replace(verdict, outcome="CRASHED", reasons=(said.engine_reason, *verdict.reasons))


def engine_verdict(
    mission: Mission,
    said: EngineRun,
    columns: Sequence[Column],
    frames: Frames,
    events: Sequence[Event],
) -> Verdict:
    """The engine gives the outcome. The limits only measure, but one that is enforced is a rule."""
    timed_out = frames["frame"][-1] >= mission.sim.last_frame
    outcome = said.engine_outcome or ("TIMEOUT" if timed_out else "STOPPED")
    verdict, enforced = Verdict(outcome), enforced_limits(mission)
    if said.is_game:  # lander's limits are in metres, and its own units are unknown
        pass
    elif hasattr(mission, "terrain"):
        if contact := first_contact_of(events):
            verdict = _touchdown(mission, said, columns, frames, outcome, contact)
    elif enforced:
        verdict = _drive(mission, columns, frames, outcome)
    checks = {c.name: c for c in verdict.checks if c.passed is not None or c.name in enforced}
    if verdict.touchdown or outcome == type(mission).model_fields["expect"].default:
        for name in (name for name in enforced if name not in checks):
            checks[name] = Check(name, None, setting(mission, f"limits.{name}"), None, None)
    broken = [name for name in enforced if name in checks and checks[name].passed is False]
    reasons = dict.fromkeys(filter(None, (said.engine_reason, *broken)))
    return replace(verdict, reasons=tuple(reasons), checks=tuple(checks.values()))


def _touchdown(
    mission: Mission,
    said: EngineRun,
    columns: Sequence[Column],
    frames: Frames,
    outcome: str,
    contact: Event,
) -> Verdict:
    base = kind_named(mission.kind)
    names = [column.name for column in shared_with(base, columns)]
    (contact,) = standard_events(base, columns, [contact])
    last = {name: values[-1:] for name, values in frames.items()}
    measured = base.judge(mission, standard_frames(base, columns, last, outcome), [contact])
    touchdown: dict[str, Any] = {**(measured.touchdown or {}), "x": contact.details["x"]}
    checks = measured.checks
    if said.ground or not is_near_ground(mission, contact):
        # The mission's terrain is not the game's, so its pads and slopes say nothing.
        on_columns = [name for name, limit, _ in limits_of(mission) if limit.measure in names]
        checks = tuple(check for check in checks if check.name in on_columns)
        touchdown["miss_distance"] = None
    return Verdict(outcome, (), checks, touchdown)


def _drive(mission: Mission, columns: Sequence[Column], frames: Frames, outcome: str) -> Verdict:
    """Measure a rover's drive, which has passed every waypoint if its engine says FINISHED."""
    base = kind_named(mission.kind)
    rows = standard_frames(base, columns, frames, outcome)
    rows["waypoint"] = np.full(len(frames["t"]), MAX_FRAMES * (outcome == "FINISHED"))
    checks = base.judge(mission, rows, ()).checks
    return Verdict(outcome, (), tuple(c for c in checks if c.name in enforced_limits(mission)))


def is_near_ground(mission: Any, contact: Event) -> bool:
    """Whether a contact may have been with the mission's own terrain."""
    height = contact.details["y"] - mission.ground_height(contact.details["x"])
    return bool(-1.0 <= height <= hypot(mission.craft.width, mission.craft.height) + 1.0)
