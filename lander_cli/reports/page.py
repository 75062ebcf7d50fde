"""The HTML report: one self-contained page with no script, whose policy lets it load nothing."""

import base64
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import jinja2

from lander_cli.errors import LanderError
from lander_cli.reports.evidence import Evidence, evidence_for
from lander_cli.reports.findings import Finding, finding_for
from lander_cli.reports.overview import MOST_CAUSES, ROUTINE, Group, Overview
from lander_cli.reports.report import Report, worst_first
from lander_cli.reports.results import Fetch
from lander_cli.text import counted, printable

_MOST_PICTURED, _MOST_NAMED, _MOST_ROWS = 4, 100, 2000
_MEANINGS = {
    "error": "could not be read or flown",
    "flipped": "the outcome changed",
    "stale": "no longer what its mission gives, or missing",
    "drifted": "the same outcome, but other numbers",
    "unchecked": "something that it depends on could not be compared",
    "close": "other numbers, within the tolerance",
    "identical": "every number is the same",
    "failed": "does not end as its mission expects",
    "unjudged": "lacks the data for a limit",
    "passed": "ends as its mission expects",
}


def page(report: Report[Any], overview: Overview, fetch: Fetch) -> bytes:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("lander_cli.reports", ""),
        autoescape=True,
        trim_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters["base64"] = lambda data: base64.b64encode(data).decode()
    templates.filters["stem"] = lambda path: Path(path).stem
    templates.filters["parts"] = lambda path: re.split(r"(?<=[/\\])", path)
    templates.filters["arrows"] = lambda text: text.replace(" -> ", " → ")
    named, groups = overview.arranged(few=0)
    worst = [r for r in worst_first(report.results) if r.hash and r.status not in ROUTINE]
    worst.sort(key=lambda result: not getattr(result, "flipped", False))
    counts = Counter((finding.status, finding.passed) for finding in overview.findings)
    document = templates.get_template("page.html").render(
        overview=overview,
        causes=overview.causes[:MOST_CAUSES],
        statuses=[(*key, count, _MEANINGS.get(key[0], "")) for key, count in counts.items()],
        changes=list(_changes(named)),
        reflown=any(getattr(result, "refly_outcome", None) for result in worst),
        others=[finding for finding in named if not finding.change],
        most_named=_MOST_NAMED,
        rest=list(_rest(overview, groups)),
        cards=[_card(report, result, fetch) for result in worst[:_MOST_PICTURED]],
    )
    return document.encode()


def _changes(findings: Sequence[Finding]) -> Iterator[tuple[Any, Sequence[Finding], int]]:
    """Yield each change of outcome, its first flights, and how many more there are."""
    alike = defaultdict(list)
    for finding in findings:
        if finding.change:
            alike[finding.change].append(finding)
    for change, group in sorted(alike.items(), key=lambda item: -len(item[1])):
        yield change, group[:_MOST_NAMED], len(group[_MOST_NAMED:])


def _rest(
    overview: Overview, groups: Sequence[Group]
) -> Iterator[tuple[str, bool, str, Sequence[Finding], int]]:
    """Yield each group's status, whether it passed, its title, its rows and how many are cut."""
    routine = defaultdict(list)
    for finding in overview.findings:
        if finding.status in ROUTINE:
            routine[finding.status].append(finding)
    titled = [(group.title, group.findings) for group in groups]
    titled += [(counted(len(findings), "flight"), (*findings,)) for findings in routine.values()]
    room = _MOST_ROWS
    for title, findings in titled:
        shown, room = findings[:room], max(room - len(findings), 0)
        yield findings[0].status, findings[0].passed, title, shown, len(findings) - len(shown)


def _card(report: Report[Any], result: Any, fetch: Fetch) -> tuple[Finding, Evidence | None, str]:
    """Return a result's finding, and either its pictures or the reason that there are none."""
    finding = finding_for(result, {})
    try:
        return finding, evidence_for(report.command, result, fetch), ""
    except LanderError as error:
        return finding, None, printable(error)
