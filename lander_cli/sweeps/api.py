"""`sweep`: fly many variations of a mission, and sum them up."""

import os
import time
from collections.abc import Iterator
from contextlib import closing, nullcontext, suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from lander_cli.backends import open_backend
from lander_cli.backends.backend import Backend
from lander_cli.backends.engines.program import EngineError
from lander_cli.controls.pilot import Pilot
from lander_cli.controls.pilot_guard import PilotPolicy
from lander_cli.controls.pilot_needs import Need
from lander_cli.errors import (
    InvalidMission,
    LanderError,
    PilotError,
    quoted,
    suppress_warnings,
    warn,
)
from lander_cli.files import PathLike, check_outputs, write_as_new
from lander_cli.flight.model import Flight
from lander_cli.flight.writer import check_replaceable
from lander_cli.missions.loader import MissionSource, Recipe, portable
from lander_cli.missions.overrides import Overrides, Settings
from lander_cli.model.schema import concatenate, known
from lander_cli.rules.mission_rules import params_in_conditions
from lander_cli.simulate import given_params, pilot_spec
from lander_cli.sweeps.blocks import ENGINE_FAULT, INVALID, PILOT_FAULT, Block, Variant, pilot_fault
from lander_cli.sweeps.case_table import read_cases
from lander_cli.sweeps.cases import Cases
from lander_cli.sweeps.corpus import store_corpus
from lander_cli.sweeps.distributions import Vary, distributions_of, grid_size
from lander_cli.sweeps.results import MOST_KEPT, Case, Invalid, Sweep
from lander_cli.sweeps.scheduler import naming, regroup, simulate_blocks
from lander_cli.sweeps.source import Source, TableSource
from lander_cli.sweeps.statistics import wilson
from lander_cli.sweeps.table import arrow_cases, hasher_for, table_writer
from lander_cli.sweeps.thresholds import Thresholds
from lander_cli.sweeps.totals import Totals
from lander_cli.tables.dataframes import as_file
from lander_cli.version import code_digest
from lander_cli.workers.parallel import Progress

MAX_CASES = 2**32  # a case's number is one word of the random counter


