"""Which of the keys in which two missions differ their flights bear out, with nothing flown.

A key is a cause only if the frames show it at work. One that they can neither show nor rule out is
a suspect, and what the frames do show is named in its place.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lander_cli.analysis.causes.cause import (
    COLUMN,
    CONTROLS,
    ENDING,
    MOTION,
    START,
    UNEXPLAINED,
    VERDICT,
    Cause,
    united,
)
from lander_cli.analysis.causes.clues import Clue
from lander_cli.analysis.causes.craft_law import STATE
from lander_cli.analysis.causes.law import Law
from lander_cli.analysis.causes.pool import Lag, Pool
from lander_cli.analysis.causes.sample import every_step
from lander_cli.analysis.causes.settings import JUDGING, own_keys, setting_causes, with_values
from lander_cli.comparison.comparison import Comparison
from lander_cli.comparison.differences import RuleTurned
from lander_cli.comparison.flights import flips
from lander_cli.flight.model import Flight
from lander_cli.missions.layers import CONTROL_KEYS
from lander_cli.missions.values import value_at

_NO_EFFECT = ("name", "craft.look", "craft.fuel_capacity")
_STEERING = (*CONTROL_KEYS, "keys", "table", "driver")
_OF_THE_LAW = ("physics", "rocket", "faults", "air", "weather", "ground", "sim")


def with_settings(clue: Clue, comparison: Comparison, expected: Flight, actual: Flight) -> Clue:
    """Add the changed keys to a clue, each in place of what it accounts for."""
    changed = [moved.name for moved in comparison.changed_keys]
    pair = _Missions(comparison, expected, actual, changed)
    felt = [key for key in pair.keys if clue.sample and pair.acts_on_steps(key, clue.sample.law)]
    shown = [key for key in pair.keys if pair.shows(key)]
    causes, untested = [], [*clue.beyond_law]
    for cause in clue.certain:
        if behind := pair.behind(cause, shown):
            shown += behind
            untested += cause.untested
        elif cause.term == CONTROLS and felt and actual.mission.pilot:  # who plans by those keys
            untested.append(CONTROLS)
        else:
            causes.append(cause)
    known = setting_causes(shown, expected, actual)
    if "sim.rate" in shown:
        untested.append(MOTION)
    named = {*felt, *shown}
    return replace(
        clue,
        certain=(*(replace(cause, untested=united(untested)) for cause in known), *causes),
        stated=tuple(setting_causes(felt, expected, actual)),
        suspects=tuple(key for key in pair.keys if key not in named and pair.may_matter(key)),
    )


class _Missions:
    def __init__(
        self, comparison: Comparison, expected: Flight, actual: Flight, changed: list[str]
    ) -> None:
        self.comparison, self.expected, self.actual = comparison, expected, actual
        self.flights = expected, actual
        self.keys = [key for key in own_keys(changed, expected, actual) if key not in _NO_EFFECT]
        self.on_engine = any(flight.mission.for_engine for flight in self.flights)
        self.other_ground = "terrain.points" in changed and not self.on_engine

    def may_matter(self, key: str) -> bool:
        """Whether a key that the frames do not show could still have made a difference."""
        table, steered = key.partition(".")[0], self.comparison.controls_divergence is not None
        if table in JUDGING:  # a pilot may plan by a limit, and an engine may judge by one
            read = self.on_engine or (steered and bool(self.actual.mission.pilot))
            return table == "limits" and read
        if table in _STEERING or (table == "params" and not self.on_engine):
            return steered
        return key != "sim.max_time"

    def shows(self, key: str) -> bool:
        """Whether the first row, the clock, the length or a check has this key's values."""
        table, _, name = key.partition(".")
        if table == "start" and all(name in flight.arrays for flight in self.flights):
            return all(f.arrays[name][0] == value_at(f.mission, key) for f in self.flights)
        if key == "sim.max_time":
            short, long = sorted(self.flights, key=len)
            return len(long) > len(short) == short.mission.sim.last_frame + 1
        return self._turns(name.rpartition(".")[2]) if table == "limits" else key == "sim.rate"

    def _turns(self, limit: str) -> bool:
        if self.on_engine and limit not in [t.rule for t in self.comparison.all(RuleTurned)]:
            return False  # an engine gives its own outcome
        before, after = (
            {check.name: check.passed for check in flight.checks}.get(limit, True)
            for flight in (self.actual.judged(self.expected.mission), self.actual)
        )
        return (before is False) != (after is False)

    def acts_on_steps(self, key: str, law: Law) -> bool:
        """Whether the new flight's steps would be visibly others with this key as it was."""
        name, _, field = key.partition(".")
        table = getattr(self.actual.mission, name, None)
        if name not in _OF_THE_LAW or not field or "." in field:
            return False
        mission, old = self.actual.mission, getattr(self.expected.mission, name)
        if table is None or (old is None and type(table).model_fields[field].is_required()):
            mission = mission.model_copy(update={name: old})
        else:
            value = getattr(old, field) if old else type(table).model_fields[field].default
            mission = with_values(mission, {key: value})
        now, then = (
            every_step(law, f) for f in (self.actual, replace(self.actual, mission=mission))
        )
        if not (now and then):
            return False
        pool = Pool([replace(now, before=then.before)])
        with np.errstate(all="ignore"):
            was, is_now = (side.misfit(side.nominal, Lag()) for side in (pool.before, pool.after))
        return bool((abs(is_now - was) > pool.bounds()[-1]).any())

    def behind(self, cause: Cause, shown: list[str]) -> list[str]:
        """Return the keys that account for something which the frames only locate."""
        if cause.term == START or (cause.term == COLUMN and f"start.{cause.key}" in shown):
            keys = [f"start.{name}" for name in self._started_otherwise()]
            return keys if set(keys) <= set(shown) else []
        if cause.term in (CONTROLS, "control_lag"):
            keys = self._of(*_STEERING)
            return keys if len(keys) == 1 else []
        if cause.term == COLUMN and cause.key == "altitude" and self.other_ground:
            return self._of("terrain") or self._of("seed")
        if cause.term == VERDICT:
            if not self.comparison.flipped and self.expected.reasons == self.actual.reasons:
                return self._of(*JUDGING)  # a record holds what it is judged by
            again = self.expected.judged(self.actual.mission)
            return [k for k in self._of(*JUDGING) if k in shown and not flips(again, self.actual)]
        ended = cause.name == ENDING
        key = "sim.max_time" if ended else "sim.rate" if cause.term == UNEXPLAINED else ""
        return [key] * (key in shown)

    def _of(self, *tables: str) -> list[str]:
        return [key for key in self.keys if key.partition(".")[0] in tables]

    def _started_otherwise(self) -> Iterator[str]:
        old, new = (flight.arrays for flight in self.flights)
        shared = (name for name in (*STATE, "heading") if name in old and name in new)
        return (name for name in shared if old[name][0] != new[name][0])
