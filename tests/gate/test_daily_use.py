"""`.lander.toml`, `accept --summary`, the pytest plugin and the GitHub Action."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import lander_cli as lander
from tests.engines.games import game, level
from tests.support import ROOT, fly, python, write

NUDGE = ("--set", "physics.gravity=1.6200001")


@pytest.mark.parametrize(
    "text",
    ["atol = 1e-4", 'atol = ["1e-4", "slip=1"]', "[atol]\n'*' = 1e-4\nslip = 1", "refly = true"],
)
def test_defaults_come_from_the_nearest_file_and_are_announced(cli, monkeypatch, text):
    fly(start__y=3).save("deep/r/a.parquet")
    write(".lander.toml", f'engine_protocol = 2\nignore = "score"\n{text}')
    monkeypatch.chdir("deep")
    result = cli("verify", "r", *NUDGE)
    assert (result.status, ".lander.toml: " in result.err) == (0, True)
    assert cli("verify", "r", *NUDGE, "--atol", 0, "--no-refly").status == 1
    write(".lander.toml", "")
    assert cli("verify", "r", *NUDGE).status == 1


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('\nengine = "node x.js"', "line 2: engine: cannot be set in a file"),
        ("atoll = 1", "Did you mean atol?"),
        ("atol = -1", "line 1: atol: cannot be -1"),
        ('atol = "fuel=much"', "atol.fuel: cannot be 'much'"),
        ("engine_protocol = 1", "Port an engine of protocol 1"),
    ],
)
def test_a_bad_default_is_refused(cli, text, words):
    write(".lander.toml", text)
    result = cli("verify", "r")
    assert (result.status, words in result.err) == (2, True)


def test_the_file_can_give_the_protocol(cli):
    write(".lander.toml", "engine-protocol = 2")
    mission = write("r/m.toml", "sim.rate = 10")
    assert cli("run", mission, "--engine", game()).status == cli("run", mission).status == 0
    assert cli("accept", "r", "--engine", game()).status == 0
    assert lander.load("r/m.parquet").mission.for_engine


def test_a_summary_changes_only_in_the_lines_of_flights_that_did(cli):
    def lines(*options):
        assert cli("accept", "r", "--summary", "r/SUMMARY.txt", *options).status == 0
        return Path("r/SUMMARY.txt").read_text("utf-8").splitlines()[1:]

    drop = 'sim.integrator = "trapezoid"\nterrain.points = [[0, 0], [400, 0]]\nstart.y = '
    for name in "a", "b", "c":
        write(f"r/{name}.toml", drop + "2.5")
    before = lines()
    assert before[0].startswith(
        "a.parquet\tLANDED; after 1.111 s; touchdown x 160 m, vx 0 m/s, vy -1.8"
    )
    assert lines() == before
    write("r/b.toml", drop + "2")
    assert lines("--dry-run") == before
    for path in Path("r").glob("c.*"):
        path.unlink()
    after = lines("--only", "b")
    assert (len(after), after[0], after[1] != before[1]) == (2, before[0], True)
    assert "is not a summary" in cli("accept", "r", "--summary", "r/a.toml").err


def test_the_pytest_plugin_makes_each_flight_a_test():
    write("pytest.ini", "[pytest]\ntestpaths = tests\nlander_flights = r")
    write("tests/test_a.py", "def test_a(): assert 1")
    write("r/test_b.py", "def test_b(): assert 1")
    for height in 2, 9:
        level(f"params.height = {height}", f"r/deep/{height}.toml")
    lander.accept("r", engine=game())
    level(name="r/new.toml")
    plugin = "-p", "lander_cli.pytest_plugin"
    settings = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "LANDER_ENGINE": game("HARDEST = 5")}
    printed = python("-m", "pytest", *plugin, "-v", **settings).stdout
    assert sorted(re.findall(r"([\w./]+) (PASSED|FAILED) ", printed)) == [
        ("r/deep/2.parquet", "PASSED"),
        ("r/deep/9.parquet", "FAILED"),
        ("r/new.parquet", "FAILED"),
        ("test_a", "PASSED"),
        ("test_b", "PASSED"),
    ]
    assert "flipped: LANDED -> CRASHED (too hard)" in printed
    assert "1 passed in" in python("-m", "pytest", *plugin, "tests", **settings).stdout


@pytest.mark.skipif(sys.platform == "win32" or not shutil.which("bash"), reason="it needs bash")
def test_the_actions_script_verifies_and_leaves_its_reports():
    step = (ROOT / "action.yml").read_text().partition("name: Verify")[2]
    script = textwrap.dedent(step.partition("run: |\n")[2].partition("\n\n")[0])
    write("bin/lander", f'#!/bin/sh\nexec "{sys.executable}" -m lander_cli "$@"').chmod(0o755)
    fly(start__y=3).save("my flights/a.parquet")
    given = {"FLIGHTS": "my flights", "ENGINE": "", "OPTIONS": "--set physics.gravity=1.7"}
    given |= {"UV_TOOL_BIN_DIR": "bin", "RUNNER_TEMP": ".", "GITHUB_STEP_SUMMARY": "summary.md"}
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script], env=os.environ | given, capture_output=True
    )
    assert (done.returncode, Path("lander-report.html").exists()) == (1, True)
    assert "lander verify failed" in Path("summary.md").read_text("utf-8")


def test_the_suggested_accept_leaves_out_the_flights_that_it_would_fail_on(cli):
    lander.accept(level(), engine=game())
    write("r/cut.parquet", "not a flight")
    options = "--engine", game("GRAVITY = 2.1")
    line = cli("verify", "r", *options).out.partition("intended: lander ")[2].splitlines()[0]
    assert cli(*shlex.split(line)).status == 0
    assert cli("verify", "r/m.parquet", *options).status == 0
