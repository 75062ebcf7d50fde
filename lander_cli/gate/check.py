"""`check`: judge stored flights again, from their frames."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from lander_cli.errors import LanderError
from lander_cli.files import PathLike
from lander_cli.flight.discovery import Sources, as_sources, find_sources, label_of, take_shard
from lander_cli.flight.model import Flight
from lander_cli.flight.reader import IsSweep, as_flight
from lander_cli.gate.overrides import overrides_by_kind
from lander_cli.missions.loader import change_mission
from lander_cli.missions.overrides import Overrides, Settings
from lander_cli.model.settings import Mission
from lander_cli.reports.report import Report, request_for
from lander_cli.reports.results import CheckResult, CheckStatus
from lander_cli.workers.parallel import Progress, parallel_map

_SWEEP = "sweep"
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
    """Judge stored flights against their limits, without simulating.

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
        for key in layer.values.keys() - {"limits", "expect", "score"}:
            raise LanderError(
                "cannot take effect: check never simulates",
                layer.where(key),
                "It takes limits.*, expect and score. For other keys, use `lander verify`.",
            )
    sources = as_sources(flights)
    everything = find_sources(sources, only)
    found, part = take_shard(everything, shard)
    judge = partial(_check_one, overrides_by_kind(changes, everything))
    results = list(parallel_map(judge, found, jobs, progress))
    # A sweep's table holds no frames to judge. One that is named, or is all there is, is an error.
    sweeps = {r.path for r in results if r.kind == _SWEEP and Path(r.path) not in sources}
    sweeps = sweeps if part or len(sweeps) < len(results) else set()
    kept = tuple(result for result in results if result.path not in sweeps)
    request = request_for(sources, only, overrides, config)
    return Report("check", kept, request, part, skipped=tuple(sorted(sweeps)))


def rejudge(flight: Flight, changes: Overrides) -> Flight:
    return flight.judged(change_mission(flight.mission, changes))


def _check_one(changes: Overrides, source: Flight | Path) -> CheckResult:
    path = label_of(source)
    try:
        stored = as_flight(source)
        flight = rejudge(stored, changes)
    except LanderError as error:
        kind = _SWEEP if isinstance(error, IsSweep) else None
        return replace(CheckResult.failed(path, error.about(path)), kind=kind)
    summary = flight.summary()
    summary.update(reasons=flight.reasons, checks=flight.checks)
    return CheckResult(path, _STATUS[flight.passed], stored_outcome=stored.outcome, **summary)
