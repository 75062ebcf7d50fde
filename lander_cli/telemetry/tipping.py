"""What a log's attitude shows after the contact: a craft that lies on its side or its back."""

from dataclasses import replace

import numpy as np

from lander_cli.tables.arrays import first
from lander_cli.telemetry.flags import flagged_rows
from lander_cli.telemetry.log import Log
from lander_cli.telemetry.side_view import tilt_of

_OVER, _UPSIDE_DOWN = 45.0, 90.0  # degrees; no craft stands on a slope as steep as the first
_FALLS_WITHIN = 15.0  # seconds after the contact; later, somebody may have picked it up
_LIES_FOR = 1.0  # seconds
_LIFTED = 2.0  # m above the touchdown, by which the craft has left the ground again


def tipping_row(log: Log, touchdown: float, limit: float) -> int | None:
    """Return the row on which the craft tips over after its touchdown, beyond the `limit` too."""
    t, tilt = log.columns["t"], tilt_of(log.columns)
    heights = log.get(log.height, 0.0)
    start = min(int(t.searchsorted(touchdown)), len(t) - 1)
    gone = (t > touchdown + _FALLS_WITHIN) | (heights > heights[start] + _LIFTED)
    stop = start + (first(gone[start:]) or len(t) - start)
    rows = start + np.flatnonzero(~np.isnan(tilt[start:stop]))
    over = tilt[rows] > max(_OVER, limit)
    # One that is lifted while it leans may be flying off.
    lifted = stop < len(t) and t[stop] <= touchdown + _FALLS_WITHIN
    if not over[-1:].any():
        return None
    row = int(rows[np.flatnonzero(~over).max(initial=-1) + 1])
    return None if lifted and t[rows[-1]] - t[row] < 2.0 * _LIES_FOR else row


def without_wrecks_flag(log: Log) -> Log:
    """Drop a flag for a landing that a craft which ends upside down has never raised."""
    t = log.columns["t"]
    if "landed" not in log.columns or flagged_rows(log):
        return log
    if not (tilt_of(log.columns)[t >= t[-1] - _LIES_FOR] > _UPSIDE_DOWN).all():
        return log
    return replace(log, columns={name: v for name, v in log.columns.items() if name != "landed"})
