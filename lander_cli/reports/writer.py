"""Writes a report in whichever formats are asked for."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from lander_cli.errors import LanderError
from lander_cli.files import PathLike, check_outputs, display_path, write_bytes
from lander_cli.flight.discovery import mission_beside
from lander_cli.missions.loader import Recipe
from lander_cli.reports import github
from lander_cli.reports.junit import junit as junit_xml
from lander_cli.reports.overview import overview_of
from lander_cli.reports.report import Report
from lander_cli.reports.results import Fetch

_NO_REPORTS = (".parquet", ".toml", ".py")


def write_files(
    report: Report[Any],
    fetch: Fetch,
    junit: PathLike | None,
    markdown: PathLike | None,
    html: PathLike | None,
) -> None:
    outputs = [path for path in (junit, markdown, html) if path is not None]
    if not outputs:
        return
    read: list[object] = [report.request.config]
    for result in report.results if any(map(os.path.exists, outputs)) else ():
        read += [result.path, getattr(result, "other", None)]
        with suppress(LanderError):
            read += Recipe.of(toml).sources() if (toml := mission_beside(Path(result.path))) else ()
    check_outputs(outputs, read)
    for path in (path for path in outputs if Path(path).suffix.lower() in _NO_REPORTS):
        raise LanderError(
            "would hold a report", display_path(path), "End it in .xml, .md or .html."
        )
    overview = overview_of(report)
    if junit is not None:
        write_bytes(junit, junit_xml(overview))
    if markdown is not None:
        github.write_markdown(markdown, overview)
    if html is not None:
        from lander_cli.reports.page import page

        write_bytes(html, page(report, overview, fetch))
