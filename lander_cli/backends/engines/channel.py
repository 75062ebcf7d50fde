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
    last_words,
)
from lander_cli.errors import quoted
from lander_cli.workers import children

LONGEST_LINE = 1_000_000  # bytes
_WATCH_EVERY = 0.05  # seconds
_GRACE = 1.0  # seconds for an engine to exit once its input has ended


class Channel:
    """Waiting on the engine uses up `budget`. When that runs out, a thread kills the engine."""

    def __init__(self, program: Program) -> None:
        self.program, self.budget = program, program.timeout
        pipe = subprocess.PIPE
        try:
            self._process = children.start(program.words(), stdin=pipe, stdout=pipe, stderr=pipe)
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

    def exchange(self, message: bytes = b"") -> list[bytes]:
        """Send a line, if one is given, and return the next whole lines: at least one."""
        self._deadline = time.monotonic() + self.budget
        try:
            if message:
                self._input.write(message)
                self._input.flush()
            while data := os.read(self._output, 65_536):
                *lines, self._partial = (self._partial + data).split(b"\n")
                if lines:
                    self._spoken = True
                    return lines
                if len(self._partial) > LONGEST_LINE:
                    text = as_quote(self._partial)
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

    def close(self) -> bytes | None:
        """End the engine. Returns what it still printed, or None if it had to be killed."""
        if self._input.closed:
            return b""
        self.end_input()
        self._deadline = time.monotonic() + _GRACE
        rest = self._partial
        while len(rest) < LONGEST_LINE and (data := os.read(self._output, 65_536)):
            rest += data
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_GRACE)
        in_time = self._process.poll() is not None and not self._late
        self.kill()
        return rest if in_time or rest else None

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
            f", after printing {as_quote(self._partial)} with no newline" if self._partial else ""
        )
        if self._late:
            asked = f" {as_quote(message)}" if message else ""
            cause = f"did not answer{asked} within {self.program.timeout:g} s{after}"
            remedy = "Flush stdout after each answer, or raise --engine-timeout."
            return self.program.error(cause, remedy if self._spoken else f"{remedy} {UPGRADE}")
        ended = "closed its output" if status is None else f"exited with status {status}"
        return self.program.error(ended + after, last_words(self._stderr))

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


def as_quote(line: bytes) -> str:
    return quoted(line[:400].decode(errors="replace").strip(), 160)
