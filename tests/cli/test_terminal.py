"""Colour and completion, as a terminal and a shell meet them."""

import os
import re
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.support import python, write


def on_a_terminal(*arguments, **environment):
    pty = pytest.importorskip("pty", reason="needs a pseudo-terminal")
    ours, theirs = pty.openpty()
    environment |= {"TERM": "xterm-256color", "PATH": os.defpath}
    kept = {name: value for name, value in os.environ.items() if name.startswith("PYTHON")}
    command, shown = [sys.executable, "-m", "lander_cli", *arguments], b""
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=kept | environment):
        os.close(theirs)
        with suppress(OSError):  # which is how Linux ends it
            while more := os.read(ours, 65536):
                shown += more
    os.close(ours)
    return shown.decode()


@pytest.mark.parametrize("line", ["--help", "run nowhere", "sweep hop -n 2"])
def test_colour_obeys_no_color(line):
    colour = re.compile(r"\x1b\[(\d+;)*(3[0-8]|9[0-7])[;m]")
    assert colour.search(on_a_terminal(*line.split()))
    plain = on_a_terminal(*line.split(), NO_COLOR="1")
    assert plain.strip()
    assert not colour.search(plain)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("lander ver", ["verify"]),
        ("lander render f --slowmo-", ["--slowmo-window", "--slowmo-touchdown"]),
        ("lander run ho", ["hop", "hop-target", "home.toml"]),
        ("lander run hom", []),
        ("lander check f --set limits.max_t", ["limits.max_tilt", "limits.max_time"]),
    ],
)
def test_the_shell_is_offered_what_fits(typed, offered):
    write("home.toml", "")
    asked = {"COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
    done = python("-m", "lander_cli", _LANDER_COMPLETE="complete_bash", **asked)
    assert done.stdout.split() == offered
