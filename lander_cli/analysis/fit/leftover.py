"""Whether the error left in a column is the log's noise, or a fault of the model.

A wrong model leaves a trend, since its forces are integrated. Noise scatters about that trend.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.telemetry.noise import quantum_of

EXACT = 1e-6  # of a column's spread; less is the optimiser's own error
_NEGLIGIBLE = 1e-3  # of its spread, if another program made it
_WHITE_ALLOWED, _MOST_ALLOWED = 1.2, 3.0  # times the noise; the second if it wanders
_MOST_TERMS, _ROWS_A_TERM = 10, 5  # of the trend
_WANDER = 10.0  # noise may be this many times what it is from one row to the next
_CHANCE = 1e-4


class Leftover(NamedTuple):
    """What a fit leaves in one column of one flight. Each size is a root mean square."""

    rms: float
    allowed: float  # the most that counts as reproduced
    white: float  # the white noise that would disturb a fit as much
    systematic: float  # the part that is no noise

    @property
    def reproduced(self) -> bool:
        return self.rms <= self.allowed


def leftover_of(errors: Floats, values: Floats, foreign: bool, drift: float) -> Leftover:
    """Judge the errors of these readings. lander's own flights have no noise.

    `drift` is the error that noise in the controls would give.
    """
    size, span = rms(errors), spread(values)
    if not foreign or size <= EXACT * span:
        return Leftover(size, 10.0 * EXACT * span, size * sqrt(len(errors)), 0.0)
    from scipy.special import fdtri  # type: ignore[import-untyped,unused-ignore]

    count = len(errors)
    terms = min(max(count // _ROWS_A_TERM, 2), _MOST_TERMS)
    places = np.linspace(-1.0, 1.0, count)
    trend = np.polynomial.Legendre.fit(places, errors, terms - 1)(places)
    jitter = rms(np.diff(errors, 2)) / sqrt(6.0)
    noise = min(rms(errors - trend), _WANDER * jitter)
    # The share of a trend that chance can give to white noise, in squares.
    chance = float(fdtri(terms, count - terms, 1.0 - _CHANCE)) * terms / (count - terms)
    run = run_of(errors - trend)
    times = max(sqrt(1.0 + chance), min(_WHITE_ALLOWED * sqrt(run), _MOST_ALLOWED))
    allowed = max(times * noise, 2.0 * _rounding(values)) + drift + _NEGLIGIBLE * span
    systematic = sqrt(max(size**2 - noise**2 * (1.0 + chance * run), 0.0))
    white = size * sqrt(run_of(errors))
    return Leftover(size, allowed, white, systematic)


def rms(values: Floats) -> float:
    return float(np.sqrt(np.square(values).mean())) if len(values) else 0.0


def spread(values: Floats) -> float:
    """Return the standard deviation, or 1 for a constant."""
    deviation = float(values.std())
    return deviation if deviation > 1e-9 * max(float(abs(values).max()), 1.0) else 1.0


def run_of(errors: Floats) -> float:
    """Return how many rows count as one, by their correlation with their neighbours."""
    persistence = float(errors[1:] @ errors[:-1] / (errors @ errors + 1e-300))
    return max(min((1.0 + persistence) / max(1.0 - persistence, 1e-9), len(errors) / 2.0), 1.0)


def _rounding(values: Floats) -> float:
    """Return the error that rounding may have left. A step of over one unit is taken for motion."""
    step = quantum_of(values) or float((values == np.round(values)).all())
    return min(step, 1.0) / sqrt(12.0)
