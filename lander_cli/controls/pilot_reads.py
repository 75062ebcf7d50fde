"""What a Python pilot reads while it flies, as an audit hook hears it."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from types import FrameType
from typing import Any

from lander_cli.controls.pilot import module_name, pilot_imports
from lander_cli.controls.pilot_needs import Needs
from lander_cli.controls.pilot_sources import is_foreign, whole

_OWN = str(Path(__file__).parent.parent) + os.sep
_CALLERS = {str(Path(__file__).with_name(name)) for name in ("pilot.py", "pilot_driver.py")}
_STAT = "lander.stat"  # Python raises no event for `exists`, so `os.stat` is made to
_FOLDERS = ("os.listdir", "os.scandir")
_GLOBS = ("glob.glob", "pathlib.Path.glob", "pathlib.Path.rglob")
# What these give cannot be looked at again without running the pilot.
_UNSEEN = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.spawn", "socket.connect")
_EVENTS = frozenset(("open", "sqlite3.connect", _STAT, *_FOLDERS, *_GLOBS, *_UNSEEN))
# By the thread that flies: its pilot's needs, and the threads that were there before.
_watched: dict[int, tuple[Needs, set[int | None]]] = {}
_hashing = threading.local()
_real_stat = os.stat


@contextmanager
def watching(spec: str) -> Iterator[Needs]:
    """Gather what the pilot FILE.py:NAME needs, which is loaded and flown within the block."""
    _install_hook()
    needs, thread, before = Needs(spec), threading.get_ident(), set(sys.modules)
    path = pilot_imports.outer_path()
    _watched[thread], os.stat = (needs, {each.ident for each in threading.enumerate()}), _stat
    try:
        yield needs
    finally:
        del _watched[thread]
        os.stat = _stat if _watched else _real_stat
        added = pilot_imports.note(path, imported := sys.modules.keys() - before)
    needs.add_code({*imported, module_name(spec)}, path, added)


@cache
def _install_hook() -> None:
    sys.addaudithook(_hear)


def _stat(path: Any, **options: Any) -> os.stat_result:
    sys.audit(_STAT, path)
    return _real_stat(path, **options)


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if not _watched or event not in _EVENTS or getattr(_hashing, "now", False):
        return
    thread, _hashing.now = threading.get_ident(), True
    try:
        for flier, (needs, older) in list(_watched.items()):
            ours = thread == flier or thread not in older
            if ours and (stack := _pilots_stack(sys._getframe(1), thread != flier)):
                with suppress(TypeError, ValueError):  # a file that is open already, or no path
                    _note(needs, event, arguments, stack)
    finally:
        _hashing.now = False


def _note(needs: Needs, event: str, arguments: tuple[Any, ...], stack: list[FrameType]) -> None:
    if event in _UNSEEN:
        needs.add_unseen("a connection" if event == "socket.connect" else "another program")
        return
    path = whole(os.fsdecode("." if arguments[0] is None else arguments[0]))
    codes = [frame.f_code for frame in stack]
    importing = codes[0].co_filename.startswith("<frozen importlib")
    if event in _GLOBS:
        below = {"glob.glob": "", "pathlib.Path.rglob": f"**/{arguments[1]}"}
        needs.add_matches(path / below.get(event, arguments[1]))
    elif event in _FOLDERS:
        globbing = any("glob" in c.co_name or c.co_filename.endswith("glob.py") for c in codes)
        if not (importing or globbing):
            needs.add_matches(path / "*")
    elif event == "open" and arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
        needs.add_output(path, appended=bool(arguments[2] & os.O_APPEND))
    elif importing and path.suffix == ".pyc" and path.parent.name == "__pycache__":
        needs.add_file(source := Path(source_from_cache(str(path))))
        # Python tells an edit by the size and the second, and so can miss one.
        if not is_foreign(str(source)) and path.stat().st_mtime < source.stat().st_ctime + 2.0:
            raise OSError  # so the import reads the source, as it does if there is no bytecode
    else:
        needs.add_file(path, opened=event != _STAT)


def _pilots_stack(frame: FrameType | None, in_new_thread: bool) -> list[FrameType]:
    """Return the calls from the pilot to here, innermost first; or none, if it did not lead here.

    What an installed package reads as it loads is its own affair.
    """
    stack: list[FrameType] = []
    while frame:
        file = frame.f_code.co_filename
        if file in _CALLERS:
            return stack if stack and not stack[-1].f_code.co_filename.startswith(_OWN) else []
        loading = frame.f_code.co_name == "<module>" and is_foreign(file)
        if loading or (in_new_thread and file.startswith(_OWN) and file != __file__):
            return []
        stack += [frame] * (file != __file__)
        frame = frame.f_back
    return stack if in_new_thread else []
