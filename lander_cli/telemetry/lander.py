"""Makes a lander flight of another program's log: derives what it lacks, and says so."""

from contextlib import suppress
from math import nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lander_cli.errors import suppress_warnings
from lander_cli.flight.uncertainty import for_unknown_craft
from lander_cli.model.schema import CONTACT, Column, events_where
from lander_cli.physics.kind import used_columns
from lander_cli.physics.lander.judge import find_events, judge
from lander_cli.physics.lander.model import (
    COLUMNS,
    CRASHED,
    FLYING,
    LANDED,
    OUT_OF_FUEL,
    READY,
    STATES,
)
from lander_cli.physics.lander.settings import LanderMission
from lander_cli.tables.arrays import first
from lander_cli.tables.options import Question
from lander_cli.telemetry.audit import audit
from lander_cli.telemetry.contact import find_contact
from lander_cli.telemetry.derived_controls import derive_controls
from lander_cli.telemetry.draft import POSITIONS, Draft
from lander_cli.telemetry.flags import flagged_rows, said_down, without_last_words
from lander_cli.telemetry.ground import fitted_mission
from lander_cli.telemetry.impact import end_at, turn_sideways
from lander_cli.telemetry.impact_speed import count_reports
from lander_cli.telemetry.knocks import knocked_contact
from lander_cli.telemetry.lander_columns import choose_columns
from lander_cli.telemetry.log import Completed, Log, LogError, Telemetry
from lander_cli.telemetry.lunar_episode import outcome_of, touchdown_row
from lander_cli.telemetry.positions import (
    add_positions,
    count_from_ground,
    over_terrain,
)
from lander_cli.telemetry.screening import relaunches, screen
from lander_cli.telemetry.side_view import with_held_attitude, with_tilt
from lander_cli.telemetry.tipping import tipping_row, without_wrecks_flag

_TIPPED = "the craft lies tipped over"
_SIDEWAYS = {"x", "vx", "angle", "roll", "pitch"}


def complete(mission: LanderMission, log: Log) -> Completed:
    log = with_held_attitude(over_terrain(without_last_words(log)))
    log = without_wrecks_flag(with_tilt(log))
    draft = Draft(mission, log)
    if log.logger and log.logger.rate and {"y", "vy"} <= log.columns.keys():
        return _whole_episode(draft)
    made = _up_to_touchdown(draft)
    state = made.frames["state"][-1]
    audit(draft, made.frames)
    if state != LANDED:
        return made
    # The fastest touch keeps the limits, but a slower one may be sideways or tilted. One that only
    # a flag shows, on other ground, may be faster after all.
    flagged = flagged_rows(log)
    for touch in (e for e in draft.touches if e in flagged or _SIDEWAYS & log.columns.keys()):
        other = Draft(mission, log, touch)
        with suppress(Question, LogError), suppress_warnings():
            _up_to_touchdown(other)
        too_hard = touch in flagged and "max_vertical_speed" in other.reasons
        if too_hard or {"max_horizontal_speed", "max_tilt"} & {*other.reasons}:
            return _up_to_touchdown(Draft(mission, log, touch))
    return made


def _up_to_touchdown(draft: Draft) -> Completed:
    if not (contact := knocked_contact(draft)):
        count_from_ground(draft)
    add_positions(draft)
    contact = contact or find_contact(draft)
    end_at(draft, contact)
    turn_sideways(draft, contact is not None)
    if contact:
        count_reports(draft)
    return _finished(draft, contact is not None)


def _whole_episode(draft: Draft) -> Completed:
    """Complete a simulator's episode, which goes on after its touchdown."""
    outcome = outcome_of(draft.log)
    row = touchdown_row(draft.log, outcome)
    if row is not None and not draft.log.has_mission:
        ground = draft.columns["y"][-1 if outcome == "LANDED" else row]
        draft.derive("altitude", draft.columns["y"] - ground, "counts from where it came down")
    add_positions(draft)
    made = _finished(draft, touched=False)
    if outcome in STATES:
        made.frames["state"][-1] = STATES.index(outcome)
    events = events_where(CONTACT, made.frames["frame"] == row, COLUMNS, made.frames)
    return made._replace(outcome=outcome, events=events)


