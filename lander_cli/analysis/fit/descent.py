"""Least squares from a trial to the nearest minimum.

A flight's start matters to that flight alone. So whatever a change of it could explain is taken
out of the errors, and the optimiser sees only the free keys, however many flights there are.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import optimize  # type: ignore[import-untyped,unused-ignore]

from lander_cli.analysis.fit.leftover import rms
from lander_cli.analysis.fit.trial import Trial
from lander_cli.errors import InvalidMission
from lander_cli.numerics.jit import Floats

_MOST_EVALUATIONS = 60
_STEP = 1e-6
_IMPOSSIBLE = 1e12  # the residual of values that the mission refuses


class Descent:
    """The errors around a trial, over a share of each flight. Each key is scaled to start at 1."""

    def __init__(self, trial: Trial, share: float = 1.0, hold_times: bool = False) -> None:
        self._trial, self._share, keys = trial, share, trial.keys
        self._moving = np.array([not (hold_times and key.rate) for key in keys])
        self.sizes = np.array([k.size(v) for k, v in zip(keys, trial.values, strict=True)])
        self._limits = np.array([(key.low, key.high) for key in keys]).T
        self._bounds = (1.0 + (self._limits - trial.values) / self.sizes)[:, self._moving]
        here = trial.residuals(share)
        self._count = sum(map(len, here))
        self._slopes = [self._start_slopes(at, residuals) for at, residuals in enumerate(here)]
        self._inverses = [np.linalg.pinv(slopes, 1e-6) for slopes in self._slopes]

    def minimum(self) -> Trial:
        start, trial = np.ones(self._moving.sum()), self._trial
        if len(start):
            # A slight pull to where it started holds a key that the data say nothing about.
            solution = optimize.least_squares(
                lambda point: np.append(self.residuals(self._at(point)), 1e-8 * (point - start)),
                start,
                lambda point: np.vstack((self.jacobian(point), 1e-8 * np.eye(len(point)))),
                self._bounds,
                ftol=1e-6,
                gtol=1e-12,
                xtol=1e-10,
                max_nfev=_MOST_EVALUATIONS,
            )
            trial = replace(self._at(solution.x), converged=solution.status > 0)
        try:
            return replace(trial, starts=[self._start(trial, i) for i in range(len(trial.starts))])
        except InvalidMission:
            return self._trial

    def residuals(self, trial: Trial) -> Floats:
        """Return a nearby trial's weighted errors, less what the loose starts can explain."""
        try:
            flights = zip(trial.residuals(self._share), self._slopes, self._inverses, strict=True)
        except InvalidMission:
            return np.full(self._count, _IMPOSSIBLE)
        return np.concatenate([r - slopes @ (inverse @ r) for r, slopes, inverse in flights])

    def jacobian(self, point: Floats) -> Any:
        # The optimiser's own steps are relative, and so vanish where a point is near 0.
        steps = _STEP * np.maximum(abs(point), 1.0)
        steps[point + steps > self._bounds[1]] *= -1.0
        slopes = optimize.approx_fprime(point, lambda near: self.residuals(self._at(near)), steps)
        return slopes.reshape(self._count, len(point))

    def _at(self, point: Floats) -> Trial:
        values = self._trial.values.copy()
        values[self._moving] += (point - 1.0) * self.sizes[self._moving]
        return replace(self._trial, values=np.clip(values, *self._limits))

    def _start_slopes(self, index: int, residuals: Floats) -> Floats:
        trial = self._trial
        slopes = np.zeros((len(residuals), len(trial.loose[index])))
        for at, key in enumerate(trial.loose[index]):
            step = _STEP * max(abs(value := trial.starts[index][key]), 1.0)
            try:
                errors = trial.flight_errors(index, self._share, {key: value + step})
            except InvalidMission:
                continue
            slopes[:, at] = (trial.weighted(errors) - residuals) / step
        return slopes

    def _start(self, trial: Trial, index: int) -> dict[str, float]:
        """Return the start that suits a flight under the trial's values."""
        start = dict(trial.starts[index])
        if not trial.loose[index]:
            return start
        before = trial.weighted(trial.flight_errors(index, self._share))
        changes = dict(zip(trial.loose[index], self._inverses[index] @ before, strict=True))
        for part in (1.0, 0.3):
            moved = {key: float(start[key] - part * change) for key, change in changes.items()}
            try:
                after = trial.weighted(trial.flight_errors(index, self._share, moved))
            except InvalidMission:
                continue
            if rms(after) < rms(before):
                return start | moved
        return start
