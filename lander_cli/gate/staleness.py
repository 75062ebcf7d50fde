"""Whether a mission file still gives the flight that is stored beside it."""

import numpy as np

from lander_cli.controls.pilot import source_digest
from lander_cli.flight.comparison import first_divergence
from lander_cli.flight.model import Flight
from lander_cli.gate.explanation import changed_keys
from lander_cli.gate.results import Moved
from lander_cli.kinds.schema import Frames
from lander_cli.kinds.settings import Mission
from lander_cli.missions.loader import portable
from lander_cli.simulate.engine import control_columns, planned_controls, table_controls
from lander_cli.simulate.runner import simulate


def stale_keys(stored: Flight, mission: Mission) -> tuple[Moved, ...]:
    """Return what has changed in the mission or, if nothing has, in the controls that it gives."""
    return changed_keys(stored.mission, portable(mission)) or _changed_controls(stored, mission)


def _changed_controls(stored: Flight, mission: Mission) -> tuple[Moved, ...]:
    """Whether the mission's inputs, script or pilot would now answer the same states otherwise."""
    if mission.python_pilot:
        edited = source_digest(mission.python_pilot) != stored.origin.digest
        return (Moved("pilot", stored.mission.pilot, "the file was edited"),) if edited else ()
    key = "inputs" if mission.inputs else "pilot" if mission.pilot else "script"
    if stored.origin.engine:
        return _first_changed_control(key, stored, planned_controls(mission)[0])
    if mission.inputs and (moved := _first_changed_control(key, stored, table_controls(mission))):
        return moved
    divergence = first_divergence(stored, simulate(mission))
    # If a state parts first, it is the physics that changed, and other controls follow from that.
    if divergence is None or divergence.column not in stored.kind.stored_controls:
        return ()
    return (
        Moved(
            key,
            f"{divergence.column} {divergence.expected} at frame {divergence.frame}",
            str(divergence.actual),
        ),
    )


def _first_changed_control(key: str, stored: Flight, controls: Frames) -> tuple[Moved, ...]:
    """Return where controls that were fixed in advance first differ from the stored ones."""
    frames = stored.outline["frame"]
    lasting = np.diff(frames, append=frames[-1] + 1)  # controls hold between stored frames
    for name, new in control_columns(controls, int(frames[-1]) + 1).items():
        old = np.repeat(stored.outline[name], lasting)
        if len(rows := np.flatnonzero((old != new) & ~np.isnan(new))):
            return (Moved(key, f"{name} {old[rows[0]]} at frame {rows[0]}", str(new[rows[0]])),)
    return ()
