"""The verdict on a flight that an engine simulated, and what else of its word the gate compares."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import hypot
from typing import Any

from lander_cli.flight.engine_kind import shared_with, standard_events, standard_frames
from lander_cli.flight.header import Origin
from lander_cli.model.schema import Column, Event, Frames, first_contact_of
from lander_cli.model.settings import Mission, limits_of
from lander_cli.model.verdict import Verdict
from lander_cli.physics import kind_named

AIRBORNE = "airborne"  # the reason for a flight that ended on something other than the ground


def with_engine_verdict(verdict: Verdict, origin: Origin) -> Verdict:
    """Under protocol 1 the limits decide, unless the craft struck something in the air."""
    if origin.engine_reason != AIRBORNE:
        return verdict
    return replace(verdict, outcome="CRASHED", reasons=(AIRBORNE, *verdict.reasons))


def engine_verdict(
    mission: Mission,
    origin: Origin,
    columns: Sequence[Column],
    frames: Frames,
    events: Sequence[Event],
) -> Verdict:
    """Under protocol 2 the engine decides. The limits only measure the first contact."""
    timed_out = frames["frame"][-1] >= mission.sim.last_frame
    outcome = origin.engine_outcome or ("TIMEOUT" if timed_out else "STOPPED")
    verdict = Verdict(outcome, (origin.engine_reason,) if origin.engine_reason else ())
    if not (contact := first_contact_of(events)) or not hasattr(mission, "terrain"):
        return verdict
    base = kind_named(mission.kind)
    names = [column.name for column in shared_with(base, columns)]
    (contact,) = standard_events(base, columns, [contact])
    last = {name: values[-1:] for name, values in frames.items()}
    measured = base.judge(mission, standard_frames(base, columns, last, outcome), [contact])
    touchdown: dict[str, Any] = {**(measured.touchdown or {}), "x": contact.details["x"]}
    checks = [check for check in measured.checks if check.passed is not None]
    if origin.ground or not is_near_ground(mission, contact):
        # The mission's terrain is not the game's, so its pads and slopes say nothing.
        on_columns = [name for name, limit, _ in limits_of(mission) if limit.measure in names]
        checks = [check for check in checks if check.name in on_columns]
        touchdown["miss_distance"] = None
    return replace(verdict, checks=tuple(checks), touchdown=touchdown)


def is_near_ground(mission: Any, contact: Event) -> bool:
    """Whether a contact may have been with the mission's own terrain."""
    height = contact.details["y"] - mission.ground_height(contact.details["x"])
    return bool(-1.0 <= height <= hypot(mission.craft.width, mission.craft.height) + 1.0)


def engine_changes(before: Origin, after: Origin) -> Iterator[str]:
    """Describe each change in what an engine said besides its rows and its outcome."""
    if before.protocol != 2 or after.protocol != 2:
        return
    if before.engine_reason != after.engine_reason:
        reasons = (origin.engine_reason or "none" for origin in (before, after))
        yield f"the engine's reason: {' -> '.join(reasons)}"
    if before.ground != after.ground:
        yield "the engine's terrain has changed"
    old, new = ({name: ends for name, *ends in o.controls or ()} for o in (before, after))
    for name in old:
        if name in new and old[name] != new[name]:
            yield f"the range of {name}: {old[name]} -> {new[name]}"
