"""The cause of a difference between two scenes of bodies. No law is fitted to them."""

from dataclasses import replace
from typing import Any

import numpy as np

from lander_cli.analysis.causes.cause import (
    CONTACT,
    ENDING,
    JUDGED_OTHERWISE,
    MOTION,
    OTHER_CONTROLS,
    ROUNDING,
    START,
    UNEXPLAINED,
    VERDICT,
    Cause,
    Witness,
    changed_column,
)
from lander_cli.analysis.causes.tolerances import least_atol
from lander_cli.comparison.comparison import Comparison
from lander_cli.flight.alignment import aligned_blocks, difference
from lander_cli.flight.disk_frames import frame_starts
from lander_cli.flight.divergence import compare_frames
from lander_cli.flight.model import Flight
from lander_cli.flight.tolerance import Tolerance
from lander_cli.model.schema import BODY, Frames
from lander_cli.numerics.jit import Floats

_MOTION = ("x", "y", "vx", "vy", "spin")
_ROUNDING, _PLAIN = 1e-11, 1e-4  # errors, over the size of the values


def scene_cause(
    comparison: Comparison, expected: Flight, actual: Flight, tolerance: Tolerance
) -> Cause:
    parted, controls = comparison.first_divergence, comparison.controls_divergence
    if parted is None:
        return JUDGED_OTHERWISE
    if controls and controls.t <= parted.t:
        return replace(OTHER_CONTROLS, untested=(MOTION,))
    times, errors = _errors(expected, actual)
    verdict = (VERDICT,) * comparison.flipped
    columns = {error.column for error in comparison.largest_errors} | {parted.column}
    if errors.max(initial=0.0) == 0.0 and parted.column in ("frame", "t", BODY):
        detail = "the motion is the same, but a body or the scene ends elsewhere"
        return Cause(ENDING, detail=detail, untested=verdict)
    # Collisions amplify rounding, but over many frames. A leap is a change of its own.
    start = errors[(errors > 0.0).argmax()]
    first = int((errors > _ROUNDING).argmax())
    if 0.0 < start <= _ROUNDING and errors[first] < _PLAIN:
        atol = least_atol(comparison, expected, actual)
        if (
            atol
            and not compare_frames(expected, actual, replace(tolerance, atol={"*": atol})).close
        ):
            atol = None  # a count differs, or a body is missing
        return Cause(ROUNDING, atol=atol, exact=bool(errors.max() < _PLAIN))
    if len(columns) == 1:
        return changed_column(parted.column, verdict)
    if first == 0:
        return Cause(START, detail="the scenes start otherwise", untested=(MOTION,))
    witness, collided = _step_into(comparison.path, expected, actual, float(times[first]))
    if collided and start > _ROUNDING:
        return Cause(CONTACT, witness=witness, detail=collided, untested=(MOTION,))
    return Cause(UNEXPLAINED, witness=witness, detail="no law is fitted to colliding bodies")


def _errors(expected: Flight, actual: Flight) -> tuple[Floats, Floats]:
    """Return each stored frame's time, and its largest error over the size of the values."""
    times, errors = [], []
    for rows in aligned_blocks(expected, actual):
        error = np.zeros(len(rows.t))
        for column in (column for column in rows.columns if column.name in _MOTION):
            old, new = rows.expected[column.name], rows.actual[column.name]
            error = np.fmax(error, abs(difference(column, old, new)) / np.fmax(abs(old), 1.0))
        times.append(rows.t[starts := frame_starts(rows.frame)])
        errors.append(np.maximum.reduceat(error, starts))
    return np.concatenate(times), np.concatenate(errors)


def _step_into(path: str, expected: Flight, actual: Flight, t: float) -> tuple[Witness | None, str]:
    """Return the step in which the scenes part, and words for it if that was in a collision."""
    at = expected.index_at(t)
    frames = [expected.rows_of(max(at - back, 0)) for back in (2, 1, 0)]
    frames.append(actual.rows_of(actual.index_at(t)))
    bodies = frames[0][BODY]
    for frame in frames[1:]:
        bodies = np.intersect1d(bodies, frame[BODY])
    earlier, start, old, new = (_of(frame, bodies) for frame in frames)
    differs = np.any([old[name] != new[name] for name in _MOTION], axis=0)
    if not differs.any():
        return None, ""
    body = int(differs.argmax())
    state, before, after = (
        {name: rows[name][body].item() for name in (BODY, *_MOTION)} for rows in (start, old, new)
    )
    controls = {name: start[name][body].item() for name in expected.kind.stored_controls}
    witness = Witness(path, int(start["frame"][0]), state, controls, before, after)

    # In free flight a body gains what it gained in the step before or, at first, what most do.
    velocities = [rows["vx"] + 1j * rows["vy"] for rows in (earlier, start, old)]
    gain = velocities[2] - velocities[1]
    usual: Any = (
        velocities[1] - velocities[0]
        if at > 1
        else np.median(gain.real) + 1j * np.median(gain.imag)
    )
    struck = abs(gain - usual) > 0.05 * abs(usual) + 1e-3 * abs(velocities[1])
    collided = struck[differs].mean() > 0.5 and (at > 1 or not differs.all())
    return witness, "the scene is identical until a collision" if collided else ""


def _of(rows: Frames, bodies: Floats) -> Frames:
    chosen = np.isin(rows[BODY], bodies)
    return {name: values[chosen] for name, values in rows.items()}
