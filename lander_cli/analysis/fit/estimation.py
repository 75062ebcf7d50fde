"""Least squares over whole flights, and how well the data settle each key."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lander_cli.analysis.fit.recording import Recording
from lander_cli.errors import InvalidMission, LanderError
from lander_cli.numerics.jit import Floats

# The first seconds go first: under a poor guess, a whole flight ends early or runs out of fuel.
_SHARES = (0.02, 0.1, 0.4, 1.0)
_MOST_EVALUATIONS = 60
_STEP = 1e-6
_INSEPARABLE = 1e-5  # the share of a key's effect that no other key can imitate
_ENTANGLED = 0.05  # the same, for a key whose error is also over half of its value
_IMPOSSIBLE = 1e6  # the residual of values that the mission refuses


class FreeKey(NamedTuple):
    name: str
    start: float
    low: float
    high: float


class Estimation:
    """Each key is scaled so that it starts at 1, whatever its unit."""

    def __init__(self, recordings: Sequence[Recording], keys: Sequence[FreeKey]) -> None:
        self.recordings, self.names = recordings, [key.name for key in keys]
        self._starts, lows, highs = np.array([key[1:] for key in keys]).T
        self._sizes = np.where(self._starts == 0.0, 0.01, abs(self._starts))
        self._limits = lows, highs
        self.point, self.converged = np.ones(len(keys)), True
        columns = dict.fromkeys(name for each in recordings for name in each.values)
        self._spans = {name: self._span(name) for name in columns}
        self._weights = {name: 1.0 / span for name, span in self._spans.items()}

    def solve(self) -> None:
        for share in _SHARES:
            self._descend(share)
        # Now trust each column by how closely it fits, but none far more than is usual.
        left = {name: _rms(errors) / self._spans[name] for name, errors in self.errors().items()}
        least = max(0.1 * float(np.median(list(left.values()))), 1e-9)
        self._weights = {n: 1.0 / (self._spans[n] * max(rms, least)) for n, rms in left.items()}
        self._descend(1.0)

    def values(self, point: Floats | None = None) -> dict[str, float]:
        values = self._starts + ((self.point if point is None else point) - 1.0) * self._sizes
        return dict(zip(self.names, np.clip(values, *self._limits).tolist(), strict=True))

    def errors(self) -> dict[str, Floats]:
        """Return what is left in each column, over all flights."""
        each = [recording.errors(self.values(), 1.0) for recording in self.recordings]
        joined = {n: np.concatenate([e[n] for e in each if n in e]) for n in self._spans}
        return {name: errors[~np.isnan(errors)] for name, errors in joined.items()}

    def standard_errors(self) -> dict[str, float | None]:
        """Return each key's standard error, or None if the data cannot separate it.

        A model's errors persist from row to row. So the residuals count as fewer, independent
        ones, by their correlation with their neighbours.
        """
        residuals = self._residuals(self.point, 1.0)
        lengths = np.linalg.norm(self._jacobian, axis=0)
        acts = lengths > 1e-7 * np.sqrt(len(residuals)) * max(_rms(residuals), 1e-3)
        design = self._jacobian * acts / np.where(acts, lengths, 1.0)
        persistence = float(residuals[1:] @ residuals[:-1] / (residuals @ residuals + 1e-300))
        run = min((1.0 + persistence) / max(1.0 - persistence, 1e-9), len(residuals) / 2.0)
        noise = _rms(residuals) * np.sqrt(max(run, 1.0))
        found: dict[str, float | None] = {}
        for at, (name, value) in enumerate(self.values().items()):
            others = np.delete(design, at, axis=1)
            imitation = others @ np.linalg.lstsq(others, design[:, at], rcond=_INSEPARABLE)[0]
            own = float(np.linalg.norm(design[:, at] - imitation))
            error = noise * self._sizes[at] / (own * lengths[at]) if own > _INSEPARABLE else None
            size = max(abs(value), self._sizes[at])
            vague = error is None or (own < _ENTANGLED and error > 0.5 * size)
            found[name] = None if vague else float(error or 0.0)
        return found

    def _descend(self, share: float) -> None:
        try:
            from scipy import optimize  # type: ignore[import-untyped,unused-ignore]
        except ModuleNotFoundError:
            remedy = 'In a clone of lander: pip install ".[fit]"'
            raise LanderError("needs SciPy", "fit", remedy) from None

        self._count = len(self._weighted(self.values(), share))
        bounds = [1.0 + (limit - self._starts) / self._sizes for limit in self._limits]
        start = self.point

        def residuals(point: Floats) -> Floats:
            # A slight pull to where it started holds a key that the data say nothing about.
            return np.append(self._residuals(point, share), 1e-8 * (point - start))

        def jacobian(point: Floats) -> Any:
            # The optimiser's own steps are relative, and so vanish where a point is near 0.
            steps = _STEP * np.maximum(abs(point), 1.0)
            steps[point + steps > bounds[1]] *= -1.0
            return optimize.approx_fprime(point, residuals, steps)

        solution = optimize.least_squares(
            residuals, start, jacobian, bounds, gtol=1e-12, xtol=1e-10, max_nfev=_MOST_EVALUATIONS
        )
        self.point, self.converged = solution.x, solution.status > 0
        self._jacobian = solution.jac[: self._count]

    def _residuals(self, point: Floats, share: float) -> Floats:
        try:
            return self._weighted(self.values(point), share)
        except InvalidMission:
            return np.full(self._count, _IMPOSSIBLE)

    def _weighted(self, values: dict[str, float], share: float) -> Floats:
        parts = [
            errors[~np.isnan(errors)] * self._weights[name]
            for recording in self.recordings
            for name, errors in recording.errors(values, share).items()
        ]
        return np.concatenate(parts)

    def _span(self, name: str) -> float:
        spreads = [np.nanstd(each.values[name]) for each in self.recordings if name in each.values]
        return float(max(spreads)) or 1.0


def _rms(values: Any) -> float:
    return float(np.sqrt(np.square(values).mean())) if len(values) else 0.0
