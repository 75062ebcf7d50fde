"""Flies a block of cases, to one array for each column of the sweep's table."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lander_cli.backends.built_in import sweep_support_of
from lander_cli.backends.drivers import driver_for
from lander_cli.backends.engines.program import EngineError
from lander_cli.controls.driver import CueDriver
from lander_cli.controls.pilot import Pilot, is_batched, load_pilot
from lander_cli.controls.pilot_guard import PilotTimeout
from lander_cli.controls.pilot_needs import Need
from lander_cli.controls.pilot_reads import watching
from lander_cli.errors import InvalidMission, LanderError, PilotError, suppress_warnings
from lander_cli.missions.loader import portable
from lander_cli.missions.schema import refused_values
from lander_cli.model.schema import Frames, concatenate
from lander_cli.model.settings import Mission
from lander_cli.numerics.jit import Floats, Integers
from lander_cli.physics.cues import for_fleet
from lander_cli.physics.fleet import SweepSupport, Tally
from lander_cli.physics.kind import M
from lander_cli.rules.mission_rules import SCORE, params_in_conditions
from lander_cli.sweeps.batched_pilot import fly_batched
from lander_cli.sweeps.cases import Cases
from lander_cli.sweeps.rule_columns import (
    check_rules,
    watched_rules,
    with_fleet_rules,
    with_flight_rules,
)

Block = Frames  # but a row is a case
ENGINE_FAULT = "engine"  # the reason of a case that is invalid because the engine failed on it
INVALID = "INVALID"  # the outcome after a kind's own
STOPPED, PILOT_FAULT = "STOPPED", "pilot"  # the outcome and the reason of a case whose pilot failed
_BLANKS: dict[str, Any] = {"b": False, "O": ""}  # by the kind of an array; NaN for numbers

# The cases in a block. A batched pilot's are enough to outweigh NumPy's cost for each call. With a
# power of two, the columns of their states would compete for the same cache lines.
_SINGLE_CASES, _SCALAR_CASES, _PILOTED_CASES = 16, 256, 4000
# Ctrl-C waits for a block that is flown in vectors, so it has at most about a second's steps.
_STEPS_IN_VECTORS = 80_000_000


class Part(NamedTuple):
    """Some cases in a row, with their values from a table."""

    first: int
    stop: int
    tabled: Mapping[str, Floats] | None = None


class CaseFailed(Exception):
    """A case's pilot or inputs failed, which ends the sweep."""

    def __init__(self, case: int, error: LanderError) -> None:
        super().__init__(case, error)
        self.case, self.error = case, error


