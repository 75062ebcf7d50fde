"""What is worked out from columns: speeds, and sums and slopes at uneven times."""

import numpy as np

from lander_cli.numerics.jit import Floats

_SPARSE = 0.3  # the share of empty cells


def has_own_rows(values: Floats) -> bool:
    """Whether a signal is missing on so many rows that it must take turns with others."""
    return bool(np.count_nonzero(np.isnan(values)) > _SPARSE * len(values))


def fill_gaps(t: Floats, values: Floats) -> Floats:
    """Fill each NaN from the straight line between its neighbours. Those at either end remain."""
    known = np.flatnonzero(~np.isnan(values))
    gaps = np.flatnonzero(np.isnan(values))
    places = np.searchsorted(known, gaps)
    inside = (places > 0) & (places < len(known))
    gaps, a, b = gaps[inside], known[places[inside] - 1], known[places[inside]]
    filled = values.copy()
    filled[gaps] = values[a] + (values[b] - values[a]) * (t[gaps] - t[a]) / (t[b] - t[a])
    return filled


def held(t: Floats, values: Floats, longest: float) -> Floats:
    """Fill each NaN with the last value before it, if that is at most `longest` seconds old."""
    last = np.maximum.accumulate(np.arange(len(t)) * ~np.isnan(values))
    return np.where(t - t[last] <= longest, values[last], np.nan)


def integral(t: Floats, rates: Floats) -> Floats:
    """Integrate from 0 by the trapezoid rule, which is exact while the rate changes steadily."""
    return np.concatenate(([0.0], np.cumsum((rates[1:] + rates[:-1]) / 2.0 * np.diff(t))))


def derivative(t: Floats, values: Floats, rows: int) -> Floats:
    """Return the slope of the parabola through each row and its neighbours, from the first `rows`
    alone.

    The rows after those get the slope that the last parabola has at their times.
    """
    slopes = np.diff(values[:rows]) / np.diff(t[:rows])
    if rows == 2:
        return np.full(len(t), slopes[0])
    bends = np.diff(slopes) / (t[2:rows] - t[: rows - 2])
    left = np.clip(np.arange(len(t)) - 1, 0, rows - 3)
    rates: Floats = slopes[left] + bends[left] * ((t - t[left]) + (t - t[left + 1]))
    return rates


def fitted_line(t: Floats, values: Floats) -> tuple[float, float]:
    """Return the slope, and the value at the first time."""
    ago, mean = t - t.mean(), float(values.mean())
    slope = float(np.sum(ago * (values - mean)) / (np.sum(ago * ago) or 1.0))
    return slope, mean + slope * float(ago[0])


def running_median(values: Floats) -> Floats:
    """Return the median of each value and two neighbours to each side, which no spike moves."""
    a, b, c, d, e = np.lib.stride_tricks.sliding_window_view(np.pad(values, 2, "reflect"), 5).T
    # Neither the least nor the greatest of four can be the median. This is faster than a sort.
    one = np.maximum(np.minimum(a, b), np.minimum(c, d))
    other = np.minimum(np.maximum(a, b), np.maximum(c, d))
    medians: Floats = np.clip(e, np.minimum(one, other), np.maximum(one, other))
    return medians


def on_every_row(t: Floats, values: Floats) -> Floats:
    """Fill the gaps of a signal that has rows of its own, so that it can be held against others."""
    return fill_gaps(t, values) if has_own_rows(values) else values


def range_ahead(values: Floats) -> Floats:
    """Return how far the values move from each row to the last."""
    back = values[::-1]
    ranges: Floats = (np.maximum.accumulate(back) - np.minimum.accumulate(back))[::-1]
    return ranges
