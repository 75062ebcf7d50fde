"""A flight in three dimensions as a side view along its approach."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.telemetry.bounds import STALE
from lander_cli.telemetry.log import Log
from lander_cli.telemetry.series import has_own_rows, held

_APPROACH = 10.0  # seconds before the end, over which its direction is taken
_DIGITS = 9  # the last bits of sines differ between machines


def with_held_attitude(log: Log) -> Log:
    """Hold each reading of the attitude until the next, if it has rows of its own."""
    t, columns = log.columns["t"], dict(log.columns)
    for name in {"angle", "roll", "pitch", "yaw", "qx", "qy", "qz", "upright"} & columns.keys():
        if len(rows := log.known(name)) > 1 and has_own_rows(columns[name]):
            columns[name] = held(t, columns[name], min(2.0 * np.median(np.diff(t[rows])), STALE))
    return replace(log, columns=columns)


def with_tilt(log: Log) -> Log:
    """Give a log the angle of a unit quaternion's parts about the level axes, or of a cosine."""
    parts = [log.columns[name] for name in ("qx", "qy", "qz") if name in log.columns]
    if not (parts or "upright" in log.columns) or "angle" in log.columns:
        return log
    if parts:
        angle = np.degrees(2.0 * np.arcsin(np.minimum(np.linalg.norm(parts, axis=0), 1.0)))
    else:
        angle = np.degrees(np.arccos(log.columns["upright"].clip(-1.0, 1.0)))
    return replace(log, columns={**log.columns, "angle": np.round(angle, _DIGITS)})


def tilt_of(columns: Mapping[str, Floats]) -> Floats:
    """Return the size of the tilt, in degrees; NaN if the log does not show it."""
    names = ["angle"] if "angle" in columns else [n for n in ("roll", "pitch") if n in columns]
    upright = np.prod([np.cos(np.radians(columns[name])) for name in names], axis=0)
    tilt: Floats = np.degrees(np.arccos(upright)) if names else columns["t"] * np.nan
    return tilt


def side_view(columns: Mapping[str, Floats]) -> dict[str, Floats]:
    """Return `x`, `vx` and `angle`, as far as the third dimension changes them.

    x is the distance along the approach. vx and the angle keep their full size, whichever way they
    point, and take their sign from the part that lies along it.
    """
    t, seen, heading = columns["t"], {}, 0.0
    if "cross" in columns:
        x, cross = columns["x"], columns["cross"]
        start = min(int(t.searchsorted(t[-1] - _APPROACH)), len(t) - 2)
        heading = float(np.nan_to_num(np.arctan2(cross[-1] - cross[start], x[-1] - x[start])))
        seen["x"] = x * np.cos(heading) + np.nan_to_num(cross) * np.sin(heading)
    if {"vx", "vcross"} <= columns.keys():
        along = columns["vx"] * np.cos(heading) + columns["vcross"] * np.sin(heading)
        seen["vx"] = np.copysign(np.hypot(columns["vx"], columns["vcross"]), along)
    if {"roll", "pitch"} & columns.keys() and "angle" not in columns:
        roll, pitch = (np.radians(columns.get(name, 0.0 * t)) for name in ("roll", "pitch"))
        off = heading - np.radians(columns["yaw"]) if "yaw" in columns else 0.0
        # The craft's top leans forwards with its nose down, and to the right with a positive roll.
        lean = np.sin(roll) * np.sin(off) - np.cos(roll) * np.sin(pitch) * np.cos(off)
        seen["angle"] = np.copysign(tilt_of(columns), lean)
    return {name: np.round(values, _DIGITS) + 0.0 for name, values in seen.items()}
