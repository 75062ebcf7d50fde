"""An engine's command, and the errors that name it."""

import shutil
from dataclasses import dataclass

from lander_cli.errors import LanderError, quoted
from lander_cli.text import split_command

DEFAULT_TIMEOUT = 60.0
STDERR_KEPT = 4096  # bytes
UPGRADE = "Port an engine of protocol 1 to protocol 2: CHANGELOG.md has the steps."


class EngineError(LanderError):
    """An engine failed, or broke the protocol."""


@dataclass(frozen=True)
class Program:
    command: str
    timeout: float = DEFAULT_TIMEOUT  # seconds for each flight

    def __post_init__(self) -> None:
        if not 0.0 < self.timeout < 1e6:
            raise LanderError(f"cannot be {self.timeout:g}", "--engine-timeout", "Give seconds.")
        self.words()

    def words(self) -> list[str]:
        """Split the command as a shell would. No shell runs it."""
        try:
            words = split_command(self.command)
        except ValueError:
            raise self.error("has a quote that is never closed", "Close it.") from None
        if not words or (program := shutil.which(words[0])) is None:
            raise self.error("no such program, or not executable", 'Write it as "node engine.js".')
        return [program, *words[1:]]

    @property
    def name(self) -> str:
        return f"engine {quoted(self.command)}"

    def error(self, cause: str, remedy: str) -> EngineError:
        return EngineError(cause, self.name, remedy)


def last_words(stderr: bytes) -> str:
    lines = [line.strip() for line in stderr.decode(errors="replace").splitlines()]
    telling = [line for line in lines if "error" in line.lower()] or list(filter(None, lines))
    return f"It said: {telling[-1][:300]}" if telling else "It said nothing on stderr."
