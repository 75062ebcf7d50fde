"""All that the commands print. Whatever a user's file holds reaches the terminal as plain text."""

import errno
import io
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any, NamedTuple, TextIO

import typer

from lander_cli.errors import LanderError, PilotError
from lander_cli.text import printable


class Tinted(NamedTuple):
    text: str
    colour: str


Piece = str | Tinted


def good_or_bad(text: str, good: bool | None) -> Tinted:
    return Tinted(text, {True: "green", False: "red", None: "yellow"}[good])


def say(*pieces: Piece, aside: bool = False) -> None:
    """Print one line on stdout; an aside goes to stderr."""
    stream = sys.stderr if aside else sys.stdout
    colour = stream.isatty() and not os.environ.get("NO_COLOR")
    line = ""
    for piece in pieces:
        text = printable(piece if isinstance(piece, str) else piece.text)
        tinted = colour and isinstance(piece, Tinted)
        line += typer.style(text, fg=piece[1], bold=True) if tinted else text
    _write(stream, line.rstrip() + "\n")


def say_table(rows: Iterable[Sequence[Piece]], indent: str = "  ") -> None:
    table = list(rows)
    sizes = [[len(printable(c if isinstance(c, str) else c.text)) for c in row] for row in table]
    widths = [max(column) for column in zip(*sizes, strict=True)]
    for row, used in zip(table, sizes, strict=True):
        gaps = [" " * (width - size + 2) for width, size in zip(widths, used, strict=True)]
        say(indent, *(piece for pair in zip(row, gaps, strict=True) for piece in pair))


def say_json(document: Any) -> None:
    try:
        text = json.dumps(document, allow_nan=False)
    except ValueError:  # a measure of enormous values has overflowed, and JSON has no infinity
        text = json.dumps(json.loads(json.dumps(document), parse_constant=lambda _: None))
    _write(sys.stdout, text + "\n")


def say_written(path: object, as_json: bool) -> None:
    if as_json:
        say_json({"path": str(path)})
    else:
        say(f"wrote {path}")


def show_warning(message: Warning | str, *_: object, **__: object) -> None:
    say(Tinted("warning: ", "yellow"), str(message), aside=True)


def show_error(error: LanderError, as_json: bool = False) -> None:
    if isinstance(error, PilotError) and error.__cause__:
        _show_pilot_traceback(error.__cause__)
    place = f"{error.where}: " if error.where else ""
    say(Tinted("error: ", "red"), place, error.cause, aside=True)
    if error.remedy:
        say("  ", error.remedy, aside=True)
    for choice in error.choices:
        say("    ", choice, aside=True)
    if as_json:
        with suppress(LanderError):
            say_json({"passed": False, "error": str(error)})


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function to call with (done, total). It draws a bar only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextmanager
def stdout_kept_clean() -> Iterator[None]:
    """Send what a pilot or its subprocesses print to stderr, so that it cannot corrupt --json."""
    saved = None
    with suppress(OSError):
        saved = os.dup(1)
        os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        if saved is not None:
            os.dup2(saved, 1)
            os.close(saved)


def prepare_streams() -> None:
    """Make stdout and stderr safe for all who write there: Typer, Rich and a user's pilot too."""
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        stream = getattr(sys, name)
        if stream is None:  # closed by the shell; the next file to be opened would take its number
            os.dup2(os.open(os.devnull, os.O_RDWR), number)
        if name == "stdin":
            continue
        if stream is None or not stream.isatty():
            outlet = io.BufferedWriter(_TolerantStream(number, "w", closefd=False))
            stream = io.TextIOWrapper(outlet, stream and stream.encoding, line_buffering=True)
            setattr(sys, name, stream)
        # A character that the encoding lacks shows as its code.
        stream.reconfigure(errors="backslashreplace")


class _TolerantStream(io.FileIO):
    """A reader such as `head` may leave early. The command still ends with its own status."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())
            closed = errno.EINVAL if os.name == "nt" else errno.EPIPE
            if self.fileno() == 2 or error.errno in (closed, errno.EPIPE):
                return len(data)
            cause = f"cannot be written ({error.strerror})"
            raise LanderError(cause, "standard output", "Free some space.") from None


def _write(stream: TextIO, text: str) -> None:
    stream.write(text)
    stream.flush()


def _show_pilot_traceback(error: BaseException) -> None:
    import traceback

    trace = error.__traceback__
    while trace and trace.tb_frame.f_globals["__name__"].startswith(("lander_cli", "contextlib")):
        trace = trace.tb_next
    for line in "".join(traceback.format_exception(type(error), error, trace)).splitlines():
        say(line, aside=True)
