"""`diff`: compare two flights, or two folders whose flights are paired by name."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from lander_cli.analysis.causes.api import Examined, diagnose
from lander_cli.analysis.causes.sessions import without_followers
from lander_cli.comparison.comparison import Comparison
from lander_cli.comparison.differences import ClocksDiffer, NoTwin
from lander_cli.comparison.flights import compare_flights
from lander_cli.comparison.missions import key_changes
from lander_cli.errors import LanderError
from lander_cli.files import PathLike
from lander_cli.flight.alignment import tick_alike
from lander_cli.flight.discovery import flights_in, label_of, matches, take_shard
from lander_cli.flight.model import Flight
from lander_cli.flight.origin import Imported
from lander_cli.flight.reader import IsSweep, as_flight
from lander_cli.flight.tolerance import Bounds, Tolerance
from lander_cli.gate.overrides import tolerance_by_kind
from lander_cli.reports.report import Report, request_for, worst_first
from lander_cli.reports.results import Result
from lander_cli.workers.parallel import Progress, parallel_map

Pair = tuple[Flight | Path, Flight | Path]


def diff(
    expected: Flight | PathLike,
    actual: Flight | PathLike,
    *,
    atol: Bounds = None,
    rtol: Bounds = None,
    ignore: Sequence[str] | None = None,
    only: Sequence[str] | None = None,
    shard: str | None = None,
    jobs: int | None = 1,
    progress: Progress | None = None,
) -> Report[Result]:
    """Compare flights as they are stored; nothing is simulated. The results come worst first.

    Args:
        expected: A flight, a file or a folder.
        actual: What to compare it with: another flight or file, or another folder.
        atol: The absolute error allowed: a number, a mapping by column, or "COLUMN=N" texts.
        rtol: The relative error allowed, in the same forms.
        ignore: Columns, or other parts of a record, to leave out of the comparison.
        only: Globs; only flights whose path, or a tail of it, matches one are taken.
        shard: "I/N" takes every Nth flight, starting from the Ith.
        jobs: The number of workers. None picks a number that suits the work.
        progress: Called with the number of items done, and their total.
    """
    a, b = (side if isinstance(side, Flight) else Path(side) for side in (expected, actual))
    folders = [side for side in (a, b) if isinstance(side, Path) and os.path.isdir(side)]
    if len(folders) == 1:
        cause = f"is not a folder, but {folders[0]} is"
        raise LanderError(cause, b if a in folders else a, "Compare two flights or two folders.")
    if only and not folders:
        raise LanderError("cannot take effect on two files", "--only", "Leave it out.")
    pairs: list[Pair] = _paired(*folders, only=only) if folders else [(a, b)]
    tolerance = Tolerance.of(atol, rtol, ignore)
    shared = tolerance_by_kind(tolerance, (side for pair in pairs for side in pair))
    pairs, part = take_shard(pairs, shard)
    compare = partial(_diff_one, shared, bool(folders))
    examined = parallel_map(compare, pairs, jobs, progress)
    compared, names, causes = diagnose(without_followers(examined, [pair[0] for pair in pairs]))
    results = (
        Result(comparison, label_of(pair[1]), causes=own)
        for pair, comparison, own in zip(pairs, compared, names, strict=True)
    )
    request = request_for([a, b], only, None, None, tolerance)
    return Report("diff", worst_first(results), request, part, causes=causes)


def _paired(*folders: Path, only: Sequence[str] | None) -> list[Pair]:
    names: set[Path] = set()
    for folder in folders:
        if not (flights := flights_in(folder)):
            raise LanderError("holds no flights", folder, "Check the path.")
        names.update(path.relative_to(folder) for path in flights)
    chosen = sorted((name for name in names if matches(name, only)), key=lambda name: name.parts)
    if not chosen:
        raise LanderError("no flight matches", "--only", "Check the globs.")
    return [(folders[0] / name, folders[1] / name) for name in chosen]


def _diff_one(tolerance: Tolerance, in_folders: bool, pair: Pair) -> Examined:
    path, other = map(label_of, pair)
    for side in (path, other) if in_folders else ():
        if not os.path.lexists(side):
            return Comparison(path, (NoTwin(side),)), None
    try:
        return _compared(path, pair, tolerance)
    except LanderError as error:
        return Comparison.failed(path, error), None


def _compared(path: str, pair: Pair, tolerance: Tolerance) -> Examined:
    try:
        expected = as_flight(pair[0])
    except IsSweep:
        from lander_cli.comparison.sweeps import compare_sweeps
        from lander_cli.sweeps.stored import StoredSweep

        a, b = (StoredSweep.open(Path(label_of(side))) for side in pair)
        return compare_sweeps(path, a, b, tolerance).plus(*key_changes(a.mission, b.mission)), None
    actual = as_flight(pair[1])
    simulated = not any(isinstance(each.origin, Imported) for each in (expected, actual))
    comparison = compare_flights(path, expected, actual, tolerance, judged_alike=simulated)
    if comparison.status == "close" and not tick_alike(expected, actual):
        comparison = comparison.plus(ClocksDiffer())
    comparison = comparison.plus(*key_changes(expected.mission, actual.mission))
    if comparison.passed:
        return comparison, None
    from lander_cli.analysis.causes.inquiry import compared_clue

    return comparison, compared_clue(comparison, expected, actual, tolerance)
