"""What a Python pilot reads while it flies, as an audit hook sees it."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

from lander_cli.controls.pilot import module_name, pilot_imports
from lander_cli.controls.pilot_needs import Needs
from lander_cli.controls.pilot_sources import is_foreign

_OWN = str(Path(__file__).parent.parent) + os.sep
_CALLERS = {str(Path(__file__).with_name(name)) for name in ("pilot.py", "pilot_driver.py")}
_FOLDERS = ("os.listdir", "os.scandir")
# What these give cannot be looked at again without running the pilot.
_UNSEEN = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.spawn", "socket.connect")
_EVENTS = frozenset(("open", "sqlite3.connect", *_FOLDERS, *_UNSEEN))
# By the thread that flies: its pilot's needs, and the threads that were there before.
_watched: dict[int, tuple[Needs, set[int | None]]] = {}
_hashing = threading.local()


@contextmanager
def watching(spec: str) -> Iterator[Needs]:
    """Gather what the pilot FILE.py:NAME needs, which is loaded and flown within the block."""
    _install_hook()
    needs, thread, before = Needs(spec), threading.get_ident(), set(sys.modules)
    _watched[thread] = needs, {each.ident for each in threading.enumerate()}
    try:
        yield needs
    finally:
        del _watched[thread]
        pilot_imports.note_libraries(imported := sys.modules.keys() - before)
    needs.add_code({*imported, module_name(spec)}, pilot_imports.outer_path())


@cache
def _install_hook() -> None:
    sys.addaudithook(_hear)


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if not _watched or event not in _EVENTS or getattr(_hashing, "now", False):
        return
    thread, _hashing.now = threading.get_ident(), True
    try:
        for flier, (needs, older) in list(_watched.items()):
            if (thread == flier or thread not in older) and _is_pilot(
                sys._getframe(1), thread != flier
            ):
                with suppress(TypeError, ValueError):  # a file that is open already, or no path
                    _note(needs, event, arguments)
    finally:
        _hashing.now = False


def _note(needs: Needs, event: str, arguments: tuple[Any, ...]) -> None:
    if event in _UNSEEN:
        needs.add_unseen("a connection" if event == "socket.connect" else "another program")
        return
    path = Path(os.path.abspath(os.fsdecode("." if arguments[0] is None else arguments[0])))
    if event in _FOLDERS:
        needs.add_folder(path)
    elif event == "open" and arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
        needs.written.add(path)
    else:
        needs.add_file(path)


def _is_pilot(frame: FrameType | None, in_new_thread: bool) -> bool:
    """Whether the pilot's code led here. What a package reads as it loads is its own affair."""
    inner = None
    while frame:
        file = frame.f_code.co_filename
        if file in _CALLERS:
            return inner is not None and not inner.startswith(_OWN)
        importing = inner is None and file.startswith("<frozen importlib")
        loading = frame.f_code.co_name == "<module>" and is_foreign(file)
        if importing or loading or (in_new_thread and file.startswith(_OWN)):
            return False
        inner, frame = file, frame.f_back
    return in_new_thread
