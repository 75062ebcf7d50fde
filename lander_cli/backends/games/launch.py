"""Starts a game's host. It imports little, so that a browser can start while lander still loads."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from lander_cli.backends.engines.channel import Channel
from lander_cli.backends.games.program import GameProgram
from lander_cli.errors import LanderError
from lander_cli.files import PathLike

_ahead: dict[tuple[str, ...], Channel] = {}  # by their commands


@contextmanager
def head_start(game: PathLike | None, watch: PathLike | None) -> Iterator[None]:
    """Start a browser game's host for the first replay within. That replay reports any fault."""
    with suppress(LanderError):
        if game and (program := GameProgram.of(game, watch)).host == "browser":
            _ahead[tuple(program.words())] = launched(program)
    try:
        yield
    finally:
        while _ahead:
            with suppress(LanderError):
                _ahead.popitem()[1].close()


def launched(program: GameProgram) -> Channel:
    """Return a host whose greeting has not been read."""
    program.require_libraries()
    channel = _ahead.pop(tuple(program.words()), None) or Channel(program)
    channel.program = program
    channel.allow(program.timeout)
    return channel
