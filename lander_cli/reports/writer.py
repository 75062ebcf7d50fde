"""Writes a report in whichever formats are asked for."""

import os
from contextlib import suppress
from typing import Any

from lander_cli.errors import LanderError
from lander_cli.files import PathLike, check_outputs, write_bytes
from lander_cli.missions.loader import Recipe
from lander_cli.reports import github
from lander_cli.reports.junit import junit as junit_xml
from lander_cli.reports.overview import overview_of
from lander_cli.reports.report import Report
from lander_cli.reports.results import Fetch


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

        write_bytes(html, page(report, overview, fetch))
