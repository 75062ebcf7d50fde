"""The one error type and the one warning type that users see."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NoReturn

# The command sets this variable, so that its workers too say when they start to compile.
ANNOUNCE_COMPILING = "LANDER_ANNOUNCE_COMPILING"

_quiet: ContextVar[bool] = ContextVar("quiet", default=False)
_LONGEST_NAME, _LONGEST_PART, _MOST_CHOICES = 200, 2000, 50


class LanderError(Exception):
    """Bad input or a failed write: where it happened, the cause, and the remedy."""

    case: int | None = None  # of the sweep that it ended
    choices: tuple[str, ...] = ()  # that the remedy offers, each for a line of its own

    def __init__(self, cause: str, where: object = "", remedy: str = "") -> None:
        self.cause, self.where, self.remedy = map(_shortened, (cause, str(where), remedy))
        super().__init__(self.cause, self.where, self.remedy)

    def __str__(self) -> str:
        text = f"{self.where}: {self.cause}" if self.where else self.cause
        return "\n  ".join((f"{text}. {self.remedy}" if self.remedy else text, *self.choices))

    def about(self, subject: object) -> str:
        """Return the message without its place, for a list that already names that.

        Args:
            subject: The file or other place that the list names.
        """
        return str(self).removeprefix(f"{subject}: ")


class InvalidMission(LanderError):
    """A value that makes a mission impossible to fly. A sweep counts such a case, and goes on."""

    key = ""

    def with_key(self, key: str) -> "InvalidMission":
        self.key = key
        return self


class PilotError(LanderError):
    """A user's Python pilot failed. If it raised, its own exception is the `__cause__`."""


class Terminated(SystemExit):
    """Raised on SIGTERM, so that the program unwinds and leaves no scratch file."""

    received = False

    @classmethod
    def handle(cls, *_: object) -> NoReturn:
        """The signal's handler."""
        cls.received = True
        raise cls(143)

    @classmethod
    def raise_if_received(cls) -> None:
        if cls.received:
            raise cls(143)


class LanderWarning(UserWarning):
    """Input that can be used, but is probably not what was meant."""


def warn(message: str) -> None:
    if not _quiet.get():
        warnings.warn(message, LanderWarning, stacklevel=2)


@contextmanager
def suppress_warnings() -> Iterator[None]:
    """Drop warnings in this thread, for flights that are flown only to be compared."""
    token = _quiet.set(True)
    try:
        yield
    finally:
        _quiet.reset(token)


@contextmanager
def report_out_of_memory(where: object) -> Iterator[None]:
    """Put running out of memory down to the file that is being read."""
    try:
        yield
    except MemoryError:
        remedy = "Use a smaller file, or allow more memory."
        raise LanderError("does not fit in memory", where, remedy) from None


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    """Return the choice that `word` is most likely a misspelling of."""
    import difflib

    matches = difflib.get_close_matches(
        word[:_LONGEST_NAME].lower(), list(choices), n=1, cutoff=cutoff
    )
    return matches[0] if matches else None


def suggest(word: str, choices: Iterable[str]) -> str:
    """Return a remedy for an unknown name: the nearest known one, or else all of them."""
    names = list(choices)
    match = nearest(word, names)
    return (
        f"Did you mean {match}?" if match else f"Choose from: {', '.join(names[:_MOST_CHOICES])}."
    )


def _shortened(text: str) -> str:
    """Cut the middle out of a long text.

    A key or a path may be as long as the file that held it.
    """
    half = _LONGEST_PART // 2
    return text if len(text) <= _LONGEST_PART + 3 else f"{text[:half]}...{text[-half:]}"


def quoted(value: object, longest: int = 60) -> str:
    """Return a user's value, short enough for a message."""
    if isinstance(value, str | list | tuple):
        value = value[:longest]
    try:
        text = str(value).lower() if isinstance(value, bool) else repr(value)
    except ValueError:  # Python spells no integer of over 4,300 digits
        text = "an enormous number"
    return text if len(text) <= longest else text[: longest - 3] + "..."
