"""A pygame game's saved data. A replay starts from what the recording did, and changes none of it.

Saved data is any file that the game wrote while it was recorded, or looked for and did not find.
All other files are part of the game, and a replay reads them as they are today.
"""

import builtins
import io
import os
import shutil
import sys
import sysconfig
import threading
from base64 import b64decode, b64encode
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from lander_cli.hosts.python.session import Session

MAX_SAVED_BYTES = 500_000  # of one file
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_NETWORK = ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname")
_PROGRAMS = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.exec", "os.startfile")
_PATH_KEYWORDS = {"file", "path", "src", "dst", "database"}
_FONTS = "pygame.sysfont"  # which asks another program for the system's fonts


class _Saves:
    def __init__(self, session: Session, folder: Path) -> None:
        self._session, self._folder, self._home = session, folder, Path.home()
        self._scratch = os.environ.pop("LANDER_SCRATCH", "")
        # A game may lie within a prefix, as in /usr/src or beside its environment's `bin`.
        prefixes = [
            each for each in (sys.prefix, sys.base_prefix) if not folder.is_relative_to(each)
        ]
        libraries = map(sysconfig.get_path, ("stdlib", "purelib", "platlib"))
        self._passed_over = [
            *prefixes,
            *libraries,
            os.path.abspath(os.devnull),
            *filter(None, [self._scratch]),
        ]
        self._copies: dict[str, str] = {}  # in a replay, what stands in for each file
        self._known: set[str] = set()
        self._read: set[str] = set()
        self._written: dict[str, Path] = {}
        self._busy = False
        for name, data in session.setup.get("saved", {}).items():
            self._copies[name] = copy = self._new_copy(name)
            if data is not None:
                Path(copy).write_bytes(b64decode(data))

    def path_for(self, path: Any, writing: bool) -> Any:
        """Return the path that is really to be used."""
        if self._busy or not isinstance(path, str | os.PathLike) or path in ("", ":memory:"):
            return path
        self._busy = True
        try:
            whole = Path(os.path.abspath(path))
            is_source = whole.suffix == ".py" and not writing
            if is_source or any(map(whole.is_relative_to, self._passed_over)):
                return path
            name = self._name_of(whole)
            if not writing:
                self._read.add(name)
            elif not name.startswith("/"):
                self._written[name] = whole
            if self._session.recording:
                self._note(name, whole, writing)
            elif writing and name not in self._copies:
                self._copies[name] = self._new_copy(name)
                with suppress(OSError):
                    shutil.copyfile(whole, self._copies[name])
            return self._copies.get(name, path)
        finally:
            self._busy = False

    def saves(self) -> dict[str, str | None]:
        """A file that it never reads, such as a log, cannot change a later session."""
        found: dict[str, str | None] = dict.fromkeys(self._written.keys() & self._read)
        for name in found:
            with suppress(OSError), self._written[name].open(encoding="latin-1") as file:
                found[name] = file.read(MAX_SAVED_BYTES)
        return found

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _NETWORK or (event in _PROGRAMS and not _is_called_by(_FONTS)):
            self._session.outside(what := "the network" if event in _NETWORK else "another program")
            if not self._session.recording:
                raise PermissionError(f"a replay cannot use {what}")

    def _note(self, name: str, whole: Path, writing: bool) -> None:
        there = os.path.exists(whole)
        if (
            name in self._known
            or (there and not (writing and whole.is_file()))
            or not (whole.suffix or writing)
        ):
            return
        self._known.add(name)
        if there and whole.stat().st_size > MAX_SAVED_BYTES:
            self._session.outside(f"the large file {whole.name}")
        elif not name.startswith("/"):
            data = b64encode(whole.read_bytes()).decode() if there else None
            self._session.report.setdefault("saved", {})[name] = data

    def _name_of(self, whole: Path) -> str:
        for prefix, root in (("", self._folder), ("~/", self._home)):
            if whole.is_relative_to(root):
                return prefix + whole.relative_to(root).as_posix()
        return f"/{whole}"

    def _new_copy(self, name: str) -> str:
        return os.path.join(self._scratch, f"{len(self._copies)}{Path(name).suffix}")  # noqa: PTH118


def _is_called_by(module: str) -> bool:
    frame: Any = sys._getframe()
    while frame and frame.f_globals.get("__name__") != module:
        frame = frame.f_back
    return frame is not None


def replace(session: Session, folder: Path) -> None:
    import sqlite3

    import pygame

    saves = _Saves(session, folder)

    def redirect(module: Any, name: str, writes: Callable[..., bool], *places: int) -> None:
        real = getattr(module, name)

        def redirected(*args: Any, **keywords: Any) -> Any:
            writing = writes(*args, **keywords)
            given = (
                saves.path_for(each, writing) if at in places else each
                for at, each in enumerate(args)
            )
            for keyword in keywords.keys() & _PATH_KEYWORDS:
                keywords[keyword] = saves.path_for(keywords[keyword], writing)
            return real(*given, **keywords)

        setattr(module, name, redirected)

    def opens_to_write(_: Any = None, mode: str = "r", *args: Any, **keywords: Any) -> bool:
        return bool(set(mode) & set("wax+"))

    def always(*args: Any, **keywords: Any) -> bool:
        return True

    for module in (builtins, io):
        redirect(module, "open", opens_to_write, 0)
    redirect(os, "open", lambda path, flags, *args, **keywords: bool(flags & _WRITING), 0)
    redirect(os, "stat", lambda *args, **keywords: False, 0)
    for name in ("remove", "unlink", "truncate", "utime", "chmod"):
        redirect(os, name, always, 0)
    for name in ("rename", "replace"):
        redirect(os, name, always, 0, 1)
    redirect(sqlite3, "connect", always, 0)
    redirect(pygame.image, "save", always, 1)
    if not session.recording:  # what is written has no need of its folder
        vars(os).update(dict.fromkeys(("mkdir", "rmdir"), lambda *args, **keywords: None))
    session.saves = saves.saves
    sys.addaudithook(saves.hear)
    session.on_frame.append(
        lambda: session.outside("a thread") if threading.active_count() > 1 else None
    )
