"""Other programs that lander starts. Each leads a process group, which ends with it."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from typing import Any

_running: dict["subprocess.Popen[bytes]", bool] = {}  # and whether each tidies up


def start(words: list[str], tidies: bool = False, **streams: Any) -> "subprocess.Popen[bytes]":
    """What a program that `tidies` has started is sure to end with it, and is left to clean up."""
    process = subprocess.Popen(words, start_new_session=True, **streams)
    _running[process] = tidies
    return process


def kill(process: "subprocess.Popen[bytes]") -> None:
    """End a program and whatever it started."""
    if (tidies := _running.get(process)) is None:
        return
    with suppress(OSError):
        if tidies:
            process.kill()
        elif sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL)
        elif process.poll() is None:
            try:  # the child of a .cmd file would outlive it, and hold the pipe open
                tree = ["taskkill", "/F", "/T", "/PID", str(process.pid)]
                subprocess.run(tree, capture_output=True)
            finally:
                process.kill()
    _running.pop(process, None)


def kill_all() -> None:
    for process in list(_running):
        kill(process)
