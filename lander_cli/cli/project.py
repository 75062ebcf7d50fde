"""Completes a command's options from `.lander.toml`, as keywords of the public functions."""

import json
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, TypeVar

from lander_cli.cli import console

if TYPE_CHECKING:
    from lander_cli.flight.tolerance import Bounds
    from lander_cli.gate.defaults import Defaults

T = TypeVar("T")


class EngineKeywords(TypedDict):
    engine: str | None
    engine_protocol: int | None
    engine_timeout: float | None


class ToleranceKeywords(TypedDict):
    atol: "Bounds"
    rtol: "Bounds"
    ignore: list[str] | None


class Project:
    """The file is read once an option is asked for. One that was given replaces its key."""

    def engine(
        self,
        command: str | None,
        protocol: int | None,
        timeout: float | None,
        game: Path | None = None,
    ) -> EngineKeywords:
        if (command or game) and timeout is None:
            timeout = self._file[1].engine_timeout
        return {"engine": command, "engine_protocol": protocol, "engine_timeout": timeout}

    def tolerance(
        self, atol: list[str] | None, rtol: list[str] | None, ignore: list[str] | None
    ) -> ToleranceKeywords:
        usual = self._file[1]
        return {
            "atol": self._loosening("atol", usual.atol) if atol is None else atol,
            "rtol": self._loosening("rtol", usual.rtol) if rtol is None else rtol,
            "ignore": self._loosening("ignore", usual.ignore) if ignore is None else ignore,
        }

    def refly(self, given: bool | None) -> bool:
        return bool(self._loosening("refly", self._file[1].refly) if given is None else given)

    def jobs(self, given: int | None) -> int | None:
        return self._file[1].jobs if given is None else given

    @cached_property
    def _file(self) -> "tuple[Path | None, Defaults]":
        from lander_cli.gate.defaults import defaults_for

        return defaults_for(Path.cwd())

    def _loosening(self, key: str, value: T) -> T:
        """A default that loosens the gate is never applied in silence."""
        from lander_cli.files import display_path

        if value and (path := self._file[0]):
            console.say(f"from {display_path(path)}: {key} = {json.dumps(value)}", aside=True)
        return value
