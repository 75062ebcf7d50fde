"""For GitHub Actions: a step summary in Markdown, and annotations."""

import os
import re

from lander_cli.reports.overview import Overview

_SUMMARY_BYTES = 900_000  # a step summary over 1 MiB is dropped
_MOST_ROWS = 100
_MOST_ANNOTATIONS = 10  # of one level; later ones are not shown
_LONGEST_TEXT = 2000


def markdown(overview: Overview) -> bytes:
    lines = [
        f"### {'✅' if overview.passed else '❌'} {overview.title}",
        "",
        _text(overview.totals),
        "",
    ]
    lines += [f"- {_text(pattern)}" for pattern in overview.patterns]
    for purpose, command in overview.steps:
        # Indented, so that nothing in a path can close the block.
        lines += [
            "",
            f"{_text(purpose[0].upper() + purpose[1:])}:",
            "",
            f"    {command[:_LONGEST_TEXT]}",
        ]
    notable = overview.notable
    if notable:
        lines += ["", "| status | flight | mission | what happened |", "| --- | --- | --- | --- |"]
    size, shown = len("\n".join(lines).encode()), 0
    for finding in notable[:_MOST_ROWS]:
        story = "<br>".join([f"**{_text(finding.headline)}**", *map(_text, finding.details)])
        row = f"| {finding.status} | {_text(finding.path)} | {_text(finding.name)} | {story} |"
        size += len(row.encode()) + 1
        if size > _SUMMARY_BYTES:
            break
        lines.append(row)
        shown += 1
    if shown < len(notable):
        lines += ["", f"And {len(notable) - shown:,} more, none of them worse."]
    return "\n".join([*lines, ""]).encode()


def annotations(overview: Overview) -> list[str]:
    failed = [finding for finding in overview.findings if not finding.passed]
    shown = failed if len(failed) <= _MOST_ANNOTATIONS else failed[: _MOST_ANNOTATIONS - 1]
    lines = [
        f"::error file={_property(finding.path.replace(os.sep, '/'))},"
        f"title={_property(f'{finding.path}: {finding.status}')}::"
        + _message("\n".join([finding.headline, *finding.details]))
        for finding in shown
    ]
    if len(shown) < len(failed):
        rest = f"{len(failed) - len(shown):,} more flights failed. {overview.totals}"
        lines.append(f"::error title={_property(overview.title)}::{_message(rest)}")
    return lines


def _text(text: str) -> str:
    """Escape text so that no markup, link, mention, formula or table cell can form in it."""
    text = text[:_LONGEST_TEXT].strip().replace("&", "&amp;").replace("<", "&lt;")
    text = re.sub(r"(?<!-)>", "&gt;", text)
    return re.sub(r"[\\`*\[\]|~$#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=[/\w])", r"\\\g<0>", text)


def _message(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(text: str) -> str:
    return _message(text).replace(":", "%3A").replace(",", "%2C")
