"""Writes a report in whichever formats are asked for."""

from typing import Any

from lander_cli.batch.results import Report
from lander_cli.files import PathLike, check_outputs, write_bytes
from lander_cli.flight.engine import engine_for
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
    """`engine` is the one that was verified, if any: the page flies its worst flights again."""
    outputs = [path for path in (junit, markdown, html) if path is not None]
    if not outputs:
        return
    read = [(result.path, getattr(result, "other", None)) for result in report.results]
    check_outputs(outputs, [report.request.config, *(path for pair in read for path in pair)])
    overview = overview_of(report)
    if junit is not None:
        write_bytes(junit, junit_xml(overview))
    if markdown is not None:
        write_bytes(markdown, github.markdown(overview))
    if html is not None:
        from lander_cli.reports.page import page

        write_bytes(html, page(report, overview, engine_for(engine, engine_timeout)))
