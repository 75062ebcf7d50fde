"""Other programs that lander starts. Each leads a process group, which ends with it."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from typing import Any

_running: set["subprocess.Popen[bytes]"] = set()


def start(words: list[str], **streams: Any) -> "subprocess.Popen[bytes]":
    process = subprocess.Popen(words, start_new_session=True, **streams)
    _running.add(process)
    return process


def kill(process: "subprocess.Popen[bytes]") -> None:
    """End a program and whatever it started."""
    if process not in _running:
        return
    with suppress(OSError):
        if sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL)
        elif process.poll() is None:
            try:  # the child of a .cmd file would outlive it, and hold the pipe open
                tree = ["taskkill", "/F", "/T", "/PID", str(process.pid)]
                subprocess.run(tree, capture_output=True)
            finally:
                process.kill()
    _running.discard(process)


def kill_all() -> None:
    for process in list(_running):
        kill(process)
