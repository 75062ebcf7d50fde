"""An accelerometer's spike, which times an impact that a filtered height smooths away."""

import numpy as np

from lander_cli.telemetry import vocabulary as words
from lander_cli.telemetry.reading import Reading

_BRIEF = 0.5  # seconds; an engine's push lasts longer
_LEAST, _CLEARLY = 1.5, 10.0  # in the column's own unit, and in its usual deviations
_MOST = 50  # of each column


def jolts_in(reading: Reading) -> list[int]:
    """Return the sheet's rows on which an acceleration leaps, and is soon back."""
    found = set[int]()
    for index in reading.find(words.ACCELERATION, "m/s²"):
        values = reading.as_written(index)
        if not len(rows := np.flatnonzero(~np.isnan(values + reading.t))):
            continue
        t, values = reading.t[rows], values[rows]
        level = np.median(values)
        sizes = np.abs(values - level)
        high = sizes > max(_LEAST, abs(level), _CLEARLY * np.median(sizes))
        for row in np.flatnonzero(high[1:] & ~high[:-1])[-_MOST:] + 1:
            later = min(max(int(t.searchsorted(t[row] + _BRIEF)), row + 1), len(t) - 1)
            if sizes[later] < sizes[row : later + 1].max() / 3.0:
                found.add(int(rows[row]))
    rows = np.arange(len(reading.sheet))[reading.order]
    return sorted(rows[[*found]].tolist())
