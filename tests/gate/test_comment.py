"""The Action's comment, against a stand-in for GitHub on loopback."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
import threading
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from lander_cli.gate.comment import main
from lander_cli.hosts.loopback import Handler, LoopbackServer
from tests.support import ROOT, fly, write

BOT, MARK = "github-actions[bot]", "<!-- lander gate: lander-report -->"


class StandIn(Handler):
    """Like GitHub, it lets a token that may write edit anybody's comment."""

    def reply(self, status, value, **headers):
        self.answer(status, headers, json.dumps(value).encode())

    def do_GET(self):
        hub, url = self.server, urlsplit(self.path)
        hub.asked.append(self.path)
        if self.headers["Authorization"] != "Bearer made-up":
            self.reply(401, {"message": "Bad credentials"})
        elif url.path == "/repos/o/r/pulls/7":
            self.reply(200, {"head": {"sha": hub.head}})
        elif url.path in ("/repos/o/r/issues/7/comments", "/repositories/1/issues/7/comments"):
            query = {"page": ["1"], "per_page": ["30"]} | parse_qs(url.query)
            page, size = int(query["page"][0]), min(int(query["per_page"][0]), 100)
            link = f"{hub.pages}/repositories/1/issues/7/comments?per_page={size}&page={page + 1}"
            more = {"Link": f'<{link}>; rel="next"'} if page * size < len(hub.comments) else {}
            self.reply(200, hub.comments[(page - 1) * size : page * size], **more)
        else:
            self.reply(404, {"message": "Not Found"})

    def do_POST(self):
        hub, body = self.server, json.loads(self.body(10**7))["body"]
        if hub.refusal:
            self.reply(hub.refusal[0], {"message": hub.refusal[1]})
        elif len(body) > 65_536:
            self.reply(422, {"message": "Body is too long (maximum is 65536 characters)"})
        elif (self.command, self.path) == ("POST", "/repos/o/r/issues/7/comments"):
            self.reply(201, add(hub, BOT, body))
        else:
            comment = hub.comments[int(self.path.removeprefix("/repos/o/r/issues/comments/"))]
            comment["body"] = body
            self.reply(200, comment)

    do_PATCH = do_POST


def add(hub, login, body):
    hub.comments.append({"id": len(hub.comments), "user": login and {"login": login}, "body": body})
    return hub.comments[-1]


def event(repository="o/r"):
    pull = {"number": 7, "head": {"sha": "abc123", "repo": {"full_name": repository}}}
    return write("event.json", json.dumps({"pull_request": pull}))


@pytest.fixture
def hub(monkeypatch):
    with LoopbackServer(0, StandIn) as hub:
        hub.comments, hub.asked, hub.head, hub.refusal = [], [], "abc123", None
        hub.pages = address = f"http://127.0.0.1:{hub.server_port}"
        job = {"API_URL": address, "SERVER_URL": address, "TOKEN": "made-up", "RUN_ID": "5"}
        job |= {"REPOSITORY": "o/r", "EVENT_PATH": str(event()), "ACTOR": "someone"}
        for name, value in job.items():
            monkeypatch.setenv(f"GITHUB_{name}", value)
        monkeypatch.setenv("no_proxy", "*")
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        yield hub
        hub.shutdown()


def comment(report, outcome="failure", gate="lander-report"):
    main(str(write("report.md", report)), gate, outcome)


def test_one_comment_follows_the_gate_from_its_first_failure(hub):
    comment("fine", "success")
    assert hub.comments == []
    for report, outcome in ("broken", "failure"), ("", "failure"), ("mended", "success"):
        comment(report, outcome)
        (only,) = hub.comments
        assert (report or "without a report") in only["body"]
    assert "abc123" in only["body"] and "/o/r/actions/runs/5" in only["body"]


def test_it_finds_its_comment_on_a_later_page_and_edits_no_other(hub):
    add(hub, "mallory", f"{MARK}\nmine"), add(hub, None, MARK), add(hub, "other[bot]", MARK)
    add(hub, BOT, f"another workflow quotes {MARK}")
    for _ in range(250):
        add(hub, "someone", "+1")
    comment("another gate", gate="lander-report --> 2")
    others = json.dumps(hub.comments)
    comment("first"), comment("second")
    assert json.dumps(hub.comments[:-1]) == others
    assert hub.comments[-1]["body"].startswith(f"{MARK}\nsecond")


def test_a_long_report_is_cut_at_the_end_of_a_line(hub):
    comment("| é🚀 | a row |\n" * 20_000)
    assert "| a row |\n\nThe rest is too long" in hub.comments[0]["body"]
    assert 65_000 < len(hub.comments[0]["body"].encode()) <= 65_536


def test_a_run_that_was_overtaken_leaves_the_comment(hub):
    comment("newer")
    hub.head = "def456"
    comment("older")
    assert ["newer" in each["body"] for each in hub.comments] == [True]


@pytest.mark.parametrize(
    ("repository", "refusal", "start", "words"),
    [
        ("fork/r", (403, "Resource not accessible by integration"), "::notice", "read-only token"),
        ("o/r", (403, "Resource not accessible by integration"), "::warning", "requests: write"),
        ("fork/r", (403, "API rate limit exceeded"), "::warning", "Run the job again"),
        ("o/r", (502, "Bad\n::error::gateway"), "::warning", "502"),
    ],
)
def test_a_refusal_is_explained_in_one_line(hub, capsys, repository, refusal, start, words):
    event(repository)
    hub.refusal = refusal
    comment("broken")
    (line,) = capsys.readouterr().out.splitlines()
    assert (line.startswith(start), words in line, hub.comments) == (True, True, [])


def test_the_token_follows_no_link_to_another_server(hub, capsys):
    hub.pages = f"http://localhost:{hub.server_port}"  # the stand-in, by another name
    for _ in range(101):
        add(hub, "someone", "+1")
    comment("broken")
    assert ("another server" in capsys.readouterr().out, len(hub.asked)) == (True, 1)


def test_a_push_has_no_comment(hub):
    write("event.json", "{}")
    comment("broken")
    assert hub.asked == []


@pytest.mark.skipif(sys.platform == "win32" or not shutil.which("bash"), reason="it needs bash")
def test_the_actions_steps_post_the_report_and_a_fork_does_not_fail_them(hub):
    def step(name, **given):
        text = (ROOT / "action.yml").read_text().partition(f"name: {name}")[2]
        script = textwrap.dedent(text.partition("run: |\n")[2].partition("\n\n")[0])
        given |= {"RUNNER_TEMP": ".", "GITHUB_STEP_SUMMARY": f"{name}.md"}
        line = ["bash", "-eo", "pipefail", "-c", script]
        return subprocess.run(line, env=os.environ | given, capture_output=True).returncode

    start = f'#!/bin/sh\nexec "{sys.executable}"'
    write("bin/lander", f'{start} -m lander_cli "$@"').chmod(0o755)
    write("lander/tools/lander-cli/bin/python", f'{start} "$@"').chmod(0o755)
    fly(start__y=3).save("r/a.parquet")
    options = "--set physics.gravity=1.7"
    assert step("Verify", FLIGHTS="r", OPTIONS=options, UV_TOOL_BIN_DIR="bin") == 1
    assert step("Comment", GATE="lander-report", OUTCOME="failure") == 0
    assert Path("Verify.md").read_text("utf-8").strip() in hub.comments[0]["body"]
    event("fork/r")
    hub.refusal = 403, "Resource not accessible by integration"
    assert step("Comment", GATE="lander-report", OUTCOME="success") == 0
