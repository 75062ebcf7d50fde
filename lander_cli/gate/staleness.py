"""Whether a mission file still gives the flight that is stored beside it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lander_cli.backends.protocol1 import control_columns, planned_controls, table_controls
from lander_cli.backends.protocol2 import engine_driver, inputs_digest
from lander_cli.backends.runner import simulate, simulate_recording
from lander_cli.comparison.flights import changed_keys
from lander_cli.controls.pilot_sources import import_digests, source_digest
from lander_cli.flight.divergence import Divergence, compare, first_divergence
from lander_cli.flight.model import Flight
from lander_cli.flight.tolerance import Tolerance
from lander_cli.gate.results import Moved
from lander_cli.missions.loader import portable
from lander_cli.model.schema import Frames
from lander_cli.model.settings import Mission

_ROUNDING = 1e-9  # a control that differs by less has only followed a rounded state


class Staleness(NamedTuple):
    keys: tuple[Moved, ...] = ()  # empty unless the flight is stale
    today: Flight | None = None  # what the mission gives now, if it had to be flown to find out
    notes: tuple[str, ...] = ()


def staleness(stored: Flight, mission: Mission, tolerance: Tolerance) -> Staleness:
    """Find what has changed in the mission or, if nothing has, in the controls that it gives."""
    if keys := changed_keys(stored.mission, portable(mission)):
        return Staleness(keys)
    if mission.python_pilot:
        return _edited_pilot(stored, mission.python_pilot)
    key = "inputs" if mission.inputs else "pilot" if mission.pilot else "script"
    if stored.origin.protocol == 2:
        # Its script is among its keys, and a built-in pilot keeps its bits in every release.
        digest = mission.inputs and inputs_digest(
            engine_driver(stored.kind, mission)[0], len(stored) - 1
        )
        edited = mission.inputs and digest != stored.origin.digest
        return Staleness(
            (Moved(key, stored.mission.inputs, "the file was edited"),) if edited else ()
        )
    if stored.origin.engine:
        return Staleness(_first_changed_control(key, stored, planned_controls(mission)[0]))
    if mission.inputs and (keys := _first_changed_control(key, stored, table_controls(mission))):
        return Staleness(keys)
    today = simulate(mission)
    divergence = first_divergence(stored, today)
    # If a state differs first, the physics has changed, and other controls may follow from that.
    if divergence and divergence.column not in stored.controls:
        divergence = _hidden_by(tolerance, stored, today)
    if divergence is None:
        return Staleness((), today)
    before = f"{divergence.column} {divergence.expected} at frame {divergence.frame}"
    return Staleness((Moved(key, before, str(divergence.actual)),), today)


def _hidden_by(tolerance: Tolerance, stored: Flight, today: Flight) -> Divergence | None:
    """Find where the controls change, if only that takes the flight beyond the tolerance.

    A control that reacts to the state differs a little whenever the state does, and so does any
    column that follows from it. So the columns that have a bound decide.
    """
    if not (tolerance.atol or tolerance.rtol or tolerance.ignored):
        return None
    controls = [column.name for column in stored.columns if column.role == "control"]
    others = [column.name for column in stored.columns if column.name not in controls]
    unbounded = [name for name in others if tolerance.bounds(name) == (0.0, 0.0)]
    lenient = (*tolerance.ignored, *controls, *(unbounded if unbounded != others else ()))
    if (
        today.outcome == stored.outcome
        and compare(stored, today, replace(tolerance, ignored=lenient)).close
    ):
        return None
    if not compare(stored, simulate_recording(stored, stored.mission), tolerance).close:
        return None  # the physics is beyond the tolerance, which the replay reports
    only_controls = Tolerance({"*": _ROUNDING}, ignored=tuple(others))
    return compare(stored, today, only_controls).first_divergence


def _edited_pilot(stored: Flight, spec: str) -> Staleness:
    if source_digest(spec) != stored.origin.digest:
        return Staleness((Moved("pilot", stored.mission.pilot, "the file was edited"),))
    now = dict(import_digests(spec))
    if stored.origin.imports is None:
        note = f"not checked, because it does not record them: its pilot's {', '.join(now)}"
        return Staleness(notes=(f"{note}; `lander accept` records them",) if now else ())
    then = dict(stored.origin.imports)
    words = dict.fromkeys(then, "no longer imported") | {
        name: "the file was edited" if name in then else "newly imported" for name in now
    }
    changed = [name for name in words if then.get(name) != now.get(name)]
    return Staleness(tuple(Moved("pilot", name, words[name]) for name in changed))


def _first_changed_control(key: str, stored: Flight, controls: Frames) -> tuple[Moved, ...]:
    """Return where controls that were fixed in advance first differ from the stored ones."""
    frames = stored.outline["frame"]
    lasting = np.diff(frames, append=frames[-1] + 1)  # controls hold between stored frames
    for name, new in control_columns(controls, int(frames[-1]) + 1).items():
        old = np.repeat(stored.outline[name], lasting)
        if len(rows := np.flatnonzero((old != new) & ~np.isnan(new))):
            return (Moved(key, f"{name} {old[rows[0]]} at frame {rows[0]}", str(new[rows[0]])),)
    return ()
