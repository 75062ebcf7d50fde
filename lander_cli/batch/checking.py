"""`check`: judge stored flights again, from their frames."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from lander_cli.batch.finding import Shard, Sources, as_sources, find_sources, label_of
from lander_cli.batch.mixing import shared_among
from lander_cli.batch.results import CheckResult, CheckStatus, Report, request_for
from lander_cli.batch.workers import Progress, mapped
from lander_cli.errors import LanderError
from lander_cli.files import PathLike
from lander_cli.flight.flying import as_flight
from lander_cli.flight.record import Flight
from lander_cli.kinds.settings import Mission
from lander_cli.missions.loading import change_mission
from lander_cli.missions.overrides import Overrides, Settings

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
    """Judge a flight, or files and folders of them, against their limits or overridden ones."""
    changes = Overrides(overrides, config)
    for layer in changes.layers(Mission):
        for key in layer.values.keys() - {"limits", "expect"}:
            raise LanderError(
                "cannot take effect: check never simulates",
                layer.where(key),
                "It takes limits.* and expect. For other keys, use `lander verify`.",
            )
    sources = as_sources(flights)
    found, changes = find_sources(sources, only, shard), shared_among(changes, sources, only)
    results = tuple(mapped(partial(_check_one, changes), found, jobs, progress))
    request = request_for(sources, only, overrides, config)
    return Report("check", results, request, Shard.parse(shard))


def judged_again(flight: Flight, changes: Overrides) -> Flight:
    return flight.judged(change_mission(flight.mission, changes))


def _check_one(changes: Overrides, source: Flight | Path) -> CheckResult:
    path = label_of(source)
    try:
        stored = as_flight(source)
        flight = judged_again(stored, changes)
    except LanderError as error:
        return CheckResult(path, "error", False, error.about(path))
    summary = flight.summary()
    summary.update(reasons=flight.reasons, checks=flight.checks)
    return CheckResult(path, _STATUS[flight.passed], stored_outcome=stored.outcome, **summary)
