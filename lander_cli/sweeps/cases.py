"""The cases of a sweep: each one's settings, mission and flight."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from lander_cli.backends.backend import Backend
from lander_cli.backends.built_in import BUILT_IN
from lander_cli.controls.pilot import Pilot
from lander_cli.controls.pilot_guard import PilotPolicy
from lander_cli.errors import LanderError, suppress_warnings
from lander_cli.flight.model import Flight
from lander_cli.missions.layers import lookup, merge
from lander_cli.missions.loader import Recipe
from lander_cli.missions.overrides import Overrides
from lander_cli.missions.schema import takes_whole_number
from lander_cli.model.settings import KeyTable, Mission
from lander_cli.numerics.jit import Floats, Integers
from lander_cli.sweeps.case_table import CaseTable
from lander_cli.sweeps.distributions import Distribution

_TRIES_FOR_A_TEMPLATE = 60


@dataclass(frozen=True)
class Cases:
    recipe: Recipe
    distributions: tuple[Distribution, ...]
    sample_seed: int
    pilot: Pilot | None = None
    backend: Backend = BUILT_IN
    pilot_timeout: float | None = None
    pilot_fails: bool = False  # a pilot's error is a failed case, and does not stop the sweep
    blind: bool = False
    watched: tuple[str, ...] = ()  # the `params` that were set or varied
    asked: set[str] = field(default_factory=set, compare=False)  # the `params` that pilots read
    table: CaseTable | None = None  # all of its rows fly one draw, and then the next

    @property
    def keys(self) -> list[str]:
        return [*self.tabled, *(distribution.key for distribution in self.distributions)]

    @property
    def tabled(self) -> Collection[str]:
        return self.table.columns.keys() if self.table else ()

    @property
    def rows(self) -> int:
        return self.table.rows if self.table else 1

    @property
    def sharing(self) -> int:
        """How many cases share each random draw, and so count as one trial."""
        return self.rows if any(each.is_random for each in self.distributions) else 1

    @property
    def hidden(self) -> list[str]:
        """The keys that a blind pilot is not shown. A table's `params` are its own gains."""
        return [key for key in self.keys if not (key in self.tabled and key.startswith("params."))]

    def places_of(self, cases: Integers) -> dict[str, Integers]:
        """Return each case's row and draw, if there is a table."""
        return {"row": cases % self.rows, "draw": cases // self.rows} if self.table else {}

    @cached_property
    def followers(self) -> dict[str, str]:
        """The keys that are neither given nor varied, and the varied key whose value each takes."""
        given = merge([*self.recipe.own, *self.recipe.changes])
        return {
            key: leader
            for key, leader in self.recipe.kind.followers.items()
            if leader in self.keys and key not in self.keys
            if (value := lookup(given, key)) is None or value is False
        }

    def draw(
        self, cases: Integers, rounds: Any = 0, tabled: Mapping[str, Floats] | None = None
    ) -> dict[str, Floats]:
        """Return each varied key's value in each case.

        A key that takes whole numbers rounds down. `tabled` is the table's part, if known.
        """
        drawn = dict(tabled or (self.table.values_in(cases) if self.table else {}))
        draws = cases // self.rows if self.table else cases
        drawn |= {d.key: d.draw(self.sample_seed, draws, rounds) for d in self.distributions}
        return {key: np.floor(v) if self._whole(key) else v for key, v in drawn.items()}

    def settings(self, case: int, rounds: int = 0) -> dict[str, float]:
        drawn = self.draw(np.array([case]), rounds)
        return {key: self.typed(key, values.item()) for key, values in drawn.items()}

    def typed(self, key: str, value: float) -> float:
        return int(value) if self._whole(key) and abs(value) < 2**63 else value

    def mission(self, settings: Mapping[str, float]) -> Mission:
        """Build one case's mission.

        Overrides need not take effect here, since a case may draw a 0.
        """
        with suppress_warnings():
            return self._built(settings, None, "")

    def flight(self, case: int) -> Flight:
        return self.simulate(self.mission(self.settings(case)))

    def simulate(self, mission: Mission, recorded: bool = True) -> Flight:
        with replace(self.policy, recorded=recorded).applied():
            return self.backend.simulate(mission, self.pilot)

    @property
    def policy(self) -> PilotPolicy:
        brief = self._blinded if self.blind else None
        return PilotPolicy(self.pilot_timeout, self.watched, brief, self.asked)

    def _blinded(self, mission: Mission) -> Mission:
        """Take out the faults, and put back the mission's own value of each varied key.

        The ground stays the case's, since a pilot could see that.
        """
        for key in (*self.hidden, *self.followers):
            table, _, name = key.rpartition(".")
            value = lookup(self._nominal, key)
            if table == "params":
                params = {
                    k: v for k, v in (mission.params | {name: value}).items() if v is not None
                }
                mission = mission.model_copy(update={"params": params})
            elif not table:
                mission = mission.model_copy(update={name: value})
            elif isinstance(inner := getattr(mission, table, None), KeyTable):
                mission = mission.model_copy(update={table: inner.model_copy(update={name: value})})
        return (
            mission.model_copy(update={"faults": None}) if hasattr(mission, "faults") else mission
        )

    @cached_property
    def _nominal(self) -> dict[str, Any]:
        return self.mission({}).model_dump(exclude={"terrain": {"points"}})

    def template(
        self, checked: str | None = None, ineffective: Mapping[str, str] | None = None
    ) -> Mission:
        """Return a valid mission that has every varied key.

        A key that can never work is refused here. The arguments are those of `Recipe.build`.
        """
        own: dict[str, Any] = {}
        with suppress(LanderError):  # the mission's own values are the likeliest to be valid
            own = self.mission({}).model_dump()
        kept = {
            key: lookup(own, key) for key in self.keys if type(lookup(own, key)) in (int, float)
        }
        errors: dict[tuple[float, ...], LanderError] = {}  # by the values that were tried
        for attempt in range(_TRIES_FOR_A_TEMPLATE):
            # Cases from all over the sweep: a slow grid keeps one value for very many in a row.
            drawn = self.settings(attempt * 2_654_435_761 % 2**32)
            settings = drawn if attempt % 2 else drawn | kept
            if (values := tuple(settings.values())) in errors:
                continue
            try:
                with suppress_warnings():
                    return self._built(settings, ineffective, checked)
            except LanderError as error:
                errors[values] = error
        raise next(iter(errors.values()))

    def _built(
        self,
        settings: Mapping[str, float],
        ineffective: Mapping[str, str] | None,
        checked: str | None,
    ) -> Mission:
        recipe = self.recipe
        if self.table:  # so that a message names it
            tabled = {key: value for key, value in settings.items() if key in self.tabled}
            recipe = recipe.changed(Overrides(tabled, option=self.table.name))
            settings = {key: value for key, value in settings.items() if key not in tabled}
        return recipe.build(settings, "--vary", ineffective, checked)

    def _whole(self, key: str) -> bool:
        return takes_whole_number(self.recipe.kind.settings, key)
