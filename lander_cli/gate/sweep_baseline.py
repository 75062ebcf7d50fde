"""A stored sweep as a baseline: its cases are flown again, and compared with its table."""

import tempfile
from dataclasses import replace
from pathlib import Path

from lander_cli.backends.resimulator import NEEDS_ENGINE, Resimulator, mission_beside
from lander_cli.comparison.flights import changed_keys
from lander_cli.comparison.sweeps import compare_sweeps
from lander_cli.controls.pilot_guard import current_policy
from lander_cli.errors import LanderError, suppress_warnings
from lander_cli.files import read_bytes, write_bytes
from lander_cli.flight.tolerance import Tolerance
from lander_cli.gate.results import Result
from lander_cli.missions.loader import Recipe, portable
from lander_cli.missions.overrides import Overrides
from lander_cli.sweeps.api import cases_of, run_sweep
from lander_cli.sweeps.cases import Cases
from lander_cli.sweeps.engine_cases import ENGINE_FAULT
from lander_cli.sweeps.stored import StoredSweep


def verify_sweep(path: Path, resimulator: Resimulator, tolerance: Tolerance, refly: bool) -> Result:
    stored = StoredSweep.open(path)
    if stored.mission.python_pilot:
        remedy = "Run the sweep again to another file, and compare the two with `lander diff`."
        raise LanderError("was flown by a Python pilot, which verify never runs", path, remedy)
    with tempfile.TemporaryDirectory() as folder:
        result = _flown_again(stored, resimulator, tolerance, Path(folder, "sweep"))
    return replace(result, passed=result.passed or (refly and result.status == "drifted"))


def accept_sweep(
    path: Path, resimulator: Resimulator, tolerance: Tolerance, allow_flips: bool, dry_run: bool
) -> Result:
    stored = StoredSweep.open(path)
    with tempfile.TemporaryDirectory() as folder:
        result = _flown_again(stored, resimulator, tolerance, today := Path(folder, "sweep"))
        if result.passed and not resimulator.changes:
            return replace(result, action="unchanged")
        if not result.acceptable:
            notes = (*result.notes, "rewriting it would lose the columns of --against")
            return replace(result, passed=False, notes=notes, action="left")
        if result.sweep and result.sweep.flips and not allow_flips:
            return replace(result, status="flipped", action="left")
        if not dry_run:
            write_bytes(path, read_bytes(today))
    return replace(result, passed=True, action="rewritten")


def _flown_again(
    stored: StoredSweep, resimulator: Resimulator, tolerance: Tolerance, output: Path
) -> Result:
    if bool(stored.about.engine) != bool(resimulator.engine):
        cause = NEEDS_ENGINE if stored.about.engine else "is a sweep of lander's own physics"
        raise LanderError(cause, stored.path, "" if stored.about.engine else "Leave out --engine.")
    toml = mission_beside(stored.path)
    if not toml and (file := stored.mission.inputs or stored.mission.python_pilot):
        remedy = f"Put its mission beside it, as {stored.path.stem}.toml."
        raise LanderError(f"was flown with {file}, which it does not hold", stored.path, remedy)
    recipe = Recipe.of(toml) if toml else stored.recipe()
    if toml:
        recipe = recipe.changed(Overrides().for_protocol(stored.mission.engine_protocol))

    def cases(changes: Overrides) -> Cases:
        found = cases_of(
            recipe, stored.about.vary, stored.about.sample_seed, changes, engine=resimulator.engine
        )
        found = replace(found, blind=stored.about.blind, pilot_fails=stored.about.pilot_fails)
        return replace(found, pilot_timeout=current_policy().timeout)

    varied = [key for key in resimulator.changes.given_keys() if key in stored.about.vary]
    with suppress_warnings():
        keys = changed_keys(stored.mission, portable(cases(Overrides()).template())) if toml else ()
        today = run_sweep(cases(resimulator.changes.without(varied)), stored.cases, output)
    for fault in (each for each in today.invalid_cases if each.key == ENGINE_FAULT):
        raise LanderError(fault.error, f"{stored.path}, case {fault.first[0]}")
    result = compare_sweeps(str(stored.path), stored, StoredSweep.open(output), tolerance)
    result = replace(result, acceptable="against_outcome" not in stored.columns)
    if varied:
        note = f"not changed, since the sweep varies it: {', '.join(varied)}"
        result = replace(result, notes=(*result.notes, note))
    if keys:
        note = f"{toml} now differs in {', '.join(key.name for key in keys[:3])}"
        notes = (note, *result.notes)
        result = replace(result, status="stale", passed=False, changed_keys=keys, notes=notes)
    return replace(result, other=str(toml)) if toml else result
