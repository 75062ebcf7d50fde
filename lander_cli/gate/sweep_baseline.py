"""A stored sweep as a baseline: its cases are flown again, and compared with its table."""

import tempfile
from dataclasses import replace
from pathlib import Path

from lander_cli.backends.backend import NeedsEngine
from lander_cli.backends.resimulator import Resimulator
from lander_cli.comparison.comparison import Comparison
from lander_cli.comparison.differences import FlownAgain, Irreplaceable, StillVaried
from lander_cli.comparison.missions import key_changes
from lander_cli.comparison.sweeps import compare_sweeps
from lander_cli.controls.pilot_guard import current_policy
from lander_cli.errors import LanderError, suppress_warnings
from lander_cli.flight.discovery import mission_beside
from lander_cli.flight.tolerance import Tolerance
from lander_cli.missions.loader import Recipe, portable
from lander_cli.missions.overrides import Overrides
from lander_cli.sweeps.api import cases_of, run_sweep
from lander_cli.sweeps.blocks import ENGINE_FAULT
from lander_cli.sweeps.cases import Cases
from lander_cli.sweeps.stored import StoredSweep


def verify_sweep(
    path: Path, resimulator: Resimulator, tolerance: Tolerance, refly: bool
) -> Comparison:
    stored = StoredSweep.open(path)
    if stored.mission.python_pilot:
        remedy = "Run the sweep again to another file, and compare the two with `lander diff`."
        raise LanderError("was flown by a Python pilot, which verify never runs", path, remedy)
    with tempfile.TemporaryDirectory() as folder:
        comparison = flown_again(stored, resimulator, tolerance, Path(folder, "sweep"), stale=True)
    return comparison.plus(FlownAgain(None, counts=True)) if refly else comparison


def flown_again(
    stored: StoredSweep, resimulator: Resimulator, tolerance: Tolerance, output: Path, stale: bool
) -> Comparison:
    """Write today's table to `output`, and compare. `stale` is what a changed mission makes it."""
    toml = mission_beside(stored.path)
    if not toml and (file := stored.mission.inputs or stored.mission.python_pilot):
        remedy = f"Put its mission beside it, as {stored.path.stem}.toml."
        raise LanderError(f"was flown with {file}, which it does not hold", stored.path, remedy)
    recipe, about = Recipe.of(toml) if toml else stored.recipe(), stored.about

    def cases(changes: Overrides) -> Cases:
        found = cases_of(recipe, about.vary, about.sample_seed, changes, resimulator.backend)
        found = replace(found, blind=about.blind, pilot_fails=about.pilot_fails)
        return replace(found, pilot_timeout=current_policy().timeout)

    if about.engine and resimulator.backend.in_process:
        raise NeedsEngine("was simulated by an engine, and needs it", stored.path)
    if not (about.engine or resimulator.backend.in_process):
        raise LanderError("is a sweep of lander's own physics", stored.path, "Leave out --engine.")
    varied = [key for key in resimulator.changes.given_keys() if key in about.vary]
    with suppress_warnings():
        mission = portable(cases(Overrides()).template()) if toml else stored.mission
        today = run_sweep(cases(resimulator.changes.without(varied)), stored.cases, output)
    for fault in (each for each in today.invalid_cases if each.key == ENGINE_FAULT):
        raise LanderError(fault.error, f"{stored.path}, case {fault.first[0]}")
    return compare_sweeps(str(stored.path), stored, StoredSweep.open(output), tolerance).plus(
        *key_changes(stored.mission, mission, stale),
        *[StillVaried(tuple(varied))] * bool(varied),
        *[Irreplaceable("against")] * ("against_outcome" in stored.columns),
    )
