"""`check`: judge stored flights again, from their frames."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from lander_cli.backends.resimulator import Resimulator
from lander_cli.comparison.missions import changed_keys
from lander_cli.errors import LanderError, suppress_warnings
from lander_cli.files import PathLike
from lander_cli.flight.discovery import (
    Sources,
    as_sources,
    find_sources,
    label_of,
    mission_beside,
    take_shard,
)
from lander_cli.flight.model import Flight
from lander_cli.flight.reader import IsSweep, as_flight
from lander_cli.flight.tolerance import Tolerance
from lander_cli.gate.overrides import overrides_by_kind
from lander_cli.missions.loader import change_mission, read_mission
from lander_cli.missions.overrides import Overrides, Settings
from lander_cli.missions.values import value_at
from lander_cli.model.settings import Mission
from lander_cli.reports.notes import missing_flight
from lander_cli.reports.phrases import some_of
from lander_cli.reports.report import Report, request_for
from lander_cli.reports.results import CheckResult, CheckStatus
from lander_cli.workers.parallel import Progress, parallel_map

_JUDGING = ("limits", "expect", "score")
_STATUS: dict[bool | None, CheckStatus] = {True: "passed", False: "failed", None: "unjudged"}


def check(
    flights: Sources,
    *,
    overrides: Settings | None = None,
    config: PathLike | None = None,
    only: Sequence[str] | None = None,
    shard: str | None = None,
    jobs: int | None = 1,
    progress: Progress | None = None,
) -> Report[CheckResult]:
    """Judge stored flights by the missions beside them, or else their own, without simulating.

    Args:
        flights: A flight, a file or a folder, or several of them.
        overrides: Keys of `limits`, `expect` or `score`, as a mapping or "KEY=VALUE" texts.
        config: A partial mission file, applied before `overrides`.
        only: Globs; only flights whose path, or a tail of it, matches one are taken.
        shard: "I/N" takes every Nth flight, starting from the Ith.
        jobs: The number of workers. None picks a number that suits the work.
        progress: Called with the number of items done, and their total.
    """
    changes = Overrides(overrides, config)
    for layer in changes.layers(Mission):
        for key in layer.values.keys() - set(_JUDGING):
            raise LanderError(
                "cannot take effect: check never simulates",
                layer.where(key),
                "It takes limits.*, expect and score. For other keys, use `lander verify`.",
            )
    sources = as_sources(flights)
    everything = find_sources(sources, only, missions=True, config=config)
    found, part = take_shard(everything, shard)
    judge = partial(_check_one, overrides_by_kind(changes, everything))
    results = tuple(parallel_map(judge, found, jobs, progress))
    return Report("check", results, request_for(sources, only, overrides, config), part)


def rejudge(flight: Flight, changes: Overrides, toml: Path | None) -> Flight:
    """Judge a flight by the mission beside it, if there is one, and then by the overrides."""
    mission = flight.mission
    if toml:
        with suppress_warnings():
            today = read_mission(
                toml, Overrides().for_engine() if mission.for_engine else Overrides()
            )
        if today.kind != mission.kind:
            cause = f"is a {mission.kind} flight, but {toml} is a {today.kind} mission"
            raise LanderError(cause, remedy="Fly that with `lander accept`, or rename one of them.")
        same_ground = value_at(today, "terrain.points") == value_at(mission, "terrain.points")
        keys = *_JUDGING, "params", *["terrain"] * (same_ground and hasattr(mission, "terrain"))
        mission = mission.model_copy(update={key: getattr(today, key) for key in keys})
    return flight.judged(change_mission(mission, changes))


def _check_one(changes: Overrides, source: Flight | Path) -> CheckResult:
    path, toml = label_of(source), None if isinstance(source, Flight) else mission_beside(source)
    try:
        if toml and not os.path.lexists(path):
            return CheckResult(path, "failed", False, notes=(missing_flight(str(toml)),))
        try:
            stored = as_flight(source)
        except IsSweep:
            return _check_sweep(Path(path), changes)
        flight = rejudge(stored, changes, toml)
    except LanderError as error:
        return CheckResult.failed(path, error.about(path))
    summary = flight.summary()
    summary.update(reasons=flight.reasons, checks=flight.checks)
    return CheckResult(path, _STATUS[flight.passed], stored_outcome=stored.outcome, **summary)


def _check_sweep(path: Path, changes: Overrides) -> CheckResult:
    """A table holds verdicts and no frames, so it cannot be judged by other limits."""
    from lander_cli.gate.sweep_baseline import SweepBaseline
    from lander_cli.sweeps.stored import StoredSweep

    stored = StoredSweep.open(path)
    baseline = SweepBaseline(stored, Resimulator(Overrides()), Tolerance())
    verdicts = stored.verdicts()
    passed: bool | None = all(verdicts.values())
    notes = [words for words, met in verdicts.items() if met == passed]
    today = change_mission(baseline.mission_today(), changes)
    keys = [key.name for key in changed_keys(stored.mission, today)]
    if others := [key for key in keys if key.partition(".")[0] in _JUDGING]:
        passed, notes = None, [f"it holds no frames to judge by another {some_of(others)}"]
    elif baseline.lost:
        passed, notes = None, [f"its mission {some_of(baseline.lost)} is gone"]
    about = stored.mission.name, "sweep"
    return CheckResult(str(path), _STATUS[passed], passed, None, *about, notes=tuple(notes))
