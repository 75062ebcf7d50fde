"""Flies a flight again under one of its causes at a time, to see which of them alone flips it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from lander_cli.analysis.causes.cause import SETTING, Cause
from lander_cli.analysis.causes.sample import law_for
from lander_cli.analysis.causes.settings import with_values
from lander_cli.backends.resimulator import Resimulator, can_refly
from lander_cli.comparison.comparison import Comparison
from lander_cli.comparison.differences import CauseValues
from lander_cli.comparison.flights import compare_flights, flips
from lander_cli.errors import LanderError, suppress_warnings
from lander_cli.flight.discovery import mission_beside
from lander_cli.flight.model import Flight
from lander_cli.flight.reader import as_flight
from lander_cli.flight.tolerance import Tolerance
from lander_cli.missions.loader import change_mission
from lander_cli.missions.overrides import Overrides
from lander_cli.missions.values import value_at
from lander_cli.model.settings import Mission

_MOST_KEYS, _MOST_TERMS = 8, 3
_MEASURED = Tolerance.of(1e-3, 1e-4)  # how near to the old flight measured values must come
Keys = Mapping[str, Any]


class Tried(NamedTuple):
    flips: Mapping[str, bool]  # whether each cause alone flips it, for those that could be tried
    reproduced: bool = False  # whether undoing the measured ones gave the whole old record back


@dataclass(frozen=True)
class WhatIf:
    sources: Sequence[Flight | Path]
    resimulator: Resimulator
    refly: bool

    def __call__(self, place: int, comparison: Comparison, causes: Sequence[Cause]) -> Tried:
        terms = [cause for cause in causes if cause.term != SETTING]
        with suppress(LanderError), suppress_warnings():
            stored = as_flight(source := self.sources[place])
            if terms:
                return self._terms(stored, comparison, terms, len(causes) == 1)
            # A key can be tried only on physics that is otherwise the stored flight's.
            if 1 < len(causes) <= _MOST_KEYS:
                stale = isinstance(source, Path) and comparison.status == "stale"
                toml = mission_beside(source) if stale and isinstance(source, Path) else None
                return Tried(self._settings(stored, causes, toml))
        return Tried({})

    def _settings(
        self, stored: Flight, causes: Sequence[Cause], toml: Path | None
    ) -> dict[str, bool]:
        changes, found = self.resimulator.changes, {}
        mission = self.resimulator.read(toml) if toml else change_mission(stored.mission, changes)
        for cause in causes:
            value = value_at(mission, cause.name)
            alone = replace(self.resimulator, changes=Overrides({cause.name: value}))
            with suppress(LanderError):  # the key makes no sense without the others
                reflown = (toml or self.refly) and can_refly(stored)
                flight = alone.refly(stored) if reflown else alone.replay(stored)
                found[cause.name] = bool(flips(stored, flight))
        return found

    def _terms(
        self, stored: Flight, comparison: Comparison, causes: Sequence[Cause], only: bool
    ) -> Tried:
        """Undo the edits by mission keys. If that gives the old record, redo each one alone."""
        law, mission = law_for(stored, stored, set()), stored.mission
        keys = {p.name: p.key for p in law.parameters if p.key} if law else {}
        values = {each.cause: each for each in comparison.all(CauseValues)}
        names = [cause.name for cause in causes]
        if len(names) > _MOST_TERMS or not all(name in keys and name in values for name in names):
            return Tried({})
        stated = {keys[name]: _stated(mission, keys[name]) for name in names}
        tolerance = comparison.without_gaps(_MEASURED)
        for old in _undoings(stated, [values[name] for name in names]):
            undone = self.resimulator.backend.replay(stored, with_values(mission, old))
            if not compare_flights("", stored, undone, tolerance).passed:
                continue
            if only:
                return Tried({names[0]: comparison.flipped}, True)
            flown = (self._flown(stored, {**old, key: value}) for key, value in stated.items())
            flipped = (bool(flips(stored, flight)) for flight in flown)
            return Tried(dict(zip(names, flipped, strict=True)), True)
        return Tried({})

    def _flown(self, stored: Flight, keys: Keys) -> Flight:
        physics, mission = self.resimulator.backend, with_values(stored.mission, keys)
        reflown = self.refly and can_refly(stored)
        return physics.simulate(mission) if reflown else physics.replay(stored, mission)


def _stated(mission: Mission, key: str) -> Any:
    """Return a key's value. A mission with no drag flies as one with a drag of 0."""
    value = value_at(mission, key)
    return 0.0 if value is None and key == "physics.drag" else value


def _undoings(stated: Keys, changes: Sequence[CauseValues]) -> Iterator[Keys]:
    """Yield keys under which the edited physics may follow the old law: by factors, or offsets."""
    choices = [
        _undoing(value, change.before, change.after)
        for value, change in zip(stated.values(), changes, strict=True)
    ]
    for values in product(*choices):
        yield dict(zip(stated, values, strict=True))


def _undoing(stated: Any, before: Any, after: Any) -> list[Any]:
    if not all(isinstance(value, float) for value in (stated, before, after)):
        return [before] if isinstance(stated, str) and isinstance(before, str) else []
    return [*([stated * before / after] if before and after else []), stated + before - after]
