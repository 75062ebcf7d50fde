"""Joins the `--json` results of several shards into one report."""

import json
import os
from dataclasses import replace
from math import isfinite
from typing import Any

from pydantic import TypeAdapter

from lander_cli.analysis.causes.cause import merge_causes
from lander_cli.errors import LanderError, report_out_of_memory
from lander_cli.files import PathLike, decode, display_path, read_bytes
from lander_cli.flight.discovery import MAX_SHARDS, Paths, as_paths
from lander_cli.reports.report import Report, worst_first
from lander_cli.reports.results import CheckResult, Result


def merge_reports(paths: Paths) -> Report[Any]:
    """Merge the results of several shards. A missing shard is an error among the results.

    Args:
        paths: Files that hold what each shard printed with `--json`.
    """
    files = {os.path.realpath(path): path for path in as_paths(paths)}.values()
    reports = []
    for path in files:
        with report_out_of_memory(display_path(path)):
            reports.append((display_path(path), _read(path)))
    if not reports:
        raise LanderError("no results were given", remedy="Name the files that --json wrote.")
    first_name, first = reports[0]
    seen: dict[int, str] = {}
    for name, report in reports:
        if _run_of(report) != _run_of(first):
            remedy = "Merge the shards of one command, with the same paths and options."
            raise LanderError(f"comes from another run than {first_name}", name, remedy)
        if report.shard:
            if first.shard and report.shard.corpus != first.shard.corpus:
                cause = f"is a shard of other flights, or of another lander, than {first_name}"
                raise LanderError(cause, name, "Run every shard on the same commit.")
            if report.shard.index in seen:
                cause = f"is shard {report.shard.index} again, after {seen[report.shard.index]}"
                raise LanderError(cause, name, "Name each shard once.")
            seen[report.shard.index] = name

    results = [result for _, report in reports for result in report.results]
    count, failure = first.shard.count if first.shard else 0, _result_type(first.command)
    for index in sorted(set(range(1, count + 1)) - set(seen)):
        error = "its results are missing. Run that shard, and name its file too."
        results.append(failure.failed(f"shard {index}/{count}", error))
    results.sort(key=lambda result: result.path.replace("\\", "/").split("/"))
    ordered = tuple(results) if first.command == "check" else worst_first(results)
    causes = merge_causes(cause for _, report in reports for cause in report.causes)
    return replace(first, results=ordered, shard=None, causes=causes)


def _run_of(report: Report[Any]) -> object:
    return (report.command, report.shard.count, report.request) if report.shard else report.command


def _result_type(command: str) -> Any:
    return CheckResult if command == "check" else Result


def _finite(text: str) -> float:
    if not isfinite(number := float(text)):
        raise ValueError(text)
    return number


def _read(path: PathLike) -> Report[Any]:
    try:
        text = decode(read_bytes(path), display_path(path))
        document = json.loads(text, parse_float=_finite, parse_constant=_finite)
        if isinstance(document.get("error"), str):
            raise LanderError(f"that run failed: {document['error']}", display_path(path))
        kind = _result_type(document["command"])
        rest: Report[Any] = TypeAdapter(Report[CheckResult]).validate_python(
            document | {"results": (), "since": document if "changes" in document else None}
        )
        report = replace(rest, results=tuple(map(kind.of_summary, document["results"])))
        if report.shard and not 1 <= report.shard.index <= report.shard.count <= MAX_SHARDS:
            raise ValueError
    except (ValueError, LookupError, AttributeError, TypeError, RecursionError):
        raise LanderError(
            "is not a whole result of verify, diff, check or accept",
            display_path(path),
            "Write it with `lander verify PATH --json > FILE`.",
        ) from None
    return report
