"""Signals: columns that are recorded beside a flight, and never simulated."""

from collections.abc import Mapping
from dataclasses import replace
from math import inf

import numpy as np

from lander_cli.flight.model import Flight
from lander_cli.model.schema import Column
from lander_cli.numerics.jit import Floats

_SAME_TIME = 1e-9  # seconds


def with_signals(
    flight: Flight, t: Floats, signals: Mapping[Column, Floats], until: float = inf
) -> Flight:
    """Add signals that were sampled at the times `t`.

    Each row takes the latest sample at or before its own time. Rows after `until` have no data.
    A signal that the flight already has only fills that one's gaps.
    """
    if not signals:
        return flight
    times = flight.arrays["t"]
    rows = t.searchsorted(times + _SAME_TIME, side="right") - 1
    arrays = {column.name: values[rows] for column, values in signals.items()}
    for values in arrays.values():
        if values.dtype == np.float64:
            values[times > until + _SAME_TIME] = np.nan
    for name in arrays.keys() & flight.arrays.keys():
        arrays[name] = np.where(np.isnan(flight.arrays[name]), arrays[name], flight.arrays[name])
    added = [column for column in signals if column.name not in flight.arrays]
    return replace(flight, arrays={**flight.arrays, **arrays}, columns=(*flight.columns, *added))


def carry_signals(source: Flight, flight: Flight, until: float = inf) -> Flight:
    """Copy the signals of `source` to a replay of it, as far as `source` and `until` go."""
    own = [column.name for column in flight.columns if column.role != "signal"]
    signals = {
        column: source.arrays[column.name]
        for column in source.columns
        if column.role == "signal" and column.name not in own
    }
    return with_signals(flight, source.outline["t"], signals, min(until, source.duration))
