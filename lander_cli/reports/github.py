"""For GitHub Actions: a step summary in Markdown, and annotations."""

import os
import re
from contextlib import suppress
from pathlib import Path

from lander_cli.errors import LanderError
from lander_cli.files import PathLike, display_path, locked, repository_of, write_bytes
from lander_cli.reports.overview import MOST_CAUSES, Overview

_SUMMARY_BYTES = 900_000  # a step summary over 1 MiB is dropped
_MOST_ROWS = 100
_MOST_ANNOTATIONS = 10  # of one level; later ones are not shown
_LONGEST_TEXT = 2000


def write_markdown(path: PathLike, overview: Overview) -> None:
    """Add to the step summary, which other commands of the step share. Replace any other file."""
    summary = os.environ.get("GITHUB_STEP_SUMMARY")
    if not summary or os.path.realpath(summary) != os.path.realpath(path):
        write_bytes(path, markdown(overview))
        return
    try:
        with locked(path), Path(path).open("ab") as file:
            used = file.tell()
            file.write(b"\n\n" * bool(used) + markdown(overview, _SUMMARY_BYTES - used))
    except OSError as error:
        cause = f"cannot be added to ({error.strerror})"
        raise LanderError(cause, display_path(path), "Check its permissions.") from None


def markdown(overview: Overview, most_bytes: int = _SUMMARY_BYTES) -> bytes:
    lines = [
        f"### {'✅' if overview.passed else '❌'} {overview.title}",
        "",
    ]
    for cause in overview.causes[:MOST_CAUSES]:
        lines.append(f"- **{_text(cause.name)}** {_text(cause.change)}, {_text(cause.reach)}")
        lines += [f"  - {_text(detail)}" for detail in cause.details]
    if len(overview.causes) > MOST_CAUSES:
        lines.append(f"- and {len(overview.causes) - MOST_CAUSES:,} more causes")
    lines += ["", _text(overview.conclusion), ""] if overview.conclusion else []
    lines += [_text(overview.totals), ""]
    lines += [f"- {_text(pattern)}" for pattern in overview.patterns]
    if overview.caveats:
        lines += ["", "Notes on flights that passed:", ""]
        lines += [f"- {_text(caveat)}" for caveat in overview.caveats]
    for purpose, command in overview.steps:
        # Indented, so that nothing in a path can close the block.
        lines += [
            "",
            f"{_text(purpose[0].upper() + purpose[1:])}:",
            "",
            f"    {command[:_LONGEST_TEXT]}",
        ]
    notable, groups = overview.arranged(few=10)
    if notable:
        lines += ["", "| status | flight | mission | what happened |", "| --- | --- | --- | --- |"]
    size, shown = len("\n".join(lines).encode()), 0
    for finding in notable[:_MOST_ROWS]:
        story = "<br>".join([f"**{_text(finding.headline)}**", *map(_text, finding.details)])
        row = f"| {finding.status} | {_text(finding.path)} | {_text(finding.name)} | {story} |"
        size += len(row.encode()) + 1
        if size > most_bytes:
            break
        lines.append(row)
        shown += 1
    if shown < len(notable):
        lines += ["", f"And {len(notable) - shown:,} more, none of them worse."]
    for group in groups[:MOST_CAUSES] if size < most_bytes else ():
        lines += ["", f"**{group.status}**: {_text(group.line)}"]
    return "\n".join([*lines, ""]).encode()


def annotations(overview: Overview) -> list[str]:
    failed = [finding for finding in overview.findings if not finding.passed]
    shown = failed if len(failed) <= _MOST_ANNOTATIONS else failed[: _MOST_ANNOTATIONS - 1]
    lines = [
        f"::error file={_property(_from_root(finding.path))},"
        f"title={_property(f'{finding.path}: {finding.status}')}::"
        + _message("\n".join(finding.lines))
        for finding in shown
    ]
    if len(shown) < len(failed):
        rest = f"{len(failed) - len(shown):,} more flights failed. {overview.totals}"
        lines.append(f"::error title={_property(overview.title)}::{_message(rest)}")
    if overview.loosening:
        lines.append(f"::notice title={_property(overview.title)}::{_message(overview.loosening)}")
    if overview.caveats:
        lines.append(
            "::notice title=Notes on flights that passed::" + _message("\n".join(overview.caveats))
        )
    return lines


def _from_root(path: str) -> str:
    """Return a path from the root of its repository, whatever the step's working folder is."""
    file = Path(os.path.abspath(path))
    root = repository_of(file.parent)
    # Without git on the runner, the checkout is a plain download into the workspace.
    with suppress(KeyError, ValueError):
        return file.relative_to(root or os.environ["GITHUB_WORKSPACE"]).as_posix()
    return path.replace(os.sep, "/")


def _text(text: str) -> str:
    """Escape text so that no markup, link, mention, formula or table cell can form in it."""
    text = text[:_LONGEST_TEXT].strip().replace("&", "&amp;").replace("<", "&lt;")
    text = re.sub(r"(?<!-)>", "&gt;", text)
    return re.sub(r"[\\`*\[\]|~$#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=[/\w])", r"\\\g<0>", text)


def _message(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(text: str) -> str:
    return _message(text).replace(":", "%3A").replace(",", "%2C")
