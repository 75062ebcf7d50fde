"""Whether a mission file still gives the flight that is stored beside it."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lander_cli.backends.built_in import BUILT_IN
from lander_cli.backends.drivers import driver_for
from lander_cli.comparison.differences import (
    ControlsChanged,
    Difference,
    FileChanged,
    Irreplaceable,
    Unchecked,
)
from lander_cli.comparison.missions import key_changes
from lander_cli.controls.driver import CueDriver, fixed_controls, inputs_digest
from lander_cli.controls.pilot import pilot_imports
from lander_cli.controls.pilot_needs import Need, need_today
from lander_cli.controls.pilot_sources import import_digests, reads_nothing, source_digest
from lander_cli.files import as_name
from lander_cli.flight.divergence import Divergence, compare_frames, first_divergence
from lander_cli.flight.model import Flight
from lander_cli.flight.origin import FromPilot, FromTable
from lander_cli.flight.tolerance import Tolerance
from lander_cli.missions.loader import portable
from lander_cli.model.settings import Mission
from lander_cli.physics import kind_for

_ROUNDING = 1e-9  # a control that differs by less has only followed a rounded state


class Staleness(NamedTuple):
    differences: tuple[Difference, ...] = ()  # empty unless the flight is stale
    today: Flight | None = None  # what the mission gives on lander's own physics, if it was flown
    doubts: tuple[Difference, ...] = ()  # what cannot be told without running its pilot


def staleness(stored: Flight, mission: Mission, tolerance: Tolerance) -> Staleness:
    """Find what has changed in the mission or, if nothing has, in the controls that it gives."""
    if keys := key_changes(stored.mission, portable(mission), True, tolerance.ignored):
        return Staleness(tuple(keys))
    if not stored.origin.repeatable:
        return Staleness()
    if mission.python_pilot:
        return _of_pilot(stored, mission.python_pilot, tolerance)
    if mission.inputs and (edit := _edited_inputs(stored, mission)):
        return Staleness((edit,))
    if stored.origin.engine:
        # Its script is among its keys. Flying that in a closed loop would take far longer.
        return Staleness()
    today = BUILT_IN.simulate(
        mission.model_copy(update={"engine_protocol": None}) if mission.for_engine else mission
    )
    divergence = first_divergence(stored, today)
    # If a state differs first, the physics has changed, and other controls may follow from that.
    if divergence and divergence.column not in stored.controls:
        divergence = _controls_behind_drift(stored, today, tolerance)
    if divergence is None:
        return Staleness((), today)
    key = "inputs" if mission.inputs else "pilot" if mission.pilot else "script"
    values = divergence.expected, divergence.actual
    return Staleness((ControlsChanged(key, divergence.column, divergence.frame, *values),), today)


def staleness_alone(stored: Flight, tolerance: Tolerance) -> Staleness:
    """With no mission beside it a flight is a recording, unless its pilot is where it was."""
    origin, name = stored.origin, stored.mission.python_pilot
    if not (isinstance(origin, FromPilot) and origin.folder and name):
        return Staleness()
    spec = str(Path(origin.folder, as_name(name)))
    if not os.path.isfile(spec.rpartition(":")[0]):
        return Staleness()
    edits, _, doubts = _of_pilot(stored, spec, tolerance)
    return Staleness((*edits, Irreplaceable("pilot")) if edits else (), doubts=doubts)


def _of_pilot(stored: Flight, spec: str, tolerance: Tolerance) -> Staleness:
    found = () if "pilot" in tolerance.ignored else tuple(_pilot_changes(stored, spec))
    edits = tuple(each for each in found if not isinstance(each, Unchecked))
    return Staleness(edits, doubts=tuple(each for each in found if each not in edits))


def follows(stored: Flight, today: Flight, tolerance: Tolerance) -> bool:
    """Whether a script or a pilot that flew again stayed within the tolerance.

    A control that reacts to the state differs a little whenever the state does, and so does any
    column that follows from it. So only the columns that have a bound decide.
    """
    controls = [column.name for column in stored.columns if column.role == "control"]
    others = [column.name for column in stored.columns if column.name not in controls]
    unbounded = [name for name in others if tolerance.bounds(name) == (0.0, 0.0)]
    lenient = (*tolerance.ignored, *controls, *(unbounded if unbounded != others else ()))
    frames = compare_frames(stored, today, replace(tolerance, ignored=lenient))
    return today.outcome == stored.outcome and frames.close


def _controls_behind_drift(
    stored: Flight, today: Flight, tolerance: Tolerance
) -> Divergence | None:
    """Catch a changed pilot that a tolerance would hide, and return where its controls change.

    That is so if the stored controls replay within the tolerance, but today's do not.
    """
    if not tolerance.loosens or follows(stored, today, tolerance):
        return None
    if not compare_frames(stored, BUILT_IN.replay(stored, stored.mission), tolerance).close:
        return None  # the physics is beyond the tolerance, which the replay reports
    others = [column.name for column in stored.columns if column.role != "control"]
    only_controls = Tolerance({"*": _ROUNDING}, ignored=tuple(others))
    return compare_frames(stored, today, only_controls).first_divergence


def _pilot_changes(stored: Flight, spec: str) -> Iterator[FileChanged | Unchecked]:
    """Hold the files and packages that a Python pilot needed against today's. Nothing is run."""
    if source_digest(spec) != getattr(stored.origin, "digest", None):
        yield FileChanged("pilot", stored.mission.pilot)
        return
    then, now = dict(getattr(stored.origin, "imports", ())), dict(import_digests(spec))
    for name in (name for name in then | now if then.get(name) != now.get(name)):
        yield FileChanged(
            "pilot", name, "added" if name not in then else "edited" if name in now else "dropped"
        )
    if not (needs := getattr(stored.origin, "needs", ())) and not reads_nothing(spec):
        yield Unchecked("unlisted")
    yield from changed_needs([need for need in needs if need[1] not in then], spec)


def changed_needs(needs: Iterable[Need], spec: str) -> Iterator[FileChanged | Unchecked]:
    for how, name, value in needs:
        if how == "unseen":
            yield Unchecked("unseen", (name,))
        elif (today := need_today(how, name, spec, pilot_imports.outer_path())) != value:
            name = f"the variable {name}" if how == "variable" else name
            versions = (value, today) if how == "package" else None
            yield FileChanged(
                "pilot", name, "gone" if not today else "edited" if value else "added", versions
            )


def _edited_inputs(stored: Flight, mission: Mission) -> Difference | None:
    """Hold a table against the stored controls, without flying it."""
    kind = stored.kind if stored.mission.for_engine else kind_for(mission)
    driver, origin = driver_for(kind, mission)[0], stored.origin
    assert isinstance(driver, CueDriver)
    if stored.mission.for_engine:  # it stores its controls as they were clipped to its ranges
        same = isinstance(origin, FromTable) and origin.digest == inputs_digest(
            driver.cues, len(stored) - 1
        )
        return None if same else FileChanged("inputs", stored.mission.inputs)
    frames = stored.outline["frame"]
    lasting = np.diff(frames)  # controls hold between stored frames
    for name, new in fixed_controls(kind.controls, driver.cues, int(frames[-1])).items():
        old = np.repeat(stored.outline[name][:-1], lasting)
        for frame in np.flatnonzero((old != new) & ~np.isnan(new))[:1].tolist():
            return ControlsChanged("inputs", name, frame, float(old[frame]), float(new[frame]))
    return None
