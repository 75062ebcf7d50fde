"""A game's files, the command of the host that runs it, and the errors that name it."""

import os
import sys
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import ClassVar, Literal

from lander_cli.backends.engines.program import EngineError, Program
from lander_cli.errors import LanderError
from lander_cli.files import PathLike, display_path

DEFAULT_TIMEOUT = 30.0  # seconds for a game to load, or to take a few seconds' frames
VARIABLE = "LANDER_GAME"
_HOSTS: dict[str, Literal["browser", "pygame"]] = {
    ".html": "browser",
    ".htm": "browser",
    ".py": "pygame",
}


def is_inherited(game: PathLike) -> bool:
    """Whether this is the game that the environment names."""
    return os.fspath(game) == os.environ.get(VARIABLE)


class NeverBegan(EngineError):
    """Today's game does not start the attempt of a recording, so nothing can replace that."""


@dataclass(frozen=True)
class GameProgram(Program):
    noun: ClassVar[str] = "game"

    file: Path = Path()
    watch: Path | None = None
    mode: Literal["record", "replay"] = "replay"
    scratch: str = ""  # a folder for what the game saves

    @classmethod
    def of(
        cls, game: PathLike, watch: PathLike | None, timeout: float | None = None
    ) -> "GameProgram":
        if not os.path.isfile(game):
            raise LanderError(
                "no such file", display_path(game), "Name the game's .html or .py file."
            )
        if Path(game).suffix.lower() not in _HOSTS:
            raise LanderError("is not a game", display_path(game), "Name its .html or .py file.")
        if watch is not None and not os.path.isfile(watch):
            raise LanderError("no such file", display_path(watch), "Check --watch.")
        file, script = Path(game).resolve(), None if watch is None else Path(watch).resolve()
        if script and (script.suffix == ".py") != (file.suffix.lower() == ".py"):
            raise LanderError(
                "is not in the game's language", display_path(script), "Check --watch."
            )
        seconds = DEFAULT_TIMEOUT if timeout is None else timeout
        return cls(os.fspath(game), seconds, file=file, watch=script)

    @property
    def host(self) -> Literal["browser", "pygame"]:
        return _HOSTS[self.file.suffix.lower()]

    @property
    def name(self) -> str:
        return f"game {display_path(self.file)}"

    @property
    def tidies(self) -> bool:
        return self.host == "browser"  # Playwright's driver closes Chromium, and removes its files

    @property
    def how_to_report(self) -> str:
        if self.host == "browser":
            return (
                "Add `window.landerState = () => ({x: ship.x, y: ship.y})`, or give --watch FILE."
            )
        function = '`def lander_state(): return {"x": ship.x, "y": ship.y}`'
        return f"Add {function} above its loop, or give --watch FILE."

    def require_libraries(self) -> None:
        if self.host == "pygame" and not find_spec("pygame"):
            raise self.error("needs pygame", "Install lander where the game's packages are.")
        if self.host == "browser" and not find_spec("playwright"):
            raise self.error(
                "needs Playwright to be replayed", 'In a clone of lander: pip install ".[browser]"'
            )

    def words(self) -> list[str]:
        module = "browser" if self.host == "browser" else "python"
        # Its path is set from within, so that the game's own programs do not inherit it.
        start = (
            "import sys; sys.path.insert(0, sys.argv.pop(1)); "
            f"from lander_cli.hosts.{module} import main; del sys.path[0]; main(*sys.argv[1:])"
        )
        given = Path(__file__).parents[3], self.mode, self.file, self.watch or ""
        return [sys.executable, "-P", "-B", "-c", start, *map(str, given)]

    def environment(self) -> dict[str, str]:
        hidden = {
            "SDL_VIDEODRIVER": "dummy",
            "SDL_AUDIODRIVER": "dummy",
            "LANDER_SCRATCH": self.scratch,
        }
        return (
            super().environment()
            | {"PYTHONHASHSEED": "0"}
            | (hidden if self.mode == "replay" else {})
        )

    def masked(self, text: str) -> str:
        return text

    def _text_of(self, output: bytes) -> str:
        return output.decode(errors="replace")
