"""Keeps one pull-request comment up to date with the Markdown report. The Action runs this."""

import json
import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

from lander_cli.errors import LanderError
from lander_cli.text import printable

MOST_BYTES = 65_536  # GitHub counts characters, of which there are never more
_AUTHOR = "github-actions[bot]"  # whoever has a job's own token; no person can have this name
_SECONDS = 30
_NO_REPORT = "### ❌ lander verify ended without a report\n\nThe run's log says why.\n"


class Forbidden(LanderError):
    """The token may not do this."""


@dataclass(frozen=True)
class GitHub:
    api: str
    token: str = field(repr=False)

    def ask(self, method: str, path: str, body: str | None = None) -> tuple[Any, str | None]:
        """Return the answer, and the path of its next page if it has one."""
        data = None if body is None else json.dumps({"body": body}).encode()
        headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json"}
        request = Request(self.api + path, data, headers, method=method)
        request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        try:
            with urlopen(request, timeout=_SECONDS) as response:
                answer, links = json.load(response), response.headers.get("Link", "")
        except HTTPError as error:
            with error:
                raise _refusal(error, f"{method} {path}") from None
        except (OSError, HTTPException, ValueError) as error:
            raise LanderError(f"gave no answer ({error})", self.api, "Run the job again.") from None
        if not (following := re.search(r'<([^>]*)>;\s*rel="next"', links)):
            return answer, None
        if not following[1].startswith(f"{self.api}/"):  # the token goes nowhere else
            raise LanderError("has its next page on another server", path, "Check GITHUB_API_URL.")
        return answer, following[1].removeprefix(self.api)

    def each(self, path: str) -> Iterator[Any]:
        page: str | None = f"{path}?per_page=100"
        while page:
            items, page = self.ask("GET", page)
            yield from items


def _refusal(error: HTTPError, request: str) -> LanderError:
    said = str(error.reason)
    with suppress(OSError, HTTPException, ValueError, LookupError, TypeError):
        said = str(json.load(error)["message"])
    cause = f"GitHub answered {error.code} ({said})"
    if error.code in (403, 404) and "rate limit" not in said.lower():
        return Forbidden(cause, request, "Give the job `permissions: pull-requests: write`.")
    return LanderError(cause, request, "Run the job again.")


def fitted(mark: str, report: str, commit: str, run: str) -> str:
    """Return the comment, with as many whole lines of the report as GitHub takes."""
    end = f"\n\nFor {commit}. [The run]({run}) has the summary, and the HTML report of a failure."
    if len((whole := f"{mark}{report.rstrip()}{end}").encode()) <= MOST_BYTES:
        return whole
    end = f"\n\nThe rest is too long for a comment.{end}"
    kept = report.encode()[: MOST_BYTES - len((mark + end).encode())].rpartition(b"\n")[0]
    return f"{mark}{kept.decode()}{end}"


def keep_comment(
    job: Mapping[str, str], pull: Mapping[str, Any], report: str, gate: str, passed: bool
) -> str:
    """Post or edit a gate's comment, and say what was done. `job` holds the runner's variables."""
    github, name = GitHub(job["GITHUB_API_URL"], job["GITHUB_TOKEN"]), job["GITHUB_REPOSITORY"]
    repository, number, commit = f"/repos/{name}", pull["number"], pull["head"]["sha"]
    comments = f"{repository}/issues/{number}/comments"
    mark = f"<!-- lander gate: {quote(gate, safe='')} -->"
    ours = next((each for each in github.each(comments) if _is_ours(each, mark)), None)
    if passed and not ours:
        return "The gate passed, so it needs no comment."
    if github.ask("GET", f"{repository}/pulls/{number}")[0]["head"]["sha"] != commit:
        return "The pull request has a newer commit, whose run keeps the comment."
    run = f"{job['GITHUB_SERVER_URL']}/{name}/actions/runs/{job['GITHUB_RUN_ID']}"
    body = fitted(f"{mark}\n", report or _NO_REPORT, commit, run)
    if ours:
        github.ask("PATCH", f"{repository}/issues/comments/{ours['id']}", body)
    else:
        github.ask("POST", comments, body)
    return f"{'Updated the' if ours else 'Posted a'} comment on pull request {number}."


def _is_ours(comment: Mapping[str, Any], mark: str) -> bool:
    author = (comment.get("user") or {}).get("login")  # a deleted account has none
    return author == _AUTHOR and (comment.get("body") or "").startswith(mark)


def _is_read_only(job: Mapping[str, str], pull: Mapping[str, Any]) -> bool:
    """Whether GitHub would withhold a token that writes. A repository may allow one even so."""
    origin = (pull["head"].get("repo") or {}).get("full_name")
    return origin != job["GITHUB_REPOSITORY"] or job.get("GITHUB_ACTOR") == "dependabot[bot]"


def main(report: str, gate: str, outcome: str) -> None:
    job = os.environ
    if not (pull := json.loads(Path(job["GITHUB_EVENT_PATH"]).read_bytes()).get("pull_request")):
        return
    written = outcome != "skipped" and os.path.isfile(report)  # or else it is an earlier gate's
    text = Path(report).read_text("utf-8") if written else ""
    try:
        print(keep_comment(job, pull, text, gate, outcome == "success"))
    except LanderError as error:
        if isinstance(error, Forbidden) and _is_read_only(job, pull):
            why = "a fork or Dependabot gets a read-only token. The step summary has the report."
            print(f"::notice title=lander::No comment was written: {why}")
        else:
            why = printable(str(error)).replace("%", "%25")
            print(f"::warning title=lander::No comment was written: {why}")


if __name__ == "__main__":
    main(*sys.argv[1:])
