"""The verdict on a flight that an engine simulated."""

from collections.abc import Sequence
from dataclasses import replace
from math import hypot
from typing import Any

from lander_cli.flight.engine_kind import shared_with, standard_events, standard_frames
from lander_cli.flight.origin import EngineRun
from lander_cli.model.schema import Column, Event, Frames, first_contact_of
from lander_cli.model.settings import Mission, limits_of
from lander_cli.model.verdict import Verdict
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
    """The engine decides. The limits only measure the first contact."""
    timed_out = frames["frame"][-1] >= mission.sim.last_frame
    outcome = said.engine_outcome or ("TIMEOUT" if timed_out else "STOPPED")
    verdict = Verdict(outcome, (said.engine_reason,) if said.engine_reason else ())
    if not (contact := first_contact_of(events)) or not hasattr(mission, "terrain"):
        return verdict
    base = kind_named(mission.kind)
    names = [column.name for column in shared_with(base, columns)]
    (contact,) = standard_events(base, columns, [contact])
    last = {name: values[-1:] for name, values in frames.items()}
    measured = base.judge(mission, standard_frames(base, columns, last, outcome), [contact])
    touchdown: dict[str, Any] = {**(measured.touchdown or {}), "x": contact.details["x"]}
    checks = [check for check in measured.checks if check.passed is not None]
    if said.ground or not is_near_ground(mission, contact):
        # The mission's terrain is not the game's, so its pads and slopes say nothing.
        on_columns = [name for name, limit, _ in limits_of(mission) if limit.measure in names]
        checks = [check for check in checks if check.name in on_columns]
        touchdown["miss_distance"] = None
    return replace(verdict, checks=tuple(checks), touchdown=touchdown)


def is_near_ground(mission: Any, contact: Event) -> bool:
    """Whether a contact may have been with the mission's own terrain."""
    height = contact.details["y"] - mission.ground_height(contact.details["x"])
    return bool(-1.0 <= height <= hypot(mission.craft.width, mission.craft.height) + 1.0)
