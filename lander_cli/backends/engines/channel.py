"""A running engine, and the lines that pass to and from it."""

import os
import select
import subprocess
import sys
import threading
import time
from contextlib import suppress
from math import inf

from lander_cli.backends.engines.program import (
    STDERR_KEPT,
    UPGRADE,
    EngineError,
    Program,
)
from lander_cli.workers import children

LONGEST_LINE = 1_000_000  # bytes
_WATCH_EVERY = 0.05  # seconds
_GRACE = 1.0  # seconds for an engine to greet, or to end once it has closed its output
_TIME_TO_EXIT = 3.0  # seconds, once its input has ended


class Channel:
    """Waiting on the engine uses up `budget`. When that runs out, a thread kills the engine."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.allow(program.timeout)
        pipe = subprocess.PIPE
        try:
            self._process = children.start(
                program.words(),
                program.tidies,
                cwd=program.folder,
                env=program.environment(),
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
            )
        except OSError as error:
            raise program.error(f"cannot be run ({error.strerror})", "Check the command.") from None
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout.fileno()
        self._partial, self._stderr = b"", b""
        self._deadline, self._late, self._spoken = inf, False, False
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        threading.Thread(target=self._watch, daemon=True).start()

    @property
    def alive(self) -> bool:
        return not self._input.closed and self._process.poll() is None

    @property
    def is_late(self) -> bool:
        return self._late

    def allow(self, seconds: float) -> None:
        self.budget = self._allowed = seconds

    def send(self, message: bytes) -> None:
        """Send a line that has no answer."""
        with suppress(OSError):  # the next exchange finds out why
            self._input.write(message)
            self._input.flush()

    def exchange(self, message: bytes = b"") -> list[bytes]:
        """Send a line, if one is given, and return at least one line that is not blank."""
        self._deadline = time.monotonic() + self.budget
        if self.budget < -_WATCH_EVERY:  # short answers have used it up between two looks
            self._late = True
            raise self._stopped(message)
        try:
            if message:
                self._input.write(message)
                self._input.flush()
            while data := os.read(self._output, 65_536):
                whole, _, self._partial = (self._partial + data).rpartition(b"\n")
                if whole.strip():
                    self._spoken = True
                    return list(filter(bytes.strip, whole.split(b"\n")))
                if len(self._partial) > LONGEST_LINE:
                    text = self.program.quote(self._partial)
                    cause = f"printed over {LONGEST_LINE:,} bytes on one line: {text}"
                    raise self.program.error(cause, "End each object with a newline.")
        except OSError:  # it has closed its input
            pass
        finally:
            self.budget, self._deadline = self._deadline - time.monotonic(), inf
        raise self._stopped(message)

    def reads_before_speaking(self) -> bool:
        """Wait until the engine prints, or until it takes a space that it is offered after a while.

        JSON allows that space before the first message. Windows cannot tell, so the answer is no.
        """
        if sys.platform == "win32":
            return False
        import fcntl
        import termios

        deadline, offered = time.monotonic() + self.budget, False
        with suppress(OSError):  # it has closed its input
            while (left := deadline - time.monotonic()) > 0.0:
                self.budget, wait = left, _WATCH_EVERY if offered else _GRACE
                if select.select([self._output], [], [], min(wait, left))[0]:
                    return False
                if not offered:
                    offered = bool(os.write(self._input.fileno(), b" "))
                elif not any(fcntl.ioctl(self._input, termios.FIONREAD, bytes(4))):
                    return True
            self.budget = 0.0
        return False

    def end_input(self) -> None:
        with suppress(OSError):
            self._input.close()

    def close(self) -> bool:
        """End the engine's input. Returns whether it then exited, or else had to be killed.

        Raises EngineError if it printed more, or ended with a failure.
        """
        if self._input.closed:
            return True
        self.end_input()
        self._deadline, rest = time.monotonic() + _TIME_TO_EXIT, self._partial
        while len(rest) < LONGEST_LINE and (data := os.read(self._output, 65_536)):
            rest += data
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(max(self._deadline - time.monotonic(), 0.0))
        status = None if self._late else self._process.poll()
        self.kill()
        if status:
            self._listener.join(_GRACE)
            cause = f"exited with status {status} after its last row"
            raise self.program.error(cause, self.program.last_words(self._stderr))
        if rest.strip():
            remedy = "Print one row for each value of a step, and none after an outcome."
            raise self.program.error(
                f"printed {self.program.quote(rest)} after its last row", remedy
            )
        return status is not None

    def kill(self) -> None:
        children.kill(self._process)
        self._process.wait()
        for stream in (self._input, self._process.stdout):
            with suppress(OSError):
                stream.close()  # type: ignore[union-attr]

    def _stopped(self, message: bytes) -> EngineError:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_GRACE)
        status = self._process.poll()
        self.kill()
        self._listener.join(_GRACE)
        after = (
            f", after printing {self.program.quote(self._partial)} with no newline"
            if self._partial
            else ""
        )
        if self._late:
            asked = f" {self.program.quote(message)}" if message else ""
            cause = f"did not answer{asked} within {self._allowed:g} s{after}"
            raisable = ", or raise --engine-timeout" * (self._allowed == self.program.timeout)
            remedy = f"Flush stdout after each answer{raisable}."
            return self.program.error(cause, remedy if self._spoken else f"{remedy} {UPGRADE}")
        ended = "closed its output" if status is None else f"exited with status {status}"
        return self.program.error(ended + after, self.program.last_words(self._stderr))

    def _listen(self) -> None:
        """Keep the end of stderr. Reading all of it stops a full pipe from blocking the engine."""
        assert self._process.stderr
        with self._process.stderr as stream:
            while data := os.read(stream.fileno(), 65_536):
                self._stderr = (self._stderr + data)[-STDERR_KEPT:]

    def _watch(self) -> None:
        while self._process.poll() is None:
            time.sleep(_WATCH_EVERY)
            if time.monotonic() > self._deadline:
                self._late = True
                break
        children.kill(self._process)  # also what it started, which could hold its output open