@dataclass(frozen=True)
class Variant:
    """One physics and pilot, under which every case is flown."""

    cases: Cases
    template: Mission
    as_fleet: bool  # many cases fly together; otherwise each is an ordinary flight
    on_pilot_error: Callable[[LanderError], None] | None = None  # told why a case has failed
    lists_needs: bool = False  # whether each block comes with what its Python pilot read

    @classmethod
    def of(cls, cases: Cases, checked: str | None = None) -> "Variant":
        template = cases.template(checked)
        support = cases.backend.sweep_support(template)
        if not template.python_pilot:
            if as_fleet := support.can_batch(template, cases.keys):
                check_rules(template)
            return cls(cases, template, as_fleet)
        # Only a pilot can take `params` as arrays.
        read = [f"params.{name}" for name in params_in_conditions(template)]
        keys = [key for key in cases.keys if key in read or not key.startswith("params.")]
        try:
            check_rules(template)  # a rule on a signal needs the flight's own log
            as_fleet = support.can_batch(template, keys) and is_batched(_pilot_of(cases, template))
        except LanderError:  # flying the first case will report any fault
            as_fleet = False
        return cls(cases, template, as_fleet)

    @property
    def in_vectors(self) -> bool:
        return self.as_fleet and self.support.flies_in_vectors(self.template)

    @property
    def block_size(self) -> int:
        """How many cases to hand to `simulate` at once."""
        sim = self.template.sim
        if not self.as_fleet:
            return _SINGLE_CASES
        size = _PILOTED_CASES if self.template.python_pilot else _SCALAR_CASES
        if self.in_vectors:
            size = min(max(_STEPS_IN_VECTORS // (sim.last_frame * sim.substeps), 64), 4096)
        return min(size, self.support.most_together(self.template, self.cases.draw(np.arange(64))))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "support"}

    @cached_property
    def support(self) -> SweepSupport:
        support = self.cases.backend.sweep_support(self.template)
        if self.cases.pilot_fails and STOPPED not in support.outcomes:
            support = replace(support, outcomes=(*support.outcomes, STOPPED))
        return replace(support, spreads=(*support.spreads, SCORE))

    def simulate(self, numbers: Integers, drawn: Mapping[str, Floats]) -> Block:
        with suppress_warnings():
            try:
                return (self.together if self.as_fleet else self.singly)(numbers, drawn)
            except PilotError as error:
                block = self.singly(numbers, drawn)  # which finds the cases that it fails on
                if PILOT_FAULT in block["reasons"] or isinstance(error, PilotTimeout):
                    return block
                said = f" ({error.__cause__})" if error.__cause__ else ""
                cause = f"{error.cause}{said} on many cases at once, but on none of them alone"
                remedy = "Use NumPy's element-wise functions, such as np.where in place of if."
                raise LanderError(cause, error.where, remedy) from None

    def singly(self, numbers: Integers, drawn: Mapping[str, Floats]) -> Block:
        blocks = [
            self._alone(case, {k: self.cases.typed(k, v[index].item()) for k, v in drawn.items()})
            for index, case in enumerate(numbers.tolist())
        ]
        return concatenate(blocks)

    def together(self, numbers: Integers, drawn: Mapping[str, Floats]) -> Block:
        """Fly the cases as one fleet, or as several if memory needs that."""
        count, most = len(numbers), self.support.most_together(self.template, drawn)
        fleets = [
            self._fleet({k: v[at : at + most] for k, v in drawn.items()}, min(most, count - at))
            for at in range(0, count, most)
        ]
        return concatenate(fleets)

    def _fleet(self, drawn: Mapping[str, Floats], count: int) -> Block:
        if self.template.python_pilot:  # nothing else reads these
            drawn = {**drawn, **{key: drawn[of] for key, of in self.cases.followers.items()}}
        mission, invalid_key = with_arrays(self.template, drawn, count)
        support, watch = self.support, watched_rules(mission, count)
        fleet = support.fleet(mission, count, watch)
        if mission.python_pilot:
            with self.cases.policy.applied():
                fly_batched(fleet, portable(mission), _pilot_of(self.cases, self.template))
        else:
            driver, _ = driver_for(self.cases.backend.kind_for(self.template), self.template)
            cues = for_fleet(driver.cues, count) if isinstance(driver, CueDriver) else None
            fleet.advance(cues, mission.sim.last_frame)
        for key, cases in fleet.invalid().items():
            if cases.any():
                invalid_key[cases & (invalid_key == "")] = key
        rows = fleet.endings()
        tally = support.tally(mission, rows)
        tally = with_fleet_rules(tally, mission, watch, rows, (*support.outcomes, STOPPED))
        return self._block(tally, rows["frame"] * mission.sim.substeps, invalid_key)

    def _alone(self, case: int, settings: Mapping[str, float]) -> Block:
        invalid_key, support = np.full(1, "", object), self.support
        mission, flight, pilot_failed = self.template, None, False
        try:
            flight = self.cases.simulate(self.cases.mission(settings), recorded=False)
            mission = flight.mission
        except (InvalidMission, EngineError) as error:
            invalid_key[0] = error.key if isinstance(error, InvalidMission) else ENGINE_FAULT
        except LanderError as error:
            if not (pilot_failed := self.cases.pilot_fails and isinstance(error, PilotError)):
                raise CaseFailed(case, error) from None
            if self.on_pilot_error:
                self.on_pilot_error(error)
        tally = with_flight_rules(self.cases.backend.case_tally(mission, flight), mission, flight)
        if pilot_failed:
            tally = _failed_by_pilot(tally, support.outcomes)
        frames = flight.arrays["frame"][-1:] if flight else np.zeros(1)
        return self._block(tally, frames * mission.sim.substeps, invalid_key)

    def _block(self, tally: Tally, steps: NDArray[Any], invalid_key: NDArray[Any]) -> Block:
        outcomes, valid = self.support.outcomes, invalid_key == ""
        reasons = invalid_key.copy()
        for reason, cases in tally.broken.items():
            for index in np.flatnonzero(cases & valid).tolist():
                reasons[index] = f"{reasons[index]}, {reason}" if reasons[index] else reason
        expected = [code for code, name in enumerate(outcomes) if name == self.template.expect]
        return {
            "outcome": np.where(valid, tally.outcome, len(outcomes)).astype(np.int8),
            "passed": valid & np.isin(tally.outcome, expected) & tally.kept,
            "reasons": reasons,
            "steps": np.where(valid, steps, 0).astype(np.int64),
            **{
                name: np.where(valid, values, _BLANKS.get(values.dtype.kind, np.nan))
                for name, values in (*tally.columns.items(), ("slack", tally.slack))
            },
        }


def pilot_fault(case: int, error: LanderError) -> str:
    """Describe a case's failure in a line, with the pilot's own exception."""
    said = f": {error.__cause__}" if error.__cause__ else ""
    return f"case {case}: {error.cause}{said}"[:300]


def _pilot_of(cases: Cases, template: Mission) -> Pilot:
    with cases.policy.applied():
        return cases.pilot or load_pilot(template.pilot or "")


def _failed_by_pilot(tally: Tally, outcomes: tuple[str, ...]) -> Tally:
    empty = {
        name: np.where(False, v, _BLANKS.get(v.dtype.kind, np.nan))
        for name, v in tally.columns.items()
    }
    stopped, broken = np.array([outcomes.index(STOPPED)]), {PILOT_FAULT: np.ones(1, bool)}
    return Tally(stopped, broken, empty, np.array([-1.0]), kept=False)


def with_arrays(template: M, drawn: Mapping[str, Floats], count: int) -> tuple[M, NDArray[Any]]:
    """Return the mission with an array for each key, and each case's invalid key or ""."""
    mission, invalid_key = template, np.full(count, "", object)
    for key, values in drawn.items():
        name, _, field = key.partition(".")
        if name == "params":
            invalid_key[~np.isfinite(values) & (invalid_key == "")] = key
            mission = mission.model_copy(update={name: mission.params | {field: values.copy()}})
            continue
        table = getattr(mission, name) if field else mission
        refused = refused_values(type(mission), key, values)
        if refused.any():
            invalid_key[refused & (invalid_key == "")] = key
            values = np.where(refused, 0.0 if key == "seed" else getattr(table, field), values)
        if field:
            mission = mission.model_copy(update={name: table.model_copy(update={field: values})})
        else:
            mission = mission.model_copy(update={key: values.astype(np.int64)})  # the seed
    mission, unfit = sweep_support_of(template).resolve(mission, drawn, count)
    for key, cases in unfit.items():
        invalid_key[cases & (invalid_key == "")] = key
    return mission, invalid_key


def simulate_block(
    variant: Variant, against: Variant | None, part: Part
) -> tuple[Block, tuple[Need, ...]]:
    numbers = np.arange(part.first, part.stop)
    drawn = variant.cases.draw(numbers, tabled=part.tabled)
    spec = variant.template.python_pilot if variant.lists_needs else None
    with watching(spec) if spec else nullcontext() as needs:
        block = {"case": numbers, **variant.cases.places_of(numbers), **drawn}
        block |= variant.simulate(numbers, drawn)
    if against:
        other = against.simulate(numbers, drawn)
        block |= {f"against_{name}": values for name, values in other.items()}
    return block, needs.listed() if needs else ()
