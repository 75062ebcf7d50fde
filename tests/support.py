"""Small builders that many tests share. Every test runs in an empty folder of its own."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import lander_cli as lander

ROOT = Path(__file__).parent.parent
LEVEL = [[-1000, 0], [1000, 0]]


def write(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def mission(points=LEVEL, **keys):
    """A mission over given ground, from x = 0. `start__y=10` stands for the key start.y."""
    overrides = {"terrain.points": points, "start.x": 0}
    overrides |= {key.replace("__", "."): value for key, value in keys.items()}
    return lander.load_mission(write("test.toml", ""), overrides=overrides)


def fly(points=LEVEL, **keys):
    return lander.run(mission(points, **keys))


def hold(**controls):
    """A script that sets these controls at the start."""
    return [{"at": 0, **controls}]


def python(*arguments, **environment):
    """Runs Python in a fresh process."""
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=240,
    )


def hear_ctrl_c():
    """A shell's background job ignores SIGINT, and so would every command that it starts."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
