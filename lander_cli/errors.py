"""The one error type and the one warning type that users see."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_quiet: ContextVar[bool] = ContextVar("quiet", default=False)


class LanderError(Exception):
    """Bad input or a failed write: where it happened, the cause, and the remedy."""

    def __init__(self, cause: str, where: object = "", remedy: str = "") -> None:
        super().__init__(cause, str(where), remedy)
        self.cause = cause
        self.where = str(where)
        self.remedy = remedy

    def __str__(self) -> str:
        text = f"{self.where}: {self.cause}" if self.where else self.cause
        return f"{text}. {self.remedy}" if self.remedy else text

    def about(self, subject: object) -> str:
        """The message for a list that already names `subject`."""
        return str(self).removeprefix(f"{subject}: ")


class InvalidMission(LanderError):
    """A value that makes a mission impossible to fly. A sweep counts such a case, and goes on."""

    key = ""

    def blaming(self, key: str) -> "InvalidMission":
        self.key = key
        return self


class PilotError(LanderError):
    """A user's Python pilot raised. Its own exception is the `__cause__`."""


class LanderWarning(UserWarning):
    """Input that can be used, but is probably not what was meant."""


def warn(message: str) -> None:
    if not _quiet.get():
        warnings.warn(message, LanderWarning, stacklevel=2)


@contextmanager
def quietly() -> Iterator[None]:
    """Drop warnings in this thread, for flights that are flown only to be compared."""
    token = _quiet.set(True)
    try:
        yield
    finally:
        _quiet.reset(token)


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The choice that `word` is most likely a misspelling of."""
    import difflib

    matches = difflib.get_close_matches(word.lower(), list(choices), n=1, cutoff=cutoff)
    return matches[0] if matches else None


def suggest(word: str, choices: Iterable[str]) -> str:
    """A remedy for an unknown name: the nearest known one, or else all of them."""
    names = list(choices)
    match = nearest(word, names)
    return f"Did you mean {match}?" if match else f"Choose from: {', '.join(names)}."


def quoted(value: object, longest: int = 60) -> str:
    """A user's value, short enough for a message."""
    text = str(value).lower() if isinstance(value, bool) else repr(value)
    return text if len(text) <= longest else text[: longest - 3] + "..."
