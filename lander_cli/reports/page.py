"""The HTML report: one self-contained page with no script, whose policy lets it load nothing."""

import base64
from pathlib import Path
from typing import Any

import jinja2

from lander_cli.errors import LanderError
from lander_cli.gate.results import Report, worst_first
from lander_cli.reports.evidence import Evidence, evidence_for
from lander_cli.reports.findings import Finding, finding_for
from lander_cli.reports.overview import Overview
from lander_cli.simulate.engine import Engine
from lander_cli.text import printable

_MOST_PICTURED = 4
_MOST_ROWS = 2000


def page(report: Report[Any], overview: Overview, engine: Engine | None = None) -> bytes:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("lander_cli.reports", ""),
        autoescape=True,
        trim_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters["base64"] = lambda data: base64.b64encode(data).decode()
    templates.filters["stem"] = lambda path: Path(path).stem
    routine = "identical", "close", "passed"
    worst = [r for r in worst_first(report.results) if r.hash and r.status not in routine]
    cards = [_card(report, result, engine) for result in worst[:_MOST_PICTURED]]
    template = templates.get_template("page.html")
    return template.render(overview=overview, cards=cards, most_rows=_MOST_ROWS).encode()


def _card(
    report: Report[Any], result: Any, engine: Engine | None
) -> tuple[Finding, Evidence | None, str]:
    """Return a result's finding, and either its pictures or the reason that there are none."""
    try:
        return (
            finding_for(result, {}),
            evidence_for(report.command, report.request, result, engine),
            "",
        )
    except LanderError as error:
        return finding_for(result, {}), None, printable(error)
