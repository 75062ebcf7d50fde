"""How well the flights settle each key."""

from collections.abc import Iterator
from math import hypot, sqrt

import numpy as np

from lander_cli.analysis.fit.descent import Descent
from lander_cli.analysis.fit.leftover import rms
from lander_cli.analysis.fit.trial import Trial
from lander_cli.numerics.jit import Floats

_INSEPARABLE = 1e-5  # the share of a key's effect that no other key can imitate
_ENTANGLED = 0.05  # the same, for a key whose error is also over half of its value
_ABSORBED = 5.0  # the keys hide about this many times the trend that they leave
_FLAT = 0.01  # of the change in the errors that a key's slope promises


def standard_errors(trial: Trial) -> list[float | None]:
    """Return each key's standard error, or None if the flights do not determine it."""
    descent = Descent(trial)
    residuals, jacobian = descent.residuals(trial), descent.jacobian(np.ones(len(trial.keys)))
    spare = len(residuals) - len(trial.keys) - sum(map(len, trial.loose))
    lengths = np.linalg.norm(jacobian, axis=0)
    spans = np.concatenate([trial.weighted(each.values) for each in trial.recordings])
    acts = lengths > 1e-8 * np.linalg.norm(spans)  # less is the rounding of the differences
    design = jacobian * acts / np.where(acts, lengths, 1.0)
    drifts = _drifts(trial, descent, design)
    found: list[float | None] = []
    for at, key in enumerate(trial.keys):
        others = np.delete(design, at, axis=1)
        own = design[:, at] - others @ np.linalg.lstsq(others, design[:, at], _INSEPARABLE)[0]
        share, size = float(np.linalg.norm(own)), descent.sizes[at]
        if spare < 1 or share <= _INSEPARABLE or _is_circular(trial, design[:, at]):
            found.append(None)
            continue
        influence = own * size / (share**2 * lengths[at])
        error = _error(trial, influence) * sqrt(len(residuals) / spare)
        error = hypot(error, rms(drifts @ influence))
        step = max(2.0 * error, 1.0 / key.rate if key.rate else 1e-3 * size)
        # At the edge of a range that has no effect, all of that range fits as well.
        at_an_edge = any(
            rms(descent.residuals(trial.with_value(at, value)) - residuals)
            < _FLAT * rms(jacobian[:, at]) * min(step / size, 1.0)
            for value in (trial.values[at] - step, trial.values[at] + step)
            if key.low <= value <= key.high
        )
        if at_an_edge or (share < _ENTANGLED and error > 0.5 * size):
            found.append(None)
        else:  # every time within half a frame gives the same flight
            found.append(hypot(error, 1.0 / (key.rate * sqrt(12.0)) if key.rate else 0.0))
    return found


def _error(trial: Trial, influence: Floats) -> float:
    """Add up what each column may do to a key, given each weighted residual's influence on it.

    Noise averages out over rows and flights, and a trend does not.
    """
    variance = bias = 0.0
    for index, name, part in _by_column(trial, influence):
        left, pull = trial.leftovers[index][name], trial.weights[name] * np.linalg.norm(part)
        variance += float(pull * left.white) ** 2
        bias += float(pull * left.systematic) * _ABSORBED * sqrt(len(part))
    return sqrt(variance + bias**2)


def _drifts(trial: Trial, descent: Descent, design: Floats) -> Floats:
    """Return samples of what noise in the controls does, but no more than the errors show."""
    residuals, drifts = descent.residuals(trial), np.zeros((len(trial.shaken), len(design)))
    for drift, shaken in zip(drifts, trial.shaken, strict=True):
        drift += descent.residuals(shaken) - residuals
        for _, name, part in _by_column(trial, drift):
            part *= name != "angle"  # it follows its own noise, and so shows none
        shown = drift - design @ np.linalg.lstsq(design, drift, _INSEPARABLE)[0]
        drift *= min(rms(residuals) / (rms(shown) + 1e-300), 1.0)
    return drifts


def _is_circular(trial: Trial, effect: Floats) -> bool:
    """Whether a key moves a column that controls were derived from, under a value of that key."""
    return any(
        name in trial.recordings[index].circular and np.linalg.norm(part) > _INSEPARABLE
        for index, name, part in _by_column(trial, effect)
    )


def _by_column(trial: Trial, rows: Floats) -> Iterator[tuple[int, str, Floats]]:
    for index, recording in enumerate(trial.recordings):
        for name, values in recording.values.items():
            yield index, name, rows[: len(values)]
            rows = rows[len(values) :]
