"""Values of the free keys and of each flight's start, and the errors that they leave."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import floor, inf, log

import numpy as np

from lander_cli.analysis.fit.keys import FreeKey
from lander_cli.analysis.fit.leftover import EXACT, Leftover, leftover_of, rms, run_of, spread
from lander_cli.analysis.fit.recording import Recording
from lander_cli.errors import InvalidMission
from lander_cli.numerics.jit import Floats

Errors = dict[str, Floats]  # of one flight, by column
_SHAKES = 4


@dataclass(frozen=True, eq=False)
class Trial:
    recordings: Sequence[Recording]
    keys: Sequence[FreeKey]
    values: Floats
    starts: Sequence[Mapping[str, float]]
    loose: Sequence[Sequence[str]]  # for each flight, the keys of its start that are fitted too
    weights: Mapping[str, float]
    converged: bool = True

    @classmethod
    def first(cls, recordings: Sequence[Recording], keys: Sequence[FreeKey]) -> "Trial":
        """Return the guess, with each column weighted by its spread."""
        values, starts = np.array([key.start for key in keys]), [r.starts for r in recordings]
        weights = {name: 1.0 / span for name, span in _spans(recordings).items()}
        return cls(recordings, keys, values, starts, [()] * len(recordings), weights)

    def with_value(self, at: int, value: float) -> "Trial":
        values = self.values.copy()
        values[at] = value
        return replace(self, values=values)

    def reweighted(self) -> "Trial":
        """Trust each column by how closely it fits, but none far more than is usual."""
        least = max(0.1 * float(np.median(list(self._left.values()))), EXACT)
        spans = _spans(self.recordings)
        weights = {
            name: 1.0 / (spans[name] * max(left, least)) for name, left in self._left.items()
        }
        return replace(self, weights=weights)

    def flight_errors(
        self, index: int, share: float = 1.0, moved: Mapping[str, float] | None = None
    ) -> Errors:
        """Fly one flight, with these further keys. Raises InvalidMission.

        A time between two frames gets a blend of both, so that the errors have a slope.
        """
        recording, blends = self.recordings[index], []
        settings = {**self.starts[index], **(moved or {})}
        for key, value in zip(self.keys, self.values.tolist(), strict=True):
            settings[key.name] = value
            if key.rate:
                frame = floor(value * key.rate + 1e-9)
                settings[key.name] = frame / key.rate
                if (part := value * key.rate - frame) > 1e-9:
                    blends.append((part, {key.name: (frame + 1) / key.rate}))
        errors = base = recording.errors(settings, share)
        for part, later in blends:
            other = recording.errors(settings | later, share)
            errors = {name: errors[name] + part * (other[name] - base[name]) for name in base}
        return errors

    def weighted(self, errors: Errors) -> Floats:
        return np.concatenate([left * self.weights[name] for name, left in errors.items()])

    def residuals(self, share: float = 1.0) -> list[Floats]:
        """Return each flight's weighted errors. Raises InvalidMission."""
        return [self.weighted(self.flight_errors(at, share)) for at in range(len(self.recordings))]

    @cached_property
    def errors(self) -> list[Errors]:
        return [self.flight_errors(at) for at in range(len(self.recordings))]

    @cached_property
    def cost(self) -> float:
        try:
            return rms(np.concatenate([self.weighted(errors) for errors in self.errors]))
        except InvalidMission:
            return inf

    @cached_property
    def shaken(self) -> list["Trial"]:
        """Copies that show what the noise in the controls does. Without any, there are none."""
        draw = np.random.default_rng(0)
        copies = ([each.shaken(draw) for each in self.recordings] for _ in range(_SHAKES))
        return [replace(self, recordings=new) for new in copies if new != list(self.recordings)]

    @cached_property
    def leftovers(self) -> list[dict[str, Leftover]]:
        return [self._leftovers(index) for index in range(len(self.recordings))]

    @property
    def reproduced(self) -> bool:
        return all(left.reproduced for flight in self.leftovers for left in flight.values())

    @property
    def leaves_only_noise(self) -> bool:
        trends = (left.systematic for flight in self.leftovers for left in flight.values())
        return self.reproduced and not any(trends)

    def column(self, name: str) -> Floats:
        """Return a column's errors in all flights."""
        return np.concatenate([errors[name] for errors in self.errors if name in errors])

    def gain_over(self, other: "Trial") -> float:
        """Return how much closer it is, in chi-squared."""
        gain = 0.0
        for name, left in self._left.items():
            errors = self.column(name)
            ratio = max(other._left[name], EXACT) / max(left, EXACT)
            gain += 2.0 * len(errors) / (run_of(errors) if left > EXACT else 1.0) * log(ratio)
        return gain

    def _leftovers(self, index: int) -> dict[str, Leftover]:
        recording, found = self.recordings[index], {}
        shaken = [trial.errors[index] for trial in self.shaken]
        for name, errors in self.errors[index].items():
            drift = max((rms(other[name] - errors) for other in shaken), default=0.0)
            found[name] = leftover_of(errors, recording.values[name], recording.foreign, drift)
        return found

    @cached_property
    def _left(self) -> dict[str, float]:
        return {n: rms(self.column(n)) / span for n, span in _spans(self.recordings).items()}


def _spans(recordings: Sequence[Recording]) -> dict[str, float]:
    spans: dict[str, float] = {}
    for recording in recordings:
        for name, values in recording.values.items():
            spans[name] = max(spans.get(name, 0.0), spread(values))
    return spans
