"""Writes a report in whichever formats are asked for."""

import os
from contextlib import suppress
from typing import Any

from lander_cli.backends.engine import running
from lander_cli.errors import LanderError
from lander_cli.files import PathLike, check_outputs, write_bytes
from lander_cli.gate.results import Report
from lander_cli.missions.loader import Recipe
from lander_cli.reports import github
from lander_cli.reports.junit import junit as junit_xml
from lander_cli.reports.overview import overview_of


def write_report(
    report: Report[Any],
    *,
    junit: PathLike | None = None,
    markdown: PathLike | None = None,
    html: PathLike | None = None,
    engine: str | None = None,
    engine_timeout: float | None = None,
) -> None:
    """Write a report in each of the formats that is given a path.

    Args:
        report: What `verify`, `diff`, `check` or `accept` returned.
        junit: A file for JUnit XML.
        markdown: A file for a Markdown summary. GitHub's step summary is added to, not replaced.
        html: A file for a self-contained page with pictures.
        engine: The engine that was verified, if any. The page simulates the worst flights again.
        engine_timeout: Seconds that the engine may take for each flight. The default is 60.
    """
    outputs = [path for path in (junit, markdown, html) if path is not None]
    if not outputs:
        return
    read: list[object] = [report.request.config]
    for result in report.results if any(map(os.path.exists, outputs)) else ():
        read += [result.path, other := getattr(result, "other", None)]
        if other and other.endswith(".toml"):
            with suppress(LanderError):
                read += Recipe.of(other).files()
    check_outputs(outputs, read)
    overview = overview_of(report)
    if junit is not None:
        write_bytes(junit, junit_xml(overview))
    if markdown is not None:
        github.write_markdown(markdown, overview)
    if html is not None:
        from lander_cli.reports.page import page

        with running(
            engine, engine_timeout, report.request.engine_protocol if engine else None
        ) as program:
            write_bytes(html, page(report, overview, program))
