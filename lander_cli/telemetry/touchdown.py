"""Where a log meets the ground, and its last row at that instant."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from lander_cli.numerics.angles import wrap
from lander_cli.numerics.jit import Floats
from lander_cli.telemetry.descents import TOUCHING
from lander_cli.telemetry.logged_impact import Impact
from lander_cli.text import number

_MISTIMED = 0.5  # seconds, by which a contact that was fitted through noise may be late
# The least change from row to row that is not flight, in m/s and degrees.
_JOLTS = {"vx": 0.2, "vcross": 0.2, "angle": 5.0, "roll": 5.0, "pitch": 5.0}


class LoggedContact(NamedTuple):
    row: int  # the first at or after it; the number of rows, if it follows the last
    share: float  # of the step that ends at that row; 0 if there is no such row
    t: float
    stated: bool = False  # by the user, whatever the altitude reads
    fitted: bool = False  # through noise, so that the altitude need not read 0 there
    stops_dead: bool = False  # the speeds on that row are known to be of a craft at rest
    impact: Impact | None = None  # as the logged speed shows it
    knocked: bool = False  # so that the attitude on that row is not the flight's either


def contact_at(t: Floats, instant: float) -> LoggedContact:
    row = int(np.searchsorted(t, instant))
    share = (instant - t[row - 1]) / (t[row] - t[row - 1]) if row < len(t) else 0.0
    return LoggedContact(row, float(share), instant)


def contact_on_row(columns: Mapping[str, Floats], row: int) -> LoggedContact:
    """Return the contact on a row, or before it if the altitude has passed through 0."""
    t, (above, below) = columns["t"], columns["altitude"][row - 1 : row + 1].tolist()
    if not (above > TOUCHING and below < -TOUCHING):
        return LoggedContact(row, 1.0, float(t[row]))
    share = above / (above - below)
    instant = t[row - 1] + share * (t[row] - t[row - 1])
    return LoggedContact(row, share, float(max(instant, np.nextafter(t[row - 1], np.inf))))


def cut_at(
    columns: Mapping[str, Floats], contact: LoggedContact, step: float
) -> tuple[dict[str, Floats], list[str]]:
    """Return the rows before the contact and one for its instant, and notes on that one.

    If the log is a semi-implicit simulation's with steps of `step`, the speeds at contact are
    those of the whole step, as ours are.
    """
    row, share, notes = contact.row, contact.share, []
    before = {name: float(values[row - 1]) for name, values in columns.items()}
    after = {name: float(values[min(row, len(values) - 1)]) for name, values in columns.items()}
    stepped = abs(after["t"] - before["t"] - step) < 0.01 * step
    last = {}
    for name, value in after.items():
        if name in ("throttle", "turn") or (np.isnan(value) and contact.stated):
            last[name] = before[name]
        elif (
            share == 1.0 or name in ("accel", "state") or (stepped and name in ("vx", "vy", "fuel"))
        ):
            last[name] = value
        elif name in ("angle", "roll", "pitch", "yaw") and not np.isnan(value + before[name]):
            last[name] = wrap(before[name] + share * wrap(value - before[name]))
        else:
            last[name] = before[name] + share * (value - before[name])
    last["t"] = contact.t

    if row == len(columns["t"]):
        notes.append("the touchdown follows the last row, whose speeds are taken to hold")
        for name, speed in (("x", "vx"), ("y", "vy"), ("altitude", "vy")):
            if name in last and not np.isnan(last.get(speed, np.nan)):
                last[name] += last[speed] * (contact.t - before["t"])
    else:
        earlier = {name: _before_stop(columns, name, contact) for name in _JOLTS if name in last}
        held = {name: value for name, value in earlier.items() if value is not None}
        if contact.stops_dead or _stops_dead(columns, row):
            names = (*_JOLTS, "vy") if contact.impact or contact.knocked else ("vx", "vcross", "vy")
            held = {name: before[name] for name in names if name in last} | held
        if held:
            last |= held
            notes.append(
                "the row after the contact shows the impact, so its speeds are passed over"
            )
    if contact.stated or contact.fitted or share < 1.0:
        if abs(height := last["altitude"]) > 1e-3 and not contact.fitted:
            notes.append(f"altitude reads {number(height, 'm')} at touchdown, and is set to 0")
        if "y" in last:
            last["y"] -= height
        last["altitude"] = 0.0
    return {name: np.append(columns[name][:row], value) for name, value in last.items()}, notes


def _before_stop(columns: Mapping[str, Floats], name: str, contact: LoggedContact) -> float | None:
    """Return a sideways speed or a tilt as it was, if the ground put an end to it at a stroke."""
    t, values = columns["t"], columns[name]
    start = int(t.searchsorted(contact.t - _MISTIMED)) if contact.fitted else contact.row
    for row in range(max(start, 1), contact.row + 1):
        size, later = abs(values[row - 1]), np.abs(values[row : contact.row + 1]).max()
        if size - later > max(_JOLTS[name], size / 2.0) and _is_cut_short(columns, name, row):
            return float(values[row - 1])
    # The ground may also have begun to right or to brake the craft within the last step.
    *earlier, size, later = np.abs(values[max(contact.row - 4, 0) : contact.row + 1])
    usual = np.abs(np.diff([*earlier, size])).max(initial=0.0)
    abrupt = len(earlier) == 3 and size - later > 3.0 * usual + _JOLTS[name] / 4.0
    return float(values[contact.row - 1]) if abrupt else None


def _stops_dead(columns: Mapping[str, Floats], row: int) -> bool:
    """Whether the ground, and not the engine, ended the descent: many games log a crash so."""
    before, after = columns["vy"][row - 1 : row + 1]
    nearly = before < -1.0 and after > before / 20.0  # at rest, but for a sensor's noise
    return bool(before < 0.0 <= after or nearly) and _is_cut_short(columns, "vy", row)


def _is_cut_short(columns: Mapping[str, Floats], name: str, row: int) -> bool:
    """Whether a speed loses over half of its size on a row, which its trend would not do."""
    t, speeds = columns["t"], columns[name] * np.sign(columns[name][row - 1])
    if not speeds[row] < speeds[row - 1] / 2.0:
        return False
    if row < 2:
        return True
    change = (speeds[row - 1] - speeds[row - 2]) / (t[row - 1] - t[row - 2])
    return not speeds[row - 1] + change * (t[row] - t[row - 1]) < speeds[row - 1] / 2.0
