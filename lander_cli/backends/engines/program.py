"""An engine's command, and the errors that name it."""

import hashlib
import os
import re
import shutil
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from lander_cli.errors import LanderError, quoted
from lander_cli.text import split_command

DEFAULT_TIMEOUT = 60.0
VARIABLE = "LANDER_ENGINE"
_SHORTEST_KEY = 8  # characters
STDERR_KEPT = 4096  # bytes
UPGRADE = "Port an engine of protocol 1 to protocol 2: CHANGELOG.md has the steps."


class EngineError(LanderError):
    """An engine failed, or broke the protocol."""


def is_typed(command: str | None) -> bool:
    """Whether there is a command, and it is not the environment's."""
    return bool(command) and command != os.environ.get(VARIABLE)


@dataclass(frozen=True)
class Program:
    noun: ClassVar[str] = "engine"

    command: str
    timeout: float = DEFAULT_TIMEOUT  # seconds for each flight
    patience: float | None = None  # in place of that, once a flight has started: for each step
    moved: tuple[Path, Path] | None = None  # its repository, and a copy of that to run in
    # What came from the environment may hold a secret, and is never printed or written.
    hidden: bool = field(init=False)

    def __post_init__(self) -> None:
        vars(self)["hidden"] = not is_typed(self.command)
        if not 0.0 < self.timeout < 1e6:
            raise LanderError(f"cannot be {self.timeout:g}", "--engine-timeout", "Give seconds.")
        if not self.moved:
            self.words()

    def words(self) -> list[str]:
        """Split the command as a shell would. No shell runs it."""
        try:
            words = split_command(self.command)
        except ValueError:
            raise self.error("has a quote that is never closed", "Close it.") from None
        if words and self.moved and (folder := self.folder):
            words = [
                word.replace(f"{self.moved[0]}{os.sep}", f"{self.moved[1]}{os.sep}")
                for word in words
            ]
            words[0] = str(folder / words[0]) if Path(words[0]).name != words[0] else words[0]
        if not words or (program := shutil.which(words[0])) is None:
            raise self.error("no such program, or not executable", 'Write it as "node engine.js".')
        return [program, *words[1:]]

    def environment(self) -> dict[str, str]:
        # pygame prints a banner on stdout. Python tells an edit by its second, and can miss one.
        own = {"PYGAME_HIDE_SUPPORT_PROMPT": "1"}
        return os.environ | own | ({"PYTHONDONTWRITEBYTECODE": "1"} if self.moved else {})

    @property
    def tidies(self) -> bool:
        """See `children.start`. Nothing is known of a user's program."""
        return False

    @property
    def folder(self) -> Path | None:
        """Where it runs, unless that is the working folder."""
        if not self.moved:
            return None
        (folder := self.moved[1] / Path.cwd().resolve().relative_to(self.moved[0])).mkdir(
            parents=True, exist_ok=True
        )
        return folder

    @property
    def name(self) -> str:
        return f"the engine in {VARIABLE}" if self.hidden else f"engine {quoted(self.command)}"

    def error(self, cause: str, remedy: str) -> EngineError:
        return EngineError(cause, self.name, remedy)

    def quote(self, line: bytes) -> str:
        """Quote a line that passed to or from the engine."""
        return quoted(self._text_of(line[:STDERR_KEPT]).strip(), 160)

    def last_words(self, stderr: bytes) -> str:
        lines = [line.strip() for line in self._text_of(stderr).splitlines()]
        telling = [line for line in lines if "error" in line.lower()] or list(filter(None, lines))
        return f"It said: {telling[-1][:300]}" if telling else "It said nothing on stderr."

    def _text_of(self, output: bytes) -> str:
        """Leave out any part of a hidden command that the engine repeats."""
        text = output.decode(errors="replace")
        for part in (part for part in self._parts if self.hidden and len(part) > 3):
            text = text.replace(part, "***")
        return text

    def masked(self, text: str) -> str:
        """Return text to store, or its digest if it repeats part of the command that may be a key.

        A typed command is treated alike, so that the record does not depend on how it was given.
        """
        secret = any(part in text for part in self._parts if len(part) >= _SHORTEST_KEY)
        return f"sha256:{hashlib.sha256(text.encode()).hexdigest()[:32]}" if secret else text

    @cached_property
    def _parts(self) -> list[str]:
        """The command's words and their parts, the longest first."""
        words = split_command(self.command)
        parts = {part for word in words for part in (word, *re.split(r"[=:@\s]", word))}
        return sorted(parts, key=len, reverse=True)
