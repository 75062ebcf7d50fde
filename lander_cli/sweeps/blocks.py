"""Flies a block of cases, to one array for each column of the sweep's table."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lander_cli.controls.driver import CueDriver
from lander_cli.errors import InvalidMission, LanderError, quietly
from lander_cli.flight.flying import driver_for, fly
from lander_cli.kinds import kind_named
from lander_cli.kinds.protocol import Frames, M, joined
from lander_cli.kinds.settings import Mission
from lander_cli.kinds.sweeping import Sweeping, Tally
from lander_cli.missions.schema import refused_values
from lander_cli.numerics.jit import Floats, Integers
from lander_cli.sweeps.cases import Cases

Block = Frames  # but a row is a case
INVALID = "INVALID"  # the outcome after a kind's own


class CaseFailed(Exception):
    """A case's pilot or inputs failed, which ends the sweep. Its arguments: the case, the error."""


def sweeping_of(mission: Mission) -> Sweeping:
    if (load := kind_named(mission.kind).sweeping) is None:
        raise LanderError(
            f"a mission of {mission.kind} cannot be swept", remedy="Sweep a lander or a rover."
        )
    return load()


@dataclass(frozen=True)
class Arm:
    """One physics and pilot, under which every case is flown."""

    cases: Cases
    template: Mission
    batched: bool

    @classmethod
    def of(cls, cases: Cases, checked: str | None = None) -> "Arm":
        template = cases.template(checked)
        own_pilot = template.python_pilot
        batched = not own_pilot and sweeping_of(template).can_batch(template, cases.keys)
        return cls(cases, template, batched)

    def fly(self, numbers: Integers, drawn: Mapping[str, Floats]) -> Block:
        with quietly():
            if self.batched:
                return self._together(drawn, len(numbers))
            blocks = [
                self._alone(
                    case, {k: self.cases.typed(k, v[index].item()) for k, v in drawn.items()}
                )
                for index, case in enumerate(numbers.tolist())
            ]
        return joined(blocks)

    def _together(self, drawn: Mapping[str, Floats], count: int) -> Block:
        mission, blamed = with_arrays(self.template, drawn, count)
        driver, _ = driver_for(self.template, None)
        sweeping = sweeping_of(mission)
        rows, failed = sweeping.fly(
            mission, driver.cues if isinstance(driver, CueDriver) else None, count
        )
        for key, cases in failed.items():
            if cases.any():
                blamed[cases & (blamed == "")] = key
        return self._block(
            sweeping.tally(mission, rows), rows["frame"] * mission.sim.substeps, blamed
        )

    def _alone(self, case: int, settings: Mapping[str, float]) -> Block:
        blamed = np.full(1, "", object)
        try:
            mission = self.cases.mission(settings)
            frames = fly(mission, self.cases.pilot).arrays
        except InvalidMission as error:
            mission, blamed[0] = self.template, error.key
            frames = {column.name: np.zeros(1) for column in kind_named(mission.kind).columns}
        except LanderError as error:
            raise CaseFailed(case, str(error)) from None
        sweeping = sweeping_of(mission)
        rows = sweeping.ending(frames)
        return self._block(
            sweeping.tally(mission, rows), rows["frame"] * mission.sim.substeps, blamed
        )

    def _block(self, tally: Tally, steps: NDArray[Any], blamed: NDArray[Any]) -> Block:
        outcomes, valid = sweeping_of(self.template).outcomes, blamed == ""
        reasons = blamed.copy()
        for reason, cases in tally.broken.items():
            for index in np.flatnonzero(cases & valid).tolist():
                reasons[index] = f"{reasons[index]}, {reason}" if reasons[index] else reason
        expected = np.array([outcome == self.template.expect for outcome in outcomes])
        return {
            "outcome": np.where(valid, tally.outcome, len(outcomes)).astype(np.int8),
            "passed": valid & expected[tally.outcome],
            "reasons": reasons,
            "steps": np.where(valid, steps, 0).astype(np.int64),
            **{
                name: values & valid if values.dtype == bool else np.where(valid, values, np.nan)
                for name, values in (*tally.columns.items(), ("slack", tally.slack))
            },
        }


def with_arrays(template: M, drawn: Mapping[str, Floats], count: int) -> tuple[M, NDArray[Any]]:
    """The mission with an array for each key; and for each case, "" or a key out of range."""
    mission, blamed = template, np.full(count, "", object)
    for key, values in drawn.items():
        name, _, field = key.partition(".")
        table, refused = getattr(mission, name), refused_values(type(mission), key, values)
        if refused.any():
            blamed[refused & (blamed == "")] = key
            values = np.where(refused, getattr(table, field), values)
        mission = mission.model_copy(update={name: table.model_copy(update={field: values})})
    return mission, blamed


def fly_block(arm: Arm, against: Arm | None, size: int, total: int, first: int) -> Block:
    numbers = np.arange(first, min(first + size, total))
    drawn = arm.cases.draw(numbers)
    block = {"case": numbers, **drawn, **arm.fly(numbers, drawn)}
    if against:
        other = against.fly(numbers, drawn)
        block |= {f"against_{name}": values for name, values in other.items()}
    return block
