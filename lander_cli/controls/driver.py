"""Drivers: whatever works the controls during a flight."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from lander_cli.errors import warn
from lander_cli.model.schema import Control, Frames
from lander_cli.model.settings import MAX_FRAMES, Sim
from lander_cli.numerics.jit import Floats
from lander_cli.physics.cues import Cues, make_cues
from lander_cli.physics.kind import Kind, Simulation
from lander_cli.rules.interpreter import Postfix


class Driver(Protocol):
    """Supplies the controls of one flight. It cannot be reused for another."""

    def drive(self, simulation: Simulation, until: int) -> None:
        """Fly the simulation to frame `until`, or to its end."""


class BuiltInPilot:
    def drive(self, simulation: Simulation, until: int) -> None:
        simulation.advance(None, until)


@dataclass(frozen=True)
class CueDriver:
    cues: Cues
    # Told how many cues fired and the last frame, so that it can warn of those that did not.
    review: Callable[[int, int], None] | None = None
    by_frame: bool = False  # the cues were given for frames, and not for times

    def drive(self, simulation: Simulation, until: int) -> None:
        simulation.advance(self.cues, until)
        if simulation.ended and self.review:
            self.review(int(self.cues.fired[0]), simulation.frame)


def recording_driver(kind: Kind[Any], sim: Sim, frames: Frames) -> CueDriver:
    """Return a driver that replays a stored flight's controls, by time."""
    given = {name: frames[name][:-1] for name in kind.stored_controls if name in frames}
    for name, key in kind.lacking_controls.items():
        if name in frames and np.nan_to_num(frames[name]).any():
            warn(f"the recorded {name} is left out, since the mission has no {key}")
    return CueDriver(cues_for(kind.controls, sim.frame_at(frames["t"][:-1]), given))


def cues_for(
    controls: Sequence[Control],
    frames: Floats,
    given: Mapping[str, Floats],
    conditions: Sequence[Postfix] = (),
) -> Cues:
    """Build cues from rows in which NaN, or a missing column, keeps the value before."""
    absent = np.full(len(frames), np.nan)
    values = np.empty((len(frames), len(controls)))
    for index, control in enumerate(controls):
        column = given.get(control.name, absent)
        sets = ~np.isnan(column)
        if control.steers is None:
            values[:, index] = column if sets.all() else _held(column, sets, 0.0)
        else:  # a helper is off until it is set, and again once its control is set directly
            sets |= ~np.isnan(given.get(control.steers, absent))
            values[:, index] = _held(column, sets, np.nan) if sets.any() else np.nan
    whole = np.minimum(frames, MAX_FRAMES + 1).astype(np.int64)
    return make_cues(whole, values, conditions)


def fixed_controls(controls: Sequence[Control], cues: Cues, frames: int) -> Frames:
    """Return each frame's controls under cues with no conditions; NaN where a helper steers."""
    names = [control.name for control in controls]
    before = [0.0 if control.steers is None else np.nan for control in controls]
    fired = cues.frames.searchsorted(np.arange(frames), side="right")
    values = dict(zip(names, np.vstack((before, cues.values))[fired].T, strict=True))
    for helper in controls:
        if helper.steers:
            values[helper.steers][~np.isnan(values.pop(helper.name))] = np.nan
    return values


def inputs_digest(cues: Cues, frames: int) -> str:
    """Hash the part of a mission's `inputs` that a flight of this many frames used."""
    used = cues.frames < frames
    cells = np.column_stack((cues.frames[used], cues.values[used]))
    plain = np.where(np.isnan(cells), np.inf, cells).astype("<f8")
    return hashlib.sha256(plain.tobytes()).hexdigest()


def _held(column: Floats, sets: Any, before: float) -> Floats:
    latest = np.maximum.accumulate(np.where(sets, np.arange(1, len(column) + 1), 0))
    held: Floats = np.concatenate(([before], column))[latest]
    return held