def sweep(
    mission: MissionSource,
    n: int | None = None,
    *,
    cases: Any = None,
    vary: Vary = None,
    sample_seed: int = 0,
    output: PathLike | None = None,
    against: Settings | None = None,
    keep_failures: PathLike | None = None,
    keep_corpus: PathLike | None = None,
    worst: int = 5,
    min_success: float | None = None,
    max_invalid: float | None = None,
    force: bool = False,
    inputs: Any = None,
    pilot: str | Pilot | None = None,
    pilot_timeout: float | None = None,
    blind: bool = False,
    overrides: Settings | None = None,
    config: PathLike | None = None,
    seed: int | None = None,
    engine: str | None = None,
    engine_protocol: int | None = None,
    engine_timeout: float | None = None,
    against_engine: str | None = None,
    pilot_errors: str = "stop",
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Sweep:
    """Fly many variations of a mission, and summarise the results.

    Args:
        mission: A loaded mission, a TOML file, a built-in's name, or a dictionary of keys.
        n: The number of cases, or of draws for each row. By default, each point of the grids.
        cases: A file, a dataframe or a dictionary of columns, with mission keys as its headers.
            Each row is a case, or flies the same `n` draws of `vary` as every other row.
        vary: Distributions by dotted key, such as {"start.vx": "uniform(-5,5)"}, or "KEY=..."
            texts. A list gives each of its values in turn.
        sample_seed: Another seed draws other cases.
        output: A Parquet file that gets one row for each case.
        against: Further overrides under which every case is flown again, for comparison.
        keep_failures: A folder in which those of the worst cases that failed are stored as flights.
        keep_corpus: A folder that gets a few varied cases, as missions with their flights.
        worst: How many of the worst cases, and of the best, to list.
        min_success: The success rate, from 0 to 1, that the sweep must show to have `passed`.
        max_invalid: The share of cases that may be invalid. Any more count as failures.
        force: Let `output` replace a flight that cannot be made again.
        inputs: A control table, dataframe, key log or stored flight, in place of its controls.
        pilot: A pilot to fly in their place: "auto", "apollo", "FILE.py:NAME", or a function.
        pilot_timeout: Seconds that a Python pilot's own code may take in each flight.
        blind: Show a Python pilot the mission without its faults and its drawn values.
        overrides: Mission keys to change: a mapping of dotted keys, or "KEY=VALUE" texts.
        config: A partial mission file, applied before `overrides`.
        seed: A seed to use in place of the mission's.
        engine: The command of another program to do the simulating.
        engine_protocol: Not needed. The only protocol is 2.
        engine_timeout: Seconds that the engine may take for each flight. The default is 60.
        against_engine: Another build of the engine, on which every case is flown again.
        pilot_errors: "stop" at a pilot's exception or timeout, or count that case as a "fail".
        jobs: The number of workers. None picks a number that suits the work.
        scheduler: The address of a Dask cluster to work on.
        progress: Called with the number of items done, and their total.
    """
    thresholds = Thresholds(min_success, max_invalid)
    if not 0 <= worst <= 10_000:
        raise LanderError(f"cannot be {worst}", "--worst", "Give 0 to 10,000.")
    if pilot_errors not in ("stop", "fail"):
        raise LanderError(
            f"cannot be {quoted(pilot_errors)}", "--pilot-errors", "Give stop or fail."
        )
    if against_engine and not engine:
        raise LanderError("needs --engine, for the first build", "--against-engine", "Add that.")
    with (
        as_file(inputs) as file,
        open_backend(engine, engine_timeout, engine_protocol) as ours,
        open_backend(against_engine, engine_timeout)
        if against_engine
        else nullcontext(ours) as theirs,
    ):
        changes = Overrides(overrides, config, seed, file, pilot_spec(pilot))
        flown = cases_of(Recipe.of(mission), vary, sample_seed, changes, ours, pilot, cases)
        total = case_count(flown, n)
        flown = with_pilot_options(flown, changes, pilot_timeout, blind, pilot_errors == "fail")
        second = None
        if against or against_engine:
            second = replace(_against(flown, against or ()), backend=theirs)
        kept = None if keep_failures is None else Path(keep_failures, "case.parquet")
        varied = None if keep_corpus is None else Path(keep_corpus, "case.toml")
        table = [flown.table.file] if flown.table and flown.table.file else []
        check_outputs([output, kept, varied], [*(second or flown).recipe.files(), *table])
        check_replaceable(output, force)
        # A function or a dataframe has no file from which the sweep could be made again.
        home = None if flown.pilot or not isinstance(inputs, str | os.PathLike | None) else output
        found = run_sweep(
            flown,
            total,
            output,
            second,
            keep_failures,
            worst,
            jobs,
            scheduler,
            progress,
            home,
            thresholds,
        )
        if keep_corpus is None:
            return found
        return replace(found, corpus=store_corpus(flown, found, keep_corpus))


def case_count(cases: Cases, n: int | None, most: int = MAX_CASES) -> int:
    if cases.table and not cases.distributions:
        if n not in (None, 1):
            cause = "counts the draws for each row of --cases, but no --vary draws anything"
            raise LanderError(cause, "-n", "Leave it out, or add --vary.")
        n = 1
    total, most = grid_size(cases.distributions) if n is None else n, most // cases.rows
    if total is None or not (1 <= total <= most and total == int(total)):
        cause = "is needed" if total is None else f"cannot be {total:,}"
        what = "draws for each row" if cases.table else "cases"
        raise LanderError(cause, "-n", f"Give the number of {what}, from 1 to {most:,}.")
    return int(total) * cases.rows


def with_pilot_options(
    cases: Cases, changes: Overrides, timeout: float | None, blind: bool, fails: bool = False
) -> Cases:
    """A blind pilot is not shown the drawn `params`, so it is not expected to read those."""
    keys = [*changes.given_keys(), *(k for k in cases.keys if not (blind and k in cases.hidden))]
    PilotPolicy(timeout)  # to refuse a bad one now
    watched = given_params(cases.template(), keys) if any("params" in key for key in keys) else ()
    if blind:
        _warn_of_hidden_params(cases)
    return replace(cases, pilot_timeout=timeout, blind=blind, pilot_fails=fails, watched=watched)


def _warn_of_hidden_params(cases: Cases) -> None:
    varied = [key.removeprefix("params.") for key in cases.hidden if key.startswith("params.")]
    template = cases.template() if varied else None
    for name in varied:
        if template and not (template.for_engine or name in params_in_conditions(template)):
            warn(f"params.{name} is varied, but a blind pilot is not shown the drawn values")


def run_sweep(
    cases: Cases,
    total: int,
    output: PathLike | None,
    second: Cases | None = None,
    keep_failures: PathLike | None = None,
    worst: int = 0,
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
    home: PathLike | None = None,
    thresholds: Thresholds | None = None,
) -> Sweep:
    """Fly the first `total` cases, and those of `second` for comparison. See `sweep`.

    `home` is where the table will lie, from which it names the files that it came from.
    """
    thresholds = thresholds or Thresholds()
    needs: set[Need] = set()
    variant, other = Variant.of(cases), Variant.of(second, "--against") if second else None
    source = Source.of(cases.recipe, home) if home else None
    variant = replace(variant, lists_needs=bool(source and variant.template.python_pilot))
    support = variant.support
    if variant.template.inputs or variant.template.python_pilot or variant.template.for_engine:
        expected = (InvalidMission, EngineError, *[PilotError] * cases.pilot_fails)
        with naming(0), suppress(*expected):
            # For its warnings, which the other cases would only repeat.
            needs.update(getattr(cases.flight(0).origin, "needs", ()))

    totals, digest = Totals(cases, total, support.outcomes, support.spreads, worst), None
    varied = {distribution.key: distribution.text for distribution in cases.distributions}
    about = {
        "mission": portable(variant.template).model_dump(),
        "vary": varied,
        "sample_seed": cases.sample_seed,
    }
    if variant.template.for_engine:
        about["engine"] = variant.template.engine_protocol
    about |= {key: True for key in ("blind", "pilot_fails") if getattr(cases, key)}
    about |= {key: share for key, share in asdict(thresholds).items() if share is not None}
    about |= {"source": source.model_dump()} if source else {}
    if cases.table and (place := home or output):
        about["cases"] = TableSource.of(cases.table, cases.sharing, place).model_dump()
    labels, kept = (*support.outcomes, INVALID), []
    whole = [key for key, value in cases.settings(0).items() if isinstance(value, int)]
    with table_writer(output, labels, whole, about) as write:
        blocks = simulate_blocks(variant, other, total, jobs, scheduler, progress, needs)
        started, writing = time.perf_counter(), 0.0
        with closing(blocks):
            for block in regroup(blocks):
                totals.add(block)
                kept += [block] if total <= MOST_KEPT else []
                digest = digest or hasher_for(block)
                digest.add(block)
                before = time.perf_counter()
                write(block)
                writing += time.perf_counter() - before
        seconds = time.perf_counter() - started - writing
        assert digest is not None
        about["hash"] = digest.hexdigest()
        about |= {"needs": sorted(needs), "code": code_digest()} if variant.lists_needs else {}

    valid, table_source = totals.counts.total(), None
    if kept:
        table_source = partial(arrow_cases, concatenate(kept), labels, whole)
    elif output is not None:
        table_source = partial(pq.read_table, Path(output).absolute())
    return Sweep(
        name=variant.template.name,
        cases=total,
        invalid=total - valid,
        steps=totals.steps,
        seconds=seconds,
        outcomes={outcome: totals.counts[outcome] for outcome in support.outcomes},
        success_rate=totals.passed / valid if valid else None,
        interval=wilson(totals.passed / cases.sharing, valid / cases.sharing) if valid else None,
        hash=digest.hexdigest(),
        sample_seed=cases.sample_seed,
        vary=varied,
        reasons=dict(sorted(totals.reasons.items(), key=lambda item: (-item[1], item[0]))),
        shares={name: count / valid for name, count in totals.flags.items() if valid},
        percentiles=totals.percentiles(),
        drivers=totals.drivers(),
        worst=tuple(_listed(cases, totals.worst, support.outcomes, keep_failures)),
        invalid_cases=tuple(_invalid(cases, totals)),
        against=totals.against() if other else None,
        sample=totals.sample(),
        template=variant.template,
        first_cases=dict(sorted(totals.first_cases.items())),
        best=tuple(_listed(cases, totals.best, support.outcomes, None)),
        table_source=table_source,
        pilot_error=_first_pilot_error(cases, totals),
        verdicts=thresholds.verdicts(total, total - valid, totals.passed, cases.sharing),
        rows=cases.rows if cases.table else None,
        tabled=tuple(cases.tabled),
    )


def sweep_case(
    mission: MissionSource,
    case: int,
    *,
    cases: Any = None,
    vary: Vary = None,
    sample_seed: int = 0,
    inputs: Any = None,
    pilot: str | Pilot | None = None,
    pilot_timeout: float | None = None,
    blind: bool = False,
    overrides: Settings | None = None,
    config: PathLike | None = None,
    seed: int | None = None,
    engine: str | None = None,
    engine_protocol: int | None = None,
    engine_timeout: float | None = None,
) -> Flight:
    """Return one case of the sweep that has these arguments, as an ordinary flight.

    Args:
        mission: A loaded mission, a TOML file, a built-in's name, or a dictionary of keys.
        case: The case's number, from 0.
        cases: A file, a dataframe or a dictionary of columns, with mission keys as its headers.
        vary: Distributions by dotted key, such as {"start.vx": "uniform(-5,5)"}, or "KEY=..."
            texts. A list gives each of its values in turn.
        sample_seed: Another seed draws other cases.
        inputs: A control table, dataframe, key log or stored flight, in place of its controls.
        pilot: A pilot to fly in their place: "auto", "apollo", "FILE.py:NAME", or a function.
        pilot_timeout: Seconds that a Python pilot's own code may take in each flight.
        blind: Show a Python pilot the mission without its faults and its drawn values.
        overrides: Mission keys to change: a mapping of dotted keys, or "KEY=VALUE" texts.
        config: A partial mission file, applied before `overrides`.
        seed: A seed to use in place of the mission's.
        engine: The command of another program to do the simulating.
        engine_protocol: Not needed. The only protocol is 2.
        engine_timeout: Seconds that the engine may take for each flight. The default is 60.
    """
    if not 0 <= case < MAX_CASES:
        raise LanderError(f"cannot be {case}", "--case", "Cases count from 0.")
    with as_file(inputs) as file, open_backend(engine, engine_timeout, engine_protocol) as backend:
        changes = Overrides(overrides, config, seed, file, pilot_spec(pilot))
        flown = cases_of(Recipe.of(mission), vary, sample_seed, changes, backend, pilot, cases)
        if flown.table and not flown.distributions and case >= flown.rows:
            remedy = f"The rows of {flown.table.name} are cases 0 to {flown.rows - 1:,}."
            raise LanderError(f"cannot be {case}", "--case", remedy)
        flown.template()
        return with_pilot_options(flown, changes, pilot_timeout, blind).flight(case)


def cases_of(
    recipe: Recipe,
    vary: Vary,
    sample_seed: int,
    changes: Overrides,
    backend: Backend,
    pilot: Any = None,
    table: Any = None,
) -> Cases:
    recipe = recipe.changed(backend.adopt(changes))
    function = pilot if callable(pilot) else None
    cases = Cases(recipe, distributions_of(vary), int(sample_seed), function, backend)
    if table is not None:
        cases = replace(cases, table=(table := read_cases(table, recipe)))
        for key in (each.key for each in cases.distributions if each.key in table.columns):
            raise LanderError(f"is also a column of {table.name}", f"--vary: {key}", "Keep one.")
    _refuse_varied(cases, changes)
    return cases


def _refuse_varied(cases: Cases, changes: Overrides) -> None:
    for layer in changes.layers(cases.recipe.kind.settings):
        for key in filter(layer.has, () if layer.path else cases.keys):  # a --config may be shared
            option = "--cases" if key in cases.tabled else "--vary"
            raise LanderError(
                f"cannot take effect: {option} sets it", layer.where(key), "Keep one."
            )


def _against(cases: Cases, settings: Settings) -> Cases:
    changes = Overrides(settings, option="--against")
    recipe = cases.recipe.changed(changes)
    _refuse_varied(cases, changes)
    own_pilot = None if changes.replace_controls(recipe.kind.settings) else cases.pilot
    return replace(cases, recipe=recipe, pilot=own_pilot)


def _listed(
    cases: Cases, worst: Block, outcomes: tuple[str, ...], folder: PathLike | None
) -> Iterator[Case]:
    for index, case in enumerate(worst["case"].tolist()):
        passed, path = bool(worst["passed"][index]), None
        if folder is not None and not passed and worst["reasons"][index] != PILOT_FAULT:
            with suppress_warnings():
                path = str(
                    write_as_new(Path(folder, f"case-{case}.parquet"), cases.flight(case).save)
                )
        outcome = outcomes[worst["outcome"][index]]
        score = known(worst["score"][index]) if "score" in worst else None
        settings = cases.settings(case)
        row, draw = (int(worst[name][index]) if cases.table else None for name in ("row", "draw"))
        reasons = worst["reasons"][index]
        yield Case(case, outcome, passed, reasons, settings, None, path, score, row, draw)


def _first_pilot_error(cases: Cases, totals: Totals) -> str | None:
    if not cases.pilot_fails or (case := totals.first_cases.get(PILOT_FAULT)) is None:
        return None
    try:
        with suppress_warnings():
            cases.flight(case)
    except LanderError as error:
        return pilot_fault(case, error)
    return f"case {case}: the pilot failed, but not when it flew again"


def _invalid(cases: Cases, totals: Totals) -> Iterator[Invalid]:
    for key, count in totals.invalid.most_common():
        first = totals.first_invalid[key]
        try:
            with suppress_warnings():
                cases.flight(first[0])
            if key == ENGINE_FAULT:
                yield Invalid(
                    key, count, tuple(first), "the engine failed, but not when it flew again"
                )
        except LanderError as error:
            words = error.about("--vary")
            if table := cases.table:
                words = f"{table.where(first[0])}: {words.removeprefix(f'{table.name}: ')}"
            yield Invalid(key, count, tuple(first), words)
