"""Whatever simulates a mission: lander's own physics, an engine, or a game."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from lander_cli.backends.engines.program import UPGRADE
from lander_cli.errors import LanderError
from lander_cli.files import PathLike

if TYPE_CHECKING:
    from lander_cli.backends.backend import Backend


@contextmanager
def open_backend(
    engine: str | None = None,
    timeout: float | None = None,
    protocol: int | None = None,
    patience: float | None = None,
    game: PathLike | None = None,
    watch: PathLike | None = None,
) -> Iterator["Backend"]:
    """Yield the backend that a command's options name, and close it afterwards.

    `patience` is for live flights, which last any time: the seconds that each step may take.
    """
    if game is None and watch is not None:
        raise LanderError("cannot take effect without --game", "--watch", "Leave it out.")
    if game is not None and engine is not None:
        cause = "cannot be used beside --engine"
        raise LanderError(cause, "--game", "Keep one. Either may also be set in the environment.")
    for option, value in ("--engine-timeout", timeout), ("--engine-protocol", protocol):
        if engine is None and game is None and value is not None:
            raise LanderError("cannot take effect without --engine", option, "Leave it out.")
    if protocol not in (None, 2):
        raise LanderError(f"cannot be {protocol}", "--engine-protocol", f"Leave it out. {UPGRADE}")
    from lander_cli.backends.built_in import BUILT_IN  # late, for the sake of `games.launch`

    backend: Backend = BUILT_IN
    if engine is not None:
        from lander_cli.backends.engines.engine import Engine

        backend = Engine.of(engine, timeout, patience)
    if game is not None:
        from lander_cli.backends.games.game import Game
        from lander_cli.backends.games.program import GameProgram

        backend = Game(GameProgram.of(game, watch, timeout))
    try:
        yield backend
        backend.finish()
    finally:
        backend.close()
