"""Help, shells, signals and other processes."""

import re
import signal
import sys
from pathlib import Path

import pytest

import lander_cli as lander
from lander_cli import files, text
from lander_cli.cli import COMMANDS
from tests.support import fly, python, write


@pytest.mark.parametrize("command", [(), *((name,) for name in COMMANDS)], ids=str)
def test_help_shows_no_python_types(cli, command):
    assert re.findall(r"<\w+(?:\[\w+\])?>|\{\S+\}|\.{6}|\[\[", cli(*command, "--help").out) == []


def test_wildcards_are_expanded_unless_a_file_has_that_name(cli):
    for name in "a", "b", "[a]":
        fly().save(f"{name}.parquet")

    def checked(pattern):
        return [result["path"] for result in cli("check", pattern, "--json").json["results"]]

    assert checked("?.parquet") == ["a.parquet", "b.parquet"]
    assert checked("[a].parquet") == ["[a].parquet"]
    assert "no such file" in cli("check", "*.pq").err


def test_windows_commands_are_quoted_for_powershell(monkeypatch):
    monkeypatch.setattr(text, "WINDOWS", True)
    words = ["--vary", "a.b=uniform(-1,1)", "-3", r"C:\x\a-b.toml", "it's a.toml", "$it's", "-0.5"]
    expected = (
        r'''lander --vary "a.b=uniform(-1,1)" -3 C:\x\a-b.toml "it's a.toml" '$it''s' "-0.5"'''
    )
    assert text.command_line(*words) == expected


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (r"node C:\O'Brien\e.js", ["node", r"C:\O'Brien\e.js"]),
        (r"C:\O'Brien\node.exe C:\O'Brien\e.js", [r"C:\O'Brien\node.exe", r"C:\O'Brien\e.js"]),
        (r""""C:\A B\node" --x="a b" 'my e.js'""", [r"C:\A B\node", "--x=a b", "my e.js"]),
    ],
)
def test_an_engines_command_on_windows(monkeypatch, command, words):
    monkeypatch.setattr(text, "WINDOWS", True)
    assert text.split_command(command) == words


def test_two_runs_at_once_get_a_file_each(cli, monkeypatch):
    """The other run finishes between this one's choice of a name and its claim on it."""
    check_writable = files.check_writable

    def overtaken(path):
        monkeypatch.setattr(files, "check_writable", check_writable)
        assert cli("run", "hop", "--set", "start.fuel=50").status == 0

    monkeypatch.setattr(files, "check_writable", overtaken)
    assert cli("run", "hop", "--set", "start.fuel=60").status == 0
    assert [lander.load(f).mission.start.fuel for f in ("hop.parquet", "hop-2.parquet")] == [50, 60]


def test_the_demo_replaces_only_its_own_files(cli, monkeypatch):
    monkeypatch.setattr(lander, "render", lambda flight, path, **_: write(path, "video"))
    (mine := fly()).save("d/apollo11.parquet")
    write("d/apollo11-2.gif", "mine")
    paths = [Path(cli("demo", "d", "--json").json["path"]).name for _ in range(2)]
    assert paths == ["apollo11-3.parquet"] * 2
    assert (lander.load("d/apollo11.parquet").hash, Path("d/apollo11-2.gif").read_text()) == (
        mine.hash,
        "mine",
    )


KILLED = """
import os, signal
def pilot(mission):
    def step(state):
        try:
            os.kill(os.getpid(), signal.SIGTERM)
        except {}:
            pass
        return {{}}
    return step
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGTERM")
@pytest.mark.parametrize(("command", "caught"), [("run", "OSError"), ("accept", "BaseException")])
def test_sigterm_inside_a_pilot_ends_the_command(command, caught):
    write("p.py", KILLED.format(caught))
    done = python("-m", "lander_cli", command, write("m.toml", 'pilot = "p.py:pilot"'))
    assert (done.returncode, done.stderr) == (128 + signal.SIGTERM, "")
    assert not list(Path().glob("*.parquet"))
