"""Replays the recordings of a game, with no window."""

import json
import os
import threading
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, NoReturn
from urllib.parse import quote, unquote, urlsplit

from lander_cli.backends.backend import Backend, NeedsEngine
from lander_cli.backends.engines.channel import Channel
from lander_cli.backends.engines.program import EngineError
from lander_cli.backends.games.attempt import Attempt, report_in
from lander_cli.backends.games.launch import launched
from lander_cli.backends.games.program import GameProgram
from lander_cli.backends.games.tape import Tape
from lander_cli.backends.lines import Lines
from lander_cli.errors import LanderError, quoted
from lander_cli.flight.divergence import first_divergence
from lander_cli.flight.model import Flight
from lander_cli.flight.origin import Origin, Played
from lander_cli.missions.overrides import Overrides
from lander_cli.model.settings import Mission

_FRAMES_AT_ONCE = 300
_EARLY = 2.0  # ms
_JUDGING = ("name", "expect", "score", "theme", "limits", "params")
# The browsers that this process has running, by `Game.session` and thread.
_running: dict[tuple[str, int], Channel] = {}


@dataclass(frozen=True)
class Game(Backend):
    """Each replay has a wiped page, or a new process, so it is always as if opened `afresh`."""

    program: GameProgram
    session: str = field(default_factory=lambda: os.urandom(8).hex())
    lines: Lines | None = None  # which gains those that each replay executes

    def can_replay(self, origin: Origin) -> bool:
        return isinstance(origin, Played)

    def require_able(self, origin: Origin, where: str) -> None:
        if not self.can_replay(origin):
            raise _not_a_recording(where)

    def require_able_to_sweep(self, of_engine: bool, where: Path) -> None:
        raise _not_a_recording(where)

    def option_at_fault(self, origin: Origin) -> Literal["game"]:
        return "game"

    def replay(self, flight: Flight, mission: Mission) -> Flight:
        attempt = self._played_again(flight, self.tape_of(flight))
        assert isinstance(flight.origin, Played)
        return attempt.flight(mission, replace(flight.origin, doubt=None))

    def _played_again(self, flight: Flight, tape: Tape) -> Attempt:
        assert isinstance(flight.origin, Played)
        return self.play(tape, len(flight), beyond=True, start=flight.origin.start)

    def tape_of(self, flight: Flight) -> Tape:
        self.require_replayable(flight)
        assert isinstance(flight.origin, Played)
        tape = Tape.unpacked(flight.origin.tape, f"flight {flight.name}")
        if tape.host != self.program.host:
            cause = f"is of the game {quoted(flight.origin.name)}, not of {self.program.file.name}"
            raise LanderError(cause, f"flight {flight.name}", "Choose its flights with --only.")
        # The main page may have been renamed. Any other is one that the player went on to.
        page = urlsplit(tape.setup.get("page", ""))
        if unquote(page.path).lstrip("/") == flight.origin.name:
            tape.setup["page"] = page._replace(path=quote(self.program.file.name)).geturl()
        return tape

    def require_host(self, tape: Tape) -> None:
        """Raise EngineError if this machine lacks what a replay needs."""
        key = self.session, threading.get_ident()
        self.program.require_libraries()
        if tape.host == "browser" and key not in _running:
            _running[key] = self._opened("")

    def play(
        self, tape: Tape, rows: int = 0, beyond: bool = False, start: float | None = None
    ) -> Attempt:
        """Play a tape until its attempt has an outcome, which is likely after so many `rows`.

        `beyond` goes on until the game leaves that attempt, and `start` is the time at which it
        began as stored. Raises EngineError if it has no rows.
        """
        attempt, done = Attempt(self.program, tape.first, tape.outcomes_due(start)), 0
        with self._started(tape, drawn=False, lines=self.lines) as channel:
            while (beyond or not attempt.ended) and done < len(tape.frames):
                due = max(rows - len(attempt.frames), 0)
                stop = min(done + _FRAMES_AT_ONCE, max(done, tape.first) + (due or _FRAMES_AT_ONCE))
                for frame, report in enumerate(self._reports(channel, tape, done, stop), done):
                    attempt.take(frame, report)
                done = len(tape.frames) if attempt.left_at is not None else stop
        if not attempt.frames:
            raise attempt.why_empty(began_before=rows > 0)
        return attempt

    @contextmanager
    def projector(self, flight: Flight) -> Iterator[Callable[[float], Path]]:
        """Yield what gives the file of the game's own picture at a time in this flight, or after.

        The file lasts until the next is asked for. Going back in time starts the game again.
        """
        tape = self.tape_of(flight)
        attempt = self._played_again(flight, tape)
        again = attempt.flight(flight.mission, Played())
        if (again.hash, again.outcome) != (flight.hash, flight.outcome):
            first = first_divergence(flight, again)
            where = f", from frame {first.frame} in {first.column}" if first else ""
            remedy = "Film the game as it was, or store today's replay with `lander accept`."
            raise self.program.error(
                f"no longer plays {flight.name} as it is stored{where}", remedy
            )
        times = [time for time, _ in tape.frames]
        # A frame is shown a little early. A picture that falls on its very time would otherwise
        # get it or miss it by the clock's jitter, and even frames would judder.
        dues = [b - min((b - a) / 8, _EARLY) for a, b in pairwise([times[0], *times])]
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder, ExitStack() as running:
            path = Path(folder, "picture.png" if tape.host == "browser" else "picture.bmp")
            channel, done, over = None, 0, False

            def picture(t: float) -> Path:
                nonlocal channel, done, over
                due = max(bisect_right(dues, times[attempt.frames[0]] + t * 1000 + 1e-3), 1)
                if channel is None or due < done:
                    running.close()
                    channel, done, over = running.enter_context(self._started(tape, True)), 0, False
                # A game that leaves, shows its menu or starts again is last seen the frame before.
                due = min(due, attempt.left_at or due, attempt.cleared_at or due)
                if due > done and not over:
                    reports = list(self._reports(channel, tape, done, due))
                    over, done = any("left" in report for report in reports), due
                    if not over:
                        self._ask(channel, {"picture": str(path)})
                return path

            yield picture

    def moved(self, root: Path, copy: Path, main: str | None = None) -> "Game":
        file = copy / (main or self.program.file.relative_to(root))
        return Game(replace(self.program, file=file))

    def within(self, seconds: float) -> "Game":
        return replace(
            self, program=replace(self.program, timeout=min(self.program.timeout, seconds))
        )

    def measuring(self, lines: Lines | None) -> "Game":
        return replace(self, lines=lines)

    def forget_sources(self) -> None:
        """Each replay reads them anew."""

    def refuse_unused(self, changes: Overrides, also: tuple[str, ...] = ()) -> None:
        for key in changes.given_keys():
            if {key, key.partition(".")[0]}.isdisjoint((*_JUDGING, *also)):
                raise LanderError("cannot take effect on a game", key, "Change the game's source.")

    def close(self) -> None:
        if channel := _running.pop((self.session, threading.get_ident()), None):
            with suppress(EngineError):
                channel.close()

    def _refuse(self, *_: Any) -> NoReturn:
        remedy = "Make one with `lander record`, or choose other flights with --only."
        raise LanderError("replays only recordings of the game", "--game", remedy)

    kind_for = start = sweep_support = case_tally = _refuse  # type: ignore[assignment]

    @contextmanager
    def _started(self, tape: Tape, drawn: bool, lines: Lines | None = None) -> Iterator[Channel]:
        """A browser serves many replays. A pygame game gets a process for each."""
        key = self.session, threading.get_ident()
        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            channel = _running.pop(key, None) or self._opened(scratch)
            try:
                measured = Path(scratch, "lines.json")
                start = {"start": tape.setup, "drawn": drawn, "lines": lines and str(measured)}
                channel.send(json.dumps(start).encode() + b"\n")
                try:
                    yield channel
                finally:
                    if lines and not channel.is_late and channel.alive:
                        self._collect(channel)
                    if lines and measured.exists():
                        lines.add(tape.host, json.loads(measured.read_bytes()))
                if tape.host == "browser":
                    _running.setdefault(key, channel)
            finally:
                if _running.get(key) is not channel:
                    channel.kill()

    def _collect(self, channel: Channel) -> None:
        """Have the host write its lines. Reports on frames that were not needed may come first."""
        with suppress(EngineError):  # a game that has left has written them
            request: Any = {"lines": True}
            while b"{}" not in self._ask(channel, request):
                request = None

    def _opened(self, scratch: str) -> Channel:
        channel = launched(replace(self.program, scratch=scratch))
        try:
            greeting = report_in(self._ask(channel, None)[0], self.program)
            if error := greeting.get("error"):
                raise self.program.error(error, greeting["remedy"])
        except BaseException:
            channel.kill()
            raise
        return channel

    def _reports(
        self, channel: Channel, tape: Tape, start: int, stop: int
    ) -> Iterator[dict[str, Any]]:
        for first in range(start, min(stop, len(tape.frames)), _FRAMES_AT_ONCE):
            request: Any = {"frames": tape.frames[first : min(first + _FRAMES_AT_ONCE, stop)]}
            left = len(request["frames"])
            while left > 0:
                for line in self._ask(channel, request, first):
                    yield (report := report_in(line, self.program))
                    left -= 1
                    if "left" in report and self.program.host == "pygame":
                        return
                request = None

    def _ask(self, channel: Channel, request: Any, frame: int = 0) -> list[bytes]:
        if request:
            channel.allow(self.program.timeout)
        try:
            return channel.exchange(json.dumps(request).encode() + b"\n" if request else b"")
        except EngineError:
            if not channel.is_late:
                raise
        span = f"frames {frame} to {frame + _FRAMES_AT_ONCE - 1}"
        cause = f"hangs: somewhere in {span}, it has not gone on for {self.program.timeout:g} s"
        remedy = "Look for a loop that never ends, or raise --engine-timeout."
        raise self.program.error(cause, remedy)


def _not_a_recording(where: object) -> NeedsEngine:
    return NeedsEngine("is not a recording of a game", where, "Leave out --game, or use --only.")
