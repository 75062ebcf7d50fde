"""Small logs for the importer's tests."""

import warnings

import numpy as np

import lander_cli as lander
from tests.support import write


def table(name="log.csv", **columns):
    cells = (np.asarray(values).tolist() for values in columns.values())
    rows = [columns, *zip(*cells, strict=True)]
    return write(name, "".join(",".join(map(str, row)) + "\n" for row in rows))


def imported(path, **options):
    """The flight, and its warnings as one text."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", lander.LanderWarning)
        flight = lander.import_flight(path, **options)
    return flight, "\n".join(str(warning.message) for warning in caught)


def notes(flight):
    return "\n".join(flight.origin.notes)


def rocket(rate=20, noise=0.3, wander=0.0, ground=0.0, seed=0):
    """5 s on the pad, up to 400 m by 15 s, down at 8 m/s to land at 65 s, and 10 s at rest.

    The noise is white, and also wanders for about half a second. The zero drifts by `ground`.
    """
    random, t = np.random.default_rng(seed), np.arange(0, 75, 1 / rate)
    climb = 200 * (1 - np.cos(np.pi * np.clip((t - 5) / 10, 0, 1)))
    height = np.where(t < 15, climb, np.maximum(400 - 8 * (t - 15), 0)) + ground * np.clip(
        t / 60, 0, 1
    )
    memory = np.exp(-np.arange(2 * rate) / (rate / 2))
    slow = np.convolve(random.normal(size=len(t)), memory / np.linalg.norm(memory), "same")
    return t, height + random.normal(0, noise, len(t)) + wander * slow


def flown(start, *stages, step=0.1):
    """Times, heights and speeds. Each stage is its seconds, and its first and last speed."""
    t = np.arange(0, sum(stage[0] for stage in stages) + 1e-9, step).round(6)
    heights, speeds, began = 0 * t, 0 * t, 0
    for seconds, first, last in stages:
        rows, since = t >= began - 1e-9, t - began
        speeds[rows] = (first + (last - first) * since / seconds)[rows]
        heights[rows] = (start + (first + speeds) / 2 * since)[rows]
        start, began = start + (first + last) / 2 * seconds, began + seconds
    return t, heights.round(7), speeds.round(7)
