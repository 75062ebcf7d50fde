"""Endless patterns, as the brightness to add at the places `xs` (a row) and `ys` (a column)."""

from functools import cache
from math import floor

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.video.scenery.noise import crater_height, draws

SUN = complex(-0.8, 0.6)  # the way towards it
_LATTICE = 128  # cells, after which a pattern repeats


@cache
def _lattice() -> Floats:
    return draws("rover ground", 4, _LATTICE * _LATTICE).reshape(4, _LATTICE, _LATTICE)


def noise(xs: Floats, ys: Floats, cells: tuple[float, ...], scale: float) -> Floats:
    """Return noise, mostly within ±1, with detail of these sizes in metres but none finer than a
    pixel.
    """
    total = np.zeros((len(ys), len(xs)))
    for layer, cell in enumerate(cells):
        if cell * scale > 1.0:
            (left, right, across), (low, high, up) = _between(xs / cell), _between(ys[:, 0] / cell)
            values = _lattice()[layer % 4]
            # Across first, and only on the few lines of the lattice that are in use.
            used, places = np.unique((low, high), return_inverse=True)
            before, after = values[used][:, left], values[used][:, right]
            lines = 2 * (before + (after - before) * across) - 1
            below, above = lines[places.reshape(2, -1)]
            above -= below
            above *= up[:, None]
            total += below
            total += above
    return total / len(cells) ** 0.5  # type: ignore[no-any-return]


def _between(places: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the lattice's lines on either side of each place, and the eased share of the way."""
    whole, share = np.divmod(places, 1.0)
    first = (whole % _LATTICE).astype(np.intp)
    return first, (first + 1) % _LATTICE, share * share * (3 - 2 * share)  # type: ignore[return-value]


def crater_light(offsets: Floats) -> Floats:
    """Return the slope towards the sun, at offsets (x + yi) from a crater, in crater radii."""
    sunward, away = (np.abs(offsets + side * SUN).astype(np.float32) for side in (0.04, -0.04))
    return (crater_height(away) - crater_height(sunward)).astype(np.float64) / 0.08


def pockmarks(xs: Floats, ys: Floats, scale: float) -> Floats:
    """Return the shading of small decorative craters: at most one in each cell of two grids."""
    light = np.zeros((len(ys), len(xs)))
    for cell in (3.1, 9.7):
        if cell * scale < 12:
            continue
        for column in range(floor(xs[0] / cell), floor(xs[-1] / cell) + 1):
            for row in range(floor(ys[-1, 0] / cell), floor(ys[0, 0] / cell) + 1):
                size, across, up, depth = _lattice()[:, row % _LATTICE, column % _LATTICE]
                if depth > 0.45:
                    radius = (0.04 + 0.13 * size**3) * cell
                    room = cell - 3.4 * radius
                    us = (xs - column * cell - room * across) / radius - 1.7
                    vs = (ys - row * cell - room * up) / radius - 1.7
                    wide, high = abs(us) < 1.7, abs(vs[:, 0]) < 1.7
                    light[np.ix_(high, wide)] += depth * crater_light(us[wide] + 1j * vs[high])
    return light
