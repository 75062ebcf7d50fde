"""The frames of a running pygame game, and the reports on them."""

import atexit
import gc
import io
import json
import os
import sys
import time
import traceback
from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

from lander_cli.hosts.python.state import Watcher

_OWN = str(Path(__file__).parent)
_real_clock, _real_sleep = time.perf_counter, time.sleep
_SHORTEST_IDLE = 0.01  # seconds


class Session(ABC):
    """A frame ends when the game shows its picture, or goes round a loop that shows none.

    Attributes:
        on_event: What takes each event of a tape, by the event's `type`.
        on_frame: What is called as each frame ends.
        saves: What returns the files that the game both reads and has written.
        has_quit: Whether the game has shut pygame down.
        is_loading: Whether it has yet to read its input, or to end a frame.
    """

    recording: bool

    def __init__(self, channel: BinaryIO, watcher: Watcher, setup: dict[str, Any]) -> None:
        self._channel, self._watcher, self.setup = channel, watcher, setup
        self.on_event: dict[str, Callable[[dict[str, Any]], None]] = {"answer": self._take_answer}
        self.on_frame: list[Callable[[], None]] = []
        self.take_picture: Callable[[str], None]
        self.write_lines: Callable[[], None] = lambda: None
        self.saves: Callable[[], dict[str, str | None]] = dict
        self._outcomes = 0
        self.has_quit, self.draws, self.sites = False, 0, Counter[str]()
        self.report: dict[str, Any] = {}
        self._answers: dict[str, Any] = {}
        self._outside: set[str] = set()
        self._ending, self.is_loading = False, True

    @abstractmethod
    def begin(self) -> None:
        """Begin the next frame."""

    @abstractmethod
    def time(self) -> float:
        """Return this frame's time, in ms."""

    @abstractmethod
    def answer(self, name: str, ask: Callable[[], Any]) -> Any:
        """Return what a device says in this frame."""

    @abstractmethod
    def wait(self, ms: float) -> None:
        """Let real time pass. While the game is loading, that is no part of the tape's."""

    def note(self, event: dict[str, Any]) -> None:
        self.report.setdefault("events", []).append(event)

    def outside(self, source: str) -> None:
        if source not in self._outside:
            self._outside.add(source)
            self.report.setdefault("outside", []).append(source)

    def end_frame(self, idle: bool = False) -> None:
        if self._ending:  # its state function has looked at the keys
            return
        self._ending, self.is_loading = True, False
        self.report |= {"time": self.time(), "draws": self.draws, "sites": self.sites}
        self.report |= {} if self._watcher.is_defined() else {"unwatched": True}
        try:
            state = self._watcher.state()
        except Exception as error:
            self.fail(error, "its state function failed: ")
            self.leave()
        self._note_saves(state)
        self._send(f'{{"state":{state},{json.dumps(self.report)[1:]}')
        self.report, self.draws, self.sites = {}, 0, Counter()
        for each in self.on_frame:
            each()
        self._ending = False
        if idle and self.recording:
            _real_sleep(_SHORTEST_IDLE)
        self.begin()

    def fail(self, error: BaseException, prefix: str = "") -> None:
        places = [(f.filename, f.lineno) for f in traceback.extract_tb(error.__traceback__)]
        places += [(error.filename or "", error.lineno)] if isinstance(error, SyntaxError) else []
        theirs = [each for each in places if not each[0].startswith((_OWN, sys.base_prefix, "<"))]
        at = f" at {shown(theirs[-1][0])}:{theirs[-1][1]}" if theirs else ""
        self.report["error"] = f"{prefix}{type(error).__name__}: {str(error)[:300]}{at}"

    def leave(self) -> NoReturn:
        """Report on the last frame, in which a game may have set its outcome, and end."""
        state = "null"
        with suppress(Exception):
            state = state if "error" in self.report else self._watcher.state()
        self._note_saves(state)
        self.write_lines()
        if self.recording:
            atexit._run_exitfuncs()  # in which a game may save
            for file in (each for each in gc.get_objects() if isinstance(each, io.IOBase)):
                with suppress(OSError, ValueError):  # one that it has left open
                    file.flush()
        self.report |= {"time": self.time(), "draws": self.draws, "sites": self.sites, "left": True}
        self.report |= {"missing": self._watcher.missing} if self._watcher.missing else {}
        self._send(f'{{"state":{state},{json.dumps(self.report)[1:]}')
        self._channel.flush()
        os._exit(0)

    def _note_saves(self, state: str) -> None:
        """They are needed only in the frame in which an outcome appears."""
        before, self._outcomes = self._outcomes, state.count('"outcome": "')
        if self._outcomes > before:
            self.report["saves"] = self.saves()

    def _send(self, line: str) -> None:
        self._channel.write(f"{line}\n".encode())

    def _take_answer(self, event: dict[str, Any]) -> None:
        self._answers[event["name"]] = event["value"]


class Recording(Session):
    recording = True

    def __init__(self, channel: BinaryIO, watcher: Watcher) -> None:
        seed = int.from_bytes(os.urandom(4))
        super().__init__(channel, watcher, {"seed": seed, "date": round(time.time() * 1000)})
        self._send(json.dumps({"start": self.setup}))
        self._time: float | None = None
        self._origin: float | None = None
        self._asked: set[str] = set()

    def begin(self) -> None:
        self._time = None
        self._asked.clear()
        try:
            self._channel.flush()
        except OSError:  # lander has gone
            os._exit(1)

    def time(self) -> float:
        """It is read when it is first needed, which is after the game has waited for its turn."""
        if self._time is None:
            self._origin = self._origin or _real_clock()
            self._time = round((_real_clock() - self._origin) * 1000, 1)
        return self._time

    def wait(self, ms: float) -> None:
        _real_sleep(ms / 1000)
        if self.is_loading and self._origin:
            self._origin += ms / 1000

    def answer(self, name: str, ask: Callable[[], Any]) -> Any:
        if name not in self._asked:
            self._asked.add(name)
            if (value := json.loads(json.dumps(ask()))) != self._answers.get(name):
                self._answers[name] = value
                self.note({"type": "answer", "name": name, "value": value})
        return self._answers.get(name)


class Replay(Session):
    recording = False

    def __init__(self, channel: BinaryIO, watcher: Watcher) -> None:
        self._requests = os.fdopen(os.dup(0), "rb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        channel.write(b"{}\n")
        channel.flush()
        start = self._request()
        super().__init__(channel, watcher, start["start"])
        self.lines: str | None = start.get("lines")  # the file for those that the game executes
        self._frames: deque[Any] = deque()
        self._time = 0.0

    def begin(self) -> None:
        while not self._frames:
            self._channel.flush()
            if "picture" in (request := self._request()):
                self.take_picture(request["picture"])
                self._send("{}")
            elif "lines" in request:
                self.write_lines()
                self._send("{}")
            self._frames.extend(request.get("frames", ()))
        self._time, events = self._frames.popleft()
        for event in events:
            self.on_event[event["type"]](event)

    def time(self) -> float:
        return self._time

    def wait(self, ms: float) -> None:
        """A replay never does."""

    def answer(self, name: str, ask: Callable[[], Any]) -> Any:
        return self._answers[name] if name in self._answers else ask()

    def _request(self) -> Any:
        return json.loads(self._requests.readline() or os._exit(0))


def shown(file: str) -> str:
    """Name a source file from the game's folder. No other folder is told to a flight."""
    path, folder = Path(file), Path(sys.argv[0]).parent
    return path.relative_to(folder).as_posix() if path.is_relative_to(folder) else path.name