def _finished(draft: Draft, touched: bool) -> Completed:
    columns, mission = draft.columns, draft.mission
    if not draft.log.has_mission:
        if "y" not in columns:
            draft.derive("y", columns["altitude"] + draft.standing(), "derived from altitude")
        mission = fitted_mission(mission, columns)
    rows = len(columns["t"])
    frames: dict[str, NDArray[Any]] = {
        column.name: np.array(columns.get(column.name, np.full(rows, nan)))
        for column in used_columns(COLUMNS, mission)
    }
    told, evidence = frames["state"][-1], _evidence_of_crash(draft) if touched else None
    crashed = evidence is not None
    frames["frame"], frames["state"] = np.arange(rows, dtype=np.int64), _states(draft, touched)
    if touched:
        verdict = judge(mission, frames, find_events(frames))
        draft.reasons = tuple(verdict.reasons)
        outcome = (verdict if draft.log.has_mission else for_unknown_craft(verdict)).outcome
        frames["state"][-1] = CRASHED if crashed else STATES.index(outcome)
        if crashed and outcome != "CRASHED":
            draft.notes.append(f"{evidence}, though it keeps the limits")
        elif told == LANDED and outcome != "LANDED":
            draft.notes.append(f"the table says LANDED; the limits say {outcome}")
    sizes = draft.uncertainty, draft.worst_case
    said = "CRASHED" if crashed else None
    reason = "tipped" if evidence and evidence.startswith(_TIPPED) else None
    return Completed(mission, frames, draft.derived, draft.notes, *sizes, said, reason=reason)


def _evidence_of_crash(draft: Draft) -> str | None:
    """Return what shows a crash, other than the touchdown itself."""
    log = draft.log
    if log.get("crashed", 0.0).any():
        return "the log says that it crashed"
    if log.get("failed", 0.0)[-1] > 0.0:
        return "the log's last word is that it failed"
    row = tipping_row(log, draft.columns["t"][-1], draft.mission.limits.max_tilt)
    return None if row is None else f"{_TIPPED} from {log.written(row)} on"


def _states(draft: Draft, touched: bool) -> NDArray[np.int8]:
    columns = draft.columns
    states = np.full(len(columns["t"]), FLYING, np.int8)
    if "fuel" in columns:
        states[columns["fuel"] <= 0.0] = OUT_OF_FUEL
    aloft = columns["altitude"] > 0.0
    if draft.found:  # noise on the pad is no lift-off
        grounded = np.flatnonzero(~aloft & (columns["t"] < draft.found.liftoff))
        aloft[: grounded.max(initial=0)] = False
    aloft[: first(~said_down(draft.log)[: len(aloft) - 1]) or 0] = False  # it says that it stands
    states[: max(1, int(aloft.argmax()))] = READY
    if "state" in columns:
        told = columns["state"] < LANDED
        states[told] = columns["state"][told]
    if touched:
        states[-1] = CRASHED  # until the judge finds otherwise
    return states


TELEMETRY = Telemetry(
    aliases={
        # These find the header. `choose_columns` knows many more, and decides among them.
        "x": ("xposition", "positionx", "xpos", "posx", "downrange"),
        "y": ("yposition", "positiony", "ypos", "posy"),
        "vx": ("xvelocity", "velocityx", "xvel", "velx", "horizontalspeed", "horizontalvelocity"),
        "vy": ("yvelocity", "velocityy", "yvel", "vely", "verticalspeed", "verticalvelocity"),
        "altitude": ("alt", "height", "z", "hmsl"),
        "angle": ("tilt",),
        "fuel": ("propellant",),
    },
    positions=POSITIONS,
    fitted=("seed", "sim", "start", "terrain", "craft.fuel_capacity"),
    complete=complete,
    witnesses=(
        Column("cross", "m"),  # the second horizontal axis
        Column("vcross", "m/s"),
        *(Column(name, "°", wraps=True) for name in ("roll", "pitch", "yaw")),
        *map(Column, ("qx", "qy", "qz")),  # a quaternion's parts about the two level axes
        Column("path_speed", "m/s"),  # the whole speed, of which vy is a part
        Column("upright"),  # the cosine of the tilt
        Column("clearance", "m"),  # a range finder's
        Column("terrain", "m"),  # the height of the ground under the craft
        *map(Column, ("left_leg", "right_leg", "reward")),
    ),
    choose_columns=choose_columns,
    screen=screen,
    relaunches=relaunches,
    derive_controls=derive_controls,
)
