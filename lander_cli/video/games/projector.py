"""Runs a game for the views that show its own pictures."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager

from PIL import Image

from lander_cli.backends.games.game import Game
from lander_cli.backends.games.program import GameProgram
from lander_cli.files import PathLike
from lander_cli.flight.model import Flight

Pictures = Callable[[float], Image.Image]


@contextmanager
def projecting(game: PathLike, watch: PathLike | None) -> Iterator[Callable[[Flight], Pictures]]:
    with closing(Game(GameProgram.of(game, watch))) as backend, ExitStack() as running:
        known: dict[int, Pictures] = {}

        def projector(flight: Flight) -> Pictures:
            if id(flight) not in known:
                file_at = running.enter_context(backend.projector(flight))

                def picture(t: float) -> Image.Image:
                    with Image.open(file_at(t)) as image:
                        return image.convert("RGB")

                known[id(flight)] = picture
            return known[id(flight)]

        yield projector
