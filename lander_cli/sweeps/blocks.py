"""Flies a block of cases, to one array for each column of the sweep's table."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lander_cli.controls.driver import CueDriver
from lander_cli.errors import InvalidMission, LanderError, suppress_warnings
from lander_cli.kinds import kind_named
from lander_cli.kinds.protocol import M
from lander_cli.kinds.schema import Column, Frames, concatenate
from lander_cli.kinds.settings import Mission
from lander_cli.kinds.sweep import SweepSupport, Tally
from lander_cli.missions.schema import refused_values
from lander_cli.numerics.jit import Floats, Integers
from lander_cli.simulate.program import EngineError
from lander_cli.simulate.runner import driver_for, require_own_physics
from lander_cli.sweeps.cases import Cases
from lander_cli.sweeps.engine_cases import (
    ENGINE_FAULT,
    engine_support,
    overruled,
    own_columns,
    standard_rows,
)

Block = Frames  # but a row is a case
INVALID = "INVALID"  # the outcome after a kind's own


class CaseFailed(Exception):
    """A case's pilot or inputs failed, which ends the sweep. Its arguments: the case, the error."""


def sweep_support_of(mission: Mission) -> SweepSupport:
    if (load := kind_named(mission.kind).sweep_support) is None:
        raise LanderError(
            f"a mission of {mission.kind} cannot be swept", remedy="Sweep a lander or a rover."
        )
    return load()


@dataclass(frozen=True)
class Variant:
    """One physics and pilot, under which every case is flown."""

    cases: Cases
    template: Mission
    batched: bool
    own_columns: tuple[Column, ...] = ()  # an engine's

    @classmethod
    def of(cls, cases: Cases, checked: str | None = None) -> "Variant":
        template = cases.template(checked)
        if cases.engine:
            return cls(cases, template, False, own_columns(cases.engine, template))
        require_own_physics(template)
        own_pilot = template.python_pilot
        batched = not own_pilot and sweep_support_of(template).can_batch(template, cases.keys)
        return cls(cases, template, batched)

    @property
    def support(self) -> SweepSupport:
        support = sweep_support_of(self.template)
        return (
            engine_support(support, self.template, self.own_columns)
            if self.cases.engine
            else support
        )

    def simulate(self, numbers: Integers, drawn: Mapping[str, Floats]) -> Block:
        with suppress_warnings():
            if self.batched:
                return self._together(drawn, len(numbers))
            blocks = [
                self._alone(
                    case, {k: self.cases.typed(k, v[index].item()) for k, v in drawn.items()}
                )
                for index, case in enumerate(numbers.tolist())
            ]
        return concatenate(blocks)

    def _together(self, drawn: Mapping[str, Floats], count: int) -> Block:
        mission, invalid_key = with_arrays(self.template, drawn, count)
        driver, _ = driver_for(self.template, None)
        support = sweep_support_of(mission)
        rows, failed = support.simulate(
            mission, driver.cues if isinstance(driver, CueDriver) else None, count
        )
        for key, cases in failed.items():
            if cases.any():
                invalid_key[cases & (invalid_key == "")] = key
        return self._block(
            support.tally(mission, rows), rows["frame"] * mission.sim.substeps, invalid_key
        )

    def _alone(self, case: int, settings: Mapping[str, float]) -> Block:
        invalid_key, support = np.full(1, "", object), self.support
        try:
            flight = self.cases.simulate(mission := self.cases.mission(settings))
            frames, events = standard_rows(flight)
        except (InvalidMission, EngineError) as error:
            invalid_key[0] = error.key if isinstance(error, InvalidMission) else ENGINE_FAULT
            mission, flight, events = self.template, None, ()
            frames = {column.name: np.zeros(1) for column in kind_named(mission.kind).columns}
        except LanderError as error:
            raise CaseFailed(case, str(error)) from None
        rows = {key: np.array([v], float) for key, v in support.ending_of(frames, events).items()}
        tally = support.tally(mission, rows)
        if self.cases.engine:
            tally = overruled(tally, mission, flight, support.outcomes, self.own_columns)
        return self._block(tally, rows["frame"] * mission.sim.substeps, invalid_key)

    def _block(self, tally: Tally, steps: NDArray[Any], invalid_key: NDArray[Any]) -> Block:
        outcomes, valid = self.support.outcomes, invalid_key == ""
        reasons = invalid_key.copy()
        for reason, cases in tally.broken.items():
            for index in np.flatnonzero(cases & valid).tolist():
                reasons[index] = f"{reasons[index]}, {reason}" if reasons[index] else reason
        expected = [code for code, name in enumerate(outcomes) if name == self.template.expect]
        return {
            "outcome": np.where(valid, tally.outcome, len(outcomes)).astype(np.int8),
            "passed": valid & np.isin(tally.outcome, expected),
            "reasons": reasons,
            "steps": np.where(valid, steps, 0).astype(np.int64),
            **{
                name: values & valid if values.dtype == bool else np.where(valid, values, np.nan)
                for name, values in (*tally.columns.items(), ("slack", tally.slack))
            },
        }


def with_arrays(template: M, drawn: Mapping[str, Floats], count: int) -> tuple[M, NDArray[Any]]:
    """Return the mission with an array for each key, and each case's invalid key or ""."""
    mission, invalid_key = template, np.full(count, "", object)
    for key, values in drawn.items():
        name, _, field = key.partition(".")
        table, refused = getattr(mission, name), refused_values(type(mission), key, values)
        if refused.any():
            invalid_key[refused & (invalid_key == "")] = key
            values = np.where(refused, getattr(table, field), values)
        mission = mission.model_copy(update={name: table.model_copy(update={field: values})})
    return mission, invalid_key


def simulate_block(
    variant: Variant, against: Variant | None, size: int, total: int, first: int
) -> Block:
    numbers = np.arange(first, min(first + size, total))
    drawn = variant.cases.draw(numbers)
    block = {"case": numbers, **drawn, **variant.simulate(numbers, drawn)}
    if against:
        other = against.simulate(numbers, drawn)
        block |= {f"against_{name}": values for name, values in other.items()}
    return block
