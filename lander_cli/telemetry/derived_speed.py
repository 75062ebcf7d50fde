"""A speed that a log lacks, on every row and at the touchdown."""

from typing import NamedTuple

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.telemetry.descents import TOUCHING
from lander_cli.telemetry.final_approach import speed_at
from lander_cli.telemetry.log import Log
from lander_cli.telemetry.noise import Noise, noise_of
from lander_cli.telemetry.series import derivative, fill_gaps, fitted_line
from lander_cli.telemetry.speeds import extrapolation_error, readings_of, slopes, within_last_step
from lander_cli.telemetry.swinging import find_swing
from lander_cli.telemetry.touchdown import LoggedContact
from lander_cli.telemetry.touchdown_search import Touchdown
from lander_cli.text import number

_LOOSE = 0.5  # m/s, of uncertainty in three rows' speed
_PRINTED = 0.005  # m/s; a smaller uncertainty is not worth a note


class Derived(NamedTuple):
    values: Floats  # on each of the log's rows
    noise: Noise
    fitted: float | None = None  # at the touchdown, where the rows' own values will not do
    uncertainty: float | None = None
    worst_case: float = 0.0
    swing: float = 0.0  # how far the position swings to each side, if it does

    def described(self, name: str, speed: float, position: str) -> list[str]:
        if self.uncertainty is None or self.uncertainty < _PRINTED:
            return []
        note = f"{name} at touchdown is {number(speed)} ± {number(self.uncertainty, 'm/s')}"
        if self.swing:
            return [f"{note}, since {position} swings by {number(float(f'{self.swing:.2g}'), 'm')}"]
        if self.noise.clean:
            return [note]
        quantum, size = (
            number(float(f"{v:.2g}"), "m") for v in (self.noise.quantum, self.noise.size)
        )
        rounded = self.noise.quantum > 2.5 * self.noise.size
        why = f"moves in steps of {quantum}" if rounded else f"has noise of about {size}"
        return [f"{note}, fitted since {position} {why}"]


def derive_speed(
    log: Log,
    readings: Floats,
    contact: LoggedContact | None,
    found: Touchdown | None,
    falls: bool,
) -> Derived:
    """Derive a position's speed from its readings before the contact, where NaN is no reading.

    `found` is given if the search followed this position. One that `falls` ends on the ground.
    """
    t = log.columns["t"]
    # A log's last step is often cut short by the ground, so no speed is derived from it.
    flying = len(t) if contact is None else max(2, contact.row)
    known = np.flatnonzero(~np.isnan(readings))
    rows = known[: max(2, int(known.searchsorted(flying)))]
    times, values = t[rows], readings[rows]
    noise = Noise() if log.raw else found.noise if found else noise_of(times, values)
    if not noise.clean:
        speeds = np.interp(t, times, slopes(times, values, noise))
    elif log.raw or (not log.merged and rows[-3:][0] >= flying - 3):
        speeds = derivative(t, fill_gaps(t, readings), flying)
    else:  # the straight line across a gap has no bend, and may lead to a craft at rest
        later = t[rows[-1] + 1 :]
        at = np.append(times, later)
        speeds = np.interp(t, at, derivative(at, values, len(rows)))
    if contact is None or log.raw:
        return Derived(speeds, noise)
    if (fit := found and found.estimate) or not noise.clean:
        own = readings_of(times, values, noise)
        estimate = fit or speed_at(own, contact.t)
        speed = min(estimate.speed, 0.0) if falls and not contact.stated else estimate.speed
        doubt = max(estimate.uncertainty, within_last_step(speed, noise))
        derived = Derived(speeds, noise, speed, doubt, estimate.worst_case)
    else:
        ground = None
        if falls and not contact.stated:
            ground = float(np.interp(contact.t, t[known], readings[known]))
        error = extrapolation_error(times, values, noise, contact.t, ground)
        derived = Derived(speeds, noise, None, error)
        if not falls and error and error > _LOOSE and noise.roughness:  # it jitters after all
            jitter = noise._replace(white=max(noise.white, noise.roughness))
            estimate = speed_at(readings_of(times, values, jitter), contact.t)
            if 2.0 * estimate.uncertainty < error:
                derived = Derived(speeds, noise, *estimate[2:])
    swing = find_swing(times, values, contact.t) if falls and not noise.stepped else None
    if swing is None or not 2.0 * noise.quantum <= swing.size < 50.0 * _last_bend(times, values):
        return derived
    speed = min(swing.speed, 0.0)
    own_speed = float(np.interp(contact.t, t, speeds)) if derived.fitted is None else derived.fitted
    apart, own_doubt = abs(own_speed - speed), derived.uncertainty or 0.0
    if not swing.steady and apart > 2.0 * swing.uncertainty + own_doubt:
        # The swing cannot explain the last readings, so the thrust changed again.
        doubt = round(swing.uncertainty + own_doubt, 3)
        return derived._replace(uncertainty=doubt, swing=swing.size)
    # An engine that goes on and off swings the craft itself, and then the last readings are right.
    doubt = round(max(swing.uncertainty, 0.0 if swing.sensor else apart + own_doubt / 2.0), 3)
    if noise.clean and own_speed < speed and not (swing.sensor or swing.steady):
        speed, doubt = own_speed, round(apart + swing.uncertainty, 3)
    return Derived(speeds, noise, speed, doubt, doubt, swing.size)


def _last_bend(t: Floats, values: Floats) -> float:
    """Return how far the last second strays from a line. A swing goes on to the end."""
    rows = slice(min(int(t.searchsorted(t[-1] - 1.0)), len(t) - 4), None)
    return float(np.ptp(values[rows] - fitted_line(t[rows], values[rows])[0] * t[rows]))


def never_upwards(derived: Derived, speed: float, t: Floats, heights: Floats) -> Derived:
    """Where a parabola has a falling craft touch down upwards, take the last step's mean."""
    mean = float((heights[-1] - heights[-2]) / (t[-1] - t[-2]))
    if speed <= TOUCHING or mean >= 0.0:
        return derived
    return derived._replace(fitted=mean, uncertainty=max(derived.uncertainty or 0.0, -mean))
