"""One self-contained HTML page. It has no script, and its policy lets it load nothing."""

import base64
from html import escape
from pathlib import Path
from typing import Any

from lander_cli.batch.results import Report, worst_first
from lander_cli.errors import LanderError
from lander_cli.flight.engine import Engine
from lander_cli.reports.evidence import evidence_for
from lander_cli.reports.findings import Finding, finding_for
from lander_cli.reports.overview import Overview
from lander_cli.text import printable

_MOST_PICTURED = 4
_MOST_ROWS = 2000
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def page(report: Report[Any], overview: Overview, engine: Engine | None = None) -> bytes:
    style = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
    parts = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        f"<title>{overview.title}</title>\n<style>\n{style}</style>\n<main>",
        f'<h1 class="{"passed" if overview.passed else "failed"}">{overview.title}</h1>',
        f"<p>{escape(overview.totals)}</p>",
        _list(overview.patterns),
    ]
    for purpose, command in overview.steps:
        parts.append(
            f"<div>{escape(purpose[0].upper() + purpose[1:])}:</div><pre>{escape(command)}</pre>"
        )

    pictured = [
        result
        for result in worst_first(report.results)
        if result.hash and result.status not in ("identical", "close", "passed")
    ][:_MOST_PICTURED]
    if pictured:
        parts += ["<h2>The worst</h2>", *(_card(report, result, engine) for result in pictured)]

    parts.append("<h2>All flights</h2>\n<table>\n<tr><th>Status<th>Flight<th>What happened")
    parts += [*map(_row, overview.findings[:_MOST_ROWS]), "</table>"]
    if (more := len(overview.findings) - _MOST_ROWS) > 0:
        parts.append(f"<p>And {more:,} more, none of them worse.</p>")
    return "\n".join([*parts, "</main>\n</html>\n"]).encode()


def _card(report: Report[Any], result: Any, engine: Engine | None) -> str:
    finding = finding_for(result)
    try:
        evidence = evidence_for(report.command, report.request, result, engine)
        pictures = (
            f'<div class="pictures"><img class="chart" alt="Charts of the flight" '
            f'src="{_address("image/svg+xml", evidence.chart)}">'
            f'<figure><img alt="A clip of the flight" src="{_address("image/gif", evidence.clip)}">'
            f"<figcaption>{escape(evidence.caption)}</figcaption></figure></div>"
        )
    except LanderError as error:
        pictures = f'<p class="quiet">No pictures: {escape(printable(error))}</p>'
    return (
        f"<section><h3>{_badge(finding)} {_flight(finding)}</h3>"
        f"<p><strong>{escape(finding.headline)}</strong></p>{_list(finding.details)}{pictures}</section>"
    )


def _row(finding: Finding) -> str:
    story = escape(finding.headline)
    if finding.details:
        story = f"<details><summary>{story}</summary>{_list(finding.details)}</details>"
    return f"<tr><td>{_badge(finding)}<td>{_flight(finding)}<td>{story}"


def _flight(finding: Finding) -> str:
    same = finding.name in ("", Path(finding.path).stem)
    return escape(finding.path) + (
        "" if same else f' <span class="quiet">{escape(finding.name)}</span>'
    )


def _badge(finding: Finding) -> str:
    classes = f"status {finding.status}" if finding.passed else f"status bad {finding.status}"
    return f'<span class="{classes}">{finding.status}</span>'


def _list(lines: tuple[str, ...]) -> str:
    return f"<ul>{''.join(f'<li>{escape(line)}' for line in lines)}</ul>" if lines else ""


def _address(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"
