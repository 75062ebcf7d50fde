"""The condition on the state that best separates the steps that changed from those that did not."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from lander_cli.analysis.causes.cause import rounded
from lander_cli.numerics.jit import Floats

_SIGNS = {"<": 1.0, ">": -1.0}


class Condition(NamedTuple):
    """Comparisons that must all hold: each a feature, "<" or ">", and a threshold."""

    clauses: tuple[tuple[str, str, float], ...]
    mistakes: float  # the share of changed steps that it misses, plus that of others it takes in

    def __str__(self) -> str:
        return " and ".join(f"{name} {sign} {edge:.12g}" for name, sign, edge in self.clauses)

    def holds(self, features: Mapping[str, Floats]) -> Any:
        tests = [(features[n] - edge) * _SIGNS[sign] < 0.0 for n, sign, edge in self.clauses]
        return np.all(tests, axis=0)


def locate(features: Mapping[str, Floats], changed: Any) -> Condition | None:
    """Return one comparison, or two; None if every step changed, or none separates them well.

    Of features that do equally well, the first is named.
    """
    if changed.all() or not changed.any():
        return None
    best = _best_split(features, changed, True)
    if best and best.mistakes > 0.15:
        second = _best_split(features, changed, best.holds(features))
        if second and second.mistakes < best.mistakes / 3.0:
            best = second._replace(clauses=best.clauses + second.clauses)
    return best if best and best.mistakes < 0.5 else None


def _best_split(features: Mapping[str, Floats], changed: Any, within: Any) -> Condition | None:
    weights = np.where(changed, 1.0 / changed.sum(), -1.0 / (~changed).sum()) * within
    best = None
    for name, values in features.items():
        for relation, sign in _SIGNS.items():
            order = np.argsort(sign * values, kind="stable")
            ordered = sign * values[order]
            gains = np.where(ordered[1:] > ordered[:-1], np.cumsum(weights[order])[:-1], -1.0)
            cut = int(gains.argmax())
            if gains[cut] > 0.0 and (best is None or 1.0 - gains[cut] < best.mistakes - 1e-9):
                low, high = ordered[cut : cut + 2].tolist()
                edge = rounded((low + high) / 2, 0.499 * (high - low)) if high else 0.0
                best = Condition(((name, relation, sign * edge + 0.0),), float(1.0 - gains[cut]))
    return best
