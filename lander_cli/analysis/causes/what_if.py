"""Flies a flight again under one of its causes at a time, to see which of them alone flips it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from lander_cli.analysis.causes.cause import SETTING, Cause
from lander_cli.analysis.causes.sample import law_for
from lander_cli.backends.backend import Backend
from lander_cli.backends.built_in import BUILT_IN
from lander_cli.backends.resimulator import Resimulator, can_refly
from lander_cli.comparison.comparison import Comparison
from lander_cli.comparison.flights import flips
from lander_cli.errors import LanderError, suppress_warnings
from lander_cli.flight.discovery import mission_beside
from lander_cli.flight.model import Flight
from lander_cli.flight.reader import as_flight
from lander_cli.missions.loader import change_mission
from lander_cli.missions.overrides import Overrides
from lander_cli.missions.values import value_at
from lander_cli.model.settings import Mission

_MOST_KEYS, _MOST_TERMS = 8, 3
Keys = Mapping[str, Any]


@dataclass(frozen=True)
class WhatIf:
    sources: Sequence[Flight | Path]
    resimulator: Resimulator
    refly: bool

    def __call__(
        self, place: int, comparison: Comparison, causes: Sequence[Cause]
    ) -> dict[str, bool]:
        """Return whether each cause alone flips the flight, for those that can be tried alone."""
        found: dict[str, bool] = {}
        settings = [cause for cause in causes if cause.term == SETTING]
        terms = [cause for cause in causes if cause.term != SETTING]
        with suppress(LanderError), suppress_warnings():
            stored = as_flight(source := self.sources[place])
            if terms:
                found |= self._terms(stored, terms)
            # A key can be tried only on physics that is otherwise the stored flight's.
            elif len(settings) <= _MOST_KEYS:
                toml = mission_beside(source) if isinstance(source, Path) else None
                found |= self._settings(
                    stored, settings, toml if comparison.status == "stale" else None
                )
        return found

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

    def _terms(self, stored: Flight, causes: Sequence[Cause]) -> dict[str, bool]:
        """Express the terms as mission keys, on physics that can be made to give the old flight."""
        law = law_for(stored, stored, set())
        if len(causes) == 1:
            flight = self._flown(stored, {}, self.resimulator.backend)
            return {causes[0].name: bool(flips(stored, flight))}
        if law is None or len(causes) > _MOST_TERMS:
            return {}
        keys = {
            p.name: p.key
            for p in law.parameters
            if p.key and _stated(stored.mission, p.key) is not None
        }
        keyed = {keys[cause.name]: cause for cause in causes if cause.name in keys}
        for physics, old, new in self._physics(stored.mission, keyed, len(keyed) == len(causes)):
            if _same_flight(stored, self._flown(stored, old, physics, replay=True)):
                return {
                    cause.name: bool(
                        flips(stored, self._flown(stored, {**old, key: new[key]}, physics))
                    )
                    for key, cause in keyed.items()
                }
        return {}

    def _physics(
        self, mission: Mission, causes: Mapping[str, Cause], all_keyed: bool
    ) -> Iterator[tuple[Backend, Keys, Keys]]:
        """Yield a simulator, keys under which it may follow the old law, and those of the new."""
        stated = {key: _stated(mission, key) for key in causes}
        ends = {key: _ends(cause, stated[key]) for key, cause in causes.items()}
        if not causes or any(None in pair for pair in ends.values()):
            return
        if (
            self.resimulator.backend != BUILT_IN
        ):  # lander's own, set to the values that were measured
            old, new = ({key: pair[side] for key, pair in ends.items()} for side in (0, 1))
            yield BUILT_IN, old, new
        # The edited physics itself, with keys that undo each edit.
        undoing = [_undoing(stated[key], *ends[key]) for key in causes]
        for values in product(*undoing) if all_keyed else ():
            yield self.resimulator.backend, dict(zip(causes, values, strict=True)), stated

    def _flown(self, stored: Flight, keys: Keys, physics: Backend, replay: bool = False) -> Flight:
        if not physics.can_replay(stored.origin):  # only its controls are borrowed
            own = stored.mission.model_copy(update={"engine_protocol": None})
            stored = replace(stored, mission=own, origin=replace(stored.origin, engine=None))
        mission = stored.mission
        for key, value in keys.items():  # unchecked, since undoing a drag takes a negative one
            name, field = key.split(".")
            table = getattr(mission, name).model_copy(update={field: value})
            mission = mission.model_copy(update={name: table})
        if self.refly and can_refly(stored) and not replay:
            return physics.simulate(mission)
        return physics.replay(stored, mission)


def _stated(mission: Mission, key: str) -> Any:
    """Return a key's value. A mission with no drag flies as one with a drag of 0."""
    value = value_at(mission, key)
    return 0.0 if value is None and key == "physics.drag" else value


def _ends(cause: Cause, stated: Any) -> tuple[Any, Any]:
    """Return a term's value before and after, in a flight whose mission states this one."""
    before = stated if cause.before is None else cause.before
    if cause.after is not None or isinstance(before, str):
        return before, cause.after
    if cause.factor is not None:
        return before, before * cause.factor
    return before, None if cause.offset is None else before + cause.offset


def _undoing(stated: Any, before: Any, after: Any) -> list[Any]:
    if isinstance(stated, str):
        return [before]
    return [*([stated * before / after] if before and after else []), stated + before - after]


def _same_flight(a: Flight, b: Flight) -> bool:
    names = [name for name in ("t", "x", "y", "vx", "vy") if name in a.arrays and name in b.arrays]
    old, new = ([flight.arrays[name][-1] for name in names] for flight in (a, b))
    return a.outcome == b.outcome and np.allclose(old, new, rtol=1e-4, atol=1e-3)
